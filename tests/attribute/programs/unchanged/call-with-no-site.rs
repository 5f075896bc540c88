// Functions that look as if they handle errors, but turn out to have no site.
use smartcatch::smartcatch;

fn decode(byte: u8) -> Option<Result<char, u8>> {
    (byte != 0).then(|| if byte < 128 { Ok(byte as char) } else { Err(byte) })
}

#[smartcatch]
fn is_letter(byte: u8) -> bool {
    match decode(byte) {
        None | Some(Err(_)) => false,
        Some(Ok(letter)) => letter.is_alphabetic(),
    }
}

macro_rules! blank {
    () => { ' ' | '\t' };
}

#[smartcatch]
fn is_blank(letter: char) -> Result<bool, ()> {
    Ok(match letter {
        blank!() => true,
        _ => false,
    })
}

fn main() {
    assert_eq!(is_blank(' '), Ok(true));
    assert_eq!([0, b'a', 200].map(is_letter), [false, true, false]);
}
