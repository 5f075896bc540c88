//! The packages that this very build links, and their features. Only `cargo tree` knows those.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Package, PackageId};

use crate::args::Verb;
use crate::cargo_args::CargoArgs;
use crate::process;
use crate::project::{self, Project};
use crate::toolchain::Toolchain;

const CHOOSE_PACKAGES: &[&str] = &[
    "--all-features",
    "--exclude",
    "--features",
    "--no-default-features",
    "--package",
    "-F",
    "-p",
];
const NEED_DEV_DEPENDENCIES: &[&str] = &[
    "--all-targets",
    "--bench",
    "--benches",
    "--example",
    "--examples",
    "--test",
    "--tests",
];

pub struct Tree<'a>(pub BTreeMap<&'a PackageId, Node<'a>>);

pub struct Node<'a> {
    pub package: &'a Package,
    pub features: BTreeSet<String>,
    /// Those for its tests and examples too.
    dependencies: Vec<&'a Package>,
}

impl<'a> Tree<'a> {
    pub fn load(project: &'a Project, args: &CargoArgs, toolchain: &Toolchain) -> Result<Self> {
        let has_dev = matches!(args.verb, Verb::Test | Verb::Bench | Verb::Nextest)
            || args.has(NEED_DEV_DEPENDENCIES);
        let mut command = process::cargo();
        command
            .args([
                "tree",
                "--color=never",
                "--prefix=depth",
                "--format=|{f}|{p}",
            ])
            .arg("--edges=normal,no-proc-macro")
            .args(has_dev.then_some("--edges=dev"))
            .args(args.has(&["--workspace", "--all"]).then_some("--workspace"))
            .args(args.only(project::FIND_PROJECT))
            .args(args.only(CHOOSE_PACKAGES));
        for target in &toolchain.targets {
            command.args(["--target", &target.name]);
        }
        let output = command.output()?;
        ensure!(output.status.success(), "`cargo tree` failed");
        let text = String::from_utf8_lossy(&output.stdout);
        Self::parse(&text, project).context("the sources of a dependency are not known")
    }

    /// Each line is `depth|features|name vVERSION`, and perhaps more.
    fn parse(text: &str, project: &'a Project) -> Option<Self> {
        let mut nodes = BTreeMap::new();
        let mut ancestors: Vec<&PackageId> = Vec::new();
        for line in text.lines().filter(|line| line.contains('|')) {
            let mut fields = line.splitn(3, '|');
            let (depth, features) = (fields.next()?.parse().ok()?, fields.next()?);
            let mut words = fields.next()?.split(' ');
            let (name, version) = (words.next()?, words.next()?.strip_prefix('v')?);
            let mut packages = project.metadata.packages.iter();
            let package = packages
                .find(|package| package.name == name && package.version.to_string() == version)?;
            let node = nodes.entry(&package.id).or_insert_with(|| Node {
                package,
                features: BTreeSet::new(),
                dependencies: Vec::new(),
            });
            node.features.extend(features.split(',').map(str::to_owned));
            ancestors.truncate(depth);
            if let Some(parent) = ancestors.last() {
                nodes.get_mut(parent)?.dependencies.push(package);
            }
            ancestors.push(&package.id);
        }
        Some(Self(nodes))
    }

    /// `roots`, and all that their libraries link.
    pub fn linked_with(&self, mut roots: Vec<&'a Package>) -> Vec<&Node<'a>> {
        let mut found = BTreeMap::new();
        while let Some(package) = roots.pop() {
            let node = &self.0[&package.id];
            if found.insert(&package.id, node).is_none() {
                roots.extend(node.libraries().map(|(_, library)| library));
            }
        }
        found.into_values().collect()
    }
}

impl<'a> Node<'a> {
    /// The dependencies of its library, each with the name by which it is used.
    pub fn libraries(&self) -> impl Iterator<Item = (String, &'a Package)> {
        self.dependencies.iter().filter_map(|&library| {
            let declared = self.package.dependencies.iter().find(|declared| {
                declared.kind == DependencyKind::Normal && library.name == declared.name
            })?;
            let name = declared.rename.as_ref().unwrap_or(&declared.name);
            Some((project::crate_name(name), library))
        })
    }

    /// The package and all its direct dependencies.
    pub fn with_dev_dependencies(&self) -> Vec<&'a Package> {
        [&[self.package], self.dependencies.as_slice()].concat()
    }
}
