//! The report's words and layout.
//!
//! The words `inferred` and `ambiguous` appear only where there is such doubt, and a
//! `path:line:column` only for a hop that is, or may equally well be, this error's.

use std::fmt::{self, Display, Write};

use super::dependencies;

use super::fold::first_run;
use super::look::Look;
use super::source_line::source_line;
use super::type_name::familiar;
use crate::config;
use crate::escape::push_escaped;
use crate::trace::{Before, Gap, Hop, HopKind, Place, Spelled, Stack, Trace};

/// The parameters of an ANSI colour sequence.
type Ink = &'static str;
const NORMAL: Ink = "";
const BOLD: Ink = "1";
const FAINT: Ink = "2";
const FAILURE: Ink = "1;31";
const HANDLER: Ink = "1;32";
const DOUBT: Ink = "1;33";
const PLACE: Ink = "36";

pub(super) struct Printer {
    out: String,
    look: Look,
    /// The names and values that the hops so far have shown.
    shown: Vec<(String, String)>,
}

impl Printer {
    pub(super) fn new(look: Look) -> Self {
        let (out, shown) = (String::new(), Vec::new());
        Self { out, look, shown }
    }

    pub(super) fn finish(self) -> String {
        self.out
    }

    pub(super) fn heading(&mut self, heading: &str) {
        self.put(FAILURE, "smartcatch: ");
        self.message(BOLD, heading);
    }

    pub(super) fn error(&mut self, message: &str, sources: &[String]) {
        self.message(FAILURE, message);
        for source in sources {
            self.line(0, BOLD, "caused by: ");
            self.message(NORMAL, source);
        }
    }

    /// `names_stacks` asks to say how to get a native stack, if they are off.
    pub(super) fn trace(&mut self, trace: &Trace, names_stacks: bool) {
        if trace.hops.is_empty() && trace.candidates.is_empty() {
            self.absence(trace);
        } else {
            self.history(trace);
        }
        match &trace.stack {
            Stack::Off if !names_stacks => {}
            Stack::Off => self.line(
                0,
                FAINT,
                "no stack trace; set SMARTCATCH_TRACE=1 to capture one",
            ),
            Stack::Missing => self.line(0, FAINT, "no stack trace is on record for this error"),
            Stack::Captured(stack) => self.stack(&stack.to_string()),
            #[cfg(feature = "serde")]
            Stack::Printed(text) => self.stack(text),
        }
    }

    fn absence(&mut self, trace: &Trace) {
        self.line(0, DOUBT, "no site recorded");
        if trace.disabled {
            return self.put(NORMAL, ": recording is off, because SMARTCATCH_TRACE=0");
        }
        self.put(NORMAL, "; possible reasons:");
        if trace.filtered > 0 {
            self.line(1, NORMAL, "a `filter` or `skip` left the error out");
        }
        if trace.maybe_evicted {
            self.line(1, NORMAL, "its history was evicted to bound memory");
        }
        self.line(
            1,
            NORMAL,
            "it passed through no traced code (use #[smartcatch] or `cargo smartcatch`)",
        );
        self.line(
            1,
            NORMAL,
            "it was stored, sent or rebuilt where smartcatch could not follow it",
        );
    }

    fn history(&mut self, trace: &Trace) {
        self.line(0, BOLD, "error trace, oldest first:");
        if trace.maybe_evicted {
            self.line(
                1,
                DOUBT,
                "earlier history may have been evicted to bound memory",
            );
        }
        trace
            .before
            .as_deref()
            .inspect(|before| self.before(before));
        if trace.has_favourite || trace.candidates.is_empty() {
            self.hops(1, &trace.hops);
            self.runners_up(trace);
        } else {
            self.candidates(trace);
        }
        if trace.matched_by_guess {
            self.line(0, DOUBT, "inferred");
            self.put(
                NORMAL,
                ": control flow does not prove that this trace is this error's",
            );
        }
        if let Some(hint) = trace.untraced_crate.and_then(dependencies::hint) {
            self.line(0, FAINT, &hint);
        }
        if trace.filtered > 0 {
            self.line(
                0,
                FAINT,
                &count(trace.filtered, "left out by a `filter` or `skip`"),
            );
        }
    }

