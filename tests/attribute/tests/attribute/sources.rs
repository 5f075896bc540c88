//! The `source()` chain of the user's own error type, in a report made by untraced code.

use smartcatch::{Full, smartcatch};
use std::error::Error;
use std::fmt::{self, Display};
use std::num::ParseIntError;

#[derive(Debug)]
struct BadPort(ParseIntError);

impl Display for BadPort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("bad port")
    }
}

impl Error for BadPort {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

type Parsed<T> = Result<T, BadPort>;

#[smartcatch]
fn port(text: &str) -> Parsed<u16> {
    text.parse().map_err(BadPort)
}

fn logged(error: impl Display) -> String {
    error.full().to_string()
}

#[test]
fn a_declared_error_type_shows_its_sources_anywhere() {
    struct Lifetime<'a>(#[expect(dead_code)] &'a ());
    let names_show_lifetimes = std::any::type_name::<Lifetime<'_>>().contains('\'');
    let report = logged(port("eighty").unwrap_err());
    assert_eq!(
        report.contains("caused by: invalid digit"),
        names_show_lifetimes,
        "{report}"
    );
}
