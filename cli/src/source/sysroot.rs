//! Which of `core`, `alloc` and `std` a crate sees, and whether seeing more could change it.
//!
//! Any crate that links the runtime sees `std`, and so the methods that `std` and `alloc` add to
//! primitive types. Those win over a trait's: `x.sqrt()` may silently call another function.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, Group, TokenTree};
use serde::{Deserialize, Serialize};

use super::level::Level;
use super::modules::Crate;
use super::text::Text;
use crate::cfg::{self, IsSet};

/// Each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Library {
    Core,
    Alloc,
    Std,
}

/// The inherent methods that each library adds to the types of `core`.
const ADDED: [(Library, &str); 2] = [
    (
        Library::Alloc,
        "concat connect downcast into_boxed_bytes into_c_string into_string into_vec join repeat \
         replace replacen sort sort_by sort_by_cached_key sort_by_key to_ascii_lowercase \
         to_ascii_uppercase to_lowercase to_string_lossy to_uppercase to_vec",
    ),
    (
        Library::Std,
        "abs_sub acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh div_euclid exp exp2 \
         exp_m1 floor fract hypot ln ln_1p log log10 log2 mul_add powf powi rem_euclid round \
         round_ties_even sin sin_cos sinh sqrt tan tanh trunc",
    ),
];

/// A cheap test that is true of every root for which [`surely_linked`] is less than `std`.
pub fn mentions_no_std(root: &Path) -> bool {
    std::fs::read_to_string(root).is_ok_and(|text| text.contains("no_std"))
}

/// The library that the crate at `root` links whatever the unknown options are.
pub fn surely_linked(root: &Path, is_set: IsSet<'_>) -> Library {
    match mentions_no_std(root).then(|| Text::read(root)) {
        Some(Ok(text)) => linked_by(&text, is_set),
        _ => Library::Std,
    }
}

fn linked_by(root: &Text, is_set: IsSet<'_>) -> Library {
    let trees = |attribute: &Group| Vec::from_iter(attribute.stream());
    let attributes = root.inner_attributes();
    if !(attributes.iter()).any(|attribute| may_be_no_std(&trees(attribute), is_set)) {
        return Library::Std;
    }
    let level = root.top_level();
    let (mut linked, mut is_present) = (Library::Core, true);
    for index in 0..level.len() {
        if let Some(attribute) = level.outer_attribute(index) {
            if Level::inside(attribute).is_word(0, "cfg") {
                is_present &= cfg::evaluate(&trees(attribute), is_set) == Some(true);
            }
        } else if level.is_punct(index, ';') || level.braces(index).is_some() {
            is_present = true;
        } else if is_present && level.is_word(index, "extern") && level.is_word(index + 1, "crate")
        {
            linked = linked.max(match level.word(index + 2).as_deref() {
                Some("std" | "proc_macro") => Library::Std,
                Some("alloc") => Library::Alloc,
                _ => Library::Core,
            });
        }
    }
    linked
}

fn may_be_no_std(attribute: &[TokenTree], is_set: IsSet<'_>) -> bool {
    match attribute {
        [TokenTree::Ident(name)] => name == "no_std",
        [TokenTree::Ident(name), TokenTree::Group(group)] if name == "cfg_attr" => {
            let parts = cfg::arguments(group.stream());
            parts.split_first().is_some_and(|(predicate, attributes)| {
                cfg::evaluate(predicate, is_set) != Some(false)
                    && attributes.iter().any(|inner| may_be_no_std(inner, is_set))
            })
        }
        _ => false,
    }
}

/// Names of methods, each with the library that adds it.
pub type Declared = BTreeMap<String, Library>;

/// What a crate's text says about the methods that `alloc` and `std` add.
#[derive(Default)]
pub struct Methods {
    /// Those that it also declares, in a trait that a primitive type may implement.
    pub declared: Declared,
    /// Every name that it leaves for the compiler to look up.
    pub words: BTreeSet<String>,
    /// Whether tracing it could show anything.
    pub handles_errors: bool,
}

