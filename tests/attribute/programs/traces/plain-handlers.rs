// Handlers that only pass the error on need no hold, and show the same hops as those that have one.
use smartcatch::{smartcatch, trace_of};

enum Fault {
    Soft,
    Hard(u8),
}

struct Wrapped(#[allow(dead_code)] Fault);

#[smartcatch]
mod traced {
    use super::{Fault, Wrapped};

    pub fn leaf(kind: u8) -> Result<u8, Fault> {
        if kind == 0 {
            return Err(Fault::Soft); //~ soft
        }
        Err(Fault::Hard(kind)) //~ hard
    }

    pub fn sorts(kind: u8) -> Result<u8, Fault> {
        match leaf(kind) {
            Err(Fault::Soft) => Err(Fault::Hard(0)), //~ replaced
            Err(Fault::Hard(1)) => Ok(1), //~ recovered
            other => other, //~ passed
        }
    }

    pub fn wraps(kind: u8) -> Result<u8, Wrapped> {
        if let Err(e) = sorts(kind) { //~ caught
            return Err(Wrapped(e)); //~ wrapped
        }
        Ok(0)
    }

    pub fn guarded() -> Result<u8, Fault> {
        match leaf(2) {
            Err(Fault::Hard(_)) if leaf(0).is_ok() => Ok(0), //~ guard
            Err(e) => Err(e), //~ after-guard
            Ok(n) => Ok(n),
        }
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = traced::wraps(0) {
        println!("== proven: soft replaced caught wrapped\n{}", trace_of(&e));
    }
    assert!(traced::wraps(1).is_ok());
    if let Err(e) = traced::wraps(2) {
        println!("== proven: hard passed caught wrapped\n{}", trace_of(&e));
    }
    if let Err(e) = traced::guarded() {
        println!("== proven: hard after-guard\n{}", trace_of(&e));
    }
}
