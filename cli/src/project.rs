//! The user's workspace, and which of its packages are traced.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{
    CrateType, Dependency, DependencyKind, Metadata, MetadataCommand, Package, Target, TargetKind,
};
use serde::Deserialize;

use crate::args::Verb;
use crate::cargo_args::CargoArgs;
use crate::config::{Config, Exclusion};
use crate::filter::{Candidate, Filter};
use crate::plan::Rules;
use crate::{paths, process};

/// The package of the runtime.
pub const RUNTIME: &str = "smartcatch";
/// In `deps`, every package.
pub const ALL: &str = "all";
/// The options that any cargo command needs in order to see the project as the build does.
pub const FIND_PROJECT: &[&str] = &[
    "--manifest-path",
    "--offline",
    "--locked",
    "--frozen",
    "--config",
    "-Z",
];

pub struct Project {
    pub metadata: Metadata,
    /// Whether `metadata` has the dependencies as well as the members.
    pub has_graph: bool,
    workspace_config: Config,
    /// In the order of `metadata.workspace_members`.
    member_configs: Vec<Config>,
    pub deps: BTreeSet<String>,
    locked: Vec<Locked>,
}

#[derive(Default, Deserialize)]
struct LockFile {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    /// Each is a name, followed by a version only if two packages have that name.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Project {
    /// Reads the members alone. `deps` come from the command line.
    pub fn load(args: &CargoArgs, deps: &[String]) -> Result<Self> {
        let metadata = read_metadata(args, vec!["--no-deps".into()])?;
        let root = metadata.workspace_root.clone().into_std_path_buf();
        let workspace_config =
            Config::read(&metadata.workspace_metadata, &root).with_context(|| {
                format!(
                    "[workspace.metadata.smartcatch] in {}",
                    root.join("Cargo.toml").display()
                )
            })?;
        let read = |package: &Package| {
            Config::read(&package.metadata, folder(package)).with_context(|| {
                format!("[package.metadata.smartcatch] in {}", package.manifest_path)
            })
        };
        let member_configs = metadata
            .workspace_members
            .iter()
            .map(|id| read(&metadata[id]))
            .collect::<Result<Vec<_>>>()?;
        let configured = member_configs
            .iter()
            .chain([&workspace_config])
            .flat_map(|config| &config.deps);
        Ok(Self {
            locked: read_lock_file(&metadata),
            deps: dependency_names(deps.iter().chain(configured)),
            metadata,
            has_graph: false,
            workspace_config,
            member_configs,
        })
    }

    /// Whether any package other than a member may be traced, link a member, or be a copy of the runtime.
    pub fn involves_dependencies(&self) -> bool {
        let packages = &self.metadata.packages;
        let members: BTreeSet<&str> = packages.iter().map(|member| member.name.as_str()).collect();
        let is_member = |name: &str| members.contains(name);
        let mut declared = packages.iter().flat_map(|package| &package.dependencies);
        let mut others = self.locked.iter().filter(|other| !is_member(&other.name));
        !self.deps.is_empty()
            || declared.any(|dependency| {
                dependency.name == RUNTIME
                    || (dependency.path.is_some() && !is_member(&dependency.name))
            })
            || others.any(|other| {
                other.name == RUNTIME || other.dependencies.iter().any(|name| is_member(name))
            })
    }

    /// Adds the dependencies. `platforms` bound what cargo may have to download.
    pub fn load_graph(&mut self, args: &CargoArgs, platforms: &[String]) -> Result<()> {
        let graph = |features: Vec<OsString>| {
            let platforms = platforms
                .iter()
                .map(|platform| format!("--filter-platform={platform}").into());
            read_metadata(args, platforms.chain(features).collect())
        };
        // `cargo metadata` has no `--package`, so it may not know a feature that the build does.
        let mut metadata = graph(args.only(&["--features", "-F", "--all-features"]))
            .or_else(|_| graph(vec!["--all-features".into()]))?;
        metadata.workspace_members = std::mem::take(&mut self.metadata.workspace_members);
        self.locked = read_lock_file(&metadata);
        self.metadata = metadata;
        self.has_graph = true;
        Ok(())
    }

