// edition: 2021
// Parameters that move to variables, and a body that moves to an arm, drop in the plain order.
use smartcatch::smartcatch;
use std::future::Future;
use std::task::{Context, Poll, Waker};

thread_local!(static LOG: std::cell::RefCell<Vec<&'static str>> = Default::default());
struct Loud(&'static str);
impl Drop for Loud {
    fn drop(&mut self) {
        LOG.with(|log| log.borrow_mut().push(self.0));
    }
}
impl Loud {
    fn run(&self, mode: u8) -> Result<u8, u8> {
        match mode {
            0 => Ok(0),
            1 => Err(1),
            _ => std::panic::resume_unwind(Box::new(())),
        }
    }
    fn finish(self) {}
}
struct Two {
    left: Loud,
    _right: Loud,
}

async fn pause() {
    let mut is_first = true;
    std::future::poll_fn(|_| if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(()) }).await
}

macro_rules! leave_if {
    ($condition:expr) => {
        if $condition {
            return Err(9);
        }
    };
}

macro_rules! cases {
    ($name:ident $(#[$mark:meta])?) => {
        $(#[$mark])?
        mod $name {
            use super::*;

            fn tail(a: Loud, mode: u8, _b: Loud, mut c: Loud) -> Result<u8, u8> {
                let _local = Loud("local");
                c.0 = "changed";
                a.run(0)?;
                Loud("temporary").run(mode)
            }
            fn partly_moved(two: Two, a: Loud, mode: u8) -> Result<u8, u8> {
                two.left.finish();
                let two = Loud("shadow");
                two.run(mode)?;
                a.finish();
                Ok(Loud("temporary").run(0)?)
            }
            fn by_macro(a: Loud, _b: impl Sized, mode: u8) -> Result<u8, u8> {
                let _local = Loud("local");
                match Loud("scrutinee").0.len() {
                    0 => Ok(0),
                    _ => {
                        leave_if!(mode == 1);
                        a.run(mode)
                    }
                }
            }
            fn closure(mode: u8) -> Result<u8, u8> {
                let captured = Loud("captured");
                let run = move |_a: Loud, _: Loud| {
                    let _local = Loud("local");
                    captured.run(0)?;
                    captured.finish();
                    Loud("temporary").run(mode)
                };
                run(Loud("a"), Loud("blank"))
            }
            async fn waits(a: Loud, mode: u8, _b: Loud) -> Result<u8, u8> {
                let _local = Loud("local");
                pause().await;
                a.run(0)?;
                Loud("temporary").run(async { pause().await; mode }.await)
            }
            fn block(mode: u8) -> Pinned {
                let captured = Loud("captured");
                let future = async move {
                    let _local = Loud("local");
                    captured.run(0)?;
                    Loud("temporary").run({ pause().await; mode })
                };
                Box::pin(future)
            }

            pub fn all(mode: u8) -> Vec<String> {
                let two = || Two { left: Loud("left"), _right: Loud("right") };
                let mut all = vec![
                    order(&|| _ = tail(Loud("a"), mode, Loud("b"), Loud("c"))),
                    order(&|| _ = partly_moved(two(), Loud("a"), mode)),
                    order(&|| _ = by_macro(Loud("a"), Loud("b"), mode)),
                    order(&|| _ = closure(mode)),
                ];
                for polls in 0..4 {
                    all.push(order(&|| cancel(Box::pin(waits(Loud("a"), mode, Loud("b"))), polls)));
                    all.push(order(&|| cancel(block(mode), polls)));
                }
                all
            }
        }
    };
}
cases!(plain);
cases!(marked #[smartcatch]);

type Pinned = std::pin::Pin<Box<dyn Future<Output = Result<u8, u8>> + Send>>;

fn cancel(mut future: Pinned, polls: u8) {
    (0..polls).any(|_| future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
}

fn order(run: &dyn Fn()) -> String {
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
    LOG.with(|log| log.take().join(" "))
}

fn main() {
    for mode in 0..3 {
        assert_eq!(marked::all(mode), plain::all(mode));
    }
}
