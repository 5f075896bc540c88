// edition: 2021
// A project's own log macro may expand to statements or to nothing, as those of tokio and clap do.
use smartcatch::smartcatch;

macro_rules! debug {
    ($($input:tt)*) => {};
}
macro_rules! trace {
    ($value:expr, $text:expr) => {
        let shown = format!("{}: {:?}", $text, $value);
        println!("{shown}");
    };
}

#[smartcatch]
fn parse(text: &str) -> Result<u8, std::num::ParseIntError> {
    let result = text.parse();
    debug!("parsed {result:?}");
    trace!(result, "parsed");
    if let Err(error) = &result {
        debug!("failed with {}", error);
        trace! { error, "failed" }
        trace!(error, "failed");
    }
    result
}

fn main() {
    assert_eq!(parse("7"), Ok(7));
    assert!(parse("x").is_err());
}
