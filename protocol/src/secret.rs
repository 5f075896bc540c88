//! Which names say that a value is a secret.

/// These count anywhere in a name, once it has lost its case and its separators.
const PARTS: &[&str] = &[
    "accesskey",
    "apikey",
    "authorization",
    "cookie",
    "credential",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "sessionid",
    "signingkey",
    "encryptionkey",
];
/// These count as whole words, since they are parts of harmless ones.
const WORDS: &[&str] = &[
    "auth", "bearer", "creds", "csrf", "jwt", "otp", "pass", "pwd", "xsrf",
];
/// In a program these mostly name other things, such as the key of a map.
const WORDS_IN_URLS: &[&str] = &["code", "key", "session", "sig", "signature"];

/// Whether a variable, a field or a URL's parameter of this name is likely to hold a secret.
pub fn is_secret_name(name: &str, is_in_url: bool) -> bool {
    let mut spaced = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_small {
            spaced.push('_');
        }
        follows_small = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let words = || spaced.split(|letter: char| !letter.is_alphabetic());
    let joined: String = words().collect();
    PARTS.iter().any(|part| joined.contains(part))
        || words().any(|word| word.trim_end_matches('s').ends_with("token"))
        || words().any(|word| WORDS.contains(&word) || is_in_url && WORDS_IN_URLS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::is_secret_name;

    #[test]
    fn secrets_are_known_in_any_spelling_and_their_look_alikes_are_not() {
        for name in [
            "password",
            "DB_PASSWORD",
            "apiKey",
            "api_key",
            "authToken",
            "authtoken",
            "access_tokens",
            "pwd2",
        ] {
            assert!(is_secret_name(name, false), "{name}");
        }
        for name in ["author", "tokenizer", "passes", "key", "path"] {
            assert!(!is_secret_name(name, false), "{name}");
        }
        assert!(is_secret_name("key", true));
    }
}
