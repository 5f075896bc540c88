//! The constant tables that the attribute writes into each function.

use crate::names;
pub(crate) use smartcatch_protocol::{Action, Flags, Origin};
use smartcatch_protocol::{Packed, SiteCode};
use std::ops::Deref;
use std::ptr;
use std::sync::OnceLock;

/// One traced function. Closures and async blocks share the table of the function around them.
pub struct Function {
    /// The `type_name` of a type declared in the body, which spells out the function's full path.
    pub(crate) marker: fn() -> &'static str,
    pub(crate) module: &'static str,
    /// The name within the module, as far as the attribute could see it: `Parser::next` or `next`.
    pub(crate) name: &'static str,
    /// The files that hold the sites, one per line. Macros can make them several.
    files: &'static str,
    sites: &'static [Site],
    path: OnceLock<Box<str>>,
}

impl Function {
    pub const fn new<Marker>(
        module: &'static str,
        name: &'static str,
        files: &'static str,
        sites: &'static [Site],
    ) -> Self {
        Self {
            marker: std::any::type_name::<Marker>,
            module,
            name,
            files,
            sites,
            path: OnceLock::new(),
        }
    }

    /// The name without its type.
    pub(crate) fn last_name(&self) -> &'static str {
        self.name.rsplit(':').next().unwrap_or_default()
    }

    pub(crate) fn crate_name(&self) -> &'static str {
        self.module.split(':').next().unwrap_or_default()
    }
}

/// A place where an error can be seen. Aligned so that a journal entry can tag its address.
#[repr(align(32))]
pub struct Site(pub &'static Function, pub Packed);

impl Deref for Site {
    type Target = Packed;

    #[inline]
    fn deref(&self) -> &Packed {
        &self.1
    }
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Site {
    pub(crate) fn function(&self) -> &'static Function {
        self.0
    }

    pub(crate) fn shares_function(&self, other: &Site) -> bool {
        ptr::eq(self.0, other.0)
    }

    /// The site that the error passed just before this one, with no event of its own.
    #[inline]
    pub(crate) fn before(&self) -> Option<&'static Site> {
        let distance = Some(self.previous() as usize).filter(|&distance| distance > 0)?;
        let offset = ptr::from_ref(self).addr() - self.0.sites.as_ptr().addr();
        self.0.sites.get(offset / size_of::<Site>() - distance)
    }

    /// The row that says where the error of this site's event comes from.
    #[inline]
    pub(crate) fn source(&'static self) -> &'static Site {
        let mut site = self;
        while let (Origin::Variable, Some(before)) = (site.origin(), site.before()) {
            site = before;
        }
        site
    }

    pub(crate) fn file_name(&self) -> &'static str {
        let mut files = self.0.files.split('\n');
        files.nth(self.file() as usize).unwrap_or_default()
    }

    /// The function's path, the same wherever the attribute was put.
    pub(crate) fn function_path(&self) -> &'static str {
        let Function {
            marker,
            module,
            name,
            path,
            ..
        } = self.0;
        path.get_or_init(|| match self.has(Flags::BARE_NAME) {
            true => format!("{module}::{}", names::name_within(marker(), module)).into(),
            false => format!("{module}::{name}").into(),
        })
    }

    pub(crate) fn code(&self) -> SiteCode {
        let name = &self.function_path()[self.0.module.len() + "::".len()..];
        SiteCode::new(self.0.module, name, self.ordinal())
    }
}
