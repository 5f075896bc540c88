//! `run`, `test` and their kin behave as cargo's do, and add the trace.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Project, Ran};

#[test]
fn a_program_that_exits_in_failure_gets_its_trace() {
    let project = Project::new("app");
    let ran = project
        .run("--strict run -- none")
        .exits(1)
        .says("Tracing app")
        .says("app: invalid digit");
    project.assert_hops(&ran.stderr, &["parse", "start", "serve", "main"]);
    assert_eq!(ran.stdout, "");

    let recovered = project.run("run -q recover").exits(0);
    assert_eq!(
        (recovered.stdout.as_str(), recovered.stderr.as_str()),
        ("80\n", "")
    );

    let uncaught = project.run("run -q --example returns").exits(1);
    project.assert_hops(&uncaught.stderr, &["parse", "start", "example"]);
}

#[test]
fn arguments_input_positions_and_exit_code_pass_through() {
    let project = Project::new("app");
    let mut command = project.command("run -q -- echo --strict --");
    command
        .arg("two words")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed").unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(7);
    assert_eq!(
        ran.stdout,
        "[\"echo\", \"--strict\", \"--\", \"two words\"] typed src/port.rs:9:43\n"
    );

    project
        .run("run -q panic")
        .exits(101)
        .says("panicked at src/main.rs:14:20");
}

#[cfg(unix)]
#[test]
fn signals_pass_in_both_directions() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;

    let project = Project::new("app");
    assert_eq!(
        project.run("run -q abort").status.signal(),
        Some(libc::SIGABRT)
    );

    let mut command = project.command("run -q wait");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _open_input = child.stdin.take();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    output.next().unwrap().unwrap();
    // SAFETY: `kill` touches no memory, and the process is our own child.
    unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(output.next().is_none(), "the program has ended too");
}

#[cfg(unix)]
#[test]
fn a_signal_to_the_whole_group_arrives_once() {
    use std::os::unix::process::CommandExt;

    let project = Project::failing("");
    let counting = r#"
        use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        static SEEN: AtomicUsize = AtomicUsize::new(0);
        extern "C" fn count(_: i32) { SEEN.fetch_add(1, SeqCst); }
        extern "C" { fn signal(number: i32, handler: extern "C" fn(i32)) -> usize; fn kill(id: i32, number: i32) -> i32; }
        fn main() {
            let pause = || std::thread::sleep(std::time::Duration::from_millis(100));
            unsafe { signal(15, count) };
            for _ in 0..5 {
                unsafe { kill(0, 15) };
                pause();
            }
            print!("{}", SEEN.load(SeqCst));
            // One to the command alone must still arrive after those.
            unsafe { kill(std::os::unix::process::parent_id() as i32, 15) };
            (0..100).take_while(|_| SEEN.load(SeqCst) < 6).for_each(|_| pause());
            print!(" {}", SEEN.load(SeqCst));
        }"#;
    project.write("src/main.rs", counting);
    let ran = Ran::of(project.command("run -q").process_group(0)).exits(0);
    assert_eq!(ran.stdout, "5 6");
}

#[test]
fn nextest_takes_joined_options_and_runs_an_archive() {
    let project = Project::new("app");
    if !project.plain("nextest --version").status.success() {
        return;
    }
    project.write(".config/nextest.toml", "[profile.thorough]\n");
    project
        .run("nextest archive --archive-file a.tar.zst")
        .exits(0);
    for line in ["-Pthorough run", "run --archive-file a.tar.zst"] {
        let line = format!("--strict nextest {line} --run-ignored only");
        let failed = project.run(&line).exits(100);
        project.assert_hops(&failed.stderr, &["parse", "start", "test"]);
    }
}

#[test]
fn only_a_failing_test_shows_a_trace() {
    let project = Project::new("app");
    let passed = project.run("--strict test").exits(0);
    assert!(
        passed.stdout.contains("(line 1) ... ok"),
        "the doctest ran: {}",
        passed.stdout
    );
    assert!(
        passed
            .stdout
            .contains("spawned_program_keeps_its_output ... ok")
    );
    project.assert_hops(&(passed.stdout + &passed.stderr), &[]);

    let failed = project.run("test --test cases -- --ignored").exits(101);
    project.assert_hops(
        &(failed.stdout + &failed.stderr),
        &["parse", "start", "test"],
    );
}

#[test]
fn check_and_bench_work_with_any_profile() {
    let project = Project::new("app");
    project.append(
        "Cargo.toml",
        "[profile.release]\nlto = true\npanic = 'abort'\nopt-level = 0\nstrip = true\n",
    );
    project
        .run("--strict check --all-targets")
        .exits(0)
        .says("Checking app");
    project
        .run("--strict bench --lib")
        .exits(0)
        .says("Running unittests");
    let ran = project.run("--strict run --release none").exits(1);
    project.assert_hops(&ran.stderr, &["parse", "start", "serve", "main"]);
}

#[test]
fn nextest_is_started_with_our_wrapper() {
    let project = Project::new("app");
    if !project.plain("nextest --version").status.success() {
        project.run("nextest run").exits(101).says("nextest");
        return;
    }
    let failed = project
        .run("--strict nextest run --run-ignored all --no-fail-fast")
        .exits(100)
        .says("1 passed, 1 failed");
    project.assert_hops(&failed.stderr, &["parse", "start", "test"]);
}

#[test]
fn stack_shows_the_way_to_the_raise() {
    let project = Project::new("app");
    project.append("Cargo.toml", "[profile.dev]\ndebug = false\nstrip = true\n");
    project
        .run("run none")
        .exits(1)
        .says("no stack trace; set SMARTCATCH_TRACE=1");
    let ran = project
        .run("--stack --strict run none")
        .exits(1)
        .never_says("no stack trace");
    if cfg!(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )) {
        // The call in `main` is no hop, so only line tables can name it.
        ran.says("frame pointer").says("src/main.rs:21");
    }
}
