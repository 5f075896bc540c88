//! Finds columns on a very long line, which generated code may have.
//!
//! The compiler counts from the start of the line for each question, so asking it of every token
//! would take quadratic time. A cursor counts from the last token instead.

use proc_macro::Span;

pub(crate) struct Cursor {
    /// A file, a line and a column.
    place: (String, u32, u32),
    text: String,
    /// Where that column is in `text`, and among the bytes of all files.
    index: usize,
    offset: isize,
}

impl Cursor {
    /// `text` is the line on which `span` starts, as the compiler has read it.
    pub(crate) fn new(span: Span, place: (String, u32, u32), text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let (index, _) = text.char_indices().nth(place.2 as usize - 1)?;
        Some(Self {
            place,
            text: text.to_owned(),
            index,
            offset: offset(span)?,
        })
    }

    /// `None` if `span` starts on another line.
    pub(crate) fn move_to(&mut self, span: Span) -> Option<(String, u32, u32)> {
        let offset = offset(span)?;
        let index = self.index.checked_add_signed(offset - self.offset)?;
        let between = self
            .text
            .get(index.min(self.index)..index.max(self.index))?;
        let distance = between.chars().count() as u32;
        match index < self.index {
            true => self.place.2 -= distance,
            false => self.place.2 += distance,
        }
        (self.index, self.offset) = (index, offset);
        Some(self.place.clone())
    }
}

/// Stable Rust tells it only in `#0 bytes(12..15)`. Should that change, the compiler is asked each time.
fn offset(span: Span) -> Option<isize> {
    let text = format!("{span:?}");
    let (_, range) = text.split_once(" bytes(")?;
    range.split_once("..")?.0.parse().ok()
}
