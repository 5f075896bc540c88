// edition: 2021
// A filter over a `'static` alias is not handed an error that borrows.
use smartcatch::smartcatch;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

struct Token<'a>(#[allow(dead_code)] &'a str);
type Kept = Token<'static>;
static CALLED: AtomicBool = AtomicBool::new(false);

impl From<Token<'_>> for Box<u8> {
    fn from(_: Token<'_>) -> Self { Box::new(1) }
}

fn lex(text: &str) -> Result<u8, Token<'_>> {
    Err(Token(text))
}

#[smartcatch(filter = |_: &Kept| CALLED.swap(true, SeqCst))]
fn parse(text: &str) -> Result<u8, Box<u8>> {
    if let Err(token) = lex(text) {
        std::hint::black_box(&token);
    }
    Ok(lex(text)?)
}

fn main() {
    assert!(parse(&String::from("local")).is_err());
    assert!(!CALLED.load(SeqCst));
}
