//! In a build with values: the arguments of a call, and the text of an error that is about to be lost.
//!
//! ```text
//! open(path)?    { let mut a = Arguments::new(..); passed(question(open(pass(path, &mut a, ..)), ..), a) }?
//! ```

use super::planner::Planner;
use super::scope::Holding;
use super::source::Source;
use crate::plan::{Argument, Dropping, Hook, Step};
use crate::{known, shape};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use smartcatch_protocol::{Role, secrecy, without_logins};
use syn::punctuated::Punctuated;
use syn::{Expr, ExprMethodCall, Macro, Member, Path, Token};

/// An argument's source text is cut after this many characters.
const LONGEST_TEXT: usize = 80;

impl Planner<'_> {
    pub(super) fn has_values(&self) -> bool {
        self.context.values && self.skipped == 0 && !self.body.may_be_constant
    }

    /// Has the operands of a call, which have been read, copied for the event of its site.
    /// Its first `paths` arguments are known to be paths.
    pub(super) fn capture_values(
        &mut self,
        source: &mut Source,
        method: Option<&ExprMethodCall>,
        arguments: &Punctuated<Expr, Token![,]>,
        paths: usize,
    ) {
        if !self.has_values() {
            return;
        }
        let (list, mut looks, edits) = (self.new_local(), Vec::new(), self.counts.edits);
        let receiver = method.map(|call| &*call.receiver);
        match receiver.map(shape::peel) {
            Some(place) if self.may_look_at(place) => {
                let mut label = self.labelled(list, place, false);
                label.may_be_consumed = method.is_some_and(|call| self.may_consume(call));
                looks.push(Step::Look(place.clone(), label))
            }
            Some(value) if self.is_computed(value) => self.pass(list, value, false),
            _ => {}
        }
        for (index, argument) in arguments.iter().enumerate() {
            // A look comes before all operands, so those before it must not change the value or settle its type.
            let may_look_at = |place: &Expr| {
                let root = self.scope.root_of(place);
                let mut earlier = receiver.into_iter().chain(arguments.iter().take(index));
                self.may_look_at(place)
                    && earlier.all(|operand| {
                        let operand = borrowed(operand);
                        (shape::is_place(operand) || matches!(operand, Expr::Lit(_)))
                            && self.scope.named_by(operand) != root
                    })
            };
            // In `f(v, v.len())`, a `&mut` is reborrowed late, which it would not be as the argument of a hook.
            let mut later = arguments.iter().skip(index + 1);
            match shape::peel(argument) {
                // A hook around it would see only the `dyn Read` that it is coerced to.
                Expr::Reference(lent) if lent.mutability.is_some() && lent.attrs.is_empty() => {
                    looks.extend(may_look_at(&lent.expr).then(|| self.lent(list, &lent.expr)))
                }
                _ if !argument_may_be_shown(argument) => {}
                place if !later.any(|later| may_use(later, place)) => {
                    self.pass(list, place, index < paths)
                }
                place if may_look_at(place) => looks.push(Step::Look(
                    place.clone(),
                    self.labelled(list, place, index < paths),
                )),
                _ => {}
            }
        }
        if self.counts.edits > edits || !looks.is_empty() {
            source.arguments = Some(list);
            source.setup.push(Step::Arguments(list));
            source.setup.extend(looks);
        }
    }

    /// Has the file that `write!` or `writeln!` is given named, if it is a variable that may be one.
    pub(super) fn capture_destination(&mut self, source: &mut Source, call: &Macro) {
        let mut tokens = call.tokens.clone().into_iter();
        if let Some(TokenTree::Ident(name)) = tokens.next()
            && shape::is_punct(tokens.next().as_ref(), ',')
            && matches!(&*known::macro_name(call), "write" | "writeln")
            && self.has_values()
            && (self.scope.find(&name)).is_some_and(|id| self.scope.variables[id].is_stream)
            && let place = syn::parse_quote!(#name)
            && self.may_look_at(&place)
        {
            let list = self.new_local();
            source.arguments = Some(list);
            source
                .setup
                .extend([Step::Arguments(list), self.lent(list, &place)]);
        }
    }

    /// Whether `place` can be read before the call. For a field, the generated code asks the compiler
    /// whether that would run a `Deref` of the user's. The question names what the field is in, and so
    /// would make a closure capture more, unless that is `Self`.
    fn may_look_at(&self, place: &Expr) -> bool {
        let (base, fields) = shape::split_fields(place);
        let is_self = shape::as_name(base).is_some_and(|name| name == "self");
        self.scope.named_by(base).is_some_and(|id| {
            let is_reachable = match fields.len() {
                0 => !is_self,
                1 if is_self => true,
                _ => self.scope.variables[id].level == self.level,
            };
            is_reachable && self.may_borrow(id) && self.may_name(id)
        })
    }

    /// Whether a method may close its receiver, if that is a file. The file's path is then asked for
    /// before the call, which a loop of small reads or writes must not pay for.
    fn may_consume(&self, call: &ExprMethodCall) -> bool {
        let (name, root) = (call.method.to_string(), self.scope.root_of(&call.receiver));
        let is_transfer = ["read", "write", "fill_buf"]
            .iter()
            .any(|verb| name.starts_with(verb));
        root.map(|id| &self.scope.variables[id])
            .is_some_and(|root| {
                let is_repeated = self.body.is_in_loop() || root.level != self.level;
                root.holding != Holding::Reference && !(is_repeated && is_transfer)
            })
    }

    /// A look at what the call is going to write to, which is of interest only if it is a file.
    fn lent(&self, list: usize, place: &Expr) -> Step {
        let mut label = self.labelled(list, place, false);
        label.role = match label.role {
            Role::Listed => Role::Listed,
            _ => Role::Lent,
        };
        Step::Look(place.clone(), label)
    }

    fn pass(&mut self, list: usize, value: &Expr, is_path: bool) {
        self.hook_operand(value, Hook::Pass(self.labelled(list, value, is_path)));
    }

    fn labelled(&self, list: usize, value: &Expr, is_path: bool) -> Argument {
        let text = spelled(builder_of_command(value).unwrap_or(value).to_token_stream());
        let mut text = without_logins(&text);
        let names = || text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');

        let own = last_name(value).map(|name| self.role_of(&name));
        let role = if names().any(|name| self.is_listed(name)) {
            Role::Listed
        } else if is_path || own == Some(Role::Path) {
            Role::Path
        } else if own == Some(Role::Secret) || names().any(|name| self.is_secret(name)) {
            Role::Secret
        } else if own == Some(Role::Token) || names().any(|name| secrecy(name) == Role::Token) {
            Role::Token
        } else {
            Role::Plain
        };
        if let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT) {
            text.replace_range(end.., "...");
        }
        Argument {
            arguments: list,
            text,
            role,
            may_be_consumed: false,
        }
    }

    /// Has the text of the error in `expr` noted at the event of `site`, which `expr` has just appended.
    pub(super) fn note_text(
        &mut self,
        expr: &Expr,
        source: &mut Source,
        site: usize,
        variant: Option<Path>,
    ) {
        let matcher = self.new_local();
        source.setup.push(Step::Matcher(matcher));
        self.hook_operand(
            expr,
            Hook::Dropping(Dropping {
                site,
                matcher,
                variant,
            }),
        );
    }
}

