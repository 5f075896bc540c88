//! What the cached runtime borrows from the command, and what happens before it is built.

use crate::support::{Project, Ran};

#[test]
fn relayed_tokens_keep_their_meaning() {
    let project = Project::new("tokens");
    let plain = project.plain("run").exits(1);
    let traced = project.run("--strict run").exits(1);
    assert_eq!(traced.stdout, plain.stdout);
    project.assert_hops(&traced.stderr, &["parse", "macro", "main"]);
}

#[test]
fn a_mistake_in_cargos_arguments_shows_before_the_runtime_is_built() {
    let project = Project::new("app");
    for line in ["run --relaese", "run --bin absent", "test --profile absent"] {
        let plain = project.plain(line);
        let traced = Ran::of(
            project
                .command(line)
                .env("XDG_CACHE_HOME", project.path("cache")),
        );
        // Either may first say that it waits for a lock.
        let error = &plain.stderr[plain.stderr.find("error: ").unwrap()..];
        let code = plain.status.code().unwrap();
        traced.exits(code).says(error).never_says("Preparing");
    }
}

#[test]
fn run_and_profile_share_a_build() {
    let project = Project::new("app");
    project.run("run --no-values none").exits(1);
    if cfg!(unix) {
        let profiled = project.run("profile none").exits(1).says("Profile: ");
        assert!(profiled.never_says("Preparing").compiled().is_empty());
    }
}

#[test]
fn a_program_built_without_stacks_can_still_show_one() {
    let project = Project::new("tokens");
    project.run("build").exits(0);
    let mut program = std::process::Command::new(project.path("target/smartcatch/debug/tokens"));
    Ran::of(program.env("SMARTCATCH_TRACE", "1"))
        .exits(1)
        .says("native stack, innermost first")
        .says(": tokens::hygienic\n")
        .says(" runtime frames folded");
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_step_is_named_on_a_terminal_even_under_quiet() {
    use std::fs::File;
    use std::io::Read as _;
    use std::os::fd::FromRawFd as _;
    use std::ptr::{null, null_mut};

    let project = Project::new("app");
    // The step is announced, and then fails at once.
    let refuse_runtime = "case \"$*\" in *-Cmetadata=smartcatch*) exit 1;; esac";
    project.install_wrapper(refuse_runtime);
    let check = || {
        let mut command = project.command("--strict check -q");
        command.env("XDG_CACHE_HOME", project.path("cache"));
        command.env_remove("RUSTC_WRAPPER");
        command
    };
    Ran::of(&mut check()).exits(101).never_says("Preparing");

    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the call only fills in two new descriptors, which the files then own.
    let (mut screen, terminal) = unsafe {
        assert_eq!(
            libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()),
            0
        );
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    Ran::of(check().stderr(terminal)).exits(101);
    let mut shown = [0; 128];
    let len = screen.read(&mut shown).unwrap();
    let shown = String::from_utf8_lossy(&shown[..len]);
    assert!(shown.contains("Preparing"), "{shown}");
}
