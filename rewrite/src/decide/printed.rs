//! Which values a macro that prints or logs is given, and what it does with them.

use crate::known::{self, MacroKind, MethodKind};
use crate::log_input::{self, LogInput, Part, Reference, Role, Usage};
use crate::pieces::Piece;
use crate::shape;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Expr, Macro};

/// A macro's input, with its message understood.
pub(super) struct Record {
    pub(super) input: LogInput,
    /// `None` unless the message is a format string that fits its arguments.
    uses: Option<Vec<(Reference, Usage)>>,
}

impl Record {
    pub(super) fn new(input: LogInput) -> Self {
        let text = input.message().map(|message| input.value(message));
        let text = text.and_then(log_input::text_of);
        let uses = text.and_then(|text| log_input::references(&text.value()));
        let mut record = Self { input, uses };
        let count = record.arguments().count();
        let fits = record.arguments().all(|(_, usages)| !usages.is_empty())
            && (record.uses.iter().flatten())
                .all(|(used, _)| !matches!(used, Reference::Position(at) if *at >= count));
        record.uses.take_if(|_| !fits);
        record
    }

    /// Whether the message has a place for something, so that the macro must format it.
    pub(super) fn formats(&self) -> bool {
        self.uses.as_ref().is_some_and(|uses| !uses.is_empty())
    }

    /// Whether the call is evidently of a macro of log, tracing or slog, or of one that stands for it.
    pub(super) fn is_in_library_syntax(&self, call: &Macro) -> bool {
        let mut folders = call.path.segments.iter().rev().skip(1);
        let has_own_syntax = |part: &Part| {
            part.has_sigil || matches!(part.role, Role::Field | Role::Setting | Role::Pair)
        };
        let is_made = |message| log_input::text_of(self.input.value(message)).is_none();
        (self.uses.is_some() || self.input.message().is_none_or(is_made))
            && (folders.any(|folder| folder.ident == "log" || folder.ident == "tracing")
                || self.input.parts.iter().any(has_own_syntax))
    }

    /// The message, if it has no arguments.
    pub(super) fn lone_message(&self) -> Option<&Part> {
        self.input
            .message()
            .filter(|_| self.arguments().count() == 0)
    }

