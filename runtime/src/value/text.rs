//! Text of bounded length, and the parts of a URL that are not shown.

use smartcatch_protocol::is_secret_name;
use std::fmt::{self, Write};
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

    /// `None` for an empty text.
    pub(super) fn hash(&self) -> Option<u32> {
        let mix = |hash: u32, &byte: &u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        (self.len > 0).then(|| self.kept().iter().fold(0x811c_9dc5, mix))
    }

    /// The text, or its head and its tail, with the secrets of URLs hidden.
    fn parts(&self) -> (String, Option<String>) {
        if let Some(all) = self.kept().get(..self.len) {
            return (hide_in_urls(&escape_invalid(all), false), None);
        }
        // A character may have been cut in two.
        let (head, tail) = self.kept().split_at(HEAD);
        let head = match std::str::from_utf8(head) {
            Err(cut) if cut.error_len().is_none() => &head[..cut.valid_up_to()],
            _ => head,
        };
        let cut = tail
            .iter()
            .take(3)
            .take_while(|&&byte| byte & 0xc0 == 0x80)
            .count();
        let (head, tail) = (escape_invalid(head), escape_invalid(&tail[cut..]));
        let is_url = head.contains("://") || head.contains('?');
        // The name of what the tail starts in is not known.
        let known = tail.find(['&', '@', ' ']).unwrap_or(tail.len());
        let tail = if is_url { &tail[known..] } else { &tail };
        (hide_in_urls(&head, true), Some(hide_in_urls(tail, false)))
    }

    pub(crate) fn without_secrets(&self) -> String {
        match self.parts() {
            (all, None) => all,
            (head, Some(tail)) => format!("{head}...{tail}"),
        }
    }

    pub(super) fn quote(&self, prefix: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (all, None) => write!(out, "{prefix}\"{all}\""),
            (head, Some(tail)) => {
                write!(out, "{prefix}\"{head}\"...\"{tail}\" ({} bytes)", self.len)
            }
        }
    }
}

fn escape_invalid(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// With `is_cut`, the text may end inside a password.
fn hide_in_urls(text: &str, is_cut: bool) -> String {
    let mut words = text.split_inclusive(char::is_whitespace).peekable();
    let mut shown = String::new();
    while let Some(word) = words.next() {
        hide_user(word, is_cut && words.peek().is_none(), &mut shown);
    }
    hide_parameters(&shown)
}

/// Appends `word` without the password in `scheme://user:password@host` or `user:password@host`.
fn hide_user(word: &str, is_cut: bool, shown: &mut String) {
    let (scheme, url) = word.split_at(word.find("://").map_or(0, |at| at + 3));
    // A password may hold any character, so it runs to the URL's last `@`.
    let may_go_on = is_cut && !scheme.is_empty() && !url.contains('/');
    let end = url.rfind('@').or(may_go_on.then_some(url.len()));
    let (login, rest) = url.split_at(end.unwrap_or(0));
    shown.push_str(scheme);
    match login.split_once(':') {
        // One letter and no scheme is a drive.
        Some((user, _)) if !user.contains('/') && scheme.len() + user.len() != 1 => {
            shown.extend([user, ":hidden"]);
        }
        // A user alone is how a token is given to a web server.
        None if scheme.contains("http") && rest.starts_with('@') && !login.contains('/') => {
            shown.push_str("hidden");
        }
        _ => shown.push_str(login),
    }
    shown.push_str(rest);
}

/// Hides the value of each `name=value` whose name is a secret's. The value may be in quotes.
fn hide_parameters(mut text: &str) -> String {
    const ENDS: [char; 4] = ['&', ';', ' ', '#'];
    let mut shown = String::new();
    while let Some((before, value)) = text.split_once('=') {
        shown.extend([before, "="]);
        text = value;
        let name = before
            .rsplit(|letter| letter == '?' || ENDS.contains(&letter))
            .next();
        if is_secret_name(name.unwrap_or_default(), true) {
            let end = match value.chars().next() {
                Some(quote @ ('\'' | '"')) => value[1..].find(quote).map(|at| at + 2),
                _ => value.find(ENDS),
            };
            shown.push_str("hidden");
            text = &value[end.unwrap_or(value.len())..];
        }
    }
    shown + text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        Text::new(text.as_bytes()).without_secrets()
    }

    #[test]
    fn a_url_keeps_all_but_its_secrets() {
        assert_eq!(
            shown("postgres://app:p@ss/1@db:5432/shop"),
            "postgres://app:hidden@db:5432/shop"
        );
        assert_eq!(
            shown("https://a.example:80/x?page=2&api_key=k1&sig=s#top"),
            "https://a.example:80/x?page=2&api_key=hidden&sig=hidden#top"
        );
        assert_eq!(
            shown("host=db password=p1 user=app"),
            "host=db password=hidden user=app"
        );
        assert_eq!(
            shown("https://a.example/@me/größe"),
            "https://a.example/@me/größe"
        );
    }

    #[test]
    fn secrets_in_other_forms_of_address_are_hidden() {
        for (text, due) in [
            (
                "https://t0k@a.example/b.git",
                "https://hidden@a.example/b.git",
            ),
            ("ssh://git@a.example/b.git", "ssh://git@a.example/b.git"),
            ("app:p1@tcp(db:3306)/shop", "app:hidden@tcp(db:3306)/shop"),
            ("redis://:p1@db", "redis://:hidden@db"),
            ("password='a b' host=db", "password=hidden host=db"),
            ("/x?accesstoken=a=b&page=2", "/x?accesstoken=hidden&page=2"),
            (r"C:\icons\a@2x.png", r"C:\icons\a@2x.png"),
        ] {
            assert_eq!(shown(text), due);
        }
    }

    #[test]
    fn no_character_is_cut_in_two() {
        for start in ["", "a", "ab"] {
            let long = format!("{start}{}{start}", "語".repeat(100));
            assert!(!shown(&long).contains('\\'), "{}", shown(&long));
        }
    }

    #[test]
    fn a_secret_stays_hidden_wherever_the_cut_falls() {
        for padding in 0..260 {
            let (user, path) = ("u".repeat(padding.min(90)), "p".repeat(padding));
            for url in [
                format!("db://{user}:{}@host/shop", "Z".repeat(padding + 1)),
                format!("https://host/{path}?token={}&page=2", "Z".repeat(70)),
            ] {
                assert!(!shown(&url).contains('Z'), "{}", shown(&url));
            }
        }
    }

    #[test]
    fn long_text_is_cut_in_the_middle_and_bad_bytes_are_spelled() {
        let long = format!("start{}end", "x".repeat(1000));
        assert!(
            shown(&long).starts_with("startx")
                && shown(&long).ends_with("xend")
                && shown(&long).len() < 200
        );
        assert_eq!(Text::new(b"a\xffb").without_secrets(), "a\\xffb");
    }
}
