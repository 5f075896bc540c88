//! The embedded sources of the runtime, laid out for cargo.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Paths and contents, from `build.rs`.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// As a dependency of this package, the runtime needs none of its optional or test dependencies.
const ROOT_MANIFEST: &str = r#"
[package]
name = "injected"
edition = "2021"

[lib]
path = "lib.rs"

[dependencies]
smartcatch = { path = "../runtime" }

# It handles every token of every traced crate.
[profile.release.package.smartcatch-macros]
opt-level = 1
codegen-units = 1

[workspace]
resolver = "3"
"#;

/// Writes the sources to `folder`, and returns the manifest to build.
pub fn unpack(folder: &Path) -> Result<PathBuf> {
    for name in ["runtime", "macros", "protocol"] {
        remove_strangers(folder, name)?;
    }
    for &(name, content) in FILES {
        let path = folder.join(name);
        match name {
            "runtime/Cargo.toml" => write(&path, with_local_siblings(content)?.as_bytes())?,
            "macros/Cargo.toml" => write(&path, without_rewriter(content)?.as_bytes())?,
            _ => write(&path, content)?,
        }
    }
    let manifest = folder.join("root/Cargo.toml");
    write(&manifest, ROOT_MANIFEST.as_bytes())?;
    write(&folder.join("root/lib.rs"), b"")?;
    Ok(manifest)
}

/// Removes the files at or below `name` that another version of the command left there.
fn remove_strangers(folder: &Path, name: &str) -> Result<()> {
    let path = folder.join(name);
    if path.is_dir() {
        for entry in fs::read_dir(&path)? {
            remove_strangers(folder, &format!("{name}/{}", entry?.file_name().display()))?;
        }
    } else if path.exists() && !FILES.iter().any(|&(ours, _)| ours == name) {
        fs::remove_file(&path)?;
    }
    Ok(())
}

/// Gives `manifest` our own lock file, or an empty one.
pub fn pin_versions(manifest: &Path, pinned: bool) -> Result<()> {
    let lock = FILES
        .iter()
        .find(|&&(name, _)| pinned && name == "Cargo.lock");
    write(
        &manifest.with_file_name("Cargo.lock"),
        lock.map_or(b"version = 4\n", |&(_, content)| content),
    )
}

/// A packaged manifest asks a registry for our other crates. Points it at their folders instead.
fn with_local_siblings(manifest: &[u8]) -> Result<String> {
    let mut manifest: toml::Table = toml::from_slice(manifest)?;
    manifest.remove("dev-dependencies");
    for name in ["macros", "protocol"] {
        let dependency = manifest
            .get_mut("dependencies")
            .and_then(|dependencies| dependencies.get_mut(format!("smartcatch-{name}")))
            .and_then(toml::Value::as_table_mut)
            .with_context(|| format!("the runtime does not depend on smartcatch-{name}"))?;
        dependency.retain(|key, _| key == "optional");
        dependency.insert("path".to_owned(), format!("../{name}").into());
    }
    Ok(toml::to_string(&manifest)?)
}

/// With no features, the macros have no dependencies and relay their items to this command.
fn without_rewriter(manifest: &[u8]) -> Result<String> {
    let mut manifest: toml::Table = toml::from_slice(manifest)?;
    manifest.remove("dependencies");
    manifest.remove("features");
    Ok(toml::to_string(&manifest)?)
}

/// Leaves an unchanged file alone, so that cargo does not rebuild it.
fn write(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let written =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))
}
