// A function that a macro builds from statements is traced.
use smartcatch::{smartcatch, trace_of};

macro_rules! steps {
    ($name:ident, $($step:stmt);*) => {
        #[smartcatch]
        fn $name() -> Result<(), std::num::ParseIntError> {
            $($step)*
            Ok(())
        }
    };
}

steps!(run, let text: &str = "x"; assert!(!text.is_empty());
    if text.len() > 1 { return Ok(()) }; for _ in 0..1 {};
    let _number: u8 = text.parse()?); //~ parse

macro_rules! looped {
    ($start:block, $label:lifetime, $bound:path, $turn:block) => {
        #[smartcatch]
        fn repeat<T: $bound + ?Sized>(_: &T) -> Result<(), u8> {
            $start
            $label: loop {
                $turn
                if true {
                    break $label;
                }
            }
            match 0 {
                0 => $turn
                _ => return Ok(()),
            }
            Err(1) //~ looped
        }
    };
}

looped!({}, 'turns, std::fmt::Debug, {});

#[smartcatch]
fn main() {
    if let Err(e) = repeat("") {
        println!("== proven: looped\n{}", trace_of(&e));
    }
    if let Err(e) = run() {
        println!("== proven: parse\n{}", trace_of(&e));
    }
}
