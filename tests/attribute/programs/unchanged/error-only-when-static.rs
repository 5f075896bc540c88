// A type that is an `Error` only for some lifetimes can be returned with any.
use smartcatch::smartcatch;
use std::fmt::{self, Debug, Display};

#[derive(Debug)]
struct Rejected<T>(T);

impl<T: Debug> Display for Rejected<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}", self.0)
    }
}

impl<T: Debug + 'static> std::error::Error for Rejected<T> {}

type Checked<T> = Result<(), Rejected<T>>;
type Word<'a> = Rejected<&'a str>;

#[smartcatch]
fn named<Value: Debug>(value: Value) -> Result<(), Rejected<Value>> {
    Err(Rejected(value))
}

#[smartcatch]
fn aliased<Value: Debug>(value: Value) -> Checked<Value> {
    named(value)
}

#[smartcatch]
fn borrowed<'a>(word: &'a str) -> Checked<&'a str> {
    aliased(word)
}

#[smartcatch]
#[allow(unknown_lints, mismatched_lifetime_syntaxes)]
fn elided(word: &str) -> Result<(), Word> {
    borrowed(word)
}

struct Holder<T>(T);

#[smartcatch]
impl<Value: Debug> Holder<Value> {
    fn whole(self) -> Checked<Value> {
        named(self.0)
    }
}

impl<T: Debug> Holder<T> {
    #[smartcatch]
    fn alone(self) -> Checked<T> {
        self.whole()
    }
}

fn main() {
    let word = String::from("word");
    assert_eq!(elided(&word).unwrap_err().0, "word");
    assert_eq!(Holder(&word).alone().unwrap_err().0, "word");
}
