//! Finds the rules of `macro_rules!` whose bodies are worth tracing, and prepares them.
//!
//! `{ body }` becomes `{$crate::__smartcatch_rules::rule!{$crate[header]{ body }}}`. That expands to
//! the body as it was, unless a traced function has called the macro (`rewrite/src/offer.rs`).

use std::ops::Range;

use super::level::Level;
use super::macros::{Macros, Rule};
use super::text::{Edit, Text};

/// Makes the prepared rules of all crates look for a traced function (`macros/src/rule.rs`).
pub const TRACES_RULES: &str = "--cfg=__smartcatch_rules";

/// A rule that is to be prepared.
pub struct Body {
    /// Between its brackets.
    pub bytes: Range<usize>,
    header: String,
}

impl Body {
    /// `None` if the `rule` of the macro `name` is to stay as it is.
    pub(super) fn of(name: &str, rule: &Rule, text: &Text, macros: &Macros) -> Option<Self> {
        let bytes = rule.body.bounds.clone();
        let callees = rule.callees();
        let is_wanted = rule.meets_errors()
            || rule.runs_statements()
            || callees.iter().any(|callee| macros.meets_errors(callee));
        // Each expansion of a prepared rule counts several times against the recursion limit.
        let is_recursive = || callees.iter().any(|callee| macros.reaches(callee, name));
        let mut aliases = macros.aliases(name);
        aliases.retain(|name| {
            smartcatch_rewrite::may_trace_body(name)
                || macros.get(name).is_some_and(|own| !own.namesake.is_empty())
        });
        if !is_wanted
            || aliases.is_empty()
            || rule.makes_items()
            || is_recursive()
            || moves_code(text, bytes.end)
        {
            return None;
        }
        let line = text.content[..bytes.start].rsplit('\n').next()?;
        let quoted = |name: &String| format!(" {:?}", name.trim_start_matches("r#"));
        let names = String::from_iter(aliases.iter().map(quoted));
        let namesakes = String::from_iter(macros.namesakes_in(&rule.body).iter().map(quoted));
        Some(Self {
            header: format!("{}{names};{namesakes}", line.chars().count()),
            bytes,
        })
    }

    pub fn edits(&self) -> [Edit; 2] {
        let header = &self.header;
        let call = format!("$crate::__smartcatch_rules::rule!{{$crate[{header}]{{");
        [
            Edit::insert(self.bytes.start, call),
            Edit::insert(self.bytes.end, "}}"),
        ]
    }
}

/// Whether more than the end of the macro follows `offset` on its line. A panic there names its column.
fn moves_code(text: &Text, offset: usize) -> bool {
    let rest = text.content[offset..].lines().next().unwrap_or_default();
    let rest = rest.trim_start_matches([' ', '\t', ';', ')', ']', '}']);
    !rest.is_empty() && !rest.starts_with("//")
}

impl Rule {
    /// Whether the body itself may fail, handle an error or print one.
    pub(super) fn meets_errors(&self) -> bool {
        let mut meets = false;
        self.body.walk(&mut |level, index| {
            let before = index.wrapping_sub(1);
            let is_repetition =
                level.is_punct(index.wrapping_sub(2), '$') && level.group(before).is_some();
            let is_operand = level.group(before).is_some() || level.word(before).is_some();
            let word = level.word(index).unwrap_or_default();
            meets |= level.is_punct(index, '?') && is_operand && !is_repetition
                || ["Ok", "Err", "return"].contains(&&*word)
                || level.is_punct(before, '.') && smartcatch_rewrite::is_result_method(&word)
                || level.is_punct(index + 1, '!') && smartcatch_rewrite::macro_meets_errors(&word);
        });
        meets
    }

    /// Whether the input has statements, which may do all that and can be traced only with the body.
    fn runs_statements(&self) -> bool {
        let mut runs = (self.fragments().values()).any(|kind| kind == "block" || kind == "stmt");
        self.body.walk(&mut |level, index| {
            let block = level
                .group(index)
                .filter(|_| level.is_punct(index.wrapping_sub(1), '|'));
            runs |= block.is_some_and(|block| Level::inside(block).is_punct(0, '$'));
        });
        runs
    }

    /// The functions in a body get the attribute instead.
    fn makes_items(&self) -> bool {
        let mut has_item = self.fragments().values().any(|kind| kind == "item");
        self.body.walk(&mut |level, index| {
            let words = ["fn", "impl", "trait", "mod", "macro_rules"];
            has_item |= words.iter().any(|word| level.is_word(index, word));
        });
        has_item
    }

    /// The macros that the body calls.
    pub(super) fn callees(&self) -> Vec<String> {
        let mut callees = Vec::new();
        self.body
            .walk(&mut |level, index| callees.extend(callee(level, index)));
        callees
    }

    /// Those that are the whole of one of its statements.
    pub(super) fn statements(&self) -> impl Iterator<Item = String> {
        let level = &self.body;
        let ends = |&index: &usize| index + 1 == level.len() || level.is_punct(index + 1, ';');
        (0..level.len())
            .filter(ends)
            .filter_map(|index| callee(level, index))
    }
}

fn callee(level: &Level, index: usize) -> Option<String> {
    level.group(index).and_then(|_| level.macro_name(index))
}

#[cfg(test)]
mod tests {
    use super::super::modules::read_crate;

    #[test]
    fn only_rules_that_meet_errors_are_prepared() {
        // `@` is at the start of each body that is.
        for source in [
            "macro_rules! m { ($e:expr) => {@ $e? };\n ($($e:expr)?) => { $($e)? } }",
            "macro_rules! a { () => {@ if x { b!() } } }\nmacro_rules! b { () => (@ return Err(1) ) }",
            "fn f() {\nmacro_rules! m { ($e:expr) => {@ eprintln!(\"{}\", $e) } } // c\n}",
            "macro_rules! m { () => {@ f().map_err(g) };\n ($a:tt $($b:tt)*) => { $a?; m!($($b)*) } }",
            "macro_rules! a { () => { f()?; b!() } }\nmacro_rules! b { () => { g()?; a!() } }",
            "macro_rules! m { () => { fn f() -> R { g()? } } }",
            "macro_rules! m { () => { macro_rules! n { () => { g()? } }\n} }",
            "macro_rules! m { ($b:block) => {@ loop $b };\n ($($s:tt)*) => {@ run(|| { $($s)* }) } }",
            "macro_rules! m { () => { f()? } } fn f() { panic!() }",
            "macro_rules! tri { ($e:expr) => { $e? } }",
            "macro_rules! m { () => {\n// smartcatch: skip\nf()?; } }",
            "// smartcatch: skip\nmacro_rules! m { () => { f()? } }",
            "stringify! { macro_rules! m { () => { f()? } }\n}",
        ] {
            let folder = tempfile::tempdir().unwrap();
            let (root, mut marked) = (folder.path().join("lib.rs"), source.replace('@', ""));
            std::fs::write(&root, &marked).unwrap();
            for body in read_crate(&root, folder.path()).files[0].rules.iter().rev() {
                marked.insert(body.bytes.start, '@');
            }
            assert_eq!(marked, source);
        }
    }
}
