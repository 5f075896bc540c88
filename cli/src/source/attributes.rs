//! The attributes that we add to a file.

use anyhow::Result;
use proc_macro2::TokenStream;

use super::items::Item;
use super::text::{Edit, Text, lex};

/// The name under which traced crates see the runtime, and the `cfg` that is set in them.
pub const INJECTED: &str = "__smartcatch";

/// The attribute's arguments that are the same in a whole crate.
#[derive(Default)]
pub struct Arguments {
    /// None of the crate's code is left untraced.
    pub is_whole: bool,
    pub values: bool,
    pub secrets: Vec<String>,
    /// Spelled for that crate.
    pub filters: Vec<String>,
}

impl Item {
    /// The edits that make this item traced.
    pub fn edits(&self, shared: &Arguments) -> Vec<Edit> {
        let mut arguments = self.namesake_arguments();
        arguments.extend(self.is_entry.then_some("__entry,"));
        // An exported macro puts its items into other crates.
        arguments.extend((shared.is_whole && !self.is_exported).then_some("__whole,"));
        arguments.extend(shared.values.then_some("values,"));
        arguments.extend(
            shared
                .secrets
                .iter()
                .map(|name| format!("secret={name:?},")),
        );
        arguments += &format!("crate=::{INJECTED}");
        // An exported macro may be expanded where the filters' paths mean nothing, or without tracing.
        if !self.is_exported {
            arguments.extend(
                shared
                    .filters
                    .iter()
                    .map(|filter| format!(",filter={filter}")),
            );
        }
        let mut attribute = format!("::{INJECTED}::smartcatch({arguments})");
        if self.is_exported {
            attribute = format!("cfg_attr({INJECTED},{attribute})");
        }
        let mut edits = vec![Edit::insert(self.offset, format!("#[{attribute}]"))];
        for module in &self.file_modules {
            // The compiler refuses `mod name;` under an attribute macro, unless a macro hides it.
            let hide = format!(
                "macro_rules! {INJECTED}_keep{{($($t:tt)*)=>{{$($t)*}}}}{INJECTED}_keep!{{"
            );
            edits.extend([
                Edit::insert(module.start, hide),
                Edit::insert(module.end, "}"),
            ]);
        }
        let is_hidden = |edit: &Edit| {
            self.file_modules
                .iter()
                .any(|module| module.contains(&edit.range.start))
        };
        edits.extend(self.skip_edits().filter(|edit| !is_hidden(edit)));
        edits
    }

    /// Each ends with a comma.
    pub fn namesake_arguments(&self) -> String {
        let names = self.namesakes.iter();
        names.map(|name| format!("__namesake={name:?},")).collect()
    }

    /// Why the attribute would hand this item back as it is, if it would.
    pub fn unknown_syntax(&self) -> Option<String> {
        if self.is_template {
            return None;
        }
        let error = smartcatch_rewrite::parse::<syn::Item>(self.tokens.clone()).err()?;
        Some(format!("{error} (line {})", error.span().start().line))
    }

    /// The item as the attribute receives it. Its tokens keep their lines and columns in `text`.
    pub fn as_received(&self, text: &Text) -> Result<TokenStream> {
        if self.skips.is_empty() {
            return Ok(self.tokens.clone());
        }
        let before = &text.content[..self.bytes.start];
        let column = before
            .chars()
            .rev()
            .take_while(|&character| character != '\n')
            .count();
        let padding = "\n".repeat(text.line_of(self.bytes.start) - 1) + &" ".repeat(column);
        let mut edits = vec![Edit {
            range: 0..self.bytes.start,
            text: padding,
        }];
        edits.extend(self.skip_edits());
        edits.push(Edit {
            range: self.bytes.end..text.content.len(),
            text: String::new(),
        });
        lex(&text.edited(edits))
    }

