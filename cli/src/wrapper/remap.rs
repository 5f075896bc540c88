//! Makes the compiler read the shadow and name the original files.

use std::path::Path;

use super::call::Call;
use super::shadow::Shadow;

const PREFIX: &str = "--remap-path-prefix";
const SCOPE: &str = "--remap-path-scope";

/// `base` is where the input of `call` starts: the working folder, or the root of the file system.
pub fn redirect(call: &Call, shadow: &Shadow, base: &Path) -> Call {
    let call = in_every_scope(call);
    let is_relative = call.input().is_relative();
    let remap = |from: &Path, to: &Path| {
        format!(
            "{PREFIX}={}={}",
            shadow.path_of(from).display(),
            to.display()
        )
    };
    let mut flags = vec![remap(base, if is_relative { Path::new("") } else { base })];
    // The last match wins, so the user's own mappings are repeated after ours.
    for (from, to) in call
        .values(PREFIX)
        .filter_map(|mapping| mapping.rsplit_once('='))
    {
        if Path::new(from).is_relative() == is_relative {
            flags.push(remap(&base.join(from), Path::new(to)));
        }
    }
    let input = shadow.path_of(&base.join(call.input()));
    call.with_input(&input).with(flags)
}

/// Whether the user's mappings may show in messages from which they were meant to be kept.
pub fn may_change_messages(call: &Call) -> bool {
    call.value(SCOPE).is_some()
}

/// One scope holds for all mappings, and ours need the widest. What the program can see must not
/// change, so a mapping that was kept from `file!()` goes if it would reach the crate's files.
fn in_every_scope(call: &Call) -> Call {
    let mut scopes = call.value(SCOPE).unwrap_or("all").split(',');
    let reaches_program = scopes.any(|scope| ["all", "object", "macro"].contains(&scope));
    let generated = std::env::var_os("OUT_DIR").unwrap_or_default();
    let fits_crate = |mapping: &str| {
        let from = mapping.rsplit_once('=').map_or(mapping, |(from, _)| from);
        call.input().starts_with(from) || Path::new(&generated).starts_with(from)
    };
    call.clone()
        .without(SCOPE, |_| true)
        .without(PREFIX, |mapping| !reaches_program && fits_crate(mapping))
}