    /// Refuses a name in `deps` that no package has.
    pub fn check_deps(&self) -> Result<()> {
        if self.deps.is_empty() {
            return Ok(());
        }
        // The lock file also knows the packages of other platforms and features.
        let mut known = self.locked_names();
        if known.is_empty() && !self.has_graph {
            return Ok(());
        }
        let packages = self.metadata.packages.iter();
        known.extend(packages.map(|package| package.name.to_string()));
        for name in self.deps.iter().filter(|&name| name != ALL) {
            if !known
                .iter()
                .any(|known| crate_name(known) == crate_name(name))
            {
                bail!(
                    "cannot trace `{name}`: no package of that name is in the dependency graph (`cargo tree` lists them)"
                );
            }
        }
        Ok(())
    }

    /// The packages in the workspace's lock file, if it has one.
    fn locked_names(&self) -> BTreeSet<String> {
        let packages = self.locked.iter();
        packages.map(|package| package.name.clone()).collect()
    }

    /// For each package, those that may depend on it directly. All are spelled as crates' names.
    pub fn dependents(&self) -> BTreeMap<String, Vec<String>> {
        let mut dependents = BTreeMap::<_, Vec<_>>::new();
        let mut add = |user: &str, used: &str| {
            let name = used.split(' ').next().unwrap_or(used);
            dependents
                .entry(crate_name(name))
                .or_default()
                .push(crate_name(user));
        };
        for package in &self.locked {
            (package.dependencies.iter()).for_each(|used| add(&package.name, used));
        }
        // Before the first build there is no lock file.
        for member in self.metadata.workspace_packages() {
            (member.dependencies.iter()).for_each(|used| add(&member.name, &used.name));
        }
        dependents
    }

    pub fn is_member(&self, package: &Package) -> bool {
        self.metadata.workspace_members.contains(&package.id)
    }

    /// Whether `--deps` or `deps` has the package's name.
    pub fn is_named(&self, package: &Package) -> bool {
        self.deps
            .iter()
            .any(|name| crate_name(name) == crate_name(&package.name))
    }

    /// Whether the package defines derives, and `--deps` or `deps` asks for what they generate.
    pub fn traces_derives_of(&self, package: &Package) -> bool {
        let defines_derive = |target: &Target| {
            let root = std::fs::read_to_string(&target.src_path);
            root.is_ok_and(|text| text.contains("proc_macro_derive"))
        };
        let mut macros = package
            .targets
            .iter()
            .filter(|target| target.is_proc_macro());
        (self.deps.contains(ALL) || self.is_named(package)) && macros.any(defines_derive)
    }

    /// The members and the chosen dependencies.
    pub fn traced(&self) -> Vec<&Package> {
        let is_chosen = |package: &Package| {
            self.deps.contains(ALL) || self.is_member(package) || self.is_named(package)
        };
        let packages = self.metadata.packages.iter();
        packages
            .filter(|package| package.name != RUNTIME && is_chosen(package))
            .collect()
    }

    /// Whether only the dependency graph can tell the [`Self::derive_names`].
    pub fn has_unknown_derives(&self) -> bool {
        self.locked.is_empty() && self.declared().any(offers_derives)
    }

    fn declared(&self) -> impl Iterator<Item = &Dependency> {
        let members = self.metadata.workspace_packages().into_iter();
        members.flat_map(|member| &member.dependencies)
    }

