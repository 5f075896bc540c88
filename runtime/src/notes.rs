//! What is attached to an event after it has been appended.

use crate::counts::paths::Followed;
use crate::escape::escaped;
use crate::memory::{Boxed, List, boxed, list};
use crate::trace::Details;
use crate::value::{Argument, Text, Value};

#[derive(Default)]
pub(crate) struct Notes {
    /// The type and text of an error that the program dropped here.
    pub(crate) dropped: Option<(&'static str, Text)>,
    /// Where a profile counts the error.
    pub(crate) followed: Followed,
}

/// What a hop shows in a build with values.
#[derive(Clone)]
pub(crate) struct Values {
    /// Those of the call that failed.
    pub(crate) arguments: List<Argument>,
    pub(crate) dropped: Option<(&'static str, Text)>,
}

impl Values {
    /// `None` if there is nothing to show.
    #[inline]
    pub(crate) fn of(arguments: &[Argument], notes: Option<&Notes>) -> Option<Boxed<Self>> {
        let dropped = notes.and_then(|notes| notes.dropped.as_ref());
        (!arguments.is_empty() || dropped.is_some()).then(|| {
            let mut copy = list();
            copy.reserve_exact(arguments.len());
            copy.extend_from_slice(arguments);
            boxed(Self {
                arguments: copy,
                dropped: dropped.copied(),
            })
        })
    }

    /// Gives up what a `rival`, which may as well be this error, has otherwise.
    pub(crate) fn keep_only_shared(&mut self, rival: Option<&Self>) {
        for argument in &mut self.arguments {
            if !rival.is_some_and(|rival| rival.arguments.contains(argument)) {
                argument.value = Value::Missing;
            }
        }
        if rival.is_none_or(|rival| rival.dropped != self.dropped) {
            self.dropped = self.dropped.map(|(name, _)| (name, Text::new(b"")));
        }
    }

    /// `is_secret` says whether another hop has hidden the same text.
    pub(crate) fn details(&self, is_secret: &dyn Fn(&Value) -> bool) -> Details {
        let shown = |value: &Value| match value.hidden() {
            hidden @ Value::Hidden(Some(_)) if is_secret(&hidden) => hidden.to_string(),
            _ => escaped(&value.to_string()),
        };
        let values = self.arguments.iter();
        Details {
            values: values
                .map(|argument| (argument.source.to_owned(), shown(&argument.value)))
                .collect(),
            dropped: self
                .dropped
                .as_ref()
                .map(|(name, text)| ((*name).to_owned(), text.without_secrets())),
        }
    }
}
