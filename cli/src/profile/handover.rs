//! Counts once an error that left traced code and came back, as through a channel or a collection.
//!
//! The program counts it on two paths: one that ends where it left, and one that begins where it
//! was fetched. Only when the run is over is it known which errors had left for good.

use smartcatch::__private::profile::Ending;

/// The paths of a run, by what is known of them.
pub struct Settled {
    /// Each stands for errors that no other path has.
    pub paths: Vec<Ending>,
    /// The later parts of errors that may be among `paths`, with no telling which.
    pub unmatched: Vec<Ending>,
    /// Exits through a macro that nothing showed to be errors.
    pub unconfirmed: u64,
}

pub fn settle(mut paths: Vec<Ending>) -> Settled {
    while join_next(&mut paths) {}
    let is_unconfirmed = |path: &Ending| path.unconfirmed;
    let (unconfirmed, mut paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_unconfirmed);
    let mut unmatched = set_apart(&mut paths);
    paths.retain(|path| path.count > 0);
    for path in paths.iter_mut().chain(&mut unmatched) {
        (path.fetched_as, path.left_as) = (None, None);
    }
    Settled {
        paths,
        unmatched,
        unconfirmed: unconfirmed.iter().map(|path| path.count).sum(),
    }
}

/// Whether `later` may continue `earlier`. A type that is not known fits any other.
fn fits(earlier: &Ending, later: &Ending) -> bool {
    let types = earlier.left_as.as_ref().zip(later.fetched_as.as_ref());
    types.is_some_and(|(left, fetched)| left == fetched || left.is_empty() || fetched.is_empty())
}

fn select(paths: &[Ending], is_wanted: impl Fn(&Ending) -> bool) -> Vec<usize> {
    (0..paths.len())
        .filter(|&index| paths[index].count > 0 && is_wanted(&paths[index]))
        .collect()
}

/// Joins one group of paths whose counts allow just one pairing. Returns whether there was one.
fn join_next(paths: &mut Vec<Ending>) -> bool {
    let fetched = select(paths, |path| path.fetched_as.is_some());
    let sources_of = |&later: &usize| {
        select(paths, |path| {
            path.fetched_as.is_none() && fits(path, &paths[later])
        })
    };
    let sources: Vec<Vec<usize>> = fetched.iter().map(sources_of).collect();
    let group = sources.iter().find_map(|earlier| {
        let mut later = Vec::new();
        for (&rival, its_sources) in fetched.iter().zip(&sources) {
            if earlier.iter().any(|&one| fits(&paths[one], &paths[rival])) {
                later.push((its_sources == earlier).then_some(rival)?);
            }
        }
        has_one_pairing(paths, earlier, &later).then_some((earlier, later))
    });
    let Some((earlier, later)) = group else {
        return false;
    };
    for &earlier in earlier {
        for &later in &later {
            let whole = joined(&paths[earlier], &paths[later]);
            paths[earlier].count -= whole.count;
            paths[later].count -= whole.count;
            paths.push(whole);
        }
    }
    true
}

fn has_one_pairing(paths: &[Ending], earlier: &[usize], later: &[usize]) -> bool {
    let total = |side: &[usize]| side.iter().map(|&index| paths[index].count).sum::<u64>();
    let (left, fetched) = (total(earlier), total(later));
    let is_untyped = |&index: &usize| paths[index].fetched_as.as_deref() == Some("");
    match (earlier.len(), later.len()) {
        (0, _) | (2.., 2..) => false,
        // With no type to go by, the counts are the only evidence.
        _ if later.iter().any(is_untyped) => left == fetched,
        (1, 1) => true,
        (1, _) => fetched <= left,
        _ => left <= fetched,
    }
}

fn joined(earlier: &Ending, later: &Ending) -> Ending {
    Ending {
        count: earlier.count.min(later.count),
        places: [&earlier.places[..], &later.places].concat(),
        error_type: earlier.error_type.clone(),
        inferred: true,
        shortened: earlier.shortened || later.shortened,
        fetched_as: None,
        ..later.clone()
    }
}

/// Takes out as many fetched errors as others could account for. The rest can only be new.
fn set_apart(paths: &mut [Ending]) -> Vec<Ending> {
    let mut unclaimed: Vec<u64> = paths.iter().map(|path| path.count).collect();
    let mut fetched = select(paths, |path| path.fetched_as.is_some());
    // Those that leave again come first, as they do in a chain of hand-overs.
    fetched.sort_by_key(|&index| paths[index].left_as.is_none());
    let mut apart = Vec::new();
    for later in fetched {
        let mut count = 0;
        for earlier in (0..paths.len()).filter(|&earlier| earlier != later) {
            if fits(&paths[earlier], &paths[later]) {
                let taken = unclaimed[earlier].min(paths[later].count - count);
                unclaimed[earlier] -= taken;
                count += taken;
            }
        }
        if count > 0 {
            paths[later].count -= count;
            apart.push(Ending {
                count,
                ..paths[later].clone()
            });
        }
    }
    apart
}
