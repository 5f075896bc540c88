//! Text of bounded length, and the parts of a URL that are not shown.

use smartcatch_protocol::is_secret_name;
use std::fmt::{self, Write};

const HEAD: usize = 100;
const TAIL: usize = 60;

/// The first and last bytes of a text.
#[derive(Clone, Copy)]
pub(crate) struct Text {
    bytes: [u8; HEAD + TAIL],
    /// Of the whole text.
    len: usize,
}

impl Text {
    pub(crate) fn new(whole: &[u8]) -> Self {
        let mut bytes = [0; HEAD + TAIL];
        if let Some(all) = bytes.get_mut(..whole.len()) {
            all.copy_from_slice(whole);
        } else {
            bytes[..HEAD].copy_from_slice(&whole[..HEAD]);
            bytes[HEAD..].copy_from_slice(&whole[whole.len() - TAIL..]);
        }
        Self {
            bytes,
            len: whole.len(),
        }
    }

    /// The text, or its head and its tail, with the secrets of URLs hidden.
    fn parts(&self) -> (String, Option<String>) {
        if let Some(all) = self.bytes.get(..self.len) {
            return (hide_in_urls(&escape_invalid(all), false), None);
        }
        // A character may have been cut in two.
        let head = escape_invalid(&self.bytes[..HEAD]);
        let tail = escape_invalid(&self.bytes[HEAD..]);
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
    let mut shown = String::new();
    let mut pieces = text.split("://").peekable();
    shown.push_str(pieces.next().unwrap_or_default());
    while let Some(rest) = pieces.next() {
        shown.push_str("://");
        // A password may hold any character, so it runs to the URL's last `@`.
        let url = &rest[..rest.find(char::is_whitespace).unwrap_or(rest.len())];
        let may_go_on =
            is_cut && pieces.peek().is_none() && url.len() == rest.len() && !url.contains('/');
        let end = url.rfind('@').or(may_go_on.then_some(url.len()));
        match end
            .and_then(|end| Some((url[..end].split_once(':')?.0, end)))
            .filter(|(user, _)| !user.contains('/'))
        {
            Some((user, end)) => shown.extend([user, ":hidden", &rest[end..]]),
            None => shown.push_str(rest),
        }
    }
    let hide_parameter = |part: &str| match part.split_once('=') {
        Some((name, value)) if is_secret_name(name, true) => {
            let end = value.find(['&', ';', ' ', '#']).unwrap_or(value.len());
            format!("{name}=hidden{}", &value[end..])
        }
        _ => part.to_owned(),
    };
    shown
        .split_inclusive(['?', '&', ';', ' ', '#'])
        .map(hide_parameter)
        .collect()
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
