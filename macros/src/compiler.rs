//! What the compiler can tell the rewriter about the source.

use proc_macro::Span;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;

type Lines = Rc<[String]>;

thread_local! {
    /// A file has many marked items. An editor's macro server lives on while files change, hence the time.
    static FILES: RefCell<HashMap<String, (SystemTime, Lines)>> = RefCell::default();
}

#[derive(Default)]
pub(crate) struct Compiler {
    /// The files that this expansion has asked for.
    files: RefCell<HashMap<String, Option<Lines>>>,
}

impl Compiler {
    pub(crate) fn line_text(&self, span: Span, line: u32) -> Option<String> {
        let mut files = self.files.borrow_mut();
        // The remapped path comes first: under `cargo smartcatch` it is the file that the user has.
        let lines = files
            .entry(span.file())
            .or_insert_with_key(|shown| read(shown).or_else(|| read(span.local_file()?.to_str()?)));
        lines
            .as_ref()?
            .get((line as usize).checked_sub(1)?)
            .cloned()
    }

    /// Cargo passes a renamed dependency as `--extern name=.../libsmartcatch-hash.rlib`.
    pub(crate) fn runtime_name(&self) -> String {
        let renamed = std::env::args_os().find_map(|argument| {
            let (name, library) = argument.to_str()?.split_once('=')?;
            let is_runtime = Path::new(library)
                .file_name()?
                .to_str()?
                .starts_with("libsmartcatch-");
            let name = name.rsplit(':').next()?;
            let is_name = name
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_');
            (is_runtime && is_name && name != "__smartcatch").then(|| name.to_owned())
        });
        renamed.unwrap_or_else(|| "smartcatch".to_owned())
    }
}

fn read(path: &str) -> Option<Lines> {
    let modified = std::fs::metadata(path).ok()?.modified().ok()?;
    FILES.with_borrow_mut(|files| {
        if files.get(path).is_none_or(|(known, _)| *known != modified) {
            let lines = std::fs::read_to_string(path)
                .ok()?
                .lines()
                .map(str::to_owned)
                .collect();
            files.insert(path.to_owned(), (modified, lines));
        }
        Some(files[path].1.clone())
    })
}
