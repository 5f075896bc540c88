// A kept error that goes into a new one keeps its history. Other values leave the new error a raise.
use smartcatch::{HopKind, smartcatch, trace_of};

#[derive(Debug, Clone)]
struct Low(#[allow(dead_code)] String);

#[allow(dead_code)]
enum High {
    GaveUp { last: Low },
    Failed(Low),
    Code(i32),
    Io(std::io::Error),
}

trait Lift {
    fn lift(self) -> Result<u32, High>;
}

struct Log(Vec<Low>);

#[smartcatch]
mod traced {
    use super::*;

    pub fn low() -> Result<u32, Low> {
        Err(Low("low".into())) //~ low
    }

    pub fn retry() -> Result<u32, High> {
        let mut last = None;
        for _ in 0..2 {
            match low() {
                Ok(value) => return Ok(value),
                Err(error) => last = Some(error),
            }
        }
        Err(High::GaveUp { last: last.unwrap() }) //~ retry
    }

    fn wrap(error: Low) -> Result<u32, High> {
        Err(High::Failed(error)) //~ wrap
    }

    pub fn given() -> Result<u32, High> {
        low().or_else(|error| wrap(error))
    }

    pub fn code(error_code: i32) -> Result<u32, High> {
        Err(High::Code(error_code)) //~ code
    }

    pub fn kind() -> Result<u32, std::io::ErrorKind> {
        Err(std::io::ErrorKind::Other) //~ kind
    }

    pub fn of_kind(e: std::io::ErrorKind) -> Result<u32, High> {
        Err(High::Io(std::io::Error::new(e, "new"))) //~ of_kind
    }

    impl Lift for Result<u32, Low> {
        fn lift(self) -> Result<u32, High> {
            self.map_err(High::Failed) //~ lift
        }
    }

    impl Log {
        fn first_error(&self) -> Low {
            self.0[0].clone()
        }
    }

    pub fn getter() -> Result<u32, Low> {
        let log = Log(Vec::from_iter(low().err()));
        Err(log.first_error()) //~ getter
    }

    pub fn in_macro() -> Result<u32, Low> {
        macro_rules! attempt {
            ($result:expr) => {
                $result?
            };
        }
        let result = low();
        Ok(attempt!(result)) //~ attempt
    }
}

#[smartcatch]
fn main() {
    if let Err(error) = traced::getter() {
        println!("== proven: getter; earlier: low\n{}", trace_of(&error));
    }
    if let Err(error) = traced::given() {
        println!("== found: low wrap\n{}", trace_of(&error));
    }
    if let Err(error) = traced::low().lift() {
        println!("== found: low lift\n{}", trace_of(&error));
    }
    if let Err(error) = traced::in_macro() {
        println!("== found: low attempt\n{}", trace_of(&error));
    }
    if let Err(error) = traced::retry() {
        println!("== found: low retry\n{}", trace_of(&error));
    }
    // A kind only says what the new error is like.
    let kinds = Vec::from_iter(traced::kind().err());
    if let Err(error) = traced::of_kind(kinds[0]) {
        println!("== proven: of_kind\n{}", trace_of(&error));
    }
    if let Err(error) = traced::code(2) {
        assert_eq!(trace_of(&error).hops()[0].kind(), HopKind::Raised);
        println!("== proven: code\n{}", trace_of(&error));
    }
}
