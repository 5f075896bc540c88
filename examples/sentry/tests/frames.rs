//! What the SDK would send, as its test transport receives it.

use std::{fs, io};

use sentry::protocol::Event;
use smartcatch::{smartcatch, trace_of};

#[smartcatch(values)]
fn read(path: &str, _password: &str) -> io::Result<String> {
    let text = fs::read_to_string(path)?;
    Ok(text)
}

#[smartcatch(values)]
fn load(password: &str) -> io::Result<usize> {
    Ok(read("absent.conf", password)?.len())
}

#[smartcatch]
fn serve() {
    if let Err(error) = load("opensesame") {
        sentry::capture_event(sentry_frames::event(&error, &trace_of(&error)));
    }
}

fn sent(work: impl FnOnce()) -> Event<'static> {
    let [event] = sentry::test::with_captured_events(work).try_into().unwrap();
    event
}

fn line_of(snippet: &str) -> Option<u64> {
    let mut lines = include_str!("frames.rs").lines();
    Some(lines.position(|line| line.contains(snippet))? as u64 + 1)
}

#[test]
fn hops_arrive_as_frames_with_the_origin_last() {
    let event = sent(serve);
    let frames = &event.exception[0].stacktrace.as_ref().unwrap().frames;
    let places = frames
        .iter()
        .map(|frame| (frame.function.as_deref().unwrap(), frame.lineno));
    assert_eq!(
        Vec::from_iter(places),
        [
            ("frames::serve", line_of("if let Err")),
            ("frames::load", line_of("Ok(read(")),
            ("frames::read", line_of("read_to_string")),
        ]
    );
    assert_eq!(frames[2].vars["path"], "\"absent.conf\"");
    assert_eq!(frames[1].vars["password"], "hidden");
    assert!(!format!("{event:?}").contains("opensesame"));
    assert_eq!(event.tags["smartcatch.certain"], "true");
    assert!(event.tags["smartcatch.origin"].starts_with("SC-"));
}

#[test]
fn an_error_with_no_trace_has_no_frames_and_says_why() {
    let event = sent(|| {
        let error = std::fmt::Error;
        sentry::capture_event(sentry_frames::event(&error, &trace_of(&error)));
    });
    assert_eq!(event.exception[0].stacktrace, None);
    assert_eq!(event.tags["smartcatch.certain"], "false");
    let report = event.extra["smartcatch.report"].as_str().unwrap();
    assert!(report.contains("no site recorded"), "{report}");
}
