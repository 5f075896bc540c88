//! Embeds the sources of the runtime and its macros, which the command builds with the user's compiler.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// In the order of `smartcatch::__SOURCE_FOLDERS`.
const CRATES: [&str; 3] = ["runtime", "macros", "rewrite"];

fn main() -> io::Result<()> {
    // Cargo leaves this file in every package that it makes.
    let is_package = Path::new("Cargo.toml.orig").exists();
    let is_checkout = !is_package && Path::new("../runtime/Cargo.toml").exists();
    let mut table = String::from("&[\n");
    for (name, packaged) in CRATES.into_iter().zip(smartcatch::__SOURCE_FOLDERS) {
        let folder = if is_checkout {
            Path::new("..").join(name)
        } else {
            PathBuf::from(packaged)
        };
        for part in ["Cargo.toml", "build.rs", "src"] {
            embed(&format!("{name}/{part}"), &folder.join(part), &mut table)?;
        }
    }
    if is_checkout {
        embed("Cargo.toml", Path::new("../Cargo.toml"), &mut table)?;
    }
    let lock = if is_checkout {
        "../Cargo.lock"
    } else {
        "Cargo.lock"
    };
    embed("Cargo.lock", Path::new(lock), &mut table)?;
    table.push(']');
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("sources.rs"), table)
}

/// Adds the file or folder at `path`, if there is one, to `table`.
fn embed(name: &str, path: &Path, table: &mut String) -> io::Result<()> {
    if !path.exists() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={}", path.display());
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = format!("{name}/{}", entry.file_name().display());
            embed(&name, &entry.path(), table)?;
        }
    } else {
        let content = fs::read(path)?;
        writeln!(table, "({name:?}, b\"{}\"),", content.escape_ascii())
            .map_err(io::Error::other)?;
    }
    Ok(())
}
