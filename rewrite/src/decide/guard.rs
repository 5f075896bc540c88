//! Macros that may return an error from their own body, which a guard on the function then sees.
//!
//! ```text
//! ensure!(size > 0, "empty");      __guard.__enter(site, ..); ensure!(size > 0, "empty");
//! Ok(size)                         disarm(Ok(size), &mut __guard)
//! ```

use super::planner::Planner;
use super::scope::Content;
use super::source::Source;
use crate::known::{self, MacroKind};
use crate::plan::{Since, Step};
use crate::table::Numbering;
use crate::{shape, survey};
use smartcatch_protocol::{Flags, Origin};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Macro, Token};

impl Planner<'_> {
    /// Arms the guard with a site for this macro, whose input names the `mentioned` errors.
    pub(super) fn guard(&mut self, call: &Macro, kind: MacroKind, mentioned: &[usize]) {
        let may_raise = matches!(
            kind,
            MacroKind::Unknown | MacroKind::Raises | MacroKind::Logs
        );
        let given = mentioned
            .last()
            .and_then(|&id| Some((id, self.tracked(id)?.clone())));
        self.use_handler(may_raise && mentioned.iter().all(|&id| self.scope.variables[id].is_part));
        let (held, flags) = match &given {
            Some((id, own)) => {
                self.scope.variables[*id].is_relied_on = true;
                let is_error = may_raise && own.content != Content::Result;
                let flags = if is_error {
                    Flags::CONVERTED
                } else {
                    Flags::DOUBTFUL
                };
                (self.since_of(*id).unwrap_or_default(), flags)
            }
            None if may_raise => {
                let handled = match known::macro_name(call) == "ensure" {
                    true => self.conditionally(|this| this.fresh()),
                    false => self.fresh(),
                };
                (handled.since, handled.flags)
            }
            None => (Since::None, Flags::NONE),
        };
        let own = given.as_ref().map(|(_, own)| &own.held.since);
        let made = sole_error(call).map_or(Flags::NONE, |error| {
            self.derivation(&error, own, self.scope.variables.len())
        });
        // Only `bail!` and `ensure!` are known to do nothing but raise what they are given.
        let is_known =
            kind == MacroKind::Raises && !shape::has_exit(&call.tokens) && !survey::may_await(call);
        self.arm(call, held, flags | made | Flags::DOUBTFUL.when(!is_known));
    }

    /// A macro with a log macro's name may be the project's own, and return after all.
    pub(super) fn guard_log(&mut self, call: &Macro) {
        if !survey::is_bare_log(call) || self.context.is_under_command() {
            return self.disarm();
        }
        self.guard_namesake(call);
    }

    /// Arms the guard for a macro that would need none if it were the usual one of its name.
    pub(super) fn guard_namesake(&mut self, call: &Macro) {
        if self.body.has_guard() {
            let site = self.arm(call, Since::None, Flags::DOUBTFUL);
            self.site(site).numbering = Numbering::Last;
        }
    }

    /// Keeps an earlier macro from getting the blame for whatever ends the body next.
    pub(super) fn disarm(&mut self) {
        if self.body.has_guard() {
            self.body.uses_frame = true;
            self.body.arming.push(Step::Disarm);
        }
    }

    fn arm(&mut self, call: &Macro, held: Since, flags: Flags) -> usize {
        let may_await = self.body.setup.is_async && survey::may_await(call);
        let source = Source::new(Origin::Macro).with(flags | Flags::STALE_MARK.when(may_await));
        let site = self.exit_site(call.path.span(), &source);
        self.site(site).row.callee_name = super::expansion::callee_name(call);
        self.body.uses_frame = true;
        self.body.arming.push(Step::Enter {
            site,
            held,
            may_call: flags.has(Flags::DOUBTFUL),
            may_await,
        });
        site
    }
}

/// The only operand of a macro, apart from the condition of `ensure!`, unless that is a message.
fn sole_error(call: &Macro) -> Option<Expr> {
    let conditions = usize::from(known::macro_name(call) == "ensure");
    let operands = call
        .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        .ok()?;
    let is_sole = operands.len() == conditions + 1;
    operands
        .into_iter()
        .last()
        .filter(|error| is_sole && !matches!(error, Expr::Lit(_)))
}
