//! Compiles one crate with tracing, and falls back to less if the compiler refuses.
//!
//! Messages are held back until the last attempt. Only the notice that metadata is ready goes out
//! at once, so that dependents can start: by then the compiler has accepted the code.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, fs};

use anyhow::{Result, bail};

use super::call::{Call, Outcome};
use super::messages::{self, Failure};
use super::shadow::Shadow;
use super::{dep_info, derives, gaps, remap};
use crate::cfg;
use crate::config::Excluded;
use crate::filter::{Destination, Filter};
use crate::paths::{self, normalize};
use crate::plan::{self, Rules, Runtime, Session};
use crate::source::rules::{Body, TRACES_RULES};
use crate::source::sysroot::{self, Library, Methods};
use crate::source::{self, Arguments, Crate, Edit, File, INJECTED, columns};

/// The extension of a file beside the output of a crate that has failed after its notice.
const FAILS_LATE: &str = "fails-late";
/// The same for a crate that has met the recursion limit, which its next build need not meet again.
const RECURSES: &str = "recurses";
/// How often the items that the compiler blames are left out before the whole crate is.
const RETRIES: usize = 3;
/// Our wrappers nest types and macros more deeply than the original does, by less than this factor.
const DEEPER: usize = 4;
/// The compiler's errors for a name that exists but is private.
const PRIVACY_ERRORS: &[&str] = &["E0451", "E0603", "E0616", "E0624"];

pub fn compile(
    session: &Session,
    call: &Call,
    runtime: &Runtime,
    rules: &Rules,
    package: &Path,
) -> Result<ExitStatus> {
    let mut job = Job::new(session, call, runtime, rules, package)?;
    let outcome = job.settle()?;
    if outcome.status.success() {
        gaps::report(call, &job.gaps)?;
    }
    for file in &job.sources.files {
        for line in &file.stray_comments {
            let place = shown(call, &file.path);
            messages::warn(&format!(
                "the comment at {place}:{line} has no effect: write `// smartcatch: skip` on an item, statement or match arm, outside macro arguments"
            ));
        }
    }
    std::io::stdout().write_all(&outcome.stdout)?;
    let is_repeat = |line: &&str| job.has_announced.get() && messages::announces_metadata(line);
    outcome
        .stderr
        .lines()
        .filter(|line| !is_repeat(line))
        .for_each(messages::relay);
    Ok(outcome.status)
}

struct Job<'a> {
    session: &'a Session,
    rules: &'a Rules,
    call: &'a Call,
    runtime: &'a Runtime,
    package: &'a Path,
    /// Where the input's path starts.
    base: PathBuf,
    sources: Crate,
    /// Each with its spelling for this crate.
    filters: Vec<(&'a Filter, String)>,
    /// What is left untraced against the user's wish, and why.
    gaps: Vec<String>,
    /// The copy has failed on a lint that the original does not have.
    forgives_lints: bool,
    /// The copy has met the recursion limit.
    recurses_deeper: bool,
    /// False once the macro that keeps columns true has broken the copy.
    keeps_columns: bool,
    /// False once the body of a `macro_rules!`, of any crate, has broken the copy.
    traces_rules: bool,
    /// How the calls of the macro that keeps columns start in the copy.
    openings: RefCell<BTreeSet<String>>,
    /// Whether cargo has been told that metadata is ready.
    has_announced: Cell<bool>,
}

