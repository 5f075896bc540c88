//! Cargo's configuration: its files, what they include, its variables and `--config`.
//!
//! Stable cargo has no command that prints it. Cargo itself reports any mistake in it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use toml::{Table, Value};

use crate::paths;

/// In each list, a later layer overrides an earlier one.
pub struct CargoConfig {
    here: PathBuf,
    files: Vec<Layer>,
    arguments: Vec<Layer>,
}

struct Layer {
    table: Table,
    /// Where its relative paths start.
    base: PathBuf,
}

/// What one layer or variable says about a key.
struct Setting<'a> {
    value: Value,
    base: &'a Path,
    is_variable: bool,
}

/// Where cargo finds configuration besides its own folder and its variables. By default, nowhere.
#[derive(Clone, Default)]
pub struct Origin {
    /// Files are looked for from here upward.
    start: Option<PathBuf>,
    /// The values of `--config`, with any file's path made absolute.
    arguments: Vec<OsString>,
}

impl Origin {
    pub fn new(start: Option<PathBuf>, arguments: Vec<String>) -> Self {
        let anchor = |argument: String| match std::path::absolute(&argument) {
            Ok(file) if file.is_file() => file.into_os_string(),
            _ => argument.into(),
        };
        let arguments = arguments.into_iter().map(anchor).collect();
        Self { start, arguments }
    }

    /// Makes `cargo` read this configuration.
    pub fn apply(&self, cargo: &mut Command) {
        // Cargo runs what a `.cargo` in its folder or above names, so no other user may be able
        // to write there. On Windows, anyone can in the root.
        let neutral = if cfg!(unix) { Some("/".into()) } else { home() };
        if let Some(folder) = self.start.clone().or(neutral) {
            cargo.current_dir(folder);
        }
        cargo.envs(home().map(|home| ("CARGO_HOME", home)));
        for argument in &self.arguments {
            cargo.arg("--config").arg(argument);
        }
    }
}

/// The folder of cargo's own configuration and downloads.
fn home() -> Option<PathBuf> {
    match env::var_os("CARGO_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(home).ok(),
        None => Some(env::home_dir()?.join(".cargo")),
    }
}

