//! `let` and assignments, and the variables that keep a `Result`.
//!
//! ```text
//! let r = load();    let mut held = Hold::EMPTY; let r = keep(load(), mark, .., &mut held);
//! r?                 question(r, held.__since(), ..)?
//! ```

use super::codes;
use super::planner::Planner;
use super::scope::{Content, Holding, Tracked, Use, Variable};
use super::source::{Held, Source};
use crate::known::{self, MethodKind};
use crate::patterns::{self, simple_binding};
use crate::plan::{Catch, Frame, Hook, Step, When};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use proc_macro2::Ident;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags};
use syn::{BinOp, Expr, ExprAssign, Local, Pat, PatIdent, Stmt, Type};

const MOST_NESTED_VARIABLES: usize = 64;

impl Planner<'_> {
    pub(super) fn local(&mut self, statement: &Stmt, local: &Local) {
        let first = self.scope.variables.len();
        self.unconditional_local(statement, local);
        // Whether these variables exist is not known, so nothing may rest on them.
        if shape::has_cfg(&local.attrs) {
            for variable in &mut self.scope.variables[first..] {
                (variable.tracked, variable.is_suspected, variable.escapes) = (None, true, true);
            }
        }
    }

    fn unconditional_local(&mut self, statement: &Stmt, local: &Local) {
        let (name, annotation) = simple_binding(&local.pat);
        let Some(init) = &local.init else {
            let hold = name
                .filter(|name| self.is_kept(&name.ident))
                .map(|_| self.new_hold());
            return self.bind(&local.pat, hold);
        };
        if let Some((keyword, otherwise)) = &init.diverge {
            return self.let_else(statement, &local.pat, &init.expr, keyword.span, otherwise);
        }
        let is_ignored = matches!(shape::alternatives(&local.pat)[..], [Pat::Wild(_)]);
        let is_unused = name.is_some_and(|name| {
            name.ident.to_string().starts_with('_') && !self.is_kept(&name.ident)
        });
        if is_ignored || is_unused && !shape::is_place(&init.expr) {
            self.discard_any(&init.expr);
        } else if let Some(name) = name {
            return self.named_local(statement, name, annotation, &init.expr);
        } else if shape::matches_result(&local.pat) {
            self.discard(&init.expr, Action::Catch);
        } else {
            self.place(&init.expr, Use::Move);
        }
        let (whole, first) = (self.part_of(&init.expr), self.scope.variables.len());
        self.bind(&local.pat, None);
        self.bind_parts(first, whole);
    }

    fn bind(&mut self, pattern: &Pat, hold: Option<usize>) {
        self.suspect_bindings(pattern);
        for name in patterns::irrefutable_bindings(pattern) {
            let variable = self.declare(name);
            variable.tracked = hold.map(|hold| Tracked {
                content: Content::Result,
                held: Held::variable(hold),
            });
            variable.own_hold = hold;
        }
    }

    fn named_local(
        &mut self,
        statement: &Stmt,
        name: &PatIdent,
        annotation: Option<&Type>,
        init: &Expr,
    ) {
        let is_inert = annotation.is_some_and(shape::is_inert_type) || is_inert(init);
        let is_kept =
            self.is_kept(&name.ident) || self.is_kept_result(init) && !self.is_kept_for_macro(init);
        let is_in_macro = self.body.survey.in_macros.contains(&name.ident.to_string())
            && self.is_plain_call(init)
            && name.mutability.is_none()
            || self.is_kept_for_macro(init);
        let keeps_none =
            self.may_keep_none(name, init) && self.scope.mark() <= MOST_NESTED_VARIABLES;
        let (mut new, first_inner) = (Variable::default(), self.scope.variables.len());
        if let Some((result, arguments)) =
            extracted_from(init).filter(|(result, _)| self.can_keep(result))
        {
            let (catch, held) = self.extraction(name, result);
            arguments.iter().for_each(|argument| self.value(argument));
            (new.keeper, new.tracked) = (
                Some(catch.event.site),
                Some(Tracked {
                    content: Content::Error,
                    held,
                }),
            );
            self.around(statement, Vec::new(), vec![Step::Catch(catch)]);
        } else if (is_kept || is_in_macro) && !is_inert && self.can_keep(init) {
            let hold = self.hold_beside(statement);
            let site = self.keep_with(init, hold, keeps_none);
            new.none = keeps_none.then(|| self.keep_none(statement, site));
            self.flag(site, Flags::NAMED);
            if !is_kept {
                self.site(site).numbering = Numbering::Later;
            }
            (new.keeper, new.own_hold) = (Some(site), Some(hold));
            new.tracked = Some(Tracked {
                content: Content::Result,
                held: Held::variable(hold),
            });
        } else {
            let derived = self.derived(init, |this| match keeps_none {
                true => new.none = Some(this.optional_local(statement, init)),
                false => this.place(init, Use::Move),
            });
            let is_place = shape::is_place(init)
                && !matches!(init, Expr::Macro(_))
                && !shape::is_constant(init);
            new.made = (!is_place).then(|| self.derivation(init, None, first_inner));
            if let Some(Source {
                variable: Some(from),
                flags,
                ..
            }) = derived
            {
                new.made = Some(flags.without(Flags::CONVERTED));
                let from = &mut self.scope.variables[from];
                // What becomes of the new variable is not followed back to the old one.
                from.escapes |= !is_inert;
                from.is_relied_on = true;
                new.is_tainted =
                    from.is_mutable || from.is_tainted || flags.has(Flags::MAYBE_OLDER);
                new.tracked = from
                    .tracked
                    .clone()
                    .filter(|_| !is_test(init))
                    .map(|tracked| Tracked {
                        content: if flags.has(Flags::CONVERTED) {
                            Content::Derived
                        } else {
                            tracked.content
                        },
                        ..tracked
                    });
            }
        }
        // With no declared type to coerce to, the variable can never be any other closure.
        let body = Some(self.body_of(init))
            .filter(|&body| body != 0 && annotation.is_none() && shape::as_name(init).is_none());
        let variable = self.declare(name);
        (
            variable.tracked,
            variable.keeper,
            variable.own_hold,
            variable.is_tainted,
        ) = (new.tracked, new.keeper, new.own_hold, new.is_tainted);
        (variable.body, variable.made, variable.none) = (body, new.made, new.none);
        variable.note_value(init);
        annotation.inspect(|ty| variable.note_type(ty));
    }

    /// A hold for the variable that `statement` declares. One in the prelude costs every call of the
    /// function something, but each `let` nests a scope in the compiler.
    fn hold_beside(&mut self, statement: &Stmt) -> usize {
        if self.scope.mark() > MOST_NESTED_VARIABLES {
            return self.new_hold();
        }
        let hold = self.new_local();
        self.around(statement, vec![Step::Hold(hold)], Vec::new());
        hold
    }

    /// The handler that `let name = result.unwrap_err()` is.
    fn extraction(&mut self, name: &PatIdent, result: &Expr) -> (Catch, Held) {
        // A variable may be a guard that the call does not move.
        let source = if shape::as_name(result).is_some() {
            self.variable_source(result)
        } else {
            let hold = self.new_hold();
            let kept = self.keep(result, hold);
            self.site(kept).numbering = Numbering::None;
            Source::held(&Held::variable(hold))
        };
        let (site, hold) = (
            self.add_site(
                shape::start(shape::inside(result)),
                Action::Catch,
                0,
                &source,
            ),
            self.new_local(),
        );
        self.flag(site, Flags::NAMED);
        let catch = Catch {
            ended: None,
            event: source.event(site),
            frame: self.filters(),
            matched: None,
            error: (!self.body.setup.is_async).then(|| name.ident.clone()),
            hold,

            when: When::Always,
        };
        (catch, Held::variable(hold))
    }

    /// Whether `expr` is a variable that is taken for a `Result` only because of a macro.
    fn is_kept_for_macro(&self, expr: &Expr) -> bool {
        let keeper = self
            .scope
            .named_by(expr)
            .and_then(|id| self.scope.variables[id].keeper);
        keeper
            .map(|site| &self.plan.table.sites[site])
            .is_some_and(|site| {
                site.row.flags.has(Flags::NAMED) && site.numbering != self.numbering
            })
    }

    /// Whether a variable of this name is later used as a `Result`.
    fn is_kept(&self, name: &Ident) -> bool {
        let (name, survey) = (name.to_string(), &self.body.survey);
        survey.results.contains(&name) || self.body.can_fail() && survey.yielded.contains(&name)
    }

    /// Whether `expr` may be a `Result`, and passing it through a hook shortens no temporary's life.
    pub(super) fn can_keep(&self, expr: &Expr) -> bool {
        let (mut can_keep, branches) = (true, shape::branches(shape::peel(expr)));
        shape::for_each_leaf(expr, &mut |leaf| {
            can_keep &= match leaf {
                _ if shape::diverges(leaf) => branches,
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
                _ => match self.scope.named_by(leaf) {
                    // A hook would move a reference that a branch only reborrows.
                    Some(id) => {
                        self.tracked(id).is_some()
                            || branches && self.scope.variables[id].holding != Holding::Reference
                    }
                    None => branches && shape::as_name(leaf).is_some(),
                },
            };
        });
        can_keep
    }

    /// Has `hold` get the history of the error in `expr`. Returns the site.
    pub(super) fn keep(&mut self, expr: &Expr, hold: usize) -> usize {
        self.keep_with(expr, hold, false)
    }

    fn keep_with(&mut self, expr: &Expr, hold: usize, sees_none: bool) -> usize {
        let expr = shape::inside(expr);
        let source = self.source(expr);
        let site = self.add_site(shape::start(expr), Action::Keep, 0, &source);
        if sees_none {
            self.hook_operand(
                expr,
                Hook::Optional(source.event(site), Frame::default(), source.arguments),
            );
        }
        let hook = self.keeping(source.event(site), hold);
        self.hook_operand(expr, hook);
        self.set_up(expr, source);
        site
    }

    pub(super) fn assignment(&mut self, assignment: &ExprAssign) {
        if matches!(*assignment.left, Expr::Infer(_)) {
            return self.discard_any(&assignment.right);
        }
        let target = self.scope.named_by(&assignment.left).filter(|_| {
            self.is_kept_result(&assignment.left) && !shape::diverges(&assignment.right)
        });
        match target.and_then(|id| self.scope.variables[id].own_hold) {
            Some(hold) => _ = self.keep(&assignment.right, hold),
            None => {
                self.argument(&assignment.right);
                self.assignee(&assignment.left);
            }
        }
    }

    fn assignee(&mut self, expr: &Expr) {
        match expr {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.assignee(part)),
            Expr::Array(array) => array.elems.iter().for_each(|part| self.assignee(part)),
            Expr::Call(call) => call.args.iter().for_each(|part| self.assignee(part)),
            Expr::Struct(literal) => literal
                .fields
                .iter()
                .for_each(|field| self.assignee(&field.expr)),
            _ => self.place(expr, Use::Write),
        }
    }
}

