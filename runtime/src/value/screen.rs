//! Which of the values that were copied a report shows.

use super::text::{Digest, SHORTEST_PART, Text, scheme_length};
use super::{Apart, Argument, LONGEST_LINE, Value};
use crate::config::{self, Exposure};
use smartcatch_protocol::{
    Role, is_path_name, login_length, names_secret_in_data, secrecy, without_logins,
};
use std::cell::OnceCell;

const HIDDEN: &str = "hidden";

pub(crate) struct Screen {
    exposure: Exposure,
    /// What any hop of the trace hides by name.
    secrets: Vec<Digest>,
    /// The values of the variables that are named like secrets.
    environment: OnceCell<Vec<String>>,
}

impl Screen {
    pub(crate) fn new<'a>(arguments: impl Iterator<Item = &'a Argument<Apart>>) -> Self {
        let secret = |argument: &Argument<Apart>| match argument.value {
            Value::Hidden(digest) => digest,
            _ => None,
        };
        Self {
            exposure: config::exposure(),
            secrets: arguments.filter_map(secret).collect(),
            environment: OnceCell::new(),
        }
    }

    pub(crate) fn show(&self, value: &Value<Apart>) -> String {
        let is_full = self.exposure == Exposure::Full;
        match value {
            Value::Hidden(_) => HIDDEN.into(),
            Value::Missing => "missing, since it may be another error's".into(),
            Value::None | Value::NoneAt(..) => "None".into(),
            Value::File(_) => "<File>".into(),
            Value::UnreadText(len) => length("str", *len),
            Value::UnreadBytes(len) => length("[u8]", *len),
            Value::Text(text) | Value::Bytes(text) | Value::Host(text, _)
                if self.has_secret(text) && (is_full || !is_url(text)) =>
            {
                HIDDEN.into()
            }
            Value::Bytes(text) => format!("b{}", text.quoted()),
            Value::Text(text) | Value::Path(text) if is_full => text.quoted(),
            Value::Text(text) => self.text(text),
            Value::Path(text) => self.path(text),
            Value::Host(name, port) => match name.parts() {
                (name, None) if is_host(&name) && !self.may_be_secret(&name) => {
                    format!("(\"{name}\", {port})")
                }
                _ if is_full => format!("({}, {port})", name.quoted()),
                _ => format!("({}, {port})", self.text(name)),
            },
            Value::Signed(number) if self.is_secret(number.unsigned_abs()) => HIDDEN.into(),
            Value::Unsigned(number) if self.is_secret(*number) => HIDDEN.into(),
            Value::Signed(number) => number.to_string(),
            Value::Unsigned(number) => number.to_string(),
            Value::Bool(truth) => truth.to_string(),
            Value::Char(character) => format!("{character:?}"),
            Value::Ip(address) => address.to_string(),
            Value::Socket(address) => address.to_string(),
            Value::Duration(duration) => format!("{duration:?}"),
        }
    }

    fn is_secret(&self, number: u128) -> bool {
        self.secrets.contains(&Digest::of_number(number))
    }

    fn has_secret(&self, text: &Text) -> bool {
        self.secrets.iter().any(|&secret| text.has(secret))
    }

    /// A variable that is called `file` may hold a file's contents, and a `path` that of a request.
    fn path(&self, text: &Text) -> String {
        let (head, tail) = text.parts();
        let all = format!("{head}{}", tail.as_deref().unwrap_or_default());
        let has_query = all.split_once('?').is_some_and(|(before, query)| {
            // Windows starts a long path with `\\?\`.
            !before.ends_with('\\') && query.contains('=')
        });
        if all.contains("://") || has_query || all.contains(['\n', '"']) {
            return self.text(text);
        }
        text.quoted()
    }

    fn text(&self, text: &Text) -> String {
        let (head, tail) = text.parts();
        if is_url(text) {
            return self.url(text).unwrap_or_else(|| length("str", text.len()));
        }
        let is_line = tail.is_none() && text.len() <= LONGEST_LINE && is_one_line(&head);
        if !is_line || self.exposure == Exposure::Public {
            return length("str", text.len());
        }
        let line = without_query(&without_logins(&head));
        match self.may_be_secret(&line) {
            true => HIDDEN.into(),
            false => format!("\"{line}\""),
        }
    }

    /// `None` if it is not clear where its login ends.
    fn url(&self, text: &Text) -> Option<String> {
        let (head, tail) = text.parts();
        let (scheme, url) = head.split_at(scheme_length(head.as_bytes())?);
        let (login, rest) = match login_length(url) {
            Some(length) => ("hidden@", &url[length + 1..]),
            None => ("", url),
        };
        let end = rest.find(['/', '?', '#', ';']);
        let (host, rest) = rest.split_at(end.unwrap_or(rest.len()));
        // The rest of a login may be in the part that was cut out.
        let may_go_on = |tail: &str| end.is_none() || !rest.contains('?') && tail.contains('@');
        if tail.as_deref().is_some_and(may_go_on) || !is_host(host.trim_end()) {
            return None;
        }
        let is_harmless =
            |part: &str| !self.may_be_secret(part) && !self.has_secret(&Text::new(part.as_bytes()));
        let whole = without_query(&format!("{host}{rest}"));
        let is_line = (tail.is_none() || rest.contains('?'))
            && scheme.len() + whole.len() <= LONGEST_LINE + HIDDEN.len()
            && is_one_line(&whole);
        Some(match self.exposure {
            Exposure::Safe if is_line && is_harmless(&whole) => {
                format!("\"{scheme}{login}{whole}\"")
            }
            // A host may well be called `auth`.
            _ if self.is_in_environment(host) || self.has_secret(&Text::new(host.as_bytes())) => {
                HIDDEN.into()
            }
            _ if rest.is_empty() => format!("\"{scheme}{login}{host}\""),
            _ => format!("\"{scheme}{login}{host}/{HIDDEN}\""),
        })
    }

    fn may_be_secret(&self, line: &str) -> bool {
        let names_secret = match line.contains(['=', ':']) {
            true => names_secret_in_data(line),
            false => secrecy(line) != Role::Plain,
        };
        names_secret || has_long_run(line) || has_bare_login(line) || self.is_in_environment(line)
    }

    /// Whether `line` holds a secret of the environment, or is a long part of one.
    fn is_in_environment(&self, line: &str) -> bool {
        let line = line.trim();
        let mut secrets = self.environment.get_or_init(secrets_of_environment).iter();
        secrets.any(|secret| {
            line.contains(secret) || line.len() >= 2 * SHORTEST_PART && secret.contains(line)
        })
    }
}

