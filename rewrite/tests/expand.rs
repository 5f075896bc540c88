//! The code that the attribute generates, and its answer to input that it cannot take.

use proc_macro2::{Span, TokenStream};
use proptest::prelude::*;
use smartcatch_rewrite::{Host, Position, Rewritten, rewrite};

struct Text;

impl Host for Text {
    fn locate(&self, span: Span) -> Position {
        let start = span.start();
        Position {
            file: "src/lib.rs".to_owned(),
            line: start.line as u32,
            column: start.column as u32 + 1,
        }
    }

    fn line_text(&self, _: Span, _: u32) -> Option<String> {
        None
    }
}

fn rewritten(arguments: &str, item: &str) -> syn::Result<Rewritten> {
    rewrite(arguments.parse().unwrap(), item.parse().unwrap(), &Text)
}

fn expand(arguments: &str, item: &str) -> String {
    prettyplease::unparse(&syn::parse2(rewritten(arguments, item).unwrap().tokens).unwrap())
}

/// The body of a rewritten function, with a line for each site in place of its table.
fn outline(arguments: &str, item: &str) -> String {
    let Rewritten { tokens, sites } = rewritten(arguments, item).unwrap();
    let mut function: syn::ItemFn = syn::parse2(tokens).unwrap();
    function
        .block
        .stmts
        .retain(|statement| !matches!(statement, syn::Stmt::Item(_)));
    let sites = sites.iter().map(|site| {
        format!(
            "// {} at column {}: {}\n",
            site.ordinal, site.position.column, site.kind
        )
    });
    format!(
        "// {item}\n{}{}",
        String::from_iter(sites),
        prettyplease::unparse(&syn::parse_quote!(#function))
    )
}

#[test]
fn each_form_of_site() {
    let values = "values";
    for (name, arguments, item) in [
        (
            "question",
            "",
            "fn f() -> R { let text = read(path)?; Ok(text) }",
        ),
        ("raise", "", "fn f() -> R { Err(Error::Empty) }"),
        (
            "returned_call",
            "",
            "fn f(&self) -> R { self.parser.parse() }",
        ),
        (
            "returned_variable",
            "",
            "fn f() -> R { let r = if a { Err(E) } else { Ok(1) }; r }",
        ),
        ("kept_result", "", "fn f() -> R { let r = g(); h(); r }"),
        (
            "quiet_handler",
            "",
            "fn f() -> R { match g() { Ok(n) => Ok(n), Err(e) => Err(e) } }",
        ),
        (
            "busy_handler",
            "",
            "fn f() -> R { if let Err(e) = g() { undo(); return Err(wrap(e)); } Ok(()) }",
        ),
        ("missing_else", "", "fn f() { if let Ok(n) = g() { h(n) } }"),
        (
            "let_else",
            "",
            "fn f() -> R { let Ok(n) = g() else { return Err(E) }; Ok(n) }",
        ),
        (
            "while_let",
            "",
            "fn f() -> R { while let Some(item) = next() { item?; } Ok(()) }",
        ),
        (
            "for_loop",
            "",
            "fn f() -> R { for item in items() { item?; } Ok(()) }",
        ),
        (
            "tuple",
            "",
            "fn f() -> R { match (g(), h()) { (Err(e), _) | (_, Err(e)) => Err(e), _ => Ok(()) } }",
        ),
        ("discard", "", "fn f() { let _ = g(); }"),
        ("unwrap", "", "fn f() { g().unwrap(); }"),
        (
            "unwrap_err",
            "",
            "fn f() { let e = g().unwrap_err(); trace_of(&e); }",
        ),
        (
            "branches",
            "",
            "fn f() -> R { Ok(if a { g() } else { Err(E) }?) }",
        ),
        ("map_err", "", "fn f() -> R { g().map_err(|e| wrap(e)) }"),
        ("and_then", "", "fn f() -> R { g().and_then(h) }"),
        ("or_else", "", "fn f() -> R { g().or_else(|_| h()) }"),
        ("context", "", "fn f() -> R { g().context(\"g\") }"),
        ("awaited", "", "async fn f() -> R { g().await }"),
        ("try_macro", "", "fn f() -> R { Ok(tri!(g())) }"),
        ("raising_macro", "", "fn f() -> R { ensure!(a, E); Ok(()) }"),
        (
            "logging",
            "",
            "fn f() { if let Err(e) = g() { warn!(\"{e}\"); } }",
        ),
        ("assertion", "", "#[test] fn f() { assert!(g().is_ok()); }"),
        ("main", "", "fn main() { std::process::exit(1) }"),
        ("filter", "filter = Parse::Backtrack", "fn f() -> R { g() }"),
        (
            "arguments",
            values,
            "fn f(path: &Path, token: &str) -> R { path.open(token) }",
        ),
        (
            "dropped_error",
            values,
            "fn f() -> Option<u8> { text.parse().ok() }",
        ),
    ] {
        insta::assert_snapshot!(name, outline(arguments, item), "");
    }
}

#[test]
fn a_function_that_sees_no_error_is_left_alone() {
    let item = "fn total(prices: &[u32]) -> Option<u32> { Some(prices.first()? + prices.len()) }";
    assert_eq!(
        expand("", item),
        prettyplease::unparse(&syn::parse_file(item).unwrap())
    );
}

#[test]
fn only_a_small_generic_function_is_marked_inline() {
    let hints = |item: &str| expand("", item).matches("#[inline").count();
    for small in [
        "fn f<P: Parser>(p: P) -> R { let n = p.parse(1)?; Ok(n + 1) }",
        "fn f(p: impl Parser) -> R { run(p, |a| a + a + a + a + a + a + a + a + a + a + a) }",
        "impl<F> Parser for F { /// Text\n fn parse(&self) -> R { self() } }",
        "trait Parser { fn twice(&self) -> R { self.repeat(2) } }",
    ] {
        assert_eq!(hints(small), 1, "{small}");
    }
    for other in [
        "fn f<'a>(p: &'a P) -> R { p.parse(1) }",
        "fn f<P>(p: P) -> R { reset!(p); p.parse(1) }",
        "fn f<P>(p: P) -> R { run(p, [1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 2, 3, 4, 5, 6, 7, 8, 9]) }",
        "fn f<P>(p: P) -> u8 { p.len() }",
        "async fn f<P>(p: P) -> R { p.parse(1) }",
        "#[cold] fn f<P>(p: P) -> R { p.parse(1) }",
        "#[cfg_attr(x, inline)] fn f<P>(p: P) -> R { p.parse(1) }",
    ] {
        assert_eq!(hints(other), 0, "{other}");
    }
    assert_eq!(
        hints("#[inline(never)] fn f<P>(p: P) -> R { p.parse(1) }"),
        1
    );
}

#[test]
fn a_function_whose_attribute_allows_no_hook_is_left_alone() {
    let sites = |attribute: &str| {
        let item = format!("impl A {{ #[{attribute}] fn f() -> R {{ g() }} }}");
        rewritten("", &item).unwrap().sites.len()
    };
    for attribute in [
        "rustversion::attr(since(1.40), const)",
        "cfg_attr(feature = \"a\", const_fn::const_fn)",
        "no_panic",
        "tailcall::tailcall",
        "unsafe(naked)",
    ] {
        assert_eq!(sites(attribute), 0, "{attribute}");
    }
    assert_eq!(sites("cfg(const_fn)"), 1);
}

#[test]
fn a_body_that_another_attribute_may_move_does_not_name_self() {
    let names_self = |attribute: &str| {
        expand(
            "",
            &format!("impl<T> A<T> {{ #[{attribute}] fn f() -> R {{ g() }} }}"),
        )
        .contains("Self")
    };
    assert!(names_self("inline"));
    assert!(!names_self("unsafe_target_feature(\"avx2\")"));
}

#[test]
fn no_generated_label_hides_another() {
    let code = expand("", "fn f() -> R { g(if a { return h() } else { 0 }) }");
    for label in ["'__value1:", "'__value2:"] {
        assert_eq!(code.matches(label).count(), 1, "{code}");
    }
}

#[test]
fn a_second_mark_changes_nothing() {
    let once = expand("", "mod m { fn f() -> Result<u8, u8> { Ok(g()?) } }");
    assert_eq!(expand("", &once), once);
}

#[test]
fn an_unfinished_item_comes_back_as_it_is() {
    let item = "fn f() -> Result<u8, u8> { let x = ; g()? }";
    assert_eq!(
        rewritten("", item).unwrap().tokens.to_string(),
        item.parse::<TokenStream>().unwrap().to_string()
    );
}

#[test]
fn ordinals_count_a_functions_own_sites_in_source_order() {
    let sites = rewritten(
        "",
        "mod m { impl A { fn f() -> R { g()?; h()?; Ok(()) } fn i() -> R { Err(E) } } }",
    )
    .unwrap()
    .sites;
    let names: Vec<_> = sites
        .iter()
        .map(|site| (&*site.function, site.ordinal, site.kind))
        .collect();
    assert_eq!(
        names,
        [
            ("A::f", 0, "propagate"),
            ("A::f", 1, "propagate"),
            ("A::i", 0, "raise")
        ]
    );
}

#[test]
fn a_handler_that_gives_its_error_to_a_let_has_one_code() {
    let source = "fn f() { let first = match g() { Ok(_) => return, Err(error) => error }; }";
    let sites = rewritten("", source).unwrap().sites;
    let ordinals: Vec<_> = sites.iter().map(|site| (site.kind, site.ordinal)).collect();
    assert_eq!(ordinals, [("catch", 0)]);
}

#[test]
fn later_kinds_of_site_do_not_renumber_the_others() {
    let sites = rewritten(
        "",
        "#[test] fn f() -> R { assert!(g().is_ok()); h()?; Ok(()) }",
    )
    .unwrap()
    .sites;
    let ordinals: Vec<_> = sites.iter().map(|site| (site.kind, site.ordinal)).collect();
    assert_eq!(ordinals, [("discard", 1), ("propagate", 0)]);
}

#[test]
fn absurd_nesting_is_refused() {
    let nested = format!("fn f() -> u8 {{ {}1{} }}", "(".repeat(300), ")".repeat(300));
    let chained = format!("fn f() -> R {{ g(){} }}", ".h()?".repeat(5000));
    let prefixed = |prefix: &str| format!("fn f() -> R {{ {}g()? }}", prefix.repeat(50_000));
    for (item, cause) in [
        (nested, "brackets more than"),
        (chained, "operators in one expression"),
        (prefixed("|a, b| "), "nested closures"),
        (prefixed("move || "), "nested closures"),
        (prefixed("return "), "nested closures"),
    ] {
        assert!(
            rewritten("", &item)
                .err()
                .unwrap()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn a_long_table_of_ranges_is_not_nesting() {
    let ranges = "-9..=-8 | ".repeat(5000);
    let item = format!("fn f(n: i8) -> R {{ match n {{ {ranges} 0 => g(), _ => h() }} }}");
    assert_eq!(rewritten("", &item).unwrap().sites.len(), 2);
}

#[test]
fn many_shallow_closures_are_not_nesting() {
    let statements = "let _ = |a| move |b| a + b; ".repeat(2000);
    let arms = "0 => |a| |b| a, ".repeat(2000);
    let item = format!("fn f() -> R {{ {statements} let _ = match n {{ {arms} }}; g() }}");
    assert_eq!(rewritten("", &item).unwrap().sites.len(), 1);
}

proptest! {
    #[test]
    fn any_arguments_give_code_or_a_message(
        words in prop::collection::vec(prop::sample::select(&["filter", "crate", "=", ",", "|", "e", ":", "&", "E", "::", "(_)", "if", "_", "1", "'a", "..", "move"][..]), 0..12)
    ) {
        match rewritten(&words.join(" "), "fn f() -> R { Err(E) }") {
            Ok(output) => prop_assert!(syn::parse2::<syn::File>(output.tokens).is_ok()),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}

#[test]
fn unknown_syntax_is_left_alone_by_the_attribute_and_refused_under_the_command() {
    let item = "fn f() { let }";
    assert!(rewritten("", item).unwrap().sites.is_empty());
    let refusal = rewritten("crate = __smartcatch", item).err().unwrap();
    assert_eq!(refusal.to_string(), "its syntax is unknown");
}
