//! The rules by which an open exit is proven to be the origin of a site's error. `docs/identity.md`
//! lists them; every other link is a guess.

use crate::event::Event;
use crate::names::{self, FunctionPath};
use crate::site::{Action, Flags, Origin, Site};
use smartcatch_protocol::name_hash;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How an open event fits a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    No,
    /// It looks like the callee's exit, but untraced code could look the same.
    Likely,
    /// It is the origin if no other exit is open in the call.
    IfAlone,
    /// It is an exit of what the site called.
    Callee,
}

/// Reading type names is slow, so each answer is kept beside a hash of its question.
pub(super) fn fit(call: &Event, open: &Event) -> Fit {
    static ANSWERS: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; 1024];
    let mix = |hash: u64, word: usize| {
        (hash.rotate_left(29) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let question = [call, open].into_iter().fold(0, |hash, event| {
        mix(
            mix(hash, ptr::from_ref(event.site).addr()),
            event.types as usize,
        )
    });
    let (place, question) = (&ANSWERS[(question >> 54) as usize], question << 2);
    match place.load(Relaxed) ^ question {
        0 => Fit::No,
        1 => Fit::Likely,
        2 => Fit::IfAlone,
        3 => Fit::Callee,
        _ => {
            let answer = decide(call, open);
            place.store(question | answer as u64, Relaxed);
            answer
        }
    }
}

#[cold]
fn decide(call: &Event, open: &Event) -> Fit {
    let (site, exit) = (call.site.source(), open.site);
    let is_named =
        site.from_body() != 0 && site.from_body() == exit.body() && site.shares_function(exit);
    if is_named && exit.action() == Action::Relay {
        return Fit::Callee;
    }
    let types_differ = open
        .outgoing()
        .zip(call.incoming())
        .is_some_and(|(left, arrived)| left != arrived);
    if exit.action() != Action::Exit || types_differ {
        return Fit::No;
    }
    let fit = if is_named {
        given_function(call)
    } else {
        by_callee(call, open)
    };
    let is_nested = exit.has(Flags::NESTED) || (open.types)().is_nested;
    // The methods were then `Option`'s or `Poll`'s, which may give any other `Result`.
    let is_misread = is_nested && site.has(Flags::ADAPTED);
    if is_misread {
        fit.at_most_likely()
    } else {
        fit
    }
}

impl Fit {
    fn at_most_likely(self) -> Self {
        if self == Self::No { self } else { Self::Likely }
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::No }
    }
}

/// The fit of an exit of the closure or function that the site names.
fn given_function(call: &Event) -> Fit {
    if has_std_receiver(call) {
        Fit::Callee
    } else {
        Fit::Likely
    }
}

/// Whether a method that forwards an error is std's own, and not one that has its name.
pub(super) fn has_std_receiver(call: &Event) -> bool {
    let site = call.site.source();
    let receiver = || {
        let callee = (call.types)().callee()?;
        Some(if site.origin() == Origin::Call {
            names::pair(callee)?.0
        } else {
            callee
        })
    };
    !site.has(Flags::FORWARDS)
        || receiver().is_some_and(|name| names::is_std(names::peel_pointers(name)))
}

fn by_callee(call: &Event, exit: &Event) -> Fit {
    let site = call.site.source();
    let is_own_body = exit.site.body() == 0;
    let name = exit.site.function().last_name();
    if exit.site.has(Flags::ASYNC) != site.has(Flags::AWAITED) && site.origin() != Origin::Macro {
        return Fit::No;
    }
    match (site.origin(), (call.types)().callee()) {
        (Origin::Call, Some(callee)) if site.has(Flags::FORWARDS) => {
            let given =
                names::pair(callee).map_or(Fit::No, |(_, given)| of_function(given, site, exit));
            if given == Fit::Callee {
                given_function(call)
            } else {
                given
            }
        }
        (Origin::Call, Some(callee)) => match of_function(callee, site, exit) {
            Fit::No => of_conversion(callee, exit),
            fit => fit,
        },
        (Origin::Method, Some(receiver)) => match of_method(receiver, site, exit) {
            Fit::No if site.has(Flags::CONSUMES) => of_iterator(receiver, site, exit),
            Fit::No => of_std_forwarder(receiver, site, exit),
            fit => fit,
        },
        (Origin::UnitMethod, _) => {
            let owner = owner_of(exit).map(names::short);
            let is_owner = |owner| name_hash(owner) ^ name_hash(name) == site.callee_name();
            Fit::Callee.when(is_own_body && owner.is_some_and(is_owner))
        }
        (Origin::Macro, _) => {
            in_macro(call, exit).when(is_own_body && name_hash(name) == site.callee_name())
        }
        _ => Fit::No,
    }
}

