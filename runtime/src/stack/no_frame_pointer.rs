//! Stands in for the frame-pointer walker on architectures that have none.

use super::{Bounds, RawStack};

#[derive(Clone, Copy, Default)]
pub(super) struct Walker {}

impl Walker {
    pub(super) fn new(_: Bounds) -> Walker {
        Walker {}
    }

    pub(super) fn walk(&self, _: &mut RawStack) -> bool {
        false
    }
}
