// Errors keep their traces through `Result`'s methods and the closures that these are given.
use smartcatch::{smartcatch, trace_of};

#[derive(Debug)]
struct NotFound;
struct Wrapped(#[allow(dead_code)] NotFound);

#[smartcatch]
mod app {
    use super::*;

    pub fn first(fails: bool) -> Result<u32, NotFound> {
        if fails { Err(NotFound) } else { Ok(1) } //~ first
    }
    pub fn second(_: u32) -> Result<u32, NotFound> {
        Err(NotFound) //~ second
    }
    fn churn() {
        for _ in 0..20_000 {
            let _ = second(0);
        }
    }
    pub fn chained(fails: bool) -> Result<u32, NotFound> {
        first(fails).and_then(|n| second(n)).map(|n| n + 1) //~ chained
    }
    pub fn by_name(fails: bool) -> Result<u32, NotFound> {
        Ok(first(fails).and_then(second)?) //~ by-name
    }
    pub fn busy_conversion() -> Result<u32, Wrapped> {
        first(true).map_err(|e| { churn(); Wrapped(e) }) //~ busy
    }
    pub fn rewrapped() -> Result<u32, Wrapped> {
        first(true).or_else(|e| Err(Wrapped(e))) //~ rewrapped
    }
    pub fn fallback() -> Result<u32, NotFound> {
        first(true).or_else(|_| second(0)) //~ fallback
    }
    pub fn chosen(pick: bool) -> Result<u32, NotFound> {
        let outcome = if pick { first(true) } else { second(0) };
        churn();
        outcome //~ chosen
    }
    pub fn reassigned() -> Result<u32, NotFound> {
        let mut outcome = first(true);
        if outcome.is_err() {
            outcome = second(0);
        }
        outcome //~ reassigned
    }
    pub fn let_else() -> Result<u32, String> {
        let Ok(n) = first(true) else { return Err("gone".into()) }; //~ let-else
        Ok(n)
    }
    pub fn broken() -> Result<u32, NotFound> {
        loop {
            match first(true) {
                Ok(_) => continue,
                Err(e) => break Err(e), //~ broken
            }
        }
    }
    pub fn next() -> Option<Result<u32, NotFound>> {
        Some(second(0)) //~ next
    }
}

#[smartcatch]
fn log(expected: &str, error: &u8) {
    println!("== proven: {expected}\n{}", trace_of(error));
}

#[smartcatch]
fn code() -> Result<(), u8> {
    Err(7) //~ code
}

#[smartcatch]
fn main() {
    if let Err(e) = app::chained(true) { println!("== proven: first chained\n{}", trace_of(&e)) }
    if let Err(e) = app::chained(false) { println!("== proven: second chained\n{}", trace_of(&e)) }
    if let Err(e) = app::by_name(true) { println!("== proven: first by-name\n{}", trace_of(&e)) }
    if let Err(e) = app::by_name(false) { println!("== proven: second by-name\n{}", trace_of(&e)) }
    if let Err(e) = app::busy_conversion() { println!("== proven: first busy\n{}", trace_of(&e)) }
    if let Err(e) = app::rewrapped() { println!("== proven: first rewrapped\n{}", trace_of(&e)) }
    if let Err(e) = app::fallback() { println!("== proven: second fallback\n{}", trace_of(&e)) }
    if let Err(e) = app::chosen(true) { println!("== proven: first chosen\n{}", trace_of(&e)) }
    if let Err(e) = app::reassigned() { println!("== proven: second reassigned\n{}", trace_of(&e)) }
    if let Err(e) = app::let_else() { println!("== proven: first let-else\n{}", trace_of(&e)) }
    if let Err(e) = app::broken() { println!("== proven: first broken\n{}", trace_of(&e)) }
    if let Some(Err(e)) = app::next() { println!("== proven: second next\n{}", trace_of(&e)) }
    while let Err(e) = app::second(0) {
        println!("== proven: second\n{}", trace_of(&e));
        break;
    }
    match (app::first(true), app::second(0)) {
        (Err(a), Err(b)) => println!("== proven: first\n{}\n== proven: second\n{}", trace_of(&a), trace_of(&b)),
        _ => unreachable!(),
    }
    let Err(e) = app::first(true) else { unreachable!() };
    println!("== proven: first\n{}", trace_of(&e));
    app::first(true).unwrap_or_else(|e| {
        println!("== proven: first\n{}", trace_of(&e));
        0
    });
    if let Err(e) = code() {
        log("code", &e);
    }
}
