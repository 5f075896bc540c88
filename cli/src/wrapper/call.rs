//! One call that cargo makes to the compiler.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use crate::process;

#[derive(Clone)]
pub struct Call {
    /// The compiler, after any wrappers.
    programs: Vec<OsString>,
    args: Vec<String>,
    /// Cargo found the arguments too long for a command line.
    uses_argument_file: bool,
}

/// A call that has ended, with its messages held back.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Whether `word` is an option or a file of options, as opposed to a program.
pub fn is_option(word: &OsStr) -> bool {
    matches!(word.as_encoded_bytes().first(), Some(b'-' | b'@'))
}

impl Call {
    /// `None` unless this is cargo compiling a crate, as opposed to a probe.
    pub fn new(words: &[OsString]) -> Option<Self> {
        let first = words.iter().position(|word| is_option(word))?;
        let mut args = words[first..]
            .iter()
            .map(|word| word.to_str().map(str::to_owned))
            .collect::<Option<Vec<_>>>()?;
        let file = args[0]
            .strip_prefix('@')
            .filter(|_| args.len() == 1)
            .map(PathBuf::from);
        if let Some(file) = &file {
            args = std::fs::read_to_string(file)
                .ok()?
                .lines()
                .map(str::to_owned)
                .collect();
        }
        let call = Self {
            programs: words[..first].to_vec(),
            args,
            uses_argument_file: file.is_some(),
        };
        let is_cargos = call.value("--crate-name")? == std::env::var("CARGO_CRATE_NAME").ok()?
            && call.value("--error-format")? == "json";
        (is_cargos
            && first > 0
            && call.input_index().is_some()
            && call.value("--out-dir").is_some())
        .then_some(call)
    }

    /// The values of `flag`, however they are attached to it.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.args.len()).filter_map(move |index| self.value_at(index, flag))
    }

    fn value_at(&self, index: usize, flag: &str) -> Option<&str> {
        match self.args[index].strip_prefix(flag)? {
            "" => self.args.get(index + 1).map(String::as_str),
            rest if flag.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        }
    }

    pub fn value<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        self.values(flag).last()
    }

    /// The value of `-C <name>=`.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        self.values("-C")
            .filter_map(|option| option.strip_prefix(name)?.strip_prefix('='))
            .last()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg == flag)
    }

    pub fn crate_name(&self) -> &str {
        self.value("--crate-name").unwrap_or_default()
    }

    pub fn out_folder(&self) -> &Path {
        Path::new(self.value("--out-dir").unwrap_or_default())
    }

    /// A file beside the crate's output.
    pub fn sibling(&self, extension: &str) -> PathBuf {
        let suffix = self.codegen("extra-filename").unwrap_or_default();
        self.out_folder()
            .join(format!("{}{suffix}.{extension}", self.crate_name()))
    }

    /// The names of the crates that this one is given.
    pub fn externs(&self) -> BTreeSet<String> {
        let name = |option: &str| Some(option.split('=').next()?.rsplit(':').next()?.to_owned());
        self.values("--extern").filter_map(name).collect()
    }

    /// Cargo puts the root file straight after the crate's name and edition.
    fn input_index(&self) -> Option<usize> {
        (2..self.args.len()).find(|&index| !self.args[index].starts_with('-'))
    }

    pub fn input(&self) -> &Path {
        Path::new(self.input_index().map_or("", |index| &self.args[index]))
    }

    pub fn with_input(mut self, input: &Path) -> Self {
        if let Some(index) = self.input_index() {
            self.args[index] = input.to_string_lossy().into_owned();
        }
        self
    }

    pub fn with(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Removes `flag` wherever its value `is_unwanted`.
    pub fn without(mut self, flag: &str, is_unwanted: impl Fn(&str) -> bool) -> Self {
        let mut index = 0;
        while index < self.args.len() {
            match self.value_at(index, flag) {
                Some(value) if is_unwanted(value) => {
                    let last = index + usize::from(self.args[index] == flag);
                    self.args.drain(index..=last);
                }
                _ => index += 1,
            }
        }
        self
    }

    /// The same call, made only for its messages. What it writes goes to `folder`.
    pub fn as_check(&self, folder: &Path) -> Self {
        self.clone()
            .without("--out-dir", |_| true)
            .without("--emit", |_| true)
            .without("-C", |option| option.starts_with("incremental="))
            .with([
                "--emit=metadata".to_owned(),
                format!("--out-dir={}", folder.display()),
            ])
    }

    /// Whether the output is a program that starts in the crate's own `main`.
    pub fn is_program(&self) -> bool {
        let mut kinds = self.values("--crate-type").peekable();
        !self.has("--test") && (kinds.peek().is_none() || kinds.any(|kind| kind == "bin"))
    }

    /// Whether cargo may start dependents on the crate's metadata, before its code is ready.
    pub fn is_pipelined(&self) -> bool {
        let kinds = self.value("--emit").unwrap_or_default();
        kinds.contains("metadata") && kinds.contains("link")
    }

    /// Runs it with its messages going straight to cargo.
    pub fn run(&self) -> Result<ExitStatus> {
        self.start(Command::status)
    }

    pub fn capture(&self) -> Result<Outcome> {
        self.capture_watching(&|_| {})
    }

    /// Calls `watch` for each message as it comes.
    pub fn capture_watching(&self, watch: &dyn Fn(&str)) -> Result<Outcome> {
        self.start(|command| {
            let (mut output, writer) = std::io::pipe()?;
            let mut child = command.stdout(writer).stderr(Stdio::piped()).spawn()?;
            // Our end of the pipe would keep it open.
            command.stdout(Stdio::null());
            let stdout = std::thread::spawn(move || {
                let mut bytes = Vec::new();
                output.read_to_end(&mut bytes).map(|_| bytes)
            });
            let mut stderr = String::new();
            let pipe = child.stderr.take().map(BufReader::new);
            for line in pipe.into_iter().flat_map(|pipe| pipe.split(b'\n')) {
                let line = String::from_utf8_lossy(&line?).into_owned();
                watch(&line);
                stderr += &(line + "\n");
            }
            Ok(Outcome {
                status: child.wait()?,
                stdout: stdout.join().unwrap_or_else(|_| Ok(Vec::new()))?,
                stderr,
            })
        })
    }

    fn start<T>(&self, run: impl FnOnce(&mut Command) -> std::io::Result<T>) -> Result<T> {
        let mut command = Command::new(&self.programs[0]);
        command.args(&self.programs[1..]);
        #[cfg(unix)]
        crate::signals::prepare(&mut command);
        let mut file = self
            .uses_argument_file
            .then(|| tempfile::NamedTempFile::new_in(self.out_folder()))
            .transpose()?;
        if let Some(file) = &mut file {
            file.write_all(self.args.join("\n").as_bytes())?;
            command.arg(format!("@{}", file.path().display()));
        } else {
            command.args(&self.args);
        }
        run(&mut command).with_context(|| process::cannot_start(&command))
    }
}
