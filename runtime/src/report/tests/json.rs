use serde_json::{Value, json};

use super::{every_detail, every_doubt, every_kind, hop_at, place};
use crate::report::Full;
use crate::trace::{HopKind, Spelled, Stack, Trace};

/// Users have stored such files: this one never changes.
const VERSION_1: &str = include_str!("trace-v1.json");

fn stored() -> Trace {
    let mut trace = every_doubt();
    trace.hops.extend(every_kind().hops);
    trace.stack = Stack::Printed("stack at the raise:\n  app::read\n  app::main".to_owned());
    trace
}

#[test]
fn version_1_is_still_read() {
    let trace: Trace = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(format!("{trace:?}"), format!("{:?}", stored()));
    insta::assert_snapshot!(format!("{}\n\n{trace:#}", trace.to_string()));
}

#[test]
fn version_1_is_what_is_written() {
    let sample: Value = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(serde_json::to_value(stored()).unwrap(), sample);
}

#[test]
fn each_reason_for_having_no_stack_survives() {
    for stack in [Stack::Off, Stack::Missing] {
        let trace = Trace {
            stack,
            ..every_kind()
        };
        let read: Trace = serde_json::from_value(json!(trace)).unwrap();
        assert_eq!(read.to_string(), trace.to_string());
    }
}

#[test]
fn bad_input_is_named_and_new_fields_are_ignored() {
    let read = |from, to| serde_json::from_str::<Trace>(&VERSION_1.replacen(from, to, 1));
    let fault = |from, to| read(from, to).unwrap_err().to_string();
    assert!(fault("\"version\": 1", "\"version\": 2").contains("has version 2"));
    assert!(fault("\"SC-", "\"XX-").contains("is not a site code"));
    assert!(fault("\"evicted_before\"", "\"other\"").contains("evicted_before"));
    assert!(read("{", "{\"added\": 1,").is_ok());
}

#[test]
fn a_report_holds_the_message_unchanged() {
    let value = json!("two\nlines".full());
    assert_eq!(
        value,
        json!({"message": "two\nlines", "sources": [], "trace": Trace::default()})
    );
}

#[test]
fn values_dropped_text_and_the_line_of_the_call_are_optional_fields() {
    let mut trace = every_detail();
    let place = Spelled {
        call_distance: 2,
        ..place("main", 60)
    };
    trace.hops.push(hop_at(HopKind::Caught, place));
    let written = json!(trace);
    let field = |name| Value::from_iter((0..4).map(|hop| written["hops"][hop].get(name).cloned()));
    assert_eq!(
        field("values"),
        json!([
            [
                {"source": "path", "value": "\"absent/out.csv\""},
                {"source": "self.token", "value": "hidden"},
            ],
            [{"source": "tries + 1", "value": "3"}],
            null,
            null,
        ])
    );
    assert_eq!(
        field("dropped"),
        json!([
            null,
            {"error_type": "std::io::error::Error", "message": "No such file or directory"},
            {"error_type": "app::Opaque", "message": ""},
            null,
        ])
    );
    assert_eq!(field("call_line"), json!([null, null, null, 58]));
    let read: Trace = serde_json::from_value(written).unwrap();
    assert_eq!(read.hops, trace.hops);
}
