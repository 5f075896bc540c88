//! In the oracle build every error carries its own path, so the truth needs no look-up.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Every step so far, each with the error as it was before that step.
static STEPS: Mutex<Vec<(Tracked, Step)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
enum Step {
    Hop(u32),
    Seen(u32),
    /// A new error is made by the step that follows.
    Made,
    /// An argument of the call that the error came out of.
    Given(&'static str),
    Via(&'static str),
    /// The steps before this one may be shown, but need not be.
    Loosened,
}

/// An error, as the index of its last step.
#[derive(Clone, Copy, Debug)]
pub struct Tracked(Option<usize>);

pub const FRESH: Tracked = Tracked(None);

pub type Unit = Tracked;
pub type Loud = Tracked;
pub type Text = Tracked;
pub type Boxed = Tracked;
pub type Wrapper = Tracked;
pub type Io = Tracked;

impl Tracked {
    fn then(self, step: Step) -> Self {
        let mut steps = STEPS.lock().unwrap();
        steps.push((self, step));
        Tracked(Some(steps.len() - 1))
    }

    pub fn loosened(self) -> Self {
        self.then(Step::Loosened)
    }
}

pub trait Track: Sized {
    fn change(self, change: impl FnOnce(Tracked) -> Tracked) -> Self;

    /// The trace must show this line.
    fn hop(self, line: u32) -> Self {
        self.change(|error| error.then(Step::Hop(line)))
    }

    /// The error passes this line, so the trace may show it.
    fn seen(self, line: u32) -> Self {
        self.change(|error| error.then(Step::Seen(line)))
    }

    /// The next line may be shown as a raise.
    fn made(self) -> Self {
        self.change(|error| error.then(Step::Made))
    }

    /// The lines up to the next that must be shown may show this value.
    fn given(self, value: impl ToString) -> Self {
        self.change(|error| error.then(Step::Given(value.to_string().leak())))
    }

    /// The error travels in a way that control flow alone cannot follow.
    fn via(self, route: &'static str) -> Self {
        self.change(|error| error.then(Step::Via(route)))
    }
}

impl Track for Tracked {
    fn change(self, change: impl FnOnce(Tracked) -> Tracked) -> Self {
        change(self)
    }
}

impl<T> Track for Result<T, Tracked> {
    fn change(self, change: impl FnOnce(Tracked) -> Tracked) -> Self {
        self.map_err(change)
    }
}

impl<T: Track> Track for Option<T> {
    fn change(self, change: impl FnOnce(Tracked) -> Tracked) -> Self {
        self.map(|inner| inner.change(change))
    }
}

impl<T: Track> Track for std::task::Poll<T> {
    fn change(self, change: impl FnOnce(Tracked) -> Tracked) -> Self {
        self.map(|inner| inner.change(change))
    }
}

/// How many destructors are calling the failing function again.
pub static ECHOES: AtomicU32 = AtomicU32::new(0);

/// How many steps there were when each of them began.
static ECHO_STARTS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub fn echoing<T>(call: impl FnOnce() -> T) {
    let start = STEPS.lock().unwrap().len();
    ECHO_STARTS.lock().unwrap().push(start);
    ECHOES.fetch_add(1, Relaxed);
    call();
    ECHOES.fetch_sub(1, Relaxed);
}

pub fn flooding() {
    if ECHOES.load(Relaxed) > 0 {
        crate::emit("overrun".into());
    }
}

/// The value of a `let` that starts on an earlier line than it ends.
pub fn kept_at<T: Track>(line: u32, value: T) -> T {
    value.seen(line)
}

pub fn ran(statement: u32) {
    crate::emit(format!("ran {statement}"));
}

pub fn trace_of(error: &Tracked) -> Tracked {
    *error
}

/// Prints the routes and the steps, in the form that `judge` reads.
pub fn report(line: u32, mut error: Tracked) {
    let (steps, mut path) = (STEPS.lock().unwrap(), Vec::new());
    while let Tracked(Some(index)) = error {
        error = steps[index].0;
        path.push(steps[index].1);
        let waited = error.0.map_or(0..0, |before| before + 1..index + 1);
        if ECHO_STARTS
            .lock()
            .unwrap()
            .iter()
            .any(|start| waited.contains(start))
        {
            path.push(Step::Via(
                "a destructor that calls a failing function again",
            ));
        }
    }
    path.reverse();
    let loosened = path.iter().rposition(|step| matches!(step, Step::Loosened));
    let (mut routes, mut hops) = (Vec::new(), Vec::new());
    let (mut raise, mut values) = ("", String::new());
    for (index, step) in path.into_iter().enumerate() {
        match step {
            Step::Hop(line) if Some(index) > loosened => {
                hops.push(format!("{line}{raise}{values}"))
            }
            Step::Hop(line) | Step::Seen(line) => hops.push(format!("({line}){raise}{values}")),
            Step::Made => raise = "!",
            Step::Given(value) => values += &format!("={value}"),
            Step::Via(route) => routes.push(route),
            Step::Loosened => {}
        }
        if matches!(step, Step::Hop(_) | Step::Seen(_)) {
            raise = "";
        }
        if matches!(step, Step::Hop(_)) {
            values.clear();
        }
    }
    let (routes, hops) = (routes.join(","), hops.join(" "));
    crate::emit(format!("truth {line}|{routes}|{hops}"));
}
