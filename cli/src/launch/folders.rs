//! Our own target and build folders. In the user's, cargo would mix traced and plain output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use tempfile::TempDir;

use crate::args::Options;
use crate::cargo_args::CargoArgs;
use crate::layout;
use crate::toolchain::Toolchain;

/// Backup tools pass over a folder that has this, and `cargo clean` refuses one that does not.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55
# This file is a cache directory tag created by cargo-smartcatch.
# For information about cache directory tags see https://bford.info/cachedir/
";

pub struct Folders {
    pub target: PathBuf,
    pub build: PathBuf,
    /// The build folder of the user's own cargo.
    pub plain: PathBuf,
    /// Cargo's configuration names a build folder, which ours must override.
    overrides_build: bool,
    /// Holds the others where there is no project to build in.
    pub temporary: Option<TempDir>,
}

impl Folders {
    /// There is no `metadata` for a tool that cargo has yet to fetch.
    pub fn create(
        metadata: Option<&Metadata>,
        reuses: bool,
        options: &Options,
        args: &CargoArgs,
        toolchain: &Toolchain,
    ) -> Result<Self> {
        let named = args.values("--target-dir").pop().map(PathBuf::from);
        let configured = metadata.map(|metadata| metadata.target_directory.clone().into());
        let inherited = env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty());
        let mut temporary = None;
        let target = match named.or(configured).or(inherited.map(PathBuf::from)) {
            Some(folder) => std::path::absolute(folder)?,
            None => {
                let folder = tempfile::Builder::new()
                    .prefix("smartcatch-install")
                    .tempdir();
                let folder = folder.context("cannot create a temporary folder")?;
                temporary.insert(folder).path().to_owned()
            }
        };
        let build = metadata
            .and_then(|metadata| metadata.build_directory.clone())
            .filter(|_| toolchain.names_build_folder)
            .map_or_else(|| target.clone(), PathBuf::from);
        let ours = |mut folder: PathBuf| {
            // Cargo will say so if the folder cannot be made.
            let _ = create_tagged(&folder);
            folder.push(layout::OURS);
            // A copy from the plain build could stand in there for a crate that must be changed.
            folder.extend((!reuses).then_some("install"));
            folder.extend(options.stack.then_some("stack"));
            folder
        };
        Ok(Self {
            target: ours(target),
            build: ours(build.clone()),
            plain: build,
            overrides_build: toolchain.names_build_folder,
            temporary,
        })
    }

    /// The arguments that make cargo use them.
    pub fn arguments(&self) -> Vec<OsString> {
        let mut words = vec!["--target-dir".into(), self.target.clone().into()];
        if self.overrides_build {
            let folder = toml::Value::from(self.build.to_string_lossy().as_ref());
            words.push(format!("--config=build.build-dir={folder}").into());
        }
        words
    }
}

/// Cargo tags only a folder that it creates itself, and it would find this one made.
fn create_tagged(folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("CACHEDIR.TAG"), CACHE_TAG)?;
    }
    Ok(())
}