    fn skip_edits(&self) -> impl Iterator<Item = Edit> {
        self.skips
            .iter()
            .map(|&offset| Edit::insert(offset, format!("#[::{INJECTED}::skip]")))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::super::items::outline;
    use super::super::macros::Macros;
    use super::*;

    /// `source` with `@` wherever an attribute goes.
    fn marked(source: &str) -> Result<String> {
        let text = Text::new(source)?;
        let nowhere = Path::new("/nowhere/lib.rs");
        let items = outline(&text, nowhere, nowhere, nowhere, &mut Macros::default()).items;
        let edits = items
            .iter()
            .flat_map(|item| item.edits(&Arguments::default()));
        Ok(text.edited(
            edits
                .map(|edit| Edit {
                    text: "@".to_owned(),
                    ..edit
                })
                .collect(),
        ))
    }

    fn assert_marks(cases: &[&str]) {
        for expected in cases {
            assert_eq!(marked(&expected.replace('@', "")).unwrap(), *expected);
        }
    }

    #[test]
    fn outermost_items_with_code_are_marked() {
        assert_marks(&[
            "@#[inline] pub(crate) const unsafe extern \"C\" fn f() -> impl A { fn g() {} }",
            "@impl<const N: usize> A for B<{ N }> where F: Fn() -> u8 { fn f() {} } @trait T { fn f() {} }",
            "mod m { #![allow(x)] @fn f() {} } const _: () = { @impl A { fn f() {} } };",
            "impl Send for A {} extern \"C\" { fn f(); } type F = fn(u8); struct S { f: fn() }",
            "#[cfg(a)] #[duplicate::duplicate_item(name; [f]; [g])] @#[inline] fn name() {}",
            "@impl A for ! { fn f() {} } @fn g() -> *const ! { h() } @fn h() {}",
            "@fn f() -> m! { a } {} @fn g() -> ! { loop {} }",
        ]);
    }

    #[test]
    fn columns_stay_where_they_can() {
        assert_marks(&[
            "use a;\n@\nfn f() {}@ // f\nfn g() {}",
            "//! Docs.\r\n@// Note.\r\nfn f() {}",
            "//! Docs.\n@fn f() {}",
            "use é;@ /* a\n\n*/ fn f() {}",
            "#!/bin/sh é\n@fn f() {}",
            "@\n/// Docs.\nfn f() {}",
        ]);
    }

    #[test]
    fn macro_bodies_are_marked_but_not_their_matchers() {
        assert_marks(&[
            "macro_rules! m { (fn f() {}) => { @fn f() {} }; }",
            "macro_rules! m { ($(#[$a:meta])* $v:vis $n:ident $b:block) => { @$(#[$a])* $v fn $n() $b @fn g() {} } }",
            "macro_rules! m { ($($t:ty)*) => { $(@impl A for $t { fn f() {} })* @fn g() {} } }",
            "macro_rules! m { () => { impl Iterator<Item = u8> } }",
        ]);
    }

    #[test]
    fn macro_arguments_are_marked_only_if_they_pass_through() {
        assert_marks(&[
            "cfg_if::cfg_if! { if #[cfg(a)] { @fn f() {} } else { @fn f() {} } }",
            "macro_rules! m { ($($i:item)*) => { $(#[cfg(a)] $i)* } } m! { @fn f() {} }",
            "macro_rules! when { (true $($t:tt)*) => { $($t)* } } macro_rules! m { ($on:ident) => { when! { $on fn f() {} @fn g() {} } } }",
            "macro_rules! m { (#[doc = $d:expr] $i:item) => { $i } } m! { #[doc = \"d\"] fn f() {} }",
            "macro_rules! m { ($i:item) => { stringify!($i) } } m! { fn f() {} }",
            "macro_rules! m { ($($t:tt)*) => { other!($($t)*); } } m! { fn f() {} }",
            "unknown! { fn f() {} }",
        ]);
    }

    #[test]
    fn skips_hold() {
        assert_marks(&[
            "// smartcatch: skip\nmod m { fn f() {} } #[smartcatch::skip] mod n { fn f() {} }",
            "// smartcatch: skip\ncfg_if! { fn f() {} }",
            "@impl A {\n@// smartcatch: skip\nfn f() {} }",
            "@fn f() { m! {\n// smartcatch: skip\na()?; } }",
        ]);
    }

    #[test]
    fn code_that_is_left_out_is_noticed() {
        for (source, expected) in [
            ("fn f() { a.skip(1); } #[serde(skip)] struct A;", false),
            ("cfg_if! { impl A for B { fn f() {} } }", false),
            ("// smartcatch: skip\nmod m;", true),
            ("fn f() {\n// smartcatch: skip\na()?; }", true),
            ("fn f() { #[smartcatch::skip] a()?; }", true),
            ("#[cfg_attr(a, ::smartcatch::skip)] fn f() {}", true),
            ("use smartcatch::skip; #[skip] fn f() {}", true),
            ("unknown! { impl A for B { fn f() {} } }", true),
        ] {
            let text = Text::new(source).unwrap();
            let nowhere = Path::new("/nowhere/lib.rs");
            let outline = outline(&text, nowhere, nowhere, nowhere, &mut Macros::default());
            assert_eq!(outline.leaves_out_code, expected, "{source}");
        }
    }

    #[test]
    fn absurd_nesting_is_refused() {
        let source = "(".repeat(100_000) + &")".repeat(100_000);
        assert!(marked(&source).unwrap_err().to_string().contains("nested"));
    }

    const PIECES: &str = r#"fn f\(\) \{\}|fn|impl|trait|mod|pub|a|é|\$|\$a|\$\(\)\*|#|!|#\[a\]|#!\[a\]|\[\]|macro_rules! m|=>|;|,|<|>|\n|\r\n|/// d\n|//! d\n|/\*! d \*/|/\* /\* \n \*/ \*/|// smartcatch: skip\n|/\* smartcatch: skip \*/|"//""#;

    fn soup() -> impl Strategy<Value = String> {
        PIECES.prop_recursive(4, 48, 8, |inner| {
            (prop::collection::vec(inner, 0..8), 0..3_usize).prop_map(|(pieces, kind)| {
                let (open, close) = [("", ""), ("{", "}"), ("(", ")")][kind];
                format!("{open}{}{close}", pieces.join(" "))
            })
        })
    }

    proptest! {
        /// A mark inside a comment, a string or a token would be lost, or would change the rest.
        #[test]
        fn marks_fall_between_tokens(source in soup()) {
            let Ok(plain) = Text::new(&source) else { return Ok(()) };
            let marked = marked(&source).unwrap();
            let squeeze = |text: &Text| text.tokens.to_string().replace(' ', "");
            let tokens = squeeze(&Text::new(&marked).unwrap());
            prop_assert_eq!(tokens.matches('@').count(), marked.matches('@').count());
            prop_assert_eq!(tokens.replace('@', ""), squeeze(&plain));
            prop_assert_eq!(marked.replace('@', ""), source);
        }
    }
}
