//! Questions about the form of an expression, a pattern or a type.

use crate::known;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Block, Expr, ExprCall, Member, Pat, Path, Stmt, Type, UnOp};

/// A derive cannot count on the prelude, so it writes `library::__private::Err`. During the rewrite
/// such a module has this before its name, and stands for `Result` and `Option`.
pub(crate) const REEXPORT: &str = "__smartcatch_std_";

pub(crate) fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::PLACEHOLDER)
}

macro_rules! attributes {
    ($expr:ident, $attrs:ident => $found:expr) => {
        attributes!($expr, $attrs => $found; Array Assign Async Await Binary Block Break Call Cast Closure Const Continue
            Field ForLoop Group If Index Infer Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat
            Return Struct Try TryBlock Tuple Unary Unsafe While Yield)
    };
    ($expr:ident, $attrs:ident => $found:expr; $($kind:ident)*) => {
        match $expr {
            $(Expr::$kind($attrs) => Some($found),)*
            _ => None,
        }
    };
}

pub(crate) fn attributes(expr: &Expr) -> &[Attribute] {
    attributes!(expr, it => &it.attrs[..]).unwrap_or_default()
}

pub(crate) fn attributes_mut(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    attributes!(expr, it => &mut it.attrs)
}

pub(crate) fn statement_attributes(statement: &Stmt) -> &[Attribute] {
    let mut expr = match statement {
        Stmt::Local(local) => return &local.attrs,
        Stmt::Macro(call) => return &call.attrs,
        Stmt::Item(_) => return &[],
        Stmt::Expr(expr, _) => expr,
    };
    // The parser gives a statement's attributes to the leftmost operand of these.
    loop {
        expr = match expr {
            Expr::Assign(assignment) => &assignment.left,
            Expr::Binary(binary) => &binary.left,
            Expr::Cast(cast) => &cast.expr,
            other => return attributes(other),
        };
    }
}

pub(crate) fn has_cfg(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("cfg"))
}

/// Whether it is an `#[expect(..)]`, perhaps in a `cfg_attr`.
pub(crate) fn expects_lint(attribute: &Attribute) -> bool {
    matches!(&attribute.meta, syn::Meta::List(list) if list.path.is_ident("expect") || has_word(&list.tokens, &["expect"]))
}

/// The span of the first token, without printing the whole expression.
pub(crate) fn start(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Await(expr) => &expr.base,
            Expr::Binary(expr) => &expr.left,
            Expr::Call(expr) => &expr.func,
            Expr::Cast(expr) => &expr.expr,
            Expr::Field(expr) => &expr.base,
            Expr::Index(expr) => &expr.expr,
            Expr::MethodCall(expr) => &expr.receiver,
            Expr::Try(expr) => &expr.expr,
            Expr::Block(expr) if expr.label.is_none() => return expr.block.brace_token.span.open(),
            Expr::If(expr) => return expr.if_token.span,
            Expr::Match(expr) => return expr.match_token.span,
            Expr::Paren(expr) => return expr.paren_token.span.open(),
            Expr::Unsafe(expr) => return expr.unsafe_token.span,
            Expr::Async(expr) => return expr.async_token.span,
            Expr::Macro(expr) => return expr.mac.path.span(),
            Expr::Path(expr) if expr.qself.is_none() => return expr.path.span(),
            _ => return expr.span(),
        };
    }
}

/// Looks through parentheses.
pub(crate) fn peel(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(inner) = expr {
        expr = &inner.expr;
    }
    expr
}

/// Gives a macro statement that now ends a block its semicolon back. As an expression it could not
/// expand to statements, or to nothing.
pub(crate) fn end_macro(expr: &mut Expr, semicolon: Option<syn::token::Semi>) {
    if let Expr::Block(block) = expr {
        match block.block.stmts.last_mut() {
            Some(Stmt::Expr(Expr::Macro(_), end)) => *end = semicolon,
            Some(Stmt::Expr(inner, None)) => end_macro(inner, semicolon),
            _ => {}
        }
    }
}

/// Looks through parentheses, and braces around a single expression. A hook goes inside them,
/// since as its argument they would draw a warning.
pub(crate) fn inside(expr: &Expr) -> &Expr {
    match peel(expr) {
        whole @ Expr::Block(block) if block.label.is_none() && block.attrs.is_empty() => {
            match &block.block.stmts[..] {
                [Stmt::Expr(inner, None)] => inside(inner),
                _ => whole,
            }
        }
        other => other,
    }
}

