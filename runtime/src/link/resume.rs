//! An exit whose destructors or conversions recorded events. A marker after those points back at it.

use super::{Earlier, Event, Link, Links, Node};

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
        let loose = self.loose.iter().rev();
        for &inside in loose.take_while(|&&inside| inside >= first_inside) {
            self.nodes[inside].abandoned_at.get_or_insert(index);
        }
        let Some(exit) = exit.filter(|&exit| self.nodes[exit].site().passes_on()) else {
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
