//! Each distinct path is printed once, and then counted.

use super::test_run;
use crate::lock::Lock;
use crate::lookup::Found;
use crate::site::{Flags, Site};
use crate::trace::Gap;
use std::collections::VecDeque;
use std::fmt::Write;

/// Errors on further paths are only counted together.
const MOST_PATHS: usize = 4096;

/// An error gets its whole trace again once this many others have been reported since.
const MOST_REPORTED: usize = 64;

const MOST_TWINS: usize = 16;

struct Path {
    hash: u64,
    ends: Option<(&'static Site, &'static Site)>,
    count: u64,
}

struct Repeats {
    /// By hash.
    paths: Vec<Path>,
    on_further_paths: u64,
    /// The paths and identities of the errors that were counted last. One may be logged twice.
    counted: VecDeque<(u64, u64)>,
    /// The identities and [`numbered`] sites of the errors that were reported last, newest last.
    reported: Vec<(u64, Vec<(u32, &'static Site)>)>,
}

static REPEATS: Lock<Repeats> = Lock::new(Repeats {
    paths: Vec::new(),
    on_further_paths: 0,
    counted: VecDeque::new(),
    reported: Vec::new(),
});

/// Counts the error. Returns whether it is the first on its path, in the program or in this test.
pub(super) fn is_first(found: &Found) -> bool {
    // With no favourite, the error began at one of the candidates' origins. Their order is chance.
    let origins = found
        .candidate_origins()
        .map(|origin| Site::add_to_hash(0, origin));
    let start = origins.fold(test_run::number(), u64::wrapping_add);
    let hash = found.history.sites().fold(start, Site::add_to_hash);
    let Some(mut repeats) = REPEATS.lock() else {
        return false;
    };
    let new = found
        .identities()
        .find(|&identity| !repeats.counted.contains(&(hash, identity)));
    // Of many equal errors, a search sees only the newest.
    if new.is_none() && found.identities().count() < MOST_TWINS {
        return false;
    }
    if repeats.counted.len() == MOST_REPORTED {
        repeats.counted.pop_front();
    }
    repeats.counted.extend(new.map(|identity| (hash, identity)));
    match repeats.paths.binary_search_by_key(&hash, |path| path.hash) {
        Ok(known) => repeats.paths[known].count += 1,
        Err(_) if repeats.paths.len() == MOST_PATHS => repeats.on_further_paths += 1,
        Err(place) => {
            let ends = found
                .history
                .sites()
                .next()
                .zip(found.history.sites().last());
            repeats.paths.insert(
                place,
                Path {
                    hash,
                    ends,
                    count: 1,
                },
            );
            return true;
        }
    }
    false
}

/// Notes that the error is being reported. If it was before, returns how many of its hops are new.
pub(super) fn new_hops(found: &Found) -> Option<usize> {
    let (identity, sites) = (found.identity(), numbered(found));
    let reported = &mut REPEATS.lock().filter(|_| !found.has_twins())?.reported;
    let known = reported.iter().position(|(other, _)| *other == identity);
    let earlier = known.map(|known| reported.remove(known).1);
    reported.drain(..reported.len().saturating_sub(MOST_REPORTED));
    reported.push((identity, sites.clone()));
    let earlier = earlier?;
    let before = |number| earlier.binary_search_by_key(&number, |&(number, _)| number);
    let is_old =
        |&&(number, site): &&(u32, &Site)| before(number).is_ok_and(|at| earlier[at].1 == site);
    let new = found
        .history
        .steps
        .iter()
        .skip(sites.iter().take_while(is_old).count());
    Some(
        new.filter(|step| !step.is_hidden && !step.site.has(Flags::UNLISTED))
            .count(),
    )
}

/// The sites of a history, each with a number that stays when steps before it are evicted.
fn numbered(found: &Found) -> Vec<(u32, &'static Site)> {
    let mut number = 0;
    let sites = found.history.steps.iter().map(|step| {
        number += 1 + if let Gap::Hops(hops) = step.gap {
            hops
        } else {
            0
        };
        (number, step.site)
    });
    sites.collect()
}

/// The counts that have not been given yet; empty if no path was taken twice.
pub(super) fn take_counts() -> String {
    let mut text = String::new();
    let Some(mut repeats) = REPEATS.lock() else {
        return text;
    };
    while let Some(path) = (repeats.paths.iter_mut())
        .filter(|path| path.count > 1)
        .max_by_key(|path| path.count)
    {
        let count = std::mem::replace(&mut path.count, 1);
        let name = |site: &Site| format!("{} [{}]", site.function_path(), site.code());
        let _ = match path.ends {
            Some((first, last)) => writeln!(
                text,
                "smartcatch: {count} errors took the path from {} to {}",
                name(first),
                name(last)
            ),
            None => writeln!(text, "smartcatch: {count} errors had no certain path"),
        };
    }
    match std::mem::take(&mut repeats.on_further_paths) {
        0 => text,
        count => {
            text + &format!(
                "smartcatch: {count} errors were not shown, because {MOST_PATHS} paths had been\n"
            )
        }
    }
}
