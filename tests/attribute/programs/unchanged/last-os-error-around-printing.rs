// edition: 2021
// The thread's last OS error outlasts the hooks around printing, storing and unwrapping an error.
use smartcatch::smartcatch;
use std::io::Error;

fn last() -> Option<i32> {
    Error::last_os_error().raw_os_error()
}

#[smartcatch]
fn probe() -> Result<u8, u8> {
    drop(std::fs::metadata("absent"));
    Err(1)
}

#[smartcatch]
fn main() {
    let expected = std::fs::metadata("absent").unwrap_err().raw_os_error();
    let mut stored = Vec::with_capacity(2);
    for _ in 0..2 {
        if let Err(error) = probe() {
            assert_eq!(last(), expected);
            stored.push(error);
            assert_eq!(last(), expected);
            eprintln!("{error} {:?}", assert_eq!(last(), expected));
        }
        assert_eq!((probe().unwrap_or(0), last()), (0, expected));
    }
}
