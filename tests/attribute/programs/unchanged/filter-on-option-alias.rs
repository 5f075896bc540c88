// Behind an alias of `Option<Result>`, `?` takes an `Option`, and has no error to filter.
use smartcatch::smartcatch;

type Next = Option<Result<u8, String>>;

#[smartcatch(filter = |e: &String| e.is_empty())]
fn next(bytes: &[u8]) -> Next {
    Some(Ok(*bytes.first()?))
}

fn main() {
    assert_eq!([next(&[]), next(&[1])], [None, Some(Ok(1))]);
}
