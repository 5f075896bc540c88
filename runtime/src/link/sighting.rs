//! An error as an event saw it, and how much speaks for two sightings being of one error.

use crate::fingerprint::{Erased, Fingerprint, Likeness};
use crate::names;

#[derive(Clone, Copy, Default)]
pub(crate) struct Sighting {
    pub(crate) error_type: Option<&'static str>,
    /// Of the error, of a reference to it, or of the whole `Result` that has it.
    pub(crate) fingerprint: Option<Fingerprint>,
    /// The error has been converted since the fingerprint was taken, and may hold those words.
    pub(crate) is_converted: bool,
}

fn is_result(fingerprint: &Fingerprint) -> bool {
    fingerprint.type_name().starts_with(names::RESULT)
}

/// The error itself says the most, and a reference to it the least.
fn worth(fingerprint: &Fingerprint) -> u8 {
    match fingerprint.type_name() {
        name if name.starts_with('&') && name != "&str" => 0,
        _ if is_result(fingerprint) => 1,
        _ => 2,
    }
}

impl Sighting {
    /// Takes a later fingerprint of the same error, unless that says less.
    #[inline]
    pub(crate) fn see(&mut self, fingerprint: &Fingerprint) {
        if self
            .current()
            .is_none_or(|old| worth(fingerprint) >= worth(old))
        {
            (self.fingerprint, self.is_converted) = (Some(*fingerprint), false);
        }
    }

    /// The fingerprint of the error as it is now.
    pub(crate) fn current(&self) -> Option<&Fingerprint> {
        self.fingerprint.as_ref().filter(|_| !self.is_converted)
    }

    /// Whether nothing was seen of the error's own bytes as they are now.
    pub(crate) fn is_vague(&self) -> bool {
        self.current().is_none_or(|own| worth(own) < 2)
    }

    /// Whether both types are known, and are not the same.
    pub(crate) fn has_other_type(&self, other: &Self) -> bool {
        super::differ(self.error_type, other.error_type)
    }

    /// How much speaks for this being the error that was seen `before`.
    pub(crate) fn likeness(&self, before: &Self) -> Likeness {
        if self.has_other_type(before) {
            return Likeness::None;
        }
        let by_type = match self.error_type.and(before.error_type) {
            Some(_) => Likeness::SAME_TYPE,
            None => Likeness::ANY_TYPE,
        };
        let Some((new, old)) = self.current().zip(before.fingerprint.as_ref()) else {
            return by_type;
        };
        let lacks = |whole: &Fingerprint, error: &Fingerprint| {
            is_result(whole)
                && whole.is_complete()
                && worth(error) == 2
                && error.has_destructor()
                && error.is_dense()
                // Only whole words are looked for.
                && error.len() >= size_of::<usize>()
        };
        match old.inside(new).or_else(|| new.inside(old)) {
            _ if !before.is_converted && new.type_name() == old.type_name() => new.likeness(old),
            Some(likeness) if worth(old) > 0 && worth(new) > 0 => likeness,
            None if !before.is_converted && (lacks(old, new) || lacks(new, old)) => Likeness::None,
            _ => by_type,
        }
    }

    /// Whether the two are equal, in a type whose values tell errors apart. The allocator gives one
    /// address to error after error, and all values with no size are equal.
    pub(crate) fn is_copy_of(&self, before: &Self) -> bool {
        let is_telling = |(new, old): (&Fingerprint, &Fingerprint)| {
            new.len() > size_of::<usize>() || new.len() > 0 && !old.has_destructor()
        };
        self.likeness(before) >= Likeness::Equal
            && self
                .current()
                .zip(before.fingerprint.as_ref())
                .is_some_and(is_telling)
    }

    /// The same with the fingerprint of `value`, the error itself, in a form that compares with `other`.
    pub(crate) fn with_value(mut self, value: Option<Erased<'_>>, other: &Self) -> Self {
        let name = value.map(|value| names::peel_references(value.name));
        if let Some(value) = value.filter(|_| {
            other.error_type.is_none_or(|other| name == Some(other)) && !self.has_other_type(other)
        }) {
            self.error_type = name;
            let own = other.current().and_then(|other| other.take_like(value));
            let own = own.or_else(|| Fingerprint::of_bytes(value).filter(|_| self.is_vague()));
            own.inspect(|own| self.see(own));
        }
        self
    }

    /// How much speaks for this error holding the one that was seen `before`, if anything does.
    /// The bytes of an error with no destructor are too like any others.
    pub(crate) fn holds(&self, before: &Self) -> Option<Likeness> {
        let old = before.current().filter(|old| old.has_destructor())?;
        old.inside(self.current()?)
    }
}
