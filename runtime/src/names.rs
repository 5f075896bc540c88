//! Reading `type_name`s. Their form is not promised, so whatever is not recognised matches nothing.
//!
//! Nothing here allocates, except [`name_within`], which only reports use.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

const CLOSURE: &str = "::{{closure}}";
pub(crate) const RESULT: &str = "core::result::Result<";
pub(crate) const OPTION: &str = "core::option::Option<";

/// A function's path, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionPath<'a> {
    /// All that comes before the name: a module, a type, a trait or an `impl`.
    parent: &'a str,
    pub(crate) name: &'a str,
    /// The type and trait, if the parent is a trait's `impl`.
    trait_impl: Option<(&'a str, &'a str)>,
    /// The path is that of a closure or future inside the function.
    pub(crate) is_inner: bool,
}

/// The byte offsets of `text` that lie outside all brackets.
fn top_level(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let mut depth = 0usize;
    (0..bytes.len()).filter(move |&at| {
        let outside = depth == 0;
        match bytes[at] {
            b'<' | b'(' | b'[' => depth += 1,
            b'>' if at > 0 && bytes[at - 1] == b'-' => {}
            b'>' | b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside
    })
}

fn split_last<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    // Names of combinators run to many kilobytes, and the end is seldom far from the separator.
    let (bytes, wanted) = (text.as_bytes(), separator.as_bytes());
    let mut depth = 0usize;
    let at = (0..bytes.len()).rfind(|&at| {
        match bytes[at] {
            b'>' if at > 0 && bytes[at - 1] == b'-' => {}
            b'>' | b')' | b']' => depth += 1,
            b'<' | b'(' | b'[' => depth = depth.saturating_sub(1),
            byte => return depth == 0 && byte == wanted[0] && bytes[at..].starts_with(wanted),
        }
        false
    })?;
    Some((&text[..at], &text[at + separator.len()..]))
}

pub(crate) fn without_arguments(segment: &str) -> &str {
    segment
        .bytes()
        .position(|byte| byte == b'<')
        .map_or(segment, |at| &segment[..at])
}

fn last_segment(path: &str) -> &str {
    split_last(path, "::").map_or(path, |(_, last)| last)
}

fn strip_closures(mut path: &str) -> &str {
    while let Some(outer) = path.strip_suffix(CLOSURE) {
        path = outer;
    }
    path
}

impl<'a> FunctionPath<'a> {
    /// The function that a callee's type belongs to.
    pub(crate) fn of_callee(callee: &'a str) -> Option<Self> {
        let callee = peel_pointers(callee);
        let path = strip_closures(callee);
        let (parent, name) = split_last(path, "::")?;
        let bracketed = last_segment(parent)
            .strip_prefix('<')
            .and_then(|inner| inner.strip_suffix('>'));
        let trait_impl = bracketed.and_then(|inner| match inner.strip_prefix("impl ") {
            Some(inner) => {
                split_last(inner, " for ").map(|(name, implementor)| (implementor, name))
            }
            None => split_last(inner, " as "),
        });
        Some(Self {
            parent,
            name: without_arguments(name),
            trait_impl,
            is_inner: path.len() < callee.len(),
        })
    }

    /// The function in whose body the `marker` type is declared.
    pub(crate) fn of_marker(marker: &'a str) -> Option<Self> {
        Self::of_callee(split_last(marker, "::")?.0)
    }