impl<'a> Job<'a> {
    fn new(
        session: &'a Session,
        call: &'a Call,
        runtime: &'a Runtime,
        rules: &'a Rules,
        package: &'a Path,
    ) -> Result<Self> {
        let base = base(call, package)?;
        let root = base.join(call.input());
        // A fault of ours in reading the sources must not stop the build.
        let mut sources = std::panic::catch_unwind(|| source::read_crate(&root, package))
            .unwrap_or_else(|_| Crate {
                files: Vec::new(),
                unreadable: vec![(
                    root.clone(),
                    "smartcatch crashed while reading it".to_owned(),
                )],
            });
        if call.is_program() {
            sources.mark_entry();
        }
        let excluded = Excluded::new(&rules.exclude)?;
        for file in sources
            .files
            .iter_mut()
            .filter(|file| excluded.contains(&normalize(&file.path)))
        {
            file.items.clear();
            file.types.clear();
            file.rules.clear();
            file.stray_comments.clear();
            file.leaves_out_code = true;
        }
        if !rules.traces_derives {
            sources.files.iter_mut().for_each(|file| file.types.clear());
        }
        let unreadable = sources
            .unreadable
            .iter()
            .filter(|(path, _)| !excluded.contains(path));
        let mut gaps: Vec<String> = unreadable
            .map(|(path, reason)| format!("{}: {reason}", shown(call, path)))
            .collect();
        if rules.needs_std && may_lack_std(call) {
            if Methods::of(&sources).handles_errors {
                gaps.push(format!(
                    "the crate at {}: it is `no_std`, and without the dependency graph there is no telling whether `std` may be added to it",
                    shown(call, &root)
                ));
            }
            sources.files.clear();
        }
        for File {
            path, text, items, ..
        } in &mut sources.files
        {
            items.retain(|item| {
                let Some(reason) = item.unknown_syntax() else {
                    return true;
                };
                let (path, line) = (shown(call, path), text.line_of(item.bytes.start));
                gaps.push(format!("the item at {path}:{line}: {reason}"));
                false
            });
        }

        let mut externs = call.externs();
        externs.insert("core".to_owned());
        let has_std = |root: &File| !root.text.is_no_std();
        externs.extend(
            sources
                .files
                .first()
                .is_some_and(has_std)
                .then(|| "std".to_owned()),
        );
        let destination = Destination {
            root: &normalize(&root),
            name: call.crate_name(),
            externs: &externs,
        };
        let filters = rules
            .filters
            .iter()
            .filter_map(|filter| Some((filter, filter.spell(&destination)?)))
            .collect();
        Ok(Self {
            call,
            runtime,
            package,
            session,
            rules,
            forgives_lints: false,
            recurses_deeper: call.sibling(RECURSES).exists(),
            keeps_columns: true,
            // Without the prelude, nothing would name the macro that gives a body back.
            traces_rules: !(sources.files.iter())
                .any(|file| file.text.content.contains("no_implicit_prelude")),
            openings: RefCell::default(),
            has_announced: Cell::new(false),
            base,
            sources,
            filters,
            gaps,
        })
    }

