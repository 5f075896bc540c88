//! Names the way in which each package is built: by its own plan, and those of all that it depends on.

use std::collections::{BTreeMap, BTreeSet};

use super::units::{Kind, Unit};
use crate::launch::setup::Setup;
use crate::project::{self, Project};
use crate::{plan, runtime};

/// The variant that cargo builds on its own.
pub const PLAIN: &str = "plain";

/// Packages are known by their names, spelled as those of crates.
pub struct Variants {
    by_package: BTreeMap<String, String>,
    others: String,
    dependents: BTreeMap<String, Vec<String>>,
    members: BTreeSet<String>,
    member_macros: BTreeSet<String>,
}

impl Variants {
    pub fn new(setup: &Setup<'_>, project: &Project) -> Self {
        let members = project.metadata.workspace_packages();
        let names = |is_wanted: &dyn Fn(&cargo_metadata::Package) -> bool| {
            let wanted = members.iter().filter(|member| is_wanted(member));
            (wanted.map(|member| project::crate_name(&member.name))).collect()
        };
        let changes = &setup.plans.changes;
        let common = (
            runtime::wants_stacks(setup.options.stack),
            setup.is_executable(),
            changes.get(project::ALL),
        );
        let mut variants = Self {
            by_package: BTreeMap::new(),
            others: match changes.contains_key(project::ALL) {
                true => plan::digest((common, changes)),
                false => PLAIN.to_owned(),
            },
            dependents: project.dependents(),
            members: names(&|_| true),
            member_macros: names(&|member| {
                project::is_macro(member) && !project.traces_derives_of(member)
            }),
        };
        let mut causes = BTreeMap::<String, Vec<_>>::new();
        for change @ (package, _) in changes {
            for affected in variants.with_dependents([package.as_str()]) {
                causes.entry(affected.to_owned()).or_default().push(change);
            }
        }
        let name = |(package, causes)| (package, plan::digest((common, causes)));
        variants.by_package = causes.into_iter().map(name).collect();
        variants
    }

    pub fn of(&self, package: &str) -> &str {
        self.by_package.get(package).unwrap_or(&self.others)
    }

    /// The packages that may have a variant other than [`PLAIN`].
    pub fn packages(&self) -> impl Iterator<Item = &String> {
        self.by_package.keys().chain(self.dependents.keys())
    }

    /// False for what is built as it is in every variant of its package.
    pub fn can_vary(&self, unit: &Unit) -> bool {
        match unit.kind {
            Kind::Script | Kind::ScriptRun => self.members.contains(&unit.package),
            Kind::Library => !self.member_macros.contains(&unit.package),
            Kind::Other => true,
        }
    }

    pub fn is_plain(&self, unit: &Unit) -> bool {
        self.of(&unit.package) == PLAIN || !self.can_vary(unit)
    }

    /// `packages`, and all that may depend on them.
    pub fn with_dependents<'a>(
        &'a self,
        packages: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<&'a str> {
        let mut pending = Vec::from_iter(packages);
        let mut found = BTreeSet::new();
        while let Some(package) = pending.pop() {
            if found.insert(package) {
                let dependents = self.dependents.get(package).into_iter().flatten();
                pending.extend(dependents.map(String::as_str));
            }
        }
        found
    }
}
