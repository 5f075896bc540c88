//! Finding the expressions in the input of a known macro.

use crate::known::MacroKind;
use crate::log_input::LogInput;
use crate::syntax::Ungroup;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, Token};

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

/// A list of expressions, in the syntax of a macro that formats or logs. Fails unless it is all understood.
pub(crate) fn parse_operands(input: ParseStream<'_>, kind: MacroKind) -> syn::Result<Vec<Piece>> {
    if kind != MacroKind::Matches {
        return Ok(LogInput::parse(input)?.pieces);
    }
    let operand = || parse_expression(input, |input| input.parse()).map(Piece::Operand);
    let mut pieces = vec![operand()?];
    take_tokens(input, 1, &mut pieces)?;
    let ahead = input.fork();
    let pattern = Pat::parse_multi_with_leading_vert(&ahead)?;
    if ahead.peek(Token![if]) {
        input.advance_to(&ahead);
        pieces.push(Piece::Binding(pattern));
        take_tokens(input, 1, &mut pieces)?;
        pieces.push(operand()?);
    }
    while !input.is_empty() {
        take_tokens(input, 1, &mut pieces)?;
    }
    Ok(pieces)
}

/// Arms of the form `pattern = future, if condition => code`, as in tokio and futures.
pub(crate) fn parse_select(input: ParseStream<'_>) -> syn::Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    if input.peek2(Token![;]) {
        take_tokens(input, 2, &mut pieces)?;
    }
    while !input.is_empty() {
        if input.peek2(Token![=>]) {
            take_tokens(input, 1, &mut pieces)?;
        } else {
            pieces.push(Piece::Binding(Pat::parse_multi_with_leading_vert(input)?));
            if !input.peek(Token![=]) {
                return Err(input.error("expected `=`"));
            }
            take_tokens(input, 1, &mut pieces)?;
            pieces.push(Piece::Operand(parse_expression(input, |input| {
                input.parse()
            })?));
            if input.peek(Token![,]) && input.peek2(Token![if]) {
                take_tokens(input, 2, &mut pieces)?;
                pieces.push(Piece::Operand(parse_expression(input, |input| {
                    input.parse()
                })?));
            }
        }
        if !input.peek(Token![=>]) {
            return Err(input.error("expected `=>`"));
        }
        take_tokens(input, 2, &mut pieces)?;
        pieces.push(Piece::Arm(parse_expression(
            input,
            Expr::parse_with_earlier_boundary_rule,
        )?));
        take_tokens(input, usize::from(input.peek(Token![,])), &mut pieces)?;
    }
    Ok(pieces)
}
