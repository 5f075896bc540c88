// Generic code writes its events in another form, which must read the same as the rest.
use smartcatch::{smartcatch, trace_of};

#[derive(Clone, Copy)]
enum Miss {
    Empty,
    Other(#[allow(dead_code)] u8),
}

trait Parser {
    fn parse(&mut self, input: &[u8]) -> Result<u8, Miss>;
}

#[smartcatch]
impl<F: FnMut(&[u8]) -> Result<u8, Miss>> Parser for F {
    fn parse(&mut self, input: &[u8]) -> Result<u8, Miss> {
        self(input) //~ forward
    }
}

#[smartcatch]
fn byte(wanted: impl Into<u8>) -> impl FnMut(&[u8]) -> Result<u8, Miss> {
    let wanted = wanted.into();
    move |input| match input.first() {
        None => Err(Miss::Empty), //~ empty
        Some(&found) if found != wanted => Err(Miss::Other(found)), //~ other
        Some(&found) => Ok(found),
    }
}

#[smartcatch]
fn after_tries<P: Parser>(mut parser: P, tries: usize, input: &[u8]) -> Result<u8, Miss> {
    for _ in 0..tries {
        let _ = parser.parse(&[]);
    }
    Ok(parser.parse(input)? + 1) //~ question
}

#[smartcatch]
fn report(tries: usize) {
    if let Err(miss) = after_tries(byte(b'a'), tries, b"b") {
        println!("== proven: other forward question\n{}", trace_of(&miss));
    }
}

fn main() {
    let stored: Vec<Miss> = [&b""[..], b"b"].iter().filter_map(|input| byte(b'a').parse(input).err()).collect();
    println!("== found: empty forward\n{}", trace_of(&stored[0]));
    println!("== found: other forward\n{}", trace_of(&stored[1]));
    // Some of these straddle a change of segment, and reuse entries that were written in the other form.
    (335..345).chain([0, 5000]).for_each(report);
}
