//! `expand`, `sites` and `explain`: what the rewriter makes of the sources, with nothing built.

mod expand;
mod read;
mod sites;

use std::io::{ErrorKind, Write as _};
use std::process::ExitCode;

use anyhow::Result;

use self::read::read;
use crate::args::{Options, Query};

pub fn run(options: &Options, query: &Query) -> Result<ExitCode> {
    let read_all = |scope| {
        let mut modules = Vec::new();
        read(options, scope, false, &mut |module| modules.push(module)).map(|()| modules)
    };
    let output = match query {
        Query::Expand { item, scope } => expand::expand(&read_all(scope)?, item.as_deref())?,
        Query::Sites { scope } => sites::list(&read_all(scope)?),
        Query::Explain { code, scope } => sites::explain(code, options, scope)?,
    };
    match std::io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
