//! How the hooks around a macro that prints or logs are spelled.

use super::build;
use super::tokens::{Writer, numbered};
use crate::hygiene::{self, local};
use crate::plan::{Logging, Printed, Repeat, Watch};
use crate::shape;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Expr, Macro, MacroDelimiter, Stmt};

impl Writer<'_> {
    pub(super) fn printing(&self, printed: &Printed) -> TokenStream {
        let Printed {
            number,
            holds,
            values,
            may_be_told,
            is_conditional,
        } = printed;
        let name = numbered("printed", *number);
        let holds = holds.iter().map(|since| self.since(since));
        let told = may_be_told.then(|| quote!(#name.told();));
        quote! {
            let #name = __sc::Printing::new(#is_conditional);
            #(#name.held(#holds);)* #(#name.value(&#values);)* #told
        }
    }

    pub(super) fn logging(&self, expr: &mut Expr, logging: &Logging) {
        let (name, outcome) = (
            numbered("printed", logging.printed.number),
            local("__logged"),
        );
        let mut repeated = None;
        if let Expr::Macro(call) = expr {
            // With braces it may expand to statements or to nothing, also at the end of a block.
            call.mac.delimiter =
                MacroDelimiter::Brace(syn::token::Brace(*call.mac.delimiter.span()));
            repeated = logging.repeat.as_ref().map(|how| repeat(&call.mac, how));
        }
        let (report, later) = (local("__report"), &logging.later);
        let repeated = repeated.map(|call| {
            quote!(while let __sc::Some(#report) = #name.next_report() { __sc::alike(&#outcome, &{ #call }) })
        });
        // The macro may drop its input, which would leave the new variable unused.
        let shadow = (logging.shadow.iter())
            .map(|shown| quote!(let #shown = #name.shown(&#shown); let _ = #shown;));
        // Unlike `allow(unreachable_code)`, this is no error under any `forbid`.
        let allow = logging.may_leave.then(|| quote!(#[allow(warnings)]));
        build::enclose(expr, vec![self.printing(&logging.printed)], None);
        if let Expr::Block(whole) = expr
            && let Some(call) = whole.block.stmts.pop()
        {
            let first = build::statement(quote!(let #outcome = { #(#shadow)* #call };));
            let rest = quote!(#allow { #name.gave(&#outcome); #(#name.value_if_written(&#later);)* #repeated #outcome });
            whole
                .block
                .stmts
                .extend([first, Stmt::Expr(Expr::Verbatim(rest), None)]);
        }
    }
}

/// The same macro, given the report. A project's own may insist on the number of its arguments.
fn repeat(call: &Macro, Repeat { head, arguments }: &Repeat) -> Macro {
    let report = local("__report");
    let mut text = Literal::string(&match arguments {
        0 => format!("{{{report}}}"),
        _ => "{}".to_owned() + &"{:.0}".repeat(arguments - 1),
    });
    text.set_span(report.span());
    let arguments = std::iter::repeat_n(&report, *arguments);
    Macro {
        tokens: quote!(#head #text #(, #arguments)*),
        ..call.clone()
    }
}

pub(super) fn watch(expr: &mut Expr, printed: usize, watch: Watch) {
    let (name, span) = (
        numbered("printed", printed),
        hygiene::near(shape::start(expr)),
    );
    let mut before = vec![quote!(&#name)];
    let method = match watch {
        Watch::Message => {
            *expr = Expr::Verbatim(quote!("{}", #name.shown(&__sc::format_args!(#expr))));
            return;
        }
        Watch::Shown => "Printing::shown",
        Watch::Offered => "Printing::offered",
        Watch::Evaluated => "Printing::evaluated",
        Watch::Returned => {
            before.push(quote!(__sc::mark()));
            "Printing::returned"
        }
    };
    build::borrow(expr, span);
    build::call(expr, method, span, &before, &[]);
    if !matches!(watch, Watch::Shown) {
        // The operand keeps its type, and stays a place.
        *expr = Expr::Unary(syn::ExprUnary {
            attrs: Vec::new(),
            op: syn::UnOp::Deref(syn::Token![*](span)),
            expr: Box::new(shape::take(expr)),
        });
    }
}
