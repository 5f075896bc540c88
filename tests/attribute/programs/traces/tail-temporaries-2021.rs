// edition: 2021
// A tail's temporaries outlive its block. Here their destructors make the function fail again.
use smartcatch::{smartcatch, trace_of};

struct Retry(fn(bool) -> Result<(), u8>);
impl Drop for Retry {
    fn drop(&mut self) {
        let _ = self.0(true);
    }
}
impl Retry {
    unsafe fn fail(&self) -> Result<(), u8> {
        Err(1)
    }
}

macro_rules! give_up {
    () => {
        return Err(1)
    };
}

#[smartcatch]
fn moved_variable(is_again: bool) -> Result<(), u8> {
    if is_again {
        return Err(1); //~ again
    }
    let retry = Retry(moved_variable);
    match (retry, 1) {
        (_, 1) => Err(1), //~ first
        _ => Ok(()),
    }
}

#[smartcatch]
fn inner_block(is_again: bool) -> Result<(), u8> {
    if is_again {
        return Err(1); //~ again
    }
    unsafe { Retry(inner_block).fail() }?; //~ first
    Ok(())
}

#[smartcatch]
fn macro_exit(is_again: bool) -> Result<(), u8> {
    if is_again {
        return Err(1); //~ again
    }
    match Retry(macro_exit) {
        Retry(_) => {
            give_up!(); //~ first
        }
    }
}

#[smartcatch]
fn main() {
    if let Err(error) = moved_variable(false) {
        println!("== honest: first\n{}", trace_of(&error));
    }
    if let Err(error) = inner_block(false) {
        println!("== honest: first\n{}", trace_of(&error));
    }
    if let Err(error) = macro_exit(false) {
        println!("== honest: first\n{}", trace_of(&error));
    }
}
