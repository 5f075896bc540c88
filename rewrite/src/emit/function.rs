//! What goes around a whole body: the table of sites and, for `main` and tests, the final report.

use super::build;
use crate::table::Located;
use crate::{hygiene, shape};
use proc_macro2::Literal;
use quote::quote;
use smartcatch_protocol::Row;
use syn::{Block, Expr, Path, Stmt, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Main,
    /// It is the program's entry only if it is at the root of its crate.
    CalledMain,
    Test,
}

pub(crate) fn declare_table(block: &mut Block, table: &Located, name: &str, runtime: &Path) {
    let files = table.files.join("\n");
    let rows: Vec<u8> = table
        .rows
        .iter()
        .flat_map(|row| row.pack().0)
        .flatten()
        .collect();
    let (bytes, rows) = (
        Literal::usize_unsuffixed(rows.len()),
        Literal::byte_string(&rows),
    );
    let is_too_long = table
        .rows
        .iter()
        .any(|row| row.ordinal >= Row::LAST_ORDINAL);
    let refusal = is_too_long.then(|| {
        quote!(::core::compile_error!("smartcatch cannot trace a function with this many sites; split it up, or mark it `skip`");)
    });
    let declarations = quote! {
        use #runtime::__private as __sc;
        enum __Here {}
        static __SMARTCATCH: __sc::Table<#bytes> = unsafe { __sc::Table::new::<__Here>(&(__sc::module_path!(), #files), #name, #rows) };
        const __SITES: __sc::Sites = &__sc::Rows::of(&__SMARTCATCH);
        #refusal
    };
    build::prepend_to_block(block, vec![declarations]);
}

pub(crate) fn begin_entry(block: &mut Block, entry: Entry) {
    let (guard, is_sure) = (hygiene::local("__entry"), entry == Entry::Main);
    let value = match entry {
        Entry::Test => quote!(test(__SITES)),
        _ => quote!(main(__SITES, #is_sure, __sc::cfg!(test))),
    };
    build::prepend_to_block(block, vec![quote!(let mut #guard = __sc::Entry::#value;)]);
}

/// Shows the body's value to the guard of [`begin_entry`]. With no parameters, moving the body
/// into a closure changes nothing that it can observe.
pub(crate) fn finish_entry(block: &mut Block, output: Option<&Type>, is_async: bool) {
    let output = output.filter(|output| !shape::is_opaque(output));
    let is_result = matches!(output, Some(Type::Path(named)) if shape::last_name(&named.path).is_some_and(|name| name == "Result"));
    let has_code = shape::has_word(&quote!(#output), &["ExitCode"]);
    let finish = if is_result && has_code {
        quote!(__finish_result)
    } else {
        quote!(__finish)
    };
    let value = if is_async {
        let typed = output.map(|output| quote!(if false { return __sc::never::<#output>(); }));
        quote!(async { #typed #block }.await)
    } else {
        let typed = output.map(|output| quote!(-> #output));
        quote!((|| #typed #block)())
    };
    let guard = hygiene::local("__entry");
    *block = Block {
        brace_token: Default::default(),
        stmts: vec![Stmt::Expr(
            Expr::Verbatim(quote!(#guard.#finish(#value))),
            None,
        )],
    };
}
