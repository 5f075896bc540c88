//! The paths as a flame graph: each error's fate at the bottom, its origin at the top.

use anyhow::{Context, Result};
use inferno::flamegraph::color::{BasicPalette, Palette};
use inferno::flamegraph::{self, Options};
use smartcatch::__private::profile::{Ending, Place};

use super::summary::{Summary, fate_name, printable};

/// inferno refuses to draw nothing.
const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="50"><text x="10" y="30">No errors were recorded.</text></svg>"#;

pub fn render(summary: &Summary) -> Result<Vec<u8>> {
    if summary.paths.is_empty() {
        return Ok(EMPTY.into());
    }
    let mut options = Options::default();
    options.title = "Error paths".to_owned();
    options.subtitle = Some("Each error begins at the top and ends at the bottom".to_owned());
    options.count_name = "errors".to_owned();
    options.name_type = "Site:".to_owned();
    options.deterministic = true;
    options.colors = Palette::Basic(BasicPalette::Orange);
    options.font_width = 0.62;

    let stacks: Vec<String> = summary.paths.iter().map(stack).collect();
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, stacks.iter().map(String::as_str), &mut svg)
        .context("cannot draw the flame graph")?;
    Ok(svg)
}

/// One line of inferno's input.
pub(super) fn stack(path: &Ending) -> String {
    let doubt = if path.inferred { " (inferred)" } else { "" };
    let mut frames = vec![format!("{}{doubt}", fate_name(path.fate))];
    frames.extend(path.places.iter().rev().map(frame));
    if path.shortened {
        frames.insert(frames.len() - 1, "(hops evicted)".to_owned());
    }
    format!("{} {}", frames.join(";"), path.count)
}

fn frame(place: &Place) -> String {
    // Frames are narrow, so outer modules go: `a::b::Parser::next` becomes `Parser::next`.
    let mut name = place.function.as_str();
    while let Some((module, rest)) = name.split_once("::")
        && rest.contains("::")
        && !module.contains('<')
    {
        name = rest;
    }
    let file = place.file.rsplit(['/', '\\']).next().unwrap_or_default();
    printable(&format!("{name} ({file}:{})", place.line)).replace(';', ",")
}
