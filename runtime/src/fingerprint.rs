//! What can be learned from a value of any type without running its code.

use crate::names;
use std::any::{TypeId, type_name};
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::mem::{self, MaybeUninit};
use std::ptr;

const WORD: usize = size_of::<usize>();
const WORDS: usize = 40 / WORD;

/// The number of an enum's variant, or 0.
#[inline(always)]
fn variant<T>(value: &T) -> u8 {
    struct FirstByte(u8);
    impl Hasher for FirstByte {
        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(0, |all, byte| all ^ byte);
        }
        #[inline(always)]
        fn write_isize(&mut self, number: isize) {
            self.0 = number as u8;
        }
        fn finish(&self) -> u64 {
            self.0.into()
        }
    }
    let mut hasher = FirstByte(0);
    mem::discriminant(value).hash(&mut hasher);
    hasher.0
}

/// Whether `value` is a `Result::Err`. It needs no bound, so it cannot disturb type inference.
#[inline]
pub(crate) fn is_err<R>(value: &R) -> bool {
    variant(value) == 1 && is_named(type_name::<R>(), names::RESULT)
}

#[inline]
pub(crate) fn is_none<R>(value: &R) -> bool {
    // An `Ok` gets this far too, and mostly in a debug build, where only the runtime's own code is optimized.
    #[inline(never)]
    fn is_option(name: &str) -> bool {
        is_named(name, names::OPTION)
    }
    variant(value) == 0 && is_option(type_name::<R>())
}

#[inline]
pub(crate) fn is_result<R>() -> bool {
    is_named(type_name::<R>(), names::RESULT)
}

#[inline(always)]
fn is_named(name: &str, start: &str) -> bool {
    name.starts_with(start)
}

/// The first bytes of an error, which stay the same while it moves. They are compared, and never
/// followed or shown.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint {
    words: [MaybeUninit<usize>; WORDS],
    variant: u8,
    shape: &'static Shape,
    /// Where the error lay. Only a handler writes it.
    second_byte: MaybeUninit<usize>,
}

/// What the fingerprints of one type share.
struct Shape {
    len: usize,
    /// It is one number, pointer or variant, and so has no padding.
    is_scalar: bool,
    has_destructor: bool,
    name: fn() -> &'static str,
    finders: Option<Finders>,
}

/// How to find values of one type in others.
#[derive(Clone, Copy)]
struct Finders {
    /// Takes the fingerprint behind a value of the type `id`, if that is a reference to this type.
    behind: unsafe fn(TypeId, *const ()) -> Option<Fingerprint>,
    /// The first item of a list of this type, and how many there are.
    first_item: for<'a> fn(Erased<'a>) -> Option<(Erased<'a>, usize)>,
}

/// How alike two errors are, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// They are different errors.
    None,
    /// They differ in about this many bytes, which may be padding.
    Possible(Reverse<u32>),
    Equal,
    /// They own the same memory, which two live errors cannot.
    SameAllocation,
}

impl Likeness {
    /// Not even the type of one is known.
    pub(crate) const ANY_TYPE: Self = Self::Possible(Reverse(100));
    /// Nothing is known but that they have one type.
    pub(crate) const SAME_TYPE: Self = Self::Possible(Reverse(4));
    /// They have an address in common. This is the least that counts as evidence.
    pub(crate) const SHARED_ADDRESS: Self = Self::Possible(Reverse(0));
}

impl Fingerprint {
    #[inline(always)]
    pub(crate) fn of<E>(error: &E) -> Self {
        Self::of_seen::<E, false>(error)
    }

