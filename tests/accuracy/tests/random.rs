//! The quick mode: a few fixed seeds. `cargo run -p smartcatch-accuracy` runs many more.

use smartcatch_accuracy::{Tally, Toolchain, Verdict, generate};

#[test]
fn random_programs_behave_as_before_with_no_false_fact_and_no_needless_doubt() {
    let toolchain = Toolchain::new(false).unwrap();
    let mut tally = Tally::default();
    for seed in 0..2 {
        let outcome = toolchain.examine(&generate(seed, 6), 0..8).unwrap();
        assert_eq!(outcome.change, None, "seed {seed}");
        for path in &outcome.paths {
            let is_allowed = match path.verdict {
                Verdict::Exact => true,
                Verdict::Partial if path.says_evicted() => true,
                Verdict::Wrong => false,
                _ => !path.is_provable(),
            };
            assert!(is_allowed, "seed {seed}, 6 entries, 8 inputs: {path}");
        }
        tally.add(&outcome);
    }
    assert!(
        tally.paths() > 300 && tally.values() > 300,
        "too few paths or values to mean anything:\n{tally}"
    );
}
