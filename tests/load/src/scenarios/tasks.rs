use super::{assert_proven, by_address};
use smartcatch::{smartcatch, trace_of};
use std::sync::Arc;
use tokio::sync::Semaphore;
use tokio::task::yield_now;

struct Missing(#[expect(dead_code, reason = "it gives the error an address")] u8);

/// Holds every task inside its handler until all of them are there.
struct Gates {
    arrived: Semaphore,
    released: Semaphore,
}

#[smartcatch]
async fn disk() -> Result<(), Missing> {
    yield_now().await;
    Err(Missing(0))
}

#[smartcatch]
async fn network() -> Result<(), Missing> {
    yield_now().await;
    Err(Missing(0))
}

#[smartcatch]
async fn fetch(number: u32) -> Result<(), Missing> {
    if number.is_multiple_of(2) {
        disk().await?;
    }
    network().await
}

#[smartcatch]
async fn transaction(number: u32, gates: &Gates) -> Result<(), Missing> {
    match fetch(number).await {
        Ok(()) => unreachable!(),
        Err(error) => {
            gates.arrived.add_permits(1);
            drop(gates.released.acquire().await);
            Err(error)
        }
    }
}

#[smartcatch]
async fn request(number: u32, gates: Arc<Gates>) {
    match transaction(number, &gates).await {
        Ok(()) => unreachable!(),
        Err(error) => {
            yield_now().await;
            let origin = if number.is_multiple_of(2) {
                "disk"
            } else {
                "network"
            };
            let expected = [origin, "fetch", "transaction", "request"];
            assert_proven(&trace_of(&error), &expected);
            // This way visits every running handler, so only a sample takes it.
            if number.is_multiple_of(101) {
                assert_proven(&by_address(&error), &expected);
            }
        }
    }
}

pub(super) fn run(tasks: u32) {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).build().expect("tokio starts");
    let gates = Arc::new(Gates {
        arrived: Semaphore::new(0),
        released: Semaphore::new(0),
    });
    let spawn = |number| runtime.spawn(request(number, gates.clone()));
    let mut finishing = Vec::from_iter((0..tasks).map(spawn));
    runtime.block_on(async {
        drop(gates.arrived.acquire_many(tasks).await);
        for task in finishing.split_off(finishing.len() * 2 / 3) {
            task.abort();
            assert!(task.await.is_err_and(|end| end.is_cancelled()));
        }
        gates.released.close();
        for task in finishing {
            task.await.expect("the task's trace is right");
        }
    });
}