    pub(super) fn before(&mut self, before: &Before) {
        let least = if before.is_partial { "at least " } else { "" };
        if before.more_errors > 0 {
            self.line(1, FAINT, "earlier: ");
            self.put(
                FAINT,
                &format!("{least}{} more on other paths", before.more_errors),
            );
        }
        for error in &before.errors {
            let Spelled {
                file, line, column, ..
            } = error.origin.place.spelled();
            let dropped = error
                .origin
                .details
                .as_ref()
                .and_then(|details| details.dropped.as_ref());
            let error_type = error.error_type.as_ref().or(dropped.map(|(name, _)| name));
            self.line(1, FAINT, "earlier: ");
            self.put(
                NORMAL,
                &format!(
                    "{} {} ",
                    familiar(error_type.map_or("an error", String::as_str)),
                    if matches!(error.origin.kind, HopKind::Raised | HopKind::Received) {
                        "from"
                    } else {
                        "that passed"
                    }
                ),
            );
            self.place(&file, line, column);
            for (source, value) in error.origin.values() {
                self.put(NORMAL, &format!(", {source}: "));
                self.put(BOLD, value);
            }
            if let Some((_, text)) = dropped.filter(|(_, text)| !text.is_empty()) {
                self.put(NORMAL, ", which said: ");
                self.put(BOLD, text);
            }
            if error.count > 1 {
                self.put(BOLD, &format!(" ({least}{} times)", error.count));
            }
        }
        for waiting in &before.awaits {
            self.line(1, FAINT, "cancelled while waiting at ");
            self.place(&waiting.file, waiting.line, waiting.column);
            self.put(NORMAL, &format!(" in {}", waiting.function));
        }
    }

    fn place(&mut self, file: &str, line: u32, column: u32) {
        let file = dependencies::within(file)
            .filter(|_| self.look.is_brief)
            .unwrap_or(file);
        self.put(PLACE, &format!("{file}:{line}:{column}"));
    }

    fn candidates(&mut self, trace: &Trace) {
        self.line(1, DOUBT, "ambiguous");
        self.put(NORMAL, ": its history may be any of these");
        for (index, candidate) in trace.candidates.iter().enumerate() {
            self.line(1, BOLD, &format!("candidate {}:", index + 1));
            self.hops(2, candidate);
            self.shown.clear();
        }
        if !trace.hops.is_empty() {
            self.line(1, BOLD, "then:");
            self.hops(2, &trace.hops);
        }
    }

    fn runners_up(&mut self, trace: &Trace) {
        if trace.candidates.is_empty() {
            return;
        }
        self.line(0, DOUBT, "ambiguous");
        self.put(
            NORMAL,
            ": the trace above fits best, but the error may instead be one that was:",
        );
        for candidate in &trace.candidates {
            let Some((origin, rest)) = candidate.split_first() else {
                continue;
            };
            self.line(1, NORMAL, "");
            self.mention(origin);
            // A shared origin does not tell the two apart; the place where they part does.
            let parting = rest.iter().find(|hop| !trace.hops.contains(hop));
            if let Some(parting) = parting.filter(|_| trace.hops.contains(origin)) {
                self.put(NORMAL, ", then ");
                self.mention(parting);
            }
        }
    }

    fn mention(&mut self, hop: &Hop) {
        let (
            kind,
            Spelled {
                function,
                line,
                file,
                code,
                ..
            },
        ) = (hop.kind, hop.place.spelled());
        self.put(
            NORMAL,
            &format!("{kind} in {function}, line {line} of {file} [{code}]"),
        );
    }

