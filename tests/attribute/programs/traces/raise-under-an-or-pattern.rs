// A new error continues the nearest handler's, also if that has its error from an or-pattern.
use smartcatch::{smartcatch, trace_of};

#[smartcatch]
fn outer() -> Result<u32, &'static str> {
    Err("outer") //~ outer
}

#[smartcatch]
fn inner(fails: bool) -> Result<u32, String> {
    match fails {
        true => Err("inner".to_owned()), //~ inner
        false => Ok(1),
    }
}

#[smartcatch]
fn recover() -> Result<u32, ()> {
    if let Err(_first) = outer() {
        match (inner(false), inner(true)) {
            (Err(_second), _) | (_, Err(_second)) => {
                return Err(()); //~ replaced
            }
            _ => {}
        }
    }
    Ok(0)
}

#[smartcatch]
fn recover_from_both() -> Result<u32, ()> {
    if let Err(_first) = outer() {
        match (inner(true), inner(false)) {
            (Err(_), Err(_second)) | (Err(_second), Ok(_)) => {
                return Err(()); //~ both
            }
            _ => {}
        }
    }
    Ok(0)
}

#[smartcatch]
fn main() {
    if let Err(error) = recover_from_both() {
        println!("== honest: inner both\n{}", trace_of(&error));
    }
    if let Err(error) = recover() {
        println!("== proven: inner replaced\n{}", trace_of(&error));
    }
}
