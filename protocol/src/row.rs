//! One row of a function's table of sites.

use std::ops::{BitOr, BitOrAssign};

/// What a site does with the error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// Leaves a function, closure or async block with it.
    #[default]
    Exit = 4,
    /// Hands it to a later site of the same expression.
    Relay = 5,
    /// Binds or matches the `Result` that has it.
    Keep = 0,
    /// Starts a handler.
    Catch = 1,
    /// Throws it away.
    Discard = 2,
    /// Panics on it.
    Unwrap = 3,
    /// It has none: a future was dropped while it waited at this `.await`.
    Wait = 8,
}

/// Where the source says that a site's error comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// It is made here.
    #[default]
    New,
    /// A call of a function, closure or future, whose type the event has.
    Call,
    /// A method call. The event has the receiver's type, and the row the method's name.
    Method,
    /// A method call on a unit struct. The row has the name `Struct::method`.
    UnitMethod,
    /// A call whose target is not known.
    Unknown,
    /// A variable, whose hold names the error's last event.
    Variable,
    /// A value that existed before: a field, an element, another thread's result.
    Stored,
    /// It is made here, from a parameter of the function or closure.
    Parameter,
    /// A macro.
    Macro,
}

/// More facts about a site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u32);

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        impl Flags {
            $($(#[$doc])* pub const $name: Self = Self(1 << $bit);)*

            /// The names of those that are set.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                let all = [$((Self::$name, stringify!($name))),*].into_iter();
                all.filter_map(move |(flag, name)| self.has(flag).then_some(name))
            }
        }
    };
}

flags! {
    /// Marked `skip`.
    SKIPPED = 0,
    /// It is no hop of its own, and has no code.
    UNLISTED = 1,
    /// The function's name comes without its `impl`, if it has one.
    BARE_NAME = 2,
    /// All code of the site's crate is traced.
    WHOLE_CRATE = 3,
    /// The site's crate is a binary, which has the name of its package's library.
    BINARY = 4,
    /// The error is turned into another value on its way here.
    CONVERTED = 5,
    /// The error is new, and the one that it comes from was being handled.
    REPLACED = 6,
    /// The source leaves room for another origin.
    DOUBTFUL = 7,
    /// The value is no variant or struct that is built here, so it may be any error that its code has at hand.
    OPAQUE = 8,
    /// The value is made from others, among which an older error may be.
    MAYBE_OLDER = 9,
    /// The site may run although nothing has failed.
    MAYBE_OK = 10,
    /// The call's future is awaited.
    AWAITED = 11,
    /// The exit leaves a future, or the handler awaits.
    ASYNC = 12,
    /// The `Result` is inside an `Option` or a `Poll`.
    NESTED = 13,
    /// Methods of `Result` stand between the call and the site.
    ADAPTED = 14,
    /// The method hands on the error of the function that it is given, if its receiver is std's.
    FORWARDS = 15,
    /// The method takes the first error from its receiver, if that is an iterator.
    CONSUMES = 16,
    /// The method wraps the error of a `Result`, or makes one for an `Option`.
    WRAPS = 17,
    /// The call is given a closure.
    CALLBACK = 18,
    /// The exit is a `?`, which may convert the error after the site has seen it.
    QUESTION = 19,
    /// Another closure or future, which leaves no event, may have the type of the one that the exit leaves.
    LOOKALIKE = 20,
    /// A macro may have awaited since the mark was taken.
    STALE_MARK = 21,
    /// The error may be moved somewhere that the rewriter cannot follow.
    ESCAPES = 22,
    /// The handler neither binds the error nor tests what it is.
    IGNORED = 23,
    /// A `let` keeps the `Result` or its error for a later statement.
    NAMED = 24,
    /// The exit hands the error from a macro's body to the place where the macro is used.
    LEAVES_MACRO = 25,
    /// It sees only a `None`, for which an error is about to be raised.
    OPTIONAL = 29,
    /// The function has all the values that it can have. Derived code has none in any build.
    VALUES = 30,
}

