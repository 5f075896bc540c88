//! Finds the outermost functions, impls and traits in one file, and the files that it declares.

use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::level::Level;
use super::macros::{Fragments, Macros, Rule};
use super::skip::{self, Skip};
use super::text::Text;

const QUALIFIERS: &[&str] = &[
    "async", "auto", "const", "default", "extern", "pub", "safe", "unsafe",
];

/// An item that gets the attribute.
pub struct Item {
    /// Where the attribute goes.
    pub offset: usize,
    pub bytes: Range<usize>,
    pub tokens: TokenStream,
    /// The inline modules around it, outermost first.
    pub modules: Vec<String>,
    /// It is part of a `macro_rules!` body.
    pub is_template: bool,
    /// Where `skip` attributes go inside it.
    pub skips: Vec<usize>,
}

/// A file that this one brings into the crate, if it exists.
pub struct Child {
    pub path: PathBuf,
    /// Where that file's own modules are.
    pub folder: PathBuf,
    /// Its module, counted from this file's.
    pub modules: Vec<String>,
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    pub children: Vec<Child>,
    /// Lines with a `// smartcatch:` comment that has no effect.
    pub stray_comments: Vec<usize>,
}

#[derive(Clone)]
struct Place {
    modules: Vec<String>,
    /// Where `mod name;` looks.
    folder: PathBuf,
    /// Where `#[path]` starts.
    path_base: PathBuf,
    /// Inside a `macro_rules!` body.
    fragments: Option<Fragments>,
    /// False among the arguments of a macro that might not accept an attribute.
    may_mark: bool,
}

/// `folder` holds the file's modules, and `package` its Cargo.toml.
pub fn outline(
    text: &Text,
    path: &Path,
    folder: &Path,
    package: &Path,
    macros: &mut Macros,
) -> Outline {
    let (skips, stray_comments) = skip::find(text);
    let file_folder = path.parent().unwrap_or(path);
    let mut scanner = Scanner {
        text,
        file_folder,
        package,
        macros,
        skips,
        outline: Outline {
            stray_comments,
            ..Outline::default()
        },
    };
    let place = Place {
        modules: Vec::new(),
        folder: folder.to_owned(),
        path_base: file_folder.to_owned(),
        fragments: None,
        may_mark: true,
    };
    scanner.scan(&text.top_level(), &place);
    scanner.outline
}

struct Scanner<'a> {
    text: &'a Text,
    file_folder: &'a Path,
    package: &'a Path,
    macros: &'a mut Macros,
    skips: Vec<Skip>,
    outline: Outline,
}

