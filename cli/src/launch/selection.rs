//! What is done with each package in the build.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use cargo_metadata::{CrateType, DependencyKind, Node, Package, PackageId};

use super::gaps::cannot_trace;
use super::no_std;
use crate::args::{Options, Verb};
use crate::cargo_args::CargoArgs;
use crate::project::{self, Project};
use crate::toolchain::Toolchain;
use crate::{plan, source, status};

pub struct Selection<'a> {
    pub traced: Vec<&'a Package>,
    /// The project's copies of smartcatch that become fronts for the injected runtime.
    pub forwarded: Vec<&'a Package>,
    /// The project's copy of smartcatch, if that is the runtime for every traced crate.
    pub own_runtime: Option<&'a Package>,
    /// The names of that copy and of all that it is built from.
    pub own_runtime_needs: BTreeSet<String>,
    /// Cargo could not tell which crates may see `std`, so only those that do already are traced.
    pub needs_std: bool,
}

impl<'a> Selection<'a> {
    pub fn new(
        project: &'a Project,
        options: &Options,
        args: &CargoArgs,
        toolchain: &Toolchain,
        build_folder: &Path,
    ) -> Result<Self> {
        let mut selection = Self {
            traced: project.traced(),
            forwarded: Vec::new(),
            own_runtime: None,
            own_runtime_needs: BTreeSet::new(),
            needs_std: false,
        };
        selection.leave_out_host_code(project, options)?;
        selection.leave_out_no_std(project, options, args, toolchain, build_folder)?;
        selection.leave_out_rival_dylibs(project, options)?;
        selection.place_copies(project, options)?;
        Ok(selection)
    }

    /// Macros other than derives, and what only they and build scripts use, are built as they are.
    fn leave_out_host_code(&mut self, project: &Project, options: &Options) -> Result<()> {
        let in_programs = project.used_in_programs();
        let is_linked = |package: &Package| {
            in_programs.contains(package.name.as_str()) || project.traces_derives_of(package)
        };
        for &package in &self.traced {
            if project.is_named(package) && !is_linked(package) {
                let name = &package.name;
                let gap = format!("`{name}`: it runs only while the project is compiled");
                cannot_trace(options.strict, gap)?;
            }
        }
        // The tests of a member that is a macro are programs.
        self.traced
            .retain(|package| is_linked(package) || project.is_member(package));
        Ok(())
    }

    fn leave_out_no_std(
        &mut self,
        project: &Project,
        options: &Options,
        args: &CargoArgs,
        toolchain: &Toolchain,
        build_folder: &Path,
    ) -> Result<()> {
        if !no_std::is_possible(&self.traced) {
            return Ok(());
        }
        let find = || no_std::obstacles(project, &self.traced, args, toolchain, build_folder);
        // `cargo tree` cannot tell what `cargo install` will build.
        let found = (args.verb != Verb::Install).then(|| source::with_deep_stack(find));
        let Some(Ok(obstacles)) = found else {
            self.needs_std = true;
            return Ok(());
        };
        for obstacle in obstacles {
            self.traced
                .retain(|package| !obstacle.packages.iter().any(|other| other.id == package.id));
            if let Some(loss) = obstacle.loss {
                cannot_trace(options.strict, loss)?;
            }
        }
        Ok(())
    }

    /// A program cannot link two Rust dylibs that each hold a copy of the runtime.
    fn leave_out_rival_dylibs(&mut self, project: &Project, options: &Options) -> Result<()> {
        let is_dylib = |package: &&Package| {
            package
                .targets
                .iter()
                .any(|target| target.crate_types.contains(&CrateType::DyLib))
        };
        let mut holder: Option<&str> = None;
        let mut dylibs: Vec<_> = project
            .metadata
            .packages
            .iter()
            .filter(is_dylib)
            .map(|package| {
                (
                    package.name.as_str(),
                    project.linked_with(vec![&package.name]),
                )
            })
            .collect();
        dylibs.sort_by_key(|(_, linked)| linked.len());
        for (name, linked) in dylibs {
            let is_linked = |package: &&Package| linked.contains(package.name.as_str());
            if !self.traced.iter().any(is_linked) {
                continue;
            }
            let first = *holder.get_or_insert(name);
            if !linked.contains(first) {
                cannot_trace(
                    options.strict,
                    format!(
                        "`{name}` or what it links: only one Rust dylib can hold the runtime, and `{first}` does"
                    ),
                )?;
                self.traced.retain(|package| !is_linked(package));
            }
        }
        Ok(())
    }

