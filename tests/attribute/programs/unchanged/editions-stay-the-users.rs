// edition: 2018
// A rewritten closure still captures whole variables, and a panic still names the user's place.
use smartcatch::smartcatch;

struct Pair { small: u8, _large: [u8; 64] }

fn check(n: u8) -> Result<u8, u8> {
    if n > 0 { Ok(n) } else { Err(n) }
}

const TOP: u32 = line!();
#[smartcatch]
fn overflow(list: &[u8]) -> u8 {
    list.to_vec()[check(9).unwrap_or(0) as usize] / match check(0) { Ok(n) => n, Err(n) => std::hint::black_box(n) }
}

#[smartcatch]
fn main() {
    let pair = Pair { small: 1, _large: [0; 64] };
    let closure = move || check(pair.small);
    assert_eq!(std::mem::size_of_val(&closure), 65);

    static PLACES: std::sync::Mutex<Vec<(u32, u32)>> = std::sync::Mutex::new(Vec::new());
    std::panic::set_hook(Box::new(|info| PLACES.lock().unwrap().extend(info.location().map(|at| (at.line(), at.column())))));
    assert!(std::panic::catch_unwind(|| overflow(&[1])).is_err());
    assert!(std::panic::catch_unwind(|| overflow(&[1; 10])).is_err());
    drop(std::panic::take_hook());
    assert_eq!(*PLACES.lock().unwrap(), [(TOP + 3, 18), (TOP + 3, 5)]);
}
