// Macros that return pass on the error of a call, or continue the one being handled.
use smartcatch::{smartcatch, trace_of};

macro_rules! bail { ($($why:tt)*) => { return Err(format!($($why)*)) }; }
macro_rules! check { ($e:expr) => { match $e { Ok(v) => v, Err(e) => return Err(e) } }; }
macro_rules! tri { ($e:expr) => { check!($e) }; }
macro_rules! note { ($($what:tt)*) => { let _ = format!($($what)*); }; }

#[smartcatch]
fn low() -> Result<u32, String> {
    Err("low".into()) //~ low
}

#[smartcatch]
fn run(way: u8) -> Result<u32, String> {
    note!("start {}", way); //~ note
    match way {
        0 => match low() {
            Ok(n) => Ok(n),
            Err(e) => bail!("failed: {e}"), //~ bail
        },
        1 => Ok(check!(low()) + 1), //~ check
        2 => Ok(tri!(low()) + 1), //~ tri
        _ => match low() {
            Err(e) => {
                note!("saw {}", e); //~ saw
                Err(e) //~ again
            }
            other => other,
        },
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = run(0) { println!("== proven: low bail\n{}", trace_of(&e)) }
    if let Err(e) = run(1) { println!("== found: low check\n{}", trace_of(&e)) }
    if let Err(e) = run(2) { println!("== proven: low tri\n{}", trace_of(&e)) }
    if let Err(e) = run(3) { println!("== proven: low again\n{}", trace_of(&e)) }
}
