// An error that waits in a variable keeps its origin, although it changes on the way in or out.
use smartcatch::{smartcatch, trace_of};
use std::io;

#[allow(dead_code)]
enum Failure {
    Io(io::Error),
    Many(Vec<io::Error>),
    Text(String),
    NoMirror,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

macro_rules! bail {
    ($message:literal) => { return Err(Failure::Text(format!($message))) };
    ($error:expr) => { return Err($error.into()) };
}

#[smartcatch]
mod load {
    use super::{Failure, io};

    fn fetch(mirror: &str) -> io::Result<u32> {
        Err(io::Error::other(mirror.to_owned())) //~ fetch
    }

    fn cached() -> io::Result<u32> {
        Err(io::Error::other("cache")) //~ cached
    }

    pub fn wrapped_going_in(mirrors: &[&str]) -> Result<u32, Failure> {
        let mut last = None;
        for mirror in mirrors {
            match fetch(mirror) {
                Ok(number) => return Ok(number),
                Err(error) => last = Some(Failure::Io(error)),
            }
        }
        Err(last.unwrap_or(Failure::NoMirror)) //~ wrapped
    }

    pub fn converted_going_in(mirrors: &[&str]) -> Result<u32, Failure> {
        let mut last = Failure::NoMirror;
        for mirror in mirrors {
            match fetch(mirror) {
                Ok(number) => return Ok(number),
                Err(error) => last = error.into(),
            }
        }
        Err(last) //~ converted
    }

    pub fn formatted_going_out(mirrors: &[&str]) -> Result<u32, Failure> {
        let mut last = None;
        for mirror in mirrors {
            match fetch(mirror) {
                Ok(number) => return Ok(number),
                Err(error) => last = Some(error),
            }
        }
        bail!("gave up: {last:?}") //~ formatted
    }

    pub fn gathered(mirrors: &[&str]) -> Result<u32, Failure> {
        let (mut seen, mut found) = (Vec::new(), None);
        for mirror in mirrors {
            match fetch(mirror) {
                Ok(number) => found = Some(number),
                Err(error) => seen.push(error),
            }
        }
        found.ok_or_else(|| Failure::Many(seen)) //~ gathered
    }

    pub fn two_causes() -> Result<u32, Failure> {
        let mut seen = Vec::new();
        if let Err(error) = cached() {
            seen.push(error);
        }
        if let Err(error) = fetch("only") {
            seen.push(error);
        }
        Err(Failure::Many(seen)) //~ two_causes
    }

    pub fn chosen_by_macro() -> Result<u32, Failure> {
        let mut first = None;
        if let Err(error) = cached() {
            first = Some(error);
        }
        if let Err(error) = fetch("only") {
            bail!(first.unwrap_or(error)); //~ chosen
        }
        Ok(0)
    }

    pub fn chosen_from_field(earlier: &mut (Option<io::Error>,)) -> Result<u32, Failure> {
        if let Err(error) = fetch("only") {
            bail!(earlier.0.take().unwrap_or(error)); //~ from_field
        }
        Ok(0)
    }

    pub fn unrelated(warnings: &mut Vec<io::Error>) -> Result<u32, Failure> {
        let mut seen = Vec::new();
        if let Err(error) = cached() {
            seen.push(error);
        }
        warnings.append(&mut seen);
        Err(Failure::NoMirror) //~ unrelated
    }
}

#[smartcatch]
fn main() {
    let mirrors = ["north", "south"];
    if let Err(e) = load::wrapped_going_in(&mirrors) {
        println!("== found: fetch wrapped\n{}", trace_of(&e));
    }
    if let Err(e) = load::wrapped_going_in(&[]) {
        println!("== honest: wrapped\n{}", trace_of(&e));
    }
    if let Err(e) = load::converted_going_in(&mirrors) {
        println!("== found: fetch converted\n{}", trace_of(&e));
    }
    if let Err(e) = load::formatted_going_out(&mirrors) {
        println!("== proven: formatted; earlier: fetch\n{}", trace_of(&e));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| {
            if let Err(e) = load::formatted_going_out(&[]) {
                println!("== proven: formatted\n{}", trace_of(&e));
            }
        });
    });
    if let Err(e) = load::gathered(&mirrors) {
        println!("== proven: gathered; earlier: fetch\n{}", trace_of(&e));
    }
    if let Err(e) = load::two_causes() {
        println!("== proven: two_causes; earlier: cached fetch\n{}", trace_of(&e));
    }
    if let Err(e) = load::chosen_by_macro() {
        println!("== honest: cached chosen\n{}", trace_of(&e));
    }
    if let Err(e) = load::chosen_from_field(&mut (Some(io::Error::other("given")),)) {
        println!("== honest: from_field\n{}", trace_of(&e));
    }
    if let Err(e) = load::unrelated(&mut Vec::new()) {
        println!("== proven: unrelated\n{}", trace_of(&e));
    }
}
