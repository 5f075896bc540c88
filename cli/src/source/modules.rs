//! Follows a crate's modules from its root file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use proc_macro2::TokenStream;

use super::items::{self, Item};
use super::macros::Macros;
use super::rules::Body;
use super::text::Text;
use crate::paths::normalize;

/// A file in its place in a crate.
pub struct File {
    /// As the compiler spells it, which may be with `..`.
    pub path: PathBuf,
    /// Counted from the crate's root.
    pub modules: Vec<String>,
    pub text: Rc<Text>,
    pub items: Vec<Item>,
    /// The lines of each traced struct, enum and union outside those items.
    pub types: Vec<RangeInclusive<usize>>,
    /// The rules of its macros that are worth tracing.
    pub rules: Vec<Body>,
    /// Each `use`, with the inline modules around it.
    pub imports: Vec<(Vec<String>, TokenStream)>,
    /// Lines with a `// smartcatch:` comment that has no effect.
    pub stray_comments: Vec<usize>,
    /// Some of its code is not traced, at the user's wish or for want of a place for the attribute.
    pub leaves_out_code: bool,
}

pub struct Crate {
    /// The root comes first, if it could be read.
    pub files: Vec<File>,
    /// With the reason.
    pub unreadable: Vec<(PathBuf, String)>,
}

/// Reads the crate at `root`, whatever its `cfg`s. `package` is the folder of its Cargo.toml.
pub fn read_crate(root: &Path, package: &Path) -> Crate {
    let mut reader = Reader {
        package,
        texts: BTreeMap::new(),
        macros: Macros::default(),
        open: Vec::new(),
    };
    // A macro may be called before it is defined, so go on until nothing new is learnt.
    loop {
        let known = reader.macros.clone();
        let mut files = Vec::new();
        reader.read(root, root.parent().unwrap_or(root), &[], &mut files);
        if reader.macros == known {
            let unreadable = reader
                .texts
                .into_iter()
                .filter_map(|(path, text)| Some((normalize(&path), text.err()?)));
            return Crate {
                files,
                unreadable: unreadable.collect(),
            };
        }
    }
}

struct Reader<'a> {
    package: &'a Path,
    texts: BTreeMap<PathBuf, Result<Rc<Text>, String>>,
    macros: Macros,
    /// The files being read, against cycles.
    open: Vec<PathBuf>,
}

impl Reader<'_> {
    fn read(&mut self, path: &Path, folder: &Path, modules: &[String], files: &mut Vec<File>) {
        let Some(real) = path
            .canonicalize()
            .ok()
            .filter(|real| real.is_file() && !self.open.contains(real))
        else {
            return;
        };
        let load = || {
            Text::read(path)
                .map(Rc::new)
                .map_err(|error| error.to_string())
        };
        let Ok(text) = self
            .texts
            .entry(path.to_owned())
            .or_insert_with(load)
            .clone()
        else {
            return;
        };
        let outline = items::outline(&text, path, folder, self.package, &mut self.macros);
        files.push(File {
            path: path.to_owned(),
            modules: modules.to_vec(),
            text,
            items: outline.items,
            types: outline.types,
            rules: outline.rules,
            imports: outline.imports,
            stray_comments: outline.stray_comments,
            leaves_out_code: outline.leaves_out_code,
        });
        self.open.push(real);
        for child in outline.children {
            self.read(
                &child.path,
                &child.folder,
                &[modules, &child.modules].concat(),
                files,
            );
        }
        self.open.pop();
    }
}
