// An error keeps its trace when it is looked up twice, or after a downcast.
use smartcatch::{smartcatch, trace_of};
use std::error::Error;
use std::num::ParseIntError;

#[smartcatch]
fn older() -> Result<u8, ParseIntError> {
    "older".parse() //~ older
}

#[smartcatch]
fn newer() -> Result<u8, ParseIntError> {
    "newer".parse() //~ newer
}

#[smartcatch]
fn boxed() -> Result<u8, Box<dyn Error>> {
    Err(std::fmt::Error)? //~ boxed
}

#[smartcatch]
fn downcast() {
    if let Err(e) = boxed() {
        let inner = e.downcast_ref::<std::fmt::Error>().unwrap();
        println!("== found: boxed\n{}", trace_of(inner));
    }
}

fn main() {
    let _ = older();
    let e = newer().unwrap_err();
    println!("== found: newer\n{}", trace_of(&e));
    println!("== found: newer\n{}", trace_of(&e));
    downcast();
}
