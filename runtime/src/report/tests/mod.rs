//! Every form of the report, from traces that are built by hand.

mod dependencies;
mod full;
#[cfg(feature = "serde")]
mod json;
mod terminal;
mod text;

use crate::trace::{Details, Gap, Hop, HopKind, Place, Spelled, Trace};
use smartcatch_protocol::SiteCode;

fn place(function: &str, line: u32) -> Spelled {
    Spelled {
        file: "src/config.rs".to_owned(),
        line,
        column: 9,
        function: format!("app::{function}"),
        code: SiteCode::new("app", function, line),
        line_hash: 0,
        call_distance: 0,
    }
}

fn hop_at(kind: HopKind, place: Spelled) -> Hop {
    Hop {
        place: Place::Read(Box::new(place)),
        kind,
        inferred: false,
        gap: Gap::None,
        details: None,
    }
}

fn hop(kind: HopKind, function: &str, line: u32) -> Hop {
    hop_at(kind, place(function, line))
}

fn with_details(hop: Hop, values: &[(&str, &str)], dropped: Option<(&str, &str)>) -> Hop {
    let owned = |(one, other): (&str, &str)| (one.to_owned(), other.to_owned());
    let details = Details {
        is_none: false,
        values: values.iter().copied().map(owned).collect(),
        dropped: dropped.map(owned),
    };
    Hop {
        details: Some(Box::new(details)),
        ..hop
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

fn every_detail() -> Trace {
    trace([
        with_details(
            hop(HopKind::Received, "read", 4),
            &[("path", "\"absent/out.csv\""), ("self.token", "hidden")],
            None,
        ),
        with_details(
            hop(HopKind::Converted, "load", 11),
            &[("tries + 1", "3")],
            Some(("std::io::error::Error", "No such file or directory")),
        ),
        with_details(
            hop(HopKind::Discarded, "main", 52),
            &[],
            Some(("app::Opaque", "")),
        ),
    ])
}
