//! From a history to the plain data of a [`Trace`].

use crate::config::{self, Mode};
use crate::link::{Earlier, History};
use crate::notes::Values;
use crate::site::{Flags, Origin};
use crate::stack::NativeStack;
use crate::trace::{Await, Before, EarlierError, Gap, Hop, HopKind, Place, Stack, Trace};
use crate::value::{Screen, Value};

#[inline]
pub(super) fn describe(history: &History) -> Trace {
    let mode = config::mode();
    let mut trace = Trace {
        disabled: mode == Mode::Off,
        stack: match &history.stack {
            Some(stack) => Stack::Captured(NativeStack::new(stack)),
            None if mode == Mode::Stacks => Stack::Missing,
            None => Stack::Off,
        },
        before: (history.earlier.as_deref())
            .filter(|earlier| !earlier.is_empty())
            .map(|earlier| before(earlier, history)),
        ..Trace::default()
    };
    // A step that is left out passes its doubt on to the next.
    let (mut inferred, mut gap, mut hops) =
        (false, Gap::None, Vec::with_capacity(history.steps.len()));
    for step in &history.steps {
        inferred |= step.is_inferred && (!hops.is_empty() || trace.filtered == 0);
        if !matches!(step.gap, Gap::None) {
            gap = step.gap;
        }
        if step.is_hidden {
            trace.filtered += 1;
            inferred &= !hops.is_empty();
        } else if !step.site.has(Flags::UNLISTED) {
            let details =
                (step.values.as_deref()).map(|values| Box::new(values.details(&screen(history))));
            let leaves_macro =
                |hop: &Hop| matches!(hop.place, Place::Site(site) if site.has(Flags::LEAVES_MACRO));
            let is_use = step.site.origin() == Origin::Macro
                && !inferred
                && hops.last().is_some_and(leaves_macro);
            hops.push(Hop {
                place: if is_use {
                    Place::Use(step.site)
                } else {
                    Place::Site(step.site)
                },
                kind: step.kind,
                inferred,
                gap,
                details,
            });
            (inferred, gap) = (false, Gap::None);
        }
    }
    hops.extend(hops.last().and_then(place_of_use));
    let is_whole = || {
        hops.iter().all(|hop| {
            !hop.inferred && hop.kind != HopKind::Received && hop.kind != HopKind::Unwrapped
        })
    };
    trace.untraced_crate = history.untraced_crate.filter(|_| !is_whole());
    trace.hops = hops;
    trace.matched_by_guess = inferred;
    trace
}

/// The hop that follows `last`, if that is in a macro's body and so does not tell which use it was.
fn place_of_use(last: &Hop) -> Option<Hop> {
    let Place::Site(site) = last.place else {
        return None;
    };
    let place = (site.place_of_use())
        .filter(|place| (place.file(), place.line()) != (site.file(), site.line()))?;
    Some(Hop {
        place: Place::Use(place),
        kind: match last.kind {
            kind @ (HopKind::Caught | HopKind::Discarded | HopKind::Unwrapped) => kind,
            _ => HopKind::Propagated,
        },
        inferred: false,
        gap: Gap::None,
        details: None,
    })
}

/// A secret of one hop must not come back in the values of another.
#[cold]
fn screen(history: &History) -> Screen {
    let paths = history.earlier.iter().flat_map(|earlier| &earlier.paths);
    let all = (history.steps.iter().map(|step| &step.values)).chain(paths.map(|path| &path.values));
    Screen::new(all.flatten().flat_map(|values| &values.arguments))
}

#[cold]
fn before(earlier: &Earlier, history: &History) -> Box<Before> {
    let shared = |values: &Values| {
        let mut values = values.clone();
        values
            .arguments
            .retain(|argument| argument.value != Value::Missing);
        values.details(&screen(history))
    };
    let errors = earlier.paths.iter().rev().map(|path| EarlierError {
        error_type: path.error_type.map(str::to_owned),
        origin: Hop {
            place: Place::Site(path.origin),
            kind: path.kind,
            inferred: false,
            gap: Gap::None,
            details: path.values.as_deref().map(shared).map(Box::new),
        },
        count: path.starts.len() as u32,
    });
    let awaits = earlier.awaits.iter().map(|site| Await {
        file: site.file_name().to_owned(),
        line: site.line(),
        column: site.column(),
        function: site.function_path().to_owned(),
    });
    Box::new(Before {
        errors: errors.collect(),
        more_errors: earlier.rest.len() as u32,
        is_partial: earlier.is_partial(),
        awaits: awaits.collect(),
    })
}
