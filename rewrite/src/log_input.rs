//! The input of a macro that prints or logs, in the syntax of std, log, tracing or slog.
//!
//! ```text
//! warn!(target: "db", id, error = %e, "lost {}: {e}", name)
//!       Setting       Bare Field      Message         Argument
//! ```

use crate::pieces::{Piece, parse_expression, take_tokens};
use crate::shape;
use proc_macro2::{Delimiter, Group, Ident, TokenTree};
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprLit, Lit, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// `target: "db"` and its like, or slog's `#"tag"`.
    Setting,
    /// A level, a logger, a stream, or a field of tracing's that is only a name.
    Bare,
    /// Its value is borrowed.
    Field,
    /// slog's `"key" => value`, which may move the value.
    Pair,
    Message,
    Argument,
}

/// What stands between two commas.
pub(crate) struct Part {
    pub(crate) role: Role,
    /// Its pieces, without the comma.
    pub(crate) pieces: Range<usize>,
    /// The piece that is its expression.
    pub(crate) value: usize,
    /// The name before `=`, if that is a single word.
    pub(crate) name: Option<Ident>,
    /// The expression is the field's name too, as in `%error` and `error:err`.
    pub(crate) is_shorthand: bool,
    /// It has a `%` or a `?`, so the macro only formats it.
    pub(crate) has_sigil: bool,
}

#[derive(Default)]
pub(crate) struct LogInput {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) parts: Vec<Part>,
    pub(crate) has_semicolon: bool,
}

