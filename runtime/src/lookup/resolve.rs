//! Answering the questions that a history leaves open, from its last junction back to its first.

use super::Found;
use super::search::{Matches, has_equal, search};
use super::wanted::Wanted;
use crate::fingerprint::{Erased, Fingerprint, Likeness};
use crate::link::{Junction, Question};
use crate::names;
use crate::site::Flags;
use crate::trace::HopKind;

/// How often an error can have been stored or sent and still be followed back.
const MOST_SEARCHES: usize = 16;

impl Found {
    /// `value` is the error itself, if the program has asked for its trace.
    #[inline]
    pub(super) fn resolve(&mut self, value: Option<Erased<'_>>) {
        if self
            .history
            .steps
            .iter()
            .any(|step| step.junction.is_some())
        {
            self.answer_all(value);
        }
    }

    fn answer_all(&mut self, mut value: Option<Erased<'_>>) {
        let (mut end, mut searches) = (self.history.steps.len(), 0);
        // What a later junction knows of the same error.
        let mut later: Option<Fingerprint> = None;
        while let Some(index) = self.history.steps[..end]
            .iter()
            .rposition(|step| step.junction.is_some())
        {
            let Some(mut junction) = self.history.steps[index].junction.take() else {
                break;
            };
            if !junction.is_unchanged {
                (value, later) = (None, None);
            }
            later.inspect(|later| junction.after.see(later));
            end = match junction.question {
                _ if searches == MOST_SEARCHES => index,
                Question::Passed => self.check_guess(index, &mut junction, value),
                Question::Made => self.find_part(index, &junction, value),
                Question::Stored | Question::Received => {
                    self.find(index, &junction, value, Likeness::ANY_TYPE)
                }
            };
            searches += usize::from(end != index);
            let step = &mut self.history.steps[end];
            step.is_inferred |= step.kind == HopKind::Received && junction.may_be_handed_back();
            let is_same = junction.question != Question::Made && !junction.converts();
            later = junction.after.current().copied().filter(|_| is_same);
            value = value.filter(|_| is_same);
        }
        self.history.shorten();
    }

    fn search_at(
        &self,
        index: usize,
        junction: &Junction,
        value: Option<Erased<'_>>,
        least: Likeness,
    ) -> Matches {
        search(&Wanted {
            error: junction.after,
            value,
            junction: Some(junction),
            at_hand: junction.at_hand,
            giver: (self.history.sites().skip(index + 1)).find(|site| site.has(Flags::OPAQUE)),
            start: (index > 0 || junction.question == Question::Made).then_some(self.history.start),
            least,
        })
    }

    /// Each of these returns where the step at `index` is afterwards.
    fn find(
        &mut self,
        index: usize,
        junction: &Junction,
        value: Option<Erased<'_>>,
        least: Likeness,
    ) -> usize {
        let mut matches = self.search_at(index, junction, value, least);
        // Most calls make their own errors.
        matches.maybe_evicted &= junction.question == Question::Stored
            || matches.favourite.is_some()
            || (junction.types)()
                .callee()
                .is_some_and(|callee| callee.contains(names::RESULT));
        self.take(index, junction, matches)
    }

    fn take(&mut self, index: usize, junction: &Junction, matches: Matches) -> usize {
        self.maybe_evicted |= matches.maybe_evicted;
        self.twins.extend(matches.twins);
        let step = &mut self.history.steps[index];
        step.is_inferred |= step.kind == HopKind::Raised && !matches.others.is_empty();
        if self.candidates.is_empty() && !matches.others.is_empty() {
            (self.candidates, self.has_favourite) =
                (matches.others, matches.favourite.is_some() || index > 0);
        }
        if matches.favourite.is_none() && !self.candidates.is_empty() {
            // One of those may be this error.
            self.history.earlier = None;
        }
        match matches.favourite {
            Some(before) => {
                (self.history).splice(index, before, !matches.is_proven || junction.is_doubtful)
            }
            None => index,
        }
    }

    /// A dependency cannot invent an error of the project's own type. So where one such error was
    /// open in a call, and an equal one comes out of it, they are the same.
    fn check_guess(
        &mut self,
        index: usize,
        junction: &mut Junction,
        value: Option<Erased<'_>>,
    ) -> usize {
        let (before, after) = (
            junction.before(),
            junction.after.with_value(value, &junction.before()),
        );
        if after.error_type.is_none() || after.error_type != before.error_type {
            return index;
        }
        if after.likeness(&before) == Likeness::None {
            self.history.cut(index, junction.at);
            (junction.question, junction.is_doubtful) = (Question::Stored, true);
            return self.find(0, junction, value, Likeness::SHARED_ADDRESS);
        }
        if !self.went_to_dependency(index, junction) {
            if has_equal(&after, self.history.start) {
                self.history.forget_values_before(index);
            }
        } else if !junction.is_doubtful
            && after.is_copy_of(&before)
            && self.history.is_own_type(after.error_type)
            && !has_equal(&after, self.history.start)
        {
            self.history.steps[index].is_inferred = false;
        }
        index
    }

    /// std's collections and adapters are also given errors that no site has seen, as in `vec![Err(Busy); n]`.
    fn went_to_dependency(&self, index: usize, junction: &Junction) -> bool {
        let callee = (junction.types)().callee().map(names::peel_pointers);
        index > 0 && self.history.steps[index - 1].site.has(Flags::ASYNC)
            || callee.is_some_and(|callee| !names::is_std(callee) && !callee.starts_with('['))
    }

    /// The value may be an older error, or hold one. With no evidence of that, it is new.
    fn find_part(&mut self, index: usize, junction: &Junction, value: Option<Erased<'_>>) -> usize {
        let (before, after) = (&junction.before(), &junction.after);
        let has_same_type = after.error_type.is_some() && after.error_type == before.error_type;
        if has_same_type && after.likeness(before) >= Likeness::SHARED_ADDRESS {
            return index;
        }
        let matches = self.search_at(index, junction, value, Likeness::ANY_TYPE);
        let holds_own = after.has_other_type(before) && after.holds(before).is_some();
        let has_older = matches.favourite.is_some() || !matches.others.is_empty();
        if has_older && !holds_own {
            return self.take(index, junction, matches);
        }
        let may_be_older = matches.has_rival || matches.maybe_evicted;
        if !junction.is_doubtful
            && !has_older
            && (holds_own || junction.is_new && !has_same_type && !may_be_older)
        {
            self.history.steps[index].is_inferred = false;
        }
        if index == 0 && junction.site.has(Flags::OPAQUE) {
            self.maybe_evicted |= matches.maybe_evicted;
            // With nothing to compare, a stored error of its type cannot be ruled out.
            self.history.steps[0].is_inferred |= matches.has_rival && after.current().is_none();
        }
        index
    }
}
