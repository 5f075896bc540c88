//! Rewriting one function: its table, its frame and, for `main` and tests, the final report.

use crate::body::{Returns, Rewriter, Setup};
use crate::items::Context;
use crate::survey::Survey;
use crate::wrappers::{self, Wrapper};
use crate::{ListedSite, emit, inlining, known, marks, parameters, shape, table};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Block, Expr, ExprBlock, GenericArgument, Item, PathArguments, ReturnType, Signature,
    Stmt, Type,
};

pub(crate) struct Function<'a> {
    pub(crate) attributes: &'a mut Vec<Attribute>,
    pub(crate) signature: &'a mut Signature,
    pub(crate) block: &'a mut Block,
}

pub(crate) fn rewrite(function: Function<'_>, context: &Context<'_>, listed: &mut Vec<ListedSite>) {
    let Function {
        attributes,
        signature,
        block,
    } = function;
    if is_rewritten(block) {
        return;
    }
    parameters::keep_macros_mut(signature, context.host);
    // Hooks cannot run at compile time.
    if signature.constness.is_some() || attributes.iter().any(marks::forbids_hooks) {
        if let Ok(unmarked) =
            crate::syntax::parse_any_edition(marks::without_marks(block.to_token_stream()))
        {
            *block = unmarked;
            syn::visit_mut::VisitMut::visit_block_mut(&mut crate::syntax::Ungroup, block);
        }
        return;
    }

    let needs_inline =
        context.is_generic(signature) && inlining::is_small(attributes, signature, block);
    let own_name = signature.ident.unraw().to_string();
    let name = match context.parent.as_deref() {
        None | Some("") => own_name.clone(),
        Some(parent) => format!("{parent}::{own_name}"),
    };
    let inner = Context {
        parent: Some(own_name),
        // An attribute such as `test` has no interest in nested functions.
        may_meet_macro: false,
        ..context.clone()
    };
    let mut rewriter = Rewriter::new(&inner, signature, listed);
    let entry = entry(attributes, signature, context);
    let unit = syn::parse_quote!(());
    let output: &Type = match &signature.output {
        ReturnType::Type(_, output) => output,
        ReturnType::Default => &unit,
    };
    // Another attribute may move the body to an inner function, where `Self` means nothing.
    let has_self = context.has_self && !context.has_other_macro
        || signature.receiver().is_some()
        || shape::has_word(&output.to_token_stream(), &["Self"]);
    let body = OwnBody {
        output: Some(output),
        is_async: signature.asyncness.is_some(),
        has_self,
        entry,
        generics: &signature.generics,
        is_in_generic: context.is_in_generic,
        // Another attribute may take parameters away, or look for their uses. So does clippy, and
        // a move would leave an `expect(clippy::needless_pass_by_value)` unfulfilled.
        may_rebind: !context.may_meet_macro
            && !context.expects_clippy
            && parameters::can_rebind(signature, block),
        // Another attribute may put code after the body, which a `return` would skip.
        may_return: !context.may_meet_macro,
    };

    let is_unwrapped = Wrapper::of(block).is_some_and(|wrapper| {
        let output = if wrapper.boxes_future {
            wrappers::future_output(output)
        } else {
            Some(output)
        };
        let body = OwnBody {
            output,
            is_async: body.is_async || wrapper.makes_future,
            may_rebind: false,
            may_return: false,
            ..body
        };
        wrappers::with_written_block(block, &mut |written| body.rewrite(written, &mut rewriter))
    });
    if !is_unwrapped {
        body.rewrite(block, &mut rewriter);
    }

    if !rewriter.has_edits() && body.entry.is_none_or(|entry| !entry.is_test) {
        return;
    }
    let rebinds = rewriter.rebinds_parameters();
    let table = rewriter.finish();
    if rebinds {
        parameters::hide(signature);
    }
    if needs_inline {
        attributes.push(syn::parse_quote!(#[inline]));
    }
    let located = table.locate(context.host);
    listed.extend(
        located
            .listing()
            .into_iter()
            .map(|(ordinal, position, kind)| ListedSite {
                modules: context.modules.clone(),
                function: name.clone(),
                ordinal,
                position,
                kind,
            }),
    );
    let runtime = &context.runtime;
    let declarations = if table.sites.len() > table::MAX_INDEX {
        quote!(::core::compile_error!("smartcatch cannot trace a function with this many sites; split it up, or mark it `skip`");)
    } else {
        located.declare(&name, context.parent.is_none(), context.host)
    };
    emit::prepend_to_block(
        block,
        vec![quote!(use #runtime::__private as __sc; #declarations)],
    );
}

/// Whether an earlier mark has been here. Other attributes may have wrapped its work since.
fn is_rewritten(block: &Block) -> bool {
    struct Finder(bool);

    impl syn::visit::Visit<'_> for Finder {
        fn visit_item(&mut self, item: &Item) {
            self.0 |= matches!(item, Item::Static(table) if table.ident == "__SMARTCATCH");
        }
    }

    let mut finder = Finder(false);
    syn::visit::Visit::visit_block(&mut finder, block);
    finder.0
}

/// `main` or a test.
#[derive(Clone, Copy)]
struct Entry {
    is_test: bool,
}

fn entry(attributes: &[Attribute], signature: &Signature, context: &Context<'_>) -> Option<Entry> {
    if !signature.inputs.is_empty() || context.has_self {
        return None;
    }
    let is_test = marks::is_test(attributes, signature.fn_token.span, context.host);
    (is_test || signature.ident == "main").then_some(Entry { is_test })
}

/// The body whose exits are the function's own.
#[derive(Clone, Copy)]
struct OwnBody<'a> {
    output: Option<&'a Type>,
    is_async: bool,
    has_self: bool,
    entry: Option<Entry>,
    generics: &'a syn::Generics,
    is_in_generic: Option<bool>,
    /// The parameters can be moved to variables of the body.
    may_rebind: bool,
    /// The tail can be turned into a `return`.
    may_return: bool,
}

impl OwnBody<'_> {
    fn rewrite(&self, block: &mut Block, rewriter: &mut Rewriter<'_>) {
        let survey = Survey::of_block(block);
        let returns = self.output.map_or(Returns::Unknown, |output| {
            let chain = crate::chain::probe(output, self.generics, self.is_in_generic);
            classify(output, &survey, chain)
        });
        let can_fail = !matches!(returns, Returns::Never | Returns::Option);
        let entry = self.entry.filter(|entry| entry.is_test || can_fail);
        // A macro guard cannot tell `return Err` from `return Ok`, but the value of a closure can.
        let is_enclosed = entry.is_some() && can_fail && survey.needs_guard;
        let shadows_names = block.stmts.iter().any(may_declare_items) && block.stmts.len() > 1;

        let reports = entry.is_some() && !is_enclosed;
        let is_inferred = matches!(
            self.output.map(shape::peel_type),
            Some(Type::ImplTrait(_) | Type::Macro(_))
        );
        let setup = Setup {
            returns,
            is_async: self.is_async,
            has_self: self.has_self,
            reports,
            is_inferred: is_inferred && self.may_return,
            keeps_tail: is_inferred && !self.may_return && survey.returns_early,
        };
        let mut prelude = rewriter.own_body(block, survey, setup, self.may_rebind);
        syn::visit_mut::VisitMut::visit_block_mut(&mut crate::spans::RestoreSpans, block);
        // With one statement left, the body is in an inner block already.
        if shadows_names && !prelude.is_empty() && block.stmts.len() > 1 {
            // The body's items and imports must not reach the return type named in the prelude.
            // With generated braces around it, lints would take the whole function for a macro's.
            let inner = Block {
                brace_token: block.brace_token,
                stmts: std::mem::take(&mut block.stmts),
            };
            block.stmts.push(Stmt::Expr(
                Expr::Block(ExprBlock {
                    attrs: Vec::new(),
                    label: None,
                    block: inner,
                }),
                None,
            ));
        }
        let Some(entry) = entry.filter(|entry| entry.is_test || rewriter.has_sites()) else {
            return emit::prepend_to_block(block, prelude);
        };
        let guard = emit::local("__entry");
        if is_enclosed {
            emit::prepend_to_block(block, std::mem::take(&mut prelude));
            let value = self.enclose(block);
            *block = Block {
                brace_token: Default::default(),
                stmts: vec![Stmt::Expr(
                    Expr::Verbatim(quote!(#guard.__finish(#value))),
                    None,
                )],
            };
        }
        let kind = if entry.is_test {
            quote!(test)
        } else {
            quote!(main)
        };
        prelude.insert(
            0,
            quote!(let mut #guard = __sc::Entry::#kind(&__SMARTCATCH);),
        );
        emit::prepend_to_block(block, prelude);
    }

    /// With no parameters, moving the body into a closure changes nothing that it can observe.
    fn enclose(&self, block: &Block) -> TokenStream {
        let output = self.output.filter(|output| !shape::is_opaque(output));
        if self.is_async {
            let typed = output.map(|output| quote!(if false { return __sc::never::<#output>(); }));
            quote!(async { #typed #block }.await)
        } else {
            let typed = output.map(|output| quote!(-> #output));
            quote!((|| #typed #block)())
        }
    }
}

fn may_declare_items(statement: &Stmt) -> bool {
    match statement {
        Stmt::Macro(call) => {
            known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Unknown
        }
        other => matches!(other, Stmt::Item(_)),
    }
}

/// What the signature says about failure. An alias can hide a `Result`, so the last word is the
/// compiler's; this only spares the functions that plainly cannot fail.
fn classify(output: &Type, survey: &Survey, chain: TokenStream) -> Returns {
    let named = match shape::peel_type(output) {
        Type::Path(named) => named.path.segments.last(),
        Type::Macro(_) => None,
        Type::ImplTrait(_) if survey.fails || survey.succeeds => return Returns::Unknown,
        _ => return Returns::Never,
    };
    let name = named.map(|last| last.ident.to_string()).unwrap_or_default();
    let says_result = |ty: &Type| ty.to_token_stream().to_string().contains("Result");
    let argument = named.and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.first(),
        _ => None,
    });
    let wraps_result = matches!(argument, Some(GenericArgument::Type(inner)) if says_result(inner) || shape::has_word(&inner.to_token_stream(), &["Item"]));
    if name == "Option" && !wraps_result {
        return Returns::Option;
    }
    let shows_result = survey.fails || survey.succeeds || name.contains("Result");
    if !shows_result && (known::is_plain_type(&name) || survey.returns_plain || name == "Self") {
        return Returns::Never;
    }
    if shape::is_opaque(output) {
        Returns::Unknown
    } else {
        Returns::Declared {
            output: output.to_token_stream(),
            is_option: name == "Option" || survey.gives_option,
            chain,
        }
    }
}
