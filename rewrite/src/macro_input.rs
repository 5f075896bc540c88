//! Finding the expressions in the input of a known macro.

use crate::known::MacroKind;
use crate::syntax::Ungroup;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Pat, Token};

/// A piece of a known macro's input.
pub(crate) enum Piece {
    Token(TokenTree),
    Operand(Expr),
    /// The pattern of `matches!` or of a `select!` arm.
    Binding(Pat),
    /// The code of a `select!` arm.
    Arm(Expr),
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
        }
    }
}

fn parse_expression(
    input: ParseStream<'_>,
    parse: fn(ParseStream<'_>) -> syn::Result<Expr>,
) -> syn::Result<Expr> {
    let mut expr = parse(input)?;
    Ungroup.visit_expr_mut(&mut expr);
    Ok(expr)
}

fn take_tokens(input: ParseStream<'_>, count: usize, pieces: &mut Vec<Piece>) -> syn::Result<()> {
    for _ in 0..count {
        pieces.push(Piece::Token(input.parse()?));
    }
    Ok(())
}

/// A list of expressions, each perhaps after `name =`, `name:` or one of tracing's sigils.
pub(crate) fn parse_operands(input: ParseStream<'_>, kind: MacroKind) -> syn::Result<Vec<Piece>> {
    use syn::parse::discouraged::Speculative;
    let is_end =
        |input: ParseStream<'_>| input.is_empty() || input.peek(Token![,]) || input.peek(Token![;]);
    let mut pieces = Vec::new();
    // After its first operand, `matches!` has a pattern, and only a guard brings back expressions.
    let mut is_pattern = false;
    while !input.is_empty() {
        if is_pattern {
            let ahead = input.fork();
            if let Ok(pattern) = Pat::parse_multi_with_leading_vert(&ahead)
                && ahead.peek(Token![if])
            {
                input.advance_to(&ahead);
                pieces.push(Piece::Binding(pattern));
            }
            is_pattern = !input.peek(Token![if]);
            take_tokens(input, 1, &mut pieces)?;
            continue;
        }
        let ahead = input.fork();
        let mut name_len = 0;
        while ahead.peek(<Ident as syn::ext::IdentExt>::peek_any) && name_len % 2 == 0
            || ahead.peek(Token![.]) && name_len % 2 == 1
        {
            ahead.parse::<TokenTree>()?;
            name_len += 1;
        }
        let is_named = ahead.peek(Token![=]) && !ahead.peek(Token![==])
            || ahead.peek(Token![:]) && !ahead.peek(Token![::]);
        if name_len > 0 && is_named {
            take_tokens(input, name_len + 1, &mut pieces)?;
        }
        if input.peek(Token![?]) || input.peek(Token![%]) {
            take_tokens(input, 1, &mut pieces)?;
        }
        // log's `name:% = value` and `name:err = value`.
        let has_modifier = kind == MacroKind::Logs && name_len > 0 && is_named;
        if has_modifier && input.peek(Token![=]) {
            take_tokens(input, 1, &mut pieces)?;
        } else if has_modifier
            && input.peek(Ident)
            && input.peek2(Token![=])
            && !input.peek2(Token![==])
        {
            take_tokens(input, 2, &mut pieces)?;
        }
        let ahead = input.fork();
        match parse_expression(&ahead, |input| input.parse()) {
            Ok(operand) if is_end(&ahead) => {
                input.advance_to(&ahead);
                pieces.push(Piece::Operand(operand));
            }
            _ => {
                while !is_end(input) {
                    take_tokens(input, 1, &mut pieces)?;
                }
            }
        }
        is_pattern = kind == MacroKind::Matches;
        take_tokens(input, usize::from(!input.is_empty()), &mut pieces)?;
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
