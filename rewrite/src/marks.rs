//! Recognising smartcatch's own attributes, and `#[test]`.

use crate::host::Host;
use crate::shape;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Meta, Path};

/// `runtime` is the last name of the runtime's path, which a renamed dependency changes.
fn is_skip_path(path: &Path, runtime: &str) -> bool {
    let mut names = path
        .segments
        .iter()
        .rev()
        .map(|segment| segment.ident.to_string());
    names.next().is_some_and(|name| name == "skip")
        && names
            .next()
            .is_some_and(|owner| owner.contains("smartcatch") || owner == runtime)
}

pub(crate) fn is_skip(attribute: &Attribute, runtime: &str) -> bool {
    is_skip_path(attribute.path(), runtime)
}

fn ends_with(path: &Path, name: &str) -> bool {
    path.segments
        .last()
        .is_some_and(|segment| segment.ident == name)
}

/// The arguments, if this is `#[smartcatch]`.
pub(crate) fn trace_arguments(attribute: &Attribute) -> Option<TokenStream> {
    ends_with(attribute.path(), "smartcatch").then(|| match &attribute.meta {
        Meta::List(list) => list.tokens.clone(),
        _ => TokenStream::new(),
    })
}

/// Whether this is a `cfg_attr` that may turn into one of ours.
pub(crate) fn is_conditional_mark(attribute: &Attribute) -> bool {
    let is_ours = |token| matches!(token, TokenTree::Ident(name) if name == "smartcatch");
    matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("cfg_attr") && list.tokens.clone().into_iter().any(is_ours))
}

pub(crate) fn may_be_other_macro(attribute: &Attribute) -> bool {
    may_name_macro(attribute.path())
}

fn may_name_macro(path: &Path) -> bool {
    const INERT: &[&str] = &[
        "allow",
        "cfg",
        "cfg_attr",
        "clippy",
        "cold",
        "deny",
        "deprecated",
        "doc",
        "expect",
        "forbid",
        "inline",
        "must_use",
        "rustfmt",
        "target_feature",
        "track_caller",
        "unsafe",
        "warn",
    ];
    let first = path.segments.first();
    !first.is_some_and(|first| INERT.iter().any(|name| first.ident == name))
        && !ends_with(path, "smartcatch")
}

/// Whether the attribute makes its function `const` or bare assembly, or promises what a hook would
/// break: that a call is the last thing done, or that nothing can panic.
pub(crate) fn forbids_hooks(attribute: &Attribute) -> bool {
    let has = |words: &[&str]| shape::has_word(&attribute.to_token_stream(), words);
    let is_wrapper = ["attr", "cfg_attr", "unsafe"]
        .iter()
        .any(|name| ends_with(attribute.path(), name));
    let names = [
        "const",
        "const_fn",
        "naked",
        "no_panic",
        "tailcall",
        "tailcall_res",
    ];
    names.iter().any(|name| ends_with(attribute.path(), name)) || is_wrapper && has(&names)
}

/// Whether a function is a test. A `#[test]` above our attribute is gone by the time that ours
/// runs, so the lines above the function are read too.
pub(crate) fn is_test(attributes: &[Attribute], function: Span, host: &dyn Host) -> bool {
    let line = host.locate(function).line;
    let above = (1..line)
        .rev()
        .map_while(|line| host.line_text(function, line));
    let mut heading = above.take_while(|text| {
        ["#[", "//"]
            .iter()
            .any(|start| text.trim_start().starts_with(start))
    });
    let is_marked = |text: String| {
        text.trim_start().starts_with("#[")
            && (text.contains("#[test]") || text.contains("::test]") || text.contains("::test("))
    };
    attributes
        .iter()
        .filter_map(|attribute| shape::last_name(attribute.path()))
        .any(|name| name.to_string().contains("test"))
        || host.line_text(function, line).is_some_and(is_marked)
        || heading.any(is_marked)
}

/// The path of the attribute in these brackets.
fn attribute_path(token: Option<&TokenTree>) -> Option<Path> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
            Some(syn::parse2::<Meta>(group.stream()).ok()?.path().clone())
        }
        _ => None,
    }
}

/// Drops the attributes that `is_dropped` picks, or returns `None` if there is none. Brackets
/// without any are not rebuilt, which would lose the grouping of macro fragments in them.
fn drop_attributes(
    tokens: TokenStream,
    is_deep: bool,
    is_dropped: &dyn Fn(&Path) -> bool,
) -> Option<TokenStream> {
    let mut tokens = tokens.into_iter().peekable();
    let mut kept = TokenStream::new();
    let mut is_changed = false;
    while let Some(mut token) = tokens.next() {
        match &token {
            TokenTree::Punct(hash)
                if hash.as_char() == '#'
                    && attribute_path(tokens.peek()).is_some_and(|path| is_dropped(&path)) =>
            {
                tokens.next();
                is_changed = true;
                continue;
            }
            TokenTree::Group(group) if is_deep => {
                if let Some(inner) = drop_attributes(group.stream(), is_deep, is_dropped) {
                    let mut rebuilt = Group::new(group.delimiter(), inner);
                    rebuilt.set_span(group.span());
                    token = rebuilt.into();
                    is_changed = true;
                }
            }
            _ => {}
        }
        token.to_tokens(&mut kept);
    }
    is_changed.then_some(kept)
}

/// An item that is not rewritten, without the `skip`s that only a rewrite would have removed.
pub fn without_marks(item: TokenStream) -> TokenStream {
    let is_shallow = crate::syntax::check_nesting(&item).is_ok();
    drop_attributes(item.clone(), is_shallow, &|path| is_skip_path(path, "")).unwrap_or(item)
}

pub(crate) fn without_own_trace_marks(item: TokenStream) -> TokenStream {
    drop_attributes(item.clone(), false, &|path| ends_with(path, "smartcatch")).unwrap_or(item)
}