impl Variable {
    fn note_value(&mut self, init: &Expr) {
        let init = shape::peel(init);
        self.counts_as_new = codes::counts_as_new(init);
        let made = if let Expr::Try(question) = init {
            &question.expr
        } else {
            init
        };
        let builds = |name: String| {
            ["new", "default", "from", "with", "open", "create"]
                .contains(&name.split('_').next().unwrap_or_default())
        };
        self.holding = match made {
            Expr::Reference(_) => Holding::Reference,
            Expr::Struct(_) | Expr::Closure(_) => Holding::Value,
            unit if super::callee::is_unit(unit) => Holding::Value,
            Expr::Call(call)
                if shape::is_constructor(call) || shape::called_name(call).is_some_and(builds) =>
            {
                Holding::Value
            }
            _ => Holding::Unknown,
        };
        self.is_borrowed |= self.holding == Holding::Reference;
        self.is_stream |= opens_stream(init);
    }
}

/// Whether `value` is like `io::stderr().lock()` or `BufWriter::new(File::create(path)?)`.
fn opens_stream(value: &Expr) -> bool {
    let names_stream = |path: &syn::Path| {
        let mut names = path.segments.iter();
        names.any(|name| known::is_stream_name(&name.ident.to_string()))
    };
    match shape::peel(value) {
        Expr::Path(named) => names_stream(&named.path),
        Expr::Call(call) => opens_stream(&call.func) || call.args.iter().any(opens_stream),
        Expr::MethodCall(call) => opens_stream(&call.receiver),
        Expr::Reference(reference) => opens_stream(&reference.expr),
        Expr::Try(question) => opens_stream(&question.expr),
        _ => false,
    }
}

