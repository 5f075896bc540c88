//! Compares a report with the lines that its source marks `//~ name`.

use std::path::PathBuf;

/// Judges the reports of one program.
#[derive(Debug)]
pub struct Judge {
    files: Vec<Marked>,
}

#[derive(Debug)]
struct Marked {
    /// How a report begins a place in the file: its name and a colon.
    prefix: String,
    marks: Vec<Option<String>>,
}

impl Marked {
    fn new(name: &str, source: &str) -> Self {
        let mark = |line: &str| Some(line.split_once("//~ ")?.1.trim().to_owned());
        Self {
            prefix: format!("{name}:"),
            marks: source.lines().map(mark).collect(),
        }
    }

    /// The mark, if any, of each place in this file that `line` names.
    fn places<'a>(&'a self, line: &'a str) -> impl Iterator<Item = Option<&'a str>> {
        let places = line.split(&self.prefix).skip(1);
        let numbers = places.filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
        numbers.map(|number| self.marks[number - 1].as_deref())
    }
}

impl Judge {
    /// For a program that is made of these files.
    pub fn new(files: &[PathBuf]) -> Self {
        let read = |file: &PathBuf| {
            let source = std::fs::read_to_string(file).unwrap();
            Marked::new(file.file_name().unwrap().to_str().unwrap(), &source)
        };
        let files = files.iter().map(read).collect();
        Self { files }
    }

    /// Whether the report meets a heading such as `proven: a b; earlier: c`. See `programs/README.md`.
    pub fn holds(&self, heading: &str, report: &str) -> bool {
        let (level, expected) = heading.split_once(':').expect("a heading has a colon");
        let (expected, earlier) = expected
            .split_once("; earlier:")
            .map_or((expected, None), |(hops, earlier)| (hops, Some(earlier)));
        let named_earlier = names(&self.places(report, true));
        if earlier.is_some_and(|names| !names.split_whitespace().eq(named_earlier)) {
            return false;
        }
        let expected = Vec::from_iter(expected.split_whitespace());
        let places = self.places(report, false);
        let named = names(&places);
        let doubts = report.contains("inferred") || report.contains("ambiguous");
        let mut remaining = expected.iter();
        match level {
            "proven" => named == expected && !doubts,
            "inferred" => named == expected && doubts,
            "found" => named == expected,
            "honest" if places.is_empty() => expected.is_empty(),
            "honest" => doubts || named.iter().all(|name| remaining.any(|next| next == name)),
            _ => panic!("unknown level {level}"),
        }
    }

    fn places<'a>(&'a self, report: &'a str, is_earlier: bool) -> Vec<Option<&'a str>> {
        let lines = report
            .lines()
            .filter(|line| line.trim_start().starts_with("earlier:") == is_earlier);
        let places = |line| self.files.iter().flat_map(move |file| file.places(line));
        lines.flat_map(places).collect()
    }
}

fn names<'a>(places: &[Option<&'a str>]) -> Vec<&'a str> {
    let mut names = Vec::from_iter(places.iter().flatten().copied());
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::{Judge, Marked};

    #[test]
    fn each_level_refuses_what_it_should() {
        let files = vec![Marked::new("p.rs", "//~ a\n//~ b\n//~ c\nunmarked")];
        let judge = Judge { files };
        let fact = "earlier: E from p.rs:3:1\nat p.rs:1:1\nat p.rs:4:1\nat p.rs:2:1";
        let guess = format!("{fact} (inferred)");
        for (heading, of_fact, of_guess) in [
            ("proven: a b", true, false),
            ("inferred: a b", false, true),
            ("found: a b", true, true),
            ("found: b a", false, false),
            ("found: a b; earlier: c", true, true),
            ("found: a b; earlier:", false, false),
            ("honest: a c b", true, true),
            ("honest: b a", false, true),
        ] {
            assert_eq!(judge.holds(heading, fact), of_fact, "{heading}");
            assert_eq!(judge.holds(heading, &guess), of_guess, "{heading}");
        }
        assert!(judge.holds("honest:", "no site recorded"));
        assert!(!judge.holds("honest: a", "no site recorded"));
    }
}
