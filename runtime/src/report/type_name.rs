//! The names of std's types as programs spell them. The compiler gives their private modules.

use crate::names;
use std::any::type_name;

/// std's types lose their path, but for the one module that tells its many `Error`s apart.
pub(super) fn familiar(name: &str) -> String {
    let is_in_path = |letter: char| letter.is_alphanumeric() || "_:".contains(letter);
    let respell = |part: &str| {
        let (path, rest) = part.split_at(part.trim_end_matches(|last| !is_in_path(last)).len());
        match Vec::from_iter(path.split("::"))[..] {
            _ if path == type_name::<crate::types::None>() => format!("None{rest}"),
            _ if !names::is_std(path) => part.to_owned(),
            [_, module, .., "Error"] => format!("std::{module}::Error{rest}"),
            [.., last] => format!("{last}{rest}"),
            [] => String::new(),
        }
    };
    (name
        .split_inclusive(|letter| !is_in_path(letter))
        .map(respell))
    .collect()
}

#[cfg(test)]
mod tests {
    fn familiar<T>() -> String {
        super::familiar(std::any::type_name::<T>())
    }

    #[test]
    fn only_the_types_of_std_are_respelled() {
        assert_eq!(familiar::<std::io::Error>(), "std::io::Error");
        assert_eq!(familiar::<std::sync::mpsc::RecvError>(), "RecvError");
        assert_eq!(
            familiar::<(&str, Vec<String>, anyhow::Error)>(),
            "(&str, Vec<String>, anyhow::Error)"
        );
        assert_eq!(
            familiar::<Box<dyn std::error::Error + Send>>(),
            "Box<dyn std::error::Error + Send>"
        );
    }
}