    /// Compiles as much with tracing as the compiler accepts.
    fn settle(&mut self) -> Result<Outcome> {
        let may_announce = self.call.is_pipelined() && !self.call.sibling(FAILS_LATE).exists();
        let announce = |line: &str| {
            if may_announce && messages::announces_metadata(line) {
                self.has_announced.set(true);
                messages::relay(line);
            }
        };
        let is_empty =
            |file: &File| file.items.is_empty() && file.types.is_empty() && file.rules.is_empty();
        let has_items = !self.sources.files.iter().all(is_empty);
        let mut failures = if has_items || self.recurses_deeper {
            match self.attempt_watching(&announce)? {
                Ok(outcome) => return Ok(outcome),
                Err(failures) => failures,
            }
        } else {
            let plain = self.call.capture_watching(&announce)?;
            let failures = messages::failures(&plain.stderr);
            if plain.status.success() || !failures.iter().any(|failure| failure.is_too_deep) {
                return Ok(plain);
            }
            failures
        };
        // The original may meet the limit too, in the types of a traced dependency.
        if !self.recurses_deeper && failures.iter().any(|failure| failure.is_too_deep) {
            fs::write(self.call.sibling(RECURSES), "")?;
            self.recurses_deeper = true;
            return match self.has_announced.get() {
                true => self.start_again(&failures[0]),
                false => self.settle(),
            };
        }
        let plain = self.call.capture()?;
        if !plain.status.success() {
            // Endless recursion may be the user's mistake.
            let _ = fs::remove_file(self.call.sibling(RECURSES));
            return Ok(plain);
        }
        if self.has_announced.get() {
            fs::write(self.call.sibling(FAILS_LATE), "")?;
            return self.start_again(&failures[0]);
        }
        // The first attempt may have been interrupted.
        failures = match self.attempt_watching(&|_| {})? {
            Ok(outcome) => return Ok(outcome),
            Err(failures) => failures,
        };
        if !self.openings.borrow().is_empty() {
            self.keeps_columns = false;
            match self.attempt_watching(&|_| {})? {
                Ok(outcome) => return Ok(outcome),
                Err(fewer) if fewer.len() < failures.len() => failures = fewer,
                Err(_) => self.keeps_columns = true,
            }
        }
        if failures.iter().any(Failure::is_lint) {
            self.forgives_lints = true;
            failures = match self.attempt()? {
                Ok(outcome) => return Ok(outcome),
                Err(failures) => failures,
            };
        }
        let traced_rules = std::mem::take(&mut self.traces_rules);
        match self.attempt()? {
            Err(others) if others.len() >= failures.len() => self.traces_rules = traced_rules,
            attempt => {
                let reason = self.describe(&failures[0]);
                let root = shown(self.call, &self.base.join(self.call.input()));
                self.gaps.push(format!(
                    "the bodies of macros in the crate at {root}: {reason}"
                ));
                failures = match attempt {
                    Ok(outcome) => return Ok(outcome),
                    Err(failures) => failures,
                };
            }
        }
        if !self.filters.is_empty() {
            failures = match self.attempt_with_fewer_filters()? {
                Ok(outcome) => return Ok(outcome),
                Err(failures) => failures,
            };
        }
        let earlier_gaps = self.gaps.len();
        let first = self.describe(&failures[0]);
        for _ in 0..RETRIES {
            if !self.leave_out_blamed(&failures) {
                break;
            }
            failures = match self.attempt()? {
                Ok(outcome) => return Ok(outcome),
                Err(failures) => failures,
            };
        }
        self.gaps.truncate(earlier_gaps);
        self.gaps.push(format!(
            "the crate at {}: {first}",
            shown(self.call, &self.base.join(self.call.input()))
        ));
        self.call.capture()
    }

    /// Dependents have read metadata that no other attempt will match.
    fn start_again(&self, failure: &Failure) -> Result<Outcome> {
        fs::write(&self.session.retry_file, "")?;
        bail!(
            "smartcatch must start the build again: {}",
            self.describe(failure)
        )
    }

    /// Finds out whether a filter is at fault. One that names a private type is meant for the
    /// crate that has the type. Any other is a mistake.
    fn attempt_with_fewer_filters(&mut self) -> Result<Result<Outcome, Vec<Failure>>> {
        let filters = std::mem::take(&mut self.filters);
        if let Err(failures) = self.attempt()? {
            self.filters = filters;
            return Ok(Err(failures));
        }
        for filter in filters {
            let text = &filter.0.text;
            self.filters.push(filter);
            if let Err(failures) = self.attempt()? {
                let is_privacy = |failure: &Failure| {
                    failure
                        .code
                        .as_deref()
                        .is_some_and(|code| PRIVACY_ERRORS.contains(&code))
                };
                if !failures.iter().any(is_privacy) {
                    bail!(
                        "bad filter `{text}` in Cargo.toml: in crate `{}`, {}",
                        self.call.crate_name(),
                        failures[0].message
                    );
                }
                self.filters.pop();
            }
        }
        self.attempt()
    }

    /// Stops tracing the items that hold `failures`. False if there are none.
    fn leave_out_blamed(&mut self, failures: &[Failure]) -> bool {
        let before = self.gaps.len();
        for failure in failures {
            for (path, line) in &failure.places {
                let path = normalize(&self.base.join(path));
                for File {
                    text, items, types, ..
                } in self
                    .sources
                    .files
                    .iter_mut()
                    .filter(|file| normalize(&file.path) == path)
                {
                    // The last match: an attribute may share a line with the end of the item before.
                    let holds = |item: &source::Item| {
                        (text.line_of(item.offset)..=text.line_of(item.bytes.end)).contains(line)
                    };
                    if let Some(index) = items.iter().rposition(holds) {
                        let start = text.line_of(items.remove(index).bytes.start);
                        self.gaps.push(format!(
                            "the item at {}:{start}: {} (line {line})",
                            shown(self.call, &path),
                            failure.message
                        ));
                    } else if let Some(index) = types.iter().position(|lines| lines.contains(line))
                    {
                        self.gaps.push(format!(
                            "the code derived at {}:{}: {}",
                            shown(self.call, &path),
                            types.remove(index).start(),
                            failure.message
                        ));
                    }
                }
            }
        }
        self.gaps.len() > before
    }

