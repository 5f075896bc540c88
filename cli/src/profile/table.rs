//! The profile as a person reads it.

use anstyle::{AnsiColor, Style};
use smartcatch::__private::profile::{Fate, Place};

use super::advice::{Advice, advise};
use super::summary::{Row, Summary, fate_name, printable};
use crate::status::WARNING;

const MOST_ROWS: usize = 10;
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const PLACE: Style = AnsiColor::Cyan.on_default();

/// The text has colour; print it through `anstream`.
pub fn render(summary: &Summary) -> String {
    let mut lines = totals(summary);
    if summary.all.total() > 0 {
        let width = grouped(summary.all.total()).len().max("discarded".len());
        lines.extend(table("Where they begin", &summary.origins, width));
        lines.extend(table("Where they end", &summary.ends, width));
        if !summary.unmatched_ends.is_empty() {
            let title = "Where the unmatched ones end";
            lines.extend(table(title, &summary.unmatched_ends, width));
        }
        lines.extend(suggestions(&advise(summary)));
    }
    lines.join("\n") + "\n"
}

fn totals(summary: &Summary) -> Vec<String> {
    let all = &summary.all;
    let fates = Fate::ALL.map(|fate| format!("{} {}", grouped(all.of(fate)), fate_name(fate)));
    let mut lines = vec![match all.total() {
        0 => format!("{BOLD}Profile: no errors{BOLD:#}"),
        total => format!(
            "{BOLD}Profile: {}{BOLD:#} ({})",
            counted(total, "error"),
            fates.join(", ")
        ),
    }];
    if all.of(Fate::Untraced) > 0 {
        lines.push("An untraced error went on to other code and did not come back, or was on its way when the program ended.".to_owned());
    }
    if all.inferred > 0 {
        lines.push(format!("The path of {} is {WARNING}inferred{WARNING:#}: control flow does not prove every link.", counted(all.inferred, "error")));
    }
    if summary.unmatched.total() > 0 {
        lines.push(format!(
            "Not counted: {} from a channel, a thread or storage, {WARNING}unmatched{WARNING:#}. Each may be one of those above.",
            counted(summary.unmatched.total(), "error")
        ));
    }
    if summary.unconfirmed > 0 {
        lines.push(format!(
            "Not counted: {} through a macro, after which no traced code saw an error.",
            counted(summary.unconfirmed, "exit")
        ));
    }
    if summary.filtered > 0 {
        lines.push(format!(
            "A `filter` or `skip` left out {}.",
            counted(summary.filtered, "other error")
        ));
    }
    if summary.lost > 0 {
        lines.push(format!(
            "{WARNING}The counts are incomplete:{WARNING:#} there was no room for {}.",
            counted(summary.lost, "event")
        ));
    }
    lines
}

fn table(title: &str, rows: &[Row], width: usize) -> Vec<String> {
    let columns = |first: String, cell: &dyn Fn(Fate) -> String| {
        let cells = [first].into_iter().chain(Fate::ALL.map(cell));
        cells
            .map(|cell| format!("{cell:>width$}"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let header = columns("errors".to_owned(), &|fate| fate_name(fate).to_owned());
    let mut lines = vec![
        String::new(),
        format!("{BOLD}{title}{BOLD:#}"),
        format!("{FAINT}{header}  site{FAINT:#}"),
    ];
    let (shown, rest) = rows.split_at(MOST_ROWS.min(rows.len()));
    for Row { place, tally, .. } in shown {
        let counts = columns(grouped(tally.total()), &|fate| grouped(tally.of(fate)));
        let doubt = match tally.inferred {
            0 => String::new(),
            count => format!(" {WARNING}({} inferred){WARNING:#}", grouped(count)),
        };
        lines.push(format!(
            "{counts}  {} {FAINT}[{}]{FAINT:#} {}{doubt}",
            place.function,
            place.code,
            location(place)
        ));
    }
    if !rest.is_empty() {
        let sum = |count: &dyn Fn(&Row) -> u64| grouped(rest.iter().map(count).sum());
        let counts = columns(sum(&|row| row.tally.total()), &|fate| {
            sum(&|row| row.tally.of(fate))
        });
        lines.push(format!(
            "{counts}  {}; --json lists all",
            counted(rest.len() as u64, "more site")
        ));
    }
    lines
}

fn suggestions(all: &[Advice<'_>]) -> Vec<String> {
    let mut lines = Vec::new();
    for Advice {
        origin,
        can_skip,
        filter,
    } in all
    {
        let place = &origin.place;
        let errors = counted(origin.tally.total(), "error");
        lines.push(format!(
            "{errors} from {} {FAINT}[{}]{FAINT:#}",
            place.function, place.code
        ));
        if *can_skip {
            lines.push(format!(
                "  put `// smartcatch: skip` or `#[smartcatch::skip]` on the statement at {}",
                location(place)
            ));
        }
        if let Some(filter) = filter {
            let or = if *can_skip { "or " } else { "" };
            lines.push(format!(
                "  {or}add to [package.metadata.smartcatch]: filter = \"{filter}\""
            ));
        } else if !can_skip {
            lines.push("  no filter is suggested for their type; write one, or take the crate out of --deps".to_owned());
        }
    }
    if all.iter().any(|advice| advice.filter.is_some()) {
        lines.push("Such a filter hides real failures of that type too: narrow it to the harmless variants.".to_owned());
    }
    if !lines.is_empty() {
        lines.insert(
            0,
            format!("\n{BOLD}What looks like control flow, and how to leave it out{BOLD:#}"),
        );
    }
    lines
}

/// A file from a registry is shown from its package's folder on, to keep the rows short.
fn location(place: &Place) -> String {
    let in_registry = place
        .file
        .split_once("/registry/src/")
        .and_then(|(_, rest)| rest.split_once('/'));
    let file = in_registry.map_or(place.file.as_str(), |(_, file)| file);
    format!(
        "{PLACE}{}:{}:{}{PLACE:#}",
        printable(file),
        place.line,
        place.column
    )
}

fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
