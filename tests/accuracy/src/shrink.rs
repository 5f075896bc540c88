//! Deletes statements from a failing program for as long as it fails in the same way.

use crate::outcome::Path;
use crate::program::{Build, Program};
use crate::toolchain::{Toolchain, save};
use anyhow::Result;
use std::collections::BTreeSet;
use std::ops::Range;

/// A program with the inputs on which it fails.
#[derive(Debug)]
pub struct Failure {
    /// The program.
    pub program: Program,
    /// The inputs to run it on.
    pub inputs: Range<u32>,
    /// What goes wrong.
    pub description: String,
}

impl Failure {
    /// Writes the sources and `failure.txt` into `folder`.
    pub fn save(&self, folder: &std::path::Path) -> Result<()> {
        save(&self.program, folder)?;
        let Range { start, end } = self.inputs;
        let text = format!("arguments: {start} {end}\n{}", self.description);
        Ok(std::fs::write(folder.join("failure.txt"), text)?)
    }
}

/// Reduces a failure, compiling at most `attempts` candidates. It keeps a report like `path`,
/// or without one, a change of behaviour.
pub fn shrink(
    toolchain: &Toolchain,
    failure: Failure,
    path: Option<&Path>,
    attempts: u32,
) -> Result<Failure> {
    let mut shrinker = Shrinker {
        toolchain,
        path,
        attempts,
        best: failure,
    };
    shrinker.isolate()?;
    shrinker.delete_statements()?;
    Ok(shrinker.best)
}

struct Shrinker<'a> {
    toolchain: &'a Toolchain,
    path: Option<&'a Path>,
    attempts: u32,
    best: Failure,
}

impl Shrinker<'_> {
    /// Narrows the failure to one entry point and, unless it needs earlier runs, one input.
    fn isolate(&mut self) -> Result<()> {
        let (program, inputs) = (self.best.program.clone(), self.best.inputs.clone());
        let mut entries = program.entries.clone();
        if let Some(Path { run, .. }) = self.path {
            let unused = &program.statements() - &run.statements;
            if self.adopt(program.slice(run.entry, &unused), run.input..run.input + 1)? {
                return Ok(());
            }
            entries = vec![run.entry];
        }
        for entry in entries {
            if self.adopt(program.slice(entry, &BTreeSet::new()), inputs.clone())? {
                break;
            }
        }
        Ok(())
    }

    fn delete_statements(&mut self) -> Result<()> {
        let [entry] = self.best.program.entries[..] else {
            return Ok(());
        };
        let mut size = self.best.program.statements().len();
        while size > 1 {
            size = size.div_ceil(3);
            let statements = Vec::from_iter(self.best.program.statements());
            for chunk in statements.rchunks(size) {
                let deleted = BTreeSet::from_iter(chunk.iter().copied());
                if !deleted.is_disjoint(&self.best.program.statements()) {
                    let candidate = self.best.program.slice(entry, &deleted);
                    self.adopt(candidate, self.best.inputs.clone())?;
                }
            }
        }
        Ok(())
    }

    /// Makes the candidate the best so far if it still fails.
    fn adopt(&mut self, program: Program, inputs: Range<u32>) -> Result<bool> {
        if self.attempts == 0 {
            return Ok(false);
        }
        self.attempts -= 1;
        let builds = self
            .path
            .map_or(&Build::ALL[..], |path| std::slice::from_ref(&path.build));
        let outcome = self
            .toolchain
            .examine_builds(&program, inputs.clone(), builds)?;
        let description = match self.path {
            None => outcome.change,
            Some(wanted) => {
                let mut paths = outcome.paths.iter();
                let found = paths.find(|path| {
                    path.verdict == wanted.verdict && path.routes.is_subset(&wanted.routes)
                });
                found.map(Path::to_string)
            }
        };
        let Some(description) = description else {
            return Ok(false);
        };
        self.best = Failure {
            program,
            inputs,
            description,
        };
        Ok(true)
    }
}