    /// The type that the function's `impl` is for, or else what it is in, which is no type.
    pub(crate) fn owner(&self) -> &'a str {
        let inherent = last_segment(self.parent).strip_prefix("<impl ");
        let inherent = inherent.and_then(|name| name.strip_suffix('>'));
        self.trait_impl
            .map(|(implementor, _)| implementor)
            .or(inherent)
            .unwrap_or(self.parent)
    }

    /// Whether the type `name` is made with this function, with a closure of it or with its `Self`.
    pub(crate) fn is_part_of(&self, name: &str) -> bool {
        let owner = without_arguments(self.owner());
        let is_type = last_segment(owner).starts_with(char::is_uppercase);
        let is_function = |rest: &str| {
            rest.strip_prefix("::")
                .is_some_and(|rest| rest.starts_with(self.name))
        };
        !owner.is_empty()
            && (name.match_indices(owner))
                .any(|(at, _)| is_type || is_function(&name[at + owner.len()..]))
    }

    /// The trait's path, if the function is in a trait's `impl`.
    pub(crate) fn implemented_trait(&self) -> Option<&'a str> {
        self.trait_impl.map(|(_, name)| without_arguments(name))
    }

    /// Whether `self`, a callee, is the function `declared` as run with `owner` for `Self`.
    pub(crate) fn is_instance_of(&self, declared: &Self, owner: Option<&str>) -> bool {
        if self.name != declared.name {
            return false;
        }
        let Some((implementor, name)) = self.trait_impl else {
            // The future of a trait's default method has the trait alone for its parent.
            return instantiates(self.parent, declared.parent);
        };
        match declared.trait_impl {
            Some((pattern, declared_trait)) => {
                instantiates(name, declared_trait)
                    && owner.map_or_else(
                        || instantiates(implementor, pattern),
                        |owner| owner == implementor,
                    )
            }
            None => {
                without_arguments(name) == without_arguments(declared.parent)
                    && owner == Some(implementor)
            }
        }
    }
}

/// Whether `concrete` is `generic` with its parameters filled in. A parameter shows as `_` or as
/// a bare name, and a function's own arguments do not show at all.
fn instantiates(mut concrete: &str, mut generic: &str) -> bool {
    fn word(text: &str) -> usize {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '\'';
        text.find(|c| !is_word(c)).unwrap_or(text.len())
    }
    fn argument(text: &str) -> usize {
        let ends = |&at: &usize| {
            matches!(text.as_bytes()[at], b',' | b')' | b']' | b';' | b'>')
                && !text[..at].ends_with('-')
        };
        top_level(text).find(ends).unwrap_or(text.len())
    }
    let mut in_path = false;
    while let Some(first) = generic.chars().next() {
        let (token, rest) = generic.split_at(word(generic).max(first.len_utf8()));
        let is_parameter =
            token == "_" || first.is_uppercase() && !in_path && !rest.starts_with("::");
        if is_parameter {
            concrete = &concrete[argument(concrete)..];
        } else if let Some(after) = concrete
            .strip_prefix(token)
            .filter(|after| word(token) == 0 || word(after) == 0)
        {
            concrete = after;
        } else if concrete.starts_with('<') && token == ":" {
            concrete = &concrete[top_level(concrete).nth(1).unwrap_or(concrete.len())..];
            continue;
        } else {
            return false;
        }
        in_path = token == ":";
        generic = rest;
    }
    concrete.is_empty() || concrete.starts_with('<') && top_level(concrete).nth(1).is_none()
}

const WRAPPERS: [&str; 8] = [
    "Box",
    "Rc",
    "Arc",
    "Pin",
    "Ref",
    "RefMut",
    "MutexGuard",
    "RwLockWriteGuard",
];

#[inline]
pub(crate) fn peel_references(mut name: &str) -> &str {
    while let Some(inner) = name.strip_prefix('&') {
        name = inner.strip_prefix("mut ").unwrap_or(inner);
    }
    name
}

/// What a reference or one of std's smart pointers points to.
pub(crate) fn pointee(name: &str) -> Option<&str> {
    if let Some(inner) = name.strip_prefix('&') {
        return Some(inner.strip_prefix("mut ").unwrap_or(inner));
    }
    let head = without_arguments(name);
    let wrapper = last_segment(head);
    let is_wrapper = is_std(head) && (WRAPPERS.contains(&wrapper) || wrapper == "RwLockReadGuard");
    let inner = name[head.len()..]
        .strip_prefix('<')?
        .strip_suffix('>')
        .filter(|_| is_wrapper)?;
    Some(inner.strip_prefix("'_, ").unwrap_or(inner))
}