/// `exit` leaves a namesake of what the macro's input calls. No type of that call is known, and an
/// untraced method often calls a namesake on another type.
fn in_macro(call: &Event, exit: &Event) -> Fit {
    let site = call.site.source();
    let is_closed = site.has(Flags::WHOLE_CRATE)
        && site.function().crate_name() == exit.site.function().crate_name();
    let is_callee = match site.has(Flags::ON_SELF) {
        true => owner_of(call).is_some() && owner_of(call) == owner_of(exit),
        false => !site.has(Flags::ON_OTHER),
    };
    if is_callee || is_closed {
        Fit::IfAlone
    } else {
        Fit::Likely
    }
}

fn declaration(exit: &Event) -> Option<FunctionPath<'static>> {
    FunctionPath::of_marker((exit.site.function().marker)())
}

/// The `Self` of the function that `exit` leaves. The event has it only if the path cannot tell.
fn owner_of(exit: &Event) -> Option<&'static str> {
    (exit.types)()
        .owner()
        .or_else(|| Some(declaration(exit)?.owner()))
}

/// `callee` is the type of a function, a closure or a future.
fn of_function(callee: &str, site: &Site, exit: &Event) -> Fit {
    let Some((callee, declared)) = FunctionPath::of_callee(callee).zip(declaration(exit)) else {
        return Fit::No;
    };
    let is_own_body = exit.site.body() == 0;
    let has_shape = is_own_body != callee.is_inner || callee.is_inner && site.has(Flags::AWAITED);
    // All closures of a function have one name.
    let fit = if callee.is_inner && exit.site.has(Flags::LOOKALIKE) {
        Fit::Likely
    } else {
        Fit::Callee
    };
    fit.when(has_shape && callee.is_instance_of(&declared, (exit.types)().owner()))
}

fn of_method(receiver: &str, site: &Site, exit: &Event) -> Fit {
    let is_named =
        exit.site.body() == 0 && name_hash(exit.site.function().last_name()) == site.callee_name();
    of_receiver(receiver, site, exit).when(is_named)
}

/// `exit` leaves a method with the right name.
fn of_receiver(receiver: &str, site: &Site, exit: &Event) -> Fit {
    let Some(owner) = owner_of(exit) else {
        return Fit::No;
    };
    let implemented = declaration(exit).and_then(|path| path.implemented_trait());
    if let Some(object) = names::peel_pointers(receiver).strip_prefix("dyn ") {
        let object = names::without_arguments(object.split(" + ").next().unwrap_or(object));
        let home = names::crate_of(object);
        let is_home = |site: &Site| site.function().crate_name() == home;
        let is_closed = site.has(Flags::WHOLE_CRATE)
            && exit.site.has(Flags::WHOLE_CRATE)
            && (is_home(site) || is_home(exit.site));
        // A default method has no `impl` in its path.
        let is_member = implemented.map_or_else(
            || (exit.site.function().marker)().starts_with(object),
            |name| name == object,
        );
        return Fit::IfAlone.when(is_closed && is_member);
    }
    let mut pointees = std::iter::successors(Some(receiver), |name| names::pointee(name));
    // A smart pointer may have an `impl` of the trait of its own.
    let is_direct =
        implemented.is_none() || names::peel_references(owner) == names::peel_references(receiver);
    let fit = if is_direct { Fit::Callee } else { Fit::Likely };
    fit.when(pointees.any(|pointee| pointee == owner))
}