impl Methods {
    pub fn of(sources: &Crate) -> Self {
        let added: Vec<(Library, &str)> = ADDED
            .iter()
            .flat_map(|&(library, names)| names.split(' ').map(move |name| (library, name)))
            .collect();
        let find = |word: &str| added.iter().copied().find(|&(_, name)| name == word);
        let mut methods = Self::default();
        let (mut in_traits, mut implemented) = (Vec::new(), BTreeSet::new());
        let mut visit = |level: &Level, index: usize| {
            methods.handles_errors |= level.is_punct(index, '?');
            match level.word(index).as_deref() {
                Some("Err" | "Result" | "unwrap" | "expect") => methods.handles_errors = true,
                Some("impl") => implemented.extend(implemented_for_primitive(level, index)),
                Some("trait") => {
                    let body = (index..level.len()).find_map(|index| level.braces(index));
                    let names = body.map(member_names).unwrap_or_default();
                    let declared = names.iter().filter_map(|name| find(name));
                    in_traits.extend(declared.map(|method| (level.word(index + 1), method)));
                }
                Some(word)
                    if !level.is_word(index.wrapping_sub(1), "fn")
                        && !names_its_trait(level, index) =>
                {
                    methods.words.insert(word.to_owned());
                }
                _ => {}
            }
        };
        for file in &sources.files {
            walk_outside_tests(&file.text.top_level(), &mut visit);
        }
        // A name that a macro fills in may be any.
        let is_implemented = |name: &Option<String>| {
            implemented.contains("$") || name.as_ref().is_none_or(|name| implemented.contains(name))
        };
        in_traits.retain(|(name, _)| is_implemented(name));
        methods.declared = in_traits
            .into_iter()
            .map(|(_, (library, name))| (name.to_owned(), library))
            .collect();
        methods
    }
}

/// Like [`Level::walk`], but without the code for tests, which links `std` in any case.
fn walk_outside_tests(level: &Level, visit: &mut impl FnMut(&Level, usize)) {
    let mut is_test = false;
    for index in 0..level.len() {
        if let Some(attribute) = level.outer_attribute(index) {
            let trees = Vec::from_iter(attribute.stream());
            let is_set = |option: &str| (option == "test").then_some(false);
            is_test |= cfg::evaluate(&trees, &is_set) == Some(false);
        }
        if !is_test {
            visit(level, index);
            if let Some(group) = level.group(index) {
                walk_outside_tests(&Level::inside(group), visit);
            }
        }
        is_test &= !(level.is_punct(index, ';')
            || level.is_punct(index, ',')
            || level.braces(index).is_some());
    }
}

/// Whether the word at `index` follows `<Type as Trait>::`.
fn names_its_trait(level: &Level, index: usize) -> bool {
    let Some(close) = index.checked_sub(3) else {
        return false;
    };
    if !(level.is_punct(close, '>')
        && level.is_punct(close + 1, ':')
        && level.is_punct(close + 2, ':'))
    {
        return false;
    }
    let mut depth = 1;
    for index in (0..close).rev() {
        depth +=
            i32::from(level.is_punct(index, '>') && !level.is_punct(index.wrapping_sub(1), '-'));
        depth -= i32::from(level.is_punct(index, '<'));
        if depth == 0 || (depth == 1 && level.is_word(index, "as")) {
            return depth == 1;
        }
    }
    false
}

/// The functions in a trait's body, and any word among the arguments of a macro there.
fn member_names(body: &Group) -> Vec<String> {
    let (level, mut names) = (Level::inside(body), Vec::new());
    for index in 0..level.len() {
        if level.is_word(index, "fn") {
            names.extend(level.word(index + 1));
        } else if let Some(group) = level.group(index)
            && level.macro_name(index).is_some()
        {
            Level::inside(group).walk(&mut |level, index| names.extend(level.word(index)));
        }
    }
    names
}

