// edition: 2024
// The temporaries of an `if let` still end before its `else`, also in a chain of them.
use smartcatch::smartcatch;
use std::cell::RefCell;

fn check(n: &u8) -> Result<u8, u8> {
    if *n > 0 { Ok(*n) } else { Err(*n) }
}

#[smartcatch]
fn run(cell: &RefCell<u8>) -> Result<u8, u8> {
    if let Ok(n) = check(&cell.borrow()) {
        Ok(n)
    } else if let Err(e @ 9) = check(&cell.borrow_mut()) {
        Err(e)
    } else {
        *cell.borrow_mut() = 5;
        let mut rounds = 0;
        while rounds < 2 && let Ok(n) = check(&cell.borrow()) && let Err(e) = check(&0) {
            rounds += n + std::hint::black_box(e);
        }
        Err(rounds)
    }
}

fn main() {
    assert_eq!(run(&RefCell::new(0)), Err(5));
}
