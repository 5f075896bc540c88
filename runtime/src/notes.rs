//! What is attached to an event after it has been appended.

use crate::counts::paths::Followed;
use crate::escape::escaped;
use crate::memory::{Boxed, List, boxed, list};
use crate::trace::Details;
use crate::value::{Apart, Argument, Dropped, Screen, Value};

#[derive(Default)]
pub(crate) struct Notes {
    /// An error that the program dropped here.
    pub(crate) dropped: Option<Dropped>,
    /// Where a profile counts the error.
    pub(crate) followed: Followed,
}

/// What a hop shows in a build with values.
#[derive(Clone)]
pub(crate) struct Values {
    /// Those of the call that failed.
    pub(crate) arguments: List<Argument<Apart>>,
    pub(crate) dropped: Option<Boxed<Dropped>>,
    /// The hop is that of a `None`.
    pub(crate) is_none: bool,
}

impl Values {
    pub(crate) fn empty() -> Boxed<Self> {
        boxed(Self {
            arguments: list(),
            dropped: None,
            is_none: false,
        })
    }

    /// `None` if there is nothing to show.
    #[inline]
    pub(crate) fn of(arguments: &[Argument], notes: Option<&Notes>) -> Option<Boxed<Self>> {
        let dropped = notes.and_then(|notes| notes.dropped.as_ref());
        (!arguments.is_empty() || dropped.is_some()).then(|| {
            let mut copy = list();
            copy.reserve_exact(arguments.len());
            copy.extend(arguments.iter().map(|argument| Argument {
                label: argument.label,
                value: argument.value.apart(),
            }));
            boxed(Self {
                arguments: copy,
                dropped: dropped.cloned().map(boxed),
                is_none: false,
            })
        })
    }

    /// About how many bytes it takes.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Self>()
            + (self.arguments.len() + usize::from(self.dropped.is_some())) * size_of::<Argument>()
    }

    /// Gives up what a `rival`, which may as well be this error, has otherwise.
    pub(crate) fn keep_only_shared(&mut self, rival: Option<&Self>) {
        for argument in &mut self.arguments {
            if !rival.is_some_and(|rival| rival.arguments.contains(argument)) {
                argument.value = Value::Missing;
            }
        }
        if rival.is_none_or(|rival| rival.dropped != self.dropped)
            && let Some(dropped) = &mut self.dropped
        {
            dropped.forget_text();
        }
    }

    pub(crate) fn details(&self, screen: &Screen) -> Details {
        let shown = |Argument { label, value }: &Argument<Apart>| {
            (label.0.to_owned(), escaped(&screen.show(value)))
        };
        Details {
            is_none: self.is_none,
            values: self.arguments.iter().map(shown).collect(),
            dropped: (self.dropped.as_ref())
                .map(|dropped| (dropped.type_name.to_owned(), dropped.text(screen))),
        }
    }
}
