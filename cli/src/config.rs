//! `[package.metadata.smartcatch]` and `[workspace.metadata.smartcatch]`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::filter;

#[derive(Debug, Default, PartialEq)]
pub struct Config {
    pub exclude: Vec<Exclusion>,
    pub deps: Vec<String>,
    pub filter: Vec<String>,
    pub secrets: Vec<String>,
}

impl Config {
    /// Reads our table from the `metadata` of the manifest in `folder`.
    pub fn read(metadata: &Value, folder: &Path) -> Result<Self> {
        let mut config = Self::default();
        let Some(table) = metadata.get("smartcatch") else {
            return Ok(config);
        };
        let table = table
            .as_object()
            .with_context(|| format!("expected a table, found {table}"))?;
        for (key, value) in table {
            match key.as_str() {
                "deps" => config.deps = strings(key, value)?,
                "exclude" => {
                    for glob in strings(key, value)? {
                        let exclusion = Exclusion {
                            folder: folder.to_owned(),
                            glob,
                        };
                        exclusion.matcher()?;
                        config.exclude.push(exclusion);
                    }
                }
                "filter" => {
                    config.filter = strings(key, value)?;
                    for text in &config.filter {
                        filter::check(text).with_context(|| format!("bad filter `{text}`"))?;
                    }
                }
                "secrets" => {
                    config.secrets = strings(key, value)?;
                    ensure!(
                        !config.secrets.contains(&String::new()),
                        "a name in `secrets` is empty"
                    );
                }
                _ => {
                    bail!("unknown key `{key}`: expected `deps`, `exclude`, `filter` or `secrets`")
                }
            }
        }
        Ok(config)
    }
}

fn strings(key: &str, value: &Value) -> Result<Vec<String>> {
    match value {
        Value::String(one) => Ok(vec![one.clone()]),
        many => Vec::deserialize(many)
            .ok()
            .with_context(|| format!("`{key}` must be a string or a list of strings, not {many}")),
    }
}

/// A glob, and the folder of the manifest that holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exclusion {
    folder: PathBuf,
    glob: String,
}

impl Exclusion {
    /// As in `.gitignore`, a glob with no `/` inside matches at any depth.
    fn matcher(&self) -> Result<GlobMatcher> {
        let glob = self.glob.trim_end_matches('/');
        let glob = match glob.contains('/') {
            true => glob
                .trim_start_matches("./")
                .trim_start_matches('/')
                .to_owned(),
            false => format!("**/{glob}"),
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build();
        let glob = glob.map_err(|error| {
            anyhow::anyhow!("bad glob `{}` in `exclude`: {}", self.glob, error.kind())
        })?;
        Ok(glob.compile_matcher())
    }
}

/// Tells which files are left out.
pub struct Excluded(Vec<(PathBuf, GlobMatcher)>);

impl Excluded {
    pub fn new(exclusions: &[Exclusion]) -> Result<Self> {
        let compile = |exclusion: &Exclusion| Ok((exclusion.folder.clone(), exclusion.matcher()?));
        exclusions
            .iter()
            .map(compile)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Whether a glob matches `file` or a folder above it.
    pub fn contains(&self, file: &Path) -> bool {
        self.0.iter().any(|(folder, matcher)| {
            let matches = |path: &Path| path.file_name().is_some() && matcher.is_match(path);
            file.strip_prefix(folder)
                .is_ok_and(|file| file.ancestors().any(matches))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(table: Value) -> Result<Config, String> {
        Config::read(&json!({ "smartcatch": table }), Path::new("/p"))
            .map_err(|error| format!("{error:#}"))
    }

    fn excludes(glob: &str, file: &str) -> bool {
        let config = read(json!({ "exclude": glob })).unwrap();
        Excluded::new(&config.exclude)
            .unwrap()
            .contains(Path::new(file))
    }

    #[test]
    fn globs_match_like_gitignore() {
        for glob in [
            "src/gen",
            "src/gen/",
            "./src/gen/*.rs",
            "gen",
            "*.rs",
            "src/**/a.rs",
        ] {
            assert!(excludes(glob, "/p/src/gen/a.rs"), "{glob}");
        }
        for glob in ["src/*.rs", "/gen", "p", "ge"] {
            assert!(!excludes(glob, "/p/src/gen/a.rs"), "{glob}");
        }
        assert!(!excludes("*.rs", "/other/a.rs"));
    }

    #[test]
    fn mistakes_are_named() {
        assert!(
            read(json!({ "exclude": ["a["] }))
                .unwrap_err()
                .contains("`a[`")
        );
        assert!(
            read(json!({ "filter": "A::" }))
                .unwrap_err()
                .contains("`A::`")
        );
        assert!(read(json!({ "deps": [1] })).unwrap_err().contains("`deps`"));
        assert!(read(json!(true)).unwrap_err().contains("table"));
    }

    fn value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            ".*".prop_map(Value::from),
            "[a-cA-C:|(){}*_, \\[\\]]*".prop_map(Value::from)
        ];
        leaf.prop_recursive(2, 8, 3, |inner| {
            prop::collection::vec(inner, 0..3).prop_map(Value::from)
        })
    }

    proptest! {
        #[test]
        fn any_value_is_read_or_its_key_is_named(key in "deps|exclude|filter|secrets", value in value()) {
            if let Err(message) = read(json!({ &key: value })) {
                prop_assert!(message.contains(&key), "{message}");
            }
        }

        #[test]
        fn any_other_key_is_refused(key in ".*", value in value()) {
            prop_assume!(!["deps", "exclude", "filter", "secrets"].contains(&key.as_str()));
            let expected = format!("unknown key `{key}`");
            let message = read(json!({ &key: value })).unwrap_err();
            prop_assert!(message.contains(&expected));
        }

        #[test]
        fn a_plain_path_excludes_itself_alone(path in "[a-zé ]{1,4}(/[a-zé ]{1,4}){1,3}") {
            let (same, longer) = (format!("/p/{path}"), format!("/p/{path}x"));
            prop_assert!(excludes(&path, &same) && !excludes(&path, &longer));
        }
    }
}