/// Whether the expression holds a `let`, and so cannot be put in a block.
pub(crate) fn is_condition(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(chain) => {
            matches!(chain.op, BinOp::And(_))
                && (is_condition(&chain.right) || is_condition(&chain.left))
        }
        _ => false,
    }
}

pub(crate) fn called_name(call: &ExprCall) -> Option<String> {
    match &*call.func {
        Expr::Path(path) => last_name(&path.path).map(ToString::to_string),
        _ => None,
    }
}

/// Whether the expression is a path that ends in a capital: a constant, a static or a variant.
pub(crate) fn is_constant(expr: &Expr) -> bool {
    matches!(peel(expr), Expr::Path(path) if last_name(&path.path).is_some_and(|name| !is_variable(name)))
}

/// Whether a name is spelled like a variable or a function, not like a constant or a variant.
pub(crate) fn is_variable(name: &Ident) -> bool {
    let name = name.to_string();
    !name
        .trim_start_matches("r#")
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

pub(crate) fn last_name(path: &Path) -> Option<&Ident> {
    path.segments.last().map(|last| &last.ident)
}

/// The name, if the expression is just one.
pub(crate) fn as_name(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether the expression may name a place, which passing it to a hook would move.
pub(crate) fn is_place(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Macro(_) | Expr::Verbatim(_) => {
            true
        }
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        _ => false,
    }
}

/// The variable at the root of a place whose evaluation could be repeated in dead code.
pub(crate) fn place_root(expr: &Expr) -> Option<&Ident> {
    match peel(expr) {
        Expr::Field(field) => place_root(&field.base),
        Expr::Index(index) if is_plain_index(&index.index) => place_root(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => place_root(&unary.expr),
        other => as_name(other),
    }
}

fn is_plain_index(index: &Expr) -> bool {
    match index {
        Expr::Lit(_) => true,
        Expr::Reference(reference) => is_plain_index(&reference.expr),
        other => place_root(other).is_some(),
    }
}

/// Takes `base.a.b` apart.
pub(crate) fn split_fields(expr: &Expr) -> (&Expr, Vec<Member>) {
    match peel(expr) {
        Expr::Field(field) => {
            let (base, mut fields) = split_fields(&field.base);
            fields.push(field.member.clone());
            (base, fields)
        }
        base => (base, Vec::new()),
    }
}

/// Whether `literal` builds a struct with `&..` for this field, which then outlives the struct.
pub(crate) fn is_written_as_reference(literal: &Expr, member: &Member) -> bool {
    let Expr::Struct(literal) = literal else {
        return false;
    };
    let mut fields = literal.fields.iter();
    fields.any(|field| field.member == *member && matches!(field.expr, Expr::Reference(_)))
}

/// The variants that the rewriter knows by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    Ok,
    Err,
    /// `Some` or `Poll::Ready`.
    Wrapper,
    /// `None` or `Poll::Pending`.
    Empty,
}

pub(crate) fn variant(path: &Path) -> Option<Variant> {
    let mut names = path
        .segments
        .iter()
        .rev()
        .map(|segment| segment.ident.to_string());
    let name = names.next()?;
    let owner = (names.next()).filter(|owner| !owner.starts_with(REEXPORT));
    let is_in = |expected: &str| owner.as_ref().is_none_or(|owner| owner.ends_with(expected));
    match &*name {
        "Ok" if is_in("Result") || is_in("anyhow") => Some(Variant::Ok),
        "Err" if is_in("Result") => Some(Variant::Err),
        "Some" if is_in("Option") => Some(Variant::Wrapper),
        "Ready" if is_in("Poll") => Some(Variant::Wrapper),
        "None" if is_in("Option") => Some(Variant::Empty),
        "Pending" if is_in("Poll") => Some(Variant::Empty),
        _ => None,
    }
}

/// The variant that a call with one argument builds.
pub(crate) fn built_variant(call: &ExprCall) -> Option<Variant> {
    match &*call.func {
        Expr::Path(path) if call.args.len() == 1 => variant(&path.path),
        _ => None,
    }
}

pub(crate) fn is_variant(expr: &Expr, expected: Variant) -> bool {
    match peel(expr) {
        Expr::Call(call) => built_variant(call) == Some(expected),
        Expr::Path(path) => expected == Variant::Empty && variant(&path.path) == Some(expected),
        _ => false,
    }
}

/// Whether a call builds a tuple struct or a variant.
pub(crate) fn is_constructor(call: &ExprCall) -> bool {
    matches!(&*call.func, Expr::Path(path) if last_name(&path.path).is_some_and(|name| !is_variable(name)))
}

/// Whether the value of the expression plainly is no `Result`.
pub(crate) fn is_no_result(expr: &Expr) -> bool {
    let is_drop = matches!(peel(expr), Expr::Call(call) if as_name(&call.func).is_some_and(|name| name == "drop"));
    // A cast may only be there to name the type.
    let is_cast = matches!(peel(expr), Expr::Cast(cast) if !cast.ty.to_token_stream().to_string().contains("Result"));
    is_drop
        || is_cast
        || matches!(
            peel(expr),
            Expr::Array(_)
                | Expr::Assign(_)
                | Expr::Async(_)
                | Expr::Closure(_)
                | Expr::ForLoop(_)
                | Expr::Lit(_)
                | Expr::Range(_)
                | Expr::RawAddr(_)
                | Expr::Reference(_)
                | Expr::Repeat(_)
                | Expr::Struct(_)
                | Expr::Tuple(_)
                | Expr::While(_)
        )
}

/// Whether the expression plainly never has a value.
pub(crate) fn diverges(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => {
            known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Panics
        }
        Expr::Call(call) => matches!(&*call.func, Expr::Path(path) if {
            let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
            names.next().is_some_and(|name| name == "exit" || name == "abort") && names.next().is_some_and(|module| module == "process")
        }),
        _ => false,
    }
}

