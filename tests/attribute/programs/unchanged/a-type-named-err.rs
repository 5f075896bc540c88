// edition: 2021
// A type may share the name of the variant `Err`, as in nom.
use smartcatch::smartcatch;

#[derive(Debug, PartialEq)]
enum Err {
    Short,
}

#[smartcatch]
fn number(text: &str) -> Result<u8, Err> {
    match text.parse::<u8>() {
        Err(_) => Err(Err::Short),
        Ok(number) => Ok(number),
    }
}

fn main() {
    assert_eq!((number("7"), number("")), (Ok(7), Err(Err::Short)));
}
