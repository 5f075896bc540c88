// Only the patterns, or code further down, say that the matched value is a `Result`.
use smartcatch::smartcatch;
use std::convert::Infallible;
use std::future::Future;
use std::pin::pin;
use std::sync::mpsc::channel;
use std::task::{Context, Poll, Waker};

async fn gather<T: FromIterator<Result<u8, String>>>() -> T {
    [Ok(1), Ok(2)].into_iter().collect()
}

#[smartcatch]
async fn gathered() -> Result<Vec<u8>, String> {
    match gather().await {
        Ok(all) => Ok(all),
        Err(e) => Err(e),
    }
}

#[smartcatch]
fn received() -> Result<u8, String> {
    let (sender, receiver) = channel();
    let receive = move || match receiver.recv().unwrap() {
        Ok(n) => Ok(n),
        Err(e) => Err(e),
    };
    sender.send(Err(String::from("sent"))).unwrap();
    receive()
}

#[smartcatch]
fn never_ok(stored: &[Result<Infallible, u8>]) -> Result<(), u8> {
    match stored.first().unwrap() {
        Err(e) => Err(*e),
        Ok(never) => match *never {},
    }
}

fn main() {
    let polled = pin!(gathered()).poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(polled, Poll::Ready(Ok(vec![1, 2])));
    assert_eq!(received().unwrap_err(), "sent");
    assert_eq!(never_ok(&[Err(1)]), Err(1));
}
