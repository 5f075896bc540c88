// A parser's `and_then` keeps its closure, which must go on capturing only what it points to.
use smartcatch::smartcatch;
use std::num::ParseIntError;

struct Start;
struct Then<F>(F);

impl Start {
    fn new() -> Self {
        Self
    }
    fn and_then<F>(self, next: F) -> Then<F> {
        Then(next)
    }
}

#[smartcatch]
fn number<'a>(text: &'a str) -> Then<impl Fn(()) -> Result<u8, ParseIntError> + 'a> {
    Start::new().and_then(|()| text.parse::<u8>())
}

fn main() {
    assert_eq!(number("7").0(()), Ok(7));
}
