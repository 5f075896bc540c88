//! `expand`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use syn::{ImplItem, Item, TraitItem, Type};

use super::read::Module;
use crate::source::Edit;

/// Every file after rewriting, or only the items that `query` names.
pub fn expand(modules: &[Module], query: Option<&str>) -> Result<String> {
    let mut seen = BTreeSet::new();
    let mut parts = Vec::new();
    for module in modules {
        let found = match query {
            Some(query) => named_items(
                module,
                &query
                    .trim_start_matches("crate::")
                    .split("::")
                    .collect::<Vec<_>>(),
            )?,
            None => vec![whole_file(module)?],
        };
        // Several crates may share a file.
        parts.extend(found.into_iter().filter(|part| seen.insert(part.clone())));
    }
    if let Some(query) = query {
        ensure!(
            !parts.is_empty(),
            "no traced function, type, trait or module is named `{query}`"
        );
    }
    Ok(parts.join("\n"))
}

fn whole_file(module: &Module) -> Result<String> {
    let mut edits = Vec::new();
    for (index, rewritten) in &module.rewritten {
        let range = module.file.items[*index].bytes.clone();
        let line = module.file.text.content[..range.start]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        let code = prettyplease::unparse(&smartcatch_rewrite::parse(rewritten.tokens.clone())?);
        // Indenting would change a string that spans lines.
        let text = if has_long_string(&code) {
            code
        } else {
            code.trim_end().replace('\n', &format!("\n{indent}"))
        };
        edits.push(Edit { range, text });
    }
    Ok(format!(
        "// {}\n{}",
        module.path,
        module.file.text.edited(edits)
    ))
}

fn has_long_string(code: &str) -> bool {
    let spans_lines = |text: crate::source::Text| {
        text.strings()
            .iter()
            .any(|string| string.value.contains('\n'))
    };
    crate::source::Text::new(code).is_ok_and(spans_lines)
}

fn named_items(module: &Module, query: &[&str]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (index, rewritten) in &module.rewritten {
        let original = &module.file.items[*index];
        let mut file: syn::File = smartcatch_rewrite::parse(rewritten.tokens.clone())?;
        file.items
            .retain_mut(|item| narrow(item, &module.path_of(original), query));
        if !file.items.is_empty() {
            let line = module.file.text.line_of(original.bytes.start);
            found.push(format!(
                "// {}:{line}\n{}",
                module.path,
                prettyplease::unparse(&file)
            ));
        }
    }
    Ok(found)
}

/// Removes the parts of `item` that `query` does not name, and tells whether any are left.
fn narrow(item: &mut Item, module: &[String], query: &[&str]) -> bool {
    let matches = |names: &[&syn::Ident]| {
        let path: Vec<String> = module
            .iter()
            .cloned()
            .chain(names.iter().map(ToString::to_string))
            .collect();
        path.windows(query.len()).any(|window| window == query)
    };
    match item {
        Item::Fn(function) => matches(&[&function.sig.ident]),
        Item::Trait(item) => {
            let owner = &item.ident;
            item.items.retain(|member| matches(&[owner]) || matches!(member, TraitItem::Fn(method) if matches(&[owner, &method.sig.ident])));
            !item.items.is_empty()
        }
        Item::Impl(item) => {
            let owner = type_name(&item.self_ty);
            item.items.retain(|member| {
                let method = if let ImplItem::Fn(method) = member {
                    Some(&method.sig.ident)
                } else {
                    None
                };
                matches(&owner.into_iter().chain(method).collect::<Vec<_>>())
            });
            !item.items.is_empty()
        }
        _ => false,
    }
}

fn type_name(ty: &Type) -> Option<&syn::Ident> {
    match ty {
        Type::Path(path) => path.path.segments.last().map(|segment| &segment.ident),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}
