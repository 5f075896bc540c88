//! The values of a failed call, and the secrets among them.

use std::process::Command;

use crate::support::{Project, Ran};

/// No value is spelled in the source, which reports quote.
const LOGIN: &str = r#"
fn log_in(_: &str, _: &str, _: u32, _: u16) -> Result<(), ()> {
    Err(())
}

fn main() -> Result<(), ()> {
    let url = format!("db://app:hunter{}@db-{}.example/shop?page=2&token=t{}", 22, 5, 44);
    let password = format!("sesame{}", 33);
    let (seat, port) = (4000 + 711, 5000 + 432);
    log_in(&url, &password, seat, port)?;
    Ok(())
}
"#;

fn project(main: &str) -> Project {
    let project = Project::failing("");
    project.write("src/main.rs", main);
    project
}

#[test]
fn run_shows_values_and_build_does_not_unless_told_otherwise() {
    let project = project(LOGIN);
    project.run("--strict run -q").exits(1).says("= port: 5432");
    let without = project.run("--strict run --no-values -q").exits(1);
    without.says("error trace").never_says("5432");

    let built = |line: &str| {
        project.run(line).exits(0);
        let program = project.path("target/smartcatch/debug/app");
        Ran::of(&mut Command::new(program)).exits(1)
    };
    built("build").says("error trace").never_says("5432");
    built("build --values").says("= port: 5432");
}

#[test]
fn secrets_are_hidden_by_name_in_urls_and_by_configuration() {
    let project = project(LOGIN);
    project
        .run("--strict run -q")
        .says("password: hidden")
        .says("\"db://hidden@db-5.example/shop?hidden\"")
        .says("= seat: 4711")
        .never_says("hunter22")
        .never_says("sesame33")
        .never_says("t44");
    project.append(
        "Cargo.toml",
        "[package.metadata.smartcatch]\nsecrets = ['seat']\n",
    );
    project
        .run("--strict run -q")
        .says("= seat: hidden")
        .says("= port: 5432")
        .never_says("4711");
}

#[test]
fn paths_are_always_shown_and_other_text_as_the_environment_allows() {
    let main = r#"
        struct Job { line: String }
        fn store(_: &str, _: &std::path::Path, _: &str, _: &[u8]) -> Result<(), ()> { Err(()) }
        impl Job {
            fn run(&self) -> Result<(), ()> { self.line.parse::<u8>().map(drop).map_err(drop) }
        }
        fn main() {
            let (name, line) = (format!("absent-{}/a", 1), format!("free {}", 2));
            if let Err(error) = std::fs::write(&name, &line) { eprintln!("{error}") }
            let (token_file, secrets) = (format!("login-{}", 3), format!("vault-{}", 4));
            let (secrets, page) = (std::path::PathBuf::from(secrets), format!("a\nb{}", 5));
            let bytes = format!("raw{}", 6).into_bytes();
            if let Err(error) = store(&token_file, &secrets, &page, &bytes) { eprintln!("{error:?}") }
            if let Err(error) = (Job { line }).run() { eprintln!("{error:?}") }
        }"#;
    let project = project(main);
    let run = |variables: &[(&str, &str)]| {
        let ran = Ran::of(project.command("--strict run -q").envs(variables.to_vec()));
        ran.says("absent-1/a").says("login-3").says("vault-4")
    };
    run(&[])
        .says("= self.line: \"free 2\"")
        .says("= &page: <str, 4 bytes>")
        .says("= &bytes: <[u8], 4 bytes>");
    run(&[("CI", "true")]).never_says("free 2");
    run(&[("DEPLOY_KEY", "free 2")]).never_says("free 2");
    run(&[("CI", "true"), ("SMARTCATCH_VALUES", "full")])
        .says("free 2")
        .says(r"a\nb5")
        .says("raw6");
}

