//! Keeps other people's text from steering a terminal or starting a line of its own.

/// Appends `text`, with each control character spelled as in a Rust string.
pub(crate) fn push_escaped(out: &mut String, text: &str) {
    for character in text.chars() {
        if is_steering(character) {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
}

pub(crate) fn escaped(text: &str) -> String {
    let mut out = String::new();
    push_escaped(&mut out, text);
    out
}

fn is_steering(character: char) -> bool {
    // Besides the controls: line and paragraph separators, and what reorders displayed text.
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
