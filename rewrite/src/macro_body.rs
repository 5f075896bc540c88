//! Rewriting what a rule of `macro_rules!` has expanded to, where a function has made an [`Offer`].
//!
//! Each statement of the body is planned as a closure would be, and gets a table of its own.

use crate::arguments::Arguments;
use crate::context::Context;
use crate::decide::{self, Expansion};
use crate::host::{Host, Position};
use crate::known::{self, MacroKind};
use crate::offer::Offer;
use crate::syntax::{self, Ungroup};
use crate::{emit, fragments, hygiene, namesakes, shape};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use smartcatch_protocol::Row;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprBlock, ExprMacro, LitInt, LitStr, Stmt};

/// What the command has written before a rule's body: `[column "name".. ; "namesake"..]`.
struct Header {
    /// That of the body's bracket in the user's file.
    column: u32,
    /// The macros whose offer holds for this body: its own, and those that only call it.
    names: Vec<String>,
    namesakes: Vec<String>,
}

/// `input` is `(arguments) (offer) [header] { body }`.
pub fn rewrite_macro_body(input: TokenStream, host: &dyn Host) -> syn::Result<TokenStream> {
    let (arguments, offer, header, body) = (|input: ParseStream<'_>| {
        let group = || input.parse::<Group>();
        Ok((group()?, group()?, group()?, group()?))
    })
    .parse2(input)?;
    let mut arguments = Arguments::parse(arguments.stream())?;
    let offer: Offer = syn::parse2(offer.stream())?;
    let header = Header::parse.parse2(header.stream())?;
    let runtime = arguments.runtime.clone();
    arguments.namesakes.extend(header.namesakes);
    let traced = (header.names.contains(&offer.name)).then(|| {
        trace(
            &body,
            &offer,
            arguments,
            &Rule::new(&body, header.column, host),
        )
    });
    let body = traced
        .flatten()
        .map_or_else(|| body.to_token_stream(), |traced| quote!({ #traced }));
    // Only a `macro_rules!` may end an expression with `;`.
    Ok(quote!(#runtime::__macro_rules::plain! { [] #body }))
}

/// `None` if it stays as it is.
fn trace(body: &Group, offer: &Offer, arguments: Arguments, rule: &Rule) -> Option<TokenStream> {
    let written = body.to_token_stream();
    syntax::check_nesting(&written).ok()?;
    let mut tokens = fragments::written_out(&written).unwrap_or(written);
    let has_namesakes = !arguments.namesakes.is_empty();
    if has_namesakes {
        tokens = namesakes::disguise(tokens, &arguments.namesakes);
    }
    let mut block: Block = syntax::parse_any_edition(tokens).ok()?;
    Ungroup.visit_block_mut(&mut block);
    let structs = HashSet::new();
    let mut context = Context::new(arguments, Some(String::new()), &structs, rule);
    context.macro_use = Some((offer.table_name(), offer.place));
    // A repetition may give the body thousands of like statements.
    let answers = RefCell::new(HashMap::new());
    let has_two_meanings = |name: &str| {
        *(answers.borrow_mut().entry(name.to_owned()))
            .or_insert_with(|| rule.has_two_meanings(body, name))
    };
    let mut expansion = Expansion {
        offer,
        span: body.span(),
        declared: Vec::new(),
        is_value: false,
        has_two_meanings: &has_two_meanings,
    };
    let (mut is_changed, count) = (false, block.stmts.len());
    for (index, statement) in block.stmts.iter_mut().enumerate() {
        if let Stmt::Macro(call) = statement {
            let (attrs, mac) = (call.attrs.clone(), call.mac.clone());
            *statement = Stmt::Expr(Expr::Macro(ExprMacro { attrs, mac }), call.semi_token);
        }
        match statement {
            Stmt::Expr(expr, end) => {
                expansion.is_value = end.is_none() && index + 1 == count;
                is_changed |= trace_expression(expr, &expansion, &context);
            }
            // Its variables must stay in the caller's scope.
            Stmt::Local(local) => {
                if let Some(init) = &mut local.init {
                    let part = init.diverge.as_mut().map(|(_, otherwise)| otherwise);
                    let part = part.unwrap_or(&mut init.expr);
                    is_changed |= trace_expression(part, &expansion, &context);
                }
                let names = crate::patterns::bindings(&local.pat);
                (expansion.declared).extend(names.into_iter().map(|name| name.ident.clone()));
            }
            Stmt::Item(_) | Stmt::Macro(_) => {}
        }
    }
    let statements = block.stmts;
    let tokens = is_changed.then(|| quote!(#(#statements)*))?;
    Some(match has_namesakes {
        true => namesakes::reveal(tokens),
        false => tokens,
    })
}

/// Puts `expr` in a block with its table, if it needs hooks. Returns whether it does.
fn trace_expression(expr: &mut Expr, expansion: &Expansion<'_>, context: &Context<'_>) -> bool {
    // A block would copy a place, and keep what another macro declares to itself.
    let must_stay = match shape::peel(expr) {
        Expr::Macro(call) => known::macro_kind(&known::macro_name(&call.mac)) == MacroKind::Unknown,
        other => shape::is_place(other),
    };
    if must_stay {
        return false;
    }
    let mut inner = expr.clone();
    let attrs = emit::take_outer_attributes(&mut inner);
    let mut block = Block {
        brace_token: syn::token::Brace(hygiene::near(shape::start(&inner))),
        stmts: vec![Stmt::Expr(inner, None)],
    };
    let Some((plan, prelude)) = decide::plan_expansion(&block, expansion, context) else {
        return false;
    };
    let table = emit::carry_out(plan, prelude, &mut block, context);
    let mut located = table.locate(context.flags(), 0, context.host);
    let first_line = context.host.locate(expansion.span).line;
    for row in &mut located.rows {
        // A call in the macro's input is no part of the statement that a report quotes.
        if row.call_distance > row.line.saturating_sub(first_line).min(i8::MAX as u32) {
            row.call_distance = 0;
        }
        // All tables of a macro have one name, so their sites cannot be counted from 0.
        row.ordinal = (row.line_hash ^ row.column) % Row::LAST_ORDINAL;
    }
    let name = expansion.offer.table_name();
    emit::declare_table(&mut block, &located, &name, &context.runtime);
    *expr = Expr::Block(ExprBlock {
        attrs,
        label: None,
        block,
    });
    true
}

impl Header {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let texts = || std::iter::from_fn(|| Some(input.parse::<Option<LitStr>>().ok()??.value()));
        let column = input.parse::<LitInt>()?.base10_parse()?;
        let names = texts().collect();
        input.parse::<syn::Token![;]>()?;
        Ok(Self {
            column,
            names,
            namesakes: texts().collect(),
        })
    }
}

/// Where the rule's body is written. As a host, it undoes the shift that the header has caused.
struct Rule<'a> {
    host: &'a dyn Host,
    open: Position,
    close: Span,
    shift: u32,
}

impl<'a> Rule<'a> {
    fn new(body: &Group, column: u32, host: &'a dyn Host) -> Self {
        let open = host.locate(body.span_open());
        Self {
            host,
            shift: open.column.saturating_sub(column),
            close: body.span_close(),
            open,
        }
    }

    /// Whether the macro's input has `name` after the rule itself has. Hygiene keeps those two
    /// variables apart, and the planner cannot.
    fn has_two_meanings(&self, body: &Group, name: &str) -> bool {
        let mut spans = vec![self.close];
        mentions(body.stream(), name, &mut spans);
        let located = self.host.locate_with_lines(&spans);
        let lines = self.open.line..=located[0].0.line;
        let is_own =
            |(at, _): &&(Position, _)| at.file == self.open.file && lines.contains(&at.line);
        let mut later = located[1..].iter().skip_while(|place| !is_own(place));
        later.any(|place| !is_own(&place))
    }
}

/// Adds the places that have `name`, in the order in which they count: a `let`'s value before its pattern.
fn mentions(tokens: TokenStream, name: &str, spans: &mut Vec<Span>) {
    let tokens = Vec::from_iter(tokens);
    for statement in tokens.split(|token| shape::is_punct(Some(token), ';')) {
        let is_let = matches!(statement, [TokenTree::Ident(word), ..] if word == "let");
        let sign = (statement.iter()).position(|token| is_let && shape::is_punct(Some(token), '='));
        let (pattern, value) = statement.split_at(sign.unwrap_or(0));
        for token in value.iter().chain(pattern) {
            match token {
                TokenTree::Group(group) => mentions(group.stream(), name, spans),
                _ if shape::any_variable_name(&token.clone().into(), &mut |word| word == name) => {
                    spans.push(token.span())
                }
                _ => {}
            }
        }
    }
}

impl Host for Rule<'_> {
    fn locate(&self, span: Span) -> Position {
        self.locate_with_lines(&[span]).remove(0).0
    }

    fn line_text(&self, span: Span, line: u32) -> Option<String> {
        self.host.line_text(span, line)
    }

    fn locate_with_lines(&self, spans: &[Span]) -> Vec<(Position, Option<String>)> {
        let mut located = self.host.locate_with_lines(spans);
        for (at, _) in &mut located {
            if (&at.file, at.line) == (&self.open.file, self.open.line)
                && at.column > self.open.column
            {
                at.column -= self.shift;
            }
        }
        located
    }
}