    /// One that `IS_WHOLE` is of a `Result`. Those have many types, so they get no code for look-ups by type.
    #[inline(always)]
    pub(crate) fn of_seen<E, const IS_WHOLE: bool>(error: &E) -> Self {
        let mut words = [MaybeUninit::uninit(); WORDS];
        let len = const {
            if size_of::<E>() < WORDS * WORD {
                size_of::<E>()
            } else {
                WORDS * WORD
            }
        };
        if len % WORD != 0 {
            words[len / WORD] = MaybeUninit::new(0);
        }
        // SAFETY: both have `len` bytes, and the copy is untyped and only ever read through `freeze`.
        unsafe {
            ptr::copy_nonoverlapping(
                ptr::from_ref(error).cast::<u8>(),
                words.as_mut_ptr().cast(),
                len,
            );
        }
        Self {
            words,
            variant: variant(error),
            shape: const {
                &Shape {
                    len: size_of::<E>(),
                    is_scalar: size_of::<E>() == align_of::<E>(),
                    has_destructor: mem::needs_drop::<E>(),
                    name: type_name::<E>,
                    finders: if IS_WHOLE {
                        None
                    } else {
                        Some(Finders {
                            behind: Self::behind::<E>,
                            first_item: first_item::<E>,
                        })
                    },
                }
            },
            second_byte: MaybeUninit::uninit(),
        }
    }

    /// The fingerprint of a handler's variable. An address does not tell apart values with no size.
    #[inline(always)]
    pub(crate) fn in_place<E>(error: &E) -> Self {
        // With the bare address, a loop would keep that in a register on success too.
        let second_byte = ptr::from_ref(error).addr().wrapping_add(1);
        Self {
            second_byte: MaybeUninit::new(if size_of::<E>() == 0 { 0 } else { second_byte }),
            ..Self::of(error)
        }
    }

    /// For the fingerprint of a handler's event.
    pub(crate) fn lies_at(&self, address: usize) -> bool {
        freeze(self.second_byte) == address.wrapping_add(1)
    }

    /// # Safety
    /// `value` must point to a value of the type `id`.
    unsafe fn behind<E>(id: TypeId, value: *const ()) -> Option<Self> {
        let error = if id == typeid::of::<E>() {
            value.cast::<E>()
        } else if id == typeid::of::<&E>() {
            // SAFETY: the value is a `&E`, but for lifetimes.
            unsafe { *value.cast::<*const E>() }
        } else {
            return None;
        };
        // SAFETY: it points to an `E`, but for lifetimes, and none of that type's code runs.
        Some(Self::of(unsafe { &*error }))
    }

    /// The fingerprint of `value`, if that is an `E` or a reference to one.
    pub(crate) fn of_erased<E>(value: Erased<'_>) -> Option<Self> {
        // SAFETY: an `Erased` has the id of the type that it borrows.
        unsafe { Self::behind::<E>(value.id, value.pointer) }
    }

    /// The fingerprint of `value`, if that is an error of this one's type or a reference to one.
    pub(crate) fn take_like(&self, value: Erased<'_>) -> Option<Self> {
        // SAFETY: an `Erased` has the id of the type that it borrows.
        unsafe { (self.shape.finders?.behind)(value.id, value.pointer) }
    }

    /// The items of `list`, if they have this one's type.
    pub(crate) fn items_like(self, list: Erased<'_>) -> Option<impl Iterator<Item = Erased<'_>>> {
        let (first, count) = (self.shape.finders?.first_item)(list)?;
        Some((0..count).map(move |index| Erased {
            pointer: first.pointer.wrapping_byte_add(index * first.size),
            ..first
        }))
    }

    /// The bytes of a value whose type no site has seen from the inside. `None` for a reference.
    pub(crate) fn of_bytes(value: Erased<'_>) -> Option<Self> {
        const fn of_words(count: usize) -> Shape {
            Shape {
                len: count * WORD,
                is_scalar: true,
                has_destructor: false,
                name: || "",
                finders: None,
            }
        }
        static SHAPES: [Shape; WORDS + 1] = {
            let (mut shapes, mut count) = ([const { of_words(0) }; WORDS + 1], 0);
            while count < WORDS {
                count += 1;
                shapes[count] = of_words(count);
            }
            shapes
        };
        let len = Some(value.size.min(WORDS * WORD)).filter(|_| !value.name.starts_with('&'))?;
        let mut words = [MaybeUninit::new(0); WORDS];
        // SAFETY: as in `of`; an `Erased` borrows a value of its `size`.
        unsafe {
            ptr::copy_nonoverlapping(value.pointer.cast::<u8>(), words.as_mut_ptr().cast(), len)
        };
        Some(Self {
            words,
            variant: 0,
            shape: &SHAPES[len.div_ceil(WORD)],
            second_byte: MaybeUninit::uninit(),
        })
    }

    pub(crate) fn type_name(&self) -> &'static str {
        (self.shape.name)()
    }

