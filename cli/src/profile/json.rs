//! The profile as a program reads it, described in `docs/profile.md`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use smartcatch::__private::profile::{Ending, Fate, Place};

use super::summary::{Row, Summary, Tally, fate_name};

const VERSION: u32 = 1;

pub fn render(summary: &Summary) -> Result<Vec<u8>> {
    // Codes can collide, so the other lists refer to a site by its index.
    let mut sites: BTreeMap<&Place, usize> = summary
        .paths
        .iter()
        .flat_map(|path| &path.places)
        .chain(summary.unmatched_ends.iter().map(|row| &row.place))
        .map(|place| (place, 0))
        .collect();
    sites
        .values_mut()
        .enumerate()
        .for_each(|(index, value)| *value = index);

    let site = |place: &&Place| {
        let Place {
            file,
            line,
            column,
            function,
            code,
        } = place;
        json!({ "code": code.to_string(), "file": file, "line": line, "column": column, "function": function })
    };
    let row = |row: &Row| json!({ "site": sites[&row.place], "counts": counts(&row.tally) });
    let path = |path: &Ending| {
        json!({
            "count": path.count,
            "end": fate_name(path.fate),
            "error_type": Some(&path.error_type).filter(|name| !name.is_empty()),
            "inferred": path.inferred,
            "shortened": path.shortened,
            "sites": path.places.iter().map(|place| sites[place]).collect::<Value>(),
        })
    };
    let profile = json!({
        "version": VERSION,
        "counts": counts(&summary.all),
        "filtered": summary.filtered,
        "unmatched": {
            "counts": counts(&summary.unmatched),
            "ends": summary.unmatched_ends.iter().map(row).collect::<Value>(),
        },
        "unconfirmed_exits": summary.unconfirmed,
        "lost_events": summary.lost,
        "sites": sites.keys().map(site).collect::<Value>(),
        "origins": summary.origins.iter().map(row).collect::<Value>(),
        "ends": summary.ends.iter().map(row).collect::<Value>(),
        "paths": summary.paths.iter().map(path).collect::<Value>(),
    });
    Ok((serde_json::to_string_pretty(&profile)? + "\n").into_bytes())
}

fn counts(tally: &Tally) -> Value {
    let fates = Fate::ALL.map(|fate| (fate_name(fate), tally.of(fate)));
    fates
        .into_iter()
        .chain([("errors", tally.total()), ("inferred", tally.inferred)])
        .collect()
}
