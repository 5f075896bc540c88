//! Seeing what an adapter runs between a callee's exit and the site that takes it.

use super::source::Source;
use crate::record;

/// The journal's time just after the callee returned.
#[derive(Clone, Copy)]
pub struct Detour(usize);

impl Detour {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn start() -> Self {
        Self(record::time())
    }
}

/// Has the second argument evaluated right after the first.
#[inline(always)]
pub fn before<R>(result: R, _: ()) -> R {
    result
}

impl<S: Source> Source for (S, Detour) {
    type Callee = S::Callee;

    /// A site asks just before it appends, and only if it has an error.
    #[inline(always)]
    fn earlier(&self) -> Option<usize> {
        let (source, Detour(start)) = self;
        if *start != record::time() {
            record::append_resumption(*start);
        }
        source.earlier()
    }
}
