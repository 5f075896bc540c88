//! Finding the expressions in the input of a known macro.

use crate::known::MacroKind;
use crate::log_input::LogInput;
use crate::pieces::{Piece, parse_expression, take_tokens};
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Expr, Pat, Token};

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