fn borrowed(operand: &Expr) -> &Expr {
    match shape::peel(operand) {
        Expr::Reference(reference) => borrowed(&reference.expr),
        other => other,
    }
}

/// Whether `code` may use `place`, a part of it or what it is a part of.
fn may_use(code: &Expr, place: &Expr) -> bool {
    let Some(root) = shape::place_root(place) else {
        return false;
    };
    let ((base, fields), tokens) = (shape::split_fields(place), code.to_token_stream());
    // Before the 2021 edition, a closure or an async block captures a whole variable.
    let may_capture = shape::has_word(&tokens, &["async"])
        || shape::any_token(&tokens, &mut |_, token, _| {
            shape::is_punct(Some(token), '|')
        });
    let is_other_field = |mut after: &[TokenTree]| {
        for field in &fields {
            let [dot, name, rest @ ..] = after else { break };
            let is_call = matches!(rest, [TokenTree::Group(input), ..] if input.delimiter() == Delimiter::Parenthesis)
                || shape::is_punct(rest.first(), ':');
            if !shape::is_punct(Some(dot), '.') || shape::is_punct(Some(name), '.') || is_call {
                break;
            } else if name.to_string() != field.to_token_stream().to_string() {
                return !may_capture && shape::as_name(base).is_some();
            }
            after = rest;
        }
        false
    };
    shape::any_token(&tokens, &mut |before, token, after| match token {
        TokenTree::Ident(name) => {
            name == root && !shape::is_punct(before, '.') && !is_other_field(after)
        }
        TokenTree::Literal(text) => {
            shape::placeholders(&text.to_string()).contains(&root.to_string())
        }
        _ => false,
    })
}

/// How many of a function's first arguments are paths, if it is a file operation.
pub(super) fn paths_of_function(function: &Expr) -> usize {
    let Expr::Path(function) = function else {
        return 0;
    };
    let mut names = function.path.segments.iter().rev();
    let mut next = || names.next().map(|name| name.ident.to_string());
    let (name, owner) = (next().unwrap_or_default(), next().unwrap_or_default());
    match (&*owner, &*name) {
        ("fs" | "fs_err", "copy" | "rename" | "hard_link" | "symlink") => 2,
        ("fs" | "fs_err" | "File", _) | ("env", "set_current_dir") => 1,
        // These are often imported.
        ("", "read_to_string" | "canonicalize" | "remove_file") => 1,
        ("", _) => name.trim_end_matches("_all").ends_with("_dir").into(),
        _ => 0,
    }
}

/// The same for a method.
pub(super) fn paths_of_method(call: &ExprMethodCall) -> usize {
    let has_options = || {
        shape::has_word(
            &call.receiver.to_token_stream(),
            &["OpenOptions", "options"],
        )
    };
    (call.method == "open" && has_options()).into()
}