/// The words that name the trait of the `impl` at `keyword`, if its type may be one of `core`'s
/// that other libraries add methods to.
fn implemented_for_primitive(level: &Level, keyword: usize) -> Vec<String> {
    let is_end = |&index: &usize| level.braces(index).is_some() || level.is_punct(index, ';');
    let end = (keyword..level.len()).find(is_end).unwrap_or(level.len());
    let is_for = |&index: &usize| level.is_word(index, "for") && !level.is_punct(index + 1, '<');
    let Some(divide) = (keyword..end).find(is_for) else {
        return Vec::new();
    };
    let name = |index: usize| {
        level
            .word(index)
            .or_else(|| level.is_punct(index, '$').then(|| "$".to_owned()))
    };
    let header: Vec<String> = (keyword + 1..divide).filter_map(name).collect();
    let is_primitive = |index: usize| {
        level.delimited(index, Delimiter::Bracket).is_some()
            || name(index).is_some_and(|name| {
                ["$", "f32", "f64", "str", "CStr", "Error"].contains(&name.as_str())
            })
    };
    let is_parameter = level
        .word(divide + 1)
        .is_some_and(|name| header.contains(&name));
    let mut written = (divide + 1..end)
        .take_while(|&index| !level.is_punct(index, '<') && !level.is_word(index, "where"));
    match is_parameter || written.any(is_primitive) {
        true => header,
        false => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::modules::read_crate;
    use super::*;

    fn methods_in(source: &str) -> Methods {
        let root = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&root, source).unwrap();
        Methods::of(&read_crate(root.path(), root.path()))
    }

    #[test]
    fn tests_and_qualified_calls_cannot_change() {
        for (source, may_change) in [
            ("fn f() { x.ln() }", true),
            ("fn f() { y as u8; <f32>::ln(x) }", true),
            (
                "#[cfg(test)] use a; #[cfg(any(test, b))] fn f() { f32::ln(x) }",
                true,
            ),
            ("fn ln() { <f32 as A<B>>::ln(x) }", false),
            (
                "#[test] fn f() { x.ln() } #[cfg(all(test, a))] mod t { fn f() { x.ln() } }",
                false,
            ),
        ] {
            assert_eq!(
                methods_in(source).words.contains("ln"),
                may_change,
                "{source}"
            );
        }
    }

    #[test]
    fn conditions_decide_what_is_linked() {
        let is_set = |option: &str| (option != "maybe").then_some(option == "on");
        for (source, expected) in [
            ("//! no_std\n#![cfg_attr(not(on), no_std)]", Library::Std),
            ("#![cfg_attr(on, deny(a), no_std)]", Library::Core),
            ("#![cfg_attr(on, cfg_attr(maybe, no_std))]", Library::Core),
            (
                "#![no_std] #[cfg(test)] mod a {} #[cfg(on)] #[macro_use] extern crate std;",
                Library::Std,
            ),
            (
                "#![no_std] #[cfg(maybe)] extern crate std; pub extern crate alloc as a;",
                Library::Alloc,
            ),
        ] {
            let linked = linked_by(&Text::new(source).unwrap(), &is_set);
            assert_eq!(linked, expected, "{source}");
        }
    }

    #[test]
    fn only_a_trait_for_a_primitive_type_can_lose_its_method() {
        for (source, is_declared) in [
            ("trait A { fn sqrt(self); } impl A for f32 {}", true),
            (
                "trait A { fn sort(&mut self) {} } impl<T> A for [T] {}",
                true,
            ),
            ("trait A { fn ln(self) {} } impl<T: Copy> A for T {}", true),
            (
                "trait A { m!(ln); } macro_rules! n { ($t:ty) => { impl A for $t {} } }",
                true,
            ),
            (
                "trait Log { fn log(&self); } impl<T: Log> Log for &T {} impl Log for B<f32> {}",
                false,
            ),
            (
                "impl Vector { fn sqrt(self) {} } trait A { fn f() { x.ln() } } impl A for f32 {}",
                false,
            ),
        ] {
            let methods = methods_in(source);
            assert_eq!(!methods.declared.is_empty(), is_declared, "{source}");
        }
    }
}