impl Flags {
    /// No flag.
    pub const NONE: Self = Self(0);

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    /// These flags if `condition` holds, and otherwise none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// These flags, but for `flags`.
    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A [`Row`] as generated code spells it. A table of them is one byte string, which is the quickest to compile.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Packed(pub [[u8; 8]; 4]);

macro_rules! row {
    ($($(#[$doc:meta])* $name:ident in $word:literal at $shift:literal, $bits:literal bits;)*) => {
        /// All that is known of a site at compile time. A number too large for its field is cut.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Row {
            /// What the site does.
            pub action: Action,
            /// Where its error comes from.
            pub origin: Origin,
            /// What else is known.
            pub flags: Flags,
            $($(#[$doc])* pub $name: u32,)*
        }

        impl Row {
            /// The row as bytes.
            pub const fn pack(self) -> Packed {
                let kinds = self.action as u64 | (self.origin as u64) << 4;
                let mut words = [0, 0, kinds | (self.flags.0 as u64) << 8, 0];
                $(
                    let most = (1 << $bits) - 1;
                    words[$word] |= if (self.$name as u64) < most { self.$name as u64 } else { most } << $shift;
                )*
                let [first, second, third, fourth] = words;
                Packed([first.to_le_bytes(), second.to_le_bytes(), third.to_le_bytes(), fourth.to_le_bytes()])
            }

            /// The row of the runtime's own site, which is no hop.
            pub const OWN: Self = Self {
                action: Action::Keep,
                origin: Origin::New,
                flags: Flags(Flags::UNLISTED.0 | Flags::SKIPPED.0),
                $($name: 0,)*
            };
        }

        impl Packed {
            $(
                $(#[$doc])*
                #[inline]
                pub fn $name(&self) -> u32 {
                    (self.word($word) >> $shift & ((1 << $bits) - 1)) as u32
                }
            )*
        }
    };
}

row! {
    /// Counted from 1.
    line in 0 at 0, 24 bits;
    /// Counted in characters from 1.
    column in 0 at 24, 16 bits;
    /// The index among the function's files.
    file in 0 at 40, 8 bits;
    /// The number from which the site's code is made.
    ordinal in 0 at 48, 16 bits;
    /// The [`line_hash`](crate::line_hash) of the site's line; 0 if it is not known.
    line_hash in 1 at 0, 32 bits;
    /// The [`name_hash`](crate::name_hash) of what is called; 0 if it is not known.
    callee_name in 1 at 32, 24 bits;
    /// How many lines above the site the call is, as an `i8`.
    call_distance in 1 at 56, 8 bits;
    /// The closure that an exit leaves, or the number of a relay. 0 is the function itself.
    body in 3 at 32, 10 bits;
    /// The `body` whose exit or relay, if there is one, has the error; 0 for none.
    from_body in 3 at 42, 10 bits;
    /// For a handler, how many rows above stands its scrutinee, if that has no event of its own; otherwise 0.
    previous in 3 at 52, 12 bits;
    /// How many rows stand above it.
    index in 3 at 0, 32 bits;
}

impl Row {
    /// The largest `body`.
    pub const LAST_BODY: u32 = (1 << 10) - 1;
    /// The largest `previous`.
    pub const FARTHEST_PREVIOUS: u32 = (1 << 12) - 1;
    /// The largest `ordinal`.
    pub const LAST_ORDINAL: u32 = (1 << 16) - 1;
}

impl Packed {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        u64::from_le_bytes(self.0[index])
    }

    /// What the site does.
    #[inline]
    pub fn action(&self) -> Action {
        match self.word(2) & 15 {
            0 => Action::Keep,
            1 => Action::Catch,
            2 => Action::Discard,
            3 => Action::Unwrap,
            4 => Action::Exit,
            5 => Action::Relay,
            _ => Action::Wait,
        }
    }

    /// Whether the error is on its way to another site.
    #[inline]
    pub fn passes_on(&self) -> bool {
        self.word(2) & Action::Exit as u64 != 0
    }

    /// Where its error comes from.
    #[inline]
    pub fn origin(&self) -> Origin {
        match self.word(2) >> 4 & 15 {
            0 => Origin::New,
            1 => Origin::Call,
            2 => Origin::Method,
            3 => Origin::UnitMethod,
            4 => Origin::Unknown,
            5 => Origin::Variable,
            6 => Origin::Stored,
            7 => Origin::Parameter,
            _ => Origin::Macro,
        }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.word(2) >> 8 & u64::from(flags.0) != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_fields_do_not_spill_into_their_neighbours() {
        let packed = Row {
            action: Action::Discard,
            origin: Origin::Macro,
            flags: Flags::NAMED,
            line: u32::MAX,
            file: 3,
            callee_name: u32::MAX,
            from_body: u32::MAX,
            ..Row::default()
        }
        .pack();
        assert_eq!(
            (packed.action(), packed.origin()),
            (Action::Discard, Origin::Macro)
        );
        assert!(packed.has(Flags::NAMED) && !packed.has(Flags::IGNORED));
        assert_eq!(
            (packed.column(), packed.file(), packed.ordinal()),
            (0, 3, 0)
        );
        assert_eq!((packed.line_hash(), packed.call_distance()), (0, 0));
        assert_eq!(
            (packed.body(), packed.from_body(), packed.previous()),
            (0, Row::LAST_BODY, 0)
        );
    }
}
