//! Headings, values and certainty are claims too.

use crate::support::{Project, Ran};

/// One build plays all the scenes of the fixture.
#[test]
fn a_report_claims_only_what_is_true_of_its_own_error() {
    let project = Project::new("claims");
    project.run("--strict --values build").exits(0);
    let play = |scene: &str, level: &str| {
        let mut program = project.isolated(project.path("target/smartcatch/debug/claims"));
        Ran::of(program.arg(scene).env("SMARTCATCH_REPORT", level))
    };
    let is_certain = |ran: &Ran| {
        !["inferred", "ambiguous"]
            .iter()
            .any(|word| ran.stderr.contains(word))
    };

    let ran = play("through-dependency", "logged").exits(0);
    project.assert_hops(&ran.stderr, &["avatar", "page", "back"]);
    assert!(is_certain(&ran), "{}", ran.stderr);

    let ran = play("logged-as-self", "logged").says("\"first-user.png\"");
    project.assert_hops(&ran.exits(0).stderr, &["avatar", "page"]);

    let ran = play("next-request", "logged").exits(0);
    let (_, next) = ran.stderr.split_once("next request").unwrap();
    project.assert_hops(next, &[]);
    assert!(
        !next.contains("first-user") && !next.contains("errors took"),
        "{next}"
    );

    let ran = play("taken-apart", "logged").says("printed or logged");
    project.assert_hops(&ran.exits(0).stderr, &["avatar", "page", "whole"]);

    assert_eq!(play("detached", "logged").exits(0).stderr, "");
    project.assert_hops(
        &play("detached", "all").exits(0).stderr,
        &["avatar", "upload"],
    );

    let ran = play("panic-in-a-handler", "logged").says("being handled when the thread panicked");
    project.assert_hops(&ran.exits(101).stderr, &["avatar", "upload", "handler"]);
    play("panic-beside-a-handler", "logged")
        .exits(101)
        .says("another task")
        .never_says("being handled");

    let ran = play("replaced-behind-dyn", "logged")
        .exits(0)
        .says("error trace");
    assert!(
        !is_certain(&ran) || !ran.stderr.contains("claims::upload"),
        "{}",
        ran.stderr
    );

    play("worker-that-ends-well", "logged")
        .exits(1)
        .says("found 0")
        .never_says("ended a thread");

    assert_eq!(
        play("position-of-a-search", "logged").stderr,
        "belongs at 1\n"
    );
    assert_eq!(play("shadowed-name", "logged").stderr, "[2] none\n");

    let ran = play("refused-downcast", "logged");
    project.assert_hops(&ran.stderr, &["avatar", "refused"]);
    play("copied-from-a-cache", "logged").says("] (inferred)\n    | Ok(get(2)?)");
    play("joined", "logged")
        .says("ambiguous")
        .never_says("no traced code took");

    let ran = play("list-of-errors", "logged").exits(0);
    project.assert_hops(&ran.stderr, &["avatar", "folder"]);
}
