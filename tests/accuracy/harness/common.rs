//! What all builds of a generated program share: choices, the log and an executor.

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
fn next_turn(choice: u32) -> (u32, u32) {
    let (input, counts) = &mut *CHOICES.lock().unwrap();
    let count = counts.entry(choice).or_default();
    *count += 1;
    (*input, *count)
}

pub fn chance(choice: u32, percent: u64) -> bool {
    let (input, count) = next_turn(choice);
    let mut hasher = DefaultHasher::new();
    (input, choice, count).hash(&mut hasher);
    hasher.finish() % 100 < percent
}

/// An argument that tells one call from all others. The callee gets `n` back with `% 4`.
pub fn ticket(call: u32, n: u32) -> u32 {
    call << 16 | next_turn(call).1 % (1 << 14) << 2 | n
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

/// Fails by way of an operator, where no site sees a call.
pub struct Operand<F>(pub F);

impl<E, F: FnOnce() -> E> std::ops::BitAnd<bool> for Operand<F> {
    type Output = Result<u32, E>;

    fn bitand(self, succeeds: bool) -> Self::Output {
        foreign(succeeds, self.0)
    }
}

pub type Outcome<E> = Result<u32, E>;

pub fn swallow<T>(work: impl FnOnce() -> T) {
    work();
}

pub fn prefer<E>(first: Option<E>, second: E) -> E {
    first.unwrap_or(second)
}

pub fn instead_of<E>(_: &E, other: E) -> E {
    other
}

/// Its function is spelled like a constructor, and gives either error.
pub struct Choice;

impl Choice {
    pub fn new<E>(first: Option<E>, second: E) -> E {
        prefer(first, second)
    }
}

pub enum Layer<E> {
    Inner(E),
    Other,
}

/// Gives the error back, as the `downcast` of a `Boxed` does for another type.
pub trait Refuse: Sized {
    fn downcast<T>(self) -> Result<Box<T>, Self> {
        Err(self)
    }
}

impl<E> Refuse for E {}

/// Has methods with the names of std's adapters, which give the other result.
pub struct Contrary<E>(pub Outcome<E>);

impl<E> Contrary<E> {
    pub fn and_then(self, work: impl FnOnce(u32) -> Outcome<E>) -> Outcome<E> {
        let _ = work(0);
        self.0
    }

    pub fn or_else(self, work: impl FnOnce(u32) -> Outcome<E>) -> Outcome<E> {
        self.and_then(work)
    }
}

/// Logs when it is dropped.
pub struct Noisy(pub u32);

impl Noisy {
    pub fn relay(&self, n: u32) -> u32 {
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

/// Runs another task in each poll of `own`, before or after it, and drops that task's output.
pub async fn beside<T>(other: impl Future, is_first: bool, own: impl Future<Output = T>) -> T {
    let (mut other, mut own) = (Some(Box::pin(other)), pin!(own));
    let mut step = move || drop(other.take_if(|other| poll(other.as_mut()).is_ready()));
    std::future::poll_fn(|_| {
        is_first.then(&mut step);
        let output = poll(own.as_mut());
        (!is_first).then(&mut step);
        output
    })
    .await
}

/// Cancels the work if it is not done in so many polls.
pub async fn within<E>(
    polls: u32,
    work: impl Future<Output = Outcome<E>>,
    late: fn() -> E,
) -> Outcome<E> {
    let mut work = pin!(work);
    for _ in 0..polls {
        if let Poll::Ready(output) = poll(work.as_mut()) {
            return output;
        }
    }
    Err(late())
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
