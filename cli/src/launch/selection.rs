//! What is done with each package in the build.

use std::collections::BTreeSet;

use anyhow::Result;
use cargo_metadata::{CrateType, DependencyKind, Node, Package, PackageId, Target};

use super::cannot_trace;
use crate::args::Options;
use crate::cargo_args::CargoArgs;
use crate::plan::Plan;
use crate::project::{self, Project};
use crate::{source, status};

pub struct Selection<'a> {
    traced: Vec<&'a Package>,
    /// The project's copies of smartcatch that become fronts for the injected runtime.
    forwarded: Vec<&'a Package>,
    /// The project's copy of smartcatch, if that is the runtime for every traced crate.
    pub own_runtime: Option<&'a Package>,
    /// The names of that copy and of all that it is built from.
    pub own_runtime_needs: BTreeSet<String>,
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Project, options: &Options, args: &CargoArgs) -> Result<Self> {
        let mut selection = Self {
            traced: project.traced(),
            forwarded: Vec::new(),
            own_runtime: None,
            own_runtime_needs: BTreeSet::new(),
        };
        selection.leave_out_freestanding(project, options, args)?;
        selection.leave_out_rival_dylibs(project, options)?;
        selection.place_copies(project, options)?;
        Ok(selection)
    }

    /// A program with its own panic handler cannot link `std`, and so not the runtime.
    fn leave_out_freestanding(
        &mut self,
        project: &Project,
        options: &Options,
        args: &CargoArgs,
    ) -> Result<()> {
        let is_linked = |kind: &CrateType| {
            matches!(
                kind,
                CrateType::Bin | CrateType::CDyLib | CrateType::StaticLib
            )
        };
        for package in project.metadata.workspace_packages() {
            let has_defaults =
                package.features.contains_key("default") && !args.has(&["--no-default-features"]);
            let has_features = has_defaults || args.has(&["--all-features"]);
            let is_freestanding = |target: &&Target| {
                target.crate_types.iter().any(is_linked)
                    && source::is_freestanding(target.src_path.as_std_path(), has_features)
            };
            if let Some(target) = package.targets.iter().find(is_freestanding) {
                let root = target
                    .src_path
                    .strip_prefix(&project.metadata.workspace_root)
                    .unwrap_or(&target.src_path);
                cannot_trace(
                    options,
                    format!(
                        "{root} or what it links: it is a `no_std` program, and the runtime needs `std`"
                    ),
                )?;
                let linked = project.linked_with(vec![&package.name]);
                self.traced
                    .retain(|package| !linked.contains(package.name.as_str()));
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
                    options,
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
            let is_ours =
                copy.version.to_string() == env!("CARGO_PKG_VERSION") && !project.is_member(copy);
            let is_plain = node
                .features
                .iter()
                .all(|feature| ["default", "std"].contains(&feature.as_str()));
            if !node
                .features
                .iter()
                .any(|feature| feature.as_str() == "std")
            {
                continue; // It has no runtime.
            } else if is_ours && is_plain {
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
                options,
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
        let on_host = project.used_on_host();
        let mut changed = self
            .traced
            .iter()
            .chain(&self.forwarded)
            .chain(&self.own_runtime);
        changed.any(|package| on_host.contains(package.name.as_str()))
    }

    /// The variable and the plan of each package that is not built as it is.
    pub fn plans(&self, project: &Project) -> Result<Vec<(String, String)>> {
        let filters = project.filters();
        let traced = self
            .traced
            .iter()
            .map(|&package| (package, Plan::Trace(project.rules(package, &filters))));
        let forwarded = self
            .forwarded
            .iter()
            .map(|&package| (package, Plan::Forward));
        let own = self.own_runtime.map(|package| (package, Plan::Serve));
        let encode = |(package, plan): (&Package, Plan)| {
            Ok((
                Plan::variable(project::folder(package)),
                serde_json::to_string(&plan)?,
            ))
        };
        traced.chain(forwarded).chain(own).map(encode).collect()
    }

    pub fn announce(&self, project: &Project) {
        let (members, dependencies): (Vec<&Package>, Vec<&Package>) = self
            .traced
            .iter()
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
        if !self.traced.is_empty() {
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