#[test]
fn a_block_around_a_call_draws_no_lint_for_the_next_edition() {
    let main = r#"
        use std::io::Read;
        fn size(path: &str) -> std::io::Result<()> {
            match std::fs::File::open(path)?.read(&mut [0]) {
                Ok(size) => println!("{size}"),
                Err(error) => eprintln!("{error}"),
            }
            Ok(())
        }
        fn main() -> std::io::Result<()> { size("absent") }"#;
    let project = project("");
    for level in ["warn", "forbid"] {
        project.write(
            "src/main.rs",
            format!("#![{level}(tail_expr_drop_order)]{main}"),
        );
        let ran = project.run("--strict run").exits(1);
        ran.never_says("warning").says("= path: \"absent\"");
    }
}

#[test]
fn a_replaced_error_keeps_its_type_and_text() {
    let main = r#"
        fn main() -> Result<(), ()> {
            "x".parse::<u8>().map_err(|_| ())?;
            Ok(())
        }"#;
    let ran = project(main).run("--strict run -q").exits(1);
    ran.says("ParseIntError: invalid digit found in string");
}

#[test]
fn a_secret_stays_hidden_under_another_name() {
    let main = r#"
        #![allow(dead_code)]
        #![deny(warnings)]
        #[expect(unused_variables)]
        fn stub(password: &str) {}
        fn other_stub(#[expect(unused_variables)] token: &str, #[cfg(any())] pin: u8) {}
        type Outcome = Result<(), ()>;
        struct Login { password: String }
        struct Client { token: String }
        fn send(_: &str) -> Outcome { Err(()) }
        fn passes(password: &str) -> Outcome { send(password) }
        fn tests(_: u16, password: String) -> Outcome { if password.len() < 99 { Err(()) } else { Ok(()) } }
        fn renames(input: &str) -> Outcome { let word = input.trim(); let password = word; password.find('?').map(drop).ok_or(()) }
        fn splits(input: &str) -> Outcome { match input.split_once('-') { Some((_, _password)) => Err(()), None => Ok(()) } }
        fn stores(input: &str) -> Outcome { let _login = Login { password: input.to_owned() }; Err(()) }
        fn sets(client: &mut Client, input: &str) -> Outcome { client.token = input.into(); Err(()) }
        fn is_right(password: &str) -> bool { password.is_empty() }
        fn asks(input: &str) -> Outcome { if is_right(input) { Ok(()) } else { Err(()) } }
        fn verify(password: &[u8]) -> Outcome { if password.is_empty() { Ok(()) } else { Err(()) } }
        fn as_bytes(input: &str) -> Outcome { verify(input.as_bytes()) }
        fn user(password: &str) -> Option<usize> { password.find('?') }
        fn finds(input: &str) -> Option<usize> { user(input) }
        fn unlock(pin: u32) -> Outcome { if pin > 0 { Err(()) } else { Ok(()) } }
        async fn waits(password: String) -> Outcome { drop(password); std::future::ready(()).await; Err(()) }
        async fn awaits(input: &str) -> Outcome { waits(input.to_owned()).await }
        fn run(way: &str) -> Outcome {
            let (line, port, number) = (format!("open-sesame{}", 33), 5000 + 432, 4000 + 711);
            match way {
                "passes" => passes(&line),
                "tests" => tests(port, line),
                "renames" => renames(&line),
                "splits" => splits(&line),
                "stores" => stores(&line),
                "sets" => sets(&mut Client { token: String::new() }, &line),
                "asks" => asks(&line),
                "bytes" => as_bytes(&line),
                "none" => finds(&line).map(drop).ok_or(()),
                "number" => unlock(number),
                "closure" => { let check = |password: &str| password.find('?').map(drop).ok_or(()); check(&line) }
                "local" => { let text = format!("{line}!"); let _password = text.trim(); send(&text) }
                _ => {
                    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
                    let polled = std::future::Future::poll(std::pin::pin!(awaits(&line)), &mut context);
                    let std::task::Poll::Ready(outcome) = polled else { panic!() };
                    outcome
                }
            }
        }
        fn main() {
            for way in std::env::args().skip(1) {
                if let Err(error) = run(&way) { eprintln!("{error:?}") }
            }
        }"#;
    let project = project(main);
    project.run("--strict build --values").exits(0);
    let ways = "passes tests renames splits stores sets asks bytes none number closure local async";
    for way in ways.split(' ') {
        let mut program = project.isolated(project.path("target/smartcatch/debug/app"));
        let ran = Ran::of(program.arg(way).env("SMARTCATCH_REPORT", "logged"));
        let ran = ran.says(": hidden").says(&format!("= &way: \"{way}\""));
        assert_eq!(ran.stderr.contains("= port: 5432"), way == "tests");
        ran.never_says("sesame33").never_says("4711");
    }
}

#[test]
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn a_consumed_file_is_not_taken_for_the_next_with_its_descriptor() {
    let main = r#"
        use std::fs::File;
        trait Finish: Sized {
            fn write_and_close(self) -> Result<(), File> {
                drop(self);
                Err(File::open("Cargo.lock").unwrap())
            }
        }
        impl Finish for File {}
        fn main() {
            let file = File::open("Cargo.toml").unwrap();
            if let Err(_next) = file.write_and_close() { panic!() }
        }"#;
    let ran = project(main).run("--strict run -q").exits(101);
    ran.says("/Cargo.toml\"").never_says("/Cargo.lock");
}

#[test]
fn equal_errors_that_were_stored_never_show_each_others_values() {
    let main = r#"
        fn open(folder: &str, number: u32) -> std::io::Result<Vec<u8>> {
            std::fs::read(format!("{folder}/part-{number}"))
        }
        fn main() {
            let (folder, mut errors) = (format!("absent{}", 9), Vec::new());
            for number in 1..4 {
                if let Err(error) = open(&folder, number) { errors.push(error) }
            }
            for error in &errors { eprintln!("{error}") }
        }"#;
    project(main)
        .run("--strict run -q")
        .says("= &folder: \"absent9\"")
        .says("= number: missing")
        .says("3 errors took the path")
        .never_says("absent9/part");
}

#[test]
fn an_error_that_became_a_none_is_listed_as_earlier() {
    let main = r#"
        macro_rules! bail { () => { return Err(()) } }
        fn port(text: &str) -> Option<u16> { text.parse().ok() }
        fn main() -> Result<(), ()> {
            let way = std::env::args().nth(1).unwrap();
            match way.as_str() {
                "arm" => match port(&way) { Some(_) => {} None => bail!() },
                "else" => { let Some(_) = port(&way) else { return Err(()) }; }
                _ => { port(&way); let Some(_) = way.find('?') else { return Err(()) }; }
            }
            Ok(())
        }"#;
    let project = project(main);
    let run = |way| project.run(&format!("--strict run -q -- {way}")).exits(1);
    for way in ["arm", "else", "unrelated"] {
        run(way)
            .says("earlier: ")
            .says("invalid digit")
            .never_says("inferred");
    }
}

#[test]
fn a_command_shows_its_program_whatever_its_arguments_are() {
    let main = r#"
        fn main() -> std::io::Result<()> {
            let password = "p";
            std::process::Command::new(format!("absent-{}", 7))
                .arg(password)
                .output()
                .map(drop)
        }"#;
    let ran = project(main).run("--strict run -q").exits(1);
    ran.says("\"absent-7\"").says("| .output()");
}

#[test]
fn a_host_and_its_port_are_shown_as_a_pair() {
    let main = r#"
        fn refuse(_: impl std::net::ToSocketAddrs) -> Result<(), ()> {
            Err(())
        }
        fn connect(address: (String, u16)) -> Result<(), ()> {
            let loopback = std::net::Ipv4Addr::LOCALHOST;
            refuse((loopback, address.1 + 1))
        }
        fn main() -> Result<(), ()> {
            let host = format!("db-{}", 5);
            connect((host, 80))
        }"#;
    let ran = project(main).run("--strict run -q").exits(1);
    ran.says("= (loopback, address.1 + 1): 127.0.0.1:81")
        .says("= (host, 80): (\"db-5\", 80)");
}

#[test]
fn fields_working_folders_and_open_files_are_shown_once_and_no_deref_runs() {
    let main = r#"
        use std::io::{BufReader, Read, Write};
        struct Job { from: String, to: String }
        struct Loud(Job);
        impl std::ops::Deref for Loud {
            type Target = Job;
            fn deref(&self) -> &Job { println!("deref"); &self.0 }
        }
        fn copy(job: Job, _: bool, _: bool) -> std::io::Result<()> { std::fs::rename(job.from, job.to) }
        fn retry(job: Job, _: &str, force: bool) -> std::io::Result<()> { copy(job, force, !force) }
        fn fill(from: &mut dyn Read, into: &mut String) -> std::io::Result<()> {
            into.clear();
            from.read_exact(&mut [0; 9999])
        }
        macro_rules! job { () => { Job { from: format!("from-{}", 1), to: format!("to-{}", 2) } } }
        fn main() -> std::io::Result<()> {
            let (same, force) = (job!().to, true);
            if let Err(error) = retry(job!(), &same, force) { eprintln!("{error}") }
            let (shared, loud) = (&std::sync::Arc::new(Job { to: format!("port-{}", 3), ..job!() }), Loud(job!()));
            if let Err(error) = shared.to.parse::<u8>() { eprintln!("{error}") }
            if let Err(error) = loud.to.parse::<u8>() { eprintln!("{error}") }
            let mut command = std::process::Command::new("cargo");
            if let Err(error) = command.current_dir(format!("stage-{}", 4)).status() { eprintln!("{error}") }
            let (manifest, mut buffer) = (std::fs::File::open("Cargo.toml")?, format!("buffer-{}", 5));
            if let Err(error) = fill(&mut BufReader::new(&manifest), &mut buffer) { eprintln!("{error}") }
            let mut reader = BufReader::new(manifest);
            if let Err(error) = fill(&mut reader, &mut buffer) { eprintln!("{error}") }
            let mut lock = std::fs::File::open("Cargo.lock")?;
            writeln!(lock, "read-only")?;
            Ok(())
        }"#;
    let ran = project(main).run("--strict run -q").exits(1);
    assert_eq!(ran.stdout, "deref\n");
    assert_eq!(ran.stderr.matches("to-2").count(), 1, "{}", ran.stderr);
    let ran = ran
        .says("= job.from: \"from-1\"")
        .says("= force: true, !force: false")
        .says("= shared.to: \"port-3\"")
        .says("= working folder: \"stage-4\"")
        .never_says("buffer-5")
        .never_says("no values");
    if cfg!(unix) {
        ran.says("/Cargo.toml\"").says("/Cargo.lock\"");
    }
}

#[test]
fn a_build_without_values_says_how_to_get_them() {
    let main = "fn main() -> std::io::Result<()> { std::fs::read(\"absent\").map(drop) }";
    let ran = project(main).run("--strict run --no-values -q").exits(1);
    ran.says("no values; build with --values");
}

#[test]
fn a_none_shows_its_path_only_where_it_is_unwrapped_or_becomes_an_error() {
    let main = r#"use std::collections::HashMap;
        struct Table(HashMap<String, String>);
        impl Table {
            fn port(&self, name: &str) -> Option<&str> {
                let address = self.0.get(name)?;
                if address.is_empty() { return None }
                address.strip_prefix("db:")
            }
        }
        fn size(table: &Table, name: &str) -> Option<usize> { table.port(name).map(str::len) }
        fn deep(depth: u32) -> Option<()> { if depth == 0 { None } else { deep(depth - 1) } }
        macro_rules! give_up { () => { return None } }
        fn hidden(early: bool) -> Option<()> { if early { give_up!() } None }
        fn main() -> Result<(), u8> {
            let (way, empty) = (std::env::args().nth(1).unwrap(), String::from("empty"));
            let table = Table([(empty.clone(), String::new())].into());
            let stored = "x".parse::<u8>().map_err(|_| 7);
            (0..5000).for_each(|_| _ = size(&table, &empty));
            match &*way {
                "unwrap" => _ = size(&table, &way).unwrap(),
                "error" => _ = size(&table, &empty).ok_or(1)?,
                "direct" => _ = table.0.get(&way).ok_or(3)?,
                "deep" => deep(1000).unwrap(),
                "hidden" => { hidden(false); hidden(true).unwrap() }
                "else" => { let Some(_) = size(&table, &way) else { return Err(4) }; }
                "arm" => match table.0.get(&way) { Some(_) => {} None => return Err(5) },
                "kept" | "required" | "found" => later(&table, &way, &empty)?,
                _ => _ = stored?,
            }
            Ok(())
        }
        fn later(table: &Table, way: &str, empty: &str) -> Result<(), u8> {
            let (first, _) = (size(table, empty), 0);
            let size = size(table, way);
            let entry = table.0.get(way);
            let known = table.0.get(empty);
            (0..5000).for_each(|_| _ = table.port(empty));
            println!("{} {first:?} {size:?}", known.unwrap());
            match way {
                "kept" => _ = size.expect("a size"),
                "required" => _ = entry.ok_or(6)?,
                _ => _ = known.ok_or(7).and(Err::<(), u8>(8))?,
            }
            Ok(())
        }"#;
    let project = project(main);
    let run = |way: &str, lines: &[u32]| {
        let ran = project.run(&format!("--strict --report=all run -q -- {way}"));
        let hops = ran.stderr.split("returned None at src/main.rs:").skip(1);
        let mut found =
            Vec::from_iter(hops.map(|hop| hop.split(':').next().unwrap().parse::<u32>().unwrap()));
        found.dedup();
        assert_eq!(found, lines, "{}", ran.stderr);
        ran.never_says("inferred")
    };
    run("unwrap", &[5, 10])
        .says("smartcatch: None, unwrapped")
        .says("= name: \"unwrap\"");
    run("error", &[6, 10]).says("raised at src/main.rs:21:");
    run("direct", &[]).says("= &way: \"direct\"");
    run("deep", &[11])
        .says("hops evicted")
        .says("= depth - 1: 0");
    run("hidden", &[]);
    run("else", &[]).says("earlier: None from src/main.rs:5:47, name: \"else\"");
    run("arm", &[]).says("earlier: None from src/main.rs:26:32, &way: \"arm\"");
    run("kept", &[5, 10, 34])
        .says("= name: \"kept\"")
        .says("unwrapped at src/main.rs:40:");
    run("required", &[35])
        .says("= way: \"required\"")
        .says("raised at src/main.rs:41:");
    run("found", &[]).never_says("None");
    let stored = run("stored", &[])
        .says("invalid digit")
        .never_says("None")
        .never_says("evicted");

    let code = |ran: &Ran| ran.stderr.rsplit_once("[SC-").unwrap().1[..6].to_owned();
    assert_eq!(
        code(&stored),
        code(&project.run("run --no-values -q -- stored"))
    );
    let unwrapped = project.run("run -q -- unwrap").stderr;
    let first = &unwrapped.split_once('[').unwrap().1[..9];
    assert!(
        project
            .run(&format!("explain {first}"))
            .stdout
            .contains("self.0.get(name)?")
    );
    project
        .run("run --no-values -q -- unwrap")
        .never_says("smartcatch:");
}

#[test]
fn a_secret_stays_hidden_in_a_variable_that_is_made_from_it() {
    let main = r#"
        #[derive(Debug)]
        struct Refused(#[allow(dead_code)] String);
        macro_rules! error {
            ($($input:tt)*) => { Refused(format!($($input)*)) }
        }
        macro_rules! enter {
            ($word:expr) => {{
                let word = $word;
                knock(word)?
            }}
        }
        fn knock(word: &str) -> Result<u8, Refused> {
            match "x".parse() { Ok(n) => Ok(n), Err(e) => Err(error!("{} {e}", word.len())) }
        }
        fn main() -> Result<(), Refused> {
            let password = format!("sesame{}", 7);
            let word = password.trim();
            match std::env::args().nth(1).unwrap().as_str() {
                "let" => knock(word)?,
                _ => enter!(&password),
            };
            Ok(())
        }"#;
    let project = project(main);
    for way in ["let", "macro"] {
        let ran = project.run(&format!("--strict run -q -- {way}")).exits(1);
        ran.says("word: hidden")
            .never_says("sesame7")
            .never_says("printed or logged");
    }
}

#[test]
fn a_secret_stays_hidden_however_a_variable_gets_it() {
    let main = r#"
        use std::{collections::HashMap, fmt::Write};
        type Outcome = Result<(), ()>;
        struct Login { user: String, password: String, api_keys: Vec<String>, pin: Option<String> }
        impl Login { fn password(&self) -> &str { &self.password } }
        enum Reply { Password(String) }
        macro_rules! timed {
            ($work:block) => { $work }
        }
        fn set(_: &str, _: &str) -> Outcome { Err(()) }
        macro_rules! select {
            ($name:pat = $ready:expr => $arm:expr,) => { match $ready { $name => $arm } }
        }
        fn send(_: &str) -> Outcome { Err(()) }
        fn main() {
            let ways: [fn(&Login, &HashMap<&str, &str>) -> Outcome; 20] = [
                |login, _| { let token = login.user.repeat(2); let copy = &token; send(copy) },
                |login, _| { let token = login.user.repeat(2); let header = format!("as {token}"); send(&header) },
                |login, _| { let given = login.user.repeat(2); set("password", &given) },
                |login, _| { let named = Some(("password", login.user.len())).map_or(0, |pair| pair.1); send(&named.to_string()) },
                |login, _| select! { came = &login.password => send(came), },
                |login, _| { for each in &login.api_keys { send(each)? } Ok(()) },
                |login, _| login.api_keys.iter().try_for_each(|each| send(each)),
                |login, _| if let Some(inner) = &login.pin { send(inner) } else { Ok(()) },
                |login, _| match &login.pin { Some(inner) => send(inner), None => Ok(()) },
                |Login { password: field, .. }, _| send(field),
                |login, _| { let Reply::Password(said) = Reply::Password(login.password.clone()); send(&said) },
                |login, _| { let got = login.password(); send(got) },
                |_, form| { let entry = form["password"]; send(entry) },
                |Login { password, .. }, _| { let line = format!("as {password}"); send(&line) },
                |login, _| { let chosen = if login.user.is_empty() { "" } else { &login.password }; send(chosen) },
                |login, _| { let later; later = &login.password; send(later) },
                |login, _| { let mut pushed = String::new(); pushed.push_str(&login.password); send(&pushed) },
                |login, _| { let mut written = String::new(); _ = write!(&mut written, "{}", login.password); send(&written) },
                |login, _| timed!({ for each in &login.api_keys { send(each)? } Ok(()) }),
                |login, _| { let each = if login.password.is_empty() { "" } else { &login.user }; send(each) },
            ];
            let (user, word) = (format!("user{}", 6), format!("sesame{}", 7));
            let form = HashMap::from([("password", &*word)]);
            let login = Login { user, password: word.clone(), api_keys: vec![word.clone()], pin: Some(word.clone()) };
            for way in ways {
                if let Err(error) = way(&login, &form) { eprintln!("{error:?}") }
            }
        }"#;
    let ran = project(main).run("--strict run -q").exits(0);
    let ran = ran
        .never_says("sesame7")
        .says("= each: \"user6\"")
        .says("named.to_string(): \"5\"");
    assert_eq!(ran.stderr.matches(": hidden").count(), 18, "{}", ran.stderr);
}
