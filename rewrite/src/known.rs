//! What the rewriter assumes about macros and methods from their names alone.
//!
//! A wrong assumption may cost a hop or a proof. It must not break a build or fake a proof, so the
//! hooks chosen here work on values of any type.

use syn::Macro;
use syn::ext::IdentExt;

/// Whether a function, type or field of this name stands for a standard stream or a file.
pub(crate) fn is_stream_name(name: &str) -> bool {
    matches!(
        name.trim_end_matches("Lock"),
        "stderr" | "stdout" | "Stderr" | "Stdout" | "File" | "OpenOptions"
    )
}

/// What a macro does with its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MacroKind {
    /// Evaluates a list of expressions where it stands.
    Expressions,
    /// The same, and then panics.
    Panics,
    /// The same, among syntax of its own.
    Logs,
    /// Quotes its one condition, unless a message follows.
    Assert,
    Matches,
    Select,
    /// Evaluates its input, but quotes it too.
    Quotes,
    /// Evaluates nothing.
    Inert,
    /// `?` in all but spelling.
    Try,
    /// May return a new error.
    Raises,
    Unknown,
}

pub(crate) fn macro_name(call: &Macro) -> String {
    call.path
        .segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

pub(crate) fn macro_kind(name: &str) -> MacroKind {
    use MacroKind::*;
    match name {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write"
        | "writeln" | "vec" | "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne"
        | "ready" | "pin" | "join" | "try_join" | "anyhow" | "eyre" | "format_err" => Expressions,
        "panic" | "unreachable" | "todo" | "unimplemented" => Panics,
        "trace" | "debug" | "info" | "warn" | "error" | "log" | "event" | "span" | "trace_span"
        | "debug_span" | "info_span" | "warn_span" | "error_span" => Logs,
        "assert" | "debug_assert" => Assert,
        "matches" => Matches,
        "select" | "select_biased" => Select,
        "dbg" | "json" | "addr_of" | "addr_of_mut" | "asm" => Quotes,
        "stringify" | "concat" | "line" | "column" | "file" | "module_path" | "cfg" | "env"
        | "option_env" | "include_str" | "include_bytes" | "compile_error" | "thread_local"
        | "macro_rules" | "offset_of" | "quote" | "quote_spanned" | "parse_quote" => Inert,
        "try" | "tri" => Try,
        "bail" | "ensure" => Raises,
        _ => Unknown,
    }
}

/// Whether the body of a macro of this name is traced. The name of any other says what it does.
pub fn may_trace_body(name: &str) -> bool {
    // A project's own `error!` often returns one.
    matches!(
        macro_kind(name.trim_start_matches("r#")),
        MacroKind::Unknown | MacroKind::Raises
    ) || name == "error"
}

/// Whether a macro of this name may return an error or print one.
pub fn macro_meets_errors(name: &str) -> bool {
    let kind = macro_kind(name.trim_start_matches("r#"));
    matches!(kind, MacroKind::Logs | MacroKind::Try | MacroKind::Raises)
        || kind == MacroKind::Expressions && (name.contains("print") || name.starts_with("write"))
}

/// Whether a method of this name may make, change or end an error.
pub fn is_result_method(name: &str) -> bool {
    use MethodKind::*;
    (0..3).any(|count| !matches!(method_kind(name, count), Passes | Borrows | Other))
}

/// What a method does to the error of a `Result`, if its receiver is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MethodKind {
    /// Leaves it as it is.
    Passes,
    /// Leaves it, and only borrows the `Result`.
    Borrows,
    /// Wraps it in another.
    Wraps,
    /// Gives it to a function whose value is the new error.
    MapsError,
    /// Gives it to a function whose value is the new `Result`.
    OrElse,
    Or,
    /// Leaves it, or else takes the error of its argument.
    And,
    /// Leaves it, or else takes the error of a function.
    AndThen,
    /// Makes an error from an `Option`.
    Raises,
    /// Gives it to a function, and that is its end.
    Handles,
    Discards,
    /// Takes it out of the `Result`.
    Extracts,
    Unwraps,
    Other,
}

