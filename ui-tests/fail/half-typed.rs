// Only the unfinished line is an error: the function is still there for its caller.
#[smartcatch::smartcatch]
fn load(text: &str) -> Result<u8, u8> {
    text.;
    Ok(1)
}

fn main() {
    let _: Result<u8, u8> = load("");
}
