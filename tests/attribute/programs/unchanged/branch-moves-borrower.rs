// A value that every branch moves is gone afterwards, and so is its borrow.
use smartcatch::smartcatch;

struct Writer<'a>(&'a mut Vec<u8>);

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.0.push(0);
    }
}

fn finish(_: Writer<'_>, code: u8) -> Result<(), u8> {
    Err(code)
}

#[smartcatch]
fn write(bytes: &mut Vec<u8>, is_last: bool) -> Result<(), u8> {
    let writer = Writer(bytes);
    let outcome = if is_last { finish(writer, 1) } else { finish(writer, 2) };
    bytes.push(9);
    outcome
}

fn main() {
    let mut bytes = Vec::new();
    assert_eq!(write(&mut bytes, true), Err(1));
    assert_eq!(bytes, [0, 9]);
}
