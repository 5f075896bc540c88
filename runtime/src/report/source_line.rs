//! Finds a hop's line of source, if it is at hand and unchanged.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::trace::Spelled;
use smartcatch_protocol::{line_hash, logins, without_logins};

const LARGEST_FILE: u64 = 16 << 20;
/// Characters shown on each side of the site.
const CONTEXT: usize = 90;
const CLOSERS: [char; 3] = [')', ']', '}'];
/// No statement starts with one of these.
const CONTINUATIONS: [char; 5] = [')', ']', '}', '.', '?'];

/// A line without its indentation, split around the token at the hop's column.
#[derive(Default)]
pub(super) struct SourceLine {
    /// The lines where the statement and the call start, and whether lines are left out after each.
    pub(super) above: Vec<(String, bool)>,
    /// The line of the call if that comes later, and whether lines are left out before it.
    pub(super) below: Option<(String, bool)>,
    pub(super) before: String,
    pub(super) token: String,
    pub(super) after: String,
}

pub(super) fn source_line(hop: &Spelled) -> Option<SourceLine> {
    if hop.line_hash == 0 {
        return None;
    }
    // Paths are relative to the workspace, and programs often run in a folder below it.
    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    for start in [env::current_dir().ok(), package].iter().flatten() {
        for folder in start.ancestors() {
            if let Some(line) = read(&folder.join(&hop.file), hop) {
                return Some(line);
            }
        }
    }
    None
}

fn read(path: &Path, hop: &Spelled) -> Option<SourceLine> {
    // Opening a pipe or a device could block.
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return None;
    }
    let text = fs::read_to_string(path).ok()?;
    let lines = Vec::from_iter(text.strip_prefix('\u{feff}').unwrap_or(&text).lines());
    let site = hop.line.checked_sub(1)? as usize;
    let line = lines
        .get(site)
        .filter(|line| line_hash(line) == hop.line_hash)?;
    let quoted = |index: usize| {
        let parts = split(lines[index].trim_start(), 0);
        parts.token + &parts.after
    };
    let mut parts = split(line, hop.column.saturating_sub(1) as usize);
    // A line that closes a bracket is joined to the one that opens it.
    let opening = start_of(&lines, site, &CLOSERS);
    if opening < site {
        parts.before = format!("{} ... {}", quoted(opening), parts.before);
    }
    let call = site.checked_add_signed(-hop.call_distance as isize);
    let call = call.filter(|&call| call < lines.len()).unwrap_or(site);
    let first = call.min(opening);
    let mut shown = vec![start_of(&lines, first, &CONTINUATIONS), first, opening];
    shown.dedup();
    let above = shown
        .windows(2)
        .map(|pair| (quoted(pair[0]), pair[0] + 1 < pair[1]));
    Some(SourceLine {
        above: above.collect(),
        below: (call > site).then(|| (quoted(call), call > site + 1)),
        ..parts
    })
}

/// Goes up from a line for as long as it starts with one of `signs`, past those that are indented further.
fn start_of(lines: &[&str], mut index: usize, signs: &[char]) -> usize {
    let indentation = |index: usize| lines[index].find(|letter: char| !letter.is_whitespace());
    let goes_on = |line: &str| line.starts_with(signs) && !line.starts_with("} else");
    while goes_on(lines[index].trim_start()) {
        let is_outer = |&above: &usize| {
            indentation(above).is_some_and(|own| Some(own) <= indentation(index))
                && !lines[above].trim_start().starts_with("//")
        };
        let Some(above) = (0..index).rfind(is_outer) else {
            break;
        };
        index = above;
    }
    index
}

fn split(line: &str, mut site: usize) -> SourceLine {
    for login in logins(line) {
        if line[..login.end].chars().count() <= site {
            site = site - line[login].chars().count() + "hidden".len();
        }
    }
    let line = without_logins(line);
    let mut parts = SourceLine::default();
    let mut in_word = false;
    for (index, character) in line.trim_end().chars().enumerate() {
        let character = if character == '\t' { ' ' } else { character };
        let wordy = character.is_ascii_alphanumeric() || character == '_';
        in_word = wordy && (in_word || index == site);
        if index.abs_diff(site) > CONTEXT {
            if index > site {
                parts.after.push_str("...");
                break;
            } else if parts.before.is_empty() && character != ' ' {
                parts.before.push_str("...");
            }
        } else if index == site || in_word {
            parts.token.push(character);
        } else if index > site {
            parts.after.push(character);
        } else if character != ' ' || !parts.before.is_empty() {
            parts.before.push(character);
        }
    }
    parts
}
