use serde_json::{Value, json};

use super::{every_doubt, every_kind};
use crate::report::Full;
use crate::trace::{Stack, Trace};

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
