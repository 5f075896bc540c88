//! What is attached to an event after it has been appended.

use crate::counts::paths::Followed;
use crate::memory::{List, list};
use crate::trace::Details;
use crate::value::{Argument, Text};

#[derive(Clone)]
pub(crate) struct Notes {
    /// Those of the call that failed.
    pub(crate) arguments: List<Argument>,
    /// The type and text of an error that the program dropped here.
    pub(crate) dropped: Option<(&'static str, Text)>,
    /// Where a profile counts the error.
    pub(crate) followed: Followed,
}

impl Default for Notes {
    fn default() -> Self {
        Self {
            arguments: list(),
            dropped: None,
            followed: Followed::Nothing,
        }
    }
}

impl Notes {
    /// Whether a report shows any of them.
    pub(crate) fn are_shown(&self) -> bool {
        !self.arguments.is_empty() || self.dropped.is_some()
    }

    pub(crate) fn details(&self) -> Details {
        let values = self.arguments.iter();
        Details {
            values: values
                .map(|argument| (argument.source.to_owned(), argument.value.to_string()))
                .collect(),
            dropped: self
                .dropped
                .as_ref()
                .map(|(name, text)| ((*name).to_owned(), text.without_secrets())),
        }
    }
}
