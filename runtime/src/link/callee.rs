//! Whether an exit belongs to the function that a site called.

use super::names::{self, FunctionPath};
use crate::code::fnv1a;
use crate::site::{
    ASYNC, AWAITED, Action, CALLBACK, CONVERTED, LOOKALIKE, NESTED, Origin, QUESTION, REPLACED,
    Site, Types, Unnamed,
};

/// The types of one event, with the placeholders taken out.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub(super) site: &'static Site,
    /// The name of the site's function, without its type.
    pub(super) name: &'static str,
    /// The call went to a part of std that cannot have run traced code.
    pub(super) is_closed: bool,
    pub(super) owner: Option<&'static str>,
    pub(super) callee: Option<&'static str>,
    /// The error's type at the site itself.
    pub(super) witnessed: Option<&'static str>,
    /// Its type before any `map_err` on the way here.
    pub(super) incoming: Option<&'static str>,
    /// Its type as it leaves, after any conversion by `?`.
    pub(super) outgoing: Option<&'static str>,
}

impl Seen {
    pub(super) fn new(site: &'static Site, types: Types) -> Self {
        let named = |name: &'static str| {
            Some(name).filter(|&name| name != std::any::type_name::<Unnamed>())
        };
        let witnessed = named(names::error_of_whole(types.error).unwrap_or(types.error))
            .map(names::peel_references);
        let declared = named(types.declared).map(names::peel_references);
        let outgoing = match site.action() {
            Action::Exit => declared.or(witnessed.filter(|_| !site.has(QUESTION))),
            _ => witnessed,
        };
        let incoming = witnessed.filter(|_| !site.has(CONVERTED | REPLACED));
        let callee = named(types.callee);
        let is_plain = !site.has(CALLBACK) && callee.is_some_and(names::is_plain_std);
        Self {
            site,
            name: function_name(site),
            is_closed: is_plain && matches!(site.origin(), Origin::Call | Origin::Method),
            owner: named(types.owner),
            callee,
            witnessed,
            incoming,
            outgoing,
        }
    }
}

/// How well an exit fits a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    No,
    /// It is the callee's exit, unless the callee is an untraced closure or method of the same name.
    Lookalike,
    Exact,
}

/// What a site called.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Function(FunctionPath<'static>),
    Method { receiver: &'static str },
    Unknown,
}

impl Callee {
    pub(super) fn of(call: &Seen) -> Self {
        match (call.site.origin(), call.callee) {
            (Origin::Call, Some(callee)) => {
                FunctionPath::of_callee(callee).map_or(Self::Unknown, Self::Function)
            }
            (Origin::Method, Some(receiver)) => Self::Method { receiver },
            _ => Self::Unknown,
        }
    }

    /// A quick test that every exit of the callee passes.
    pub(super) fn has_name_of(&self, exit: &Seen) -> bool {
        match self {
            Self::Function(callee) => callee.name == exit.name,
            Self::Method { .. } => exit.owner.is_some(),
            Self::Unknown => false,
        }
    }

    /// Whether a trait's method was called on a smart pointer, which may have an `impl` of its own.
    fn may_be_pointers_own(&self, exit: &Seen) -> bool {
        let Self::Method { receiver } = self else {
            return false;
        };
        let declared = FunctionPath::of_marker((exit.site.function.marker)());
        exit.owner.map(names::peel_references) != Some(names::peel_references(receiver))
            && declared.is_some_and(|declared| declared.is_in_trait_impl())
    }

    pub(super) fn fit(&self, call: &Seen, exit: &Seen) -> Fit {
        let same_shape = exit.site.action() == Action::Exit
            && exit.site.has(ASYNC) == call.site.has(AWAITED)
            && (exit.site.body == 0 || !call.site.has(NESTED));
        if !same_shape
            || exit
                .outgoing
                .zip(call.incoming)
                .is_some_and(|(left, arrived)| left != arrived)
        {
            return Fit::No;
        }
        let name = exit.name;
        let is_own_body = exit.site.body == 0;
        let fits = match self {
            Self::Function(callee) => {
                callee.name == name
                    && (is_own_body != callee.is_inner || callee.is_inner && call.site.has(AWAITED))
                    && FunctionPath::of_marker((exit.site.function.marker)())
                        .is_some_and(|declared| callee.is_instance_of(&declared, exit.owner))
            }
            Self::Method { receiver } => {
                is_own_body
                    && fnv1a(name.bytes()) as u32 == call.site.method
                    && std::iter::successors(Some(*receiver), |name| names::pointee(name)).any(
                        |receiver| Some(receiver) == exit.owner && !receiver.starts_with("dyn "),
                    )
            }
            Self::Unknown => false,
        };
        let is_inner = matches!(self, Self::Function(callee) if callee.is_inner);
        match fits {
            false => Fit::No,
            true if is_inner && exit.site.has(LOOKALIKE) => Fit::Lookalike,
            true if self.may_be_pointers_own(exit) => Fit::Lookalike,
            true => Fit::Exact,
        }
    }
}

pub(super) fn function_name(site: &Site) -> &'static str {
    let name = site.function.name;
    name.bytes()
        .rposition(|byte| byte == b':')
        .map_or(name, |at| &name[at + 1..])
}

/// Whether an error from `exit` could have reached `call` by way of untraced code.
pub(super) fn may_reach(exit: &Seen, call: &Seen, is_adjacent: bool) -> bool {
    if exit.site.action() != Action::Exit {
        return false;
    }
    // `str::parse` and `try_into` look closed, but they run the target type's conversion.
    if call.is_closed && !matches!(exit.name, "from_str" | "try_from") {
        return false;
    }
    // Only the program's own untraced code is credited with a conversion.
    let may_convert = || {
        is_adjacent
            && call.callee.map(names::crate_of) == exit.site.function.module.split(':').next()
    };
    exit.outgoing
        .zip(call.incoming)
        .is_none_or(|(left, arrived)| left == arrived || may_convert())
}