    /// The derive crates that members use, spelled as crates. A lock file does not say which packages
    /// are macros, so this goes by the custom of `serde`, its feature `derive`, and `serde_derive`.
    pub fn derive_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for used in self.declared() {
            let name = crate_name(&used.name);
            if name.ends_with("_derive") {
                names.insert(name);
            } else if offers_derives(used) {
                names.insert(name + "_derive");
            }
        }
        names
    }

    /// The packages that `--deps` could add. Before the first build there may be no lock file, and
    /// then only the direct dependencies are known.
    pub fn untraced_names(&self) -> BTreeSet<String> {
        if self.deps.contains(ALL) {
            return BTreeSet::new();
        }
        let packages = self.metadata.packages.iter();
        let declared = packages.flat_map(|package| &package.dependencies);
        let mut names = self.locked_names();
        names.extend(declared.map(|dependency| dependency.name.clone()));
        let members = self.metadata.workspace_packages();
        let chosen: BTreeSet<String> = (members.iter().map(|member| member.name.as_str()))
            .chain(self.deps.iter().map(String::as_str))
            .chain([RUNTIME])
            .map(crate_name)
            .collect();
        names.retain(|name| !chosen.contains(&crate_name(name)));
        names
    }

    /// Every configured filter. Each applies wherever its error type can be named.
    fn filters(&self) -> Vec<Filter> {
        let mut known = BTreeSet::new();
        for package in &self.metadata.packages {
            known.extend(
                package
                    .targets
                    .iter()
                    .filter(|target| is_library(target))
                    .map(|target| crate_name(&target.name)),
            );
            known.extend(package.dependencies.iter().map(|dependency| {
                crate_name(dependency.rename.as_ref().unwrap_or(&dependency.name))
            }));
        }
        let members: Vec<&Package> = self
            .metadata
            .workspace_members
            .iter()
            .map(|id| &self.metadata[id])
            .collect();
        let scopes = self
            .member_configs
            .iter()
            .zip(members.chunks(1))
            .chain([(&self.workspace_config, &members[..])]);
        let mut filters = Vec::new();
        for (config, packages) in scopes {
            let targets = packages.iter().flat_map(|package| &package.targets);
            let candidates: Vec<Candidate> = targets
                .filter(|target| is_library(target) || target.is_bin())
                .map(|target| Candidate {
                    root: paths::normalize(target.src_path.as_std_path()),
                    library: is_library(target).then(|| crate_name(&target.name)),
                })
                .collect();
            filters.extend(
                config
                    .filter
                    .iter()
                    .map(|text| Filter::new(text, &known, &candidates)),
            );
        }
        filters
    }

    /// The rules that hold for every package.
    pub fn common_rules(&self) -> Rules {
        let configs = self.member_configs.iter().chain([&self.workspace_config]);
        Rules {
            filters: self.filters(),
            secrets: configs.flat_map(|config| config.secrets.clone()).collect(),
            ..Rules::default()
        }
    }

    /// The exclusions of the workspace, which hold for any package inside its folder.
    pub fn common_exclusions(&self) -> &[Exclusion] {
        &self.workspace_config.exclude
    }

    pub fn exclusions(&self, package: &Package) -> Vec<Exclusion> {
        let is_inside = folder(package).starts_with(&self.metadata.workspace_root);
        let members = self.metadata.workspace_members.iter();
        let own = members
            .zip(&self.member_configs)
            .filter_map(|(id, config)| (*id == package.id).then_some(config));
        (is_inside.then_some(&self.workspace_config).into_iter())
            .chain(own)
            .flat_map(|config| config.exclude.clone())
            .collect()
    }

    /// The names of the packages that build scripts and macros may use.
    pub fn used_on_host(&self) -> BTreeSet<&str> {
        let mut roots = Vec::new();
        for package in &self.metadata.packages {
            let on_host = package
                .dependencies
                .iter()
                .filter(|dependency| match dependency.kind {
                    DependencyKind::Build => true,
                    DependencyKind::Normal => is_macro(package),
                    _ => false,
                });
            roots.extend(on_host.map(|dependency| dependency.name.as_str()));
        }
        self.linked_with(roots)
    }

    /// The names of the packages that the members' programs and tests may link.
    pub fn used_in_programs(&self) -> BTreeSet<&str> {
        let members = self.metadata.workspace_packages();
        self.linked_with(members.into_iter().flat_map(with_direct).collect())
    }

    /// The names of the packages that shared and static libraries may link.
    pub fn used_in_libraries(&self) -> BTreeSet<&str> {
        use CrateType::{CDyLib, DyLib, StaticLib};
        let mut roots = Vec::new();
        for package in &self.metadata.packages {
            for target in &package.targets {
                let mut kinds = target.crate_types.iter();
                if kinds.any(|kind| matches!(kind, CDyLib | DyLib | StaticLib)) {
                    match target.is_example() {
                        false => roots.push(package.name.as_str()),
                        true if self.is_member(package) => roots.extend(with_direct(package)),
                        true => {}
                    }
                }
            }
        }
        self.linked_with(roots)
    }

    /// `names`, and the names of all packages that they may link. Macros are not linked.
    pub fn linked_with<'a>(&'a self, mut names: Vec<&'a str>) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        while let Some(name) = names.pop() {
            let packages = self.metadata.packages.iter();
            let packages = packages.filter(|package| package.name == name);
            if !found.contains(name) && packages.clone().any(|package| !is_macro(package)) {
                found.insert(name);
                let dependencies = packages.flat_map(|package| &package.dependencies);
                let linked =
                    dependencies.filter(|dependency| dependency.kind == DependencyKind::Normal);
                names.extend(linked.map(|dependency| dependency.name.as_str()));
            }
        }
        found
    }
}

