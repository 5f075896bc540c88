// Copying a receiver runs no `Deref`, and asking whether it would pins no lifetime.
use smartcatch::smartcatch;
use std::{cell::Cell, num::ParseIntError, ops::Deref};

struct Row {
    text: &'static str,
}

struct Watched<T> {
    row: Row,
    reads: Cell<u8>,
    name: &'static str,
    _extra: T,
}

impl<T: 'static> Deref for Watched<T> {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.reads.set(self.reads.get() + 1);
        &self.row
    }
}

#[smartcatch]
impl Watched<()> {
    fn through_deref(&self) -> Result<u8, ParseIntError> {
        Ok(self.text.parse()?)
    }
}

#[smartcatch]
impl<T> Watched<T> {
    fn own_field(&self) -> Result<u8, ParseIntError> {
        Ok(self.name.parse()?)
    }
}

fn main() {
    let watched = Watched { row: Row { text: "1" }, reads: Cell::new(0), name: "2", _extra: () };
    assert_eq!((watched.through_deref(), watched.own_field()), (Ok(1), Ok(2)));
    assert_eq!(watched.reads.get(), 1);
}
