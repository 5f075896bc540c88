//! Finds the crates that must not see `std`, which the runtime would bring in.
//!
//! A crate sees whatever its dependencies link, so this is decided before any of them is built.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use cargo_metadata::{CrateType, Package, PackageId, Target};

use super::tree::{Node, Tree};
use crate::args::Verb;
use crate::cargo_args::CargoArgs;
use crate::cfg;
use crate::project::{self, Project};
use crate::source;
use crate::source::sysroot::{self, Declared, Library, Methods};
use crate::toolchain::Toolchain;

/// Packages that cannot be traced, for one reason.
pub struct Obstacle<'a> {
    pub packages: Vec<&'a Package>,
    /// What to tell the user, unless those packages have no errors to trace.
    pub loss: Option<String>,
}

/// Whether any of `traced` may do without `std`. If none does, tracing brings `std` nowhere new.
pub fn is_possible(traced: &[&Package]) -> bool {
    let mut targets = traced.iter().flat_map(|package| &package.targets);
    targets.any(|target| {
        (project::is_library(target) || target.is_bin() || target.is_example())
            && sysroot::mentions_no_std(target.src_path.as_std_path())
    })
}

pub fn obstacles<'a>(
    project: &'a Project,
    traced: &[&Package],
    args: &CargoArgs,
    toolchain: &Toolchain,
    build_folder: &Path,
) -> Result<Vec<Obstacle<'a>>> {
    let memo = build_folder.join(concat!("no-std-", env!("CARGO_PKG_VERSION"), ".json"));
    let remembered = fs::read(&memo).unwrap_or_default();
    let options = toolchain.targets.iter();
    let options = options.map(|target| target.options(&toolchain.rustc));
    let survey = Survey {
        tree: Tree::load(project, args, toolchain)?,
        options: options.collect::<Result<_>>()?,
        traced: traced.iter().map(|package| package.id.clone()).collect(),
        methods: RefCell::default(),
        published: serde_json::from_slice(&remembered).unwrap_or_default(),
    };
    let mut obstacles = Vec::new();
    for node in survey.tree.0.values() {
        obstacles.extend(survey.freestanding(node, project, args));
        obstacles.extend(survey.outranked_method(node));
    }
    // Without it, the next build only takes longer.
    let _ = fs::create_dir_all(build_folder);
    let _ = fs::write(memo, serde_json::to_vec(&survey.published)?);
    obstacles.retain(|obstacle| !obstacle.packages.is_empty());
    Ok(obstacles)
}

struct Survey<'a> {
    tree: Tree<'a>,
    /// The `cfg` options of each target.
    options: Vec<BTreeSet<String>>,
    traced: BTreeSet<PackageId>,
    methods: RefCell<BTreeMap<&'a PackageId, Rc<Methods>>>,
    /// Kept between builds: a downloaded package never changes, and some take long to read.
    published: RefCell<BTreeMap<String, Declared>>,
}

