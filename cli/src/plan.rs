//! What the subcommand tells the wrapper, through the environment.
//!
//! Each package has a variable of its own. The wrapper lists that variable among a crate's
//! inputs, so cargo rebuilds exactly the packages whose plan has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Exclusion;
use crate::filter::Filter;
use crate::paths;
use crate::source::INJECTED;

/// Starts the name of every variable that one part of smartcatch sets for another.
pub const PREFIX: &str = "__SMARTCATCH_";
pub const SESSION: &str = "__SMARTCATCH_SESSION";
/// Changes with the command and with the runtime.
pub const VERSION: &str = "__SMARTCATCH_VERSION";
/// Never set. It marks a crate that the wrapper has seen, and whose plan does not matter.
pub const SEEN: &str = "__SMARTCATCH_SEEN";
/// Apart from the plans, so that `--strict` rebuilds only the crates that it would refuse.
pub const STRICT: &str = "__SMARTCATCH_STRICT";

/// Without `--target`, nothing in a compiler call says that its output is for a build script or
/// a macro. Giving those this odd `codegen-units` makes cargo build them apart, and shows it.
pub const HOST_CODEGEN_UNITS: &str = "251";

/// Code that is compiled with this reaches thread-local data without a call, but fits no library
/// that is loaded at run time.
pub const EXECUTABLE_CODE: &str = "-Crelocation-model=pie";

/// The extension of a file beside a [`Plan::Serve`] library. It holds a [`Served`].
pub const SERVES: &str = "serves";
/// The extension of a file beside a crate's output, while the wrapper has not finished with it.
pub const UNFINISHED: &str = "unfinished";
/// A file in the build folder. Whoever builds or runs anything there holds a shared lock on it.
pub const IN_USE: &str = ".in-use";
/// The key in [`Session::runtimes`] for build scripts.
pub const HOST: &str = "host";

/// What holds for the whole build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    /// Compiler calls that write elsewhere belong to some other build.
    pub build_folder: PathBuf,
    /// The wrapper creates this file to have cargo started once more.
    pub retry_file: PathBuf,
    /// Holds the edited copy of each crate while it is compiled.
    pub shadows: PathBuf,
    /// The command itself.
    pub wrapper: PathBuf,
    /// The user's own `RUSTC_WRAPPER`.
    pub inner_wrapper: Option<PathBuf>,
    pub inner_rustdoc: PathBuf,
    /// By the value of `--target`, which is empty if there is none. ` abort` follows if the
    /// runtime is only for `panic=abort`.
    pub runtimes: BTreeMap<String, Runtime>,
    /// Whether cargo was given a target.
    pub names_target: bool,
    pub stack: bool,
    /// Whether traced crates get [`EXECUTABLE_CODE`].
    pub is_executable: bool,
    /// Whether cargo prints the compiler's messages as JSON.
    pub shows_json: bool,
    /// If set, the wrapper refuses to compile any other package.
    pub only_packages: Option<BTreeSet<String>>,
}

/// A compiled runtime.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub library: PathBuf,
    /// The folders of the library and its dependencies.
    pub search: Vec<PathBuf>,
    /// Tells apart builds that have the same path.
    pub built: Option<SystemTime>,
}

/// What the wrapper tells of the project's copy of smartcatch.
#[derive(Serialize, Deserialize)]
pub struct Served {
    /// Its key in [`Session::runtimes`].
    pub key: String,
    pub search: Vec<PathBuf>,
}

/// What to do with one package. Those with no plan are built as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Plan {
    Trace(Rules),
    /// Built as it is, on purpose.
    Plain,
    /// The project's copy of smartcatch, which becomes a front for the injected one if it can.
    Forward,
    /// The project's copy of smartcatch, which is the injected one.
    Serve,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    pub exclude: Vec<Exclusion>,
    pub filters: Vec<Filter>,
    pub values: bool,
    pub secrets: BTreeSet<String>,
    pub traces_build_script: bool,
    /// For a macro: what its derives generate is traced. For any other crate: that holds for some macro.
    pub traces_derives: bool,
    /// Nothing is known of the crates around this one, so one without `std` is left alone.
    pub needs_std: bool,
}

/// Which packages a plan is for. Only a folder needs the dependency graph.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Folder(&'a Path),
    Name(&'a str),
    /// Those that cargo was asked to build.
    Primary,
    /// All but those.
    Others,
}

impl Subject<'_> {
    /// The variable that holds the plan.
    pub fn variable(self) -> String {
        let key = match self {
            Self::Folder(folder) => digest(paths::real(folder)),
            Self::Name(name) => format!("NAMED_{}", digest(name.replace('-', "_"))),
            Self::Primary => "PRIMARY".to_owned(),
            Self::Others => "OTHERS".to_owned(),
        };
        format!("{PREFIX}PACKAGE_{key}")
    }
}

impl Session {
    pub fn from_env() -> Result<Option<Self>> {
        read(SESSION)
    }
}

impl Runtime {
    /// What a crate needs in order to be traced.
    pub fn flags_for_traced(&self) -> Vec<String> {
        // Cargo may keep a library's metadata in a file of its own.
        let metadata = self.library.with_extension("rmeta");
        let apart = Some(&metadata).filter(|&file| *file != self.library && file.exists());
        let files = [&self.library].into_iter().chain(apart);
        files
            .map(|file| format!("--extern={INJECTED}={}", file.display()))
            .chain([format!("--cfg={INJECTED}")])
            .collect()
    }

    /// What any crate needs in order to use a traced one.
    pub fn flags_for_dependents(&self) -> Vec<String> {
        let search = self
            .search
            .iter()
            .map(|folder| format!("-Ldependency={}", folder.display()));
        search
            .chain([format!("--check-cfg=cfg({INJECTED})")])
            .collect()
    }
}

impl Plan {
    pub fn from_env(variable: &str) -> Result<Option<Self>> {
        read(variable)
    }
}

/// Whether our own runtime offers all that a copy of smartcatch with these `features` does.
pub fn can_forward<'a>(version: &str, features: impl IntoIterator<Item = &'a str>) -> bool {
    let is_plain = |feature: &str| ["default", "std"].contains(&feature);
    version == env!("CARGO_PKG_VERSION") && features.into_iter().all(is_plain)
}

fn read<T: DeserializeOwned>(variable: &str) -> Result<Option<T>> {
    let parse = |text: String| {
        serde_json::from_str(&text).with_context(|| format!("cannot read {variable}"))
    };
    std::env::var(variable).ok().map(parse).transpose()
}

/// A short name for `value`, the same in every run of this binary.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016X}", hasher.finish())
}