    fn describe(&self, failure: &Failure) -> String {
        match failure.places.first() {
            Some((path, line)) => format!("{} ({}:{line})", failure.message, path.display()),
            None => failure.message.clone(),
        }
    }

    /// An interrupt can look like any error, so only a failure that repeats is held against the code.
    fn attempt(&self) -> Result<Result<Outcome, Vec<Failure>>> {
        match self.attempt_watching(&|_| {})? {
            Ok(outcome) => Ok(Ok(outcome)),
            Err(_) => self.attempt_watching(&|_| {}),
        }
    }

    fn attempt_watching(&self, watch: &dyn Fn(&str)) -> Result<Result<Outcome, Vec<Failure>>> {
        let shadow = match self.shadow() {
            Ok(shadow) => shadow,
            Err(error) => {
                let message = format!("cannot copy its sources: {error}");
                return Ok(Err(vec![Failure {
                    message,
                    code: None,
                    places: Vec::new(),
                    is_too_deep: false,
                }]));
            }
        };
        let mut outcome = remap::redirect(self.call, &shadow, &self.base)
            .with(self.runtime.flags_for_traced())
            .with(self.session.is_executable.then_some(plan::EXECUTABLE_CODE))
            .with(self.traces_rules.then_some(TRACES_RULES))
            .with(self.forgives_lints.then_some("--cap-lints=warn"))
            .capture_watching(watch)?;
        if !outcome.status.success() {
            return Ok(Err(messages::failures(&outcome.stderr)));
        }
        let top = self.base.ancestors().last().unwrap_or(&self.base);
        dep_info::replace_path(self.call, &shadow.path_of(top).join(""), top)?;
        // Byte offsets, which only JSON shows, are those of the shadow.
        let shows_shadow = self.session.shows_json || remap::may_change_messages(self.call);
        if (shows_shadow && outcome.stderr.contains("\"byte_start\""))
            || outcome.stderr.contains(INJECTED)
            || outcome.stderr.contains("#![recursion_limit")
            || (self.openings.borrow().iter()).any(|opening| outcome.stderr.contains(opening))
            || self.forgives_lints
            || outcome.stderr.lines().any(messages::may_be_ours)
        {
            outcome.stderr = self.original_warnings(&outcome.stderr)?;
        }
        Ok(Ok(outcome))
    }

    /// Replaces warnings that show our attributes with those for the original text.
    fn original_warnings(&self, stderr: &str) -> Result<String> {
        let scratch = tempfile::tempdir_in(self.call.out_folder())?;
        let check = self.call.as_check(scratch.path()).capture()?;
        if !check.status.success() {
            // The original alone may meet the recursion limit.
            return Ok(stderr.to_owned());
        }
        let warnings = check
            .stderr
            .lines()
            .filter(|line| !messages::is_notification(line));
        let notifications = stderr
            .lines()
            .filter(|line| messages::is_notification(line));
        Ok(warnings.chain(notifications).collect::<Vec<_>>().join("\n"))
    }

    /// Uses the runtime even if `cfg` removes every attribute, for `unused_crate_dependencies`.
    fn root_suffix(&self) -> String {
        let mut suffix = format!("\nconst _: fn(&::{INJECTED}::Trace) = |_| ();\n");
        if self
            .call
            .value("--edition")
            .is_none_or(|edition| edition == "2015")
        {
            // There, `::name` is looked up in the root.
            suffix += &format!("extern crate {INJECTED};\n");
        }
        suffix + &format!("::{INJECTED}::__macro_rules::root!{{}}\n")
    }

