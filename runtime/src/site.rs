//! The constant tables that the attribute writes into each function.

use crate::lock::Lock;
use crate::names;
pub(crate) use smartcatch_protocol::{Action, Flags, Origin};
use smartcatch_protocol::{Packed, Row, SiteCode};

use std::ops::Deref;
use std::ptr;

/// One traced function, and then its sites. Closures and async blocks share the table of the function
/// around them. A row has no pointer for the loader to patch: its index leads back to the start.
#[repr(C)]
pub struct Table<const BYTES: usize> {
    pub(crate) function: Function,
    /// As bytes, which the compiler is quickest to evaluate.
    rows: [u8; BYTES],
}

impl<const BYTES: usize> Table<BYTES> {
    /// # Safety
    /// `rows` must be packed rows, each with its own `index`, and a `previous` that is at most that.
    pub const unsafe fn new<Marker>(
        home: &'static (&'static str, &'static str),
        name: &'static str,
        rows: &[u8; BYTES],
    ) -> Self {
        Self {
            function: Function {
                marker: std::any::type_name::<Marker>,
                home,
                name,
            },
            rows: *rows,
        }
    }
}

/// The rows of a table, whatever its length. As a constant, its count is known in every crate.
pub struct Rows {
    table: *const Function,
    count: usize,
}

/// One word, since a debug build makes a copy for each use.
pub type Sites = &'static Rows;

impl Rows {
    pub const fn of<const BYTES: usize>(table: &'static Table<BYTES>) -> Self {
        Self {
            table: ptr::from_ref(table).cast(),
            count: BYTES / size_of::<Site>(),
        }
    }

    pub(crate) fn function(&self) -> &'static Function {
        // SAFETY: a table starts with its function.
        unsafe { &*self.table }
    }
}

/// A row of the table.
#[inline]
pub extern "C" fn site(sites: Sites, index: usize) -> &'static Site {
    assert!(index < sites.count);
    sites.table.expose_provenance();
    // SAFETY: the rows follow the function, and this is one of them.
    unsafe { &*sites.table.add(1).cast::<Site>().add(index) }
}

/// The site of the events that the runtime appends for itself.
#[inline]
pub(crate) fn own_site() -> &'static Site {
    // SAFETY: the one row has the index 0, and none before it.
    static OWN: Table<{ size_of::<Site>() }> = unsafe {
        Table::new::<()>(
            &("", ""),
            "",
            Row::OWN.pack().0.as_flattened().first_chunk().unwrap(),
        )
    };
    site(const { &Rows::of(&OWN) }, 0)
}

#[repr(align(32))]
pub(crate) struct Function {
    /// The `type_name` of a type declared in the body, which spells out the function's full path.
    pub(crate) marker: fn() -> &'static str,
    /// The module, and the files that hold the sites, one per line; macros can make them several.
    /// Neighbouring functions share one copy.
    home: &'static (&'static str, &'static str),
    /// The name within the module, as far as the attribute could see it: `Parser::next` or `next`.
    pub(crate) name: &'static str,
}

impl Function {
    pub(crate) fn module(&self) -> &'static str {
        self.home.0
    }

    /// The name without its type.
    pub(crate) fn last_name(&self) -> &'static str {
        self.name.rsplit(':').next().unwrap_or_default()
    }

    pub(crate) fn crate_name(&self) -> &'static str {
        self.module().split(':').next().unwrap_or_default()
    }
}

/// A place where an error can be seen. Aligned so that a journal entry can tag its address.
#[repr(C, align(32))]
pub struct Site(Packed);

impl Deref for Site {
    type Target = Packed;

    #[inline]
    fn deref(&self) -> &Packed {
        &self.0
    }
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Site {
    /// The row that stands `distance` above this one.
    #[inline]
    fn above(&self, distance: u32) -> *const Site {
        let address = ptr::from_ref(self).addr() - distance as usize * size_of::<Site>();
        ptr::with_exposed_provenance(address)
    }

    #[inline]
    pub(crate) fn function(&self) -> &'static Function {
        // SAFETY: a site exists only in a table, which `site` has exposed, and whose function comes before its first row.
        unsafe { &*self.above(self.index()).cast::<Function>().sub(1) }
    }

    #[inline]
    pub(crate) fn shares_function(&self, other: &Site) -> bool {
        ptr::eq(self.function(), other.function())
    }

    /// For a handler, the site of the call that it matches, if one event stands for both.
    #[inline]
    pub(crate) fn scrutinee(&self) -> Option<&'static Site> {
        // SAFETY: as in `function`, and `Table::new` was promised that the distance stays within the table.
        (self.previous() > 0).then(|| unsafe { &*self.above(self.previous()) })
    }

    /// For a site in the body of a macro, where that is used.
    pub(crate) fn place_of_use(&self) -> Option<&'static Site> {
        // SAFETY: as in `function`; this is the table's first row.
        (self.function().name.ends_with('!')).then(|| unsafe { &*self.above(self.index()) })
    }

    /// The row that says where the error of this site's event comes from.
    #[inline]
    pub(crate) fn source(&'static self) -> &'static Site {
        self.scrutinee().unwrap_or(self)
    }

    /// Whether its event surely has an error. A macro's guard also fires on `return Ok`.
    pub(crate) fn is_confirmed(&self) -> bool {
        self.origin() != Origin::Macro || !self.has(Flags::DOUBTFUL)
    }

    /// Whether the site is an `Err(..)` around a value that is made there.
    pub(crate) fn is_built(&self) -> bool {
        matches!(self.origin(), Origin::New | Origin::Parameter)
    }

    /// The hash of a path that goes on to `site`.
    #[inline]
    pub(crate) fn add_to_hash(hash: u64, site: &Self) -> u64 {
        (hash.rotate_left(23) ^ ptr::from_ref(site).addr() as u64)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    pub(crate) fn file_name(&self) -> &'static str {
        let mut files = self.function().home.1.split('\n');
        files.nth(self.file() as usize).unwrap_or_default()
    }

    /// The function's path, the same wherever the attribute was put.
    pub(crate) fn function_path(&self) -> &'static str {
        /// Sorted by the function's address.
        static PATHS: Lock<Vec<(usize, &str)>> = Lock::new(Vec::new());
        let function = self.function();
        let spell = || -> &'static str {
            let (Function { marker, name, .. }, module) = (function, function.module());
            match self.has(Flags::BARE_NAME) {
                true => format!("{module}::{}", names::name_within(marker(), module)).leak(),
                false => format!("{module}::{name}").leak(),
            }
        };
        let path = match PATHS.lock() {
            Some(mut paths) => {
                let address = ptr::from_ref(function).addr();
                let known = paths.binary_search_by_key(&address, |&(address, _)| address);
                let index = known.unwrap_or_else(|index| {
                    paths.insert(index, (address, spell()));
                    index
                });
                paths[index].1
            }
            None => spell(),
        };
        // The place where a macro is used has a row in its table, but is outside it.
        let first_macro = || path.find("!::").unwrap_or(path.len());
        match self.place_of_use() == Some(self) {
            true => path[..first_macro()]
                .rsplit_once("::")
                .map_or(path, |(outer, _)| outer),
            false => path,
        }
    }

    pub(crate) fn code(&self) -> SiteCode {
        let module = self.function().module();
        SiteCode::new(
            module,
            &self.function_path()[module.len() + "::".len()..],
            self.ordinal(),
        )
    }
}
