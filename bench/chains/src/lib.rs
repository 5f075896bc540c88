//! The call chains. They are in a library, where a thread-local costs more than in an executable.

#![allow(
    unused_parens,
    clippy::double_parens,
    clippy::result_large_err,
    reason = "the chains are generated, and the peers choose their own types"
)]

use std::backtrace::Backtrace;
use std::hint::black_box;
use std::task::{Context, Poll, Waker};
use std::{fmt, future, io, mem, pin};

/// Eight functions and a handler.
pub struct Chain {
    /// How errors are traced.
    pub library: &'static str,
    /// The kind of error or of code.
    pub shape: &'static str,
    /// Makes that many calls, which all fail or all succeed.
    pub run: fn(calls: u64, fail: bool) -> u64,
    /// How many hops smartcatch reports for one error.
    pub hops: fn() -> usize,
}

/// An error that fits in a register.
#[derive(Debug)]
pub enum Small {
    Bad(u32),
    Other,
}

/// A `String` for the peers, which need `Error`.
#[derive(Debug)]
pub struct Text(pub String);

/// The context that error-stack records at each hop.
#[derive(Debug)]
struct Step;

macro_rules! impl_error {
    ($($name:ty),*) => {$(
        impl std::error::Error for $name {}
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }
    )*};
}
impl_error!(Small, Text, Step);

fn yield_once() -> impl Future<Output = ()> {
    let mut yielded = false;
    future::poll_fn(move |_| match mem::replace(&mut yielded, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin::pin!(future);
    let mut context = Context::from_waker(Waker::noop());
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}

include!(concat!(env!("OUT_DIR"), "/chains.rs"));