    fn shadow(&self) -> std::io::Result<Shadow> {
        let arguments = Arguments {
            is_whole: self.gaps.is_empty()
                && self.sources.unreadable.is_empty()
                && !self.sources.files.iter().any(|file| file.leaves_out_code),
            values: self.rules.values,
            secrets: self.rules.secrets.iter().cloned().collect(),
            filters: self
                .filters
                .iter()
                .map(|(_, spelled)| spelled.clone())
                .collect(),
        };
        let modules: BTreeSet<PathBuf> = self
            .sources
            .files
            .iter()
            .map(|file| paths::real(&file.path))
            .collect();
        let mut files = BTreeMap::new();
        let mut names = BTreeSet::new();
        let variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        for (index, file) in self.sources.files.iter().enumerate() {
            let mut edits: Vec<Edit> = file
                .items
                .iter()
                .flat_map(|item| item.edits(&arguments))
                .collect();
            let rules = file.rules.iter().filter(|_| self.traces_rules);
            edits.extend(rules.flat_map(Body::edits));
            for string in file.text.strings() {
                // The string may be part of a path, or name a variable that holds one.
                let variable = variables
                    .get(OsStr::new(&string.value))
                    .and_then(|value| value.to_str());
                for text in variable.into_iter().chain([string.value.as_str()]) {
                    names.extend(text.split(['/', '\\']).map(str::to_owned));
                }
                // A module that is also read as data must be read as the user wrote it.
                let data = string
                    .is_included
                    .then(|| paths::real(&file.path.with_file_name("").join(&string.value)));
                if let Some(data) = data.filter(|data| modules.contains(data)) {
                    edits.push(Edit {
                        range: string.bytes,
                        text: format!("{data:?}"),
                    });
                }
            }
            if self.keeps_columns {
                let opening = columns::opening(index);
                edits = columns::keep(&file.text, edits, &opening);
                if edits.iter().any(|edit| edit.text.starts_with(&opening)) {
                    self.openings.borrow_mut().insert(opening);
                }
            }
            if index == 0 {
                if self.recurses_deeper {
                    edits.insert(0, file.text.deeper_recursion(DEEPER));
                }
                edits.push(Edit::insert(file.text.content.len(), self.root_suffix()));
            }
            files
                .entry(file.path.clone())
                .or_insert_with(|| file.text.edited(edits));
            files.extend((self.rules.traces_derives).then(|| derives::permit(file, &arguments)));
        }
        // The same path each time, for incremental builds.
        let root = (self.session.shadows).join(plan::digest(self.call.sibling("")));
        Shadow::create(root, &files, self.package, &names)
    }
}

/// Where the path of the input of `call` starts.
pub fn base(call: &Call, package: &Path) -> std::io::Result<PathBuf> {
    match call.input().ancestors().last() {
        Some(top) if top.is_absolute() => Ok(top.to_owned()),
        _ => working_folder(package),
    }
}

/// Whether the crate might not link `std` on its own.
fn may_lack_std(call: &Call) -> bool {
    let is_set = |option: &str| match call.values("--cfg").any(|given| given == option) {
        true => Some(true),
        false => (!cfg::follows_target(option) && !cfg::follows_profile(option)).then_some(false),
    };
    !call.has("--test") && sysroot::surely_linked(call.input(), &is_set) < Library::Std
}

/// The working folder as cargo spells it, which may be through a symbolic link. The paths in
/// the rules are spelled so too.
fn working_folder(package: &Path) -> std::io::Result<PathBuf> {
    let here = env::current_dir()?;
    let spelled = package
        .ancestors()
        .find(|folder| paths::real(folder) == here);
    Ok(spelled.map_or(here, Path::to_owned))
}

/// `path` as the compiler would show it: relative in the workspace, absolute in a dependency.
fn shown(call: &Call, path: &Path) -> String {
    let path = normalize(path);
    let here = working_folder(&path)
        .ok()
        .filter(|_| call.input().is_relative());
    let relative = here.and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(&path).display().to_string()
}