    pub(crate) fn has_destructor(&self) -> bool {
        self.shape.has_destructor
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.len
    }

    /// Whether it has all of its value.
    pub(crate) fn is_complete(&self) -> bool {
        self.shape.len <= WORDS * WORD
    }

    fn words(&self) -> impl Iterator<Item = usize> {
        let count = self.shape.len.div_ceil(WORD);
        self.words.iter().take(count).map(|&word| freeze(word))
    }

    /// Whether the type is known to have no padding, so that any difference is a real one.
    pub(crate) fn is_dense(&self) -> bool {
        let name = self.type_name();
        self.shape.is_scalar
            || name == type_name::<String>()
            || name.starts_with("alloc::boxed::Box<")
    }

    /// The words that seem to be addresses.
    pub(crate) fn addresses(&self) -> impl Iterator<Item = usize> {
        self.words().filter(|&word| is_like_address(word))
    }

    /// A number that equal errors share, and that one which holds this error most often has among its words.
    pub(crate) fn key(&self) -> usize {
        let hash = || {
            self.words()
                .fold(0, |hash: usize, word| hash.rotate_left(7) ^ word)
        };
        self.addresses().next().unwrap_or_else(hash)
    }

    /// Whether the error seems to have memory on the heap.
    pub(crate) fn has_allocation(&self) -> bool {
        let (name, first) = (self.type_name(), self.words().next().unwrap_or(0));
        match name {
            // Its other pointer is to a constant.
            _ if name == type_name::<std::io::Error>() => first & 3 == 1,
            // The second word is a table of methods, also where the first points to nothing.
            _ if name.starts_with("alloc::boxed::Box<") => is_like_address(first),
            _ => self.has_destructor() && self.addresses().next().is_some(),
        }
    }

    /// Whether these two, of one type, are sure to belong to different errors.
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        self.variant != other.variant || !self.words().eq(other.words()) && self.is_dense()
    }

    /// Whether the error seems to point to `address`, as a `Box` does to its contents.
    pub(crate) fn points_to(&self, address: usize) -> bool {
        self.has_destructor() && self.words().any(|word| word == address)
    }

    /// Compares two fingerprints of one type.
    pub(crate) fn likeness(&self, other: &Self) -> Likeness {
        if self.differs_from(other) {
            return Likeness::None;
        }
        let (mut different_bytes, mut shares_address) = (0, false);
        for (own, other) in self.words().zip(other.words()) {
            let difference = (own ^ other).to_ne_bytes();
            different_bytes += difference.iter().filter(|&&byte| byte != 0).count();
            shares_address |= own == other && is_like_address(own);
        }
        match different_bytes {
            0 => self.likeness_of_copy(),
            _ if shares_address && self.has_destructor() => Likeness::SHARED_ADDRESS,
            _ => Likeness::Possible(Reverse(different_bytes as u32)),
        }
    }

    /// How much it means that the words of this error lie inside those of `outer`, if they do.
    pub(crate) fn inside(&self, outer: &Self) -> Option<Likeness> {
        let (count, room) = (self.shape.len / WORD, outer.words().count());
        // Either may go on beyond what was copied.
        let least = if room == WORDS {
            count.min(WORDS - 1)
        } else {
            count
        };
        let lies_at = |at: usize| {
            let pairs = self.words().take(count).zip(outer.words().skip(at));
            pairs.into_iter().all(|(own, other)| own == other)
        };
        let last = room.checked_sub(least).filter(|_| count > 0)?;
        (0..=last).any(lies_at).then(|| self.likeness_of_copy())
    }

    /// Padding may hold an address that the error does not own.
    fn likeness_of_copy(&self) -> Likeness {
        match self.has_allocation() && self.is_dense() {
            true => Likeness::SameAllocation,
            false => Likeness::Equal,
        }
    }
}