/// Whether the expression only builds a value or jumps, and so runs no other code.
pub(crate) fn is_trivial(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Path(_) | Expr::Lit(_) | Expr::Continue(_) => true,
        Expr::Call(call) => is_constructor(call) && call.args.iter().all(is_trivial),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_trivial),
        Expr::Struct(literal) => {
            literal.rest.is_none() && literal.fields.iter().all(|field| is_trivial(&field.expr))
        }
        Expr::Return(exit) => exit.expr.as_deref().is_none_or(is_trivial),
        Expr::Break(exit) => exit.expr.as_deref().is_none_or(is_trivial),
        Expr::Block(block) => block.label.is_none() && is_trivial_block(&block.block),
        _ => false,
    }
}

pub(crate) fn is_trivial_block(block: &Block) -> bool {
    match &block.stmts[..] {
        [] => true,
        [Stmt::Expr(expr, _)] => is_trivial(expr),
        _ => false,
    }
}

/// Whether the expression's value is that of one of its blocks or arms.
pub(crate) fn branches(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::If(_) | Expr::Match(_) | Expr::Block(_) | Expr::Unsafe(_) | Expr::Loop(_)
    )
}

/// Calls `visit` on each expression that can be the value of `expr`, leaving out `break` values.
pub(crate) fn for_each_leaf<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    match peel(expr) {
        Expr::If(branch) => {
            for_each_block_leaf(&branch.then_branch, visit);
            branch
                .else_branch
                .iter()
                .for_each(|(_, other)| for_each_leaf(other, visit));
        }
        Expr::Match(choice) => choice
            .arms
            .iter()
            .for_each(|arm| for_each_leaf(&arm.body, visit)),
        Expr::Block(block) => for_each_block_leaf(&block.block, visit),
        Expr::Unsafe(block) => for_each_block_leaf(&block.block, visit),
        leaf => visit(leaf),
    }
}

pub(crate) fn for_each_block_leaf<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a Expr)) {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() {
        for_each_leaf(tail, visit);
    }
}

/// The variant that a pattern names, and the pattern of its one field unless that is `..`.
pub(crate) fn matched_variant(pattern: &Pat) -> Option<(Variant, Option<&Pat>)> {
    match pattern {
        Pat::TupleStruct(tuple) if tuple.elems.len() == 1 => {
            Some((variant(&tuple.path)?, Some(&tuple.elems[0])))
        }
        Pat::Struct(named) => Some((
            variant(&named.path)?,
            named.fields.first().map(|field| &*field.pat),
        )),
        _ => None,
    }
}

/// The patterns that a pattern merely groups, guards, names or offers as alternatives.
pub(crate) fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(or) => or.cases.iter().flat_map(alternatives).collect(),
        Pat::Paren(inner) => alternatives(&inner.pat),
        Pat::Guard(inner) => alternatives(&inner.pat),
        Pat::Reference(inner) => alternatives(&inner.pat),
        Pat::Type(inner) => alternatives(&inner.pat),
        Pat::Ident(syn::PatIdent {
            subpat: Some((_, inner)),
            ..
        }) => alternatives(inner),
        other => vec![other],
    }
}