fn secrets_of_environment() -> Vec<String> {
    let secret = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        // `PWD` is the shell's, and `XDG_SESSION_TYPE` and the like are the desktop's.
        let is_secret = names_secret_in_data(&name)
            && !is_path_name(&name)
            && name != "PWD"
            && !name.starts_with("XDG_");
        (is_secret && value.trim().len() >= SHORTEST_PART).then(|| value.trim().to_owned())
    };
    // std panics if it is asked for an environment that the target does not have.
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return Vec::new();
    }
    std::env::vars_os().filter_map(secret).collect()
}

fn length(kind: &str, len: usize) -> String {
    format!("<{kind}, {len} byte{}>", if len == 1 { "" } else { "s" })
}

fn is_url(text: &Text) -> bool {
    scheme_length(text.parts().0.as_bytes()).is_some()
}

/// A line that was read from input still has its ending.
fn is_one_line(text: &str) -> bool {
    !text.strip_suffix('\n').unwrap_or(text).contains('\n')
}

/// A name or an address, perhaps with a port.
fn is_host(host: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || ".-_:[],".contains(letter);
    let port = host.rsplit_once(':').map_or("", |(_, port)| port);
    host.chars().all(is_plain)
        && (port.len() <= 5 && port.bytes().all(|byte| byte.is_ascii_digit())
            || host.ends_with(']')
            || host.contains("::"))
}

/// Cuts a URL or the path of a request where its query or fragment starts.
fn without_query(text: &str) -> String {
    let start = text
        .find('/')
        .and_then(|path| Some(path + text[path..].find(['?', '#'])? + 1));
    match start.or_else(|| Some(text.find('?').filter(|&at| text[at..].contains('='))? + 1)) {
        Some(start) if start < text.len() => format!("{}{HIDDEN}", &text[..start]),
        _ => text.to_owned(),
    }
}

/// Whether it has something like a card's number or a random key.
fn has_long_run(line: &str) -> bool {
    let runs = |is_inside: fn(char) -> bool| line.split(move |letter| !is_inside(letter));
    let has = |run: &str, kind: fn(&u8) -> bool| run.as_bytes().iter().any(kind);
    let is_base64 = |letter: char| letter.is_ascii_alphanumeric() || "+/-_".contains(letter);
    runs(|letter| letter.is_ascii_digit() || " -".contains(letter))
        .any(|run| run.bytes().filter(u8::is_ascii_digit).count() >= 12)
        || runs(|letter| letter.is_ascii_alphanumeric())
            .any(|run| run.len() >= 12 && has(run, u8::is_ascii_digit) || run.len() >= 32)
        || runs(is_base64).any(|run| {
            run.len() >= 20
                && has(run, u8::is_ascii_digit)
                && has(run, u8::is_ascii_uppercase)
                && has(run, u8::is_ascii_lowercase)
        })
}

