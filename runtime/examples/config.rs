//! Reads a file of `key = value` lines, following `include = path`, and prints the settings.
//!
//! The `config` module is written as if smartcatch did not exist: it has one attribute and no other edit.

use smartcatch::{Full, smartcatch};
use std::process::ExitCode;

#[smartcatch]
mod config {
    use std::collections::BTreeMap;
    use std::error::Error;
    use std::path::Path;

    pub type Settings = BTreeMap<String, String>;
    type Result<T> = std::result::Result<T, Box<dyn Error>>;

    const MAX_DEPTH: usize = 16;

    pub fn load(path: &Path) -> Result<Settings> {
        let mut settings = Settings::new();
        read_into(&mut settings, path, 0)?;
        Ok(settings)
    }

    fn read_into(settings: &mut Settings, path: &Path, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err("includes are nested too deeply".into());
        }
        let text = std::fs::read_to_string(path)?;
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match parse_line(line)? {
                ("include", name) => read_into(settings, &path.with_file_name(name), depth + 1)?,
                (key, value) => _ = settings.insert(key.to_owned(), value.to_owned()),
            }
        }
        Ok(())
    }

    fn parse_line(line: &str) -> Result<(&str, &str)> {
        let (key, value) = line.split_once('=').ok_or("expected `key = value`")?;
        let (key, value) = (key.trim(), value.trim());
        if key.ends_with("port") {
            value.parse::<u16>()?;
        }
        Ok((key, value))
    }
}

#[smartcatch]
fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: config FILE");
        return ExitCode::from(2);
    };
    match config::load(path.as_ref()) {
        Ok(settings) => {
            settings
                .iter()
                .for_each(|(key, value)| println!("{key} = {value}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}", error.full());
            ExitCode::FAILURE
        }
    }
}
