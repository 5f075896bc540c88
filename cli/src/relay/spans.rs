//! Spans of `proc_macro2` that stand for the compiler's.
//!
//! Outside the compiler, a span is only a range in some text that was parsed. Each stand-in is the
//! whole of a text of its own, so no two can be joined, just as in a stable compiler. The text has
//! two characters, which makes a group's opening and closing spans differ from the whole.

use std::cell::RefCell;

use ahash::HashMap;
use proc_macro2::{Literal, Span};

use super::wire::{self, Part};

#[derive(Default)]
struct StandIns {
    /// `proc_macro2` keeps each text for good, so every request uses these again.
    spans: Vec<Span>,
    /// The index in `spans`, by the name that `proc_macro2` gave the text.
    indexes: HashMap<String, usize>,
    /// What the first of `spans` mean in this request.
    meanings: Vec<wire::Span>,
}

thread_local! {
    static STAND_INS: RefCell<StandIns> = RefCell::default();
}

/// Starts a new request.
pub fn forget() {
    STAND_INS.with_borrow_mut(|known| known.meanings.clear());
}

pub fn stand_in(meaning: wire::Span) -> Span {
    STAND_INS.with_borrow_mut(|known| {
        let index = known.meanings.len();
        known.meanings.push(meaning);
        if index == known.spans.len() {
            let span = "00".parse::<Literal>().expect("it is a number").span();
            known.spans.push(span);
            known.indexes.insert(span.file(), index);
        }
        known.spans[index]
    })
}

/// Any other span is that of code that the rewriter made, which the compiler puts at the call site.
pub fn meaning(span: Span) -> wire::Span {
    let call_site = wire::Span::of(wire::CALL_SITE);
    let range = span.byte_range();
    let part = match (range.start, range.end) {
        (0, 0) => return call_site,
        (0, 1) => Part::Open,
        (1, 2) => Part::Close,
        _ => Part::Whole,
    };
    STAND_INS.with_borrow(|known| {
        let index = known.indexes.get(&span.file());
        match index.map(|&index| known.meanings[index]) {
            Some(whole) if whole.part == Part::Whole => wire::Span { part, ..whole },
            Some(delimiter) => delimiter,
            None => call_site,
        }
    })
}
