//! `sites`, `explain`, `expand` and `--help`.

use crate::support::Project;

#[test]
fn every_code_in_a_report_is_listed_and_explained() {
    let project = Project::new("app");
    let report = project.run("run none").exits(1).stderr;
    let sites = project.run("sites").exits(0).stdout;
    let codes: Vec<&str> = report
        .match_indices("SC-")
        .map(|(start, _)| &report[start..start + 9])
        .collect();
    assert!(codes.len() >= 4, "{report}");
    for code in codes {
        let site = sites
            .lines()
            .find(|line| line.starts_with(code))
            .unwrap_or_else(|| panic!("no {code} in:\n{sites}"));
        let [_, place, function, _] = site.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{site}")
        };
        assert!(
            report.contains(place) && function.starts_with("app::"),
            "{site} against:\n{report}"
        );
        let explained = project
            .run(&format!("explain {}", code.to_lowercase()))
            .exits(0)
            .stdout;
        assert!(
            explained.starts_with(site) && explained.lines().count() >= 2,
            "{explained}"
        );
    }
}

#[test]
fn sites_follow_skips_and_deps() {
    let project = Project::new("options");
    let mut listed = project.hops(&project.run("sites").exits(0).stdout);
    listed.sort();
    assert_eq!(listed, ["direct", "generated", "kept", "main"]);

    let outside = project
        .run("--deps=outside sites -p outside")
        .exits(0)
        .stdout;
    project.assert_hops(&outside, &["outside"]);
    let explained = project
        .run(&format!("explain {}", &outside[..9]))
        .exits(0)
        .stdout;
    assert!(explained.contains("Err(error) //~ outside"), "{explained}");
}

#[test]
fn explain_lists_every_match_or_says_that_there_is_none() {
    let project = Project::new("app");
    project
        .run("explain SC-000000")
        .exits(101)
        .says("no site")
        .says("macro");
    project
        .run("explain nonsense")
        .exits(101)
        .says("\"nonsense\" is not a site code");

    let twin = "fn twin() -> Result<(), ()> { Err(()) }\n";
    project.append(
        "src/port.rs",
        &format!("#[cfg(unix)]\n{twin}#[cfg(windows)]\n{twin}"),
    );
    let sites = project.run("sites").exits(0).stdout;
    let site = sites.lines().find(|site| site.contains("::twin")).unwrap();
    let explained = project
        .run(&format!("explain {}", &site[..9]))
        .exits(0)
        .says("2 sites share");
    assert_eq!(explained.stdout.matches(twin).count(), 2);
}

#[test]
fn expand_shows_one_item_or_all() {
    let project = Project::new("options");
    let one = project.run("expand generated::step").exits(0).stdout;
    assert!(
        one.starts_with("// src/generated.rs:1\npub fn step(")
            && one.contains("__private")
            && !one.contains("fn main"),
        "{one}"
    );
    let method = project.run("expand Steps::arm").exits(0).stdout;
    assert!(
        method.contains("fn arm(") && !method.contains("fn statement("),
        "{method}"
    );
    let all = project.run("expand").exits(0).stdout;
    assert!(all.contains("mod generated;") && all.contains("fn main") && all.contains("fn step"));
    assert!(project.run("--values expand").exits(0).stdout.len() > all.len());
    project.run("expand absent").exits(101).says("`absent`");
}

#[test]
fn help_has_examples_and_cargo_keeps_its_own() {
    let project = Project::new("app");
    assert!(project.run("--help").exits(0).stdout.contains("Examples:"));
    assert_eq!(
        project.run("run --help").exits(0).stdout,
        project.plain("run --help").stdout
    );
}
