// edition: 2021
// A body with an import moves to an inner block. The function is still the user's to lints.
use smartcatch::smartcatch;

struct Private;

#[smartcatch]
#[expect(private_interfaces)]
pub fn parse(text: &str, _: Private) -> Result<u8, std::num::ParseIntError> {
    use std::str::FromStr;
    Ok(u8::from_str(text)? + 1)
}

fn main() {
    assert_eq!(parse("1", Private), Ok(2));
}
