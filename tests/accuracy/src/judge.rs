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
    /// A false hop, with `inferred` or `ambiguous`.
    Flagged,
    /// A false hop, shown as fact.
    Wrong,
}

/// A line that the error passed.
struct Passed<'a> {
    line: &'a str,
    required: bool,
}

/// Judges hops (`line:column:kind`) against the truth (`line`, or `(line)` where optional).
pub(crate) fn judge(truth: &str, hops: &str, doubted: bool) -> Verdict {
    let truth = truth.split_whitespace().map(|step| Passed {
        line: step.trim_matches(['(', ')']),
        required: !step.starts_with('('),
    });
    let truth: Vec<Passed> = truth.collect();
    let hops: Vec<&str> = hops.split_whitespace().collect();
    let is_complete = fits(&truth, &hops, |passed| !passed.required);
    match (is_complete, doubted) {
        (true, false) => Verdict::Exact,
        (true, true) => Verdict::Inferred,
        _ if fits(&truth, &hops, |_| true) => Verdict::Partial,
        (false, true) => Verdict::Flagged,
        (false, false) => Verdict::Wrong,
    }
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
                let is_here = hops[end].split(':').next() == Some(passed.line);
                if !is_here || hops[start..end].contains(&hops[end]) {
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
    use super::judge;

    #[test]
    fn optional_lines_may_be_shown_or_not() {
        assert_eq!(judge("1 (2) 3", "1:1:A 3:1:B", false), Exact);
        assert_eq!(judge("1 (2) 3", "1:1:A 2:1:B 3:1:B", false), Exact);
        assert_eq!(judge("1 (2) 3", "1:1:A 3:1:B", true), Inferred);
    }

    #[test]
    fn a_missing_hop_is_partial() {
        assert_eq!(judge("1 2 3", "1:1:A 3:1:B", false), Partial);
        assert_eq!(judge("1 2 2", "1:1:A 2:1:B", false), Partial);
        assert_eq!(judge("1", "", false), Partial);
    }

    #[test]
    fn a_false_repeated_or_misplaced_hop_is_wrong_unless_doubted() {
        assert_eq!(judge("1 3", "2:1:A 3:1:B", false), Wrong);
        assert_eq!(judge("1 3", "3:1:B 1:1:A", false), Wrong);
        assert_eq!(judge("1 3", "1:1:A 3:1:B 3:1:B", false), Wrong);
        assert_eq!(judge("1 3", "2:1:A 3:1:B", true), Flagged);
    }

    #[test]
    fn one_line_may_hold_several_sites() {
        assert_eq!(judge("1 3", "1:1:A 1:9:B 3:1:B", false), Exact);
    }
}
