//! Copying a value whose type is one of those that reports show.

use super::{Argument, Label, Text, Value};
use crate::lock::Once;
use crate::memory::{List, list};
use smartcatch_protocol::Role;
use std::any::TypeId;
use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};
use std::io::{BufReader, BufWriter, LineWriter};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

trait Shown {
    fn write(&self, into: &mut Argument);
}

macro_rules! shown {
    ($($($kind:ty),* => |$it:ident, $into:ident| $write:expr;)*) => {$($(
        impl Shown for $kind {
            #[inline]
            fn write(&self, $into: &mut Argument) {
                let $it = self;
                $write;
            }
        }
    )*)*};
}

shown! {
    str, String => |text, into| into.value.set_text(text.as_bytes(), into.label.1);
    Path, PathBuf => |path, into| into.value.set_path(path.as_os_str().as_encoded_bytes());
    OsStr, OsString => |text, into| into.value.set_text(text.as_encoded_bytes(), into.label.1);
    CStr, CString => |text, into| into.value.set_text(text.to_bytes(), into.label.1);
    File => |file, into| into.value = Value::of_file(file);
    BufReader<File>, BufReader<&File>, BufWriter<File>, BufWriter<&File>, LineWriter<File>
        => |buffer, into| Shown::write(buffer.get_ref(), into);
    [u8], Vec<u8> => |bytes, into| into.value.set_bytes(bytes, into.label.1);
    i8, i16, i32, i64, i128, isize => |number, into| into.value = Value::Signed(*number as _);
    u8, u16, u32, u64, u128, usize => |number, into| into.value = Value::Unsigned(*number as _);
    bool => |truth, into| into.value = Value::Bool(*truth);
    char => |character, into| into.value = Value::Char(*character);
    IpAddr => |address, into| into.value = Value::Ip(*address);
    Ipv4Addr, Ipv6Addr => |address, into| into.value = Value::Ip((*address).into());
    SocketAddr => |address, into| into.value = Value::Socket(*address);
    SocketAddrV4, SocketAddrV6, (IpAddr, u16), (Ipv4Addr, u16), (Ipv6Addr, u16)
        => |address, into| into.value = Value::Socket((*address).into());
    (&str, u16), (String, u16) => |pair, into| into.value = Value::Host(Text::new(pair.0.as_bytes()), pair.1);
    Duration => |duration, into| into.value = Value::Duration(*duration);
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Shown + ?Sized> Shown for $pointer {
            fn write(&self, into: &mut Argument) {
                T::write(self, into);
            }
        }
    )*};
}

pointers!(&T, Box<T>, Rc<T>, Arc<T>);

impl<T: Shown + ToOwned + ?Sized> Shown for Cow<'_, T> {
    fn write(&self, into: &mut Argument) {
        T::write(self, into);
    }
}

impl<T: Shown> Shown for Option<T> {
    fn write(&self, into: &mut Argument) {
        match self {
            Some(value) => value.write(into),
            None => into.value = Value::None,
        }
    }
}

/// Writes a value to the last of the arguments.
type Read = unsafe extern "C" fn(*const (), &mut List<Argument>);

/// How to read one type. Those that only point to another share its code, of which there is then far less to compile.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    read: Read,
    /// How many thin references or boxes lead to the value. Each may be in an `Option`.
    pointers: u8,
}

impl Reader {
    /// Leaves the last argument as it is if a pointer is `None`.
    ///
    /// # Safety
    /// `value` must point to the reader's type, with any lifetimes and at any alignment.
    #[inline]
    pub(crate) unsafe fn read(self, mut value: *const (), into: &mut List<Argument>) {
        for _ in 0..self.pointers {
            // SAFETY: the caller's promise. std guarantees that all of these are one pointer, and null for `None`.
            value = unsafe { value.cast::<*const ()>().read_unaligned() };
            if value.is_null() {
                return;
            }
        }
        // SAFETY: the pointers have led to the type that `read` is for.
        unsafe { (self.read)(value, into) }
    }
}

/// Gives the name of a type.
pub(crate) type Name = fn() -> &'static str;

/// # Safety
/// `value` must point to a `T`, with any lifetimes and at any alignment.
#[inline(always)]
unsafe fn with_copy<T>(value: *const (), look: impl FnOnce(&T)) {
    // SAFETY: the caller's promise. The copy is only read, and as a `MaybeUninit` it owns nothing.
    unsafe {
        let copy = value.cast::<std::mem::MaybeUninit<T>>().read_unaligned();
        look(copy.assume_init_ref());
    }
}

/// # Safety
/// As for [`with_copy`].
unsafe extern "C" fn read<T: Shown>(value: *const (), into: &mut List<Argument>) {
    if let Some(last) = into.last_mut() {
        // SAFETY: the caller's promise.
        unsafe { with_copy(value, |value: &T| value.write(last)) }
    }
}