    fn hops(&mut self, depth: usize, mut hops: &[Hop]) {
        while let Some(run) = first_run(hops) {
            if let Some((package, count)) =
                dependencies::first_fold(hops).filter(|_| self.look.is_brief && !config::unfolds())
            {
                self.hops(depth, &hops[..1]);
                self.line(
                    depth,
                    FAINT,
                    &format!("... {count} hops in {package} (SMARTCATCH_UNFOLD=1 shows them)"),
                );
                hops = &hops[1 + count..];
                continue;
            }
            let several = run.cycle.len() > 1;
            if several {
                let (length, rounds) = (run.cycle.len(), run.rounds);
                self.line(
                    depth,
                    BOLD,
                    &format!("these {length} hops, {rounds} times:"),
                );
            }
            let depth = depth + usize::from(several);
            for hop in run.cycle {
                self.gap(depth, hop.gap);
                self.line(depth, NORMAL, "");
                self.hop(hop);
                if run.rounds > 1 && !several {
                    self.put(BOLD, &format!(" ({} times)", run.rounds));
                }
                self.source(depth, hop);
                self.details(depth + 1, hop);
            }
            hops = &hops[run.covered()..];
        }
    }

    fn gap(&mut self, depth: usize, gap: Gap) {
        match gap {
            Gap::None => {}
            Gap::Hops(hops) => self.line(depth, DOUBT, &count(hops, "evicted to bound memory")),
            Gap::Unknown => self.line(depth, DOUBT, "some hops evicted to bound memory"),
        }
    }

    fn hop(&mut self, hop: &Hop) {
        let ink = match hop.kind {
            HopKind::Propagated | HopKind::Converted | HopKind::Reraised => BOLD,
            HopKind::Caught | HopKind::Discarded => HANDLER,
            _ => FAILURE,
        };
        let is_none = hop.details.as_ref().is_some_and(|details| details.is_none);
        match hop.place {
            Place::Use(_) => self.put(BOLD, "in the macro used"),
            _ if is_none => self.put(ink, "returned None"),
            _ => self.put(ink, hop.kind.words()),
        }
        self.put(NORMAL, " at ");
        let place = hop.place.spelled();
        self.place(&place.file, place.line, place.column);
        self.put(NORMAL, " in ");
        self.put(NORMAL, &place.function);
        self.put(FAINT, &format!(" [{}]", place.code));
        if hop.inferred {
            self.put(
                DOUBT,
                match hop.kind {
                    HopKind::Raised | HopKind::Received => " (inferred)",
                    _ => " (link inferred)",
                },
            );
        }
    }

    fn source(&mut self, depth: usize, hop: &Hop) {
        if !self.look.source_lines {
            return;
        }
        if let Some(line) = source_line(&hop.place.spelled()) {
            for (text, is_cut) in &line.above {
                self.line(depth + 1, FAINT, "| ");
                self.put(NORMAL, text);
                self.put(FAINT, if *is_cut { " ..." } else { "" });
            }
            self.line(depth + 1, FAINT, "| ");
            self.put(NORMAL, &line.before);
            self.put(FAILURE, &line.token);
            self.put(NORMAL, &line.after);
            if let Some((call, is_cut)) = &line.below {
                self.put(FAINT, if *is_cut { " ..." } else { "" });
                self.line(depth + 1, FAINT, "| ");
                self.put(NORMAL, call);
            }
        }
    }