/// The names as they were given in `--deps` or `deps`, tidied.
pub fn dependency_names<'a>(given: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let names = given.into_iter().map(|name| name.trim().to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

pub fn folder(package: &Package) -> &Path {
    package
        .manifest_path
        .as_std_path()
        .parent()
        .unwrap_or(Path::new(""))
}

pub fn crate_name(name: &str) -> String {
    name.replace('-', "_")
}

/// The names of a package and of what its tests and examples use directly.
fn with_direct(package: &Package) -> impl Iterator<Item = &str> {
    let dependencies = package.dependencies.iter();
    let used = dependencies.filter(|dependency| dependency.kind != DependencyKind::Build);
    (used.map(|dependency| dependency.name.as_str())).chain([package.name.as_str()])
}

fn offers_derives(dependency: &Dependency) -> bool {
    dependency.features.iter().any(|name| name == "derive")
}

pub fn is_macro(package: &Package) -> bool {
    package.targets.iter().any(Target::is_proc_macro)
}

pub fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib))
}

fn read_lock_file(metadata: &Metadata) -> Vec<Locked> {
    let text = std::fs::read_to_string(metadata.workspace_root.join("Cargo.lock"));
    let lock: Option<LockFile> = text.ok().and_then(|text| toml::from_str(&text).ok());
    lock.unwrap_or_default().package
}

fn read_metadata(args: &CargoArgs, extra: Vec<OsString>) -> Result<Metadata> {
    let mut command = process::cargo();
    command.args(["metadata", "--format-version=1"]).args(extra);
    match args.config_start()?.filter(|_| args.verb == Verb::Install) {
        // That is where `cargo install --path` finds its manifest and its configuration.
        Some(path) => {
            let manifest = path.join("Cargo.toml");
            ensure!(manifest.exists(), "{} does not exist", manifest.display());
            command.current_dir(path)
        }
        None => command.args(args.only(FIND_PROJECT)),
    };
    let output = command
        .output()
        .with_context(|| process::cannot_start(&command))?;
    if !output.status.success() {
        bail!(
            "{}",
            String::from_utf8_lossy(&output.stderr)
                .trim()
                .trim_start_matches("error: ")
        );
    }
    Ok(MetadataCommand::parse(String::from_utf8_lossy(
        &output.stdout,
    ))?)
}
