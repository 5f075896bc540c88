//! What a program must know in order to suggest a `--deps`.

use std::collections::{BTreeMap, BTreeSet};

use crate::args::Options;
use crate::project::{self, Project, crate_name};

/// The value of `UNTRACED_PACKAGES`.
pub fn text(project: Option<&Project>, options: &Options) -> String {
    let mut text = Vec::from_iter(project::dependency_names(&options.deps)).join(",");
    let Some(project) = project else {
        return text;
    };
    let (untraced, derives) = (project.untraced_names(), project.derive_names());
    let dependents = project.dependents();
    let derives = (untraced.iter()).filter(|name| derives.contains(&crate_name(name)));
    let derives = Vec::from_iter(derives.map(|name| (name, users(name, &dependents))));
    for package in &untraced {
        let is_used = |(_, users): &&(_, BTreeSet<_>)| users.contains(&crate_name(package));
        let used = derives
            .iter()
            .filter(is_used)
            .map(|(name, _)| name.as_str());
        text += &format!(" {package}:{}", Vec::from_iter(used).join(","));
    }
    text
}

/// The packages that depend on `package`, however indirectly.
fn users(package: &str, dependents: &BTreeMap<String, Vec<String>>) -> BTreeSet<String> {
    let (mut pending, mut found) = (vec![crate_name(package)], BTreeSet::new());
    while let Some(name) = pending.pop() {
        let direct = dependents.get(&name).into_iter().flatten();
        pending.extend(direct.filter(|&user| found.insert(user.clone())).cloned());
    }
    found
}
