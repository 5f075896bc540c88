//! Blocks, statements, and the variables that keep a `Result`.

use super::Rewriter;
use super::departure::{Temporaries, extends_temporary};
use super::exit::Sink;
use super::scope::{self, Content, Tracked};
use super::source::Source;
use super::walk::Use;
use crate::emit;
use crate::known::{self, MethodKind};
use crate::patterns::simple_binding;
use crate::shape::{self, Variant};
use crate::table::{self, Action, Flag, Origin};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{AttrStyle, Attribute, Block, Expr, ExprMacro, Local, Pat, PatIdent, Stmt, Type};

impl Rewriter<'_> {
    /// Rewrites a block whose value goes to `sink`, if there is one. Returns the temporaries that
    /// are alive after its tail.
    pub(super) fn block(&mut self, block: &mut Block, sink: Option<Sink>) -> Temporaries {
        let (mark, outside) = (self.scope.mark(), self.body.temporaries);
        let (mut temporaries, mut after_tail, mut first_tail_site) = (outside, outside, None);
        let outer = (
            std::mem::take(&mut self.body.pending),
            std::mem::replace(&mut self.body.can_hoist, true),
        );
        let mut statements = std::mem::take(&mut block.stmts);
        // With `cfg`, several statements may each turn out to be the last.
        let conditional = statements
            .iter_mut()
            .rev()
            .map(is_conditional)
            .take_while(|&is_conditional| is_conditional)
            .count();
        let count = statements.len();
        let through = self.exit_through(&statements, sink);

        for (index, mut statement) in statements.into_iter().enumerate() {
            let is_open = matches!(&statement, Stmt::Expr(_, None))
                || matches!(&statement, Stmt::Macro(call) if call.semi_token.is_none());
            let is_tail = is_open && index + conditional + 1 >= count;
            if is_tail {
                first_tail_site.get_or_insert(self.table.sites.len());
            }
            if let Stmt::Local(Local {
                init: Some(init), ..
            }) = &statement
            {
                temporaries.unlikely += usize::from(extends_temporary(&init.expr));
            }
            let sink = sink.filter(|_| is_tail);
            let sink = sink.map(|sink| {
                if index + 1 == count {
                    sink
                } else {
                    sink.uncertain()
                }
            });
            match through {
                Some(through) if index + 2 == count => {
                    self.statement(&mut statement, Some(through))
                }
                Some(_) if index + 1 == count => {}
                _ => self.statement(&mut statement, sink),
            }
            // A hook around `#[cfg(..)] name! { .. }` is a call, which cannot stand before another statement.
            if let Stmt::Expr(hooked @ Expr::Call(_), None) = &mut statement
                && index + 1 < count
            {
                emit::enclose(hooked, Vec::new(), None);
            }
            let conditions = attributes(&mut statement)
                .map(|attributes| conditions(attributes))
                .unwrap_or_default();
            block.stmts.extend(
                self.body
                    .pending
                    .drain(..)
                    .map(|declaration| emit::statement(quote!(#conditions #declaration))),
            );
            block.stmts.push(statement);
            if is_tail {
                after_tail.outlast(self.body.temporaries);
            }
            self.body.temporaries = temporaries;
        }
        self.body.temporaries = outside;
        self.body.first_tail_site = first_tail_site.unwrap_or(self.table.sites.len());
        (self.body.pending, self.body.can_hoist) = outer;
        self.scope.close(mark);
        after_tail
    }

    fn statement(&mut self, statement: &mut Stmt, sink: Option<Sink>) {
        if let Stmt::Item(item) = statement {
            return self.context.item(item, self.listed);
        }
        if let Stmt::Macro(call) = statement
            && (sink.is_some()
                || known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Try)
        {
            let expr = Expr::Macro(ExprMacro {
                attrs: std::mem::take(&mut call.attrs),
                mac: call.mac.clone(),
            });
            *statement = Stmt::Expr(expr, call.semi_token);
        }
        let is_skipped = self.marks(attributes(statement)).is_skipped;
        self.skipped += usize::from(is_skipped);
        let (mark, first_site) = (self.body.arming.len(), self.table.sites.len());
        match statement {
            Stmt::Local(local) => match (&mut local.init, sink) {
                (Some(init), Some(sink)) => self.leaf_or_branches(&mut init.expr, sink),
                _ => self.local(local),
            },
            Stmt::Macro(call) => self.macro_statement(&mut call.mac),
            Stmt::Expr(Expr::Macro(call), _) if sink.is_none() => {
                self.macro_statement(&mut call.mac)
            }
            Stmt::Expr(expr, _) => match sink {
                Some(sink) => self.leaf_or_branches(expr, sink),
                None => self.walk(expr, Use::Move),
            },
            Stmt::Item(_) => {}
        }
        let arming = self.take_arming(mark, first_site);
        self.body.pending.extend(arming);
        self.skipped -= usize::from(is_skipped);
    }

    fn local(&mut self, local: &mut Local) {
        let first = self.scope.variables.len();
        self.unconditional_local(local);
        // Whether these variables exist is not known, so nothing may rest on them.
        if local
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("cfg"))
        {
            for id in first..self.scope.variables.len() {
                let variable = &mut self.scope.variables[id];
                (variable.tracked, variable.is_suspected, variable.escapes) = (None, true, true);
            }
        }
    }

    fn unconditional_local(&mut self, local: &mut Local) {
        let (name, annotation) = simple_binding(&local.pat);
        let Some(init) = &mut local.init else {
            let hold = name
                .filter(|name| self.is_kept(&name.ident))
                .map(|_| self.new_hold());
            return self.bind(
                &local.pat,
                true,
                hold.map(|hold| Tracked {
                    content: Content::Result,
                    hold,
                    handler: None,
                }),
            );
        };
        if let Some((keyword, otherwise)) = &mut init.diverge {
            return self.let_else(&local.pat, &mut init.expr, keyword.span, otherwise);
        }
        let is_inert = annotation.is_some_and(shape::is_inert_type)
            || matches!(shape::peel(&init.expr), Expr::Lit(_) | Expr::Range(_))
            || matches!(shape::peel(&init.expr), Expr::Cast(cast) if !may_be_box(&cast.ty))
            || matches!(shape::peel(&init.expr), Expr::Reference(reference) if shape::is_place(&reference.expr));
        let is_ignored = matches!(shape::alternatives(&local.pat)[..], [Pat::Wild(_)]);
        let is_unused = name.is_some_and(|name| {
            name.ident.to_string().starts_with('_') && !self.is_kept(&name.ident)
        });

        if is_ignored || is_unused && !shape::is_place(&init.expr) {
            self.discard_any(&mut init.expr);
        } else if let Some(name) = name {
            self.named_local(name, &mut init.expr, is_inert);
            return self.scope.tie_to_body(&local.pat, &init.expr);
        } else if shape::matches_result(&local.pat) {
            self.discard(&mut init.expr, Action::Catch);
        } else {
            self.place(&mut init.expr, Use::Move);
        }
        self.bind(&local.pat, !is_inert && !is_ignored, None);
    }

    fn bind(&mut self, pattern: &Pat, drops: bool, tracked: Option<Tracked>) {
        self.suspect_bindings(pattern);
        for name in scope::irrefutable_bindings(pattern) {
            let id = self.declare(name, drops);
            let variable = &mut self.scope.variables[id];
            (variable.tracked, variable.owns_hold) = (tracked.clone(), tracked.is_some());
        }
    }

    fn named_local(&mut self, name: &PatIdent, init: &mut Expr, is_inert: bool) {
        let is_reference = matches!(shape::peel(init), Expr::Reference(_));
        let is_fresh = match shape::peel(init) {
            Expr::Call(_) | Expr::Struct(_) | Expr::Macro(_) | Expr::Lit(_) => true,
            Expr::MethodCall(call) => !known::fetches_stored(&call.method.to_string()),
            other => {
                shape::as_name(other).is_none_or(|name| !shape::is_variable(name))
                    && matches!(other, Expr::Path(_))
            }
        };
        let (mut keeper, mut is_tainted) = (None, false);
        let is_renamed = shape::as_name(init)
            .and_then(|name| self.tracked(name))
            .is_some_and(|(_, tracked)| tracked.content == Content::Result);
        let tracked = if let Some(result) =
            extracted_from(init).filter(|result| self.can_keep(result))
        {
            let hold = self.new_hold();
            keeper = Some(self.keep(result, &hold, true));
            extraction_arguments(init).for_each(|argument| self.value(argument));
            Some(Tracked {
                content: Content::Error,
                hold,
                handler: None,
            })
        } else if (is_renamed || self.is_kept(&name.ident)) && !is_inert && self.can_keep(init) {
            let hold = self.new_hold();
            keeper = Some(self.keep(init, &hold, false));
            Some(Tracked {
                content: Content::Result,
                hold,
                handler: None,
            })
        } else {
            let source = self.derived(init, |this, init| this.place(init, Use::Move));
            source.variable.and_then(|from| {
                let from = &mut self.scope.variables[from];
                // What becomes of the new variable is not followed back to the old one.
                from.escapes |= !is_inert;
                from.is_aliased = true;
                is_tainted = from.is_mutable || source.from.flags.contains(&Flag::Loose);
                let is_same = !source.from.flags.contains(&Flag::Converted);
                from.tracked.clone().map(|tracked| Tracked {
                    content: if is_same {
                        tracked.content
                    } else {
                        Content::Derived
                    },
                    ..tracked
                })
            })
        };
        let id = self.declare(name, !is_inert);
        let variable = &mut self.scope.variables[id];
        (
            variable.tracked,
            variable.keeper,
            variable.is_fresh,
            variable.is_tainted,
        ) = (tracked, keeper, is_fresh, is_tainted);
        variable.is_borrowed |= is_reference;
        variable.is_reference = is_reference;
        variable.owns_hold = keeper.is_some();
    }

    /// Whether a variable of this name is later used as a `Result`.
    fn is_kept(&self, name: &Ident) -> bool {
        let (name, survey) = (name.to_string(), &self.body.survey);
        survey.results.contains(&name) || self.body.can_fail() && survey.yielded.contains(&name)
    }

    /// Whether `expr` may be a `Result`, and passing it through a hook shortens no temporary's life.
    pub(super) fn can_keep(&self, expr: &Expr) -> bool {
        let mut can_keep = true;
        shape::for_each_leaf(expr, &mut |leaf| {
            can_keep &= match leaf {
                _ if shape::diverges(leaf) => shape::branches(shape::peel(expr)),
                Expr::Call(call) if shape::is_constructor(call) => {
                    let has_borrow =
                        shape::any_token(&call.args.to_token_stream(), &mut |_, token, _| {
                            shape::is_punct(Some(token), '&') || shape::is_punct(Some(token), '!')
                        });
                    let is_text = matches!(call.args.first(), Some(Expr::Macro(text)) if known::macro_name(&text.mac) == "format");
                    matches!(shape::built_variant(call), Some(Variant::Ok | Variant::Err))
                        && (!has_borrow || is_text)
                }
                Expr::MethodCall(call) => !known::returns_no_result(&call.method.to_string()),
                Expr::Call(_) | Expr::Await(_) | Expr::Try(_) | Expr::Loop(_) => true,
                Expr::Macro(call) => matches!(
                    &*known::macro_name(&call.mac),
                    "write" | "writeln" | "try_join" | "select" | "bail"
                ),
                _ => shape::as_name(leaf).is_some_and(|name| {
                    // A hook would move a reference that a branch only reborrows.
                    let variable = self
                        .scope
                        .named_by(leaf)
                        .map(|id| &self.scope.variables[id]);
                    self.tracked(name).is_some()
                        || shape::branches(shape::peel(expr))
                            && !variable.is_some_and(|variable| variable.is_reference)
                }),
            };
        });
        can_keep
    }

    pub(super) fn new_hold(&mut self) -> Ident {
        let hold = self.new_local("held");
        self.body.pending.push(declare_hold(&hold));
        hold
    }

    /// Rewrites `expr` so that `hold` gets the history of its error. Returns the site.
    pub(super) fn keep(&mut self, expr: &mut Expr, hold: &Ident, is_receiver: bool) -> usize {
        let expr = shape::peel_mut(expr);
        self.scoped(expr, |this, expr| {
            let span = shape::start(expr);
            let mut source = this.source(expr);
            if source.from.origin == Origin::Held {
                // The source may be the very hold that is about to be replaced.
                source = this.relay(expr, span, source);
            }
            let site = this.add_site(span, Action::Keep, 0, &source);
            let mut declarations = Vec::new();
            // Only a receiver is sure to have a type that is no longer being inferred.
            let frame = if is_receiver {
                this.matching_frame(expr, &source, None, &mut declarations)
            } else {
                quote!(())
            };
            this.body.pending.append(&mut declarations);
            emit::operand_hook(
                expr,
                &this.hook_name("keep"),
                this.user_span(expr),
                &[
                    source.argument(),
                    frame,
                    table::reference(site),
                    quote!(&mut #hold),
                ],
            );
            site
        })
    }

    pub(super) fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(assignment) = expr else {
            return;
        };
        if matches!(*assignment.left, Expr::Infer(_)) {
            self.discard_any(&mut assignment.right);
            return;
        }
        let target = shape::as_name(&assignment.left).and_then(|name| self.tracked(name));
        match target.filter(|(id, tracked)| {
            tracked.content == Content::Result
                && self.scope.variables[*id].owns_hold
                && !shape::diverges(&assignment.right)
        }) {
            Some((_, tracked)) => {
                self.keep(&mut assignment.right, &tracked.hold, false);
            }
            None => {
                self.value(&mut assignment.right);
                self.assignee(&mut assignment.left);
            }
        }
    }

    fn assignee(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Tuple(tuple) => tuple.elems.iter_mut().for_each(|part| self.assignee(part)),
            Expr::Array(array) => array.elems.iter_mut().for_each(|part| self.assignee(part)),
            Expr::Call(call) => call.args.iter_mut().for_each(|part| self.assignee(part)),
            Expr::Struct(literal) => literal
                .fields
                .iter_mut()
                .for_each(|field| self.assignee(&mut field.expr)),
            _ => self.place(expr, Use::Write),
        }
    }

    /// Rewrites a value that is thrown away, so that its error cannot be taken for a later one.
    pub(super) fn discard(&mut self, expr: &mut Expr, action: Action) -> Option<usize> {
        self.discard_with(expr, action, false)
    }

    /// The same where the value may have any type, and so may come from a call that never returns.
    fn discard_any(&mut self, expr: &mut Expr) {
        let needs_shield = matches!(shape::peel(expr), Expr::Call(_) | Expr::MethodCall(_))
            && self.needs_shield(shape::peel(expr));
        self.discard_with(expr, Action::Discard, needs_shield);
    }

    fn discard_with(
        &mut self,
        expr: &mut Expr,
        action: Action,
        needs_shield: bool,
    ) -> Option<usize> {
        if shape::is_place(expr) || !self.can_keep(expr) {
            self.place(expr, Use::Read);
            return None;
        }
        self.scoped(shape::peel_mut(expr), |this, expr| {
            let span = shape::start(expr);
            let source = this.source(expr);
            if needs_shield && source.is_open() {
                this.shield(expr);
            }
            this.drop_source(expr, span, action, &source)
        })
    }

    /// Notes the end of an error, if an earlier event has left it open.
    pub(super) fn drop_source(
        &mut self,
        expr: &mut Expr,
        span: proc_macro2::Span,
        action: Action,
        source: &Source,
    ) -> Option<usize> {
        source
            .is_open()
            .then(|| self.note(expr, span, action, 0, source))
    }
}

