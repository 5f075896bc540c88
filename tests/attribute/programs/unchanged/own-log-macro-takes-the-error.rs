// edition: 2021
// A macro with a log macro's name may move the error, want its bare name, or use it as a width.
use smartcatch::smartcatch;

macro_rules! error {
    ($all:expr, $what:literal, $error:expr) => {
        $all.push(($what, $error))
    };
}
macro_rules! warn {
    ($what:literal, $error:ident) => {
        println!("{}: {:?}", $what, $error.kind())
    };
}
macro_rules! info {
    ($($input:tt)*) => {
        println!($($input)*)
    };
}

#[smartcatch]
fn main() {
    let mut all = Vec::new();
    if let Err(error) = "x".parse::<u8>() {
        error!(all, "parse", error);
    }
    if let Err(error) = "x".parse::<u8>() {
        warn!("parse", error);
    }
    if let Err(column) = [1].binary_search(&2) {
        info!("{:column$}^ at {column}", "");
    }
    println!("{all:?}");
}
