//! Fails in the way that its argument names.

use smartcatch::{Full, smartcatch};

macro_rules! leave {
    ($result:expr) => {
        return $result
    };
}

#[smartcatch]
fn load() -> Result<u8, String> {
    Err("no such user".to_owned())
}

#[smartcatch]
fn main() -> Result<(), String> {
    match std::env::args().nth(1).as_deref() {
        Some("question") => _ = load()?,
        Some("macro-err") => leave!(Err("refused".to_owned())),
        Some("macro-ok") => leave!(Ok(())),
        Some("unwrap") => _ = load().unwrap(),
        Some("expect-kept") => {
            let user = load();
            user.expect("a user");
        }
        _ => {
            if let Err(error) = load() {
                println!("{}", error.full());
            }
        }
    }
    Ok(())
}
