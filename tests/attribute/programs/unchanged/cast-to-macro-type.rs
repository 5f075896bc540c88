// `<` after a macro's `$ty` stays an operator, and starts no type arguments.
use smartcatch::smartcatch;

macro_rules! scaled {
    ($ty:ty) => {
        #[smartcatch]
        fn scaled(text: &str) -> Result<$ty, std::num::ParseIntError> {
            let bits: u8 = text.parse()?;
            Ok(if (bits as $ty < 8) & (1 + bits as $ty < 9) { 1 as $ty << bits } else { 0 })
        }
    };
}

scaled!(u32);

fn main() {
    assert_eq!((scaled("3"), scaled("9")), (Ok(8), Ok(0)));
}