/// Whether the type of a cast is named like a smart pointer, not like a number such as `c_int` or `DWORD`.
fn may_be_box(ty: &Type) -> bool {
    let Type::Path(named) = shape::peel_type(ty) else {
        return false;
    };
    shape::last_name(&named.path).is_some_and(|name| {
        !shape::is_variable(name) && name.to_string().contains(char::is_lowercase)
    })
}

pub(super) fn declare_hold(hold: &Ident) -> TokenStream {
    quote!(let mut #hold = __sc::Hold::EMPTY;)
}

/// The `r` in `r.unwrap_err()`, `r.expect_err(..)` or `r.err().unwrap()`.
fn extracted_from(expr: &mut Expr) -> Option<&mut Expr> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    match known::method_kind(&call.method.to_string(), call.args.len()) {
        MethodKind::Extracts if call.method != "err" => Some(&mut call.receiver),
        MethodKind::Unwraps => match &mut *call.receiver {
            Expr::MethodCall(inner) if inner.method == "err" && inner.args.is_empty() => {
                Some(&mut inner.receiver)
            }
            _ => None,
        },
        _ => None,
    }
}

fn extraction_arguments(expr: &mut Expr) -> impl Iterator<Item = &mut Expr> {
    match expr {
        Expr::MethodCall(call) => Some(call.args.iter_mut()),
        _ => None,
    }
    .into_iter()
    .flatten()
}