/// Whether it has a `user:password@host` with no scheme, as opposed to an `image:tag@sha256:digest`.
fn has_bare_login(line: &str) -> bool {
    line.split(' ')
        .filter_map(|word| word.rsplit_once('@'))
        .any(|(login, host)| {
            login.contains(':') && !login.contains("://") && !host.starts_with("sha256:")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(exposure: Exposure) -> Screen {
        Screen {
            exposure,
            secrets: Vec::from_iter(Text::new(b"sesame").digest()),
            environment: vec!["from-the-environment".to_owned()].into(),
        }
    }

    fn shown(exposure: Exposure, text: &str) -> String {
        screen(exposure).show(&Value::Text(Text::new(text.as_bytes())).apart())
    }

    #[test]
    fn a_short_harmless_line_is_shown() {
        for text in [
            "",
            "12x",
            "80\n",
            "web:1.25@sha256:ab",
            "2024-01-02 03:04",
            "a@b.example",
            "why?",
            "key",
        ] {
            assert_eq!(shown(Exposure::Safe, text), format!("\"{text}\""));
        }
    }

    #[test]
    fn text_that_may_be_a_secret_is_hidden() {
        for text in [
            r#"{"api_key": "k"}"#,
            "deploy --password p",
            "Authorization: Bearer t",
            "key=k",
            "4111 1111 1111 1111",
            "ghp_Zq7Fake0mB4xT9",
            "wJalrXUtn/K7MDENG/bPxRfiCY",
            "app:p1@tcp(db:3306)/shop",
            "open sesame!",
            "LOGIN from-the-environment",
            "the-environ",
        ] {
            assert_eq!(shown(Exposure::Safe, text), "hidden", "{text}");
        }
    }

    #[test]
    fn other_text_is_given_by_its_length() {
        assert_eq!(shown(Exposure::Safe, "a\nb"), "<str, 3 bytes>");
        assert_eq!(shown(Exposure::Safe, &"a ".repeat(41)), "<str, 82 bytes>");
        assert_eq!(shown(Exposure::Public, "a"), "<str, 1 byte>");
        assert_eq!(shown(Exposure::Full, "key=a\nb"), "\"key=a\nb\"");
        assert_eq!(shown(Exposure::Full, "sesame"), "hidden");
    }

    #[test]
    fn a_url_loses_its_login_and_query_and_in_public_its_path() {
        let long = format!("https://a.example/x?s={}", "Z".repeat(500));
        for (url, safe, public) in [
            (
                "db://app:p@ss/1@db:5432/shop",
                "db://hidden@db:5432/shop",
                "db://hidden@db:5432/hidden",
            ),
            ("db://app:sesame@db", "db://hidden@db", "db://hidden@db"),
            (
                "http://a:80/x?page=2#top",
                "http://a:80/x?hidden",
                "http://a:80/hidden",
            ),
            (
                "https://auth.example/Zq7Fake0mB4xT9",
                "https://auth.example/hidden",
                "https://auth.example/hidden",
            ),
            (
                &long,
                "https://a.example/x?hidden",
                "https://a.example/hidden",
            ),
        ] {
            assert_eq!(shown(Exposure::Safe, url), format!("\"{safe}\""));
            assert_eq!(shown(Exposure::Public, url), format!("\"{public}\""));
        }
        assert_eq!(
            shown(Exposure::Safe, "get a://u:p@b/c?d=e"),
            "\"get a://hidden@b/c?hidden\""
        );
    }

    #[test]
    fn a_secret_stays_hidden_wherever_the_cut_falls() {
        for padding in 0..260 {
            let (user, path) = ("u".repeat(padding.min(90)), "p".repeat(padding));
            for url in [
                format!("db://{user}:{}@host/shop", "Z".repeat(padding + 1)),
                format!("db://{user}:Z/{}@host/shop", "Z".repeat(padding)),
                format!("https://host/{path}?token={}&page=2", "Z".repeat(70)),
            ] {
                let shown = shown(Exposure::Safe, &url);
                assert!(!shown.contains('Z'), "{shown}");
            }
        }
    }

    #[test]
    fn a_path_is_shown_even_in_public_unless_it_is_none() {
        let shown = |path: &str| {
            screen(Exposure::Public).show(&Value::Path(Text::new(path.as_bytes())).apart())
        };
        for path in ["secrets/a1b2c3d4e5f6a7/token=1.json", r"\\?\C:\a=b"] {
            assert_eq!(shown(path), format!("\"{path}\""));
        }
        assert_eq!(shown("[db]\nlogin = 1"), "<str, 14 bytes>");
        assert_eq!(shown(r#"{"a":1}"#), "<str, 7 bytes>");
        assert_eq!(shown("A=1\n"), "<str, 4 bytes>");
        assert_eq!(shown("/reset?t=1"), "<str, 10 bytes>");
        assert_eq!(shown("s3://u:p@b"), "\"s3://hidden@b\"");
    }
}
