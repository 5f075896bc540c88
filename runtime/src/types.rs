//! The types that an event saw.

use crate::fingerprint::{Erased, Fingerprint};
use crate::names;
use std::any::{TypeId, type_name};
use std::error::Error;
use std::marker::PhantomData;

/// Its address stands for the types in a journal entry; the names are fetched only by a reader.
pub(crate) type Describe = fn() -> Types;

/// Stands for a type that the site does not know.
pub enum Unnamed {}

/// Stands for the error of an `Option`. Reports give its name.
pub(crate) enum None {}

/// Names two types where a site has room for one.
pub struct Pair<A: ?Sized, B>(PhantomData<B>, PhantomData<A>);

#[derive(Clone, Copy)]
pub struct Types {
    callee: &'static str,
    seen: &'static str,
    /// `seen` is a whole `Result`, which the site could not take apart.
    is_whole: bool,
    /// A filter hides every error that the function can return. Only a macro's exit knows this.
    pub(crate) is_filtered: bool,
    pub(crate) function: &'static Declaration,
}

/// A [`Signature`] as a value, which many sites share.
pub(crate) struct Declaration {
    owner: fn() -> &'static str,
    error: fn() -> &'static str,
    /// The function returns its `Result` inside an `Option` or a `Poll`.
    pub(crate) is_nested: bool,
    pub(crate) traits: Option<fn() -> Traits>,
    /// For a value of the declared type, which no site sees if a `?` makes it.
    pub(crate) fingerprint: fn(Erased<'_>) -> Option<Fingerprint>,
}

impl Declaration {
    const fn of<S: Signature>() -> Self {
        Self {
            owner: type_name::<S::Owner>,
            error: type_name::<S::Declared>,
            is_nested: S::IS_NESTED,
            traits: S::TRAITS,
            fingerprint: Fingerprint::of_erased::<S::Declared>,
        }
    }
}

/// What a body's signature says about its errors.
pub trait Signature {
    /// Its `Self`.
    type Owner: ?Sized;
    /// Its declared error type.
    type Declared;
    const IS_NESTED: bool = false;
    const TRAITS: Option<fn() -> Traits> = None;
}

impl Signature for () {
    type Owner = Unnamed;
    type Declared = Unnamed;
}

/// A view of a value of the type `id`, given its address.
#[derive(Clone, Copy)]
pub struct Traits {
    pub(crate) id: TypeId,
    pub(crate) as_error: unsafe fn(&*const ()) -> &dyn Error,
}

pub(crate) fn describe<S: Signature, Callee: ?Sized, Seen, const IS_WHOLE: bool>() -> Types {
    Types {
        callee: type_name::<Callee>(),
        seen: type_name::<Seen>(),
        is_whole: IS_WHOLE,
        is_filtered: false,
        function: &const { Declaration::of::<S>() },
    }
}

pub(crate) fn describe_filtered<S: Signature>() -> Types {
    Types {
        is_filtered: true,
        ..describe::<S, Unnamed, Unnamed, false>()
    }
}

#[inline]
fn named(name: &'static str) -> Option<&'static str> {
    (name != type_name::<Unnamed>()).then_some(name)
}

impl Types {
    pub(crate) fn owner(&self) -> Option<&'static str> {
        named((self.function.owner)())
    }

    /// What was called: a function, closure or future, or a method's receiver.
    pub(crate) fn callee(&self) -> Option<&'static str> {
        named(names::pair(self.callee).map_or(self.callee, |(receiver, _)| receiver))
    }

    /// What else tells where a method goes: the function that it is given, or the `Result` that it gives.
    pub(crate) fn beside_callee(&self) -> Option<&'static str> {
        Some(names::pair(self.callee)?.1)
    }

    /// Whether the site only borrows the error.
    pub(crate) fn is_borrowed(&self) -> bool {
        self.seen.starts_with('&') && self.seen != "&str"
    }

    /// The error's type at the site.
    #[inline]
    pub(crate) fn seen(&self) -> Option<&'static str> {
        let seen = match self.is_whole {
            true => names::error_of_result(self.seen)?,
            false => named(self.seen)?,
        };
        Some(names::peel_references(seen))
    }

    /// The error type that the site's function returns.
    #[inline]
    pub(crate) fn declared(&self) -> Option<&'static str> {
        named((self.function.error)()).map(names::peel_references)
    }
}