    /// Our cached runtime can stand in for a plain copy of the same version. Any other copy may
    /// offer more, such as `Serialize` from the project's own serde, so that copy is the runtime.
    fn place_copies(&mut self, project: &'a Project, options: &Options) -> Result<()> {
        let metadata = &project.metadata;
        let nodes: &[Node] = metadata
            .resolve
            .as_ref()
            .map_or(&[], |resolve| &resolve.nodes);
        for node in nodes
            .iter()
            .filter(|node| metadata[&node.id].name == project::RUNTIME)
        {
            let copy = &metadata[&node.id];
            let features = node.features.iter().map(|feature| feature.as_str());
            if !node
                .features
                .iter()
                .any(|feature| feature.as_str() == "std")
            {
                continue; // It has no runtime.
            } else if plan::can_forward(&copy.version.to_string(), features)
                && !project.is_member(copy)
            {
                self.forwarded.push(copy);
            } else {
                self.own_runtime = Some(copy);
            }
        }
        let Some(own) = self.own_runtime else {
            return Ok(());
        };
        self.forwarded.clear();
        let needs = needed_by(&own.id, nodes);
        self.own_runtime_needs = needs
            .iter()
            .map(|id| metadata[id].name.to_string())
            .collect();
        for package in self
            .traced
            .iter()
            .filter(|package| needs.contains(&package.id) && project.is_named(package))
        {
            cannot_trace(
                options.strict,
                format!(
                    "`{}`: the project's copy of smartcatch depends on it",
                    package.name
                ),
            )?;
        }
        self.traced.retain(|package| !needs.contains(&package.id));
        Ok(())
    }

    /// Whether a build script or a macro may use a package that is not built as it is.
    pub fn overlaps_host(&self, project: &Project) -> bool {
        self.changes_any(&project.used_on_host())
    }

    /// Whether it is known that no shared or static library links traced code.
    pub fn reaches_only_programs(&self, project: &Project) -> bool {
        (project.has_graph || !project.involves_dependencies())
            && !self.changes_any(&project.used_in_libraries())
    }

    fn changes_any(&self, names: &BTreeSet<&str>) -> bool {
        let mut changed = self
            .traced
            .iter()
            .chain(&self.forwarded)
            .chain(&self.own_runtime);
        changed.any(|package| names.contains(package.name.as_str()))
    }

    pub fn announce(&self, project: &Project) {
        let (members, dependencies): (Vec<&Package>, Vec<&Package>) = self
            .traced
            .iter()
            .filter(|package| !project::is_macro(package) || project.traces_derives_of(package))
            .partition(|package| project.is_member(package));
        let describe = |packages: &[&Package], noun: &str| match packages.len() {
            0 => None,
            1..=3 => Some(
                packages
                    .iter()
                    .map(|package| package.name.as_str())
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            count => Some(format!("{count} {noun}")),
        };
        let parts = [
            describe(&members, "workspace members"),
            describe(&dependencies, "dependencies"),
        ];
        if parts.iter().any(Option::is_some) {
            status::progress(
                "Tracing",
                parts
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" and "),
            );
        }
    }
}

/// `root`, and every package that must be built before it.
fn needed_by<'a>(root: &'a PackageId, nodes: &'a [Node]) -> BTreeSet<&'a PackageId> {
    let mut found = BTreeSet::new();
    let mut pending = vec![root];
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            let deps = nodes
                .iter()
                .filter(|node| node.id == *id)
                .flat_map(|node| &node.deps);
            let needed = deps.filter(|dep| {
                dep.dep_kinds
                    .iter()
                    .any(|info| info.kind != DependencyKind::Development)
            });
            pending.extend(needed.map(|dep| &dep.pkg));
        }
    }
    found
}
