//! The attribute together with the crates that real programs use.

use anyhow::Context;
use smartcatch::HopKind::{Caught, Converted, Propagated, Raised, Received};
use smartcatch::{Full, HopKind, Trace, smartcatch, trace_of};

/// Each hop's function, by its own name, and its kind.
fn hops(trace: &Trace) -> Vec<(&str, HopKind)> {
    trace
        .hops()
        .iter()
        .map(|hop| (hop.function().rsplit("::").next().unwrap(), hop.kind()))
        .collect()
}

#[track_caller]
fn assert_path(trace: &Trace, is_certain: bool, expected: &[(&str, HopKind)]) {
    let hops = hops(trace);
    assert_eq!(
        hops.split_last().map(|(last, path)| (path, last.1)),
        Some((expected, Caught)),
        "{trace}"
    );
    assert_eq!(trace.is_certain(), is_certain, "{trace}");
}

#[derive(Debug, thiserror::Error)]
enum ConfigError {
    #[error("bad number")]
    Number(#[from] std::num::ParseIntError),
    #[error("missing")]
    Missing,
}

#[smartcatch]
fn port(text: &str) -> Result<u16, ConfigError> {
    if text.is_empty() {
        return Err(ConfigError::Missing);
    }
    Ok(text.parse()?)
}

#[smartcatch]
#[test]
fn thiserror_keeps_its_trace_and_shows_its_source() {
    let error = port("x").unwrap_err();
    assert_path(&trace_of(&error), true, &[("port", Received)]);
    let report = error.full().to_string();
    assert!(report.contains("invalid digit"), "{report}");
}

#[smartcatch]
#[test]
fn anyhow_context_bail_and_ensure_keep_the_trace() {
    fn connect(text: &str) -> anyhow::Result<u16> {
        let port = port(text).with_context(|| format!("reading {text:?}"))?;
        anyhow::ensure!(port != 0, "no port");
        if port < 1024 {
            anyhow::bail!("port {port} is privileged");
        }
        Ok(port)
    }

    let error = connect("").context("starting").unwrap_err();
    assert_path(
        &trace_of(&error),
        true,
        &[("port", Raised), ("connect", Converted)],
    );
    assert!(error.full().to_string().contains("missing"));
    assert!(error.downcast_ref::<ConfigError>().is_some());

    let lines = ["0", "80"].map(|text| {
        let error = connect(text).unwrap_err();
        assert_path(&trace_of(&error), true, &[("connect", Raised)]);
        trace_of(&error).hops()[0].line()
    });
    assert_eq!(lines[1] - lines[0], 2);
}

#[async_trait::async_trait]
trait Store {
    async fn get(&self) -> Result<u16, ConfigError>;
}

struct MarkedFirst;
struct MarkedLast;

#[smartcatch]
#[async_trait::async_trait]
impl Store for MarkedFirst {
    async fn get(&self) -> Result<u16, ConfigError> {
        tokio::task::yield_now().await;
        port("")
    }
}

#[async_trait::async_trait]
#[smartcatch]
impl Store for MarkedLast {
    async fn get(&self) -> Result<u16, ConfigError> {
        tokio::task::yield_now().await;
        port("")
    }
}

#[smartcatch]
#[tokio::test]
async fn async_trait_works_in_either_order_and_through_dyn() {
    let path = [("port", Raised), ("get", Propagated)];
    let error = MarkedFirst.get().await.unwrap_err();
    assert_path(&trace_of(&error), true, &path);
    let error = MarkedLast.get().await.unwrap_err();
    assert_path(&trace_of(&error), true, &path);

    let store: Box<dyn Store> = Box::new(MarkedLast);
    let error = store.get().await.unwrap_err();
    assert_path(&trace_of(&error), false, &path);
}

#[smartcatch]
#[tracing::instrument(err)]
async fn instrumented_last(text: &str) -> Result<u16, ConfigError> {
    tracing::info!(?text, port = %port(text)?, "parsed");
    Ok(port(text)? + 1)
}

#[tracing::instrument(err)]
#[smartcatch]
async fn instrumented_first(text: &str) -> Result<u16, ConfigError> {
    log::info!(target: "config", "{}", port(text)?);
    Ok(port(text)? + 1)
}

#[tracing::instrument(err, ret)]
#[smartcatch]
fn instrumented_sync(text: &str) -> Result<u16, ConfigError> {
    port(text)
}

#[smartcatch]
#[tokio::test]
async fn tracing_instrument_works_in_either_order() {
    let error = instrumented_last("").await.unwrap_err();
    assert_path(
        &trace_of(&error),
        true,
        &[("port", Raised), ("instrumented_last", Propagated)],
    );
    let error = instrumented_first("").await.unwrap_err();
    assert_path(
        &trace_of(&error),
        true,
        &[("port", Raised), ("instrumented_first", Propagated)],
    );
    let error = instrumented_sync("").unwrap_err();
    assert_path(
        &trace_of(&error),
        true,
        &[("port", Raised), ("instrumented_sync", Propagated)],
    );
}

#[smartcatch]
async fn job(number: usize) -> Result<(), String> {
    tokio::task::yield_now().await;
    if number.is_multiple_of(2) {
        return Err(format!("{} is even", line!()));
    }
    Err(format!("{} is odd", line!()))
}

#[smartcatch]
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn spawned_tasks_bring_their_traces_through_join_handles() {
    let tasks: Vec<_> = (0..64).map(|number| tokio::spawn(job(number))).collect();
    for task in tasks {
        let error = task.await.unwrap().unwrap_err();
        let trace = trace_of(&error);
        assert!(
            error.starts_with(&trace.hops()[0].line().to_string()),
            "{error}: {trace}"
        );
    }
}

#[smartcatch]
#[tokio::test]
async fn question_marks_in_select_and_join_are_hops() {
    async fn choose() -> Result<u16, ConfigError> {
        tokio::select! {
            biased;
            text = async { "" } => Ok(port(text)?),
            else => Ok(0),
        }
    }
    async fn both() -> Result<u16, ConfigError> {
        let (first, second) = tokio::join!(std::future::ready(choose().await?), async { 2 });
        Ok(first + second)
    }

    let error = both().await.unwrap_err();
    assert_path(
        &trace_of(&error),
        true,
        &[
            ("port", Raised),
            ("choose", Propagated),
            ("both", Propagated),
        ],
    );
}

#[test]
fn an_instrumented_tail_is_coerced_to_the_type_of_an_earlier_return() {
    use std::fmt::Debug;
    fn nothing() -> Result<Box<dyn Debug>, std::num::ParseIntError> {
        Ok(Box::new(()))
    }
    #[smartcatch]
    #[tracing::instrument]
    fn before(text: &str) -> impl Debug {
        if text.is_empty() {
            return nothing();
        }
        Ok(Box::new(text.trim().parse::<u8>()?))
    }
    #[tracing::instrument]
    #[smartcatch]
    fn after(text: &str) -> impl Debug {
        if text.is_empty() {
            return nothing();
        }
        Ok(Box::new(text.trim().parse::<u8>()?))
    }
    assert_eq!(format!("{:?}", (before("1"), after("2"))), "(Ok(1), Ok(2))");
}
