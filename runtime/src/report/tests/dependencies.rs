use insta::assert_snapshot;

use super::{hop, hop_at, place, trace};
use crate::report::dependencies::within;
use crate::report::look::Look;
use crate::trace::HopKind::{Caught, Propagated};
use crate::trace::{Gap, Hop, Spelled};

const BRIEF: Look = Look {
    is_brief: true,
    ..Look::PLAIN
};

fn hops_in(package: &str, count: u32) -> Vec<Hop> {
    let at = |line| Spelled {
        file: format!("/home/me/.cargo/registry/src/index-1949/{package}/src/lib.rs"),
        ..place("parse", line)
    };
    Vec::from_iter((1..=count).map(|line| hop_at(Propagated, at(line))))
}

#[test]
fn a_run_in_a_dependency_is_folded_between_its_first_and_last_hop() {
    let hops = [
        hops_in("csv-1.3.0", 6),
        hops_in("toml-0.9.0", 3),
        vec![hop(Caught, "main", 52)],
    ];
    assert_snapshot!(trace(hops.concat()).render(BRIEF));
}

#[test]
fn a_report_that_the_program_asks_for_has_every_hop_and_whole_paths() {
    let trace = trace(hops_in("csv-1.3.0", 6));
    for report in [trace.to_string(), format!("{trace:#}")] {
        assert_eq!(report.matches("/home/me/.cargo/").count(), 6, "{report}");
    }
}

#[test]
fn a_fold_hides_no_doubt_and_no_eviction() {
    let mut hops = hops_in("csv-1.3.0", 12);
    hops[4].inferred = true;
    hops[8].gap = Gap::Hops(7);
    assert_snapshot!(trace(hops).render(BRIEF));
}

#[test]
fn only_the_paths_of_downloads_are_shortened() {
    for (file, short) in [
        (
            "/c/registry/src/index-1949/csv-1.3.0/src/lib.rs",
            Some("csv-1.3.0/src/lib.rs"),
        ),
        (
            r"C:\c\registry\src\index-1949\csv-1.3.0\src\lib.rs",
            Some(r"csv-1.3.0\src\lib.rs"),
        ),
        (
            "/c/git/checkouts/csv-77aa/0f3e/src/lib.rs",
            Some("csv-77aa/0f3e/src/lib.rs"),
        ),
        ("registry/src/lib.rs", None),
        ("src/config.rs", None),
    ] {
        assert_eq!(within(file), short, "{file}");
    }
}
