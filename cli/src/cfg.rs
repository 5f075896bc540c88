//! `cfg` predicates, where some of the options may not be known.

use proc_macro2::{TokenStream, TokenTree};

/// Tells whether an option is set, if that is known. It gets `name` or `name="value"`, which is
/// how the compiler prints them.
pub type IsSet<'a> = &'a dyn Fn(&str) -> Option<bool>;

/// Whether `predicate` holds, if that is known.
pub fn evaluate(predicate: &[TokenTree], is_set: IsSet<'_>) -> Option<bool> {
    match predicate {
        [TokenTree::Ident(name)] if name == "true" || name == "false" => Some(name == "true"),
        [TokenTree::Ident(name)] => is_set(&name.to_string()),
        [name, TokenTree::Punct(_), value] => is_set(&format!("{name}={value}")),
        [TokenTree::Ident(name), TokenTree::Group(group)] => {
            let parts: Vec<Option<bool>> = arguments(group.stream())
                .iter()
                .map(|part| evaluate(part, is_set))
                .collect();
            let decided_by = |answer: bool| match parts.contains(&Some(answer)) {
                true => Some(answer),
                false => (!parts.contains(&None)).then_some(!answer),
            };
            match name.to_string().as_str() {
                "any" => decided_by(true),
                "all" | "cfg" => decided_by(false),
                "not" => decided_by(false).map(|holds| !holds),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The parts between commas.
pub fn arguments(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let trees: Vec<TokenTree> = tokens.into_iter().collect();
    trees
        .split(|tree| matches!(tree, TokenTree::Punct(punct) if punct.as_char() == ','))
        .filter(|part| !part.is_empty())
        .map(<[_]>::to_vec)
        .collect()
}

/// Whether the target decides `option`.
pub fn follows_target(option: &str) -> bool {
    option.starts_with("target_") || option == "unix" || option == "windows"
}

/// Whether only tests, rustdoc and other tools set `option`.
pub fn follows_tool(option: &str) -> bool {
    ["clippy", "doc", "docsrs", "doctest", "miri", "test"].contains(&option)
}

/// Whether cargo's profile decides `option`.
pub fn follows_profile(option: &str) -> bool {
    option.starts_with("panic=") || option == "debug_assertions"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_option_counts_only_where_it_decides() {
        let is_set = |option: &str| (option != "maybe").then_some(option == "feature=\"on\"");
        for (predicate, expected) in [
            ("cfg(feature = \"on\")", Some(true)),
            ("not(any(test, feature = \"off\",))", Some(true)),
            ("any(maybe, feature = \"on\")", Some(true)),
            ("all(maybe, test)", Some(false)),
            ("all(not(maybe), true)", None),
            ("all()", Some(true)),
            ("version(\"1.0\")", None),
        ] {
            let tokens = arguments(predicate.parse().unwrap());
            assert_eq!(evaluate(&tokens[0], &is_set), expected, "{predicate}");
        }
    }
}
