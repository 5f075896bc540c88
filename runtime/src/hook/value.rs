//! What can be learned from a value of any type without running its code or reading its padding.

use std::any::{TypeId, type_name};
use std::mem::{self, Discriminant};

/// Types that wrap any error, as a `Box<dyn Error>` does.
#[inline(always)]
pub(crate) fn is_catch_all(name: &str) -> bool {
    name == "anyhow::Error" || name == "eyre::Report"
}

/// Types that begin with a pointer to an allocation of their own.
#[inline(always)]
fn is_owning_pointer(name: &str) -> bool {
    name.starts_with("alloc::boxed::Box<") || is_catch_all(name)
}

/// Whether the fingerprint of the named type is a heap address.
pub(crate) fn is_heap_type(name: &str) -> bool {
    is_owning_pointer(name) || name == type_name::<String>()
}

#[inline(always)]
pub(super) fn is<E: ?Sized, Known: 'static + ?Sized>() -> bool {
    typeid::of::<E>() == TypeId::of::<Known>()
}

/// Whether errors of this type are costly or rare anyway, so that smaller code beats faster code.
#[inline(always)]
pub(super) fn is_seldom<E>() -> bool {
    mem::needs_drop::<E>() || is::<E, std::fmt::Error>()
}

/// A word that stays the same while the error moves, for the types that have one.
/// An optimized build keeps only the branch that applies.
#[inline]
pub(crate) fn fingerprint<E: ?Sized>(error: &E) -> Option<usize> {
    const WORD: usize = size_of::<usize>();
    let address = std::ptr::from_ref(error).cast::<u8>();
    if !mem::needs_drop::<E>() {
        None
    } else if is::<E, String>() {
        // SAFETY: `E` is `String`, which has no lifetime that the comparison could have missed.
        let text = unsafe { &*address.cast::<String>() };
        Some(text.as_ptr().addr() ^ text.len().rotate_right(16))
    } else if size_of_val(error) == WORD && is::<E, std::io::Error>()
        || matches!(size_of_val(error) / WORD, 1 | 2) && is_owning_pointer(type_name::<E>())
    {
        // SAFETY: these types are one or two pointers, so their first word is initialized.
        Some(unsafe { address.cast::<*const u8>().read() }.addr())
    } else {
        None
    }
}

/// The fingerprint, or failing that the variant of an enum.
#[inline]
pub(crate) fn fingerprint_or_variant<E>(error: &E) -> Option<usize> {
    fingerprint(error).or_else(|| variant(error))
}

/// The fingerprint of a value that may be unsized, or a reference to a `String`.
pub(crate) fn fingerprint_of_any<E: ?Sized>(error: &E) -> Option<usize> {
    if is::<E, &String>() {
        // SAFETY: `E` is a `&String` of some lifetime, which outlasts this borrow of it.
        return fingerprint::<String>(unsafe { *std::ptr::from_ref(error).cast::<&String>() });
    }
    fingerprint(error)
}

/// The number of an enum's variant, if it has the default representation.
#[inline]
pub(super) fn variant<T>(value: &T) -> Option<usize> {
    let discriminant = mem::discriminant(value);
    if const { size_of::<Discriminant<T>>() != size_of::<usize>() } {
        return None;
    }
    // SAFETY: a `Discriminant` is a plain integer, and this one has the size of a `usize`.
    Some(unsafe { *(&raw const discriminant).cast::<usize>() })
}

/// Whether `value` is a `Result::Err`. It needs no bound, so it cannot disturb type inference.
#[inline]
pub(crate) fn is_err<R>(value: &R) -> bool {
    variant(value) == Some(1) && is_result(type_name::<R>())
}

#[inline(always)]
fn is_result(name: &str) -> bool {
    name.starts_with("core::result::Result<")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_err_of_a_result_is_a_failure() {
        assert!(is_err(&Err::<u8, String>(String::new())));
        assert!(is_err(&Err::<std::convert::Infallible, ()>(())));
        assert!(!is_err(&Ok::<u8, u8>(1)));
        assert!(!is_err(&Some(1)));
        assert!(!is_err(&&Err::<u8, u8>(1)));
    }

    #[test]
    fn heap_errors_keep_their_fingerprint_when_moved() {
        let (text, twin) = (String::from("same"), String::from("same"));
        let before = fingerprint(&text);
        assert_ne!(before, fingerprint(&twin));
        assert_eq!(before, fingerprint(&*Box::new(text)));

        let boxed: Box<dyn std::error::Error> = "text".into();
        assert_eq!(fingerprint(&boxed), Some((&raw const *boxed).addr()));
        assert_eq!(fingerprint(&(1u8, 2u32)), None);
    }
}
