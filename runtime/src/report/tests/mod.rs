//! Every form of the report, from traces that are built by hand.

mod full;
#[cfg(feature = "serde")]
mod json;
mod terminal;
mod text;

use crate::code::SiteCode;
use crate::trace::{Gap, Hop, HopKind, Trace};

fn hop(kind: HopKind, function: &str, line: u32) -> Hop {
    Hop {
        file: "src/config.rs".to_owned(),
        line,
        column: 9,
        function: format!("app::{function}"),
        kind,
        code: SiteCode::new("app", function, line),
        inferred: false,
        gap: Gap::None,
        line_hash: 0,
    }
}

fn trace(hops: impl Into<Vec<Hop>>) -> Trace {
    Trace {
        hops: hops.into(),
        ..Trace::default()
    }
}

fn every_kind() -> Trace {
    trace([
        hop(HopKind::Received, "read", 4),
        hop(HopKind::Propagated, "load", 11),
        hop(HopKind::Converted, "start", 20),
        hop(HopKind::Caught, "retry", 31),
        hop(HopKind::Reraised, "retry", 33),
        hop(HopKind::RaisedWhileHandling, "serve", 40),
        hop(HopKind::Discarded, "probe", 45),
        hop(HopKind::Unwrapped, "main", 52),
    ])
}

fn every_doubt() -> Trace {
    let mut doubtful = trace([
        hop(HopKind::Raised, "read", 4),
        hop(HopKind::Propagated, "load", 11),
        hop(HopKind::Caught, "main", 52),
    ]);
    doubtful.candidates = vec![
        vec![hop(HopKind::Raised, "parse", 70)],
        vec![
            doubtful.hops[0].clone(),
            hop(HopKind::Propagated, "reload", 80),
        ],
    ];
    doubtful.hops[1].gap = Gap::Hops(300);
    doubtful.hops[2].gap = Gap::Unknown;
    doubtful.hops[2].inferred = true;
    Trace {
        has_favourite: true,
        matched_by_guess: true,
        filtered: 1,
        maybe_evicted: true,
        ..doubtful
    }
}
