// A function that passes the lints for the next edition still does.
#![deny(rust_2024_compatibility)]
#![forbid(unsafe_code)]
use smartcatch::smartcatch;
use std::{fs::File, io, io::Read};

#[smartcatch]
fn size(path: &str, text: &str) -> io::Result<usize> {
    let mut bytes = Vec::new();
    let _ = text.parse::<u8>();
    File::open(path)?.read_to_end(&mut bytes)?;
    Ok(bytes.len())
}

fn main() {
    assert!(size("absent", "1").is_err());
}
