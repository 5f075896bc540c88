// An error that has left its handler is known by what was done with it, whatever its variable is called.
use smartcatch::{smartcatch, trace_of};
use std::io;

#[allow(dead_code)]
enum Failure {
    Io(io::Error),
    GaveUp { tries: u32, source: io::Error },
    Text(String),
}

#[smartcatch]
mod load {
    use super::{Failure, io};

    fn primary() -> io::Result<u32> {
        Err(io::Error::other("primary")) //~ primary
    }

    fn backup() -> io::Result<u32> {
        Err(io::Error::other("backup")) //~ backup
    }

    pub fn formatted() -> Result<u32, Failure> {
        primary().or_else(|first| backup().map_err(|_| Failure::Text(format!("{first}"))))
    }

    pub fn chosen_in_closure() -> Result<u32, Failure> {
        let first = primary().err();
        backup().map_err(|second| match first {
            Some(first) => Failure::Io(first),
            None => Failure::Io(second),
        })
    }

    pub fn caught_in_closure() -> Result<u32, Failure> {
        primary().map_err(|first| match backup() {
            Ok(_) => Failure::Io(first),
            Err(second) => Failure::Io(second),
        })
    }

    pub fn by_or() -> Result<u32, Failure> {
        match primary() {
            Ok(number) => Ok(number),
            Err(first) => backup().or(Err(Failure::Io(first))),
        }
    }

    pub fn chosen_in_field(first: Option<io::Error>) -> Result<u32, Failure> {
        backup().map_err(|second| Failure::GaveUp { tries: 2, source: first.unwrap_or(second) })
    }

    pub fn after_loop() -> Result<u32, Failure> {
        let last = loop {
            match primary() {
                Ok(number) => return Ok(number),
                Err(error) => break error,
            }
        };
        Err(Failure::GaveUp { tries: 1, source: last }) //~ after_loop
    }

    pub fn unpacked() -> Result<u32, Failure> {
        let mut last = None;
        if let Err(error) = primary() {
            last = Some(error);
        }
        match last {
            Some(reason) => Err(Failure::Io(reason)), //~ unpacked
            None => Ok(0),
        }
    }

    pub fn in_other_handler() -> Result<u32, Failure> {
        let first = primary().err();
        match backup() {
            Ok(number) => Ok(number),
            Err(_) => Err(Failure::Io(first.unwrap())), //~ other_handler
        }
    }

    pub fn extracted() -> Result<u32, Failure> {
        let outcome = primary();
        if outcome.is_err() {
            return Err(Failure::Io(outcome.unwrap_err())); //~ extracted
        }
        Ok(0)
    }

    pub fn own_parts() -> Result<u32, Failure> {
        extracted().map_err(|failure| match failure { //~ parts
            Failure::Io(source) => Failure::GaveUp { tries: 1, source },
            _ => Failure::Text(String::new()),
        })
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = load::formatted() {
        println!("== honest: primary\n{}", trace_of(&e));
    }
    if let Err(e) = load::chosen_in_closure() {
        println!("== honest: primary\n{}", trace_of(&e));
    }
    if let Err(e) = load::caught_in_closure() {
        println!("== honest: backup\n{}", trace_of(&e));
    }
    if let Err(e) = load::by_or() {
        println!("== honest: primary\n{}", trace_of(&e));
    }
    if let Err(e) = load::chosen_in_field(Some(io::Error::other("given"))) {
        println!("== honest: given\n{}", trace_of(&e));
    }
    if let Err(e) = load::after_loop() {
        println!("== found: primary after_loop\n{}", trace_of(&e));
    }
    if let Err(e) = load::unpacked() {
        println!("== found: primary unpacked\n{}", trace_of(&e));
    }
    if let Err(e) = load::in_other_handler() {
        println!("== found: primary other_handler\n{}", trace_of(&e));
    }
    if let Err(e) = load::extracted() {
        println!("== proven: primary extracted\n{}", trace_of(&e));
    }
    if let Err(e) = load::own_parts() {
        println!("== proven: primary extracted parts\n{}", trace_of(&e));
    }
    // The memory of these goes to the next error, which is still not made from them.
    for _ in 0..8 {
        let _ = load::extracted();
    }
    if let Err(e) = load::own_parts() {
        println!("== proven: primary extracted parts\n{}", trace_of(&e));
    }
}
