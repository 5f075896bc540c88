//! Filters from Cargo.toml. One text must make sense in every module of every traced crate,
//! so its paths are made absolute for each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use proc_macro2::{Group, Spacing, TokenStream, TokenTree};
use serde::{Deserialize, Serialize};

use crate::source;

/// Names that mean the same everywhere.
const PRELUDE: &[&str] = &[
    "AsRef", "Box", "Clone", "Default", "Err", "From", "Into", "Iterator", "None", "Ok", "Option",
    "Result", "Send", "Some", "String", "Sync", "ToString", "Vec", "bool", "char", "f32", "f64",
    "i128", "i16", "i32", "i64", "i8", "isize", "str", "u128", "u16", "u32", "u64", "u8", "usize",
];

/// Checks that `text` is a pattern, or a closure with one typed parameter.
pub fn check(text: &str) -> Result<()> {
    let tokens = source::lex(text)?;
    ensure!(
        !tokens.to_string().contains('\n'),
        "write a line break in a string as `\\n`"
    );
    // Among other arguments, as it will be, so that it cannot bring any of its own.
    let arguments = source::lex(&format!(
        "crate = runtime, filter = {tokens}, filter = Other"
    ))?;
    Ok(smartcatch_rewrite::check_arguments(arguments)?)
}

/// A library or binary of the package that declares a filter.
pub struct Candidate {
    pub root: PathBuf,
    /// The crate's name, if it is a library.
    pub library: Option<String>,
}

/// A crate that is being compiled.
pub struct Destination<'a> {
    pub root: &'a Path,
    pub name: &'a str,
    /// The other crates that it can name.
    pub externs: &'a BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Filter {
    pub text: String,
    /// The crates that its paths name.
    crates: BTreeSet<String>,
    /// The roots of the crates where its other paths start.
    homes: Vec<PathBuf>,
    /// How other crates reach a home.
    library: Option<String>,
}

impl Filter {
    /// `text` has passed [`check`]. `known` holds the name of every crate in the build.
    pub fn new(text: &str, known: &BTreeSet<String>, candidates: &[Candidate]) -> Self {
        let mut crates = BTreeSet::new();
        let mut local = Vec::new();
        map_roots(text.parse().unwrap_or_default(), &mut |root, next| {
            if known.contains(root) || ["std", "core", "alloc"].contains(&root) {
                crates.insert(root.to_owned());
            } else {
                local.push(
                    if root == "crate" {
                        next.unwrap_or(root)
                    } else {
                        root
                    }
                    .to_owned(),
                );
            }
            Some(root.to_owned())
        });
        let declares = |candidate: &&Candidate| {
            let text = std::fs::read_to_string(&candidate.root).unwrap_or_default();
            let words: BTreeSet<&str> = text
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .collect();
            local.iter().all(|name| words.contains(name.as_str()))
        };
        let mut homes: Vec<&Candidate> = candidates.iter().filter(declares).collect();
        if homes.is_empty() {
            // A glob import may bring the name in. If not, the compiler says so.
            homes.extend(candidates.first());
        }
        let library = homes.iter().find_map(|home| home.library.clone());
        homes.retain(|home| home.library.is_some() == library.is_some());
        let homes = homes.iter().map(|home| home.root.clone()).collect();
        Self {
            text: text.to_owned(),
            crates,
            homes,
            library,
        }
    }

    /// The filter on one line as `destination` must spell it, if it can name all that it needs.
    pub fn spell(&self, destination: &Destination<'_>) -> Option<String> {
        let reach = |name: &str| match destination.externs.contains(name) {
            true => Some(name.to_owned()),
            false => (name == destination.name).then(|| "crate".to_owned()),
        };
        let tokens = map_roots(self.text.parse().ok()?, &mut |root, _| {
            if self.crates.contains(root) {
                return reach(root);
            }
            let home = match self.homes.iter().any(|home| home == destination.root) {
                true => "crate",
                false => self
                    .library
                    .as_deref()
                    .filter(|name| destination.externs.contains(*name))?,
            };
            Some(if root == "crate" {
                home.to_owned()
            } else {
                format!("{home}::{root}")
            })
        })?;
        Some(tokens.to_string())
    }
}

