//! The plans that the wrapper gets, and what else the launch must know of them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cargo_metadata::{Package, Target};

use super::selection::Selection;
use crate::args::{Options, Verb};
use crate::plan::{Plan, Rules, Subject};
use crate::project::{self, Project};

#[derive(Default)]
pub struct Plans {
    /// Each variable with its value.
    pub variables: Vec<(String, String)>,
    /// The plans that change a package, by its name spelled as a crate's, or by [`project::ALL`].
    pub changes: BTreeMap<String, String>,
    /// The names of the traced crates, where those are known.
    pub crates: BTreeSet<String>,
    /// Names from `deps` that no dependency graph has confirmed.
    pub unconfirmed: BTreeSet<String>,
    pub traces_build_script: bool,
    /// Whether a build script or a macro may use a package that is not built as it is.
    pub overlaps_host: bool,
    /// Whether it is known that traced code is linked into executables alone.
    pub reaches_only_programs: bool,
}

impl Plans {
    pub fn for_project(
        project: &Project,
        selection: &Selection<'_>,
        options: &Options,
        verb: Verb,
    ) -> Result<Self> {
        let mut plans = Self {
            overlaps_host: selection.overlaps_host(project),
            reaches_only_programs: selection.reaches_only_programs(project),
            ..Self::default()
        };
        let common = Rules {
            values: options.shows_values(verb),
            needs_std: selection.needs_std,
            ..project.common_rules()
        };
        let has_derives = (selection.traced.iter()).any(|used| project.traces_derives_of(used))
            || !project.has_graph && !project.deps.is_empty();
        // A later plan for the same package replaces this one.
        for package in project.metadata.workspace_packages() {
            plans.add_package(package, &Plan::Plain)?;
        }
        for &package in &selection.traced {
            let has_script = package.targets.iter().any(Target::is_custom_build);
            // A profile is of the program alone.
            let traces_build_script = has_script && project.is_member(package) && !options.profile;
            let mut rules = Rules {
                exclude: project.exclusions(package),
                traces_build_script,
                traces_derives: match project::is_macro(package) {
                    true => project.traces_derives_of(package),
                    false => has_derives,
                },
                ..common.clone()
            };
            // A macro has no values to show, and is not built again for them. A member has its tests.
            rules.values &= !project::is_macro(package) || project.is_member(package);
            plans.add_package(package, &Plan::Trace(rules))?;
            plans.traces_build_script |= traces_build_script;
            let names = package
                .targets
                .iter()
                .map(|target| project::crate_name(&target.name));
            plans.crates.extend(names);
        }
        for &package in &selection.forwarded {
            plans.add_package(package, &Plan::Forward)?;
        }
        if let Some(package) = selection.own_runtime {
            plans.add_package(package, &Plan::Serve)?;
        }
        if !project.has_graph && project.involves_dependencies() {
            let rules = Rules {
                exclude: project.common_exclusions().to_vec(),
                needs_std: true,
                traces_derives: has_derives,
                ..common
            };
            let mut names = project.deps.clone();
            let members = project.metadata.workspace_packages();
            let is_member = |name: &str| {
                members
                    .iter()
                    .any(|member| project::crate_name(&member.name) == project::crate_name(name))
            };
            names.retain(|name| !is_member(name));
            plans.add_by_name(&names, &Plan::Trace(rules))?;
        }
        Ok(plans)
    }

    /// For a tool that `cargo install` has yet to fetch.
    pub fn for_download(options: &Options) -> Result<Self> {
        let mut plans = Self::default();
        let plan = Plan::Trace(Rules {
            values: options.shows_values(Verb::Install),
            needs_std: true,
            traces_derives: !options.deps.is_empty(),
            ..Rules::default()
        });
        plans.add(Subject::Primary, &plan)?;
        plans.add_by_name(&project::dependency_names(&options.deps), &plan)?;
        Ok(plans)
    }

    /// Without the dependency graph, the wrapper knows a dependency by its name.
    fn add_by_name(&mut self, names: &BTreeSet<String>, plan: &Plan) -> Result<()> {
        self.overlaps_host = true;
        for name in names {
            self.note_change(name, plan)?;
            match name.as_str() {
                project::ALL => self.add(Subject::Others, plan)?,
                name => {
                    self.add(Subject::Name(name), plan)?;
                    self.unconfirmed.insert(name.to_owned());
                }
            }
        }
        self.note_change(project::RUNTIME, &Plan::Forward)?;
        self.add(Subject::Name(project::RUNTIME), &Plan::Forward)
    }

    fn add_package(&mut self, package: &Package, plan: &Plan) -> Result<()> {
        self.note_change(&package.name, plan)?;
        self.add(Subject::Folder(project::folder(package)), plan)
    }

    fn note_change(&mut self, name: &str, plan: &Plan) -> Result<()> {
        if !matches!(plan, Plan::Plain) {
            let plans = self.changes.entry(project::crate_name(name)).or_default();
            *plans += &serde_json::to_string(plan)?;
        }
        Ok(())
    }

    fn add(&mut self, subject: Subject<'_>, plan: &Plan) -> Result<()> {
        let value = serde_json::to_string(plan)?;
        self.variables.push((subject.variable(), value));
        Ok(())
    }
}
