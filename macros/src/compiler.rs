//! What the compiler can tell the rewriter about the source.

use crate::cursor::Cursor;
use proc_macro::Span;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;

type Lines = Rc<[String]>;

/// No person has written a line of more bytes than this, and no report quotes one.
const LONG_LINE: usize = 2000;

thread_local! {
    /// A file has many marked items. An editor's macro server lives on while files change, hence the time.
    static FILES: RefCell<HashMap<String, (SystemTime, Lines)>> = RefCell::default();
    static CURSOR: RefCell<Option<Cursor>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(crate) struct Compiler {
    /// The files that this expansion has asked for.
    files: RefCell<HashMap<String, Option<Lines>>>,
}

impl Compiler {
    /// The file, line and column at which `span` starts.
    pub(crate) fn place(&self, span: Span) -> (String, u32, u32) {
        CURSOR.with_borrow_mut(|cursor| {
            if let Some(place) = cursor.as_mut().and_then(|cursor| cursor.move_to(span)) {
                return place;
            }
            let place = (span.file(), span.line() as u32, span.column() as u32);
            if place.2 as usize > LONG_LINE {
                *cursor = read_local(span).and_then(|lines| {
                    Cursor::new(span, place.clone(), lines.get(place.1 as usize - 1)?)
                });
            }
            place
        })
    }

    /// `file` is that of `span`.
    pub(crate) fn line_text(&self, span: Span, file: String, line: u32) -> Option<String> {
        let mut files = self.files.borrow_mut();
        // The remapped path comes first: under `cargo smartcatch` it is the file that the user has.
        let lines = (files.entry(file))
            .or_insert_with_key(|shown| read(shown).or_else(|| read_local(span)));
        let text = lines.as_ref()?.get((line as usize).checked_sub(1)?)?;
        (text.len() <= LONG_LINE).then(|| text.clone())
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

fn read_local(span: Span) -> Option<Lines> {
    read(span.local_file()?.to_str()?)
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
