// edition: 2021
// A macro with a log macro's name and a format string may leave, give a value, or fix its arguments.
use smartcatch::smartcatch;

macro_rules! error {
    (code = $code:literal, $($input:tt)*) => {
        Err(format!("{}: {}", $code, format!($($input)*)))
    };
}
macro_rules! warn {
    ($text:literal, $first:expr, $second:ident) => {
        return Err(format!($text, $first, $second))
    };
}
macro_rules! info {
    ($text:literal) => {
        println!($text);
        continue;
    };
}

#[smartcatch]
fn number(text: &str) -> Result<u8, String> {
    let number = match text.parse() {
        Ok(number) => number,
        Err(why) => {
            warn!("{}: {}", text, why);
        }
    };
    if number == 0 {
        return error!(code = 3, "{text} is zero");
    }
    Ok(number)
}

#[smartcatch]
fn main() {
    for text in ["1", "0", "x"] {
        let outcome = number(text);
        let Ok(number) = outcome else {
            info!("{outcome:?}");
        };
        println!("{number}");
    }
}
