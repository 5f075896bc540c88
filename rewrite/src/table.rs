//! A function's table of sites, and the numbers from which their codes are made.

use crate::host::{Host, Position};
use proc_macro2::Span;
use smartcatch_protocol::{Action, Flags, Origin, Row, line_hash};

/// Users store site codes, so a new kind of site must not renumber the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// It has no code, and is no hop of its own.
    None,
    /// It is counted in source order.
    First,
    /// It is counted after all of those, unless it stands where one of them does.
    Later,
    /// The same once more, after those.
    Last,
    /// It exists only in a build with values, and so is counted after all that every build has.
    WithValues,
}

pub(crate) struct Site {
    pub(crate) span: Span,
    /// The start of the call whose error it gets.
    pub(crate) call: Option<Span>,
    pub(crate) numbering: Numbering,
    /// For a handler, the site of its scrutinee, if one event stands for both.
    pub(crate) previous: Option<usize>,
    /// It has the error from a handler's variable.
    pub(crate) follows_handler: bool,
    /// All but what comes from the fields above.
    pub(crate) row: Row,
}

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) sites: Vec<Site>,
    /// Each takes up a number in source order, though no site of its own stands there.
    pub(crate) reserved: Vec<Span>,
}

/// A table whose sites have been located and numbered.
pub(crate) struct Located {
    pub(crate) rows: Vec<Row>,
    pub(crate) files: Vec<String>,
    /// The ordinal, position and kind of each site that has a code.
    pub(crate) listing: Vec<(u32, Position, &'static str)>,
}

/// A file's index, a line and a column.
type Place = (u32, u32, u32);

impl Site {
    /// What the site is, in one word.
    fn kind(&self) -> &'static str {
        let has = |flag| self.row.flags.has(flag);
        match (self.row.action, self.row.origin) {
            (Action::Keep, _) if has(Flags::UNLISTED) => "discard",
            (Action::Exit | Action::Keep | Action::Relay, Origin::New | Origin::Parameter) => {
                "raise"
            }
            (Action::Exit, Origin::Macro) => "macro",
            (Action::Exit, _) if has(Flags::REPLACED) => "raise",
            (Action::Exit, _) if has(Flags::QUESTION) => "propagate",
            (Action::Exit, _) if self.follows_handler => "re-raise",
            (Action::Exit, _) => "return",
            (Action::Keep | Action::Relay, _) => "keep",
            (Action::Catch, _) => "catch",
            (Action::Discard, _) => "discard",
            (Action::Unwrap, _) => "unwrap",
            (Action::Wait, _) => "await",
        }
    }
}

impl Table {
    /// `shared` are the flags of every row.
    pub(crate) fn locate(&self, shared: Flags, first_ordinal: u32, host: &dyn Host) -> Located {
        let spans = (self.sites.iter().map(|site| site.span))
            .chain(self.reserved.iter().copied())
            .chain(self.sites.iter().filter_map(|site| site.call));
        let located = host.locate_with_lines(&spans.collect::<Vec<_>>());
        let (own, others) = located.split_at(self.sites.len());
        let (reserved, calls) = others.split_at(self.reserved.len());
        let mut calls = calls.iter().map(|(position, _)| position);

        let mut files: Vec<String> = Vec::new();
        let mut place = |(Position { file, line, column }, _): &(Position, _)| {
            let known = files.iter().position(|known| known == file);
            let index = known.unwrap_or_else(|| {
                files.push(file.clone());
                files.len() - 1
            });
            (index as u32, *line, *column)
        };
        let places: Vec<Place> = own.iter().map(&mut place).collect();
        let numbered = |numbering| {
            let all = self.sites.iter().zip(&places);
            all.filter_map(move |(site, &place)| (site.numbering == numbering).then_some(place))
        };
        let reserved = reserved.iter().map(place);
        let mut first: Vec<Place> = numbered(Numbering::First).chain(reserved).collect();
        first.sort_unstable();
        let mut tiers = vec![first];
        for numbering in [Numbering::Later, Numbering::Last, Numbering::WithValues] {
            let mut tier: Vec<Place> = numbered(numbering).collect();
            tier.retain(|place| {
                tiers
                    .iter()
                    .all(|earlier| earlier.binary_search(place).is_err())
            });
            tier.sort_unstable();
            tier.dedup();
            tiers.push(tier);
        }
        let ordinal = |place: Place| {
            let tier = tiers
                .iter()
                .position(|tier| tier.binary_search(&place).is_ok())
                .unwrap_or(0);
            let before: usize = tiers[..tier].iter().map(Vec::len).sum();
            before + tiers[tier].partition_point(|&other| other < place)
        };

        let (mut rows, mut listing) = (Vec::<Row>::new(), Vec::new());
        for (index, (site, &(file, line, column))) in self.sites.iter().zip(&places).enumerate() {
            let call = site.call.and_then(|_| calls.next());
            let call = call.filter(|call| call.file == files[file as usize]);
            let mut row = Row {
                index: index as u32,
                file,
                line,
                column,
                ordinal: first_ordinal + ordinal((file, line, column)) as u32,
                line_hash: own[index].1.as_deref().map_or(0, line_hash),
                call_distance: call
                    .and_then(|call| i8::try_from(i64::from(line) - i64::from(call.line)).ok())
                    .map_or(0, |distance| distance.cast_unsigned().into()),
                previous: site
                    .previous
                    .map_or(0, |previous| (index - previous) as u32),
                ..site.row
            };
            row.flags |= shared
                | Flags::UNLISTED.when(site.numbering == Numbering::None)
                | Flags::DOUBTFUL.when(row.from_body >= Row::LAST_BODY);
            // Its event has the mark of the site before.
            let is_stale = |previous: usize| rows[previous].flags.has(Flags::STALE_MARK);
            row.flags |= Flags::STALE_MARK.when(site.previous.is_some_and(is_stale));
            if row.previous > Row::FARTHEST_PREVIOUS {
                (row.previous, row.origin) = (0, Origin::Unknown);
            }
            // A skipped site keeps its number, so that adding a `skip` changes no other site's code.
            if site.numbering != Numbering::None && !row.flags.has(Flags::SKIPPED) {
                let position = Position {
                    file: files[file as usize].clone(),
                    line,
                    column,
                };
                listing.push((
                    row.flags.has(Flags::UNLISTED),
                    (row.ordinal, position, site.kind()),
                ));
            }
            rows.push(row);
        }
        listing.sort_by_key(|(is_unlisted, (ordinal, ..))| (*ordinal, *is_unlisted));
        listing.dedup_by_key(|(_, (ordinal, ..))| *ordinal);
        let listing = listing.into_iter().map(|(_, listed)| listed).collect();
        Located {
            rows,
            files,
            listing,
        }
    }
}
