//! Text of bounded length.

use std::fmt::Write;
use std::mem::MaybeUninit;

const HEAD: usize = 100;
const TAIL: usize = 60;

/// The first and last bytes of a text.
#[derive(Clone, Copy)]
pub(crate) struct Text {
    /// As many are written as the text has. Zeros in the others would take as long as the copy.
    bytes: [MaybeUninit<u8>; HEAD + TAIL],
    /// Of the whole text.
    len: usize,
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.kept() == other.kept()
    }
}

impl Text {
    pub(crate) fn new(whole: &[u8]) -> Self {
        let mut text = Self::empty();
        text.set(whole);
        text
    }

    #[inline(always)]
    pub(super) fn empty() -> Self {
        Self {
            bytes: [MaybeUninit::uninit(); HEAD + TAIL],
            len: 0,
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, whole: &[u8]) {
        // SAFETY: any byte is a `MaybeUninit<u8>`, and nothing writes through a shared reference.
        let whole = unsafe { &*(std::ptr::from_ref(whole) as *const [MaybeUninit<u8>]) };
        self.len = whole.len();
        if let Some(all) = self.bytes.get_mut(..whole.len()) {
            all.copy_from_slice(whole);
        } else {
            self.bytes[..HEAD].copy_from_slice(&whole[..HEAD]);
            self.bytes[HEAD..].copy_from_slice(&whole[whole.len() - TAIL..]);
        }
    }

    /// The whole text, or its head and then its tail.
    fn kept(&self) -> &[u8] {
        // SAFETY: `set` has written that many.
        unsafe { std::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.len.min(HEAD + TAIL)) }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn digest(&self) -> Option<Digest> {
        Some(self.kept().trim_ascii())
            .filter(|text| !text.is_empty())
            .map(Digest::of)
    }

    /// Whether the text is the one that `secret` was made from, or holds it.
    pub(super) fn has(&self, secret: Digest) -> bool {
        let may_hold = secret.len >= SHORTEST_PART || secret.len == self.kept().trim_ascii().len();
        let mut parts = self.kept().windows(secret.len);
        may_hold && parts.any(|part| Digest::of(part) == secret)
    }

    /// The text, or its head and its tail.
    pub(super) fn parts(&self) -> (String, Option<String>) {
        if let Some(all) = self.kept().get(..self.len) {
            return (escape_invalid(all), None);
        }
        // A character may have been cut in two.
        let (head, tail) = self.kept().split_at(HEAD);
        let head = match std::str::from_utf8(head) {
            Err(cut) if cut.error_len().is_none() => &head[..cut.valid_up_to()],
            _ => head,
        };
        let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
        let cut = tail.iter().take(3).take_while(is_continuation).count();
        (escape_invalid(head), Some(escape_invalid(&tail[cut..])))
    }

    pub(super) fn quoted(&self) -> String {
        match self.parts() {
            (all, None) => format!("\"{all}\""),
            (head, Some(tail)) => format!("\"{head}\"...\"{tail}\" ({} bytes)", self.len),
        }
    }
}

/// A shorter secret would be found in other text by chance.
pub(super) const SHORTEST_PART: usize = 4;

/// All that is kept of a secret, so that it is known under another name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Digest {
    len: usize,
    hash: u32,
}

impl Digest {
    pub(super) fn of_number(number: u128) -> Self {
        Self::of(&number.to_le_bytes())
    }

    fn of(bytes: &[u8]) -> Self {
        let mix = |hash: u32, &byte: &u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self {
            len: bytes.len(),
            hash: bytes.iter().fold(0x811c_9dc5, mix),
        }
    }
}

/// The length of the `scheme://` that a URL starts with. It reads no further than a scheme can go.
pub(super) fn scheme_length(text: &[u8]) -> Option<usize> {
    let is_in_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-:".contains(byte);
    let length = text.iter().take(24).take_while(is_in_scheme).count();
    text[length.checked_sub(1)?..]
        .starts_with(b"://")
        .then_some(length + 2)
}

fn escape_invalid(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_is_cut_in_two() {
        for start in ["", "a", "ab"] {
            let long = format!("{start}{}{start}", "語".repeat(100));
            let shown = Text::new(long.as_bytes()).quoted();
            assert!(!shown.contains('\\'), "{shown}");
        }
    }

    #[test]
    fn long_text_is_cut_in_the_middle_and_bad_bytes_are_spelled() {
        let shown = Text::new(format!("start{}end", "x".repeat(1000)).as_bytes()).quoted();
        assert!(shown.starts_with("\"startx") && shown.ends_with("xend\" (1008 bytes)"));
        assert!(shown.len() < 200);
        assert_eq!(Text::new(b"a\xffb").quoted(), r#""a\xffb""#);
    }
}
