//! From an error value to its [`Trace`].

mod declared;
pub(crate) mod hint;
mod search;

pub(crate) use declared::declared_sources;

use crate::config::{self, Mode};
use crate::hook::value;
use crate::link::names::peel_references;
use crate::link::{History, Step, Wanted};
use crate::record::{Effort, Journal, Pause};
use crate::site::LOOSE;
use crate::stack::NativeStack;
use crate::trace::{Gap, Hop, Stack, Trace};
use search::{Candidate, Search};

/// How often an error can have been stored or sent and still be followed back.
const MAX_TRANSFERS: usize = 16;

pub(crate) struct Found {
    pub(crate) trace: Trace,
    /// The messages of the error's `source()` chain, if annotated code saw that it has one.
    pub(crate) sources: Option<Vec<String>>,
}

/// Where `error` came from and how it travelled.
///
/// It takes any type. The trace is certain when `error` is the variable of a handler in annotated
/// code; anywhere else the error is recognised by its address, type and value, and the trace says
/// how sure that is. Looking up is slow next to recording, so do it when reporting an error.
///
/// ```
/// #[smartcatch::smartcatch]
/// fn main() {
///     fn port(text: &str) -> Result<u16, std::num::ParseIntError> {
///         Ok(text.parse()?)
///     }
///     if let Err(error) = port("eighty") {
///         let trace = smartcatch::trace_of(&error);
///         assert!(trace.hops()[0].function().ends_with("port"));
///         eprintln!("{error}\n{trace}");
///     }
/// }
/// ```
pub fn trace_of<T: ?Sized>(error: &T) -> Trace {
    let error_type = peel_references(std::any::type_name::<T>());
    let address = std::ptr::from_ref(error).addr();
    // A trait object that lives in a box has the box's fingerprint for its address.
    let is_object = std::any::type_name::<T>().starts_with("dyn ");
    let value = if is_object {
        Some(address)
    } else {
        value::fingerprint_of_any(error)
    };
    look_up(
        Wanted {
            error_type: Some(error_type),
            value,
        },
        address,
        &|| declared::declared_variant(error),
    )
}

pub(crate) fn find<T: ?Sized>(error: &T) -> Found {
    Found {
        trace: trace_of(error),
        sources: hint::take_sources(error),
    }
}

fn look_up(wanted: Wanted, address: usize, variant: &dyn Fn() -> Option<usize>) -> Trace {
    let _pause = Pause::new();
    if let Some(binding) = wanted.error_type.and_then(hint::take_binding)
        && let Some(journal) = binding.slot.journal()
    {
        let mut history = binding.slot.history(Effort::Full);
        if let Some(handler) = binding.site.handler() {
            history.caught_by(handler);
        }
        let mut trace = complete(history.of_value(wanted), journal);
        trace.matched_by_guess |= binding.site.has(LOOSE);
        return trace;
    }

    let search = |wanted| {
        let search = Search {
            wanted,
            address: Some(address),
            before: None,
        };
        search.run()
    };
    let mut matches = search(wanted);
    // Untraced code may have changed the variant on the way, so it only settles a doubt.
    if !matches.is_proven && matches.candidates.len() > 1 && wanted.value.is_none() {
        let narrowed = variant().map(|variant| {
            search(Wanted {
                value: Some(variant),
                ..wanted
            })
        });
        matches = narrowed
            .filter(|narrowed| !narrowed.candidates.is_empty())
            .unwrap_or(matches);
    }
    let mut candidates = matches.candidates.into_iter();
    let favourite = if matches.has_favourite {
        candidates.next().inspect(Candidate::mark_reported)
    } else {
        None
    };
    let mut trace = match favourite {
        Some(favourite) => complete(favourite.history.of_value(wanted), favourite.journal),
        None => Trace {
            maybe_evicted: matches.maybe_evicted,
            ..describe(&History::default())
        },
    };
    trace.matched_by_guess |= !matches.is_proven && !trace.hops.is_empty();
    if !matches.is_proven && trace.candidates.is_empty() {
        trace.has_favourite = matches.has_favourite;
        trace
            .candidates
            .extend(candidates.map(|candidate| describe(&candidate.history).hops));
    }
    trace
}

/// The trace of a history from `journal`, followed back through any storing or sending.
/// Recording must be paused.
pub(crate) fn complete(mut history: History, mut journal: &'static Journal) -> Trace {
    let mut candidates = Vec::new();
    for _ in 0..MAX_TRANSFERS {
        let Some(wanted) = history.unresolved.take() else {
            break;
        };
        let matches = Search {
            wanted,
            address: None,
            before: Some((journal, history.first_event)),
        }
        .run();
        let was_stored = history.was_stored;
        // A call's own error is likelier than one from this thread that the linker passed over.
        let mut found = matches.candidates.into_iter().filter(|candidate| {
            let is_own_start = candidate.history.steps.first().zip(history.steps.first());
            // At the ring's far end, only the handler may be left of this site's earlier turn.
            let is_own_start = is_own_start.is_some_and(|(theirs, ours)| {
                std::ptr::eq(theirs.site, ours.site)
                    || theirs.gap == Gap::Unknown && theirs.site.shares_function(ours.site)
            });
            !is_own_start && (was_stored || candidate.is_from_elsewhere(wanted))
        });
        if !matches.has_favourite {
            candidates.extend(found.map(|candidate| describe(&candidate.history).hops));
        } else if let Some(earlier) = found.next() {
            earlier.mark_reported();
            journal = earlier.journal;
            history.prepend(earlier.history);
        }
    }
    Trace {
        candidates,
        ..describe(&history)
    }
}

fn describe(history: &History) -> Trace {
    let mode = config::mode();
    let mut trace = Trace {
        maybe_evicted: history.maybe_evicted,
        disabled: mode == Mode::Off,
        stack: match &history.stack {
            Some(stack) => Stack::Captured(NativeStack::new(stack)),
            None if mode == Mode::Stacks => Stack::Missing,
            None => Stack::Off,
        },
        ..Trace::default()
    };
    // A step that is left out passes its doubt on to the next.
    let (mut inferred, mut gap) = (false, Gap::None);
    for step in &history.steps {
        inferred |= step.inferred && !trace.hops.is_empty();
        gap = if step.gap == Gap::None { gap } else { step.gap };
        if step.hidden {
            trace.filtered += 1;
        } else {
            trace.hops.push(hop(
                step,
                std::mem::take(&mut inferred),
                std::mem::take(&mut gap),
            ));
        }
    }
    trace.matched_by_guess = inferred;
    trace
}

fn hop(step: &Step, inferred: bool, gap: Gap) -> Hop {
    let site = step.site;
    Hop {
        file: site.file().to_owned(),
        line: site.line(),
        column: site.column.into(),
        function: site.function_path(),
        kind: step.kind,
        code: site.code(),
        inferred,
        gap,
        line_hash: site.line_hash,
    }
}
