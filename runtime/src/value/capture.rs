//! Copying a value whose type is one of those that reports show.

use super::{Text, Value};
use crate::lock::Once;
use std::any::TypeId;
use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::hash::{BuildHasherDefault, Hasher};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

trait Shown {
    fn value(&self) -> Value;
}

macro_rules! shown {
    ($($($kind:ty),* => |$it:ident| $value:expr;)*) => {$($(
        impl Shown for $kind {
            fn value(&self) -> Value {
                let $it = self;
                $value
            }
        }
    )*)*};
}

shown! {
    str, String => |text| Value::Text(Text::new(text.as_bytes()));
    Path, PathBuf => |path| path.as_os_str().value();
    OsStr, OsString => |text| Value::Text(Text::new(text.as_encoded_bytes()));
    CStr, CString => |text| Value::Text(Text::new(text.to_bytes()));
    Command => |command| command.get_program().value();
    [u8], Vec<u8> => |bytes| Value::Bytes(Text::new(bytes));
    i8, i16, i32, i64, i128, isize => |number| Value::Signed(*number as _);
    u8, u16, u32, u64, u128, usize => |number| Value::Unsigned(*number as _);
    bool => |truth| Value::Bool(*truth);
    char => |character| Value::Char(*character);
    IpAddr => |address| Value::Ip(*address);
    Ipv4Addr, Ipv6Addr => |address| Value::Ip(IpAddr::from(*address));
    SocketAddr => |address| Value::Socket(*address);
    SocketAddrV4, SocketAddrV6 => |address| Value::Socket(SocketAddr::from(*address));
    Duration => |duration| Value::Duration(*duration);
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Shown + ?Sized> Shown for $pointer {
            fn value(&self) -> Value {
                T::value(self)
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

impl<T: Shown + ToOwned + ?Sized> Shown for Cow<'_, T> {
    fn value(&self) -> Value {
        T::value(self)
    }
}

impl<T: Shown> Shown for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::value)
    }
}

/// A value is large, so it is written straight to where it is kept.
type Reader = unsafe fn(*const (), &mut Value);

/// # Safety
/// `value` must point to a `T`, with any lifetimes and at any alignment.
unsafe fn read<T: Shown>(value: *const (), into: &mut Value) {
    // SAFETY: the caller's promise. The copy is only read, and as a `MaybeUninit` it owns nothing.
    unsafe {
        let copy = value.cast::<std::mem::MaybeUninit<T>>().read_unaligned();
        *into = copy.assume_init_ref().value();
    }
}

/// A `TypeId` is a hash already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 ^= hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

const PLACES: usize = 512;

fn place(id: TypeId) -> usize {
    use std::hash::BuildHasher;
    BuildHasherDefault::<Unhashed>::new().hash_one(id) as usize % PLACES
}

/// A hash table with open addressing, which needs no allocator.
struct Readers([Option<(TypeId, Reader)>; PLACES]);

impl Readers {
    fn find(&self, id: TypeId) -> usize {
        let mut places = (place(id)..).map(|at| at % PLACES);
        places
            .find(|&at| self.0[at].is_none_or(|(known, _)| known == id))
            .unwrap_or_default()
    }

    fn all() -> Self {
        macro_rules! rows {
            (owned: $($owned:ty),*; borrowed: $($borrowed:ty),*; alone: $($alone:ty),*) => {
                rows!(
                    $($owned, &$owned, &&$owned, &mut $owned, Option<$owned>, Option<&$owned>, &Option<$owned>, Box<$owned>,)*
                    $(&$borrowed, &&$borrowed, Option<&$borrowed>, Box<$borrowed>, &Box<$borrowed>, Cow<$borrowed>, &Cow<$borrowed>,
                        Option<Box<$borrowed>>, &Option<Box<$borrowed>>, Option<Cow<$borrowed>>, &Option<Cow<$borrowed>>, &Option<&$borrowed>,)*
                    $($alone),*
                )
            };
            ($($kind:ty),*) => { [$((TypeId::of::<$kind>(), read::<$kind> as Reader)),*] };
        }
        let rows = rows!(
            owned: String, PathBuf, OsString, CString, Vec<u8>, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize,
                bool, char, IpAddr, SocketAddr, Duration;
            borrowed: str, Path, OsStr, CStr, [u8];
            alone: Command, &Command, &mut Command, Ipv4Addr, Ipv6Addr, SocketAddrV4, SocketAddrV6, &SocketAddrV4, &SocketAddrV6, &Box<String>, &Box<PathBuf>,
                Rc<str>, &Rc<str>, Arc<str>, &Arc<str>, Arc<Path>, &Arc<Path>, Arc<String>, &Arc<String>, Arc<PathBuf>, &Arc<PathBuf>, Rc<String>, &Rc<String>, Rc<PathBuf>, &Rc<PathBuf>
        );
        let mut readers = Self([None; PLACES]);
        for row in rows {
            readers.0[readers.find(row.0)] = Some(row);
        }
        readers
    }
}

/// `None` if reports do not show values of the type `id`.
#[inline]
pub(crate) fn reader(id: TypeId) -> Option<Reader> {
    static READERS: Once<Option<&Readers>> = Once::new();
    let readers = (*READERS.get_or_init(|| crate::memory::leak(Readers::all())))?;
    Some(readers.0[readers.find(id)]?.1)
}
