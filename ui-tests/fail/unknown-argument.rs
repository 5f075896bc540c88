use smartcatch::smartcatch;

// All mistakes are reported together, and the function is still there for its caller.
#[smartcatch(filtre = Error::Eof, crate)]
fn load() -> Result<u8, u8> {
    Ok(1)
}

#[smartcatch::skip(always)]
fn main() {
    let _ = load();
}
