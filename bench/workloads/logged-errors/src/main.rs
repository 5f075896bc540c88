//! Prints one error to standard error as often as its argument says.

use std::{env, fs, io};

fn size(path: &str) -> io::Result<u64> {
    Ok(fs::metadata(path)?.len())
}

fn total(folder: &str) -> io::Result<u64> {
    Ok(size(&format!("{folder}/index"))? + 1)
}

fn main() {
    let count = env::args().nth(1).and_then(|text| text.parse().ok());
    for _ in 0..count.unwrap_or(1) {
        if let Err(error) = total("absent") {
            eprintln!("warning: {error}");
        }
    }
}
