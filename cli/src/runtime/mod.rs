//! The runtime that traced crates link: built once for each compiler and target, then cached.

mod sources;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use fs4::fs_std::FileExt;

use crate::cache::{Cache, STAMP};
use crate::cargo_config::Origin;
use crate::plan::{self, Runtime};
use crate::{process, status};

/// In each entry. Each line has the digest and the name of one of its libraries.
const CONTENTS: &str = "contents";
const END_OF_CONTENTS: &str = "end\n";
const LIBRARY: &str = "libsmartcatch.rlib";

/// The user's compiler flags that code must share to be linked together or walked by the unwinder.
const SHARED_FLAGS: &[&str] = &[
    "-Ccode-model",
    "-Ccontrol-flow-guard",
    "-Cforce-frame-pointers",
    "-Cforce-unwind-tables",
    "-Crelocation-model",
    "-Ctarget-cpu",
    "-Ctarget-feature",
    "--sysroot",
    "-Z",
];

/// For the runtime alone, so that with and without `--stack` it has the same dependencies.
const STACK_FLAGS: &[&str] = &[
    "-Cforce-frame-pointers=yes",
    "--cfg=smartcatch_frame_pointers",
    "-Cdebuginfo=limited",
];

/// Given last on the command line, so that they override the user's profiles.
const PROFILE: &[&str] = &[
    // At `s`, rustc would inline nothing into the generic hooks, which debug builds take as they are.
    "opt-level=2",
    "codegen-units=1",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "lto=false",
    "panic='unwind'",
    "build-override.opt-level=0",
];

pub struct Request<'a> {
    pub rustc: &'a Path,
    /// What `rustc -vV` prints.
    pub compiler: &'a str,
    pub target: &'a str,
    pub rustflags: &'a [String],
    pub stack: bool,
    pub offline: bool,
    /// Where the user's cargo finds its configuration, which may name a mirror.
    pub config: &'a Origin,
    /// The user's own `RUSTC_WRAPPER`.
    pub wrapper: Option<&'a Path>,
    pub cache: &'a Cache,
}

/// Finds the runtime in the cache, or calls `before_waiting` and builds it there.
pub fn provide(request: &Request<'_>, before_waiting: &dyn Fn() -> Result<()>) -> Result<Runtime> {
    let cache = request.cache.folder();
    let flags = compiler_flags(request);
    let own_flags = if request.stack { STACK_FLAGS } else { &[] };
    let key = plan::digest((
        sources::FILES,
        PROFILE,
        request.compiler,
        request.target,
        &flags,
        own_flags,
    ));
    let entry = cache.join(format!("runtime-{key}"));
    if !is_complete(&entry) {
        before_waiting()?;
        let workshop = cache.join(format!("build-{}", plan::digest(request.compiler)));
        fs::create_dir_all(&workshop)?;
        let lock = File::create(workshop.join(STAMP))?;
        if !FileExt::try_lock_exclusive(&lock)? {
            status::long_step(
                "Blocking",
                "waiting for another build of the smartcatch runtime",
            );
            FileExt::lock_exclusive(&lock)?;
        }
        if !is_complete(&entry) {
            status::long_step(
                "Preparing",
                format_args!(
                    "the smartcatch runtime for {} (once for each compiler)",
                    request.target
                ),
            );
            // What has damaged the entry may have reached the files that it was copied from.
            let start_afresh = || drop(fs::remove_dir_all(workshop.join("target")));
            if entry.exists() {
                start_afresh();
            }
            let libraries =
                build(request, &flags, own_flags, &workshop).inspect_err(|_| start_afresh())?;
            publish(&libraries, &entry)?;
        }
    }
    // A failure here only makes the entry look older.
    let _ = File::create(entry.join(STAMP)).and_then(|stamp| stamp.set_modified(SystemTime::now()));
    let library = entry.join(LIBRARY);
    let built = fs::metadata(&library).and_then(|file| file.modified()).ok();
    Ok(Runtime {
        library,
        search: vec![entry],
        built,
    })
}

