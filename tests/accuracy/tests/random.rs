//! The quick mode: a few fixed seeds. `cargo run -p smartcatch-accuracy` runs many more.

use smartcatch_accuracy::{Tally, Toolchain, Verdict, generate};

#[test]
fn random_programs_behave_as_before_and_no_false_hop_is_shown_as_fact() {
    let toolchain = Toolchain::new(false).unwrap();
    let mut tally = Tally::default();
    for seed in 0..2 {
        let outcome = toolchain.examine(&generate(seed, 6), 0..8).unwrap();
        assert_eq!(outcome.change, None, "seed {seed}");
        let mut paths = outcome.paths.iter();
        if let Some(path) = paths.find(|path| path.verdict == Verdict::Wrong) {
            panic!("seed {seed}, 6 entries, 8 inputs: {path}");
        }
        tally.add(&outcome);
    }
    assert!(
        tally.paths() > 300,
        "too few paths to mean anything:\n{tally}"
    );
}
