//! Finds a hop's line of source, if it is at hand and unchanged.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::trace::Spelled;
use smartcatch_protocol::{line_hash, logins, without_logins};

const LARGEST_FILE: u64 = 16 << 20;
/// Characters shown on each side of the site.
const CONTEXT: usize = 90;

/// A line without its indentation, split around the token at the hop's column.
#[derive(Default)]
pub(super) struct SourceLine {
    /// The line of the call, if that is another one, and how far above it is.
    pub(super) call: Option<(String, i32)>,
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
    let nth = |number: u32| {
        text.strip_prefix('\u{feff}')
            .unwrap_or(&text)
            .lines()
            .nth(number.checked_sub(1)? as usize)
    };
    let line = nth(hop.line).filter(|line| line_hash(line) == hop.line_hash)?;
    let call = nth(hop
        .line
        .saturating_add_signed(hop.call_distance.wrapping_neg()))
    .filter(|_| hop.call_distance != 0);
    let call = call
        .map(|call| split(call.trim_start(), 0))
        .map(|call| call.token + &call.after);
    Some(SourceLine {
        call: call.map(|call| (call, hop.call_distance)),
        ..split(line, hop.column.saturating_sub(1) as usize)
    })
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