fn attributes(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    let mut expr = match statement {
        Stmt::Local(local) => return Some(&mut local.attrs),
        Stmt::Macro(call) => return Some(&mut call.attrs),
        Stmt::Item(_) => return None,
        Stmt::Expr(expr, _) => expr,
    };
    // The parser gives a statement's attributes to the leftmost operand of these.
    loop {
        expr = match expr {
            Expr::Assign(assignment) => &mut assignment.left,
            Expr::Binary(binary) => &mut binary.left,
            Expr::Cast(cast) => &mut cast.expr,
            other => return shape::attributes(other),
        };
    }
}

fn is_conditional(statement: &mut Stmt) -> bool {
    attributes(statement).is_some_and(|attributes| {
        attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("cfg"))
    })
}

/// The attributes that a declaration must share with the statement that it is hoisted from.
fn conditions(attributes: &[Attribute]) -> TokenStream {
    let is_shared = |attribute: &&Attribute| {
        let (path, shared) = (attribute.path(), ["cfg", "allow"]);
        let has = |words: &[&str]| shape::has_word(&attribute.to_token_stream(), words);
        matches!(attribute.style, AttrStyle::Outer)
            && (shared.iter().any(|name| path.is_ident(name))
                || path.is_ident("cfg_attr") && has(&shared) && !has(&["expect"]))
    };
    attributes
        .iter()
        .filter(is_shared)
        .map(ToTokens::to_token_stream)
        .collect()
}
