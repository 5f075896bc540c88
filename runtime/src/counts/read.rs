//! Reads the shared file back, for the command.

use std::collections::BTreeMap;

use super::layout::{FILTERED, Fate, INFERRED, LAST_MOVE, LOST, SHORTENED, STARTED, UNCONFIRMED};
use crate::names;
use smartcatch_protocol::SiteCode;

/// All that the traced processes counted.
pub struct Counts {
    /// Whether a traced program ran at all.
    pub started: bool,
    pub filtered: u64,
    /// Events that found the file full.
    pub lost: u64,
    /// Two may read the same: each process and each copy of a generic function has its own.
    pub endings: Vec<Ending>,
}

/// The errors that took one path and went no further.
#[derive(Clone)]
pub struct Ending {
    pub count: u64,
    pub fate: Fate,
    /// Oldest first, and never empty.
    pub places: Vec<Place>,
    /// At the origin; empty if it is not known.
    pub error_type: String,
    pub inferred: bool,
    /// Only the first and last place are known.
    pub shortened: bool,
    /// The path is one exit through a macro, which may not have been an error.
    pub unconfirmed: bool,
    /// Their type, if they may have gone on unseen from the last place; empty if it is not known.
    pub left_as: Option<String>,
    /// The same, if they may have existed before the first place.
    pub fetched_as: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u64,
    pub column: u64,
    pub function: String,
    pub code: SiteCode,
}

impl Fate {
    /// Each at the index of its discriminant.
    pub const ALL: [Self; 4] = [
        Self::Caught,
        Self::Discarded,
        Self::Uncaught,
        Self::Untraced,
    ];
}

/// `None` if the file is damaged.
pub fn read(bytes: &[u8]) -> Option<Counts> {
    let file = File(bytes);
    let mut balance = BTreeMap::<u64, i128>::new();
    let [mut next] = file.record(LAST_MOVE as u64)?;
    let mut moves_left = bytes.len() / 32;
    while next != 0 {
        moves_left = moves_left.checked_sub(1)?;
        let [count, from, to, previous] = file.record(next)?;
        *balance.entry(to).or_default() += i128::from(count);
        *balance.entry(from).or_default() -= i128::from(count);
        next = previous;
    }
    let ended = balance.into_iter().filter(|&(_, count)| count > 0);
    let header = |word: usize| file.record(word as u64).map(|[value]| value);
    Some(Counts {
        started: header(STARTED)? != 0,
        filtered: header(FILTERED)?,
        lost: header(LOST)?,
        endings: ended
            .map(|(path, count)| file.ending(path, count.try_into().ok()?))
            .collect::<Option<_>>()?,
    })
}

struct File<'a>(&'a [u8]);

impl File<'_> {
    fn from(&self, word: u64) -> Option<&[u8]> {
        self.0.get(usize::try_from(word).ok()?.checked_mul(8)?..)
    }

    fn record<const LEN: usize>(&self, start: u64) -> Option<[u64; LEN]> {
        let (words, _) = self.from(start)?.as_chunks();
        Some(words.first_chunk::<LEN>()?.map(u64::from_ne_bytes))
    }

    fn text(&self, start: u64) -> Option<&str> {
        let [len] = self.record(start)?;
        str::from_utf8(self.from(start + 1)?.get(..usize::try_from(len).ok()?)?).ok()
    }

    fn optional_text(&self, start: u64) -> Option<Option<String>> {
        match start {
            0 => Some(None),
            _ => Some(Some(self.text(start)?.to_owned())),
        }
    }

    fn place(&self, site: u64) -> Option<Place> {
        let [line, column, ordinal, file, module, name, marker] = self.record(site)?;
        let module = self.text(module)?;
        let name = match marker {
            0 => self.text(name)?.to_owned(),
            _ => names::name_within(self.text(marker)?, module),
        };
        Some(Place {
            file: self.text(file)?.to_owned(),
            line,
            column,
            function: format!("{module}::{name}"),
            code: SiteCode::new(module, &name, ordinal.try_into().ok()?),
        })
    }

    fn ending(&self, mut path: u64, count: u64) -> Option<Ending> {
        let [_, _, fate, flags, left_as] = self.record(path)?;
        let mut places = Vec::new();
        let (error_type, fetched_as) = loop {
            let [before, site, _, _, _, error_type, fetched_as] = self.record(path)?;
            places.push(self.place(site)?);
            match before {
                0 => break (error_type, fetched_as),
                _ if before < path => path = before,
                _ => return None,
            }
        };
        places.reverse();
        // A site is on the path twice if the error's fate changed there, as at `main`'s exit.
        places.dedup();
        Some(Ending {
            count,
            fate: *Fate::ALL.get(usize::try_from(fate).ok()?)?,
            places,
            error_type: self.text(error_type)?.to_owned(),
            inferred: flags & INFERRED != 0,
            shortened: flags & SHORTENED != 0,
            unconfirmed: flags & UNCONFIRMED != 0,
            left_as: self.optional_text(left_as)?,
            fetched_as: self.optional_text(fetched_as)?,
        })
    }
}
