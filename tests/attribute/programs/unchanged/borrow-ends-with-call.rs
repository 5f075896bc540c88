// A call's borrows end with the call, even if the callee's type names their lifetimes.
use smartcatch::smartcatch;
use std::fs::File;
use std::io;
use std::path::PathBuf;

struct Unreadable {
    path: PathBuf,
    source: io::Error,
}

struct Cursor<'a>(&'a mut Vec<u8>);

impl Cursor<'_> {
    fn take(&mut self) -> Result<u8, ()> {
        self.0.pop().ok_or(())
    }
}

fn next<T>(_: T) -> Option<Result<u8, u8>> {
    Some(Err(1))
}

#[smartcatch]
fn open(path: PathBuf) -> Result<File, Unreadable> {
    File::open(&path).map_err(|source| Unreadable { path, source })
}

#[smartcatch]
fn checked(path: PathBuf) -> io::Result<PathBuf> {
    let path = File::open(&path).map(|_| path)?;
    Ok(path)
}

#[smartcatch]
fn copied(mut sink: Vec<u8>) -> io::Result<usize> {
    io::copy(&mut &b"ab"[..], &mut &mut sink).map(|_| sink.len())
}

#[smartcatch]
fn rest(mut bytes: Vec<u8>) -> Result<Vec<u8>, Vec<u8>> {
    let mut cursor = Cursor(&mut bytes);
    cursor.take().map(|_| bytes).or(Err(Vec::new()))
}

#[smartcatch]
fn guarded(mut seen: Vec<u8>) -> Result<(), u8> {
    match next(&mut seen) {
        Some(Err(e)) if seen.is_empty() => Err(e),
        _ => Ok(()),
    }
}

#[smartcatch]
fn paired(mut seen: Vec<u8>) -> u8 {
    match (next(&mut seen).unwrap(), seen.pop()) {
        (Err(e), None) => e,
        _ => 0,
    }
}

#[smartcatch]
fn combined(path: PathBuf) -> io::Result<PathBuf> {
    File::open(&path).and(Ok(path))
}

struct Word<'a>(std::cell::Cell<&'a str>);

impl Word<'_> {
    fn size(&self) -> Result<usize, ()> {
        Ok(self.0.get().len())
    }
}

fn wrapped(text: &str) -> (Word<'_>,) {
    (Word(text.into()),)
}

#[smartcatch]
fn measured(text: String) -> Result<String, ()> {
    wrapped(&text).0.size().map(|_| text)
}

fn main() {
    assert_eq!(measured("word".into()).unwrap(), "word");
    let failure = open("absent".into()).err().unwrap();
    assert_eq!(failure.source.kind(), io::ErrorKind::NotFound);
    assert!(checked(failure.path).is_err() && combined("absent".into()).is_err());
    assert_eq!(copied(Vec::new()).unwrap(), 2);
    assert_eq!(rest(vec![1, 2]), Ok(vec![1]));
    assert_eq!((guarded(Vec::new()), paired(Vec::new())), (Err(1), 1));
}
