//! The rewriter's tokens, from the wire and back.

use proc_macro2::{Delimiter, Group, Ident, Literal, Punct, Spacing, TokenStream, TokenTree};

use super::spans;
use super::wire::{self, Token};

/// Outside the compiler, `proc_macro2` refuses to make the identifier `$crate`. This stand-in is as
/// long, so that offsets into a text that holds it stay true.
const DOLLAR_CRATE: &str = "_Dcr8_";

/// The tokens of one request, by number.
#[derive(Default)]
pub struct Originals<'a>(Vec<&'a Token>);

impl<'a> Originals<'a> {
    pub fn read(&mut self, tokens: &'a [Token]) -> TokenStream {
        tokens.iter().map(|token| self.tree(token)).collect()
    }

    fn tree(&mut self, token: &'a Token) -> TokenTree {
        self.0.push(token);
        let unset = proc_macro2::Span::call_site();
        let (span, mut tree): (_, TokenTree) = match token {
            Token::Group(span, open, tokens) => {
                let delimiter = match open {
                    '(' => Delimiter::Parenthesis,
                    '[' => Delimiter::Bracket,
                    '{' => Delimiter::Brace,
                    _ => Delimiter::None,
                };
                (span, Group::new(delimiter, self.read(tokens)).into())
            }
            Token::Ident(span, text) => match text.strip_prefix("r#") {
                Some(name) => (span, Ident::new_raw(name, unset).into()),
                None if text == "$crate" => (span, Ident::new(DOLLAR_CRATE, unset).into()),
                None => (span, Ident::new(text, unset).into()),
            },
            Token::Punct(span, sign, true) => (span, Punct::new(*sign, Spacing::Joint).into()),
            Token::Punct(span, sign, false) => (span, Punct::new(*sign, Spacing::Alone).into()),
            Token::Literal(span, text) => match text.parse::<Literal>() {
                Ok(literal) => (span, literal.into()),
                Err(_) => panic!("it does not know the literal {text}"),
            },
            Token::Kept(_) => unreachable!("only replies keep tokens"),
        };
        tree.set_span(spans::stand_in(*span));
        tree
    }

    pub fn write(&self, stream: TokenStream) -> Vec<Token> {
        stream.into_iter().map(|tree| self.token(tree)).collect()
    }

    /// An unchanged token goes back as its number. For a group that also keeps what tokens do not
    /// show: the kinds of the macro fragments in it, and the spacing that `stringify!` prints.
    fn token(&self, tree: TokenTree) -> Token {
        let span = spans::meaning(tree.span());
        let original =
            (span.place.checked_sub(wire::FIRST_TOKEN)).map(|index| self.0[index as usize]);
        let token = match tree {
            TokenTree::Group(group) => {
                let open = match group.delimiter() {
                    Delimiter::Parenthesis => '(',
                    Delimiter::Bracket => '[',
                    Delimiter::Brace => '{',
                    Delimiter::None => ' ',
                };
                let stream = group.stream();
                // The stream is now its tokens' only owner, so they move without a copy.
                drop(group);
                Token::Group(span, open, self.write(stream))
            }
            TokenTree::Ident(ident) => Token::Ident(span, restored(ident.to_string(), original)),
            TokenTree::Punct(punct) => {
                return Token::Punct(span, punct.as_char(), punct.spacing() == Spacing::Joint);
            }
            TokenTree::Literal(literal) => {
                Token::Literal(span, restored(literal.to_string(), original))
            }
        };
        match original {
            Some(original) if is_unchanged(&token, original) => Token::Kept(span.place),
            _ => token,
        }
    }
}

/// Puts `$crate` back, also where the rewriter has written it into a function's name.
fn restored(text: String, original: Option<&Token>) -> String {
    match original {
        Some(Token::Ident(_, old) | Token::Literal(_, old)) if *old == text => text,
        _ if text.contains(DOLLAR_CRATE) => text.replace(DOLLAR_CRATE, "$crate"),
        _ => text,
    }
}

fn is_unchanged(token: &Token, original: &Token) -> bool {
    match (token, original) {
        (Token::Group(span, open, tokens), Token::Group(old_span, old_open, old_tokens)) => {
            (span, open, tokens.len()) == (old_span, old_open, old_tokens.len())
                && tokens
                    .iter()
                    .zip(old_tokens)
                    .all(|(new, old)| is_in_place(new, old))
        }
        _ => token == original,
    }
}

fn is_in_place(token: &Token, original: &Token) -> bool {
    match (token, original) {
        // Printing a syntax tree parts the signs that only happened to touch, as in `?;`.
        (Token::Punct(span, sign, _), Token::Punct(old_span, old_sign, _)) => {
            (span, sign) == (old_span, old_sign)
        }
        (
            Token::Kept(number),
            Token::Group(span, ..) | Token::Ident(span, _) | Token::Literal(span, _),
        ) => *number == span.place,
        _ => false,
    }
}
