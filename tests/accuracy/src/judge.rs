//! Compares one report with the path that its error really took.

/// How a report relates to the truth, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Verdict {
    /// The whole path, shown as fact.
    Exact,
    /// The whole path, with `inferred` or `ambiguous`.
    Inferred,
    /// Only true hops, in order, but not all of them.
    Partial,
    /// A false hop, which an `inferred` after it puts in doubt.
    Flagged,
    /// A false hop, shown as fact.
    Wrong,
}

/// What a report says that it is not sure of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    None,
    /// What came before a hop that is marked `?`, or before the first.
    Links,
    /// That the trace is this error's at all.
    Whole,
}

impl Doubt {
    pub(crate) fn of(words: &str) -> Self {
        if words.contains("does not prove") {
            Self::Whole
        } else if words.contains("inferred") || words.contains("ambiguous") {
            Self::Links
        } else {
            Self::None
        }
    }
}

/// A line that the error passed.
struct Passed<'a> {
    line: &'a str,
    required: bool,
    /// An error was made here, or no earlier line has seen it.
    may_raise: bool,
    /// The arguments of the call that failed.
    values: Vec<&'a str>,
}

impl Passed<'_> {
    fn accounts_for(&self, hop: &str) -> bool {
        let mut parts = hop.split('=');
        let place = parts.next().unwrap_or_default();
        place.split(':').next() == Some(self.line)
            && (self.may_raise || !place.contains(":Raised"))
            && parts.all(|value| self.values.contains(&value))
    }
}

/// Judges hops (`line:column:kind`) against the truth (`line`, or `(line)` where optional, and then
/// `!` where an error is made). Either may end in values, each after a `=`.
pub(crate) fn judge(truth: &str, hops: &str, doubt: Doubt) -> Verdict {
    let truth = truth.split_whitespace().enumerate().map(|(index, step)| {
        let mut parts = step.split('=');
        let place = parts.next().unwrap_or_default();
        Passed {
            line: place.trim_matches(['(', ')', '!']),
            required: !place.starts_with('('),
            may_raise: index == 0 || place.ends_with('!'),
            values: parts.collect(),
        }
    });
    let truth: Vec<Passed> = truth.collect();
    let hops: Vec<&str> = hops.split_whitespace().collect();
    let is_complete = fits(&truth, &hops, |passed| !passed.required);
    match (is_complete, doubt) {
        (true, Doubt::None) => Verdict::Exact,
        (true, _) => Verdict::Inferred,
        _ if fits(&truth, &hops, |_| true) => Verdict::Partial,
        (_, Doubt::Whole) => Verdict::Flagged,
        (_, Doubt::Links) if fits(&truth, &stated_as_fact(&hops), |_| true) => Verdict::Flagged,
        _ => Verdict::Wrong,
    }
}

/// The place of the last hop whose link is a guess, and the hops after it.
fn stated_as_fact<'a>(hops: &[&'a str]) -> Vec<&'a str> {
    let Some(last_guess) = hops.iter().rposition(|hop| hop.contains('?')) else {
        return hops.to_vec();
    };
    let line = hops[last_guess].split(':').take(1);
    line.chain(hops[last_guess + 1..].iter().copied()).collect()
}

/// Whether the hops follow the truth in order, leaving out only what `may_skip` allows.
///
/// Different hops on one line may share a step. A repeated hop needs a step of its own.
fn fits(truth: &[Passed], hops: &[&str], may_skip: impl Fn(&Passed) -> bool) -> bool {
    // The numbers of hops that the steps so far can account for.
    let mut reached = vec![false; hops.len() + 1];
    reached[0] = true;
    for passed in truth {
        let mut next = vec![false; hops.len() + 1];
        for start in (0..=hops.len()).filter(|&start| reached[start]) {
            next[start] |= may_skip(passed);
            for end in start..hops.len() {
                if !passed.accounts_for(hops[end]) || hops[start..end].contains(&hops[end]) {
                    break;
                }
                next[end + 1] = true;
            }
        }
        reached = next;
    }
    reached[hops.len()]
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Exact, Flagged, Inferred, Partial, Wrong};
    use super::{Doubt, judge};

    #[test]
    fn optional_lines_may_be_shown_or_not() {
        assert_eq!(judge("1 (2) 3", "1:1:A 3:1:B", Doubt::None), Exact);
        assert_eq!(judge("1 (2) 3", "1:1:A 2:1:B 3:1:B", Doubt::None), Exact);
        assert_eq!(judge("1 (2) 3", "1:1:A 3:1:B", Doubt::Whole), Inferred);
    }

    #[test]
    fn a_missing_hop_is_partial() {
        assert_eq!(judge("1 2 3", "1:1:A 3:1:B", Doubt::None), Partial);
        assert_eq!(judge("1 2 2", "1:1:A 2:1:B", Doubt::None), Partial);
        assert_eq!(judge("1", "", Doubt::None), Partial);
    }

    #[test]
    fn a_false_repeated_or_misplaced_hop_is_wrong_unless_doubted() {
        assert_eq!(judge("1 3", "2:1:A 3:1:B", Doubt::None), Wrong);
        assert_eq!(judge("1 3", "3:1:B 1:1:A", Doubt::None), Wrong);
        assert_eq!(judge("1 3", "1:1:A 3:1:B 3:1:B", Doubt::None), Wrong);
        assert_eq!(judge("1 3", "2:1:A 3:1:B", Doubt::Whole), Flagged);
    }

    #[test]
    fn a_guessed_link_excuses_only_the_hops_before_it() {
        assert_eq!(judge("1 3 4", "2:1:A 3:1:B? 4:1:C", Doubt::Links), Flagged);
        assert_eq!(judge("1 3 4", "1:1:A 2:1:B? 4:1:C", Doubt::Links), Wrong);
        assert_eq!(judge("1 3 4", "1:1:A 3:1:B? 2:1:C", Doubt::Links), Wrong);
    }

    #[test]
    fn an_error_that_already_existed_is_not_raised() {
        assert_eq!(judge("1! 3", "3:1:Received", Doubt::None), Partial);
        assert_eq!(judge("1! 3", "3:1:Raised", Doubt::None), Wrong);
        assert_eq!(judge("(1)! 3!", "3:1:Raised", Doubt::None), Exact);
        assert_eq!(
            judge("1! 3", "1:1:Raised 3:1:RaisedWhileHandling", Doubt::None),
            Wrong
        );
    }

    #[test]
    fn a_value_must_be_that_of_the_hops_own_call() {
        assert_eq!(judge("1=7 1=8", "1:1:A=7 1:1:A=8", Doubt::None), Exact);
        assert_eq!(judge("1=7 1=8", "1:1:A=8 1:1:A=7", Doubt::None), Wrong);
        assert_eq!(judge("1=7 3", "1:1:A 3:1:B=7", Doubt::None), Wrong);
    }

    #[test]
    fn one_line_may_hold_several_sites() {
        assert_eq!(judge("1 3", "1:1:A 1:9:B 3:1:B", Doubt::None), Exact);
    }
}
