//! Rewrites a project's sources in memory.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use cargo_metadata::Package;
use proc_macro2::Span;
use smartcatch_rewrite::{Host, Position, Rewritten};

use crate::args::{Options, Scope, Verb};
use crate::cargo_args::CargoArgs;
use crate::config::Excluded;
use crate::project::{self, Project};
use crate::source::{self, File, Item};
use crate::toolchain::Toolchain;
use crate::{paths, status};

/// As in the attribute, a longer line is not copied for each site on it.
const LONG_LINE: usize = 2000;

/// A traced file in one crate.
pub struct Module {
    /// As a report shows it.
    pub path: String,
    /// What `module_path!()` gives, by segment.
    name: Vec<String>,
    pub file: File,
    /// Each item that is not part of a macro's body, by its index in `file`.
    pub rewritten: Vec<(usize, Rewritten)>,
}

impl Module {
    /// The full path of the module that holds `item`.
    pub fn path_of(&self, item: &Item) -> Vec<String> {
        [self.name.as_slice(), &item.modules].concat()
    }
}

/// Rewrites every file that a build would trace, and gives each to `take`. All together may not fit in memory.
pub fn read(
    options: &Options,
    scope: &Scope,
    offline: bool,
    take: &mut dyn FnMut(Module),
) -> Result<()> {
    let manifest = scope
        .manifest_path
        .iter()
        .flat_map(|path| [OsString::from("--manifest-path"), path.clone()]);
    let words = manifest.chain((scope.offline || offline).then(|| "--offline".into()));
    let args = CargoArgs::new(Verb::Build, words.collect());
    let toolchain = Toolchain::find(&args)?;
    let mut project = Project::load(&args, &options.deps)?;
    if !project.deps.is_empty() {
        project.load_graph(&args, &toolchain.platforms())?;
    }
    project.check_deps()?;
    let mut packages = project.traced();
    if let Some(name) = scope
        .package
        .iter()
        .find(|&name| !packages.iter().any(|package| package.name == name))
    {
        bail!("`{name}` is neither a workspace member nor named in `--deps`");
    }
    packages.retain(|package| scope.package.is_empty() || scope.package.contains(&package.name));
    let mut gaps = Vec::new();
    for package in packages {
        read_package(&project, package, options.values, take, &mut gaps)?;
    }
    gaps.sort();
    gaps.dedup();
    if options.strict && !gaps.is_empty() {
        bail!("smartcatch cannot trace {}", gaps.join("\nnor "));
    }
    for gap in gaps {
        status::warning(format_args!("smartcatch cannot trace {gap}"));
    }
    Ok(())
}

fn read_package(
    project: &Project,
    package: &Package,
    shows_values: bool,
    take: &mut dyn FnMut(Module),
    gaps: &mut Vec<String>,
) -> Result<()> {
    let excluded = Excluded::new(&project.exclusions(package))?;
    let shown = |path: &Path| {
        path.strip_prefix(&project.metadata.workspace_root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    for target in &package.targets {
        if !(project.is_member(package) || project::is_library(target)) {
            continue;
        }
        let sources = source::read_crate(target.src_path.as_std_path(), project::folder(package));
        let unreadable = sources
            .unreadable
            .iter()
            .filter(|(path, _)| !excluded.contains(path));
        gaps.extend(unreadable.map(|(path, reason)| format!("{}: {reason}", shown(path))));
        for file in sources
            .files
            .into_iter()
            .filter(|file| !excluded.contains(&paths::normalize(&file.path)))
        {
            let path = shown(&file.path);
            let host = FileHost {
                path: &path,
                lines: file.text.content.lines().collect(),
            };
            let mut rewritten = Vec::new();
            for (index, item) in file
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| !item.is_template)
            {
                let mut arguments = item.namesake_arguments();
                arguments.extend(shows_values.then_some("values,"));
                let arguments = source::lex(&arguments)?;
                let tokens = item.as_received(&file.text)?;
                let outcome = smartcatch_rewrite::rewrite(arguments, tokens, &host)
                    .map_err(|error| error.to_string())
                    .and_then(|done| {
                        let reason = done.sites.is_empty().then(|| item.unknown_syntax());
                        reason.flatten().map_or(Ok(done), Err)
                    });
                match outcome {
                    Ok(item) => rewritten.push((index, item)),
                    Err(error) => gaps.push(format!(
                        "the item at {path}:{}: {error}",
                        file.text.line_of(item.bytes.start)
                    )),
                }
            }
            let name = [project::crate_name(&target.name)]
                .into_iter()
                .chain(file.modules.clone())
                .collect();
            take(Module {
                path,
                name,
                file,
                rewritten,
            });
        }
    }
    Ok(())
}

struct FileHost<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
}

impl Host for FileHost<'_> {
    fn locate(&self, span: Span) -> Position {
        let start = span.start();
        Position {
            file: self.path.to_owned(),
            line: start.line as u32,
            column: start.column as u32 + 1,
        }
    }

    fn line_text(&self, _: Span, line: u32) -> Option<String> {
        let text = self.lines.get((line as usize).checked_sub(1)?)?;
        (text.len() <= LONG_LINE).then(|| (*text).to_owned())
    }
}
