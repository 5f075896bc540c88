//! Compiles a crate of derives so that they put the attribute on what they generate.
//!
//! They do so only where a [`permit`] lies beside the file with the `#[derive]`. Only the shadow of a
//! traced crate has those, so every other crate gets what it always got.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::{Result, bail};

use super::call::{Call, Outcome};
use super::shadow::Shadow;
use super::{dep_info, gaps, messages, remap, traced};
use crate::plan::{self, Session};
use crate::source::{Arguments, Edit, File, INJECTED, Text};

/// It reads a [`permit`].
const MARKER: &str = include_str!("derives/marker.rs");

/// A file to go beside `file`. It has the attribute's arguments, and then the first and the last line
/// of each traced item. Values are left out: generated names do not tell which ones are secrets.
pub fn permit(file: &File, arguments: &Arguments) -> (PathBuf, String) {
    let mut text = format!("crate=::{INJECTED}");
    text.extend(arguments.is_whole.then_some(",__whole"));
    for filter in &arguments.filters {
        text += &format!(",filter={filter}");
    }
    text.push('\0');
    let items = file.items.iter().map(|item| item.lines());
    for lines in items.chain(file.types.iter().cloned()) {
        text += &format!("{} {}\n", lines.start(), lines.end());
    }
    let mut path = file.path.clone().into_os_string();
    path.push(format!(".{INJECTED}"));
    (path.into(), text)
}

pub fn compile(session: &Session, call: &Call, package: &Path) -> Result<ExitStatus> {
    let reason = match attempt(session, call, package) {
        Ok(outcome) => {
            std::io::stdout().write_all(&outcome.stdout)?;
            outcome.stderr.lines().for_each(messages::relay);
            return Ok(outcome.status);
        }
        Err(reason) => reason,
    };
    let status = call.run()?;
    if status.success() {
        let name = call.crate_name();
        gaps::report(call, &[format!("what `{name}` generates: {reason}")])?;
    }
    Ok(status)
}

fn attempt(session: &Session, call: &Call, package: &Path) -> Result<Outcome> {
    let base = traced::base(call, package)?;
    let root = base.join(call.input());
    let text = Text::read(&root)?;
    let mut edits = Vec::new();
    for (input, body) in text.derives() {
        let opening = format!("{{crate::{INJECTED}::mark({input}.clone(),move||");
        edits.extend([
            Edit::insert(body.start, opening),
            Edit::insert(body.end, ")}"),
        ]);
    }
    let marker = format!("\nmod {INJECTED} {{\n{MARKER}}}\n");
    edits.push(Edit::insert(text.content.len(), marker));
    let files = BTreeMap::from([(root, text.edited(edits))]);
    let folder = session.shadows.join(plan::digest(call.sibling("")));
    let shadow = Shadow::create(folder, &files, package, &BTreeSet::new())?;
    let marked = remap::redirect(call, &shadow, &base).without("--cap-lints", |_| true);
    let mut outcome = succeeded(marked.with(["--cap-lints=allow"]).capture()?)?;
    let top = base.ancestors().last().unwrap_or(&base);
    dep_info::replace_path(call, &shadow.path_of(top).join(""), top)?;
    dep_info::add_variables(call, &[plan::VERSION])?;
    // Lints are for the text as it was written.
    if call.value("--cap-lints") != Some("allow") {
        let scratch = tempfile::tempdir_in(call.out_folder())?;
        let check = succeeded(call.as_check(scratch.path()).capture()?)?;
        let warnings = (check.stderr.lines()).filter(|line| !messages::is_notification(line));
        outcome
            .stderr
            .extend(warnings.flat_map(|line| [line, "\n"]));
    }
    Ok(outcome)
}

fn succeeded(outcome: Outcome) -> Result<Outcome> {
    match outcome.status.success() {
        true => Ok(outcome),
        false => bail!(messages::failures(&outcome.stderr).remove(0).message),
    }
}
