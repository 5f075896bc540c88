//! The error that a search is for, and the evidence that another must show to be taken for it.

use crate::event::Moment;
use crate::fingerprint::{Erased, Likeness};
use crate::link::{Junction, Question, Sighting};
use crate::names::{self, FunctionPath};
use crate::retain::{Claim, Group, Kept};
use crate::site::{Action, Flags, Origin, Site};

pub(super) struct Wanted<'a> {
    pub(super) error: Sighting,
    /// The error itself, if the program has asked for its trace.
    pub(super) value: Option<Erased<'a>>,
    /// Where it came into traced code, unless no site has seen it since.
    pub(super) junction: Option<&'a Junction>,
    /// The event of the last error that its thread saw before.
    pub(super) at_hand: Option<Moment>,
    /// The first call on its way that a handler gave its error to.
    pub(super) giver: Option<&'static Site>,
    /// The start of the history that it has so far.
    pub(super) start: Option<Moment>,
    pub(super) least: Likeness,
}

impl Wanted<'_> {
    fn question(&self) -> Question {
        self.junction
            .map_or(Question::Stored, |junction| junction.question)
    }

    /// Whether `error` is the very value that left traced code, and no value that was made from it.
    pub(super) fn is_as_it_came(&self) -> bool {
        (self.junction)
            .is_none_or(|junction| junction.question != Question::Made && !junction.converts())
    }

    fn is_object(&self) -> bool {
        (self.error.error_type).is_some_and(|name| name.starts_with("dyn "))
    }

    pub(super) fn may_have_type(&self, seen: Option<&str>) -> bool {
        let is_inside =
            || self.value.is_some() && (self.is_object() || seen.is_some_and(names::is_catch_all));
        seen.zip(self.error.error_type)
            .is_none_or(|(seen, own)| seen == own)
            || !self.is_as_it_came()
            || is_inside()
    }

    /// Whether an error that was last seen at the group's site could have come here.
    pub(super) fn may_be_in(&self, group: &Group) -> bool {
        self.may_have_type(group.error_type)
            && self
                .junction
                .is_none_or(|junction| match junction.question {
                    // Traced code takes an error out of its `Result` before it builds another from it.
                    Question::Made => {
                        group.site.has(Flags::ESCAPES) || junction.site.has(Flags::DOUBTFUL)
                    }
                    _ => true,
                })
    }

    /// Whether `kept` is still stored, and is not the error whose history the wanted one has so far.
    pub(super) fn is_rival(&self, kept: &Kept) -> bool {
        matches!(kept.claim, Claim::None | Claim::Seen) && self.may_follow(kept)
    }

    fn may_follow(&self, kept: &Kept) -> bool {
        Some(kept.history.start) != self.start
            && self.junction.is_none_or(|junction| {
                let is_later = kept.at.thread == junction.at.thread
                    && kept.at.position >= junction.at.position;
                // What this site received on an earlier turn is seldom what it receives now.
                !is_later && !kept.history.sites().any(|passed| passed == junction.site)
            })
    }

    /// How like `seen` the wanted `error` is. One that `is_held` may have been downcast.
    pub(super) fn likeness(&self, error: &Sighting, seen: &Sighting, is_held: bool) -> Likeness {
        if !error.has_other_type(seen) {
            return error.likeness(seen);
        }
        let is_inside = self.is_object() || seen.error_type.is_some_and(names::is_catch_all);
        let points_to_it = (seen.current().zip(self.value))
            .is_some_and(|(seen, value)| seen.points_to(value.target()));
        match (is_inside, points_to_it) {
            (true, true) => Likeness::SameAllocation,
            (true, false) if is_held => Likeness::ANY_TYPE,
            _ => Likeness::None,
        }
    }

    /// How like `kept` the wanted `error` is, if that is enough.
    pub(super) fn fit(&self, error: &Sighting, kept: &Kept) -> Option<Likeness> {
        let (seen, last) = (&kept.history.last, kept.history.sites().last()?);
        let likeness = match self.junction {
            Some(junction) if junction.question == Question::Made => {
                self.as_part(junction, error, kept, last)?
            }
            Some(junction) if junction.converts() => {
                error.holds(seen).unwrap_or(Likeness::ANY_TYPE)
            }
            _ => self.likeness(
                error,
                seen,
                last.has(Flags::ESCAPES) && Some(kept.at) == self.at_hand,
            ),
        };
        let has_address = likeness >= Likeness::SHARED_ADDRESS
            && seen.fingerprint.is_some_and(|own| own.has_allocation());
        let is_free = match (kept.claim, self.junction) {
            (Claim::Moved, _) => false,
            // What a later event has taken was still to be had here, whichever is looked up first.
            (Claim::Taken(at), Some(junction))
                if at.thread == junction.at.thread && at.position >= junction.at.position =>
            {
                true
            }
            // A cache hands out one shared error again and again.
            (Claim::Taken(_), _) => has_address && self.question() == Question::Stored,
            (Claim::None | Claim::Seen, _) => true,
        };
        let is_reachable = self.junction.is_none_or(|junction| {
            junction.question != Question::Received
                || may_hand_out(junction, seen, last)
                || has_address && kept.at.thread != junction.at.thread
        });
        (likeness >= self.least && is_free && is_reachable && self.may_follow(kept))
            .then_some(likeness)
    }

    /// The evidence that the value which `junction` makes is `kept`, or holds it.
    fn as_part(
        &self,
        junction: &Junction,
        error: &Sighting,
        kept: &Kept,
        last: &Site,
    ) -> Option<Likeness> {
        let (seen, site) = (&kept.history.last, junction.site);
        let is_built = !site.has(Flags::OPAQUE) && (site.is_built() || junction.converts());
        let itself = Some(error.likeness(seen))
            .filter(|&likeness| !is_built && likeness >= Likeness::SHARED_ADDRESS);
        let inside = error.holds(seen).filter(|_| error.has_other_type(seen));
        // A handler has just given its error away, and the function has made this one from a parameter.
        let is_passed = site.origin() == Origin::Parameter
            && Some(kept.at) == self.at_hand
            && self.giver.is_some_and(|giver| giver.shares_function(last));
        let may_be_dropped =
            !last.has(Flags::ESCAPES) && !seen.fingerprint.is_some_and(|own| own.has_allocation());
        itself
            .or(inside)
            .or(is_passed.then_some(Likeness::ANY_TYPE))
            .filter(|_| !may_be_dropped)
    }

    /// Whether nothing but its type speaks for a value that no site has seen, and that may be another
    /// variant which the program has built without an `Err`.
    pub(super) fn may_be_plain_value(
        &self,
        error: &Sighting,
        kept: &Kept,
        likeness: Likeness,
    ) -> bool {
        self.junction.is_none()
            && likeness < Likeness::SHARED_ADDRESS
            && kept.history.last.is_vague()
            && error
                .current()
                .is_some_and(|own| own.len() > size_of::<usize>())
            && !error.error_type.is_some_and(names::is_catch_all)
    }

    /// What becomes of the claim on the error that is found.
    pub(super) fn claim(&self, so_far: Claim) -> Claim {
        match self.junction.filter(|junction| !junction.is_borrowed) {
            Some(junction) => Claim::Taken(junction.at),
            None if so_far == Claim::None => Claim::Seen,
            None => so_far,
        }
    }
}

/// Whether the types show a way from the `last` site of an error into the untraced call of `junction`.
fn may_hand_out(junction: &Junction, seen: &Sighting, last: &Site) -> bool {
    let (site, types) = (junction.site, (junction.types)());
    let function = FunctionPath::of_marker((last.function().marker)())
        .filter(|_| last.action() == Action::Exit);
    let names_source = |name: &str| {
        name.contains(names::RESULT) && seen.error_type.is_some_and(|error| name.contains(error))
            || function.is_some_and(|function| function.is_part_of(name))
    };
    let is_given = site.has(Flags::CALLBACK)
        && last.action() == Action::Exit
        && last.body() != 0
        && last.shares_function(site);
    is_given
        || [
            types.callee(),
            types.beside_callee().filter(|_| site.has(Flags::FORWARDS)),
        ]
        .into_iter()
        .flatten()
        .any(names_source)
}
