// edition: 2021
// A function that returns a struct compiles when its last call is on a field of another call's value.
use smartcatch::smartcatch;
use std::{borrow::Borrow, cell::Cell};

#[derive(Clone, Copy)]
struct Position { line: u8 }
struct Parser { pos: Cell<Position> }
struct Cursor<P>(P);

#[smartcatch]
impl<P: Borrow<Parser>> Cursor<P> {
    fn parser(&self) -> &Parser {
        self.0.borrow()
    }
    fn pos(&self) -> Position {
        self.parser().pos.get()
    }
    fn start(&self) -> Position {
        Position { line: 0 }
    }
}

fn main() {
    let cursor = Cursor(Parser { pos: Cell::new(Position { line: 3 }) });
    assert_eq!((cursor.pos().line, cursor.start().line), (3, 0));
}