/// For the runtime and its dependencies.
fn compiler_flags(request: &Request<'_>) -> Vec<String> {
    // `metadata` keeps our dependencies apart from the project's copies. The digest in it makes
    // cargo and sccache, which cannot see the rewriter, notice a new one. Bitcode allows LTO.
    let mut flags = Vec::from(
        [
            concat!("-Cmetadata=smartcatch-", env!("REWRITER_DIGEST")),
            "-Cembed-bitcode=yes",
            // Most of the runtime makes reports. With little inlining it is smaller, and is ready sooner.
            "-Cllvm-args=-inline-threshold=25 -inlinehint-threshold=100",
            "-Cno-vectorize-loops",
            "-Cno-vectorize-slp",
            "--cap-lints=warn",
            "--cfg=smartcatch_command",
        ]
        .map(String::from),
    );
    let mut theirs = request.rustflags.iter();
    while let Some(flag) = theirs.next() {
        let flag = match flag.as_str() {
            "-C" | "--codegen" => format!("-C{}", theirs.next().map_or("", String::as_str)),
            "-Z" => format!("-Z{}", theirs.next().map_or("", String::as_str)),
            "--sysroot" => format!("--sysroot={}", theirs.next().map_or("", String::as_str)),
            _ => flag.replacen("--codegen=", "-C", 1),
        };
        let is_kind = |kind: &&str| flag.replace('_', "-").starts_with(kind);
        // Another backend would refuse the options for LLVM, and links with its code all the same.
        if SHARED_FLAGS.iter().any(is_kind) && !is_kind(&"-Zcodegen-backend") {
            flags.push(flag);
        }
    }
    if !wants_stacks(request.stack) && has_symbol_table_reader(request.target) {
        flags.push("--cfg=smartcatch_symbol_table".to_owned());
    }
    flags
}

/// `stack` is the option `--stack`.
pub fn wants_stacks(stack: bool) -> bool {
    stack || std::env::var_os("SMARTCATCH_TRACE").is_some_and(|value| value == "1")
}

/// Whether the runtime can name a stack's functions without a reader of debug information.
fn has_symbol_table_reader(target: &str) -> bool {
    matches!(
        target.split_once("-unknown-linux-"),
        Some(("x86_64" | "aarch64", "gnu" | "musl"))
    )
}

/// Builds in `workshop`, and returns the files that a user of the runtime needs.
fn build(
    request: &Request<'_>,
    flags: &[String],
    own_flags: &[&str],
    workshop: &Path,
) -> Result<Vec<PathBuf>> {
    let manifest = sources::unpack(&workshop.join("sources"))?;
    let build_folder = toml::Value::from(workshop.join("target").to_string_lossy().as_ref());
    let cargo = |verb: &str, config: &Origin| {
        let mut command = process::cargo();
        command.args([verb, "--quiet", "--target", request.target]);
        config.apply(&mut command);
        command
            .arg("--manifest-path")
            .arg(&manifest)
            .arg(format!("--config=build.build-dir={build_folder}"))
            .env("CARGO_TARGET_DIR", workshop.join("target"))
            .env("RUSTC", request.rustc);
        command
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .env("CARGO_INCREMENTAL", "0");
        command
            .env("RUSTC_WRAPPER", request.wrapper.unwrap_or(Path::new("")))
            .env("RUSTC_WORKSPACE_WRAPPER", "");
        command.args(
            PROFILE
                .iter()
                .map(|setting| format!("--config=profile.release.{setting}")),
        );
        command
    };
    let config = fetch(request, &manifest, &cargo)?;
    let output = run(cargo("rustc", &config)
        .args(["--package=smartcatch", "--release", "--offline"])
        .args(["--message-format=json-render-diagnostics", "--"])
        .args(own_flags))?;
    let host_folder = workshop.join("target/release");
    let mut libraries = Vec::new();
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerArtifact(artifact) = message? {
            let is_macro = artifact.target.is_proc_macro();
            let files = artifact.filenames.into_iter().map(PathBuf::from);
            libraries.extend(files.filter(|file| {
                is_macro
                    || (!file.starts_with(&host_folder)
                        // Cargo may keep a library's metadata in a file of its own.
                        && file.extension().is_some_and(|kind| kind == "rlib" || kind == "rmeta"))
            }));
        }
    }
    Ok(libraries)
}

