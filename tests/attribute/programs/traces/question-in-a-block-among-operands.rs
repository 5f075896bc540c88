// A `?` is a hop of its own in a block or under an attribute among a macro's operands.
use smartcatch::{smartcatch, trace_of};

#[smartcatch]
fn number(text: &str) -> Result<u8, std::num::ParseIntError> {
    Ok(text.parse()?) //~ number
}

#[smartcatch]
fn all(texts: [&str; 2]) -> Result<Vec<u8>, std::num::ParseIntError> {
    Ok(vec![
        {
            if texts[0].is_empty() {
                println!("empty");
            }
            number(texts[0])? //~ block
        },
        #[cfg(all())]
        number(texts[1])?, //~ attribute
    ])
}

#[smartcatch]
fn main() {
    if let Err(error) = all(["x", "1"]) {
        println!("== proven: number block\n{}", trace_of(&error));
    }
    if let Err(error) = all(["1", "x"]) {
        println!("== proven: number attribute\n{}", trace_of(&error));
    }
}