/// Gets a path's first and second names, and gives what replaces the first.
type Replace<'a> = dyn FnMut(&str, Option<&str>) -> Option<String> + 'a;

fn map_roots(tokens: TokenStream, replace: &mut Replace<'_>) -> Option<TokenStream> {
    let trees: Vec<TokenTree> = tokens.into_iter().collect();
    let punct = |index: usize| match trees.get(index) {
        Some(TokenTree::Punct(punct)) => Some((punct.as_char(), punct.spacing())),
        _ => None,
    };
    let is_separator = |index: usize| {
        punct(index) == Some((':', Spacing::Joint)) && matches!(punct(index + 1), Some((':', _)))
    };
    let mut mapped: Vec<TokenTree> = Vec::new();
    for (index, tree) in trees.iter().enumerate() {
        let before = |distance: usize| index.wrapping_sub(distance);
        match tree {
            TokenTree::Group(group) => {
                mapped.push(
                    Group::new(group.delimiter(), map_roots(group.stream(), replace)?).into(),
                );
            }
            TokenTree::Ident(ident) => {
                let name = ident.to_string();
                let follows_separator = index >= 2 && is_separator(before(2));
                let follows_segment = matches!(punct(before(3)), Some(('>', _)))
                    || matches!(trees.get(before(3)), Some(TokenTree::Ident(word)) if word != "dyn" && word != "if");
                let is_member = matches!(punct(before(1)), Some(('.' | '\'', _)));
                let is_path = is_separator(index + 1) && punct(index + 3).is_none()
                    || name.starts_with(char::is_uppercase);
                if !is_path
                    || is_member
                    || (follows_separator && follows_segment)
                    || PRELUDE.contains(&name.as_str())
                {
                    mapped.push(tree.clone());
                    continue;
                }
                if follows_separator {
                    mapped.truncate(mapped.len() - 2);
                }
                let next = trees.get(index + 3).map(ToString::to_string);
                mapped.extend(
                    replace(&name, next.as_deref())?
                        .parse::<TokenStream>()
                        .ok()?,
                );
            }
            _ => mapped.push(tree.clone()),
        }
    }
    Some(mapped.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(text: &str, name: &str, externs: &[&str]) -> Option<String> {
        check(text).unwrap();
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let library = Candidate {
            root: "app.rs".into(),
            library: Some("app".to_owned()),
        };
        let filter = Filter::new(text, &names(&["app", "nom"]), &[library]);
        let root = PathBuf::from(format!("{name}.rs"));
        let spelled = filter.spell(&Destination {
            root: &root,
            name,
            externs: &names(externs),
        });
        spelled.map(|text| text.replace(' ', ""))
    }

    #[test]
    fn a_crate_calls_itself_crate() {
        assert_eq!(
            spell("::nom::Err::Error(_)", "nom", &[]).unwrap(),
            "crate::Err::Error(_)"
        );
        assert_eq!(
            spell("nom::Err::Error(_)", "app", &["nom"]).unwrap(),
            "nom::Err::Error(_)"
        );
        assert_eq!(spell("nom::Err::Error(_)", "other", &[]), None);
    }

    #[test]
    fn other_paths_start_at_the_packages_root() {
        let text = "Parse::Eof | crate::Parse::At(None)";
        assert_eq!(
            spell(text, "app", &[]).unwrap(),
            "crate::Parse::Eof|crate::Parse::At(None)"
        );
        assert_eq!(
            spell(text, "test", &["app"]).unwrap(),
            "app::Parse::Eof|app::Parse::At(None)"
        );
        assert_eq!(spell(text, "nom", &[]), None);
    }

    #[test]
    fn closures_keep_their_own_names() {
        let text = "|e: &std::io::Error| e.get_ref().is_some_and(|e| e.is::<Busy>())";
        let spelled = spell(text, "app", &["std"]).unwrap();
        assert_eq!(
            spelled,
            "|e:&std::io::Error|e.get_ref().is_some_and(|e|e.is::<crate::Busy>())"
        );
    }

    #[test]
    fn anything_else_is_refused() {
        for text in [
            "",
            "A, crate = b",
            "|e| true",
            "|e: &E|",
            "A)]",
            "1 +",
            "\"a\nb\"",
        ] {
            assert!(check(text).is_err(), "{text}");
        }
    }
}
