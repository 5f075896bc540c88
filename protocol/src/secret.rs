//! What a name says about its value, and where a URL has its login.

use std::ops::Range;

/// What the source tells about an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing.
    Plain,
    /// If it is text, it is a path.
    Path,
    /// A secret, unless it is as short as a lexer's token or a count of them.
    Token,
    /// A secret, unless its type is that of a path.
    Secret,
    /// The user has listed its name as a secret's, so even a path is hidden.
    Listed,
    /// The call may write to it, so it is taken for a buffer unless it is a file.
    Lent,
}

/// These count anywhere in a name, once it has lost its case and its separators.
const PARTS: &str = "accesskey apikey authorization cookie credential encryptionkey licensekey \
    masterkey mnemonic passcode passphrase passwd password privatekey secret sessionid signingkey";
/// These count as whole words, since they are parts of harmless ones.
const WORDS: &str = "auth bearer creds csrf cvv jwt otp pass pin psk pw pwd totp xsrf";
/// In a program these mostly name other things, such as the key of a map.
const WORDS_IN_DATA: &str = "key session sig signature";
/// A path's name ends in one of these.
const PATH_WORDS: &str = "dir directory file filename filepath folder path";

/// The words of a name or a text, in small letters.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_small {
            spaced.push('_');
        }
        follows_small = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_alphabetic());
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether a variable or a field of this name is likely to hold a secret.
pub fn secrecy(name: &str) -> Role {
    let words = words(name);
    let joined = words.concat();
    // `token`, `token_count` and `max_tokens` may be a lexer's, but not `api_token`.
    let is_secret = |(index, word): (usize, &String)| {
        is_among(WORDS, word) || word.ends_with("token") && (index > 0 || word != "token")
    };
    if PARTS.split(' ').any(|part| joined.contains(part)) || words.iter().enumerate().any(is_secret)
    {
        Role::Secret
    } else if (words.iter()).any(|word| word == "token" || word.ends_with("tokens")) {
        Role::Token
    } else {
        Role::Plain
    }
}

/// The same for a name that stands in data, such as that of an environment variable.
pub fn names_secret_in_data(text: &str) -> bool {
    secrecy(text) != Role::Plain || words(text).iter().any(|word| is_among(WORDS_IN_DATA, word))
}

/// Whether a variable or a field is named as `token_file` and `config_dir` are.
pub fn is_path_name(name: &str) -> bool {
    (words(name).last()).is_some_and(|word| is_among(PATH_WORDS, word))
}

/// Where the login is in `url`, which starts after its `://`. A password may hold any character.
pub fn login_length(url: &str) -> Option<usize> {
    let authority = url.split(['/', '?', '#']).next()?;
    let first = url.find('@')?;
    let is_login = match authority.rsplit_once(':') {
        _ if first < authority.len() => true,
        // With a port, the `@` of a query is an address's.
        Some((_, port)) if port.parse::<u16>().is_ok() => !url[..first].contains('?'),
        Some(_) => !authority.ends_with(']'),
        None => false,
    };
    let query = url[first..].find('?').map_or(url.len(), |at| first + at);
    let has_host = url[first..query].contains(['/', '.', ':']);
    let end = if has_host { query } else { url.len() };
    url[..end].rfind('@').filter(|_| is_login)
}

/// The logins of the URLs in a text or a line of source, from the last to the first.
pub fn logins(text: &str) -> Vec<Range<usize>> {
    let mut end = text.len();
    let login = |(at, mark): (usize, &str)| {
        let start = at + mark.len();
        let url = text[start..end].split([' ', '"', '\n']).next()?;
        let length = login_length(url)?;
        end = start;
        Some(start..start + length)
    };
    text.rmatch_indices("://").filter_map(login).collect()
}

/// The text, with `hidden` for the login of each URL.
pub fn without_logins(text: &str) -> String {
    let mut shown = text.to_owned();
    for login in logins(text) {
        shown.replace_range(login, "hidden");
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_in_any_spelling_and_their_look_alikes_are_not() {
        for (names, role) in [
            ("password DB_PASSWORD apiKey api_key pwd2", Role::Secret),
            ("authToken authtoken api_token", Role::Secret),
            ("token tokens max_tokens token_count", Role::Token),
            ("author tokenizer passes key path", Role::Plain),
        ] {
            for name in names.split(' ') {
                assert_eq!(secrecy(name), role, "{name}");
            }
        }
        assert!(names_secret_in_data("STRIPE_KEY"));
        assert!(is_path_name("token_file") && !is_path_name("profile"));
    }

    #[test]
    fn only_the_login_of_a_url_is_hidden() {
        for (text, due) in [
            ("db://app:p@ss/1@db:5432/a", "db://hidden@db:5432/a"),
            ("db://app:p?1@db/a?b=c@d", "db://hidden@db/a?b=c@d"),
            ("db://app:12/3@db", "db://hidden@db"),
            ("redis://:p1@db", "redis://hidden@db"),
            (
                r#"f("a://t0k@b", "c://d:e@f") // g@h"#,
                r#"f("a://hidden@b", "c://hidden@f") // g@h"#,
            ),
            ("https://a.example/@me", "https://a.example/@me"),
            ("http://a:80/?to=b@c", "http://a:80/?to=b@c"),
        ] {
            assert_eq!(without_logins(text), due);
        }
    }
}
