//! Every form of the profile, from paths that are built by hand.

use insta::assert_snapshot;
use smartcatch::__private::SiteCode;
use smartcatch::__private::profile::{Counts, Ending, Fate, Place};

use super::advice::advise;
use super::summary::Summary;
use super::{flame, json, table};

fn place(file: &str, function: &str, line: u32) -> Place {
    let code = SiteCode::new("app", function, line);
    Place {
        file: file.to_owned(),
        line: line.into(),
        column: 5,
        function: function.to_owned(),
        code,
    }
}

fn path(count: u64, fate: Fate, error_type: &str, places: &[&Place]) -> Ending {
    let places = places.iter().copied().cloned().collect();
    Ending {
        count,
        fate,
        places,
        error_type: error_type.to_owned(),
        inferred: false,
        shortened: false,
        unconfirmed: false,
        left_as: None,
        fetched_as: None,
    }
}

fn summary(endings: Vec<Ending>) -> Summary {
    Summary::new(Counts {
        started: true,
        filtered: 0,
        lost: 0,
        endings,
    })
}

fn mixed() -> Summary {
    let (expect, attempt) = (
        place("src/parse.rs", "app::expect", 10),
        place("src/parse.rs", "app::attempt", 20),
    );
    let (read, main) = (
        place(
            "/cargo/registry/src/index/net-1.0.0/src/lib.rs",
            "net::read",
            30,
        ),
        place("src/main.rs", "app::main", 40),
    );
    let endings = vec![
        path(
            1_000_000,
            Fate::Caught,
            "app::Backtrack",
            &[&expect, &attempt],
        ),
        path(
            200_500,
            Fate::Caught,
            "app::Backtrack",
            &[&expect, &attempt],
        ),
        path(
            1,
            Fate::Uncaught,
            "app::Backtrack",
            &[&expect, &attempt, &main],
        ),
        Ending {
            inferred: true,
            shortened: true,
            ..path(
                400_000,
                Fate::Discarded,
                "std::io::error::Error",
                &[&read, &main],
            )
        },
        path(7, Fate::Untraced, "", &[&attempt]),
    ];
    Summary {
        filtered: 12,
        lost: 1,
        ..summary(endings)
    }
}

fn plain_table(summary: &Summary) -> String {
    anstream::adapter::strip_str(&table::render(summary)).to_string()
}

#[test]
fn the_table_has_totals_origins_ends_and_advice() {
    assert_snapshot!(plain_table(&mixed()));
}

#[test]
fn rows_beyond_the_first_ten_are_added_up() {
    let one = |line: u32| {
        path(
            line.into(),
            Fate::Discarded,
            "",
            &[&place("src/a.rs", "app::f", line)],
        )
    };
    assert_snapshot!(plain_table(&summary((1..=13).map(one).collect())));
}

#[test]
fn json_version_1() {
    assert_snapshot!(String::from_utf8(json::render(&mixed()).unwrap()).unwrap());
}

#[test]
fn flames_stand_on_their_fate() {
    assert_snapshot!(
        mixed()
            .paths
            .iter()
            .map(flame::stack)
            .collect::<Vec<_>>()
            .join("\n")
    );
}

#[test]
fn a_run_without_errors_has_every_form() {
    let nothing = summary(Vec::new());
    assert_eq!(plain_table(&nothing), "Profile: no errors\n");
    assert!(flame::render(&nothing).unwrap().starts_with(b"<svg"));
    let json: serde_json::Value = serde_json::from_slice(&json::render(&nothing).unwrap()).unwrap();
    assert_eq!(json["counts"]["errors"], 0);
}

#[test]
fn names_stay_text() {
    let odd = place(
        "src/<script>&\x1b[2J\n.rs",
        "app::<[u8; 4] as Tr>::größe",
        1,
    );
    let summary = summary(vec![path(3, Fate::Caught, "", &[&odd])]);
    assert!(!table::render(&summary).contains("\x1b[2J"));
    let svg = String::from_utf8(flame::render(&summary).unwrap()).unwrap();
    assert!(svg.contains(
        "&lt;[u8, 4] as Tr&gt;::größe (&lt;script&gt;&amp;\u{fffd}[2J\u{fffd}.rs:1) (3 errors"
    ));
}

