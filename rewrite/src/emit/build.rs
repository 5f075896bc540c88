//! Building the generated expressions without printing and parsing the user's again.
//!
//! Generated braces carry this expansion's span, and with it the macro crate's 2021 edition. That
//! keeps them from ending the life of temporaries in the expression that they hold.

use crate::hygiene::{self, near};
use crate::shape;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::{
    AttrStyle, Attribute, Block, Expr, ExprBlock, ExprCall, ExprPath, Item, Label, Lifetime, Path,
    Stmt, token,
};

pub(super) fn statement(tokens: TokenStream) -> Stmt {
    Stmt::Item(Item::Verbatim(tokens))
}

pub(crate) fn take_outer_attributes(expr: &mut Expr) -> Vec<Attribute> {
    let Some(attributes) = shape::attributes_mut(expr) else {
        return Vec::new();
    };
    let (outer, inner) = std::mem::take(attributes)
        .into_iter()
        .partition(|attribute| matches!(attribute.style, AttrStyle::Outer));
    *attributes = inner;
    outer
}

/// Turns `expr` into `__sc::name(before.., expr, after..)`.
pub(super) fn call(
    expr: &mut Expr,
    name: &str,
    span: Span,
    before: &[TokenStream],
    after: &[TokenStream],
) {
    let attrs = take_outer_attributes(expr);
    let mut path = Path::from(Ident::new("__sc", span));
    for name in name.split("::") {
        path.segments.push(Ident::new(name, span).into());
    }
    let verbatim = |tokens: &TokenStream| Expr::Verbatim(tokens.clone());
    let args = before
        .iter()
        .map(verbatim)
        .chain([shape::take(expr)])
        .chain(after.iter().map(verbatim))
        .collect();
    let func = Box::new(Expr::Path(ExprPath {
        attrs: Vec::new(),
        qself: None,
        path,
    }));
    *expr = Expr::Call(ExprCall {
        attrs,
        func,
        paren_token: token::Paren(span),
        args,
    });
}

/// Turns `expr` into `&expr`.
pub(super) fn borrow(expr: &mut Expr, span: Span) {
    *expr = Expr::Reference(syn::ExprReference {
        attrs: take_outer_attributes(expr),
        and_token: syn::Token![&](span),
        mutability: None,
        expr: Box::new(shape::take(expr)),
    });
}

/// Turns `expr` into `{ statements; expr }`.
pub(super) fn precede(expr: &mut Expr, statements: Vec<TokenStream>) {
    if !statements.is_empty() {
        enclose(expr, statements, None);
    }
}

/// The same, but the statements go inside `expr` if that is a plain block.
pub(super) fn prepend(expr: &mut Expr, statements: Vec<TokenStream>) {
    match expr {
        Expr::Block(block) if block.label.is_none() => {
            prepend_to_block(&mut block.block, statements)
        }
        _ => precede(expr, statements),
    }
}

pub(super) fn prepend_to_block(block: &mut Block, statements: Vec<TokenStream>) {
    block
        .stmts
        .splice(0..0, statements.into_iter().map(statement));
}

pub(super) fn enclose(expr: &mut Expr, statements: Vec<TokenStream>, label: Option<Lifetime>) {
    let attrs = take_outer_attributes(expr);
    let brace_token = token::Brace(near(shape::start(expr)));
    let stmts = statements
        .into_iter()
        .map(statement)
        .chain([Stmt::Expr(shape::take(expr), None)])
        .collect();
    let label = label.map(|name| Label {
        name,
        colon_token: Default::default(),
    });
    *expr = Expr::Block(ExprBlock {
        attrs,
        label,
        block: Block { brace_token, stmts },
    });
}

/// Gives `expr` a second way out, never taken. If `expr` never returns, the hook around it would
/// otherwise be unreachable code, and no `allow` can silence that under a `forbid`.
///
/// The loop hides that way from the borrow checker, which would find the operands of `expr` unmoved on it.
pub(super) fn shield(expr: &mut Expr, label: &str) {
    let label = Lifetime::new(label, hygiene::mixed_site());
    enclose(expr, vec![escape(&label)], Some(label));
}

fn escape(label: &Lifetime) -> TokenStream {
    quote_spanned!(Span::call_site()=> if false && loop {} { break #label __sc::never(); })
}
