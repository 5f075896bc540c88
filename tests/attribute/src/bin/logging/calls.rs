// A line's last word says what becomes of the error that it handles under `SMARTCATCH_REPORT_TO=log`:
// it is `reported` in the log or on `stderr`, or stays `quiet`.
#[rustfmt::skip]
macro_rules! calls { ($name:ident, $mark:meta) => { #[$mark] mod $name {

use std::error::Error;
use std::io;

const NAME: &str = "cause";

struct Job { name: String, size: u8 }

#[derive(Debug)]
struct Refused(Box<u8>);

struct Answer { cause: Refused }

impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(out, "refused {}", self.0) }
}

impl Refused {
    fn log(self) { log::warn!("{self:?}") }
    fn log_text(&self) { tracing::warn!("{}", self.to_string()) }
}

impl Answer {
    fn log(&self) { tracing::warn!(%self.cause, "failed") }
    fn log_in_braces(&self) { tracing::warn!({ why = ?self.cause }, "failed") }
}

fn fail() -> io::Result<()> { Err(io::Error::other("lost")) }
fn refuse() -> Result<(), Refused> { Err(Refused(Box::new(1))) }
fn complain(anything: Refused) { log::warn!("{}", anything) }

#[tracing::instrument(err)]
fn instrumented() -> Result<(), Refused> { refuse() } // reported

fn log_calls() {
    use log::warn;
    let (path, width, level) = ("a.txt", 9, log::Level::Warn);
    if let Err(e) = fail() { warn!("{e}"); } // reported
    if let Err(e) = fail() { warn!("{}", e); } // reported
    if let Err(e) = fail() { log::error!("{0} {0:?} {n}", e, n = 1); } // reported
    if let Err(e) = fail() { warn!("{e}", e = e.kind()); } // reported
    if let Err(e) = fail() { warn!("{:width$} {e:>width$}", path); } // reported
    if let Err(e) = fail() { warn!("{:.*} {}", width, 1.5, e); } // reported
    if let Err(e) = fail() { warn!("{:1$}", e, width); } // reported
    if let Err(e) = fail() { warn!(target: "db", "{e:?}"); } // reported
    if let Err(e) = fail() { warn!(target: path, "{}", e.to_string()); } // reported
    if let Err(e) = fail() { warn!(logger: crate::Console, "{e}"); } // reported
    if let Err(e) = fail() { warn!(logger: &crate::Console, target: NAME, "{e}"); } // reported
    if let Err(e) = fail() { log::log!(level, "{e}"); } // reported
    if let Err(e) = fail() { log::log!(target: "db", log::Level::Info, "{e}",); } // reported
    if let Err(e) = fail() { warn!(e:err; "failed"); } // reported
    if let Err(e) = fail() { warn!(e:%; "failed"); } // reported
    if let Err(e) = fail() { warn!(e:?, width; "failed {e}"); } // reported
    if let Err(e) = fail() { warn!(cause:err = e; "failed {}", path); } // reported
    if let Err(e) = fail() { warn!(name:display = e, "a b" = 1; "failed"); } // reported
    if let Err(e) = fail() { warn!(target: "db", name:? = e, parent:% = path; "failed"); } // reported
    if let Err(e) = fail() { warn!(target = e.to_string().as_str(); "failed"); } // reported
    if let Err(e) = fail() { log::warn!(concat!("failed: ", "{}"), e); } // reported
    if let Err(e) = fail() { log::log!(level.min(level), "{e}"); } // stderr
    if let Err(e) = fail() { log::debug!("{e}"); } // quiet
    if let Err(e) = fail() { log::debug!("{}", e.kind()); } // quiet
    if let Err(e) = fail() { log::debug!(e:err; "failed"); } // quiet
    if let Err(e) = fail() { warn!("{:?} {e}", [path].map(|e| e.len()), e = path); drop(e) } // quiet
}

