//! `sites` and `explain`.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Error, Result, bail};
use smartcatch::__private::SiteCode;

use super::read::{Module, read};
use crate::args::{Options, Scope};
use crate::status;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Site<'a> {
    path: &'a str,
    line: u32,
    column: u32,
    function: String,
    kind: &'static str,
    code: SiteCode,
    source: &'a str,
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            code,
            path,
            line,
            column,
            function,
            kind,
            ..
        } = self;
        write!(out, "{code}\t{path}:{line}:{column}\t{function}\t{kind}")
    }
}

fn sites(modules: &[Module]) -> BTreeSet<Site<'_>> {
    let mut sites = BTreeSet::new();
    for module in modules {
        let lines: Vec<&str> = module.file.text.content.lines().collect();
        for (index, rewritten) in &module.rewritten {
            let outer = module.path_of(&module.file.items[*index]);
            for site in &rewritten.sites {
                let path = [outer.as_slice(), &site.modules].concat().join("::");
                sites.insert(Site {
                    path: &module.path,
                    line: site.position.line,
                    column: site.position.column,
                    function: format!("{path}::{}", site.function),
                    kind: site.kind,
                    code: SiteCode::new(&path, &site.function, site.ordinal),
                    source: lines
                        .get((site.position.line as usize).wrapping_sub(1))
                        .unwrap_or(&""),
                });
            }
        }
    }
    sites
}

pub fn list(modules: &[Module]) -> String {
    sites(modules)
        .iter()
        .map(|site| format!("{site}\n"))
        .collect()
}

/// Looks in the traced packages, then in every dependency that is on this machine.
pub fn explain(text: &str, options: &Options, scope: &Scope) -> Result<String> {
    let code: SiteCode = text.parse().map_err(Error::msg)?;
    let mut found = search(code, options, scope)?;
    let mut searched = "the traced packages";
    if found.is_empty() && scope.package.is_empty() {
        let everything = Options {
            deps: vec!["all".to_owned()],
            ..Options::default()
        };
        match search(code, &everything, scope) {
            Ok(sites) => (found, searched) = (sites, "this workspace or its dependencies"),
            Err(error) => status::warning(format_args!(
                "other dependencies were not searched: {error}"
            )),
        }
    }
    if found.is_empty() {
        bail!(
            "no site in {searched} has the code {code}\n\
             It may come from another version of the source, or from code that a macro generates, \
             whose sites cannot be listed without compiling."
        );
    }
    if found.len() > 1 {
        status::warning(format_args!("{} sites share the code {code}", found.len()));
    }
    Ok(found.join("\n"))
}

fn search(code: SiteCode, options: &Options, scope: &Scope) -> Result<Vec<String>> {
    let mut holders = Vec::new();
    // A build with values has every site of one without, and some more.
    let options = Options {
        values: true,
        ..options.clone()
    };
    read(&options, scope, true, &mut |module| {
        if sites(std::slice::from_ref(&module))
            .iter()
            .any(|site| site.code == code)
        {
            holders.push(module);
        }
    })?;
    let describe = |site: Site<'_>| {
        let printable = |character: char| {
            if character.is_control() && character != '\t' {
                '\u{fffd}'
            } else {
                character
            }
        };
        let source: String = site.source.trim().chars().map(printable).collect();
        format!("{site}\n{:>6} | {source}\n", site.line)
    };
    let found = sites(&holders).into_iter().filter(|site| site.code == code);
    Ok(found.map(describe).collect())
}
