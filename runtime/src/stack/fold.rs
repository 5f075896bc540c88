//! Decides whose code a frame is, and so whether the report shows it or only counts it.

use super::symbols::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Smartcatch,
    Executor,
    /// The standard library, the test harness and the code that starts a thread.
    Runtime,
    /// Any other Rust code.
    Program,
    /// Another language, or code without symbols.
    Unknown,
}

const RUNTIME: &[&str] = &["std", "core", "alloc", "test", "__rustc"];
const EXECUTORS: &[&str] = &[
    "actix_rt",
    "async_executor",
    "async_global_executor",
    "async_io",
    "async_std",
    "async_task",
    "futures_core",
    "futures_executor",
    "futures_lite",
    "futures_task",
    "futures_util",
    "pollster",
    "rayon",
    "rayon_core",
    "smol",
    "tokio",
];

pub(super) fn owner(symbol: &Symbol) -> Owner {
    let name = symbol.name.as_deref().unwrap_or_default();
    let file = symbol
        .file
        .as_deref()
        .unwrap_or_default()
        .replace('\\', "/");
    match owner_of_name(name) {
        // With line tables alone, a name has no path.
        Owner::Unknown if file.ends_with(".rs") => owner_of_file(&file),
        // The file tells the standard library's `impl<T> Trait for T` from the program's own impls.
        Owner::Program if name.starts_with('<') && file.ends_with(".rs") => owner_of_file(&file),
        // `tests/test.rs` makes a crate with the name of the test harness.
        Owner::Runtime
            if name.trim_start_matches('<').starts_with("test::")
                && file.ends_with(".rs")
                && !file.contains("library/test/") =>
        {
            owner_of_file(&file)
        }
        owner => owner,
    }
}

/// Whether this is the standard library's outermost frame.
pub(super) fn starts_a_thread(symbol: &Symbol) -> bool {
    let name = symbol.name.as_deref().unwrap_or_default();
    (name.ends_with("::lang_start_internal") || name.ends_with("::thread_start"))
        && owner(symbol) == Owner::Runtime
}

fn owner_of_name(name: &str) -> Owner {
    if name == "__rust_try" {
        return Owner::Runtime;
    }
    let Some(qualified) = name.strip_prefix('<') else {
        return crate_of(name).map_or(Owner::Unknown, owner_of_crate);
    };
    // In `<Type as Trait>::method`, the program may own either.
    let of_type = crate_of(qualified).map(owner_of_crate);
    let of_trait = (qualified.rsplit_once(" as ")).and_then(|(_, path)| crate_of(path));
    match (of_type, of_trait.map(owner_of_crate)) {
        (_, Some(Owner::Program)) | (None, None) => Owner::Program,
        (None | Some(Owner::Runtime), Some(owner)) | (Some(owner), _) => owner,
    }
}

/// The first segment of a path, behind any `&`, `&mut` or `dyn`.
fn crate_of(path: &str) -> Option<&str> {
    let path = path.trim_start_matches('&');
    let path = path.strip_prefix("mut ").unwrap_or(path);
    let path = path.strip_prefix("dyn ").unwrap_or(path);
    let (first, _) = path.split_once("::")?;
    (!first.contains(['<', ' ', '(', '[', '{'])).then_some(first)
}

fn owner_of_crate(name: &str) -> Owner {
    if name == "smartcatch" {
        Owner::Smartcatch
    } else if RUNTIME.contains(&name) {
        Owner::Runtime
    } else if EXECUTORS.contains(&name) {
        Owner::Executor
    } else {
        Owner::Program
    }
}

fn owner_of_file(file: &str) -> Owner {
    if file.starts_with("/rustc/") || file.contains("/rustlib/src/rust/library/") {
        return Owner::Runtime;
    }
    // A bare `src/` would match every crate.
    let own_sources = file!().replace('\\', "/");
    let own_sources = own_sources.strip_suffix("stack/fold.rs");
    if own_sources.is_some_and(|folder| folder.len() > "src/".len() && file.contains(folder)) {
        return Owner::Smartcatch;
    }
    // A downloaded package lies in `name-1.2.3/src/`.
    let package = (file.rsplit_once("/src/"))
        .and_then(|(folder, _)| folder.rsplit('/').next()?.rsplit_once('-'))
        .filter(|(_, version)| version.starts_with(|c: char| c.is_ascii_digit()));
    package.map_or(Owner::Program, |(name, _)| {
        owner_of_crate(&name.replace('-', "_"))
    })
}

#[cfg(test)]
mod tests {
    use super::Owner::*;
    use super::*;

    fn owner_of(name: &str, file: Option<&str>) -> Owner {
        owner(&Symbol {
            name: Some(name.to_owned()),
            file: file.map(str::to_owned),
            ..Symbol::default()
        })
    }

    #[test]
    fn a_name_tells_the_owner() {
        for (name, expected) in [
            ("app::main", Program),
            ("std_extras::run", Program),
            ("app::run::<std::fs::File>", Program),
            ("<app::Job as core::future::Future>::poll", Program),
            (
                "<&mut app::Job as tokio::io::AsyncRead>::poll_read",
                Program,
            ),
            ("<alloc::vec::Vec<T> as app::Load>::load", Program),
            ("<T as app::Load>::load", Program),
            ("<app::Job>::run", Program),
            ("std::rt::lang_start::{{closure}}", Runtime),
            ("<core::pin::Pin<P> as core::future::Future>::poll", Runtime),
            (
                "<&dyn core::ops::Fn<()> as core::ops::FnOnce<()>>::call_once",
                Runtime,
            ),
            ("<F as futures_core::future::TryFuture>::try_poll", Executor),
            ("tokio::runtime::park::CachedParkThread::block_on", Executor),
            ("smartcatch::record::raise", Smartcatch),
            ("qsort_r", Unknown),
        ] {
            assert_eq!(owner_of(name, None), expected, "{name}");
        }
    }

    #[test]
    fn a_program_may_have_the_name_of_the_test_harness() {
        let owner = |file| owner_of("test::run", Some(file));
        assert_eq!(owner("/home/me/app/tests/test.rs"), Program);
        assert_eq!(owner("/rustc/5980/library/test/src/lib.rs"), Runtime);
        assert_eq!(
            owner("/usr/src/rustc-1.88/library/test/src/lib.rs"),
            Runtime
        );
    }

    #[test]
    fn a_file_tells_the_owner_of_a_name_without_a_path() {
        for (file, expected) in [
            ("/home/me/app/src/main.rs", Program),
            ("/home/me/tokio-demo/src/main.rs", Program),
            ("/rustc/5980/library/core/src/ops/function.rs", Runtime),
            ("/cargo/futures-util-0.3.31/src/future/map.rs", Executor),
            (r"C:\cargo\tokio-1.47.0\src\runtime\park.rs", Executor),
            ("/cargo/smartcatch-0.1.0/src/private.rs", Smartcatch),
            ("/home/me/app/native/sort.c", Unknown),
        ] {
            assert_eq!(owner_of("call<app::Job>", Some(file)), expected, "{file}");
        }
    }
}
