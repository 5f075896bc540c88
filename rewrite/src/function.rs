//! Rewriting one function: finding its real body, planning, and carrying the plan out.

use crate::context::Context;
use crate::decide::{self, Returns, Setup};
use crate::emit::{self, Entry};
use crate::host::{Host, ListedSite};
use crate::survey::Survey;
use crate::table::Table;
use crate::wrappers::{self, Wrapper};
use crate::{chain, hygiene, inlining, marks, shape, syntax};
use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, FnArg, Item, Pat, ReturnType, Signature, Type};

pub(crate) struct Function<'a> {
    pub(crate) attributes: &'a mut Vec<Attribute>,
    pub(crate) signature: &'a mut Signature,
    pub(crate) block: &'a mut Block,
}

/// Returns whether the items inside the function are to be rewritten too.
pub(crate) fn rewrite(
    function: Function<'_>,
    context: &Context<'_>,
    listed: &mut Vec<ListedSite>,
) -> bool {
    let Function {
        attributes,
        signature,
        block,
    } = function;
    hook_error_event(block, context);
    if is_rewritten(block) {
        return false;
    }
    keep_macros_mut(signature, context.host);
    // Hooks cannot run at compile time.
    if signature.constness.is_some() || attributes.iter().any(marks::forbids_hooks) {
        if let Ok(unmarked) =
            syntax::parse_any_edition(marks::without_marks(block.to_token_stream()))
        {
            *block = unmarked;
            syntax::Ungroup.visit_block_mut(block);
        }
        return false;
    }
    if attributes.iter().any(wrappers::will_log_errors) {
        // This mark finds the body rewritten, and hooks only the event.
        let runtime = &context.runtime;
        attributes.push(syn::parse_quote!(#[#runtime::smartcatch(crate = #runtime)]));
    }
    let needs_inline =
        context.is_generic(signature) && inlining::is_small(attributes, signature, block);
    let Some(table) = rewrite_block(block, attributes, signature, context) else {
        return true;
    };
    if needs_inline {
        attributes.push(syn::parse_quote!(#[inline]));
    }
    let name = context.name_of(signature);
    // Derived functions may share a name, but their sites must not share codes.
    let namesake = |site: &&ListedSite| site.function == name;
    let last = (context.derived_for).and_then(|_| listed.iter().rfind(namesake));
    let first_ordinal = last.map_or(0, |site| site.ordinal + 1);
    let located = table.locate(context.flags(), first_ordinal, context.host);
    emit::declare_table(block, &located, &name, &context.runtime);
    listed.extend(
        located
            .listing
            .into_iter()
            .map(|(ordinal, position, kind)| ListedSite {
                modules: context.modules.clone(),
                function: name.clone(),
                ordinal,
                position,
                kind,
            }),
    );
    true
}

/// `None` if the function needs no change.
fn rewrite_block(
    block: &mut Block,
    attributes: &[Attribute],
    signature: &Signature,
    context: &Context<'_>,
) -> Option<Table> {
    let unit = syn::parse_quote!(());
    let output: &Type = match &signature.output {
        ReturnType::Type(_, output) => output,
        ReturnType::Default => &unit,
    };
    let body = OwnBody {
        signature,
        context,
        output: Some(output),
        is_async: signature.asyncness.is_some(),
        // Another attribute may move the body to an inner function, where `Self` means nothing.
        has_self: context.has_self && !context.has_other_macro
            || signature.receiver().is_some()
            || shape::has_word(&output.to_token_stream(), &["Self"]),
        entry: entry(attributes, signature, context),
    };
    let mut table = None;
    let is_unwrapped = Wrapper::of(block).is_some_and(|wrapper| {
        let body = OwnBody {
            output: if wrapper.boxes_future {
                wrappers::future_output(output)
            } else {
                Some(output)
            },
            is_async: body.is_async || wrapper.makes_future,
            ..body
        };
        wrappers::with_written_block(block, &mut |written| table = body.rewrite(written))
    });
    if is_unwrapped {
        table
    } else {
        body.rewrite(block)
    }
}

/// Plans the event of `#[instrument(err)]` as a function that is given the error and logs it.
fn hook_error_event(block: &mut Block, context: &Context<'_>) {
    wrappers::with_error_event(block, &mut |error, event| {
        let unit = syn::parse_quote!(());
        let body = OwnBody {
            signature: &syn::parse_quote!(fn log(#error: _)),
            context,
            output: Some(&unit),
            is_async: false,
            has_self: false,
            entry: None,
        };
        body.rewrite(event);
        let runtime = &context.runtime;
        (event.stmts).insert(0, syn::parse_quote!(use #runtime::__private as __sc;));
    });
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

/// Lints ignore a pattern that another crate's macro builds from `ident` fragments. An attribute is
/// handed those as the caller's own tokens, so a needless `mut` among them would draw a warning.
fn keep_macros_mut(signature: &mut Signature, host: &dyn Host) {
    for input in &mut signature.inputs {
        if let FnArg::Typed(parameter) = input
            && let Pat::Ident(name) = &mut *parameter.pat
            && let Some(keyword) = &mut name.mutability
            && host.locate(keyword.span).file != host.locate(parameter.colon_token.span).file
        {
            keyword.span = hygiene::near(keyword.span);
        }
    }
}

fn entry(attributes: &[Attribute], signature: &Signature, context: &Context<'_>) -> Option<Entry> {
    if !signature.inputs.is_empty() || context.has_self {
        return None;
    }
    let is_main = signature.ident == "main";
    if marks::is_test(attributes, signature.fn_token.span, context.host) {
        Some(Entry::Test)
    } else if context.is_entry && (is_main || context.parent.is_none()) {
        Some(Entry::Main)
    } else {
        (is_main && !context.is_under_command()).then_some(Entry::CalledMain)
    }
}

/// The body whose exits are the function's own.
#[derive(Clone, Copy)]
struct OwnBody<'a> {
    signature: &'a Signature,
    context: &'a Context<'a>,
    output: Option<&'a Type>,
    is_async: bool,
    has_self: bool,
    entry: Option<Entry>,
}

impl OwnBody<'_> {
    fn rewrite(&self, block: &mut Block) -> Option<Table> {
        let Self {
            signature, context, ..
        } = *self;
        let survey = Survey::of_block(block);
        let returns = self.output.map_or(Returns::Unknown, |output| {
            let may_probe =
                chain::has_plain_error(output, &signature.generics, context.is_in_generic);
            decide::classify(output, &survey, may_probe, context.structs)
        });
        // Events cannot tell a macro's `return Err` from its `return Ok`, nor one exit code from
        // another. A filtered error leaves none.
        let needs_guard = survey.needs_guard || survey.has_namesake_exit(context);
        let needs_value = returns.can_fail() && (needs_guard || !context.filters.is_empty())
            || shape::has_word(&self.output.to_token_stream(), &["ExitCode"]);
        let setup = Setup {
            returns,
            is_async: self.is_async,
            has_self: self.has_self && !context.path_names_owner(),
        };
        let is_test = self.entry == Some(Entry::Test)
            || context.modules.iter().any(|module| module.contains("test"));
        let plan = decide::plan(block, survey, setup, signature, context, is_test);
        let table = plan.map(|(plan, prelude)| emit::carry_out(plan, prelude, block, context));
        let Some(entry) = self.entry else {
            return table;
        };
        if needs_value {
            emit::finish_entry(block, self.output, self.is_async);
        }
        emit::begin_entry(block, entry);
        Some(table.unwrap_or_default())
    }
}
