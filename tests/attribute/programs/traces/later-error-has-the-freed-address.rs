// A later error gets the memory of a stored one, and is looked up first. The stored one keeps its origin.
use smartcatch::{smartcatch, trace_of};

struct Parser;

impl Parser {
    fn error(&self) -> String {
        "!".repeat(333)
    }
}

#[smartcatch]
fn first() -> Result<(), String> {
    Err("?".repeat(333)) //~ origin
}

#[smartcatch]
fn stored(kept: &mut Vec<String>) -> Result<(), String> {
    if let Err(e) = first() {
        kept.push(e);
    }
    Err(kept.remove(0)) //~ again
}

#[smartcatch]
fn replaced(kept: &mut Vec<String>) -> Result<(), u8> {
    stored(kept).map_err(|_| 1)
}

#[smartcatch]
fn fresh(parser: &Parser) -> Result<(), String> {
    Err(parser.error())
}

#[smartcatch]
fn main() {
    let mut kept = Vec::new();
    let older = replaced(&mut kept);
    if let Err(e) = fresh(&Parser) {
        let _ = trace_of(&e);
    }
    if let Err(e) = older {
        println!("== found: origin again\n{}", trace_of(&e));
    }
}