impl Scanner<'_> {
    fn scan(&mut self, level: &Level, place: &Place) {
        let mut index = 0;
        while index < level.len() {
            let is_named = level.word(index + 1).is_some() || level.is_punct(index + 1, '$');
            let is_variable = level.is_punct(index.wrapping_sub(1), '$');
            index = match level.word(index).filter(|_| !is_variable).as_deref() {
                Some("fn" | "trait") if is_named => self.item(level, index, place),
                Some("impl") => self.item(level, index, place),
                Some("mod") if is_named => self.module(level, index, place),
                _ => {
                    if let Some(group) = level.group(index) {
                        self.group(level, index, group, place);
                    }
                    index
                }
            } + 1;
        }
    }

    /// Handles the item whose keyword is at `keyword`, and returns the index of its last token.
    fn item(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let Some(end) = body_index(level, keyword, place) else {
            return keyword;
        };
        let Some(start) = start_index(level, keyword, place) else {
            return end;
        };
        let mut has_function = level.is_word(keyword, "fn");
        if let Some(body) = level.braces(end).filter(|_| !has_function) {
            Level::inside(body).walk(&mut |level, index| {
                has_function |= level.is_word(index, "fn") || level.is_punct(index, '$')
            });
        }
        if place.may_mark && has_function && !self.is_skipped(level, start..keyword + 1) {
            let bytes = level.bytes(start).start..level.bytes(end).end;
            let mut skips = Vec::new();
            for skip in self.skips.iter().filter(|skip| bytes.contains(&skip.start)) {
                // The rewriter cannot take the attribute out of an unknown macro's arguments.
                match skip.macro_start.is_some_and(|start| bytes.contains(&start)) {
                    true => self.outline.stray_comments.push(skip.line),
                    false => skips.push(skip.offset),
                }
            }
            self.outline.items.push(Item {
                offset: self.text.attribute_offset(
                    level.gap_before(start),
                    level.follows_line_comment(start, &self.text.content),
                ),
                tokens: level.trees[start..=end].iter().cloned().collect(),
                modules: place.modules.clone(),
                is_template: place.fragments.is_some(),
                bytes,
                skips,
            });
        }
        end
    }

    fn module(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let end = keyword
            + if level.is_punct(keyword + 1, '$') {
                3
            } else {
                2
            };
        let name = level.word(end - 1).unwrap_or_default();
        let start = start_index(level, keyword, place).unwrap_or(keyword);
        if self.is_skipped(level, start..keyword + 1) {
            return end;
        }
        let (paths, has_fixed_path) = path_attributes(level, start..keyword);
        if let Some(body) = level.braces(end) {
            let folder = match paths.first() {
                Some(path) => place.path_base.join(path),
                None => place.folder.join(file_name(&name)),
            };
            let modules = [place.modules.as_slice(), &[name]].concat();
            self.scan(
                &Level::inside(body),
                &Place {
                    modules,
                    path_base: folder.clone(),
                    folder,
                    ..place.clone()
                },
            );
        } else if level.is_punct(end, ';') && place.fragments.is_none() {
            for path in paths {
                self.add_file(place.path_base.join(path), Some(&name), place);
            }
            if !has_fixed_path {
                self.add_module(&name, place);
            }
        } else {
            return keyword;
        }
        end
    }

    fn group(&mut self, level: &Level, index: usize, group: &Group, place: &Place) {
        if level.is_macro_rules(index) {
            let rules = Rule::all_in(group);
            self.macros
                .define(level.word(index - 1).unwrap_or_default(), &rules);
            if !self.is_skipped(level, call_start(level, index - 1)..index) {
                for rule in rules {
                    let mut fragments = place.fragments.clone().unwrap_or_default();
                    fragments.extend(rule.fragments());
                    self.scan(
                        &rule.body,
                        &Place {
                            fragments: Some(fragments),
                            ..place.clone()
                        },
                    );
                }
            }
        } else if let Some(name) = level.macro_name(index) {
            if !self.is_skipped(level, call_start(level, index)..index) {
                let arguments = Level::inside(group);
                if place.fragments.is_none() {
                    self.add_files_of_macro(&name, &arguments, place);
                }
                let may_mark = place.may_mark && self.macros.holds_items(&name);
                self.scan(
                    &arguments,
                    &Place {
                        may_mark,
                        ..place.clone()
                    },
                );
            }
        } else if group.delimiter() == Delimiter::Brace || is_repeated_items(level, index, place) {
            self.scan(&Level::inside(group), place);
        }
    }

    fn add_files_of_macro(&mut self, name: &str, arguments: &Level, place: &Place) {
        let mut modules = Vec::new();
        if let Some(definition) = self.macros.get(name) {
            modules.extend(definition.modules.iter().cloned());
            if definition.names_modules {
                arguments.walk(&mut |level, index| modules.extend(level.word(index)));
            }
        } else if let Some(path) = arguments.string(arguments.len().wrapping_sub(1)) {
            if name == "include" {
                self.add_file(self.file_folder.join(path), None, place);
            } else if name == "dir" {
                // `automod::dir!` declares a module for each file in a folder.
                let entries = std::fs::read_dir(self.package.join(path))
                    .into_iter()
                    .flatten()
                    .flatten();
                let files = entries
                    .map(|entry| entry.path())
                    .filter(|file| file.extension() == Some("rs".as_ref()));
                modules
                    .extend(files.filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())));
                modules.retain(|module| !["lib", "main", "mod"].contains(&module.as_str()));
                modules.sort();
            }
        }
        for module in modules {
            self.add_module(&module, place);
        }
    }

    fn add_module(&mut self, name: &str, place: &Place) {
        let folder = place.folder.join(file_name(name));
        for path in [folder.with_extension("rs"), folder.join("mod.rs")] {
            let modules = [place.modules.as_slice(), &[name.to_owned()]].concat();
            self.outline.children.push(Child {
                path,
                folder: folder.clone(),
                modules,
            });
        }
    }

    fn add_file(&mut self, path: PathBuf, module: Option<&str>, place: &Place) {
        let modules = place
            .modules
            .iter()
            .cloned()
            .chain(module.map(str::to_owned))
            .collect();
        let folder = path.parent().unwrap_or(&path).to_owned();
        self.outline.children.push(Child {
            path,
            folder,
            modules,
        });
    }

    /// Whether a comment or an attribute on the tokens at `header` asks to skip them.
    fn is_skipped(&self, level: &Level, header: Range<usize>) -> bool {
        let bytes = level.bytes(header.start).start..level.bytes(header.end - 1).end;
        let is_skip = |attribute: &Group| {
            let attribute = Level::inside(attribute);
            attribute
                .word(0)
                .is_some_and(|word| word.contains("smartcatch"))
                && attribute.is_word(attribute.len() - 1, "skip")
        };
        self.skips.iter().any(|skip| bytes.contains(&skip.start))
            || header
                .filter_map(|index| level.outer_attribute(index))
                .any(is_skip)
    }
}

