//! The statements and patterns that `macro_rules!` has put into an item.
//!
//! The compiler hands each over in invisible brackets, which syn keeps only around expressions and types.
//!
//! ```text
//! $setup $run          ⟦let n = 1⟧ ⟦run(n)⟧ ..     let n = 1; ⟦run(n)⟧; ..
//! $block $label: loop  ⟦{ .. }⟧ ⟦'a⟧: loop         { .. } 'a: loop
//! all @ $pattern       all @ ⟦A | B⟧               all @ (A | B)
//! ```

use crate::shape::{branches, is_punct};
use proc_macro2::{Delimiter, Group, Punct, Spacing, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Lifetime, Pat, Token};

/// `tokens` with such fragments written as plain source would have them. `None` if there are none.
pub(crate) fn written_out(tokens: &TokenStream) -> Option<TokenStream> {
    let tokens = Vec::from_iter(tokens.clone());
    let (mut written, mut is_changed) = (Vec::with_capacity(tokens.len()), false);
    for (at, token) in tokens.iter().enumerate() {
        let new = match token {
            TokenTree::Group(group) if !is_macro_input(&tokens[..at]) => {
                write_out(group, &tokens[..at], tokens.get(at + 1))
            }
            _ => None,
        };
        is_changed |= new.is_some();
        match new {
            Some(new) => written.extend(new),
            None => written.push(token.clone()),
        }
    }
    is_changed.then(|| TokenStream::from_iter(written))
}

fn write_out(
    group: &Group,
    earlier: &[TokenTree],
    after: Option<&TokenTree>,
) -> Option<Vec<TokenTree>> {
    let (before, inner) = (earlier.last(), written_out(&group.stream()));
    let enclosed = |delimiter: Delimiter, tokens: TokenStream| {
        let mut enclosed = Group::new(delimiter, tokens);
        enclosed.set_span(group.span());
        TokenTree::from(enclosed)
    };
    let rebuilt = inner
        .clone()
        .map(|inner| enclosed(group.delimiter(), inner));
    if group.delimiter() != Delimiter::None {
        return rebuilt.map(|group| vec![group]);
    }
    let inner = inner.unwrap_or_else(|| group.stream());
    let mut semicolon = Punct::new(';', Spacing::Alone);
    semicolon.set_span(group.span());
    let is_followed = (may_start_statement(before) || starts_arm_body(earlier))
        && after.is_some()
        && !is_punct(after, ';')
        && !is_punct(after, ',');
    let statement = is_followed
        .then(|| syn::parse2::<Expr>(inner.clone()).ok())
        .flatten();
    let is_label = is_punct(after, ':') && syn::parse2::<Lifetime>(inner.clone()).is_ok();
    if is_label || statement.as_ref().is_some_and(is_like_block) {
        Some(Vec::from_iter(inner))
    } else if is_let(&inner) {
        let mut statement = Vec::from_iter(inner);
        let is_ended = is_punct(statement.last(), ';') || is_punct(after, ';');
        statement.extend((!is_ended).then(|| semicolon.into()));
        Some(statement)
    } else if binds_tighter_than_pattern(before, after) && is_loose_pattern(&inner) {
        Some(vec![enclosed(Delimiter::Parenthesis, inner)])
    } else if statement.is_some_and(|statement| is_unended(&statement, after)) {
        let statement = rebuilt.unwrap_or_else(|| group.clone().into());
        Some(vec![statement, semicolon.into()])
    } else {
        rebuilt.map(|group| vec![group])
    }
}

/// Whether a group that follows `before` is the input of a macro, which must get it as it is.
pub(crate) fn is_macro_input(before: &[TokenTree]) -> bool {
    const KEYWORDS: [&str; 6] = ["try", "if", "while", "return", "match", "in"];
    match before {
        [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => {
            !KEYWORDS.iter().any(|keyword| name == keyword)
        }
        [.., rules, _, TokenTree::Ident(_)] => is_word(Some(rules), &["macro_rules"]),
        _ => false,
    }
}

fn is_word(token: Option<&TokenTree>, words: &[&str]) -> bool {
    matches!(token, Some(TokenTree::Ident(name)) if words.iter().any(|word| name == word))
}

fn is_let(fragment: &TokenStream) -> bool {
    let starts_with_let = |input: ParseStream<'_>| {
        input.call(Attribute::parse_outer)?;
        input.parse::<Token![let]>()?;
        input.parse::<TokenStream>()
    };
    starts_with_let.parse2(fragment.clone()).is_ok()
}

fn binds_tighter_than_pattern(before: Option<&TokenTree>, after: Option<&TokenTree>) -> bool {
    "@&|".chars().any(|sign| is_punct(before, sign))
        || is_word(before, &["mut"])
        || is_punct(after, ':')
        || is_punct(after, '|')
}

fn is_loose_pattern(fragment: &TokenStream) -> bool {
    let pattern = Pat::parse_multi_with_leading_vert.parse2(fragment.clone());
    matches!(pattern, Ok(Pat::Or(_) | Pat::Range(_)))
}

fn is_fragment(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::None)
}

fn may_start_statement(before: Option<&TokenTree>) -> bool {
    before.is_none_or(|before| {
        is_punct(Some(before), ';')
            || is_fragment(before)
            || matches!(before, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    })
}

fn starts_arm_body(earlier: &[TokenTree]) -> bool {
    matches!(earlier, [.., first, second] if is_punct(Some(first), '=') && is_punct(Some(second), '>'))
}

/// Such an expression ends its statement or arm, and binds tighter than any operator.
fn is_like_block(expr: &Expr) -> bool {
    branches(expr) || matches!(expr, Expr::ForLoop(_) | Expr::While(_))
}

/// An expression that is a statement fragment needs no `;` before the next statement.
fn is_unended(statement: &Expr, after: Option<&TokenTree>) -> bool {
    let starts_next = after.is_some_and(|after| match after {
        TokenTree::Ident(_) => !is_word(Some(after), &["as", "else", "if", "for", "in", "where"]),
        after => is_fragment(after),
    });
    starts_next
        && matches!(
            statement,
            Expr::Assign(_)
                | Expr::Await(_)
                | Expr::Binary(_)
                | Expr::Call(_)
                | Expr::Macro(_)
                | Expr::MethodCall(_)
                | Expr::Try(_)
        )
}
