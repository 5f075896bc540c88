//! The compiler's JSON messages: reading them, and adding ours.
//!
//! Cargo shows a repeated message once, and shows it again while a crate stays fresh.

use std::io::Write as _;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::status;

/// An error from the compiler.
pub struct Failure {
    pub message: String,
    pub code: Option<String>,
    /// Files and lines: first where it is, then the macros that it came through.
    pub places: Vec<(PathBuf, usize)>,
    /// It comes from the recursion limit.
    pub is_too_deep: bool,
}

impl Failure {
    /// A lint's code is its name, and an error's is like `E0308`.
    pub fn is_lint(&self) -> bool {
        self.code
            .as_ref()
            .is_some_and(|code| !code.starts_with('E'))
    }
}

/// Whether `line` is a warning that tracing can cause in the user's own code.
pub fn may_be_ours(line: &str) -> bool {
    let warning = serde_json::from_str(line).map(|message| failure(&message));
    warning.is_ok_and(|warning| match warning.code.as_deref() {
        // Of two glob imports that bring the same name, the compiler counts the one that brings it
        // first. An attribute on the item can change which that is.
        Some("unused_imports") => warning.message.contains("*`"),
        // It takes our block around a call for one that will move to the next edition.
        code => code == Some("tail_expr_drop_order"),
    })
}

/// The errors in `stderr`. A crash counts as one.
pub fn failures(stderr: &str) -> Vec<Failure> {
    let messages = stderr
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let errors = messages.filter(|message| {
        message["level"]
            .as_str()
            .is_some_and(|level| level.starts_with("error"))
    });
    let mut failures: Vec<Failure> = errors.map(|error| failure(&error)).collect();
    failures.retain(|failure| !failure.message.starts_with("aborting due to"));
    if failures.is_empty() {
        let text = stderr
            .lines()
            .find(|line| !line.trim().is_empty() && !line.starts_with('{'));
        failures.push(Failure {
            message: text.unwrap_or("the compiler crashed").to_owned(),
            code: None,
            places: Vec::new(),
            is_too_deep: false,
        });
    }
    failures
}

fn failure(error: &Value) -> Failure {
    let mut places = Vec::new();
    for mut span in error["spans"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|span| span["is_primary"] == true)
    {
        while let Some((file, line)) = span["file_name"].as_str().zip(span["line_start"].as_u64()) {
            places.push((PathBuf::from(file), line as usize));
            span = &span["expansion"]["span"];
        }
    }
    let message = error["message"]
        .as_str()
        .unwrap_or_default()
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned();
    let notes = error["children"].as_array().into_iter().flatten();
    let mut texts = notes
        .chain([error])
        .filter_map(|part| part["message"].as_str());
    Failure {
        is_too_deep: texts.any(|text| text.contains("recursion limit")),
        message,
        code: error["code"]["code"].as_str().map(str::to_owned),
        places,
    }
}

/// Whether `line` tells cargo that an output is ready.
pub fn is_notification(line: &str) -> bool {
    serde_json::from_str::<Value>(line).is_ok_and(|message| message.get("artifact").is_some())
}

/// Whether `line` tells cargo that dependents can start.
pub fn announces_metadata(line: &str) -> bool {
    serde_json::from_str::<Value>(line).is_ok_and(|message| message["emit"] == "metadata")
}

pub fn warn(message: &str) {
    emit("warning", status::WARNING, message);
}

pub fn fail(message: &str) {
    emit("error", status::ERROR, message);
}

fn emit(level: &str, style: anstyle::Style, message: &str) {
    // Cargo strips the colour where it is not wanted, except from JSON output.
    let is_coloured = std::env::args()
        .any(|arg| arg.starts_with("--json=") && arg.contains("diagnostic-rendered-ansi"));
    let style = if is_coloured {
        style
    } else {
        anstyle::Style::new()
    };
    let diagnostic = json!({
        "$message_type": "diagnostic",
        "message": message,
        "code": null,
        "level": level,
        "spans": [],
        "children": [],
        "rendered": format!("{style}{level}{style:#}: {message}\n\n"),
    });
    relay(&diagnostic.to_string());
}

pub fn relay(line: &str) {
    // If cargo has gone, nobody is left to tell.
    let _ = writeln!(std::io::stderr(), "{line}");
}
