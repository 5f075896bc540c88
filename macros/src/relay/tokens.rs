//! The compiler's tokens, to the wire and back. Spans cannot leave the compiler, so numbers do.

use super::wire::{self, Part, Token};
use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// The tokens of one request, by number.
#[derive(Default)]
pub(super) struct Originals(Vec<TokenTree>);

impl Originals {
    pub(super) fn number(&mut self, stream: TokenStream) -> Vec<Token> {
        let mut tokens = Vec::new();
        for tree in stream {
            let span = wire::Span::of(wire::FIRST_TOKEN + self.0.len() as u32);
            self.0.push(tree.clone());
            tokens.push(match tree {
                TokenTree::Group(group) => {
                    let open = match group.delimiter() {
                        Delimiter::Parenthesis => '(',
                        Delimiter::Bracket => '[',
                        Delimiter::Brace => '{',
                        Delimiter::None => ' ',
                    };
                    Token::Group(span, open, self.number(group.stream()))
                }
                TokenTree::Ident(ident) => Token::Ident(span, ident.to_string()),
                TokenTree::Punct(punct) => {
                    Token::Punct(span, punct.as_char(), punct.spacing() == Spacing::Joint)
                }
                TokenTree::Literal(literal) => Token::Literal(span, literal.to_string()),
            });
        }
        tokens
    }

    pub(super) fn restore(&self, tokens: &[Token]) -> TokenStream {
        tokens.iter().map(|token| self.tree(token)).collect()
    }

    fn tree(&self, token: &Token) -> TokenTree {
        let (span, mut tree): (_, TokenTree) = match token {
            Token::Kept(number) => return self.original(*number).clone(),
            Token::Group(span, open, tokens) => {
                let delimiter = match open {
                    '(' => Delimiter::Parenthesis,
                    '[' => Delimiter::Bracket,
                    '{' => Delimiter::Brace,
                    _ => Delimiter::None,
                };
                (span, Group::new(delimiter, self.restore(tokens)).into())
            }
            Token::Ident(span, text) => (span, self.ident(text)),
            Token::Punct(span, sign, true) => (span, Punct::new(*sign, Spacing::Joint).into()),
            Token::Punct(span, sign, false) => (span, Punct::new(*sign, Spacing::Alone).into()),
            Token::Literal(span, text) => {
                // Most are the numbers of site tables, and the compiler is slow to parse one.
                let literal = match text.parse() {
                    Ok(number) if text == "0" || !text.starts_with('0') => {
                        Literal::u32_unsuffixed(number)
                    }
                    _ => text.parse().expect("the rewriter wrote a literal"),
                };
                (span, literal.into())
            }
        };
        tree.set_span(self.span(*span));
        tree
    }

    fn ident(&self, text: &str) -> TokenTree {
        if text == "$crate" {
            // No function is documented to make one.
            let is_same = |tree: &&TokenTree| matches!(tree, TokenTree::Ident(ident) if ident.to_string() == text);
            let original = self.0.iter().find(is_same);
            return original.expect("the request had a `$crate`").clone();
        }
        match text.strip_prefix("r#") {
            Some(name) => Ident::new_raw(name, Span::call_site()).into(),
            None => Ident::new(text, Span::call_site()).into(),
        }
    }

    pub(super) fn span(&self, span: wire::Span) -> Span {
        let place = self.part(span.place, span.part);
        if span.hygiene == span.place {
            return place;
        }
        self.part(span.hygiene, Part::Whole).located_at(place)
    }

    fn part(&self, number: u32, part: Part) -> Span {
        match number {
            wire::CALL_SITE => Span::call_site(),
            wire::MIXED_SITE => Span::mixed_site(),
            _ => match (self.original(number), part) {
                (TokenTree::Group(group), Part::Open) => group.span_open(),
                (TokenTree::Group(group), Part::Close) => group.span_close(),
                (tree, _) => tree.span(),
            },
        }
    }

    fn original(&self, number: u32) -> &TokenTree {
        &self.0[(number - wire::FIRST_TOKEN) as usize]
    }
}
