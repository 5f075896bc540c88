//! Empty lists of arguments. Without them, every call that may fail would allocate.

use crate::lock::Lock;
use crate::memory::{Boxed, List, list};
use crate::value::Argument;

/// A future may give back on one thread what it took on another, so there must be a bound.
const MOST: usize = 64;

/// It never waits for its lock, since a signal handler may have interrupted the holder.
pub(crate) struct Spare(Lock<List<Boxed<List<Argument>>>>);

impl Default for Spare {
    fn default() -> Self {
        Self(Lock::new(list()))
    }
}

impl Spare {
    #[inline]
    pub(crate) fn take(&self) -> Option<Boxed<List<Argument>>> {
        self.0.try_lock()?.pop()
    }

    #[inline]
    pub(crate) fn give_back(&self, mut arguments: Boxed<List<Argument>>) {
        if let Some(mut lists) = self.0.try_lock().filter(|lists| lists.len() < MOST) {
            arguments.clear();
            lists.push(arguments);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::boxed;
    use crate::value::Value;

    #[test]
    fn a_bounded_number_of_lists_come_back_empty_and_with_their_room() {
        let spare = Spare::default();
        for _ in 0..2 * MOST {
            let mut arguments = boxed(list());
            arguments.push(Argument {
                source: "path",
                value: Value::None,
            });
            spare.give_back(arguments);
        }
        let lists: Vec<_> = std::iter::from_fn(|| spare.take()).collect();
        assert_eq!(lists.len(), MOST);
        assert!(
            lists
                .iter()
                .all(|list| list.is_empty() && list.capacity() > 0)
        );
    }
}
