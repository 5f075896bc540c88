//! Moving a function's parameters to variables of its body, as the compiler does in an `async fn`.
//! They are dropped in the same order as before, but now ahead of the body's guards.

use crate::{Host, emit, shape};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Pat, PatIdent, PatType, Signature, Type};

/// Whether each parameter that may have a destructor is just a name. If one stayed behind, the
/// order of drops would change.
///
/// A parameter that `body` passes on stays too: those are often large, and the move copies them.
/// One of a generic type is rather a closure, a path or a reader, and small.
pub(crate) fn can_rebind(signature: &Signature, body: &Block) -> bool {
    let is_borrowed =
        |receiver: &syn::Receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(..));
    // Two parameters of one name, told apart by a macro's hygiene, would clash once hidden.
    let mut names = HashSet::new();
    let are_plain = owned(signature).all(|parameter| {
        plain_name(parameter).is_some_and(|name| names.insert(name.ident.clone()))
    });
    are_plain
        && !names.is_empty()
        && signature.receiver().is_none_or(is_borrowed)
        && !passes_on(body, concrete_names(signature))
}

/// The owned parameters whose type is not just an `impl Trait` or a parameter of the function.
fn concrete_names(signature: &Signature) -> HashSet<Ident> {
    let is_generic = |ty: &Type| match shape::peel_type(ty) {
        Type::ImplTrait(_) => true,
        Type::Path(named) => {
            let mut generics = signature.generics.type_params();
            generics.any(|generic| named.path.is_ident(&generic.ident))
        }
        _ => false,
    };
    let concrete = owned(signature).filter(|parameter| !is_generic(&parameter.ty));
    let names = concrete.filter_map(plain_name);
    names.map(|name| name.ident.clone()).collect()
}

/// Whether `body` seems to use one of the variables as a value.
fn passes_on(body: &Block, names: HashSet<Ident>) -> bool {
    struct Finder {
        names: HashSet<Ident>,
        has_found: bool,
    }

    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            let is_name = |expr: &Expr| shape::as_name(expr).is_some();
            match expr {
                _ if self.has_found => {}
                Expr::Reference(reference) if is_name(&reference.expr) => {}
                Expr::Field(field) if is_name(&field.base) => {}
                Expr::MethodCall(call) if is_name(&call.receiver) => {
                    call.args.iter().for_each(|value| self.visit_expr(value))
                }
                _ => match shape::as_name(expr) {
                    Some(name) => self.has_found = self.names.contains(name),
                    None => visit::visit_expr(self, expr),
                },
            }
        }
    }

    let mut finder = Finder {
        names,
        has_found: false,
    };
    finder.visit_block(body);
    finder.has_found
}

/// The statements that move them. They need [`hide`].
pub(crate) fn rebindings(signature: &Signature) -> impl Iterator<Item = TokenStream> {
    owned(signature).filter_map(plain_name).map(|name| {
        let hidden = hidden(&name.ident);
        if name.ident.to_string().starts_with('_') {
            // Clippy would call the plain form a binding with no effect.
            quote!(let #name = match () { () => #hidden };)
        } else {
            quote!(let #name = #hidden;)
        }
    })
}

/// Keeps each parameter's spelling for the documentation, but hides it from the body and from lints.
pub(crate) fn hide(signature: &mut Signature) {
    for input in &mut signature.inputs {
        if let FnArg::Typed(parameter) = input
            && !shape::is_inert_type(&parameter.ty)
            && let Pat::Ident(name) = &mut *parameter.pat
        {
            (name.ident, name.mutability) = (hidden(&name.ident), None);
        }
    }
}

/// Lints ignore a pattern that another crate's macro builds from `ident` fragments. An attribute is
/// handed those as the caller's own tokens, so a needless `mut` among them would draw a warning.
pub(crate) fn keep_macros_mut(signature: &mut Signature, host: &dyn Host) {
    for input in &mut signature.inputs {
        if let FnArg::Typed(parameter) = input
            && let Pat::Ident(name) = &mut *parameter.pat
            && let Some(keyword) = &mut name.mutability
            && host.locate(keyword.span).file != host.locate(parameter.colon_token.span).file
        {
            keyword.span = emit::near(keyword.span);
        }
    }
}

fn hidden(name: &Ident) -> Ident {
    let mut hidden = name.clone();
    hidden.set_span(crate::hygiene::located_at(
        crate::hygiene::mixed_site(),
        name.span(),
    ));
    hidden
}

fn owned(signature: &Signature) -> impl Iterator<Item = &PatType> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) if !shape::is_inert_type(&parameter.ty) => Some(parameter),
        _ => None,
    })
}

fn plain_name(parameter: &PatType) -> Option<&PatIdent> {
    let Pat::Ident(name) = &*parameter.pat else {
        return None;
    };
    // With a capital it may be a unit struct; one of ours could clash with a generated name.
    let is_plain = shape::is_variable(&name.ident)
        && !name.ident.to_string().starts_with("__")
        && name.by_ref.is_none()
        && name.subpat.is_none();
    (is_plain && parameter.attrs.is_empty()).then_some(name)
}
