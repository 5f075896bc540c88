//! Embeds the sources of the runtime and its macros, which the command builds with the user's compiler.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Paths and contents.
type Files = Vec<(String, Vec<u8>)>;

fn main() -> io::Result<()> {
    // Cargo leaves this file in every package that it makes.
    let is_package = Path::new("Cargo.toml.orig").exists();
    let is_checkout = !is_package && Path::new("../runtime/Cargo.toml").exists();
    let [runtime, macros, rewrite, protocol] = match is_checkout {
        true => ["../runtime", "../macros", "../rewrite", "../protocol"],
        false => smartcatch::__SOURCE_FOLDERS,
    }
    .map(Path::new);

    let mut files = Files::new();
    for (name, folder) in [
        ("runtime", runtime),
        ("macros", macros),
        ("protocol", protocol),
    ] {
        for part in ["Cargo.toml", "build.rs", "src"] {
            collect(&format!("{name}/{part}"), &folder.join(part), &mut files)?;
        }
    }
    println!("cargo::rustc-check-cfg=cfg(checkout)");
    if is_checkout {
        println!("cargo::rustc-cfg=checkout");
        collect("Cargo.toml", Path::new("../Cargo.toml"), &mut files)?;
        collect("Cargo.lock", Path::new("../Cargo.lock"), &mut files)?;
    } else {
        collect("Cargo.lock", Path::new("Cargo.lock"), &mut files)?;
    }
    let rows: String = files
        .iter()
        .map(|(name, content)| format!("({name:?}, b\"{}\"),\n", content.escape_ascii()))
        .collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("sources.rs"), format!("&[\n{rows}]"))?;

    let mut rewriter = Files::new();
    collect("rewrite", &rewrite.join("src"), &mut rewriter)?;
    collect("protocol", &protocol.join("src"), &mut rewriter)?;
    collect("relay", Path::new("src/relay"), &mut rewriter)?;
    let mut hasher = DefaultHasher::new();
    rewriter.hash(&mut hasher);
    println!("cargo::rustc-env=REWRITER_DIGEST={:x}", hasher.finish());

    let [expansion, wire] =
        ["expansion.rs", "relay/wire.rs"].map(|file| macros.join("src").join(file));
    let [expansion, wire] = [std::path::absolute(expansion)?, std::path::absolute(wire)?];
    let shared = format!("#[path = {expansion:?}] mod expansion;\n#[path = {wire:?}] mod wire;\n");
    fs::write(out.join("shared.rs"), shared)
}

/// Adds the file or folder at `path`, if there is one, to `files`.
fn collect(name: &str, path: &Path, files: &mut Files) -> io::Result<()> {
    if !path.exists() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={}", path.display());
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = format!("{name}/{}", entry.file_name().display());
            collect(&name, &entry.path(), files)?;
        }
    } else {
        files.push((name.to_owned(), fs::read(path)?));
    }
    Ok(())
}