impl LogInput {
    /// Fails unless it understands every token.
    pub(crate) fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut parsed = Self::default();
        let mut tokens = input.cursor().token_stream().into_iter();
        parsed.has_semicolon = tokens.any(|token| shape::is_punct(Some(&token), ';'));
        parsed.list(input)?;
        Ok(parsed)
    }

    pub(crate) fn value(&self, part: &Part) -> &Expr {
        let value = self.pieces[part.value].operand();
        value.expect("each part has an operand")
    }

    pub(crate) fn with_role(&self, role: Role) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.role == role)
    }

    pub(crate) fn message(&self) -> Option<&Part> {
        self.with_role(Role::Message).next()
    }

    fn list(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        while !input.is_empty() {
            let mut trees = trees(input);
            match (trees.next(), trees.next()) {
                (Some(TokenTree::Group(fields)), after)
                    if fields.delimiter() == Delimiter::Brace
                        && self.message().is_none()
                        && has_fields(&fields)
                        && (after.is_none() || shape::is_punct(after.as_ref(), ',')) =>
                {
                    input.parse::<TokenTree>()?;
                    let start = self.pieces.len();
                    self.pieces.push(Piece::OpenBrace(fields.span()));
                    (|inner: ParseStream<'_>| self.list(inner)).parse2(fields.stream())?;
                    self.pieces.push(Piece::CloseBrace);
                    let inner = self.parts.iter_mut().filter(|part| part.value > start);
                    inner.for_each(|part| part.role = Role::Field);
                }
                _ => self.part(input)?,
            }
            if !input.is_empty() && !input.peek(Token![,]) && !input.peek(Token![;]) {
                return Err(input.error("expected `,`"));
            }
            take_tokens(input, usize::from(!input.is_empty()), &mut self.pieces)?;
        }
        Ok(())
    }

    fn part(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let (start, has_message) = (self.pieces.len(), self.message().is_some());
        let (setting, key) = (self.setting_length(input), key_length(input));
        let name = match trees(input).next() {
            Some(TokenTree::Ident(name)) if setting == 0 && key == 2 => Some(name),
            _ => None,
        };
        let prefix = if setting > 0 { setting } else { key };
        take_tokens(input, prefix, &mut self.pieces)?;
        let mut has_sigil = self.sigil(input)?;
        let mut value = self.operand(input)?;
        let role = if setting > 0 {
            Role::Setting
        } else if input.peek(Token![=>]) {
            take_tokens(input, 2, &mut self.pieces)?;
            take_tokens(input, input.peek(Token![#]).into(), &mut self.pieces)?;
            has_sigil = self.sigil(input)?;
            value = self.operand(input)?;
            Role::Pair
        } else if prefix == 0 && input.peek(Token![:]) {
            take_tokens(input, 2, &mut self.pieces)?;
            Role::Field
        } else if has_sigil || prefix > 0 && !has_message {
            Role::Field
        } else if has_message {
            let is_after_pairs = self.pieces.iter().skip(self.message().map_or(0, |at| at.value)).any(
                |piece| matches!(piece, Piece::Token(token) if shape::is_punct(Some(token), ';')),
            );
            if is_after_pairs {
                Role::Pair
            } else {
                Role::Argument
            }
        } else if self.pieces[value].operand().is_some_and(is_text) {
            Role::Message
        } else {
            Role::Bare
        };
        self.parts.push(Part {
            role,
            pieces: start..self.pieces.len(),
            value,
            name,
            is_shorthand: prefix == 0 && matches!(role, Role::Field | Role::Bare),
            has_sigil,
        });
        Ok(())
    }

    /// How many tokens come before the value of a setting; 0 if none follows.
    fn setting_length(&self, input: ParseStream<'_>) -> usize {
        let is_setting = match trees(input).next() {
            Some(TokenTree::Punct(sign)) => {
                return usize::from(sign.as_char() == '#' && !input.peek2(syn::token::Bracket));
            }
            // Only log has a `;` and a `:`, and there `name:err` is a field.
            Some(TokenTree::Ident(word)) if word == "name" || word == "parent" => {
                !self.has_semicolon
            }
            Some(TokenTree::Ident(word)) => word == "target" || word == "logger",
            _ => false,
        };
        let has_value = !input.peek3(Token![?]) && !input.peek3(Token![%]);
        let has_colon = input.peek2(Token![:]) && !input.peek2(Token![::]);
        2 * usize::from(is_setting && has_colon && has_value && key_length(input) == 0)
    }

    fn sigil(&mut self, input: ParseStream<'_>) -> syn::Result<bool> {
        let has_sigil = input.peek(Token![?]) || input.peek(Token![%]);
        take_tokens(input, has_sigil.into(), &mut self.pieces)?;
        Ok(has_sigil)
    }

    fn operand(&mut self, input: ParseStream<'_>) -> syn::Result<usize> {
        let operand = parse_expression(input, |input| input.parse())?;
        self.pieces.push(Piece::Operand(operand));
        Ok(self.pieces.len() - 1)
    }
}

/// The tokens ahead. Unlike `peek`, it takes another macro's fragment for one.
fn trees(input: ParseStream<'_>) -> impl Iterator<Item = TokenTree> {
    let first = input.cursor().token_tree();
    std::iter::successors(first, |(_, rest)| rest.token_tree()).map(|(tree, _)| tree)
}

/// The number of tokens in `a.b =`, `"a" =`, `{ A } =` or `a:err =`; 0 if no key follows.
fn key_length(input: ParseStream<'_>) -> usize {
    let mut trees = trees(input).enumerate().skip(1);
    while let Some((at, TokenTree::Punct(sign))) = trees.next() {
        let next = trees.next().map(|(_, next)| next);
        let is_followed_by = |sign| shape::is_punct(next.as_ref(), sign);
        match sign.as_char() {
            '=' if !is_followed_by('=') && !is_followed_by('>') => return at + 1,
            '.' | ':' if !is_followed_by(sign.as_char()) => {}
            _ => break,
        }
    }
    0
}

/// Whether braces hold fields, and are no block.
fn has_fields(braces: &Group) -> bool {
    let tokens = Vec::from_iter(braces.stream());
    let has_key = shape::is_punct(tokens.get(1), '=') && !shape::is_punct(tokens.get(2), '=');
    !tokens.iter().any(|token| shape::is_punct(Some(token), ';'))
        && (has_key || syn::Block::parse_within.parse2(braces.stream()).is_err())
}

fn is_text(expr: &Expr) -> bool {
    text_of(expr).is_some()
        || matches!(expr, Expr::Macro(call) if crate::known::macro_name(&call.mac) == "concat")
}

pub(crate) fn text_of(expr: &Expr) -> Option<&syn::LitStr> {
    match expr {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text),
        _ => None,
    }
}

/// What a format string refers to.
#[derive(PartialEq, Eq)]
pub(crate) enum Reference {
    Position(usize),
    Name(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Display,
    Debug,
    /// A width or a precision, which must be a plain `usize`.
    Count,
}

/// Each use of an argument in a format string; `None` if the text is none.
pub(crate) fn references(text: &str) -> Option<Vec<(Reference, Usage)>> {
    let is_word = |sign: char| sign.is_alphanumeric() || sign == '_';
    let named = |word: &str| match word.parse() {
        Ok(position) => Reference::Position(position),
        Err(_) => Reference::Name(word.to_owned()),
    };
    let (mut found, mut positions, mut rest) = (Vec::new(), (0..).map(Reference::Position), text);
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(after) = after.strip_prefix('{') {
            rest = after;
            continue;
        }
        let inside;
        (inside, rest) = after.split_once('}')?;
        let (word, style) = inside.split_once(':').unwrap_or((inside, ""));
        if style.contains(".*") {
            found.push((positions.next()?, Usage::Count));
        }
        for before in style.rsplit('$').skip(1) {
            let count = before.rsplit(|sign| !is_word(sign)).next()?;
            let unpadded = count.strip_prefix('0').filter(|count| !count.is_empty());
            found.push((named(unpadded.unwrap_or(count)), Usage::Count));
        }
        let reference = match word.trim_end() {
            "" => positions.next()?,
            word => word.chars().all(is_word).then(|| named(word))?,
        };
        let is_debug = style.trim_end().ends_with('?');
        found.push((
            reference,
            if is_debug {
                Usage::Debug
            } else {
                Usage::Display
            },
        ));
    }
    Some(found)
}
