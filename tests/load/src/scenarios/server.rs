use super::{assert_proven, by_address, functions};
use smartcatch::{Trace, smartcatch, trace_of};
use std::io;
use tokio::task::yield_now;

const CONNECTIONS: u32 = 200;

/// Not traced, like a database driver: its error may have come from any thread, so all are searched.
async fn query() -> io::Result<()> {
    yield_now().await;
    Err(io::ErrorKind::TimedOut.into())
}

#[smartcatch]
fn validate() -> io::Result<()> {
    Err(io::Error::other("malformed"))
}

#[smartcatch]
async fn respond(number: u32) -> io::Result<()> {
    if number.is_multiple_of(2) {
        validate()?;
    }
    query().await
}

#[smartcatch]
async fn serve(requests: u32) {
    for number in 0..requests {
        if let Err(error) = respond(number).await {
            check(number, &trace_of(&error));
        }
    }
}

#[smartcatch]
async fn serve_through_helper(requests: u32) {
    for number in 0..requests {
        if let Err(error) = respond(number).await {
            check(number, &by_address(&error));
        }
    }
}

fn check(number: u32, trace: &Trace) {
    let names = functions(trace);
    let handler = names.last().copied().unwrap_or_default();
    assert!(handler.starts_with("serve"), "{trace}");
    if number.is_multiple_of(2) {
        assert_proven(trace, &["validate", "respond", handler]);
    } else {
        assert_proven(trace, &["respond", handler]);
    }
    assert!(trace.to_string().contains("respond"));
}

pub(super) fn run(requests: u32) {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    // Few enough that one round fills the ring of each.
    let workers = (requests as usize / 12_500).max(2);
    let runtime = builder.worker_threads(workers).build();
    let runtime = runtime.expect("tokio starts");
    let spawn = |connection: u32| match connection % 2 {
        0 => runtime.spawn(serve(requests / CONNECTIONS)),
        _ => runtime.spawn(serve_through_helper(requests / CONNECTIONS)),
    };
    for connection in Vec::from_iter((0..CONNECTIONS).map(spawn)) {
        runtime.block_on(connection).expect("each trace is right");
    }
}
