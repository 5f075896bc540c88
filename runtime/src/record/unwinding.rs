//! Telling from the stack's depth alone whether one error may be climbing through a whole segment.

/// A segment's worth of events from one climbing error unwinds at least this much stack.
const LEAST_BYTES: usize = 2048;
/// A raised bar sinks by this fraction of itself with each segment.
const SINKING: usize = 1024;

pub(super) struct Unwinding {
    /// Stack addresses at the last two changes of segment.
    addresses: [usize; 2],
    /// How many bytes two segments in a row must each unwind.
    bar: usize,
}

impl Unwinding {
    pub(super) const fn new() -> Self {
        Self {
            addresses: [0; 2],
            bar: LEAST_BYTES,
        }
    }

    /// Takes a stack address at each change of segment.
    pub(super) fn is_steady(&mut self, address: usize) -> bool {
        let [older, old] = self.addresses;
        self.addresses = [old, address];
        self.bar = LEAST_BYTES.max(self.bar - self.bar / SINKING);
        let (first, second) = (old.saturating_sub(older), address.saturating_sub(old));
        let least = first.min(second);
        least >= self.bar && first.abs_diff(second) <= least / 2
    }

    /// A backtracking parser's depth looks steady by chance, again and again. Its stack is shallow
    /// beside that of an error with thousands of hops, so a few false alarms lift the bar over it.
    pub(super) fn was_false_alarm(&mut self) {
        self.bar = self.bar.saturating_mul(2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shallow_sawtooth_falls_silent_and_a_deep_climb_is_still_seen() {
        let mut unwinding = Unwinding::new();
        let mut alarms = 0;
        for segment in 0..3000 {
            if unwinding.is_steady(1_000_000 + segment % 3 * 5000) {
                alarms += 1;
                unwinding.was_false_alarm();
            }
        }
        assert!((1..30).contains(&alarms), "{alarms} alarms in 1000 teeth");
        let climb = [0, 1, 2, 3].map(|segment| unwinding.is_steady(100_000 + segment * 16_384));
        assert_eq!(climb, [false, false, true, true]);
    }
}