    /// Leaves out what an earlier hop has shown. Only text is telling enough to be known under another name.
    fn new_values<'a>(&mut self, hop: &'a Hop) -> Vec<(&'a str, &'a str)> {
        let name = |source: &str| source.trim_start_matches('&').to_owned();
        let is_new = |&(source, value): &(&str, &str)| {
            !(self.shown.iter()).any(|shown| {
                shown.1 == value && (value.starts_with('"') || shown.0 == name(source))
            })
        };
        let new = Vec::from_iter(hop.values().filter(is_new));
        (self.shown).extend(
            new.iter()
                .map(|&(source, value)| (name(source), value.to_owned())),
        );
        new
    }

    fn details(&mut self, depth: usize, hop: &Hop) {
        let (flags, values): (Vec<_>, Vec<_>) = (self.new_values(hop).into_iter())
            .partition(|(_, value)| ["true", "false", "None"].contains(value));
        for (source, value) in values {
            self.line(depth, FAINT, "= ");
            self.put(NORMAL, &format!("{source}: "));
            self.put(BOLD, value);
        }
        if !flags.is_empty() {
            let flags = Vec::from_iter(
                flags
                    .iter()
                    .map(|(source, value)| format!("{source}: {value}")),
            );
            self.line(depth, FAINT, &format!("= {}", flags.join(", ")));
        }
        if let Some((error_type, text)) = hop
            .details
            .as_ref()
            .and_then(|details| details.dropped.as_ref())
        {
            self.line(depth, FAINT, "= ");
            self.put(
                NORMAL,
                &format!(
                    "dropped {}{}",
                    familiar(error_type),
                    if text.is_empty() { "" } else { ": " }
                ),
            );
            self.put(BOLD, text);
        }
    }

    fn stack(&mut self, text: &str) {
        for line in text.lines() {
            self.line(
                0,
                NORMAL,
                if self.look.one_line {
                    line.trim()
                } else {
                    line
                },
            );
        }
    }

    /// A message's later lines go behind a gutter, where they cannot pass for a log's or ours.
    fn message(&mut self, ink: Ink, message: &str) {
        if self.look.one_line {
            return self.put(ink, message);
        }
        for (index, line) in message.lines().enumerate() {
            if index > 0 {
                self.out.push('\n');
                self.put(FAINT, "  | ");
            }
            self.put(ink, line);
        }
    }

    fn line(&mut self, depth: usize, ink: Ink, text: &str) {
        if !self.look.one_line {
            if !self.out.is_empty() {
                self.out.push('\n');
            }
            (0..depth).for_each(|_| self.out.push_str("  "));
        } else if !self.out.is_empty() {
            self.out
                .push_str(if self.out.ends_with(':') { " " } else { " | " });
        }
        self.put(ink, text);
    }

    /// All text passes through here, so none of it can carry a control character.
    fn put(&mut self, ink: Ink, text: &str) {
        let coloured = self.look.colour && !ink.is_empty() && !text.is_empty();
        if coloured {
            let _ = write!(self.out, "\x1b[{ink}m");
        }
        push_escaped(&mut self.out, text);
        if coloured {
            self.out.push_str("\x1b[0m");
        }
    }
}

fn count(hops: u32, fate: &str) -> String {
    format!("{hops} hop{} {fate}", if hops == 1 { "" } else { "s" })
}

impl Trace {
    /// The report with no colour and no source lines, also in a program that runs on a terminal.
    #[expect(
        clippy::inherent_to_string_shadow_display,
        reason = "a String is no terminal"
    )]
    pub fn to_string(&self) -> String {
        self.render(Look::PLAIN)
    }

    pub(super) fn render(&self, look: Look) -> String {
        let mut printer = Printer::new(look);
        printer.trace(self, true);
        printer.finish()
    }
}

/// `{}` has colour and source lines if standard output and standard error are both terminals.
/// `{:#}` is one plain line.
impl Display for Trace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(Look::for_formatter(out)))
    }
}

/// The hop's line of the plain report.
impl Display for Hop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(Look::PLAIN);
        printer.hop(self);
        out.pad(&printer.finish())
    }
}

impl HopKind {
    fn words(self) -> &'static str {
        match self {
            Self::Raised => "raised",
            Self::Received => "received from untraced code",
            Self::Propagated => "propagated",
            Self::Converted => "converted",
            Self::Caught => "caught",
            Self::Reraised => "re-raised",
            Self::RaisedWhileHandling => "raised while handling another",
            Self::Unwrapped => "unwrapped",
            Self::Discarded => "discarded",
        }
    }
}

/// The report's words, such as `received from untraced code`.
impl Display for HopKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.words())
    }
}
