// Filters with guards, on generic types, on a function's other error types, and in handlers.
use smartcatch::{smartcatch, trace_of};
use std::io;

enum Parse<E> {
    Soft(E),
    Hard(E),
}

#[smartcatch(filter = Parse::Soft(_))]
mod generic {
    use super::Parse;

    pub fn token(soft: bool) -> Result<u8, Parse<&'static str>> {
        Err(if soft { Parse::Soft("a") } else { Parse::Hard("b") }) //~ token
    }
    pub mod inner {
        pub fn other() -> Result<u8, u8> {
            Err(1) //~ other
        }
    }
}

#[smartcatch(filter = Some::<u8>(n) if *n > 5, filter = |e: &io::Error| e.kind() == io::ErrorKind::NotFound)]
mod mixed {
    pub fn number(n: u8) -> Result<(), Option<u8>> {
        Err(Some(n)) //~ number
    }
    pub fn boxed(path: &str) -> Result<(), Box<dyn std::error::Error>> {
        std::fs::read(path)?; //~ boxed
        Ok(())
    }
    pub fn handled() {
        match std::fs::read("absent") { //~ matched
            Ok(_) => {}
            Err(e) => println!("== proven: \n{}", smartcatch::trace_of(&e)), //~ handled
        }
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = generic::token(true) { println!("== proven: \n{}", trace_of(&e)) }
    if let Err(e) = generic::token(false) { println!("== proven: token\n{}", trace_of(&e)) }
    if let Err(e) = generic::inner::other() { println!("== proven: other\n{}", trace_of(&e)) }
    if let Err(e) = mixed::number(9) { println!("== proven: \n{}", trace_of(&e)) }
    if let Err(e) = mixed::number(1) { println!("== proven: number\n{}", trace_of(&e)) }
    if let Err(e) = mixed::boxed("absent") { println!("== proven: \n{}", trace_of(&e)) }
    if let Err(e) = mixed::boxed(".") { println!("== proven: boxed\n{}", trace_of(&e)) }
    mixed::handled();
}