/// The variable or field that `value` is, or is a view or a copy of.
pub(super) fn last_name(value: &Expr) -> Option<String> {
    match shape::peel(value) {
        Expr::Reference(reference) => last_name(&reference.expr),
        Expr::Path(path) => shape::last_name(&path.path).map(ToString::to_string),
        Expr::Field(field) => match &field.member {
            Member::Named(name) => Some(name.to_string()),
            Member::Unnamed(_) => None,
        },
        Expr::MethodCall(call) if call.args.is_empty() => {
            let name = call.method.to_string();
            match name.starts_with("as_")
                || name.starts_with("to_")
                || name == "clone"
                || name == "into"
            {
                true => last_name(&call.receiver),
                false => Some(name),
            }
        }
        _ => None,
    }
}

/// The `Command::new(..)` that a chain of methods starts with. It names the program, which is all that is shown.
fn builder_of_command(value: &Expr) -> Option<&Expr> {
    match value {
        Expr::MethodCall(call)
            if !["output", "status", "spawn"]
                .iter()
                .any(|runs| call.method == runs) =>
        {
            builder_of_command(&call.receiver)
        }
        Expr::Call(call) if shape::has_word(&call.func.to_token_stream(), &["Command"]) => {
            Some(value)
        }
        _ => None,
    }
}

/// Whether the value may have a type that reports show, and its source does not show it already.
fn argument_may_be_shown(argument: &Expr) -> bool {
    match shape::peel(argument) {
        _ if !shape::attributes(argument).is_empty() || shape::diverges(argument) => false,
        Expr::Reference(reference) => {
            reference.mutability.is_none() && argument_may_be_shown(&reference.expr)
        }
        Expr::Path(path) => path.path.segments.last().is_some_and(|last| {
            let name = last.ident.to_string();
            let is_local =
                path.path.segments.len() == 1 && shape::is_variable(&last.ident) && name != "self";
            is_local || !name.contains(char::is_lowercase)
        }),
        Expr::Call(call) if shape::is_constructor(call) => {
            shape::is_variant(argument, shape::Variant::Wrapper)
                && argument_may_be_shown(&call.args[0])
        }
        Expr::Macro(call) => call.mac.path.is_ident("format"),
        // It may be a host and a port.
        Expr::Tuple(pair) if pair.elems.len() == 2 => {
            let parts = || {
                pair.elems
                    .iter()
                    .filter(|part| !matches!(part, Expr::Lit(_)))
            };
            parts().count() > 0 && parts().all(argument_may_be_shown)
        }
        Expr::Unary(unary) => argument_may_be_shown(&unary.expr),
        Expr::Binary(binary) => {
            argument_may_be_shown(&binary.left) || argument_may_be_shown(&binary.right)
        }
        other => matches!(
            other,
            Expr::Call(_)
                | Expr::MethodCall(_)
                | Expr::Field(_)
                | Expr::Index(_)
                | Expr::Cast(_)
                | Expr::Try(_)
                | Expr::Await(_)
        ),
    }
}

/// The tokens as rustfmt would write them on one line, as far as that is easy.
fn spelled(tokens: TokenStream) -> String {
    let (mut text, mut follows_operand, mut is_in_operator) = (String::new(), false, false);
    let is_generic = tokens.to_string().replace(' ', "").contains("::<");
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_word = matches!(&token, TokenTree::Ident(_) | TokenTree::Literal(_));
        match &token {
            TokenTree::Group(group) => {
                let inner = spelled(group.stream());
                text += &match group.delimiter() {
                    Delimiter::Parenthesis => format!("({inner})"),
                    Delimiter::Bracket => format!("[{inner}]"),
                    Delimiter::Brace => format!(" {{ {inner} }}"),
                    Delimiter::None => inner,
                };
            }
            TokenTree::Punct(punct) => {
                let sign = punct.as_char();
                let is_operator = is_in_operator
                    || follows_operand
                        && ("+-*/%=&|^".contains(sign) || !is_generic && "<>".contains(sign));
                let goes_on = punct.spacing() == Spacing::Joint
                    && matches!(tokens.peek(), Some(TokenTree::Punct(next)) if [sign, '='].contains(&next.as_char()));
                text.extend(
                    (is_operator && !is_in_operator)
                        .then_some(' ')
                        .into_iter()
                        .chain([sign]),
                );
                text.extend(
                    (is_operator && !goes_on || sign == ',' && tokens.peek().is_some())
                        .then_some(' '),
                );
                is_in_operator = is_operator && goes_on;
            }
            word => text += &format!("{}{word}", if follows_operand { " " } else { "" }),
        }
        follows_operand =
            is_word || matches!(token, TokenTree::Group(_)) || shape::is_punct(Some(&token), '?');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_are_spelled_as_they_were_written() {
        for text in [
            "&self.path",
            "dir.join(&name)",
            "n as u8",
            "a + 1 >= -b",
            "&bytes[1..]",
            "x.parse::<u8>()?",
            "format!(\"{a}\", b)",
        ] {
            assert_eq!(super::spelled(text.parse().unwrap()), text);
        }
    }
}
