//! A macro's input, cut into expressions and the tokens between them.

use crate::syntax::Ungroup;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat};

/// A piece of a known macro's input.
pub(crate) enum Piece {
    Token(TokenTree),
    Operand(Expr),
    /// The pattern of `matches!` or of a `select!` arm.
    Binding(Pat),
    /// The code of a `select!` arm.
    Arm(Expr),
    /// Around fields of tracing's. Only [`join`] writes them.
    OpenBrace(Span),
    CloseBrace,
}

impl Piece {
    pub(crate) fn operand(&self) -> Option<&Expr> {
        if let Self::Operand(operand) = self {
            Some(operand)
        } else {
            None
        }
    }
}

impl ToTokens for Piece {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Token(token) => token.to_tokens(tokens),
            Self::Operand(expr) | Self::Arm(expr) => expr.to_tokens(tokens),
            Self::Binding(pattern) => pattern.to_tokens(tokens),
            Self::OpenBrace(_) | Self::CloseBrace => {}
        }
    }
}

/// The input that the pieces make, up to a closing brace.
pub(crate) fn join(pieces: &mut dyn Iterator<Item = Piece>) -> TokenStream {
    let mut tokens = TokenStream::new();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::OpenBrace(span) => {
                syn::token::Brace(span).surround(&mut tokens, |inner| *inner = join(pieces))
            }
            Piece::CloseBrace => break,
            _ => piece.to_tokens(&mut tokens),
        }
    }
    tokens
}

pub(crate) fn parse_expression(
    input: ParseStream<'_>,
    parse: fn(ParseStream<'_>) -> syn::Result<Expr>,
) -> syn::Result<Expr> {
    let mut expr = parse(input)?;
    Ungroup.visit_expr_mut(&mut expr);
    Ok(expr)
}

pub(crate) fn take_tokens(
    input: ParseStream<'_>,
    count: usize,
    pieces: &mut Vec<Piece>,
) -> syn::Result<()> {
    for _ in 0..count {
        pieces.push(Piece::Token(input.parse()?));
    }
    Ok(())
}
