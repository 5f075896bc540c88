//! Finds the outermost functions, impls and traits in one file, and the files that it declares.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::extent::{body_index, call_start, has_loose_variable, is_repeated_items, start_index};
use super::level::Level;
use super::macros::{Fragments, Macros, Rule};
use super::rules::Body;
use super::skip::{self, Skip};
use super::text::Text;

/// An item that gets the attribute.
pub struct Item {
    /// Where the attribute goes.
    pub offset: usize,
    pub bytes: Range<usize>,
    pub tokens: TokenStream,
    /// The inline modules around it, outermost first.
    pub modules: Vec<String>,
    /// Its name, if it is a function that a path can name.
    pub function: Option<String>,
    /// The program starts in it.
    pub is_entry: bool,
    /// It is part of a `macro_rules!` body, or a template for an attribute.
    pub is_template: bool,
    /// That macro may be expanded in other crates.
    pub is_exported: bool,
    /// The crate's own macros, among those that it calls, whose names would mislead the rewriter.
    pub namesakes: BTreeSet<String>,
    /// Where `skip` attributes go inside it.
    pub skips: Vec<usize>,
    /// Each `mod name;` inside it, with its attributes.
    pub file_modules: Vec<Range<usize>>,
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
    /// The lines of each struct, enum and union that is not skipped.
    pub types: Vec<RangeInclusive<usize>>,
    pub rules: Vec<Body>,
    pub children: Vec<Child>,
    /// Each `use`, with the inline modules around it.
    pub imports: Vec<(Vec<String>, TokenStream)>,
    /// Lines with a `// smartcatch:` comment that has no effect.
    pub stray_comments: Vec<usize>,
    /// It has a `skip`, or an `impl` or a trait that cannot take the attribute.
    pub leaves_out_code: bool,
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
    is_exported: bool,
    /// Inside a module that is a template for an attribute.
    is_in_template: bool,
    /// False among the arguments of a macro that might not accept an attribute.
    may_mark: bool,
    /// Among the arguments of any macro.
    is_argument: bool,
    /// Inside a block, such as the value of a `const`.
    is_in_block: bool,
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
    let leaves_out_code = !skips.is_empty() || skip::has_attribute(text);
    let mut scanner = Scanner {
        text,
        file_folder,
        package,
        macros,
        skips,
        outline: Outline {
            stray_comments,
            leaves_out_code,
            ..Outline::default()
        },
    };
    let place = Place {
        modules: Vec::new(),
        folder: folder.to_owned(),
        path_base: file_folder.to_owned(),
        fragments: None,
        is_exported: false,
        is_in_template: false,
        may_mark: true,
        is_argument: false,
        is_in_block: false,
    };
    scanner.scan(&text.top_level(), &place);
    scanner.find_rules(&text.top_level());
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
                Some("struct" | "enum" | "union") if is_named => self.data(level, index, place),
                Some("use") => self.import(level, index, place),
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

    fn data(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let fragments = place.fragments.as_ref();
        let end = body_index(level, keyword, fragments)
            .or_else(|| (keyword..level.len()).find(|&index| level.is_punct(index, ';')));
        if let Some((start, end)) = start_index(level, keyword, fragments).zip(end)
            && !self.is_skipped(level, start..keyword + 1)
        {
            self.outline.types.push(lines(&level.trees[start..=end]));
        }
        keyword
    }

    /// Finds the macros at any depth, but for those that another macro may quote or define.
    fn find_rules(&mut self, level: &Level) {
        for index in 0..level.len() {
            let Some(group) = level.group(index) else {
                continue;
            };
            if !level.is_macro_rules(index) {
                if (level.macro_name(index)).is_none_or(|name| self.macros.holds_items(&name)) {
                    self.find_rules(&Level::inside(group));
                }
            } else if !self.is_skipped(level, call_start(level, index - 1)..index) {
                let name = level.word(index - 1).unwrap_or_default();
                let rules = Rule::all_in(group);
                let body = |rule| Body::of(&name, rule, self.text, self.macros);
                // No attribute can stand among a body's tokens, so a `skip` there leaves out all of it.
                let is_wanted = |body: &Body| {
                    !self
                        .skips
                        .iter()
                        .any(|skip| body.bytes.contains(&skip.start))
                };
                self.outline
                    .rules
                    .extend(rules.iter().filter_map(body).filter(is_wanted));
            }
        }
    }

    fn import(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let end = (keyword..level.len()).find(|&index| level.is_punct(index, ';'));
        if let Some(end) = end.filter(|_| !place.is_in_block) {
            let tree = level.trees[keyword + 1..end].iter().cloned().collect();
            self.outline.imports.push((place.modules.clone(), tree));
        }
        keyword
    }