impl<'a> Survey<'a> {
    /// A program without `std` has a panic handler, and `std` would bring a second.
    fn freestanding(
        &self,
        node: &Node<'a>,
        project: &Project,
        args: &CargoArgs,
    ) -> Option<Obstacle<'a>> {
        let is_program = |kind: &CrateType| {
            matches!(
                kind,
                CrateType::Bin | CrateType::CDyLib | CrateType::StaticLib
            )
        };
        let has_features = |target: &Target| {
            let mut required = target.required_features.iter();
            required.all(|feature| feature.contains('/') || node.features.contains(feature))
        };
        let is_built = |target: &Target| {
            project::is_library(target)
                || (project.is_member(node.package)
                    && has_features(target)
                    && is_chosen(target, args))
        };
        let target = node.package.targets.iter().find(|target| {
            target.crate_types.iter().any(is_program)
                && is_built(target)
                && self.linked_by(node, target) < Library::Std
        })?;
        let roots = match target.is_example() {
            true => node.with_dev_dependencies(),
            false => vec![node.package],
        };
        let root = &target.src_path;
        let root = root
            .strip_prefix(&project.metadata.workspace_root)
            .unwrap_or(root);
        Some(Obstacle {
            packages: self.traced_among(&self.tree.linked_with(roots)),
            loss: Some(format!(
                "{root} or what it links: it is a `no_std` program, and the runtime needs `std`"
            )),
        })
    }

    /// A library that may call a trait's method on a primitive type would get `std`'s instead.
    fn outranked_method(&self, node: &Node<'a>) -> Option<Obstacle<'a>> {
        let own = self.linked_by_library(node);
        if own == Library::Std {
            return None;
        }
        let linked = self.tree.linked_with(vec![node.package]);
        let packages = self.traced_among(&linked);
        packages.first()?;
        let declared: Declared = linked
            .iter()
            .filter(|node| self.linked_by_library(node) < Library::Std)
            .flat_map(|node| self.declared(node.package))
            .collect();
        declared.values().find(|&&library| library > own)?;
        let methods = self.methods(node.package);
        // The compiler loads only the dependencies that a crate names.
        let named = node
            .libraries()
            .filter(|(name, _)| methods.words.contains(name));
        let loaded = self
            .tree
            .linked_with(named.map(|(_, library)| library).collect());
        let seen = loaded.iter().map(|node| self.linked_by_library(node));
        let seen = seen.fold(own, Library::max);
        let (method, _) = declared
            .iter()
            .find(|&(name, &library)| library > seen && methods.words.contains(name))?;
        let has_errors = packages
            .iter()
            .any(|package| self.methods(package).handles_errors);
        let loss = has_errors.then(|| {
            format!(
                "`{}` or what it links: it is `no_std`, and the runtime needs `std`, whose `{method}` could replace the trait method that it calls",
                node.package.name
            )
        });
        Some(Obstacle { packages, loss })
    }

    fn traced_among(&self, nodes: &[&Node<'a>]) -> Vec<&'a Package> {
        let packages = nodes.iter().map(|node| node.package);
        packages
            .filter(|package| self.traced.contains(&package.id))
            .collect()
    }

    fn declared(&self, package: &'a Package) -> Declared {
        let read = || self.methods(package).declared.clone();
        if package.source.is_none() {
            return read();
        }
        let mut published = self.published.borrow_mut();
        published
            .entry(package.id.repr.clone())
            .or_insert_with(read)
            .clone()
    }

    fn methods(&self, package: &'a Package) -> Rc<Methods> {
        let read = |library: &Target| {
            let root = library.src_path.as_std_path();
            Methods::of(&source::read_crate(root, project::folder(package)))
        };
        let mut known = self.methods.borrow_mut();
        let entry = known.entry(&package.id);
        Rc::clone(entry.or_insert_with(|| Rc::new(library(package).map(read).unwrap_or_default())))
    }

    fn linked_by_library(&self, node: &Node<'_>) -> Library {
        library(node.package).map_or(Library::Std, |library| self.linked_by(node, library))
    }

    fn linked_by(&self, node: &Node<'_>, target: &Target) -> Library {
        let has_script = node.package.targets.iter().any(Target::is_custom_build);
        let on_target = |options: &BTreeSet<String>| {
            let is_set = |option: &str| match option.strip_prefix("feature=") {
                Some(feature) => Some(node.features.contains(feature.trim_matches('"'))),
                None if cfg::follows_profile(option) => None,
                None if options.contains(option) => Some(true),
                None if cfg::follows_target(option) || cfg::follows_tool(option) => Some(false),
                // A build script may set any other.
                None => (!has_script).then_some(false),
            };
            sysroot::surely_linked(target.src_path.as_std_path(), &is_set)
        };
        self.options
            .iter()
            .map(on_target)
            .min()
            .unwrap_or(Library::Std)
    }
}

fn library(package: &Package) -> Option<&Target> {
    package
        .targets
        .iter()
        .find(|target| project::is_library(target))
}

/// Whether cargo may build a binary or an example. Tests and benchmarks link `std` in any case.
fn is_chosen(target: &Target, args: &CargoArgs) -> bool {
    let is_named = |option: &str| {
        let mut names = args.values(option).into_iter();
        names.any(|name| name == target.name || name.contains(['*', '?', '[']))
    };
    let for_tests = args.has(&["--test", "--tests", "--bench", "--benches"]);
    let is_default = !for_tests
        && !args.has(&[
            "--lib",
            "--bin",
            "--bins",
            "--example",
            "--examples",
            "--doc",
        ]);
    let is_testing = matches!(args.verb, Verb::Test | Verb::Bench | Verb::Nextest);
    if target.is_bin() {
        // Cargo builds the binaries for any integration test.
        is_default || for_tests || is_named("--bin") || args.has(&["--bins", "--all-targets"])
    } else {
        target.is_example()
            && ((is_default && is_testing)
                || is_named("--example")
                || args.has(&["--examples", "--all-targets"]))
    }
}
