//! What a report says of the time before its error: earlier errors, and work that was cancelled.

use crate::{Missing, Outcome, assert_report, block_on, caught, left, pause, right};
use serde_json::{Value, json};
use smartcatch::{Trace, smartcatch, trace_of};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// The stored form, which must give the same report when it is read back.
fn stored(trace: &Trace) -> Value {
    let json = serde_json::to_value(trace).unwrap();
    let read: Trace = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(read.to_string(), trace.to_string());
    json
}

/// The mark on the line of a place in JSON.
fn mark(place: &Value) -> &'static str {
    assert!(place["file"].as_str().unwrap().ends_with("before.rs"));
    let index = place["line"].as_u64().unwrap() as usize - 1;
    let line = include_str!("before.rs").lines().nth(index).unwrap();
    line.rsplit_once(' ').unwrap().1
}

fn lines_with(start: &str, trace: &Trace) -> Vec<String> {
    let text = trace.to_string();
    let lines = text.lines().map(str::trim);
    Vec::from_iter(
        lines
            .filter(|line| line.starts_with(start))
            .map(str::to_owned),
    )
}

#[smartcatch]
fn mirror(number: u32) -> Result<(), u32> {
    match number {
        0 => Err(0), //~ zero
        1 => Err(1), //~ one
        2 => Err(2), //~ two
        3 => Err(3), //~ three
        _ => Err(4), //~ four
    }
}

#[smartcatch]
fn download(mirrors: &[u32]) -> Outcome {
    for &number in mirrors {
        if mirror(number).is_ok() {
            return Ok(number);
        }
    }
    Err(Missing) //~ gave-up
}

#[test]
fn earlier_errors_of_one_path_are_counted_and_are_no_hops() {
    let trace = caught!(download(&[1, 1, 1]));
    assert_report("proven: gave-up; earlier: one", &trace);
    let [line] = &lines_with("earlier:", &trace)[..] else {
        panic!("{trace}")
    };
    assert!(
        line.starts_with("earlier: u32 from ") && line.ends_with(" (3 times)"),
        "{line}"
    );
    let text = trace.to_string();
    assert!(text.find("earlier:") < text.find("raised at"), "{text}");

    let json = stored(&trace);
    let path = &json["earlier"]["paths"][0];
    assert_eq!(
        (&path["error_type"], &path["count"]),
        (&json!("u32"), &json!(3))
    );
    assert_eq!(mark(&path["origin"]), "one");
    assert_eq!(mark(&json["hops"][0]), "gave-up");
    assert_eq!(json["earlier"]["more"], 0);
}

#[test]
fn the_newest_three_paths_are_listed_and_the_other_errors_counted() {
    let trace = caught!(download(&[0, 0, 0, 1, 2, 3, 4]));
    assert_report("proven: gave-up; earlier: two three four", &trace);
    assert_eq!(
        lines_with("earlier:", &trace)[0],
        "earlier: 4 more on other paths"
    );

    let earlier = &stored(&trace)["earlier"];
    let paths = earlier["paths"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(paths.map(|path| mark(&path["origin"]))),
        ["two", "three", "four"]
    );
    assert_eq!(
        (&earlier["more"], &earlier["partial"]),
        (&json!(4), &json!(false))
    );
}

#[test]
fn a_count_that_stopped_early_says_so() {
    let trace = caught!(download(&[1; 1000]));
    assert!(
        lines_with("earlier:", &trace)[0].contains("(at least "),
        "{trace}"
    );
    assert_eq!(stored(&trace)["earlier"]["partial"], true);
}

#[test]
fn only_errors_of_the_calls_that_it_left_are_earlier() {
    #[smartcatch]
    fn call() -> Outcome {
        let _ = right();
        download(&[])
    }
    let _ = caught!(left());
    let trace = caught!(download(&[]));
    assert_report("proven: gave-up; earlier:", &trace);
    let json = stored(&trace);
    assert_eq!(
        (json.get("earlier"), json.get("cancelled_at")),
        (None, None)
    );
    assert_report("proven: gave-up; earlier: right", &caught!(call()));
}

/// Drops the work if it is not done after two polls.
async fn impatient<T>(work: impl Future<Output = T>) -> Result<T, Missing> {
    let mut work = pin!(work);
    let mut poll = || work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    match (0..2).map(|_| poll()).find(Poll::is_ready) {
        Some(Poll::Ready(output)) => Ok(output),
        _ => Err(Missing),
    }
}

macro_rules! require {
    ($holds:expr) => {
        if !$holds {
            return Err(Missing);
        }
    };
}

async fn socket() -> Outcome {
    pause().await;
    Ok(1)
}

#[smartcatch]
async fn receive() -> Outcome {
    socket().await //~ socket
}

#[smartcatch]
async fn handshake(version: u32) -> Outcome {
    require!(version > 0); //~ passed
    let hello = receive().await?; //~ hello
    let key = receive().await?; //~ key
    Ok(hello + key)
}

#[test]
fn cancelled_work_is_named_where_it_waited_and_raised_nothing() {
    #[smartcatch]
    async fn call() -> Trace {
        match impatient(handshake(1)).await {
            Err(error) => trace_of(&error),
            Ok(_) => unreachable!(),
        }
    }
    let trace = block_on(call());
    assert_report("found: socket key", &trace);
    let lines = lines_with("cancelled while waiting at ", &trace);
    assert!(
        lines.len() == 2 && lines[1].ends_with("::handshake"),
        "{trace}"
    );

    let json = stored(&trace);
    let awaits = json["cancelled_at"].as_array().unwrap();
    assert_eq!(Vec::from_iter(awaits.iter().map(mark)), ["socket", "key"]);
    assert!(
        trace
            .hops()
            .iter()
            .all(|hop| hop.function().ends_with("call")),
        "{trace}"
    );
}

#[test]
fn work_that_finished_is_not_called_cancelled() {
    #[smartcatch]
    async fn call() -> Trace {
        match impatient(receive()).await.and(crate::foreign()) {
            Err(error) => trace_of(&error),
            Ok(_) => unreachable!(),
        }
    }
    assert_report("found:", &block_on(call()));
}