fn tracing_calls() {
    use tracing::{Level, error};
    let (path, width, span) = ("a.txt", 9, tracing::info_span!("request"));
    let job = Job { name: path.to_owned(), size: 1 };
    if let Err(e) = fail() { error!(%e); } // reported
    if let Err(e) = fail() { error!(?e, path, "failed"); } // reported
    if let Err(e) = fail() { error!(error = %e); } // reported
    if let Err(e) = fail() { error!(error = &e as &dyn Error); } // reported
    if let Err(e) = fail() { error!(error = &e as &dyn Error, "failed"); } // reported
    if let Err(e) = fail() { error!(error = tracing::field::display(&e), "failed"); } // reported
    if let Err(e) = fail() { error!(exception.message = %e, r#type = 1, "failed"); } // reported
    if let Err(e) = fail() { error!("a.b" = %e, "failed"); } // reported
    if let Err(e) = fail() { error!({ NAME } = ?e, "failed"); } // reported
    if let Err(e) = fail() { error!({ kind = ?e.kind(), path }, "failed: {e}"); } // reported
    if let Err(e) = fail() { tracing::event!(Level::WARN, { cause = %e }, "failed"); } // reported
    if let Err(e) = fail() { tracing::event!(Level::WARN, { cause = %e.kind() }, "{}", width); } // reported
    if let Err(e) = fail() { tracing::event!(name: "lost", target: "db", parent: &span, Level::INFO, %e); } // reported
    if let Err(e) = fail() { error!(parent: None, "{e}"); } // reported
    if let Err(e) = fail() { error!(name: "lost", path, "{}", e); } // reported
    if let Err(e) = fail() { error!(target: module_path!(), width, %e, "at {path:width$}"); } // reported
    if let Err(e) = fail() { error!(code = 3, name = NAME, path, "{e}"); } // reported
    if let Err(e) = fail() { error!(message = %e); } // reported
    if let Err(e) = fail() { error!(size = path.len(), empty = tracing::field::Empty, "{e}"); } // reported
    if let Err(e) = fail() { error!(error = %e, found = path.parse::<u8>().ok().map(|n| n + 1)); } // reported
    if let Err(e) = fail() { error!(parent: span.id(), "{e}"); } // stderr
    if let Err(e) = fail() { error!(parent: span.clone(), %e, "failed"); } // stderr
    if let Err(_) = fail() { error!("url.path" = %path.trim(), "GET {path}"); } // quiet
    if let Err(e) = fail() { error!(parent: (&e, &span).1, "refused"); } // quiet
    if let Err(_) = fail() { error!(%job.name, ?job.size, job.size, "{}", job.name); } // quiet
    if let Err(e) = fail() { tracing::debug!(%e); } // quiet
    if let Err(e) = fail() { tracing::debug!(error = &e as &dyn Error); } // quiet
    if let Err(e) = fail() { drop(tracing::info_span!("job", %e, "a b" = ?path, { NAME } = width)); } // quiet
    if let Err(_) = fail() { drop(tracing::span!(parent: span.id(), Level::INFO, "job", path, size = %path.len())); } // quiet
}

fn slog_calls() {
    use slog::info;
    let (path, width, logger) = ("a.txt", 9, slog::Logger::root(crate::Console, slog::o!()));
    let job = Job { name: path.to_owned(), size: 1 };
    if let Err(e) = fail() { info!(logger, "{e}"); } // reported
    if let Err(e) = fail() { info!(logger, "{}", e; "path" => path); } // reported
    if let Err(e) = fail() { info!(logger, # "tag", "failed"; "error" => %e, "size" => width,); } // reported
    if let Err(e) = fail() { info!(logger, "failed: {why}", why = e.to_string()); } // reported
    if let Err(e) = fail() { info!(logger, "failed"; "error" => #%e); } // reported
    if let Err(e) = fail() { info!(logger, "failed"; "error" => e.to_string()); } // reported
    if let Err(e) = fail() { info!(logger.new(slog::o!()), "{e}"); } // stderr
    if let Err(e) = fail() { slog::debug!(logger, "{e}"); } // quiet
    if let Err(_) = fail() { info!(logger, "{}", job.size; "name" => job.name.clone(), slog::kv!("path" => path)); } // quiet
    if let Err(_) = fail() { slog::log!(logger, slog::Level::Info, "tag", "at {}", path; "size" => width); } // quiet
}

fn values() {
    if let Err(it) = refuse() { it.log() } // reported
    if let Err(it) = refuse() { it.log_text() } // reported
    if let Err(it) = refuse() { complain(it) } // reported
    if let Err(it) = refuse() { Answer { cause: it }.log() } // reported
    if let Err(it) = refuse() { Answer { cause: it }.log_in_braces() } // reported
    let failing = || Err::<(), _>(Refused(Box::new(2))); let outcome = failing(); log::warn!("{outcome:?}"); // reported
    let mut all = Vec::new();
    if let Err(it) = refuse() { all.push(it) } // reported
    if let Err(it) = refuse() { all.push(it) } // reported
    if let Err(it) = refuse() { all.push(it) } // quiet
    let last = all.pop();
    log::warn!("{all:?} {}", last.is_some());
    let returned = || Err::<(), _>(Refused(Box::new(2))); log::warn!("{:?}", returned()); // reported
    drop(refuse().inspect_err(|it| log::warn!("{it}"))); // reported
    if let Err(it) = refuse() { println!("{it}") } // stderr
    drop(instrumented());
    fn is_send(_: impl Send) {}
    is_send(async { if let Err(it) = refuse() { eprintln!("{it} {}", async { 1 }.await) } });
}

pub fn all() { log_calls(); tracing_calls(); slog_calls(); values() }

}}}
