//! The rules by which an open exit is proven to be the origin of a site's error. `docs/identity.md`
//! lists them; every other link is a guess.

use crate::event::{Event, STEP};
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
    if exit.has(Flags::LEAVES_MACRO) {
        return Fit::Likely.when(inner_macros(site, exit).is_some());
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
    let is_nested = exit.has(Flags::NESTED) || (open.types)().function.is_nested;
    // The methods were then `Option`'s or `Poll`'s, which may give any other `Result`.
    let is_misread = is_nested && site.has(Flags::ADAPTED);
    if is_misread {
        fit.at_most_likely()
    } else {
        fit
    }
}

/// If `exit` is in the macro that `site` calls, the further macros between the two. The table of a
/// macro's body has a name like `parse::require!::bail!`.
fn inner_macros(site: &Site, exit: &Site) -> Option<usize> {
    let (caller, body) = (site.function(), exit.function());
    let mut macros = body.name.strip_prefix(caller.name)?.split("::").skip(1);
    (name_hash(macros.next()?) == site.callee_name() && caller.module() == body.module())
        .then(|| macros.count())
}

/// Whether the macro that `call` names has handed it the error of `last`, the event just before.
pub(super) fn has_left_macro(call: &Event, last: &Event) -> bool {
    let site = call.site.source();
    // A `return` leaves every macro around it, whereas a value goes only to the next.
    let is_reached = |between| between == 0 || last.site.body() == 0;
    last.site.has(Flags::LEAVES_MACRO)
        && (call.mark <= last.position || call.site.is_confirmed())
        && inner_macros(site, last.site).is_some_and(is_reached)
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
    !site.has(Flags::FORWARDS)
        || (call.types)()
            .callee()
            .is_some_and(|name| names::is_std(names::peel_pointers(name)))
}

fn by_callee(call: &Event, exit: &Event) -> Fit {
    let (site, types) = (call.site.source(), (call.types)());
    let name = name_hash(exit.site.function().last_name());
    if exit.site.has(Flags::ASYNC) != site.has(Flags::AWAITED) {
        return Fit::No;
    }
    let fit = match (site.origin(), types.callee(), types.beside_callee()) {
        (Origin::Method, _, Some(given)) if site.has(Flags::FORWARDS) => {
            match of_function(given, site, exit) {
                Fit::Callee => given_function(call),
                fit => fit,
            }
        }
        (Origin::Call, Some(callee), _) => match of_function(callee, site, exit) {
            Fit::No => of_conversion(callee, exit),
            fit => fit,
        },
        (Origin::Method, Some(receiver), result) => match of_method(receiver, site, exit) {
            Fit::No if site.has(Flags::CONSUMES) => of_iterator(receiver, site, exit),
            Fit::No => result.map_or(Fit::No, |result| {
                of_std_forwarder(receiver, result, site, exit)
            }),
            fit => fit,
        },
        (Origin::UnitMethod, ..) => {
            let is_owner =
                |owner: &str| name_hash(names::short(owner)) ^ name == site.callee_name();
            Fit::Callee.when(exit.site.body() == 0 && owner_of(exit).is_some_and(is_owner))
        }
        (Origin::Unknown, ..) => {
            Fit::IfAlone.when(name == site.callee_name() && is_private_to_traced_code(site, exit))
        }
        _ => Fit::No,
    };
    match may_have_namesake(site, exit.site) {
        true => fit.at_most_likely(),
        false => fit,
    }
}

/// Whether `exit` leaves a method that is no trait's, in the wholly traced crate of `site`. Untraced
/// code cannot name it, so a call of that name has reached it, whatever the receiver's type is.
fn is_private_to_traced_code(site: &Site, exit: &Event) -> bool {
    let is_inherent = |path: FunctionPath<'_>| {
        path.implemented_trait().is_none() && owner_of(exit) == Some(path.owner())
    };
    site.has(Flags::WHOLE_CRATE)
        && exit.site.body() == 0
        && site.function().crate_name() == exit.site.function().crate_name()
        && declaration(exit).is_some_and(is_inherent)
}

/// A binary has the name of its package's library, so one path may name a function in each. The
/// binary's may be untraced, unless the call spells out the library's name.
fn may_have_namesake(site: &Site, exit: &Site) -> bool {
    let name = site.function().crate_name();
    site.has(Flags::BINARY)
        && !exit.has(Flags::BINARY)
        && !site.has(Flags::WHOLE_CRATE)
        && name == exit.function().crate_name()
        && (site.origin() != Origin::Call || site.callee_name() != name_hash(name))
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
    let fit = if callee.is_inner && !is_own_body && exit.site.has(Flags::LOOKALIKE) {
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
        // Another `impl` may give a future that awaits this one, and then fails in its own way.
        let fit = if exit.site.has(Flags::LOOKALIKE) {
            Fit::Likely
        } else {
            Fit::IfAlone
        };
        return fit.when(is_closed && is_member);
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

/// `text.parse()` and `value.try_into()`, which std forwards to the `impl` of the type in their `result`.
fn of_std_forwarder(receiver: &str, result: &str, site: &Site, exit: &Event) -> Fit {
    let is_text = matches!(
        names::peel_pointers(receiver),
        "str" | "alloc::string::String" | "alloc::borrow::Cow<'_, str>" | "alloc::borrow::Cow<str>"
    );
    let wanted = match site.callee_name() {
        name if name == name_hash("parse") && is_text => FROM_STR,
        name if name == name_hash("try_into") => TRY_FROM,
        _ => return Fit::No,
    };
    Fit::IfAlone.when(implements(exit, wanted, names::arguments(result).next()))
}

/// The same forwarders, called as functions.
fn of_conversion(callee: &str, exit: &Event) -> Fit {
    let parsed = callee
        .strip_prefix("core::str::<impl str>::parse<")
        .and_then(|rest| rest.strip_suffix('>'));
    let converted = callee
        .split_once(" as core::convert::TryInto<")
        .and_then(|(_, rest)| rest.strip_suffix(">>::try_into"));
    Fit::IfAlone.when(implements(exit, FROM_STR, parsed) || implements(exit, TRY_FROM, converted))
}

const FROM_STR: &str = "core::str::traits::FromStr";
const TRY_FROM: &str = "core::convert::TryFrom";

fn implements(exit: &Event, name: &str, target: Option<&str>) -> bool {
    exit.site.body() == 0
        && declaration(exit).and_then(|path| path.implemented_trait()) == Some(name)
        && target.is_some()
        && owner_of(exit) == target
}

/// Whether the untraced code that `call` calls could have called the function of `exit`.
pub(super) fn may_call_back(call: &Event, exit: &Event) -> bool {
    let site = call.site.source();
    // `parse` and `try_into` look as if they ran only std's code.
    let is_conversion = matches!(exit.site.function().last_name(), "from_str" | "try_from");
    // A method on one of std's types may be any trait's.
    site.origin() != Origin::Call
        || site.has(Flags::CALLBACK)
        || is_conversion
        || !(call.types)().callee().is_some_and(names::is_plain_std)
}

/// Whether the two errors may have one type, or the code between them may have converted it.
pub(super) fn may_convert(call: &Event, exit: &Event) -> bool {
    let is_foreign =
        |callee: &str| !names::is_std(names::peel_pointers(callee).trim_start_matches('<'));
    !super::differ(exit.outgoing(), call.incoming())
        || call.site.source().origin() == Origin::Macro
        || exit.position + STEP == call.position && (call.types)().callee().is_some_and(is_foreign)
}