pub(crate) fn method_kind(name: &str, argument_count: usize) -> MethodKind {
    use MethodKind::*;
    match (name, argument_count) {
        ("map" | "inspect", 1) | ("copied" | "cloned", 0) => Passes,
        ("as_ref" | "as_deref" | "clone", 0) => Borrows,
        (
            "context" | "with_context" | "wrap_err" | "wrap_err_with" | "chain_err"
            | "change_context" | "attach" | "attach_printable" | "whatever_context",
            1,
        )
        | ("into_diagnostic" | "err_into", 0) => Wraps,
        ("map_err" | "inspect_err", 1) => MapsError,
        ("or_else", 1) => OrElse,
        ("or", 1) => Or,
        ("and", 1) => And,
        ("and_then", 1) => AndThen,
        ("ok_or" | "ok_or_else", 1) => Raises,
        ("unwrap_or_else" | "is_err_and", 1) | ("map_or_else", 2) => Handles,
        ("ok" | "is_ok" | "is_err" | "unwrap_or_default", 0)
        | ("unwrap_or" | "is_ok_and", 1)
        | ("map_or", 2) => Discards,
        ("err" | "unwrap_err", 0) | ("expect_err", 1) => Extracts,
        ("unwrap", 0) | ("expect", 1) => Unwraps,
        _ => Other,
    }
}

pub(crate) fn kind_of(call: &syn::ExprMethodCall) -> MethodKind {
    method_kind(&call.method.to_string(), call.args.len())
}

/// The methods of iterators that hand on the error of the function that they are given last.
pub(crate) fn forwards_error(name: &str) -> bool {
    matches!(name, "try_fold" | "try_rfold" | "try_for_each")
}

/// The methods of iterators that give the first error among their items.
pub(crate) fn consumes_items(name: &str) -> bool {
    matches!(name, "collect" | "sum" | "product" | "next")
}

/// Methods and functions that neither look an error up nor end the process, and are quick.
pub(crate) fn is_harmless(name: &str) -> bool {
    matches!(
        name,
        "new"
            | "from"
            | "into"
            | "other"
            | "custom"
            | "to_string"
            | "to_owned"
            | "clone"
            | "kind"
            | "display"
            | "len"
            | "push"
            | "default"
    )
}

/// Methods that by convention return no `Result`.
pub(crate) fn returns_no_result(name: &str) -> bool {
    [
        "is_",
        "has_",
        "checked_",
        "wrapping_",
        "saturating_",
        "to_ascii_",
        "trim",
    ]
    .iter()
    .any(|start| name.starts_with(start))
        || is_query(name)
        || matches!(
            name,
            "to_string"
                | "to_owned"
                | "to_vec"
                | "to_lowercase"
                | "to_uppercase"
                | "as_str"
                | "as_bytes"
                | "iter"
                | "iter_mut"
                | "into_iter"
                | "chars"
                | "contains_key"
                | "starts_with"
                | "ends_with"
                | "cmp"
                | "partial_cmp"
                | "eq"
                | "ok"
                | "strip_prefix"
                | "strip_suffix"
        )
}

/// Methods that cannot fail on std's collections and iterators, but may on a project's own store.
pub(crate) fn is_query(name: &str) -> bool {
    matches!(
        name,
        "len"
            | "contains"
            | "any"
            | "all"
            | "count"
            | "min"
            | "max"
            | "first"
            | "last"
            | "position"
    )
}

/// Types that are no `Result` and hold none that the runtime would look at.
pub(crate) fn is_plain_type(name: &str) -> bool {
    is_primitive(name)
        || matches!(
            name,
            "String"
                | "Vec"
                | "Box"
                | "Rc"
                | "Arc"
                | "Pin"
                | "Cow"
                | "PathBuf"
                | "HashMap"
                | "BTreeMap"
                | "HashSet"
                | "Ordering"
                | "Duration"
                | "ExitCode"
                | "ControlFlow"
                | "BoxFuture"
        )
}

pub(crate) fn is_primitive(name: &str) -> bool {
    matches!(name, "bool" | "char" | "f32" | "f64" | "usize" | "isize")
        || name
            .strip_prefix(['i', 'u'])
            .is_some_and(|bits| matches!(bits, "8" | "16" | "32" | "64" | "128"))
}
