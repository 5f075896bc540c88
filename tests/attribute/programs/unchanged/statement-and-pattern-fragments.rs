// Statement and pattern fragments keep their kind and their grouping, and their function is traced.
use smartcatch::smartcatch;

macro_rules! steps {
    ($name:ident, $log:ident, $($step:stmt);* => $last:expr) => {
        #[smartcatch]
        fn $name($log: &mut Vec<u8>) -> Result<u8, std::num::ParseIntError> {
            $($step)*
            Ok($last)
        }
    };
}

macro_rules! ended {
    ($name:ident, $step:stmt, $last:expr) => {
        #[smartcatch]
        #[allow(redundant_semicolons)]
        fn $name() -> Result<u8, std::num::ParseIntError> {
            $step;
            Ok($last)
        }
    };
}

macro_rules! sorted {
    ($name:ident, $small:pat, $large:pat, $either:pat, $inner:ident) => {
        #[smartcatch]
        fn $name(text: &str) -> Result<u8, std::num::ParseIntError> {
            let number = text.parse::<u8>()?;
            let ($either) = if number == 0 { Ok(number) } else { Err(number) };
            Ok(match (&number, number) {
                (&$large, _) => 100,
                (_, all @ $small) => all + $inner,
                _ => 0,
            })
        }
    };
}

steps!(run, log, let a: u8 = "1".parse()?; log.push(a); log.push(2); let b; b = 3 => a + b);
ended!(typed, #[allow(unused_mut)] let mut a: u8 = "4".parse()?, a);
sorted!(sort, 1 | 2, 10..=20, Ok(inner) | Err(inner), inner);

fn main() {
    let mut log = Vec::new();
    assert_eq!((run(&mut log), log), (Ok(4), vec![1, 2]));
    assert_eq!(typed(), Ok(4));
    assert_eq!(["2", "15", "5"].map(sort), [Ok(4), Ok(100), Ok(0)]);
}