/// Gets the runtime's dependencies, and returns the cargo configuration that has them.
///
/// The versions that we were tested with come first, then any that are at hand. The project's
/// configuration may name a mirror, but also a vendor folder that lacks our dependencies.
fn fetch(
    request: &Request<'_>,
    manifest: &Path,
    cargo: &dyn Fn(&str, &Origin) -> Command,
) -> Result<Origin> {
    let mut failure = None;
    for config in [request.config.clone(), Origin::default()] {
        for (pinned, offline) in [(true, true), (false, true), (true, false), (false, false)] {
            if offline || !request.offline {
                sources::pin_versions(manifest, pinned)?;
                match run(cargo("fetch", &config).args(offline.then_some("--offline"))) {
                    Ok(_) => return Ok(config),
                    Err(error) => failure = Some(error),
                }
            }
        }
    }
    Err(failure
        .context("nothing was tried")?
        .context("cannot fetch its dependencies"))
}

fn run(command: &mut Command) -> Result<Output> {
    let output = command
        .output()
        .with_context(|| process::cannot_start(command))?;
    if !output.status.success() {
        let text = String::from_utf8_lossy(&output.stderr);
        bail!(
            "{}",
            text.trim().lines().take(12).collect::<Vec<_>>().join("\n")
        );
    }
    Ok(output)
}

/// The list of contents comes last, so an interrupted copy is never used.
fn publish(libraries: &[PathBuf], entry: &Path) -> Result<()> {
    fs::create_dir_all(entry)?;
    File::create(entry.join(STAMP))?;
    let mut contents = tempfile::NamedTempFile::new_in(entry)?;
    for library in libraries {
        let name = library.file_name().context("cargo named no file")?;
        let is_runtime = name.as_encoded_bytes().starts_with(b"libsmartcatch-");
        let renamed = Path::new(LIBRARY).with_extension(library.extension().unwrap_or_default());
        let name = if is_runtime {
            renamed.as_os_str()
        } else {
            name
        };
        // Another command may take the entry for complete as soon as the name exists.
        let copy = tempfile::NamedTempFile::new_in(entry)?.into_temp_path();
        fs::copy(library, &copy).with_context(|| format!("cannot copy {}", library.display()))?;
        copy.persist(entry.join(name))?;
        writeln!(contents, "{}", listing(entry, name)?)?;
    }
    contents.write_all(END_OF_CONTENTS.as_bytes())?;
    contents.persist(entry.join(CONTENTS))?;
    Ok(())
}

/// Tools that clean caches remove single files by their age, and a crash may cut one short.
fn is_complete(entry: &Path) -> bool {
    let is_intact = |line: &str| {
        let (_, name) = line.split_once(' ')?;
        Some(line == listing(entry, name.as_ref()).ok()?)
    };
    fs::read_to_string(entry.join(CONTENTS)).is_ok_and(|contents| {
        let listed = contents.strip_suffix(END_OF_CONTENTS);
        listed.is_some_and(|listed| listed.lines().all(|line| is_intact(line) == Some(true)))
    })
}

/// A file's line in [`CONTENTS`].
fn listing(entry: &Path, name: &OsStr) -> io::Result<String> {
    let digest = plan::digest(fs::read(entry.join(name))?);
    Ok(format!("{digest} {}", name.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_built_again() {
        let folder = tempfile::tempdir().unwrap();
        let entry = folder.path().join("entry");
        let libraries =
            ["libsmartcatch-1.rlib", "liberrno-2.rlib"].map(|name| folder.path().join(name));
        libraries
            .iter()
            .for_each(|library| fs::write(library, "code").unwrap());
        assert!(!is_complete(&entry));
        for name in [LIBRARY, "liberrno-2.rlib", CONTENTS] {
            for remains in [None, Some(""), Some("\0\0\0\0")] {
                publish(&libraries, &entry).unwrap();
                assert!(is_complete(&entry));
                match remains {
                    None => fs::remove_file(entry.join(name)).unwrap(),
                    Some(bytes) => fs::write(entry.join(name), bytes).unwrap(),
                }
                assert!(!is_complete(&entry));
            }
        }
    }
}
