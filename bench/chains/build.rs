//! Writes one module per library and shape of code, so that they differ only in how errors travel.

use std::fmt::{self, Write};
use std::path::Path;
use std::{env, fs};

const DEPTH: usize = 8;
const SHAPES: [&str; 5] = ["enum", "io", "string", "kept", "async"];
const LIBRARIES: [&str; 10] = [
    "plain",
    "smartcatch",
    "looked_up",
    "values",
    "filtered",
    "anyhow",
    "error_stack",
    "snafu",
    "traced_error",
    "force_capture",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let (mut source, mut table) = (String::new(), String::new());
    for library in LIBRARIES {
        for shape in SHAPES {
            write_chain(&mut source, library, shape)?;
            let module = format!("{library}_{shape}");
            writeln!(
                table,
                "Chain {{ library: {library:?}, shape: {shape:?}, run: {module}::run, hops: {module}::hops }},"
            )?;
        }
    }
    writeln!(
        source,
        "/// Every chain.\npub const CHAINS: &[Chain] = &[{table}];"
    )?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("chains.rs"), source)?;
    Ok(())
}

/// The type and the value of the error that the innermost function raises.
fn cause(library: &str, shape: &str) -> (&'static str, &'static str) {
    match (shape, library) {
        ("io", _) => ("io::Error", "io::Error::from(io::ErrorKind::NotFound)"),
        ("string", "plain" | "smartcatch" | "looked_up" | "values" | "filtered") => {
            ("String", r#"String::from("bad")"#)
        }
        ("string", _) => ("Text", r#"Text(String::from("bad"))"#),
        _ => ("Small", "Small::Bad(x as u32)"),
    }
}

/// The error type of function `level`, and what it appends to a call before the `?`.
fn level_of(library: &str, cause: &str, level: usize) -> (String, String) {
    match library {
        "anyhow" => ("anyhow::Error".into(), String::new()),
        "error_stack" if level == 0 => (format!("error_stack::Report<{cause}>"), String::new()),
        "error_stack" => (
            "error_stack::Report<Step>".into(),
            ".change_context(Step)".into(),
        ),
        "snafu" => (
            format!("Level{level}"),
            format!(".context(Level{level}Snafu)"),
        ),
        "traced_error" => (format!("traced_error::Traced<{cause}>"), String::new()),
        "force_capture" => (format!("Box<({cause}, Backtrace)>"), String::new()),
        _ => (cause.into(), String::new()),
    }
}

fn raise(library: &str, value: &str) -> String {
    match library {
        "anyhow" => format!("anyhow::Error::new({value})"),
        "error_stack" => format!("error_stack::Report::new({value})"),
        "snafu" => format!("snafu::IntoError::into_error(Level0Snafu, {value})"),
        "traced_error" => format!("traced_error::Traced::new({value})"),
        "force_capture" => format!("Box::new(({value}, Backtrace::force_capture()))"),
        _ => value.into(),
    }
}

fn write_chain(out: &mut String, library: &str, shape: &str) -> fmt::Result {
    let (cause, value) = cause(library, shape);
    let (keyword, wait) = if shape == "async" {
        ("async ", ".await")
    } else {
        ("", "")
    };
    match (library, cause) {
        ("smartcatch" | "looked_up", _) => writeln!(out, "#[smartcatch::smartcatch]")?,
        ("values", _) => writeln!(out, "#[smartcatch::smartcatch(values)]")?,
        ("filtered", "Small") => {
            writeln!(out, "#[smartcatch::smartcatch(filter = Small::Bad(_))]")?
        }
        ("filtered", _) => writeln!(
            out,
            "#[smartcatch::smartcatch(filter = |_e: &{cause}| true)]"
        )?,
        _ => {}
    }
    writeln!(out, "mod {library}_{shape} {{\nuse super::*;")?;
    if matches!(library, "error_stack" | "snafu") {
        writeln!(out, "use {library}::ResultExt;")?;
    }
    let mut source = cause.to_owned();
    for level in 0..DEPTH {
        let (error, context) = level_of(library, cause, level);
        if library == "snafu" {
            writeln!(
                out,
                "#[derive(Debug, snafu::Snafu)]
                struct {error} {{ source: {source}, #[snafu(implicit)] location: snafu::Location }}"
            )?;
        }
        if library == "traced_error" {
            writeln!(out, "#[traced_error::traced]")?;
        }
        let body = if level == 0 {
            let pause = if shape == "async" {
                "yield_once().await;"
            } else {
                ""
            };
            format!(
                "{pause} if fail {{ return Err({}); }} Ok(x)",
                raise(library, value)
            )
        } else {
            let call = format!("f{}(x, fail){wait}", level - 1);
            match shape {
                "kept" => format!("let kept = {call}; Ok(kept{context}?.wrapping_add({level}))"),
                _ => format!("Ok({call}{context}?.wrapping_add({level}))"),
            }
        };
        writeln!(
            out,
            "#[inline(never)] {keyword}fn f{level}(x: u64, fail: bool) -> Result<u64, {error}> {{ {body} }}"
        )?;
        source = error;
    }
    let outermost = DEPTH - 1;
    let seen = if library == "looked_up" {
        "smartcatch::trace_of(&error)"
    } else {
        "&error"
    };
    let drive = if shape == "async" { "block_on" } else { "" };
    writeln!(
        out,
        "{keyword}fn repeat(calls: u64, fail: bool) -> u64 {{
            let mut sum = 0u64;
            for i in 0..calls {{
                match f{outermost}(black_box(i), black_box(fail)){wait} {{
                    Ok(value) => sum = sum.wrapping_add(value),
                    Err(error) => {{ black_box({seen}); sum += 1 }}
                }}
            }}
            sum
        }}
        {keyword}fn count_hops() -> usize {{
            match f{outermost}(0, true){wait} {{
                Ok(_) => 0,
                Err(error) => smartcatch::trace_of(&error).hops().len(),
            }}
        }}
        pub fn run(calls: u64, fail: bool) -> u64 {{ {drive}(repeat(calls, fail)) }}
        pub fn hops() -> usize {{ {drive}(count_hops()) }}
        }}"
    )
}