/// Whether a pattern takes a `Result` apart.
pub(crate) fn matches_result(pattern: &Pat) -> bool {
    alternatives(pattern).into_iter().any(|pattern| {
        matches!(
            matched_variant(pattern),
            Some((Variant::Ok | Variant::Err, _))
        )
    })
}

pub(crate) fn peel_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => peel_type(&inner.elem),
        Type::Paren(inner) => peel_type(&inner.elem),
        other => other,
    }
}

/// Whether a type has an `impl` in it, or a macro that may give one, and so cannot be named.
pub(crate) fn is_opaque(ty: &Type) -> bool {
    any_token(&ty.to_token_stream(), &mut |_, token, after| {
        // syn's `Token![..]` is too common to give up on.
        matches!(token, TokenTree::Ident(word) if word == "impl" || is_punct(after.first(), '!') && word != "Token")
    })
}

/// Whether a value of the type plainly has no destructor.
pub(crate) fn is_inert_type(ty: &Type) -> bool {
    match peel_type(ty) {
        Type::Reference(_) | Type::Ptr(_) | Type::FnPtr(_) => true,
        Type::Path(named) => named
            .path
            .get_ident()
            .is_some_and(|name| known::is_primitive(&name.to_string())),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_inert_type),
        Type::Array(array) => is_inert_type(&array.elem),
        _ => false,
    }
}

/// Gets the token before, the token itself, and those after it.
type TokenTest<'a> = dyn FnMut(Option<&TokenTree>, &TokenTree, &[TokenTree]) -> bool + 'a;

/// Whether `test` holds for any token, at any depth.
pub(crate) fn any_token(tokens: &TokenStream, test: &mut TokenTest<'_>) -> bool {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| {
        test(
            at.checked_sub(1).map(|before| &tokens[before]),
            token,
            &tokens[at + 1..],
        ) || matches!(token, TokenTree::Group(group) if any_token(&group.stream(), test))
    })
}

/// Whether `test` holds for any name that may be a variable's, be it in a format string.
pub(crate) fn any_variable_name(
    tokens: &TokenStream,
    test: &mut dyn FnMut(String) -> bool,
) -> bool {
    any_token(tokens, &mut |before, token, _| match token {
        TokenTree::Ident(name) => !is_punct(before, '.') && test(name.to_string()),
        TokenTree::Literal(text) => placeholders(&text.to_string()).into_iter().any(&mut *test),
        _ => false,
    })
}

pub(crate) fn is_punct(token: Option<&TokenTree>, expected: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == expected)
}

pub(crate) fn has_word(tokens: &TokenStream, words: &[&str]) -> bool {
    any_token(
        tokens,
        &mut |_, token, _| matches!(token, TokenTree::Ident(word) if words.iter().any(|expected| word == expected)),
    )
}

/// Whether the tokens may hold a `return` or the `?` operator.
pub(crate) fn has_exit(tokens: &TokenStream) -> bool {
    any_token(tokens, &mut |before, token, _| match token {
        TokenTree::Ident(word) => word == "return",
        token => {
            is_punct(Some(token), '?')
                && matches!(before, Some(TokenTree::Ident(_) | TokenTree::Group(_)))
        }
    })
}

/// Whether the tokens call a macro whose kind passes `test`.
pub(crate) fn has_macro(tokens: &TokenStream, test: &dyn Fn(known::MacroKind) -> bool) -> bool {
    any_token(tokens, &mut |_, token, after| match token {
        TokenTree::Ident(name)
            if is_punct(after.first(), '!')
                && matches!(after.get(1), Some(TokenTree::Group(_))) =>
        {
            let name = name.to_string();
            !["if", "while", "return", "match"].contains(&&*name)
                && test(known::macro_kind(name.trim_start_matches("r#")))
        }
        _ => false,
    })
}

/// `group` with other tokens. Rebuilding an unchanged one would lose a macro fragment's kind.
pub(crate) fn refilled(group: &Group, tokens: TokenStream) -> TokenTree {
    if tokens.to_string() == group.stream().to_string() {
        return group.clone().into();
    }
    let mut refilled = Group::new(group.delimiter(), tokens);
    refilled.set_span(group.span());
    refilled.into()
}

/// The names that a format string captures.
pub(crate) fn placeholders(text: &str) -> Vec<String> {
    let text = text.replace("{{", "");
    let names = text
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once(['}', ':']));
    names.map(|(name, _)| name.to_owned()).collect()
}