    /// What says where the record goes, if that can be evaluated once more with no effect.
    pub(super) fn head(&self) -> Option<TokenStream> {
        // A project's own macro may insist on its `code = 3`.
        let is_constant = |part: &Part| match self.input.value(part) {
            Expr::Path(path) => !path.path.get_ident().is_some_and(shape::is_variable),
            other => matches!(other, Expr::Lit(_)),
        };
        let keeps_constants = self.formats() && !self.input.has_semicolon;
        let is_head = |part: &&Part| match part.role {
            Role::Field => keeps_constants && part.name.is_some() && is_constant(part),
            role => matches!(role, Role::Setting | Role::Bare),
        };
        let mut head = TokenStream::new();
        for part in self.input.parts.iter().take_while(is_head) {
            let pieces = &self.input.pieces[part.pieces.clone()];
            let is_parent =
                matches!(&pieces[0], Piece::Token(word) if word.to_string() == "parent");
            let is_repeatable = match shape::peel(self.input.value(part)) {
                Expr::Lit(_) => true,
                Expr::Macro(call) => {
                    known::macro_kind(&known::macro_name(&call.mac)) == MacroKind::Inert
                }
                Expr::Reference(reference) => {
                    matches!(*reference.expr, Expr::Path(_))
                        || shape::place_root(&reference.expr).is_some()
                }
                // tracing moves a parent.
                Expr::Path(_) => !is_parent || is_constant(part),
                other => !is_parent && shape::place_root(other).is_some(),
            };
            head.extend(is_repeatable.then(|| quote!(#(#pieces)*,))?);
        }
        Some(head)
    }

    /// Each argument of the message, and how that uses it.
    pub(super) fn arguments(&self) -> impl Iterator<Item = (&Part, Vec<Usage>)> {
        let arguments = self.input.with_role(Role::Argument).enumerate();
        arguments.map(|(position, part)| {
            let uses = self.uses.iter().flatten().filter(|(used, _)| match used {
                Reference::Position(at) => *at == position,
                Reference::Name(name) => part.name.as_ref().is_some_and(|own| own == name),
            });
            (part, uses.map(|(_, usage)| *usage).collect())
        })
    }

    /// The names that the message takes from the code around, with the span that gives them their meaning.
    pub(super) fn captures(&self) -> impl Iterator<Item = (&str, Span, Usage)> {
        self.uses.iter().flatten().filter_map(|(used, usage)| {
            let Reference::Name(name) = used else {
                return None;
            };
            let span = log_input::text_of(self.input.value(self.input.message()?))?.span();
            let is_given = |part: &Part| part.name.as_ref().is_some_and(|own| own == name);
            (!self.input.with_role(Role::Argument).any(is_given)).then_some((&**name, span, *usage))
        })
    }

    /// The same names. If the message is not understood, any text in the input may be a format string.
    pub(super) fn captured_names(&self) -> Vec<String> {
        let values = self.input.parts.iter().map(|part| self.input.value(part));
        let texts = values
            .filter_map(log_input::text_of)
            .filter(|_| self.uses.is_none());
        let names = texts.flat_map(|text| shape::placeholders(&text.value()));
        names
            .chain(self.captures().map(|(name, ..)| name.to_owned()))
            .collect()
    }

    /// Whether the macro shows the part's value, and only borrows its [`subject`].
    pub(super) fn borrows(&self, part: &Part) -> bool {
        let operand = self.input.value(part);
        let is_borrowed = !std::ptr::eq(subject(operand), shape::peel(operand));
        match part.role {
            Role::Setting | Role::Bare | Role::Message => false,
            // The `:` is log's, as in `error:err = self.source`.
            _ => self.only_formats(part) || self.has_sign(part, ':') || is_borrowed,
        }
    }

    /// The variable that a part shows, if the macro borrows it for as long as it runs.
    pub(super) fn whole_variable(&self, part: &Part) -> Option<&Ident> {
        let is_shown = part.has_sigil
            || matches!(part.role, Role::Field | Role::Argument) && !self.may_move(part);
        shape::as_name(self.input.value(part)).filter(|_| is_shown)
    }

    fn has_sign(&self, part: &Part, sign: char) -> bool {
        let pieces = &self.input.pieces[part.pieces.clone()];
        (pieces.iter())
            .any(|piece| matches!(piece, Piece::Token(token) if shape::is_punct(Some(token), sign)))
    }

    /// Whether the macro does nothing with the part's value but format it.
    pub(super) fn only_formats(&self, part: &Part) -> bool {
        let is_formatted = |(argument, usages): (&Part, Vec<Usage>)| {
            argument.value == part.value && !usages.is_empty() && !usages.contains(&Usage::Count)
        };
        part.has_sigil || !self.may_move(part) && self.arguments().any(is_formatted)
    }

    /// slog, which takes a logger first, also makes a pair of each named argument.
    pub(super) fn may_move(&self, part: &Part) -> bool {
        let has_logger = self.input.parts[0].role == Role::Bare;
        part.role == Role::Argument && part.name.is_some() && has_logger
    }

    /// Whether the part is formatted with `Debug`.
    pub(super) fn debugs(&self, part: &Part) -> bool {
        self.has_sign(part, '?')
            || (self.arguments())
                .any(|(other, usages)| other.value == part.value && usages.contains(&Usage::Debug))
    }

    /// Whether a wrapper that only formats can stand in for the variable throughout the input.
    pub(super) fn can_shadow(&self, name: &Ident) -> bool {
        let text = name.to_string();
        let is_harmless = |part: &Part| {
            let value = self.input.value(part);
            !free_names(value).contains(&text)
                || shape::as_name(value).is_some() && self.only_formats(part)
        };
        !text.ends_with("self")
            && self.input.parts.iter().all(is_harmless)
            && !(self.captures()).any(|(used, _, usage)| used == text && usage == Usage::Count)
    }
}

/// What an operand shows, if it only borrows that, converts the borrow or makes text of it.
pub(super) fn subject(operand: &Expr) -> &Expr {
    match shape::peel(operand) {
        Expr::Reference(reference) if reference.mutability.is_none() => subject(&reference.expr),
        Expr::Cast(cast) if matches!(shape::peel(&cast.expr), Expr::Reference(_)) => {
            subject(&cast.expr)
        }
        Expr::MethodCall(call) if call.method == "to_string" => subject(&call.receiver),
        other => other,
    }
}

/// The names that an expression takes from the code around it, in format strings too.
pub(super) fn free_names(expr: &Expr) -> Vec<String> {
    #[derive(Default)]
    struct Names {
        free: Vec<String>,
        bound: Vec<String>,
    }

    impl Names {
        fn mention(&mut self, name: String) {
            self.free
                .extend(Some(name).filter(|name| !self.bound.contains(name)));
        }
    }

    impl Visit<'_> for Names {
        fn visit_expr(&mut self, expr: &Expr) {
            let outer = self.bound.len();
            match expr {
                Expr::Path(path) => (path.path.get_ident().into_iter())
                    .for_each(|name| self.mention(name.to_string())),
                _ => visit::visit_expr(self, expr),
            }
            if !matches!(expr, Expr::Let(_)) {
                self.bound.truncate(outer);
            }
        }

        fn visit_expr_let(&mut self, test: &syn::ExprLet) {
            self.visit_expr(&test.expr);
            self.visit_pat(&test.pat);
        }

        fn visit_local(&mut self, local: &syn::Local) {
            local
                .init
                .iter()
                .for_each(|init| self.visit_local_init(init));
            self.visit_pat(&local.pat);
        }

        fn visit_arm(&mut self, arm: &syn::Arm) {
            let outer = self.bound.len();
            visit::visit_arm(self, arm);
            self.bound.truncate(outer);
        }

        fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
            self.bound.push(name.ident.to_string());
        }

        fn visit_macro(&mut self, call: &Macro) {
            shape::any_variable_name(&call.tokens, &mut |name| {
                self.mention(name);
                false
            });
        }
    }

    let mut names = Names::default();
    names.visit_expr(expr);
    names.free
}

/// Whether a chain of methods on a `Result` has its error, if one of them settles that.
pub(super) fn shows_error(operand: &Expr) -> Option<bool> {
    match shape::peel(operand) {
        Expr::MethodCall(call) => {
            shows_error(&call.receiver).or_else(|| match known::kind_of(call) {
                MethodKind::Discards | MethodKind::Unwraps | MethodKind::Handles => Some(false),
                MethodKind::Extracts => Some(true),
                _ => None,
            })
        }
        Expr::Try(_) => Some(false),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. }) => shows_error(inner),
        _ => None,
    }
}
