// An exit in a cast or in `addr_of!` is seen, so an older exit is not taken for it.
use smartcatch::{smartcatch, trace_of};

fn foreign() -> Result<&'static u8, u8> {
    Err(0)
}

#[smartcatch]
fn leave(way: u8) -> Result<u8, u8> {
    match way {
        0 => Err(1), //~ older
        1 => Err(2_u8) as Result<u8, u8>, //~ cast
        _ => Ok(std::ptr::addr_of!(*foreign()?).is_null().into()), //~ address
    }
}

fn swallow() {
    let _ = leave(0);
}

#[smartcatch]
fn main() {
    swallow();
    if let Err(e) = leave(1) { println!("== found: cast\n{}", trace_of(&e)) }
    swallow();
    if let Err(e) = leave(2) { println!("== found: address\n{}", trace_of(&e)) }
}
