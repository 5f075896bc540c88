//! Finds the function in which a program starts: the root's `main`, wherever a `use` got it from.

use std::collections::BTreeSet;

use syn::UseTree;

use super::modules::Crate;

type ItemPath = Vec<String>;

/// One name, or one glob, that a `use` brings into a module.
struct Import {
    module: ItemPath,
    name: Option<String>,
    path: ItemPath,
}

struct Names {
    /// The functions and modules.
    defined: BTreeSet<ItemPath>,
    imports: Vec<Import>,
}

impl Crate {
    /// Sets `is_entry` on that function. Under different `cfg`s there may be several.
    pub fn mark_entry(&mut self) {
        let entries = Names::of(self).look_up(&[], "main", &mut Vec::new());
        for file in &mut self.files {
            for item in &mut file.items {
                let path = [&file.modules, &item.modules, item.function.as_slice()].concat();
                item.is_entry = item.function.is_some() && entries.contains(&path);
            }
        }
    }
}

impl Names {
    fn of(sources: &Crate) -> Self {
        let (mut defined, mut imports) = (BTreeSet::new(), Vec::new());
        let mut define = |path: &[String]| {
            defined.extend((1..=path.len()).map(|length| path[..length].to_vec()));
        };
        for file in &sources.files {
            for item in &file.items {
                define(&[&file.modules, &item.modules, item.function.as_slice()].concat());
            }
            for (inline, tokens) in &file.imports {
                let module = [file.modules.as_slice(), inline].concat();
                define(&module);
                // In edition 2015 a leading `::` is the root, where paths are tried anyway.
                if let Ok(syn::ItemUse { tree, .. }) = syn::parse_str(&format!("use {tokens};")) {
                    flatten(&tree, &module, &[], &mut imports);
                }
            }
        }
        Self { defined, imports }
    }

    /// What `name` may mean in `module`. `open` holds the look-ups under way, against cycles.
    fn look_up(&self, module: &[String], name: &str, open: &mut Vec<ItemPath>) -> Vec<ItemPath> {
        let path = [module, &[name.to_owned()]].concat();
        let mut found = Vec::from_iter(self.defined.get(&path).cloned());
        if open.contains(&path) {
            return found;
        }
        open.push(path);
        let imports = || self.imports.iter().filter(|import| import.module == module);
        let mut is_named = !found.is_empty();
        for import in imports().filter(|import| import.name.as_deref() == Some(name)) {
            is_named = true;
            found.extend(self.follow(import, open));
        }
        // A module called `main` does not hide a function that a glob brings in.
        if !is_named || found.iter().any(|path| self.is_module(path)) && name == "main" {
            for import in imports().filter(|import| import.name.is_none()) {
                for source in self.follow(import, open) {
                    found.extend(self.look_up(&source, name, open));
                }
            }
        }
        open.pop();
        found
    }

    fn is_module(&self, path: &[String]) -> bool {
        let is_inside = |other: &ItemPath| other.len() > path.len() && other.starts_with(path);
        self.defined.iter().any(is_inside)
    }

    /// A path starts in its own module, or in the root in edition 2015.
    fn follow(&self, import: &Import, open: &mut Vec<ItemPath>) -> Vec<ItemPath> {
        let found = self.walk(&import.module, &import.path, open);
        if found.is_empty() && !import.module.is_empty() {
            return self.walk(&[], &import.path, open);
        }
        found
    }

    fn walk(&self, start: &[String], path: &[String], open: &mut Vec<ItemPath>) -> Vec<ItemPath> {
        path.iter().fold(vec![start.to_vec()], |places, segment| {
            let step = |mut place: ItemPath| match segment.as_str() {
                "crate" => vec![Vec::new()],
                "self" => vec![place],
                "super" => Vec::from_iter(place.pop().map(|_| place)),
                name => self.look_up(&place, name, open),
            };
            places.into_iter().flat_map(step).collect()
        })
    }
}

fn flatten(tree: &UseTree, module: &[String], prefix: &[String], imports: &mut Vec<Import>) {
    let then = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
    let (name, path) = match tree {
        UseTree::Path(path) => return flatten(&path.tree, module, &then(&path.ident), imports),
        UseTree::Group(group) => {
            return (group.items.iter()).for_each(|tree| flatten(tree, module, prefix, imports));
        }
        UseTree::Name(name) if name.ident == "self" => (prefix.last().cloned(), prefix.to_vec()),
        UseTree::Name(name) => (Some(name.ident.to_string()), then(&name.ident)),
        UseTree::Rename(rename) => (Some(rename.rename.to_string()), then(&rename.ident)),
        UseTree::Glob(_) => (None, prefix.to_vec()),
    };
    let module = module.to_vec();
    imports.push(Import { module, name, path });
}

#[cfg(test)]
mod tests {
    use super::super::modules::read_crate;

    #[test]
    fn only_the_function_that_the_root_calls_main_is_the_entry() {
        for source in [
            "fn main() { entry } mod a { fn main() {} } impl A { fn main() {} }",
            "const _: () = { fn main() {} }; use library::main; mod a { fn main() {} }",
            "use a::main; mod a { pub fn main() { entry } } mod b { fn main() {} }",
            "use crate::a::{b::start as main, c}; mod a { mod b { fn start() { entry } fn main() {} } }",
            "use a::*; use b::*; mod a { pub use super::b::c::main; use super::*; } mod b { mod c { fn main() { entry } } }",
            "use a::*; fn main() { entry } mod a { fn main() {} }",
            "use a::b as c; use c::main; mod a { mod b { fn main() { entry } } }",
            "use ::main::main; mod main { fn main() { entry } }",
            "use main::*; mod main { fn main() { entry } }",
            "cfg_if! { if #[cfg(a)] { fn main() { entry } } else { use a::main; } } mod a { fn main() { entry } }",
        ] {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().join("main.rs");
            std::fs::write(&root, source).unwrap();
            let mut sources = read_crate(&root, folder.path());
            sources.mark_entry();
            for item in &sources.files[0].items {
                let text = item.tokens.to_string();
                assert_eq!(item.is_entry, text.contains("entry"), "{text} in {source}");
            }
        }
    }
}
