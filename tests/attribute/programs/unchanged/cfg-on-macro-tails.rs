// Statements under `cfg` or `cfg_attr` take their hooks along when they go.
use smartcatch::smartcatch;

macro_rules! answer { ($n:expr) => { Ok($n) } }

#[smartcatch]
fn chosen() -> Result<u8, ()> {
    #[cfg(all())]
    answer! { 1 }
    #[cfg(any())]
    answer! { 2 }
}

#[smartcatch]
fn indirectly() -> Result<u8, ()> {
    #[cfg_attr(all(), cfg(any()))]
    missing()?;
    return chosen();
    #[cfg_attr(all(), allow(unreachable_code))]
    chosen()
}

fn main() {
    assert_eq!(indirectly(), Ok(1));
}
