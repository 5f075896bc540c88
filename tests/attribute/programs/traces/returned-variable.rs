// A `Result` that is built into a variable and returned at once shows both lines, in a closure too.
use smartcatch::{smartcatch, trace_of};

struct Odd;

#[smartcatch]
fn halve(n: u8) -> Result<u8, Odd> {
    let half = if n % 2 == 0 {
        Ok(n / 2)
    } else {
        Err(Odd) //~ built
    };
    half //~ returned
}

#[smartcatch]
fn quarter(n: u8) -> Result<u8, Odd> {
    let quarter = Ok(halve(halve(n)?)?); //~ question
    quarter //~ unreached
}

#[smartcatch]
fn parser() -> impl Fn(u8) -> Result<u8, Odd> {
    |n| {
        let parsed = match n {
            0 => Ok(0),
            _ => Err(Odd), //~ in-closure
        };
        parsed //~ from-closure
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = quarter(6) {
        println!("== proven: built returned question\n{}", trace_of(&e));
    }
    let parse = parser();
    if let Err(e) = parse(1) {
        println!("== proven: in-closure from-closure\n{}", trace_of(&e));
    }
}
