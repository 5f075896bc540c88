// edition: 2018
// A closure whose body is a labelled block still captures whole variables.
use smartcatch::smartcatch;

struct Pair {
    text: &'static str,
    _padding: [u8; 100],
}

#[smartcatch]
fn main() {
    let pair = Pair { text: "1", _padding: [0; 100] };
    let parse = move || 'parsed: {
        if pair.text.is_empty() {
            break 'parsed Ok(0);
        }
        pair.text.trim().parse::<u8>()
    };
    assert!(std::mem::size_of_val(&parse) > 100);
    assert_eq!(parse(), Ok(1));
}