fn file_name(module: &str) -> &str {
    module.trim_start_matches("r#")
}

/// The values of `path` among the attributes at `header`, and whether one is unconditional.
fn path_attributes(level: &Level, header: Range<usize>) -> (Vec<String>, bool) {
    let (mut paths, mut is_fixed) = (Vec::new(), false);
    for attribute in header
        .filter_map(|index| level.outer_attribute(index))
        .map(Level::inside)
    {
        is_fixed |= attribute.is_word(0, "path");
        attribute.walk(&mut |level, index| {
            if level.is_word(index, "path") && level.is_punct(index + 1, '=') {
                paths.extend(level.string(index + 2));
            }
        });
    }
    (paths, is_fixed)
}

/// The first token of the macro call whose arguments are at `arguments`.
fn call_start(level: &Level, arguments: usize) -> usize {
    let mut start = arguments.saturating_sub(2);
    while start >= 3 && level.is_punct(start - 1, ':') && level.word(start - 3).is_some() {
        start -= 3;
    }
    while start >= 2 && level.outer_attribute(start - 2).is_some() {
        start -= 2;
    }
    start
}

/// The kind of the metavariable whose name is at `index`.
fn fragment<'a>(level: &Level, index: usize, place: &'a Place) -> Option<&'a str> {
    let name = level
        .word(index)
        .filter(|_| level.is_punct(index.wrapping_sub(1), '$'))?;
    place.fragments.as_ref()?.get(&name).map(String::as_str)
}

/// Whether the group at `index` is a `$(..)` in a place where an item may start.
fn is_repeated_items(level: &Level, index: usize, place: &Place) -> bool {
    place.fragments.is_some()
        && level.is_punct(index.wrapping_sub(1), '$')
        && starts_item(level, index - 1, place)
}

/// The contents of the `$(..)*` that ends just before `index`.
fn repetition_before(level: &Level, index: usize) -> Option<Level> {
    let is_operator = ['*', '+', '?']
        .into_iter()
        .any(|mark| level.is_punct(index.wrapping_sub(1), mark));
    let group = level.delimited(index.wrapping_sub(2), Delimiter::Parenthesis)?;
    (is_operator && level.is_punct(index.wrapping_sub(3), '$')).then(|| Level::inside(group))
}

/// Whether what comes before `index` is complete.
fn starts_item(level: &Level, index: usize, place: &Place) -> bool {
    let Some(previous) = index.checked_sub(1) else {
        return true;
    };
    level.is_punct(previous, ';')
        || level.braces(previous).is_some()
        || level.inner_attribute(index.wrapping_sub(3)).is_some()
        || matches!(fragment(level, previous, place), Some("item" | "block"))
        || repetition_before(level, index)
            .is_some_and(|inner| starts_item(&inner, inner.len(), place))
}

/// Steps back from `keyword` over qualifiers and attributes. `None` if no item starts there.
fn start_index(level: &Level, keyword: usize, place: &Place) -> Option<usize> {
    let mut start = keyword;
    while !starts_item(level, start, place) {
        let back = |distance: usize| start.wrapping_sub(distance);
        start -= if repetition_before(level, start).is_some() {
            3
        } else if level.outer_attribute(back(2)).is_some()
            || fragment(level, back(1), place).is_some()
            || (level.is_word(back(2), "pub") && level.group(back(1)).is_some())
            || (level.is_word(back(2), "extern")
                && matches!(level.trees[back(1)], TokenTree::Literal(_)))
        {
            2
        } else if QUALIFIERS.iter().any(|word| level.is_word(back(1), word)) {
            1
        } else {
            return None;
        };
    }
    Some(start)
}

/// The index of the body of the item at `keyword`, if it has one.
fn body_index(level: &Level, keyword: usize, place: &Place) -> Option<usize> {
    let mut angles = 0_usize;
    for index in keyword + 1..level.len() {
        let is_last_tree = index + 1 == level.len() && fragment(level, index, place) == Some("tt");
        if level.is_punct(index, ';') {
            break;
        } else if level.is_punct(index, '<') {
            angles += 1;
        } else if level.is_punct(index, '>') && !level.is_punct(index - 1, '-') {
            angles = angles.saturating_sub(1);
        } else if angles == 0 && level.braces(index).is_some() && level.macro_name(index).is_none()
        {
            return Some(index);
        } else if level.is_word(keyword, "fn")
            && (is_last_tree || fragment(level, index, place) == Some("block"))
        {
            return Some(index);
        }
    }
    None
}
