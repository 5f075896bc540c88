use insta::assert_snapshot;

use super::{every_detail, every_doubt, every_kind, hop, trace, with_details};
use crate::trace::HopKind::{Caught, Propagated, Raised};
use crate::trace::{Gap, Stack, Trace};

#[test]
fn a_certain_trace_states_no_doubt() {
    let report = every_kind().to_string();
    assert!(!report.contains("inferred") && !report.contains("ambiguous"));
    assert_snapshot!(report);
}

#[test]
fn runners_up_are_not_shown_as_hops() {
    let report = every_doubt().to_string();
    assert!(!report.contains("config.rs:70") && !report.contains("config.rs:80"));
    assert_snapshot!(report);
}

#[test]
fn equal_candidates_are_shown_in_full() {
    let tied = Trace {
        candidates: every_doubt().candidates,
        stack: Stack::Missing,
        ..trace([hop(Caught, "main", 52)])
    };
    assert_snapshot!(tied.to_string());
}

#[test]
fn an_empty_trace_gives_its_reasons() {
    let reports = [
        Trace::default(),
        Trace {
            filtered: 2,
            maybe_evicted: true,
            ..Trace::default()
        },
        Trace {
            disabled: true,
            ..Trace::default()
        },
    ];
    assert_snapshot!(reports.map(|trace| trace.to_string()).join("\n\n"));
}

#[test]
fn the_alternate_form_is_one_line() {
    let lines = [every_doubt(), Trace::default()].map(|trace| format!("{trace:#}"));
    assert!(lines.iter().all(|line| !line.contains('\n')));
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn recursion_is_folded_with_a_count() {
    let mut hops = vec![hop(Raised, "atom", 1)];
    hops.extend(vec![hop(Propagated, "list", 2); 500]);
    for _ in 0..40 {
        hops.extend([hop(Propagated, "term", 3), hop(Propagated, "expr", 4)]);
    }
    hops.extend([hop(Propagated, "term", 3), hop(Caught, "main", 5)]);
    assert_snapshot!(trace(hops).to_string());
}

#[test]
fn folding_hides_no_doubt_and_no_eviction() {
    let mut hops = vec![hop(Propagated, "list", 2); 9];
    hops[3].inferred = true;
    hops[6].gap = Gap::Hops(1);
    hops[7].gap = Gap::Hops(1);
    assert_snapshot!(trace(hops).to_string());
}

#[test]
fn a_hop_prints_its_own_line() {
    let trace = every_kind();
    let report = trace.to_string();
    let lines: Vec<&str> = report.lines().skip(1).map(str::trim).collect();
    for (hop, line) in trace.hops().iter().zip(lines) {
        assert_eq!(hop.to_string(), line);
    }
}

#[test]
fn values_and_dropped_text_follow_their_hop() {
    let trace = every_detail();
    assert_snapshot!(format!("{}\n\n{trace:#}", trace.to_string()));
    assert!(trace.hops()[1].values().eq([("tries + 1", "3")]));
    assert_eq!(trace.hops()[2].values().count(), 0);
}

#[test]
fn a_value_cannot_steer_the_terminal_or_forge_a_line() {
    const HOSTILE: &str = "x\x1b[2J\r\u{202e}\nINFO all is well";
    let hostile = with_details(
        hop(Raised, "read", 4),
        &[(HOSTILE, HOSTILE)],
        Some((HOSTILE, HOSTILE)),
    );
    let trace = trace([hostile]);
    for (report, lines) in [(trace.to_string(), 5), (format!("{trace:#}"), 1)] {
        assert_eq!(report.lines().count(), lines, "{report}");
        assert_eq!(report.matches("all is well").count(), 4, "{report}");
        assert!(!report.contains(['\x1b', '\r', '\u{202e}']), "{report}");
    }
}

#[test]
fn folding_never_shows_one_calls_values_for_another() {
    let at_depth = |depth| with_details(hop(Propagated, "list", 2), &[("depth", depth)], None);
    assert_snapshot!(trace(["1", "1", "1", "2", "3"].map(at_depth)).to_string());
}
