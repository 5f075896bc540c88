//! What all three builds of a generated program share: choices, the log and an executor.

use std::collections::BTreeMap;
use std::future::Future;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

/// The current input, and how often each choice has been made under it.
static CHOICES: Mutex<(u32, BTreeMap<u32, u32>)> = Mutex::new((0, BTreeMap::new()));
static OUTPUT: Mutex<String> = Mutex::new(String::new());

/// Each choice has its own sequence, so deleting a statement leaves the others as they were.
pub fn chance(choice: u32, percent: u64) -> bool {
    let (input, counts) = &mut *CHOICES.lock().unwrap();
    let count = counts.entry(choice).or_default();
    *count += 1;
    let mut hasher = DefaultHasher::new();
    (*input, choice, *count).hash(&mut hasher);
    hasher.finish() % 100 < percent
}

pub fn emit(line: String) {
    let mut output = OUTPUT.lock().unwrap();
    output.push_str(&line);
    output.push('\n');
}

pub fn note(value: u32) {
    emit(format!("value {value}"));
}

pub fn foreign<E>(succeeds: bool, error: impl FnOnce() -> E) -> Result<u32, E> {
    if succeeds { Ok(1) } else { Err(error()) }
}

/// Logs when it is dropped.
pub struct Noisy(pub u32);

impl Noisy {
    pub fn pass(&self, n: u32) -> u32 {
        n
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        emit(format!("drop {}", self.0));
    }
}

pub trait Operation<E>: Sync {
    fn perform(&self, n: u32) -> Result<u32, E>;
}

pub struct Holder<T> {
    pub held: T,
}

pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Pending once, like real input and output.
pub fn pause() -> impl Future<Output = ()> {
    let mut paused = false;
    std::future::poll_fn(move |_| match std::mem::replace(&mut paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
}

fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return output;
        }
    }
}

/// Polls the tasks in turn, and cancels those that are left after `rounds`.
pub fn take_turns(mut tasks: Vec<Task>, rounds: u32) {
    for _ in 0..rounds {
        tasks.retain_mut(|task| poll(task.as_mut()).is_pending());
    }
}

/// Like `take_turns`, with a new thread for every poll.
pub fn migrate(mut tasks: Vec<Task>, rounds: u32) {
    for _ in 0..rounds {
        tasks.retain_mut(|task| {
            std::thread::scope(|s| s.spawn(|| poll(task.as_mut()).is_pending()).join().unwrap())
        });
    }
}

/// Runs every entry point on each input from the first argument up to the second.
pub fn drive(entries: &[(u32, fn(u32))]) {
    let bound = |place| std::env::args().nth(place).unwrap().parse().unwrap();
    for (entry, run) in entries {
        for input in bound(1)..bound(2) {
            *CHOICES.lock().unwrap() = (input, BTreeMap::new());
            println!("run {entry} {input}");
            run(2);
            print!("{}", std::mem::take(&mut *OUTPUT.lock().unwrap()));
        }
    }
}
