//! Each whole program in `programs/` is a test with its file's name. The README there gives their format.

use libtest_mimic::{Arguments, Failed, Trial};
use smartcatch_tests::compile::{RUNTIME, output_of, rustc};
use smartcatch_tests::edit::{with_values, without_attribute};
use smartcatch_tests::{Judge, files_in};
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut tests = trials("traces", reports_name_the_right_lines);
    tests.extend(trials("unchanged", all_builds_behave_alike));
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

fn trials(folder: &str, check: fn(&Path) -> Result<(), Failed>) -> Vec<Trial> {
    let trials = files_in(folder).into_iter().map(|program| {
        let name = format!("{folder}::{}", program.file_stem().unwrap().display());
        Trial::test(name, move || check(&program))
    });
    trials.collect()
}

fn reports_name_the_right_lines(program: &Path) -> Result<(), Failed> {
    let output = output_of(rustc(program, "smartcatch", &RUNTIME))?;
    let judge = Judge::new(&[program.to_owned()]);
    let mut reports = Vec::from_iter(output.split("== ").skip(1));
    if reports.is_empty() {
        return Err("it printed no report".into());
    }
    reports.retain(|report| {
        let (heading, report) = report.split_once('\n').unwrap();
        !judge.holds(heading, report)
    });
    match reports.is_empty() {
        true => Ok(()),
        false => Err(reports.join("\n").into()),
    }
}

/// The programs assert what they expect. The plain build shows that Rust itself behaves so.
fn all_builds_behave_alike(program: &Path) -> Result<(), Failed> {
    // The attribute's `use` and the types of its filters are left unused.
    let expected = output_after(without_attribute, program, &["--cap-lints=allow"])
        .map_err(|failure| format!("without the attribute: {failure}"))?;
    let check = |build: &str, edit| match output_after(edit, program, &[]) {
        Ok(output) if output == expected => Ok(()),
        Ok(output) => Err(format!("{build}: printed {output:?}, not {expected:?}")),
        Err(failure) => Err(format!("{build}: {failure}")),
    };
    check("annotated", str::to_owned)?;
    Ok(check("with values", with_values)?)
}

/// Builds and runs an edited copy of the program, beside the neighbours that it includes.
fn output_after(
    edit: fn(&str) -> String,
    program: &Path,
    flags: &[&str],
) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let copy = |file: &Path| folder.path().join(file.file_name().unwrap());
    let source = std::fs::read_to_string(program).unwrap();
    for file in files_in("unchanged") {
        if file == program || source.contains(file.file_name().unwrap().to_str().unwrap()) {
            let text = std::fs::read_to_string(&file).unwrap();
            std::fs::write(copy(&file), edit(&text)).unwrap();
        }
    }
    let mut rustc = rustc(&copy(program), "smartcatch", &RUNTIME);
    rustc.arg(format!("--remap-path-prefix={}=", folder.path().display()));
    rustc.args(flags);
    output_of(rustc)
}
