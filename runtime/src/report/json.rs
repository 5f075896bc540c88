//! The serialized form, described in `docs/services.md`. It is kept apart from the data model,
//! which is free to change.

use serde::de::Error as _;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Report;
use crate::trace::{
    Await, Before, Details, EarlierError, Gap, Hop, HopKind, Place, Spelled, Stack, Trace,
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Trace")]
struct TraceRecord {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    certain: bool,
    hops: Vec<HopRecord>,
    candidates: Vec<Vec<HopRecord>>,
    has_favourite: bool,
    match_inferred: bool,
    filtered: u32,
    maybe_evicted: bool,
    disabled: bool,
    stacks_on: bool,
    stack: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    earlier: Option<EarlierRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cancelled_at: Vec<Await>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename = "Earlier")]
struct EarlierRecord {
    paths: Vec<PathRecord>,
    more: u32,
    partial: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Path")]
struct PathRecord {
    error_type: Option<String>,
    count: u32,
    origin: HopRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Hop")]
struct HopRecord {
    #[serde(with = "KindRecord")]
    kind: HopKind,
    file: String,
    line: u32,
    column: u32,
    function: String,
    code: String,
    inferred: bool,
    /// `None` stands for an unknown number, so a missing field must not turn into it.
    #[serde(deserialize_with = "Option::deserialize")]
    evicted_before: Option<u32>,
    line_hash: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    call_line: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<ValueRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dropped: Option<DroppedRecord>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    none: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Value")]
struct ValueRecord {
    source: String,
    value: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Dropped")]
struct DroppedRecord {
    error_type: String,
    message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HopKind", rename_all = "snake_case")]
enum KindRecord {
    Raised,
    Received,
    Propagated,
    Converted,
    Caught,
    Reraised,
    RaisedWhileHandling,
    Unwrapped,
    Discarded,
}

fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format_args!(
            "the trace has version {other}, and this smartcatch reads version {VERSION}"
        ))),
    }
}

impl From<&Hop> for HopRecord {
    fn from(hop: &Hop) -> Self {
        let (place, details) = (hop.place.spelled(), hop.details.clone().unwrap_or_default());
        HopRecord {
            kind: hop.kind,
            file: place.file,
            line: place.line,
            column: place.column,
            function: place.function,
            code: place.code.to_string(),
            inferred: hop.inferred,
            evicted_before: hop.gap.count(),
            line_hash: place.line_hash,
            call_line: (place.call_distance != 0).then(|| {
                place
                    .line
                    .saturating_add_signed(place.call_distance.wrapping_neg())
            }),
            none: details.is_none,
            values: details
                .values
                .into_iter()
                .map(|(source, value)| ValueRecord { source, value })
                .collect(),
            dropped: details.dropped.map(|(error_type, message)| DroppedRecord {
                error_type,
                message,
            }),
        }
    }
}

fn to_records(hops: &[Hop]) -> Vec<HopRecord> {
    hops.iter().map(HopRecord::from).collect()
}

fn from_record(record: HopRecord) -> Result<Hop, String> {
    let details = Details {
        is_none: record.none,
        values: record
            .values
            .into_iter()
            .map(|value| (value.source, value.value))
            .collect(),
        dropped: record
            .dropped
            .map(|dropped| (dropped.error_type, dropped.message)),
    };
    Ok(Hop {
        place: Place::Read(Box::new(Spelled {
            file: record.file,
            line: record.line,
            column: record.column,
            function: record.function,
            code: record.code.parse()?,
            line_hash: record.line_hash,
            call_distance: record
                .call_line
                .map_or(0, |call| record.line.wrapping_sub(call).cast_signed()),
        })),
        kind: record.kind,
        inferred: record.inferred,
        gap: match record.evicted_before {
            Some(0) => Gap::None,
            Some(count) => Gap::Hops(count),
            None => Gap::Unknown,
        },
        details: (details != Details::default()).then(|| Box::new(details)),
    })
}

fn from_records(records: Vec<HopRecord>) -> Result<Vec<Hop>, String> {
    records.into_iter().map(from_record).collect()
}

impl From<&Before> for EarlierRecord {
    fn from(before: &Before) -> Self {
        let path = |error: &EarlierError| PathRecord {
            error_type: error.error_type.clone(),
            count: error.count,
            origin: HopRecord::from(&error.origin),
        };
        Self {
            paths: before.errors.iter().map(path).collect(),
            more: before.more_errors,
            partial: before.is_partial,
        }
    }
}

fn from_earlier(earlier: EarlierRecord, awaits: Vec<Await>) -> Result<Option<Box<Before>>, String> {
    let error = |path: PathRecord| {
        Ok(EarlierError {
            error_type: path.error_type,
            origin: from_record(path.origin)?,
            count: path.count,
        })
    };
    let before = Before {
        errors: earlier
            .paths
            .into_iter()
            .map(error)
            .collect::<Result<_, String>>()?,
        more_errors: earlier.more,
        is_partial: earlier.partial,
        awaits,
    };
    Ok((!before.errors.is_empty() || !before.awaits.is_empty()).then(|| Box::new(before)))
}

impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let record = TraceRecord {
            version: VERSION,
            certain: self.is_certain(),
            hops: to_records(&self.hops),
            candidates: self
                .candidates
                .iter()
                .map(|hops| to_records(hops))
                .collect(),
            has_favourite: self.has_favourite,
            match_inferred: self.matched_by_guess,
            filtered: self.filtered,
            maybe_evicted: self.maybe_evicted,
            disabled: self.disabled,
            stacks_on: !matches!(self.stack, Stack::Off),
            stack: match &self.stack {
                Stack::Off | Stack::Missing => None,
                Stack::Captured(stack) => Some(stack.to_string()),
                Stack::Printed(text) => Some(text.clone()),
            },
            earlier: self
                .before
                .as_deref()
                .filter(|before| !before.errors.is_empty())
                .map(EarlierRecord::from),
            cancelled_at: self
                .before
                .iter()
                .flat_map(|before| before.awaits.clone())
                .collect(),
        };
        record.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Trace {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let record = TraceRecord::deserialize(input)?;
        let candidates = record.candidates.into_iter().map(from_records);
        Ok(Self {
            hops: from_records(record.hops).map_err(D::Error::custom)?,
            candidates: candidates
                .collect::<Result<_, _>>()
                .map_err(D::Error::custom)?,
            has_favourite: record.has_favourite,
            matched_by_guess: record.match_inferred,
            filtered: record.filtered,
            maybe_evicted: record.maybe_evicted,
            disabled: record.disabled,
            untraced_crate: None,
            before: from_earlier(record.earlier.unwrap_or_default(), record.cancelled_at)
                .map_err(D::Error::custom)?,
            stack: match record.stack {
                Some(text) => Stack::Printed(text),
                None if record.stacks_on => Stack::Missing,
                None => Stack::Off,
            },
        })
    }
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut record = out.serialize_struct("Report", 3)?;
        record.serialize_field("message", &self.message)?;
        record.serialize_field("sources", &self.sources)?;
        record.serialize_field("trace", &self.trace)?;
        record.end()
    }
}