pub(crate) fn peel_pointers(name: &str) -> &str {
    std::iter::successors(Some(name), |name| pointee(name))
        .last()
        .unwrap_or(name)
}

/// The error type in the name of a `Result`.
pub(crate) fn error_of_result(name: &str) -> Option<&str> {
    let arguments = name.strip_prefix(RESULT)?.strip_suffix('>')?;
    Some(split_last(arguments, ", ")?.1)
}

/// The two types in the name of a [`Pair`](crate::types::Pair).
pub(crate) fn pair(name: &str) -> Option<(&str, &str)> {
    let arguments = name.strip_prefix(concat!(env!("CARGO_CRATE_NAME"), "::types::Pair<"))?;
    split_last(arguments.strip_suffix('>')?, ", ")
}

/// Whether the type is a number, a `bool`, a `char`, text or a tuple of those.
pub(crate) fn is_primitive(name: &str) -> bool {
    !name.contains("::")
}

/// The type arguments in a name, without lifetimes.
pub(crate) fn arguments(name: &str) -> impl Iterator<Item = &str> {
    let list = name[without_arguments(name).len()..].strip_prefix('<');
    let mut rest = list.and_then(|list| list.strip_suffix('>'));
    let all = std::iter::from_fn(move || {
        let list = rest?;
        let comma = top_level(list).find(|&at| list.as_bytes()[at] == b',');
        rest = comma.and_then(|at| list.get(at + 2..));
        Some(&list[..comma.unwrap_or(list.len())])
    });
    all.filter(|argument| !argument.starts_with('\''))
}

/// A type's own name, without its module, arguments or references.
pub(crate) fn short(name: &str) -> &str {
    without_arguments(last_segment(peel_references(name)))
}

/// Whether the type holds an error of any other, as `Box<dyn Error>` and `anyhow::Error` do.
pub(crate) fn is_catch_all(name: &str) -> bool {
    name == "anyhow::Error" || name == "eyre::Report" || name.starts_with("alloc::boxed::Box<dyn ")
}

/// Whether `X` is a bare path. Older compilers leave lifetimes out of names; there, only std's
/// own `io::Error` and `String` are known to have none.
#[inline]
pub(crate) fn has_no_lifetime<X: ?Sized>() -> bool {
    struct Probe<'a>(PhantomData<&'a ()>);
    let is_bare = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | 0x80..))
    };
    typeid::of::<X>() == TypeId::of::<std::io::Error>()
        || typeid::of::<X>() == TypeId::of::<String>()
        || !is_bare(type_name::<Probe<'_>>()) && is_bare(type_name::<X>())
}

pub(crate) fn crate_of(path: &str) -> &str {
    let path = peel_pointers(path).trim_start_matches('<');
    path.bytes()
        .position(|byte| byte == b':')
        .map_or("", |at| &path[..at])
}

pub(crate) fn is_std(path: &str) -> bool {
    ["std::", "core::", "alloc::"]
        .iter()
        .any(|root| path.starts_with(root))
}

/// Whether the name mentions only std's own types, none of which can call back or carry an error.
pub(crate) fn is_plain_std(name: &str) -> bool {
    let mut paths = name.split(|c: char| !(c.is_alphanumeric() || "_:{}".contains(c)));
    paths.all(|path| match last_segment(path) {
        "dyn" | "fn" | "{{closure}}" | "Result" | "JoinHandle" | "ScopedJoinHandle" => false,
        last => last.len() == path.len() || path.starts_with("::") || is_std(path),
    })
}