fn first_item<E>(list: Erased<'_>) -> Option<(Erased<'_>, usize)> {
    // SAFETY: an `Erased` has the id of the type that it borrows, and no code of `E`'s runs.
    let items: *const [E] = unsafe {
        if list.id == typeid::of::<Vec<E>>() {
            (*list.pointer.cast::<Vec<E>>()).as_slice()
        } else if list.id == typeid::of::<&Vec<E>>() || list.id == typeid::of::<&mut Vec<E>>() {
            (**list.pointer.cast::<*const Vec<E>>()).as_slice()
        } else if list.id == typeid::of::<&[E]>() {
            *list.pointer.cast::<*const [E]>()
        } else if list.id == typeid::of::<Option<E>>() {
            (*list.pointer.cast::<Option<E>>()).as_slice()
        } else {
            return None;
        }
    };
    let first = Erased {
        id: typeid::of::<E>(),
        pointer: items.cast(),
        name: type_name::<E>(),
        size: size_of::<E>(),
        ..list
    };
    Some((first, items.len()))
}

/// An `io::Error` keeps a code or a kind above the tags 2 and 3.
fn is_like_address(word: usize) -> bool {
    // An enum keeps its variant in the highest bit of a capacity.
    (1 << 16..1 << 63).contains(&(word as u64)) && word & 2 == 0 && word as u32 != 0
}

/// Some value for a word that may be padding, which Rust itself cannot read.
#[inline(always)]
fn freeze(word: MaybeUninit<usize>) -> usize {
    #[cfg(all(
        not(miri),
        any(
            target_arch = "x86",
            target_arch = "x86_64",
            target_arch = "arm",
            target_arch = "aarch64",
            target_arch = "riscv64"
        )
    ))]
    {
        let frozen: usize;
        // SAFETY: there is no instruction, and a register always has some value.
        unsafe {
            std::arch::asm!("/* {0} */", inout(reg) word => frozen, options(pure, nomem, nostack, preserves_flags));
        }
        return frozen;
    }
    #[allow(unreachable_code, reason = "only for the other targets")]
    {
        let _ = word;
        0
    }
}

/// A borrowed value of any type.
#[derive(Clone, Copy)]
pub(crate) struct Erased<'a> {
    /// Without lifetimes.
    pub(crate) id: TypeId,
    pub(crate) pointer: *const (),
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    borrow: std::marker::PhantomData<&'a ()>,
}

impl<'a> Erased<'a> {
    #[inline]
    pub(crate) fn new<T: ?Sized>(value: &'a T) -> Self {
        Self {
            id: typeid::of::<T>(),
            pointer: ptr::from_ref(value).cast(),
            name: type_name::<T>(),
            size: size_of_val(value),
            borrow: std::marker::PhantomData,
        }
    }

    /// The address of what the value is, or of what it refers to.
    pub(crate) fn target(&self) -> usize {
        let is_reference = self.name.starts_with('&') && matches!(self.size / WORD, 1 | 2);
        match is_reference {
            // SAFETY: the value has a word's bytes, and they are read through `freeze`.
            true => freeze(unsafe { self.pointer.cast::<MaybeUninit<usize>>().read_unaligned() }),
            false => self.pointer.addr(),
        }
    }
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
    fn a_heap_error_is_known_after_a_move_and_through_a_reference() {
        let (text, twin) = (String::from("same"), String::from("same"));
        let before = Fingerprint::of(&text);
        assert_eq!(before.likeness(&Fingerprint::of(&twin)), Likeness::None);
        let moved = Box::new(text);
        let after = before.take_like(Erased::new(&&*moved)).unwrap();
        assert_eq!(before.likeness(&after), Likeness::SameAllocation);
        assert!(before.take_like(Erased::new(&1u8)).is_none());
    }

    #[test]
    fn errors_of_one_variant_are_told_apart_by_their_fields() {
        #[allow(dead_code)]
        enum Problem {
            Field(String),
            Empty,
        }
        let errors = [Problem::Field("a".into()), Problem::Field("b".into())];
        let [first, second] = errors.each_ref().map(Fingerprint::of);
        assert!(first.likeness(&first) > first.likeness(&second));
        assert_eq!(
            first.likeness(&Fingerprint::of(&Problem::Empty)),
            Likeness::None
        );
    }
}
