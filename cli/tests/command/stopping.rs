//! A build that is stopped damages nothing.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use crate::support::{FAILING_HOPS, Project, Ran};

/// Runs `script` in place of the first traced compiler call, before the compiler.
fn once(project: &Project, script: &str) {
    project.install_wrapper(&format!(
        "case \"$*\" in *__smartcatch=*) if mkdir \"$0.once\" 2>/dev/null; then {script}; fi;; esac"
    ));
}

#[test]
fn a_killed_build_leaves_no_links_and_nothing_broken() {
    let project = Project::failing("");
    once(&project, "kill -KILL 0");
    let killed = Ran::of(project.command("build").process_group(0));
    assert_eq!(killed.status.signal(), Some(libc::SIGKILL));
    let mut find = Command::new("find");
    let links = Ran::of(find.arg(project.path("target")).args(["-type", "l"]));
    assert_eq!(links.exits(0).stdout, "");

    let before = project.files();
    let ran = project.run("--strict run").exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
    assert_eq!(project.files(), before);
}

#[test]
fn an_interrupted_compiler_is_no_reason_to_leave_code_untraced() {
    let project = Project::failing("");
    once(&project, "kill -INT $$");
    let ran = project.run("--strict run").exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
}

#[test]
fn the_next_build_waits_for_a_compiler_that_cargo_left_running() {
    let project = Project::failing("");
    // The script's parent is the command as a wrapper, and its parent is cargo.
    let stop_cargo = "kill -TERM $(ps -o ppid= -p $PPID)";
    once(
        &project,
        &format!("{stop_cargo}; sleep 3; \"$@\" 2>/dev/null && touch \"$0.done\"; exit"),
    );
    assert_eq!(project.run("build").status.signal(), Some(libc::SIGTERM));
    let ran = project.run("--strict run").exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
    assert!(project.path("wrapper.done").exists());
}