/// The function's name within `module`, as the attribute spells it when it sees the whole `impl`.
pub(crate) fn name_within(marker: &str, module: &str) -> String {
    let Some(path) = FunctionPath::of_marker(marker) else {
        return marker.to_owned();
    };
    let parent = strip_closures(path.parent);
    match path.trait_impl {
        Some((implementor, name)) => [
            "<",
            short(implementor),
            " as ",
            short(name),
            ">::",
            path.name,
        ]
        .concat(),
        None if parent == module => path.name.to_owned(),
        None => {
            let last = last_segment(parent);
            let owner = last
                .strip_prefix("<impl ")
                .and_then(|owner| owner.strip_suffix('>'));
            [short(owner.unwrap_or(last)), "::", path.name].concat()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(callee: &str, function: &str, owner: Option<&str>) -> bool {
        let marker = format!("{function}::Marker");
        let declared = FunctionPath::of_marker(&marker).unwrap();
        FunctionPath::of_callee(callee)
            .is_some_and(|callee| callee.is_instance_of(&declared, owner))
    }

    #[test]
    fn instances_match_their_declaration() {
        assert!(calls("t::f<u8, fn() -> u8>", "t::f", None));
        assert!(calls("t::A<'_, (u8, u8)>::f<u16>", "t::A<'_, _>::f", None));
        assert!(calls("t::C<3>::f", "t::C<N>::f", None));
        assert!(calls("t::o::<impl t::B>::h", "t::o::<impl t::B>::h", None));
        assert!(calls(
            "<t::B as t::Tr<u16>>::e",
            "t::o::<impl t::Tr<u16> for t::B>::e",
            None
        ));
        assert!(calls(
            "<t::B as t::Tr<u8>>::e",
            "<_ as t::Tr<u8>>::e",
            Some("t::B")
        ));
        assert!(calls("<t::B as t::Tr<u8>>::d", "t::Tr::d", Some("t::B")));
        assert!(calls("&t::f<u8>::{{closure}}", "t::f::{{closure}}", None));
        assert!(calls("t::größe", "t::größe", None));
    }

    #[test]
    fn namesakes_do_not_match() {
        assert!(!calls("std::fs::File::open<&str>", "t::Config::open", None));
        assert!(!calls("t::A<u16>::f", "t::A<u8>::f", None));
        assert!(!calls("t::Ab::f", "t::A::f", None));
        assert!(!calls("t::A::f", "t::f", None));
        assert!(!calls(
            "<t::B as t::Tr<u8>>::e",
            "<t::B as t::Tr<u16>>::e",
            Some("t::B")
        ));
        assert!(!calls("<t::C as t::Tr>::d", "t::Tr::d", Some("t::B")));
        assert!(!calls("fn() -> t::f", "t::f", None));
    }

    #[test]
    fn only_closed_std_calls_are_plain() {
        assert!(is_plain_std("std::fs::read<&alloc::string::String>"));
        assert!(is_plain_std(
            "<u8 as core::convert::TryFrom<u32>>::try_from"
        ));
        assert!(!is_plain_std("std::io::copy<app::Source, std::fs::File>"));
        assert!(!is_plain_std(
            "core::hint::black_box<core::result::Result<u8, u8>>"
        ));
        assert!(!is_plain_std("&mut dyn std::io::Read"));
    }

    #[test]
    fn names_are_shortened_to_type_trait_and_function() {
        assert_eq!(name_within("t::m::f::M", "t::m"), "f");
        assert_eq!(
            name_within("t::m::A<'_, _>::f::{{closure}}::M", "t::m"),
            "A::f"
        );
        assert_eq!(name_within("t::o::<impl t::B>::h::M", "t::o"), "B::h");
        assert_eq!(
            name_within("<t::B as core::str::FromStr>::from_str::M", "t"),
            "<B as FromStr>::from_str"
        );
    }

    #[test]
    fn the_error_is_read_out_of_a_result() {
        let name = std::any::type_name::<Result<(u8, u8), Vec<u8>>>();
        assert_eq!(error_of_result(name), Some("alloc::vec::Vec<u8>"));
        assert!(arguments(name).eq(["(u8, u8)", "alloc::vec::Vec<u8>"]));
        assert!(arguments("t::A<'_, fn(u8, u8) -> u8>").eq(["fn(u8, u8) -> u8"]));
    }
}
