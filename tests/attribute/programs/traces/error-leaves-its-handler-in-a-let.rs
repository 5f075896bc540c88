// A handler inside the value of a `let` may hand its error to that variable, or store it.
use smartcatch::{smartcatch, trace_of};
use std::io;

struct Config(#[allow(dead_code)] io::Error);

#[smartcatch]
mod load {
    use super::{Config, io};

    fn read() -> io::Result<u32> {
        Err(io::Error::other("absent")) //~ read
    }

    fn fallback() -> Result<u32, u8> {
        Err(1) //~ fallback
    }

    pub fn first_error() -> io::Result<u32> {
        let first = match read() {
            Ok(number) => return Ok(number),
            Err(error) => error, //~ caught
        };
        match fallback() {
            Ok(number) => Ok(number),
            Err(_) => Err(first), //~ first
        }
    }

    pub fn wrapped() -> Result<u32, Config> {
        let first = match read() {
            Ok(number) => return Ok(number),
            Err(error) => error,
        };
        fallback().map_err(|_| Config(first)) //~ wrapped
    }

    pub fn collect(errors: &mut Vec<io::Error>) -> u32 {
        let number = match read() {
            Ok(number) => number,
            Err(error) => { //~ collected
                errors.push(error);
                0
            }
        };
        number + 1
    }

    pub fn check(name: &str) -> Result<(), String> {
        Err(name.into()) //~ check
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = load::first_error() {
        println!("== found: read caught first\n{}", trace_of(&e));
    }
    if let Err(e) = load::wrapped() {
        println!("== honest: read wrapped\n{}", trace_of(&e));
    }
    let mut errors = Vec::new();
    load::collect(&mut errors);
    println!("== found: read collected\n{}", trace_of(&errors[0]));
    // Borrowed text is no stored error, though one is at hand.
    if let Err(e) = load::check("name") {
        println!("== proven: check\n{}", trace_of(&e));
    }
}
