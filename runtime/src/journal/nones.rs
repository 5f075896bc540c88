//! The path of the `None` that a thread's traced code has returned last, in a build with values.
//!
//! Most `None`s are ordinary answers, so they stay out of the ring and of all that reads it. One that
//! is unwrapped or becomes an error hands its path to that event, among the arguments.

use super::OwnList;
use crate::event::Event;
use crate::link;
use crate::memory::List;
use crate::site::Site;
use crate::types::Describe;
use crate::value::{Argument, Label, Value};
use smartcatch_protocol::Role;

/// After this many hops and arguments, further hops are only counted.
const LONGEST: usize = 64;

/// All zero bytes are a valid one, which is empty.
pub(crate) struct LastNone {
    exit: Option<&'static Site>,
    types: Option<Describe>,
    /// Each hop, oldest first, is a [`Value::NoneAt`] and then the arguments of its call.
    path: Option<OwnList>,
}

impl LastNone {
    /// The path so far of a `None` that `site` has got. A traced function notes every `None` that it
    /// returns, so if the last is one of the callee's, it is this one.
    pub(crate) fn path_to(&mut self, site: &'static Site, types: Describe) -> &mut List<Argument> {
        let path = self.path.get_or_insert_with(OwnList::new).get();
        let is_same = self
            .exit
            .take()
            .zip(self.types)
            .is_some_and(|(exit, left)| {
                link::is_exit_of_callee(&Event::at(site, types), &Event::at(exit, left))
            });
        if !is_same {
            path.clear();
        }
        path
    }

    /// The path, if it ends at `site`.
    pub(crate) fn take_from(&mut self, site: &'static Site) -> &[Argument] {
        match (self.exit.take_if(|exit| *exit == site), &mut self.path) {
            (Some(_), Some(path)) => path.get(),
            _ => &[],
        }
    }

    /// A function returns `None` at `site`, or a variable gets it there, from a call with these arguments.
    pub(crate) fn leave(&mut self, site: &'static Site, types: Describe, arguments: &[Argument]) {
        let path = self.path_to(site, types);
        // The last hop of a full path has no arguments, and makes way for the next.
        let skipped = match (path.len() > LONGEST, path.last().map(|last| &last.value)) {
            (true, Some(&Value::NoneAt(_, skipped))) => {
                path.pop().map_or(0, |_| skipped.saturating_add(1))
            }
            _ => 0,
        };
        path.push(Argument {
            label: &Label("", Role::Plain),
            value: Value::NoneAt(site, skipped),
        });
        if path.len() <= LONGEST {
            path.extend_from_slice(arguments);
        }
        (self.exit, self.types) = (Some(site), Some(types));
    }
}