impl CargoConfig {
    pub fn load(origin: &Origin) -> Result<Self> {
        let mut config = Self {
            here: env::current_dir()?,
            files: Vec::new(),
            arguments: Vec::new(),
        };
        let ancestors = origin.start.iter().flat_map(|start| start.ancestors());
        let mut folders: Vec<PathBuf> = ancestors.map(|folder| folder.join(".cargo")).collect();
        folders.extend(home());
        let mut seen = BTreeSet::new();
        folders.retain(|folder| seen.insert(paths::real(folder)));
        for folder in folders.iter().rev() {
            let files = ["config", "config.toml"].map(|name| folder.join(name));
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                add_file(file, &mut BTreeSet::new(), &mut config.files);
            }
        }
        for argument in &origin.arguments {
            let (file, open) = (config.here.join(argument), &mut BTreeSet::new());
            if file.is_file() {
                add_file(&file, open, &mut config.arguments);
            } else {
                let here = &config.here;
                add_text(
                    &argument.to_string_lossy(),
                    here,
                    here,
                    open,
                    &mut config.arguments,
                );
            }
        }
        Ok(config)
    }

    /// The value of `key` as text.
    pub fn text(&self, key: &[&str]) -> Option<String> {
        Some(match self.settings(key).pop()?.value {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    pub fn is_true(&self, key: &[&str]) -> bool {
        self.text(key).is_some_and(|text| text == "true")
    }

    /// The program that `variable` or else `build.<key>` names. Cargo starts it in each package's
    /// own folder, so a path is made absolute.
    pub fn tool(&self, key: &str, variable: &str) -> Option<PathBuf> {
        let (name, base) = match env::var_os(variable) {
            Some(name) => (PathBuf::from(name), self.here.as_path()),
            None => {
                let setting = self.settings(&["build", key]).pop()?;
                (setting.value.as_str()?.into(), setting.base)
            }
        };
        match name.components().count() {
            0 => None,
            1 => Some(name),
            _ => Some(base.join(name)),
        }
    }

    /// The value of `build.target`.
    pub fn targets(&self) -> Vec<String> {
        let mut targets = Vec::new();
        for setting in self.settings(&["build", "target"]) {
            match setting.value {
                Value::String(one) => targets = vec![one],
                many => targets.extend(strings(many)),
            }
        }
        targets
    }

    /// A list of flags. Arrays and the variable add up, and a string replaces what came before.
    pub fn flags(&self, key: &[&str]) -> Vec<String> {
        let mut flags = Vec::new();
        for setting in self.settings(key) {
            match setting.value {
                Value::String(text) => {
                    if !setting.is_variable {
                        flags.clear();
                    }
                    flags.extend(text.split_whitespace().map(str::to_owned));
                }
                many => flags.extend(strings(many)),
            }
        }
        flags
    }

    /// The keys of the `[target.'cfg(..)']` tables.
    pub fn target_predicates(&self) -> BTreeSet<&str> {
        let layers = self.files.iter().chain(&self.arguments);
        layers
            .filter_map(|layer| layer.table.get("target")?.as_table())
            .flat_map(|targets| targets.keys().map(String::as_str))
            .filter(|key| key.starts_with("cfg("))
            .collect()
    }

    /// The last one has the highest precedence.
    fn settings<'a>(&'a self, key: &[&str]) -> Vec<Setting<'a>> {
        let in_layer = |layer: &'a Layer| {
            let (first, rest) = key.split_first()?;
            let value = rest
                .iter()
                .try_fold(layer.table.get(*first)?, |value, part| value.get(part))?;
            Some(Setting {
                value: value.clone(),
                base: &layer.base,
                is_variable: false,
            })
        };
        let name = key.join("_").to_uppercase().replace(['-', '.'], "_");
        let variable = env::var(format!("CARGO_{name}")).ok().map(|text| Setting {
            value: text.into(),
            base: &self.here,
            is_variable: true,
        });
        let files = self.files.iter().filter_map(in_layer);
        let arguments = self.arguments.iter().filter_map(in_layer);
        files.chain(variable).chain(arguments).collect()
    }
}

/// `open` holds the files that are being read, against cycles.
fn add_file(file: &Path, open: &mut BTreeSet<PathBuf>, layers: &mut Vec<Layer>) {
    let (Ok(text), Some(folder)) = (fs::read_to_string(file), file.parent()) else {
        return;
    };
    if open.insert(paths::real(file)) {
        add_text(
            &text,
            folder,
            folder.parent().unwrap_or(folder),
            open,
            layers,
        );
    }
}

fn add_text(
    text: &str,
    folder: &Path,
    base: &Path,
    open: &mut BTreeSet<PathBuf>,
    layers: &mut Vec<Layer>,
) {
    let table: Table = text.parse().unwrap_or_default();
    let includes = table.get("include").and_then(Value::as_array);
    for include in includes.into_iter().flatten() {
        if let Some(path) = include.get("path").unwrap_or(include).as_str() {
            add_file(&folder.join(path), open, layers);
        }
    }
    let base = base.to_owned();
    layers.push(Layer { table, base });
}

fn strings(array: Value) -> Vec<String> {
    array.try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearer_layers_win_and_lists_add_up() {
        let root = tempfile::tempdir().unwrap();
        let inner = root.path().join("inner");
        for (file, text) in [
            (".cargo/config.toml", "x.list = ['outer']\nx.one = 1"),
            (
                "inner/.cargo/config.toml",
                "include = ['more.toml', { path = 'no.toml', optional = true }]\nx.list = ['own']",
            ),
            (
                "inner/.cargo/more.toml",
                "include = ['config.toml']\nx.list = ['more']\nx.one = 2\nbuild.x = 'bin/x'",
            ),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let config = CargoConfig::load(&Origin::new(
            Some(inner.clone()),
            vec!["x.list=['flag']".into()],
        ))
        .unwrap();
        assert_eq!(
            config.flags(&["x", "list"]),
            ["outer", "more", "own", "flag"]
        );
        assert_eq!(config.text(&["x", "one"]).unwrap(), "2");
        assert_eq!(config.tool("x", "NOT_SET"), Some(inner.join("bin/x")));
    }
}