/// Whether the value plainly is a `bool`, which keeps nothing of an error.
fn is_test(value: &Expr) -> bool {
    match shape::peel(value) {
        Expr::Binary(binary) => matches!(
            binary.op,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::And(_) | BinOp::Or(_)
        ),
        Expr::MethodCall(call) => call.method.to_string().starts_with("is_"),
        Expr::Macro(call) => known::macro_name(&call.mac) == "matches",
        _ => false,
    }
}

/// Whether the value plainly is a number or a reference.
fn is_inert(value: &Expr) -> bool {
    let may_be_box = |ty: &Type| {
        // A number may be spelled `c_int` or `DWORD`.
        matches!(shape::peel_type(ty), Type::Path(named) if shape::last_name(&named.path).is_some_and(|name| !shape::is_variable(name) && name.to_string().contains(char::is_lowercase)))
    };
    match shape::peel(value) {
        Expr::Cast(cast) => !may_be_box(&cast.ty),
        Expr::Reference(reference) => shape::is_place(&reference.expr),
        other => matches!(other, Expr::Lit(_) | Expr::Range(_)),
    }
}

/// The `r` in `r.unwrap_err()`, `r.expect_err(..)` or `r.err().unwrap()`, and the last method's arguments.
pub(super) fn extracted_from(expr: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    let result = match (known::kind_of(call), &*call.receiver) {
        (MethodKind::Extracts, result) if call.method != "err" => result,
        (MethodKind::Unwraps, Expr::MethodCall(inner))
            if inner.method == "err" && inner.args.is_empty() =>
        {
            &inner.receiver
        }
        _ => return None,
    };
    Some((result, call.args.iter().collect()))
}

/// Each pattern of `let (a, b) = (x, y)` with its own value, or else the whole with the whole.
pub(super) fn parts<'a>(pattern: &'a Pat, value: &'a Expr) -> Vec<(&'a Pat, &'a Expr)> {
    match (pattern, value) {
        (Pat::Tuple(patterns), Expr::Tuple(values))
            if patterns.elems.len() == values.elems.len() =>
        {
            patterns.elems.iter().zip(&values.elems).collect()
        }
        _ => vec![(pattern, value)],
    }
}