    /// Handles the item whose keyword is at `keyword`, and returns the index of its last token.
    fn item(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let Some(end) = body_index(level, keyword, place.fragments.as_ref()) else {
            return keyword;
        };
        let Some(start) = start_index(level, keyword, place.fragments.as_ref()) else {
            return end;
        };
        // A variable before the item may be an argument of its own, which the macro matches on.
        if place.is_argument && has_loose_variable(level, start..keyword, place.fragments.as_ref())
        {
            return end;
        }
        let mut has_function = level.is_word(keyword, "fn");
        if let Some(body) = level.braces(end).filter(|_| !has_function) {
            Level::inside(body).walk(&mut |level, index| {
                has_function |= level.is_word(index, "fn") || level.is_punct(index, '$')
            });
        }
        self.outline.leaves_out_code |=
            !place.may_mark && has_function && !level.is_word(keyword, "fn");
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
            if place.is_exported && !skips.is_empty() {
                return end; // Crates that are not traced would not know the `skip` attribute.
            }
            let (mut file_modules, mut namesakes) = (Vec::new(), BTreeSet::new());
            if let Some(body) = level.braces(end).map(Level::inside) {
                self.find_file_modules(&body, place, &mut file_modules);
                namesakes = self.macros.namesakes_in(&body);
            }
            let template_start = template_start(level, start..keyword);
            self.outline.items.push(Item {
                file_modules,
                namesakes,
                function: level
                    .word(keyword + 1)
                    .filter(|_| level.is_word(keyword, "fn") && !place.is_in_block),
                is_entry: false,
                offset: self
                    .text
                    .offset_before(level, template_start.unwrap_or(start)),
                tokens: level.trees[start..=end].iter().cloned().collect(),
                modules: place.modules.clone(),
                is_template: place.fragments.is_some()
                    || place.is_in_template
                    || template_start.is_some(),
                is_exported: place.is_exported,
                bytes,
                skips,
            });
        }
        end
    }

    fn find_file_modules(&mut self, level: &Level, place: &Place, found: &mut Vec<Range<usize>>) {
        for index in 0..level.len() {
            if let Some(group) = level.group(index) {
                if level.macro_name(index).is_none() && !level.is_macro_rules(index) {
                    self.find_file_modules(&Level::inside(group), place, found);
                }
            } else if level.is_word(index, "mod") && level.is_punct(index + 2, ';') {
                let start = start_index(level, index, None).unwrap_or(index);
                found.push(self.text.offset_before(level, start)..level.bytes(index + 2).end);
                self.module(level, index, place);
            }
        }
    }

    fn module(&mut self, level: &Level, keyword: usize, place: &Place) -> usize {
        let end = keyword
            + if level.is_punct(keyword + 1, '$') {
                3
            } else {
                2
            };
        let name = level.word(end - 1).unwrap_or_default();
        let start = start_index(level, keyword, place.fragments.as_ref()).unwrap_or(keyword);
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
                    is_in_template: place.is_in_template
                        || template_start(level, start..keyword).is_some(),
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
            let header = call_start(level, index - 1)..index;
            let mut attributes = header
                .clone()
                .filter_map(|index| level.outer_attribute(index));
            let is_exported = place.is_exported
                || attributes.any(|attribute| attribute.to_string().contains("macro_export"));
            if !self.is_skipped(level, header) {
                for rule in rules {
                    let mut fragments = place.fragments.clone().unwrap_or_default();
                    fragments.extend(rule.fragments());
                    self.scan(
                        &rule.body,
                        &Place {
                            fragments: Some(fragments),
                            is_exported,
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
                        is_argument: true,
                        ..place.clone()
                    },
                );
            }
        } else if group.delimiter() == Delimiter::Brace
            || is_repeated_items(level, index, place.fragments.as_ref())
        {
            // The braces among a macro's arguments, as in `cfg_if!`, are seldom a block.
            let is_block = group.delimiter() == Delimiter::Brace && !place.is_argument;
            let place = Place {
                is_in_block: place.is_in_block || is_block,
                ..place.clone()
            };
            self.scan(&Level::inside(group), &place);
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

/// The index after the last attribute at `header` that must run first, since its item is not yet
/// plain Rust: those of the crates duplicate and pear.
fn template_start(level: &Level, header: Range<usize>) -> Option<usize> {
    let runs_first = |attribute: Level| {
        let names = ["duplicate_item", "parser", "substitute_item"];
        (0..attribute.len()).any(|index| names.iter().any(|name| attribute.is_word(index, name)))
    };
    let mut indices = header.rev();
    let last = indices.find(|&index| {
        level
            .outer_attribute(index)
            .map(Level::inside)
            .is_some_and(runs_first)
    });
    last.map(|index| index + 2)
}

impl Item {
    pub fn lines(&self) -> RangeInclusive<usize> {
        lines(&Vec::from_iter(self.tokens.clone()))
    }
}

fn lines(trees: &[TokenTree]) -> RangeInclusive<usize> {
    let first = trees.first().map_or(0, |tree| tree.span().start().line);
    first..=trees.last().map_or(0, |tree| tree.span().end().line)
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
