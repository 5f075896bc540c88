//! An exit whose destructors or conversions recorded events. A marker after those points back at it.

use super::{Earlier, Event, Link, Links, Node};
use crate::site::Origin;
use std::iter::successors;

/// The methods whose code the rewriter may put inside a detour.
const ADAPTERS: &[&str] = &[
    "attach",
    "attach_printable",
    "chain_err",
    "change_context",
    "context",
    "inspect",
    "inspect_err",
    "map_err",
    "or",
    "whatever_context",
    "with_context",
    "wrap_err",
    "wrap_err_with",
];

impl<'a> Links<'a> {
    /// Links the marker as a copy of its exit, which is thereby the latest again. Returns whether
    /// there is such an exit.
    pub(super) fn resume(&mut self, marker: &Event<'a>) -> bool {
        let index = self.nodes.len();
        let exit = match marker.earlier {
            Earlier::At(exit) if (self.thread_start..index).contains(&exit) => Some(exit),
            _ => None,
        };
        // Their callers were inside that code, and have all returned.
        let first_inside = exit.map_or(self.thread_start, |exit| exit + 1);
        let exit = exit.filter(|&exit| self.nodes[exit].site().passes_on());
        let adapters_own = self.own_error_of_adapter(first_inside);
        let loose = self.loose.iter().rev();
        for &inside in loose.take_while(|&&inside| inside >= first_inside) {
            if Some(inside) != adapters_own {
                self.nodes[inside].abandoned_at.get_or_insert(index);
            }
        }
        let Some(exit) = exit else {
            return false;
        };
        if let Ok(at) = self.loose.binary_search(&exit) {
            self.loose.remove(at);
        }
        self.nodes[exit].taken_by = Some(index);
        let copy = Node {
            link: Link::Proven(exit),
            is_copy: true,
            reported: marker.reported,
            claimed_by: None,
            taken_by: None,
            abandoned_at: None,
            siblings: self.siblings_of_next(self.nodes[exit].site()),
            stack: None,
            summary: None,
            ..self.nodes[exit]
        };
        self.nodes.push(copy);
        self.loose.push(index);
        true
    }

    /// The latest event, if it is the exit of a traced method that only has an adapter's name, and
    /// that has failed by itself since the event `start`. The site may be about to take that error.
    fn own_error_of_adapter(&self, start: usize) -> Option<usize> {
        let latest = self.nodes.len().checked_sub(1)?;
        let exit = &self.nodes[latest];
        if exit.site().body != 0 || !ADAPTERS.contains(&exit.seen.name) {
            return None;
        }
        // A real adapter gets its error as an argument.
        let is_given =
            |index: usize| index < start || self.nodes[index].site().origin() == Origin::Argument;
        let mut path = successors(Some(latest), |&index| self.nodes[index].link.previous());
        (!path.any(is_given)).then_some(latest)
    }

    /// Whether the latest event says that the error now leaving has lost its exit.
    pub(super) fn has_lost_exit(&self) -> bool {
        self.nodes.last().is_some_and(Node::is_lost_exit)
    }

    /// The link of a marker that copies no exit. An untraced callee leaves none.
    pub(super) fn link_without_exit(&self, earlier: Earlier) -> Link {
        match earlier {
            Earlier::Evicted => Link::Evicted,
            Earlier::At(at) if self.nodes.get(at).is_some_and(Node::is_lost_exit) => Link::Evicted,
            Earlier::At(_) | Earlier::Nothing => Link::Received,
        }
    }
}

impl Node<'_> {
    fn is_lost_exit(&self) -> bool {
        std::ptr::eq(self.site(), &super::RESUMPTION) && self.link == Link::Evicted
    }
}
