//! Hops inside dependencies, and dependencies that are not traced.

use crate::trace::{Gap, Hop};

/// Set by the command, as in `csv,toml log: serde_json:serde_derive`: its own `--deps`, and then each
/// package that it does not trace, with the untraced derives whose code that package may call.
pub const UNTRACED_PACKAGES: &str = "__SMARTCATCH_UNTRACED";

/// Says which `--deps` would trace a crate too. `None` unless the command runs the program.
pub(super) fn hint(crate_name: &str) -> Option<String> {
    let text = std::env::var(UNTRACED_PACKAGES).ok()?;
    let (traced, packages) = text.split_once(' ')?;
    let (package, derives) = (packages.split(' '))
        .filter_map(|entry| entry.split_once(':'))
        .find(|(package, _)| package.replace('-', "_") == crate_name)?;
    let option = |added: &str| match traced {
        "" => format!("--deps={added}"),
        _ => format!("--deps={added},{traced}"),
    };
    let mut hint = format!(
        "it came through {package}, which is not traced; {} shows its hops",
        option(package)
    );
    if !derives.is_empty() {
        hint += &format!(", and {} those in derived code", option(derives));
    }
    Some(hint)
}

/// The path of a file that cargo has downloaded, from its package's folder on.
pub(super) fn within(file: &str) -> Option<&str> {
    let is_separator = |letter| letter == '/' || letter == '\\';
    let mut rest = file;
    let mut last_two = ["", ""];
    loop {
        let (folder, after) = rest.split_once(is_separator)?;
        match last_two {
            ["registry", "src"] => return Some(after),
            ["git", "checkouts"] => return Some(rest),
            _ => (rest, last_two) = (after, [last_two[1], folder]),
        }
    }
}

fn package(hop: &Hop) -> Option<&str> {
    within(hop.file())?.split(['/', '\\']).next()
}

/// The package of the first hop, and how many after it can be left out: all in that package but
/// the last, up to one that has a doubt or a gap to show.
pub(super) fn first_fold(hops: &[Hop]) -> Option<(&str, usize)> {
    let home = package(hops.first()?)?;
    let is_plain = |pair: &&[Hop]| {
        pair.iter().all(|hop| package(hop) == Some(home))
            && !pair[0].inferred
            && pair[0].gap == Gap::None
    };
    let count = hops[1..].windows(2).take_while(is_plain).count();
    (count > 1).then_some((home, count))
}
