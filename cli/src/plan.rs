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

pub const SESSION: &str = "__SMARTCATCH_SESSION";
pub const PACKAGE_PREFIX: &str = "__SMARTCATCH_PACKAGE_";
/// Changes with the command and with the runtime.
pub const VERSION: &str = "__SMARTCATCH_VERSION";
/// Apart from the plans, so that `--strict` rebuilds only the crates that it would refuse.
pub const STRICT: &str = "__SMARTCATCH_STRICT";

/// The name under which traced crates see the runtime, and the `cfg` that is set in them.
pub const INJECTED: &str = "__smartcatch";

/// Without `--target`, nothing in a compiler call says that its output is for a build script or
/// a macro. Giving those this odd `codegen-units` makes cargo build them apart, and shows it.
pub const HOST_CODEGEN_UNITS: &str = "251";

/// The extension of a file beside a [`Plan::Serve`] library. It holds its key in [`Session::runtimes`].
pub const SERVES: &str = "serves";

/// What holds for the whole build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    /// Compiler calls that write elsewhere belong to some other build.
    pub build_folder: PathBuf,
    /// The user's own `RUSTC_WRAPPER`.
    pub inner_wrapper: Option<PathBuf>,
    /// By the value of `--target`, which is empty if there is none. ` abort` follows if the
    /// runtime is only for `panic=abort`.
    pub runtimes: BTreeMap<String, Runtime>,
    /// Whether cargo was given a target.
    pub names_target: bool,
    pub stack: bool,
    /// Whether cargo prints the compiler's messages as JSON.
    pub shows_json: bool,
    /// If set, the wrapper refuses to compile any other package.
    pub only_packages: Option<BTreeSet<String>>,
}

/// A compiled runtime.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub library: PathBuf,
    /// The folder of its dependencies, unless cargo names it anyway.
    pub search: Option<PathBuf>,
    /// Tells apart builds that have the same path.
    pub built: Option<SystemTime>,
}

/// What to do with one package. Those with no plan are built as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Plan {
    Trace(Rules),
    /// The project's copy of smartcatch, which becomes a front for the injected one.
    Forward,
    /// The project's copy of smartcatch, which is the injected one.
    Serve,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    pub exclude: Vec<Exclusion>,
    pub filters: Vec<Filter>,
}

impl Session {
    pub fn from_env() -> Result<Option<Self>> {
        read(SESSION)
    }
}

impl Runtime {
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
    /// The variable for the package in `folder`.
    pub fn variable(folder: &Path) -> String {
        format!("{PACKAGE_PREFIX}{}", digest(folder))
    }

    pub fn from_env(variable: &str) -> Result<Option<Self>> {
        read(variable)
    }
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