/// The system gives the same error for a missing program and a missing working folder.
///
/// # Safety
/// As for [`with_copy`].
unsafe extern "C" fn read_command(value: *const (), into: &mut List<Argument>) {
    let write = |command: &Command| {
        let Some(last) = into.last_mut() else {
            return;
        };
        Path::new(command.get_program()).write(last);
        let is_shown = !matches!(last.label.1, Role::Listed | Role::Lent);
        if let Some(folder) = command.get_current_dir().filter(|_| is_shown) {
            into.push(Argument {
                label: &Label("working folder", Role::Path),
                value: Value::Path(Text::new(folder.as_os_str().as_encoded_bytes())),
            });
        }
    };
    // SAFETY: the caller's promise.
    unsafe { with_copy(value, write) }
}

/// camino declares its paths `repr(transparent)` around std's, so they can be read as those.
#[inline]
fn of_camino(name: &str) -> Option<Reader> {
    let (read, pointers): (Read, u8) = match name {
        "camino::Utf8PathBuf" => (read::<PathBuf>, 0),
        "&camino::Utf8PathBuf" => (read::<PathBuf>, 1),
        "&&camino::Utf8PathBuf" => (read::<PathBuf>, 2),
        "&camino::Utf8Path" => (read::<&Path>, 0),
        "&&camino::Utf8Path" => (read::<&Path>, 1),
        _ => return None,
    };
    Some(Reader { read, pointers })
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

/// About three times as many as there are types, so that most are found at the first try.
const PLACES: usize = 2048;

/// The place that has `id`, or else the free one where it belongs.
#[inline]
fn find(places: &Places, id: TypeId) -> usize {
    let first = BuildHasherDefault::<Unhashed>::new().hash_one(id) as usize;
    let mut tried = (first % PLACES..).map(|at| at % PLACES);
    tried
        .find(|&at| places[at].is_none_or(|(known, _)| known == id))
        .unwrap_or_default()
}

/// A hash table with open addressing, which does not use the global allocator.
#[derive(Clone, Copy)]
pub(crate) struct Readers(&'static Places);

/// A type, and its [`Reader::pointers`].
type Row = (TypeId, u8);
type Places = [Option<(TypeId, Reader)>; PLACES];

static READERS: Once<Readers> = Once::new();

impl Readers {
    pub(crate) fn make() {
        READERS.get_or_init(Self::all);
    }

    #[inline]
    pub(crate) fn if_made() -> Option<Self> {
        READERS.get().copied()
    }

    /// `None` if reports do not show values of the type `id`.
    #[inline]
    pub(crate) fn get(self, id: TypeId, name: Name) -> Option<Reader> {
        match self.0[find(self.0, id)] {
            Some((_, reader)) => Some(reader),
            None => of_camino(name()),
        }
    }

    fn all() -> Self {
        // It is too large to be made on a small stack.
        let mut places = list();
        places.resize(PLACES, None);
        let places: &mut Places = places.leak().first_chunk_mut().expect("it has that many");
        macro_rules! add {
            ($read:expr; $($pointers:literal: $($kind:ty),*);*) => {
                insert(places, $read, &[$($((TypeId::of::<$kind>(), $pointers)),*),*])
            };
        }
        macro_rules! add_with_references {
            ($($kind:ty),*) => { $(add!(read::<$kind>; 0: $kind; 1: &$kind; 2: &&$kind);)* };
        }
        macro_rules! add_sized {
            ($($kind:ty),*) => {$(
                add_with_references!($kind, Option<$kind>);
                add!(
                    read::<$kind>;
                    1: &mut $kind, Box<$kind>, Option<&$kind>, Option<Box<$kind>>;
                    2: &Box<$kind>, &Option<&$kind>, &Option<Box<$kind>>;
                    3: &&Box<$kind>, &&Option<&$kind>
                );
            )*};
        }
        macro_rules! add_unsized {
            ($($kind:ty),*) => {
                add_sized!($(&$kind, Cow<$kind>),*);
                add_with_references!($(Box<$kind>, Option<Box<$kind>>, Rc<$kind>, Arc<$kind>, Option<Arc<$kind>>),*);
            };
        }
        add_sized!(
            String,
            PathBuf,
            OsString,
            CString,
            Vec<u8>,
            bool,
            char,
            Duration
        );
        add_sized!(
            i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
        );
        add_sized!(
            IpAddr,
            Ipv4Addr,
            Ipv6Addr,
            SocketAddr,
            SocketAddrV4,
            SocketAddrV6
        );
        add_unsized!(str, Path, OsStr, CStr, [u8]);
        add_with_references!(Rc<String>, Arc<String>, Rc<PathBuf>, Arc<PathBuf>);
        add_with_references!(
            (&str, u16),
            (String, u16),
            (IpAddr, u16),
            (Ipv4Addr, u16),
            (Ipv6Addr, u16)
        );
        macro_rules! add_files {
            ($($kind:ty),*) => { $(add!(read::<$kind>; 0: $kind; 1: &$kind, &mut $kind);)* };
        }
        add_files!(
            File,
            BufReader<File>,
            BufReader<&File>,
            BufWriter<File>,
            BufWriter<&File>,
            LineWriter<File>
        );
        add!(read_command; 0: Command; 1: &Command, &mut Command);
        Self(places)
    }
}

#[inline(never)]
fn insert(places: &mut Places, read: Read, rows: &[Row]) {
    for &(id, pointers) in rows {
        places[find(places, id)] = Some((id, Reader { read, pointers }));
    }
}