#[test]
fn advice_is_only_for_hot_and_handled_errors_and_names_a_usable_type() {
    let filters = |count, fate, error_type| {
        let summary = summary(vec![path(
            count,
            fate,
            error_type,
            &[&place("src/a.rs", "app::f", 1)],
        )]);
        advise(&summary)
            .into_iter()
            .map(|advice| advice.filter)
            .collect::<Vec<_>>()
    };
    assert_eq!(filters(999, Fate::Caught, "app::E"), []);
    assert_eq!(filters(5000, Fate::Untraced, "app::E"), []);
    let parse = filters(5000, Fate::Discarded, "core::num::error::ParseIntError");
    assert_eq!(
        parse,
        [Some("|_: &std::num::ParseIntError| true".to_owned())]
    );
    for name in [
        "alloc::string::String",
        "anyhow::Error",
        "nom::Err<()>",
        "()",
        "u8",
        "",
    ] {
        assert_eq!(filters(5000, Fate::Caught, name), [None], "{name}");
    }
}

/// `count` errors at `line` that were fetched and left as the given types.
fn leg(count: u64, line: u32, fetched_as: Option<&str>, left_as: Option<&str>) -> Ending {
    let fate = left_as.map_or(Fate::Caught, |_| Fate::Untraced);
    Ending {
        fetched_as: fetched_as.map(str::to_owned),
        left_as: left_as.map(str::to_owned),
        ..path(count, fate, "", &[&place("src/a.rs", "app::f", line)])
    }
}

fn sent(count: u64, line: u32, error_type: &str) -> Ending {
    leg(count, line, None, Some(error_type))
}

fn fetched(count: u64, line: u32, error_type: &str) -> Ending {
    leg(count, line, Some(error_type), None)
}

/// Each path's count and lines, and how many errors are unmatched.
fn settled(legs: Vec<Ending>) -> (Vec<(u64, Vec<u64>)>, u64) {
    let summary = summary(legs);
    let lines = |path: &Ending| {
        assert_eq!(path.inferred, path.places.len() > 1);
        (path.count, path.places.iter().map(|at| at.line).collect())
    };
    let paths = summary.paths.iter().map(lines).collect();
    (paths, summary.unmatched.total())
}

#[test]
fn a_fetched_error_continues_the_only_path_that_can_have_sent_it() {
    assert_eq!(
        settled(vec![sent(5, 1, "E"), sent(3, 2, ""), fetched(8, 3, "E")]),
        (vec![(5, vec![1, 3]), (3, vec![2, 3])], 0)
    );
    assert_eq!(
        settled(vec![
            sent(9, 1, "E"),
            fetched(5, 2, "E"),
            fetched(3, 3, "E")
        ]),
        (vec![(5, vec![1, 2]), (3, vec![1, 3]), (1, vec![1])], 0)
    );
    let converted = leg(4, 2, Some("E"), Some("F"));
    assert_eq!(
        settled(vec![fetched(4, 3, "F"), converted, sent(4, 1, "E")]),
        (vec![(4, vec![1, 2, 3])], 0)
    );
}

#[test]
fn a_fetched_error_that_nothing_can_have_sent_is_new() {
    assert_eq!(
        settled(vec![sent(2, 1, "E"), leg(7, 2, Some("F"), Some("F"))]),
        (vec![(7, vec![2]), (2, vec![1])], 0)
    );
}

#[test]
fn fetched_errors_that_could_be_paired_in_several_ways_are_kept_apart() {
    let crossed = || {
        vec![
            sent(4, 1, "E"),
            sent(3, 2, "E"),
            fetched(5, 3, "E"),
            fetched(2, 4, "E"),
        ]
    };
    assert_eq!(settled(crossed()), (vec![(4, vec![1]), (3, vec![2])], 7));
    let table = plain_table(&summary(crossed()));
    assert!(table.starts_with("Profile: 7 errors"), "{table}");
    assert!(
        table.contains("Not counted: 7 errors from a channel"),
        "{table}"
    );
    let (_, ends) = table.split_once("Where the unmatched ones end").unwrap();
    assert!(
        ends.contains("a.rs:3:5") && ends.contains("a.rs:4:5"),
        "{table}"
    );

    let relay = |line| leg(6, line, Some("E"), Some("E"));
    assert_eq!(
        settled(vec![
            fetched(6, 4, "E"),
            relay(3),
            relay(2),
            sent(6, 1, "E")
        ]),
        (vec![(6, vec![1])], 18)
    );
    assert_eq!(
        settled(vec![sent(2, 1, "E"), fetched(9, 2, "")]),
        (vec![(7, vec![2]), (2, vec![1])], 2)
    );
}