/// `collect`, `sum` or `next` on std's adapters, which make no error of their own.
fn of_iterator(mut iterator: &str, site: &Site, exit: &Event) -> Fit {
    loop {
        iterator = names::peel_references(iterator);
        let mut arguments = names::arguments(iterator);
        let (inner, function) = (arguments.next(), arguments.last());
        match (
            iterator.starts_with("core::iter::"),
            names::short(iterator),
            inner,
            function,
        ) {
            (true, "Map" | "FilterMap" | "MapWhile", _, Some(function))
            | (true, "FromFn" | "RepeatWith", Some(function), _) => {
                return match of_function(function, site, exit) {
                    Fit::No => of_conversion(function, exit),
                    fit => alone(fit),
                };
            }
            (
                true,
                "Filter" | "Fuse" | "Inspect" | "Peekable" | "Rev" | "Skip" | "StepBy" | "Take"
                | "TakeWhile",
                Some(inner),
                _,
            ) => iterator = inner,
            _ => {
                let is_next = exit.site.body() == 0 && exit.site.function().last_name() == "next";
                return alone(of_receiver(iterator, site, exit)).when(is_next);
            }
        }
    }
}

fn alone(fit: Fit) -> Fit {
    if fit == Fit::Callee {
        Fit::IfAlone
    } else {
        fit
    }
}

/// `text.parse()` and `value.try_into()`, which std forwards to the target type's own `impl`.
fn of_std_forwarder(receiver: &str, site: &Site, exit: &Event) -> Fit {
    let is_text = matches!(
        names::peel_pointers(receiver),
        "str" | "alloc::string::String" | "alloc::borrow::Cow<'_, str>" | "alloc::borrow::Cow<str>"
    );
    let wanted = match site.callee_name() {
        name if name == name_hash("parse") && is_text => "core::str::traits::FromStr",
        name if name == name_hash("try_into") => "core::convert::TryFrom",
        _ => return Fit::No,
    };
    Fit::IfAlone.when(implements(exit, wanted))
}

/// The same forwarders, called as functions.
fn of_conversion(callee: &str, exit: &Event) -> Fit {
    let is_parse = callee.starts_with("core::str::<impl str>::parse<")
        && implements(exit, "core::str::traits::FromStr");
    let is_try_into = callee.contains(" as core::convert::TryInto<")
        && implements(exit, "core::convert::TryFrom");
    Fit::IfAlone.when(is_parse || is_try_into)
}

fn implements(exit: &Event, name: &str) -> bool {
    exit.site.body() == 0
        && declaration(exit).and_then(|path| path.implemented_trait()) == Some(name)
}

/// Whether the error of `exit` could have reached `call` by way of untraced code.
pub(super) fn may_pass_through(call: &Event, exit: &Event) -> bool {
    let site = call.site.source();
    let callee = (call.types)().callee();
    // `parse` and `try_into` look as if they ran only std's code.
    let is_conversion = matches!(exit.site.function().last_name(), "from_str" | "try_from");
    // A method on one of std's types may be any trait's.
    let is_closed = site.origin() == Origin::Call
        && !site.has(Flags::CALLBACK)
        && !is_conversion
        && callee.is_some_and(names::is_plain_std);
    let is_foreign = callee
        .is_some_and(|callee| !names::is_std(names::peel_pointers(callee).trim_start_matches('<')));
    // A macro's input and body are both unread, and either may convert.
    let may_convert = site.origin() == Origin::Macro && site.has(Flags::CALLBACK)
        || is_foreign && exit.position + crate::event::STEP == call.position;
    !is_closed
        && exit
            .outgoing()
            .zip(call.incoming())
            .is_none_or(|(left, arrived)| left == arrived || may_convert)
}
