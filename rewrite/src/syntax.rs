//! Parsing source of any edition, so that printing it back keeps its meaning.

use crate::{edition_2015, fragments, shape};
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use syn::parse::Parse;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprCast, Type, TypeParen, TypeReference};

/// Parsing and printing recurse, on the compiler's stack. These limits leave room in a debug build.
const MAX_BRACKET_DEPTH: usize = 256;
/// Each operator or method call of one expression adds a level to its tree.
const MAX_CHAIN_LEN: usize = 1500;

/// Parses source of any edition, and refuses nesting that would overflow the stack.
pub fn parse<T: Parse>(tokens: TokenStream) -> syn::Result<T> {
    check_nesting(&tokens)?;
    parse_any_edition(tokens.clone())
        .or_else(|_| parse_any_edition(edition_2015::spell_out(tokens, edition_2015::MODERN)))
}

pub(crate) fn parse_any_edition<T: Parse>(tokens: TokenStream) -> syn::Result<T> {
    syn::parse2(tokens.clone())
        .or_else(|error| syn::parse2(escape_keywords(tokens.clone(), &["try"])).map_err(|_| error))
        .or_else(|error| {
            syn::parse2(escape_keywords(tokens, &["try", "async", "await", "dyn"]))
                .map_err(|_| error)
        })
}

pub(crate) fn check_nesting(tokens: &TokenStream) -> syn::Result<()> {
    // Each has its tokens, the length of its chain, and the prefixes that are open around it.
    let mut levels = vec![(tokens.clone().into_iter(), 0, 0)];
    let (mut follows_braces, mut previous) = (false, None);
    // Closures and `return`s nest with no operator between them.
    let (mut follows_prefix, mut stacked_prefixes) = (false, 0);
    while let Some((level, chain, outer_prefixes)) = levels.last_mut() {
        let Some(token) = level.next() else {
            stacked_prefixes = *outer_prefixes;
            levels.pop();
            follows_braces = true;
            continue;
        };
        match &token {
            TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';' | '#') => *chain = 0,
            TokenTree::Punct(punct)
                if punct.as_char() == '=' && punct.spacing() == Spacing::Joint =>
            {
                *chain = 0
            }
            // Alternatives of a pattern, paths and macro variables do not nest.
            TokenTree::Punct(punct) if matches!(punct.as_char(), '|' | ':' | '$' | '\'') => {}
            // Nor do ranges, or the signs of their ends.
            TokenTree::Punct(punct) if is_in_range(previous, punct) => {}
            TokenTree::Punct(_) => *chain += 1,
            TokenTree::Ident(word) if follows_braces && word != "else" && word != "as" => {
                *chain = 0
            }
            _ => {}
        }
        let ends_arm_or_statement = shape::is_punct(Some(&token), ';')
            || previous == Some('=') && shape::is_punct(Some(&token), '>');
        if ends_arm_or_statement {
            stacked_prefixes = *outer_prefixes;
        }
        follows_braces = false;
        previous = match &token {
            TokenTree::Punct(punct) => Some(punct.as_char()),
            _ => None,
        };
        let (is_prefix, ends_prefix) = match &token {
            TokenTree::Punct(bar) if bar.as_char() == '|' => {
                (true, bar.spacing() == Spacing::Alone)
            }
            TokenTree::Ident(word) if word == "return" || word == "break" || word == "move" => {
                (true, word != "move")
            }
            _ => (false, false),
        };
        stacked_prefixes += usize::from(follows_prefix && is_prefix);
        follows_prefix = ends_prefix;
        let what = match &token {
            _ if stacked_prefixes > MAX_CHAIN_LEN => {
                format!("more than {MAX_CHAIN_LEN} nested closures or `return`s")
            }
            _ if *chain > MAX_CHAIN_LEN => {
                format!("more than {MAX_CHAIN_LEN} operators in one expression")
            }
            TokenTree::Group(_) if levels.len() > MAX_BRACKET_DEPTH => {
                format!("brackets more than {MAX_BRACKET_DEPTH} deep")
            }
            TokenTree::Group(group) => {
                levels.push((group.stream().into_iter(), 0, stacked_prefixes));
                continue;
            }
            _ => continue,
        };
        return Err(Error::new(
            token.span(),
            format!("smartcatch cannot trace code with {what}; split it up, or leave it unmarked"),
        ));
    }
    Ok(())
}

fn is_in_range(previous: Option<char>, punct: &Punct) -> bool {
    match (previous, punct.as_char()) {
        (Some('.'), '.' | '=') | (Some('|' | '=' | '.'), '-') => true,
        (_, first) => first == '.' && punct.spacing() == Spacing::Joint,
    }
}

/// Turns words that were plain names in the 2015 edition into raw identifiers, which mean the same.
fn escape_keywords(tokens: TokenStream, keywords: &[&str]) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let escaped = tokens.iter().enumerate().map(|(at, token)| match token {
        TokenTree::Group(group) if !fragments::is_macro_input(&tokens[..at]) => {
            let mut escaped =
                Group::new(group.delimiter(), escape_keywords(group.stream(), keywords));
            escaped.set_span(group.span());
            TokenTree::Group(escaped)
        }
        TokenTree::Ident(word)
            if keywords.iter().any(|keyword| word == keyword)
                && !starts_trait_object(word, tokens.get(at + 1)) =>
        {
            TokenTree::Ident(Ident::new_raw(&word.to_string(), word.span()))
        }
        _ => token.clone(),
    });
    escaped.collect()
}

fn starts_trait_object(word: &Ident, next: Option<&TokenTree>) -> bool {
    word == "dyn"
        && match next {
            Some(TokenTree::Ident(next)) => next != "as" && next != "in",
            Some(TokenTree::Punct(next)) => next.as_char() == '\'',
            Some(TokenTree::Group(next)) => next.delimiter() == Delimiter::None,
            _ => false,
        }
}

/// Removes the invisible brackets around a `macro_rules!` fragment. The compiler ignores them in a
/// macro's output, whereas without them the printer adds real ones where precedence needs it.
pub(crate) struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Group(group) = expr {
            let attributes = std::mem::take(&mut group.attrs);
            *expr = shape::take(&mut group.expr);
            if let Some(own) = shape::attributes_mut(expr) {
                own.splice(0..0, attributes);
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_expr_cast_mut(&mut self, cast: &mut ExprCast) {
        while let Type::Group(group) = &*cast.ty
            && matches!(*group.elem, Type::Path(_) | Type::Group(_))
        {
            cast.ty = group.elem.clone();
        }
        visit_mut::visit_expr_cast_mut(self, cast);
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        if let Type::Group(group) = &*reference.elem
            && matches!(*group.elem, Type::TraitObject(_) | Type::ImplTrait(_))
        {
            let elem = group.elem.clone();
            *reference.elem = Type::Paren(TypeParen {
                attrs: Vec::new(),
                paren_token: Default::default(),
                elem,
            });
        }
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
