// A macro may stand for a constant, a literal, an `impl` type or an import.
use smartcatch::smartcatch;

const EMPTY: Vec<u8> = Vec::new();

macro_rules! empty { () => { EMPTY } }
macro_rules! limit { () => { 128 } }
macro_rules! digits { () => { Result<impl Iterator<Item = u8>, String> } }
macro_rules! prelude { () => { use std::fmt::Result; } }

#[smartcatch]
fn constants() -> Result<(usize, i8), String> {
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_mm_setzero_si128, _mm_slli_si128};
        _mm_slli_si128(_mm_setzero_si128(), limit!() / 64);
    }
    Ok(([empty!(); 3].len(), -limit!()))
}

#[smartcatch]
fn opaque() -> digits!() {
    constants()?;
    Ok(0..3)
}

#[smartcatch]
fn importing() -> Result<(usize, i8), String> {
    prelude!();
    let _: Result = Ok(());
    constants()
}

fn main() {
    assert_eq!(opaque().unwrap().count(), 3);
    assert_eq!(importing(), Ok((3, -128)));
}
