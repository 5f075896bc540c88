//! Keeps columns true where an attribute has no room before its item.
//!
//! `pub fn f() { .. }` becomes `A!{ fn f() { .. } [(pub) 0 (#[attribute])]}`: a macro's call is
//! written over the first token, and the macro (`macros/src/place.rs`) puts everything in its place.

use std::ops::Range;

use super::attributes::INJECTED;
use super::level::Level;
use super::text::{Edit, Text};

/// After braces, these words go on with the same item.
const CONTINUATIONS: [&str; 5] = ["as", "else", "for", "in", "where"];

/// The start of each call in the file that is a crate's `number`th. Neighbours get different
/// names, since `include!` may bring them into one module.
pub fn opening(number: usize) -> String {
    format!("{}!{{", char::from(b'A' + (number % 26) as u8))
}

/// Edits with the effect of `edits`, but which move no code.
pub fn keep(text: &Text, mut edits: Vec<Edit>, opening: &str) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.range.start);
    let level = text.top_level();
    let mut edits = edits.into_iter().peekable();
    let (mut calls, mut others) = (Vec::new(), Vec::new());
    for run in runs(text, &level) {
        let bytes = level.bytes(run.start).start..level.bytes(run.end - 1).end;
        let inside = std::iter::from_fn(|| edits.next_if(|edit| edit.range.start < bytes.end));
        let (inserts, replacements): (Vec<_>, _) = inside.partition(|edit| edit.range.is_empty());
        others.extend::<Vec<_>>(replacements);
        let moves_code = |edit: &Edit| text.has_code_at(edit.range.start);
        // No path could name an exported macro that came out of another.
        if !inserts.iter().any(moves_code)
            || !inserts.iter().all(|edit| edit.text.starts_with("#["))
            || text.content[bytes.clone()].contains("macro_export")
        {
            others.extend(inserts);
            continue;
        }
        let (start, first) = open(text, &level, run.start, opening);
        let mut end = format!(" [({first}){}]}}", numbered(&level, run, inserts));
        if calls.is_empty() {
            let name = &opening[..1];
            end += &format!("use ::{INJECTED}::__place as {name};");
        }
        calls.extend([start, Edit::insert(bytes.end, end)]);
    }
    // A call ends before the next item's attribute, which may have the same offset.
    calls.into_iter().chain(others).chain(edits).collect()
}

/// The file's items, joined where they share a line.
fn runs(text: &Text, level: &Level) -> Vec<Range<usize>> {
    let mut start = 3 * text.inner_attributes().len();
    let mut runs = Vec::new();
    for next in start + 1..=level.len() {
        let starts_item = level.is_punct(next, '#')
            || (level.word(next)).is_some_and(|word| !CONTINUATIONS.contains(&word.as_str()));
        let is_between =
            level.is_punct(next - 1, ';') || (level.braces(next - 1).is_some() && starts_item);
        if next == level.len()
            || (is_between && text.content[level.gap_before(next)].contains('\n'))
        {
            runs.push(start..next);
            start = next;
        }
    }
    runs
}

/// The edit that opens a call before the token at `index`, and the code that it writes over.
fn open<'a>(text: &'a Text, level: &Level, index: usize, opening: &str) -> (Edit, &'a str) {
    let offset = text.offset_before(level, index);
    let last = index + usize::from(level.outer_attribute(index).is_some());
    let first = &text.content[offset..level.bytes(last).end];
    if !text.has_code_at(offset) || offset < level.bytes(index).start || first.contains('\n') {
        return (Edit::insert(offset, opening), "");
    }
    // `fn` is shorter than the opening.
    let has_space = text.content[offset + first.len()..].starts_with(' ');
    let spare = usize::from(has_space);
    let edit = Edit {
        range: offset..offset + first.len() + spare,
        text: format!("{opening:0$}", first.chars().count() + spare),
    };
    (edit, first)
}

/// Each attribute, after the number of token trees in `run` that come before it.
fn numbered(level: &Level, run: Range<usize>, attributes: Vec<Edit>) -> String {
    let mut starts = Vec::new();
    for index in run {
        starts.push(level.bytes(index).start);
        if let Some(group) = level.group(index) {
            Level::inside(group).walk(&mut |level, index| starts.push(level.bytes(index).start));
        }
    }
    let number = |attribute: Edit| {
        let before = starts.partition_point(|&start| start < attribute.range.start);
        format!(" {before} ({})", attribute.text)
    };
    attributes.into_iter().map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `source` has `@` wherever an attribute goes.
    fn kept(source: &str) -> String {
        let text = Text::new(&source.replace('@', "")).unwrap();
        let marks = source.match_indices('@').enumerate();
        let edits = marks.map(|(earlier, (offset, _))| Edit::insert(offset - earlier, "#[a]"));
        let edited = text.edited(keep(&text, edits.collect(), "A!{"));
        edited.replace("use ::__smartcatch::__place as A;", "+")
    }

    #[test]
    fn no_code_moves() {
        for (source, expected) in [
            ("@\nfn f() {}", "#[a]\nfn f() {}"),
            ("@/// Docs.\nfn f() {}", "#[a]/// Docs.\nfn f() {}"),
            (
                "@fn f() {}@\nfn g() {}",
                "A!{f() {} [(fn) 0 (#[a])]}+#[a]\nfn g() {}",
            ),
            (
                "#![b] @#[é] fn f() {} // c",
                "#![b] A!{  fn f() {} [(#[é]) 0 (#[a])]}+ // c",
            ),
            (
                "use a;\nmod m { @fn f() {} } const C: u8 = if a { 1 }\nelse { 2 };\nuse b;",
                "use a;A!{\nmod m { fn f() {} } const C: u8 = if a { 1 }\nelse { 2 }; [() 3 (#[a])]}+\nuse b;",
            ),
        ] {
            assert_eq!(kept(source), expected);
        }
    }
}
