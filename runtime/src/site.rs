//! The constant tables that the attribute writes into each function.

use crate::code::SiteCode;
use crate::hook::chain::{self, Chain};

/// One traced function. Closures and async blocks share the table of the function around them.
pub struct Function {
    /// The `type_name` of a type declared in the body, which spells out the function's full path.
    pub marker: fn() -> &'static str,
    /// `module_path!()`.
    pub module: &'static str,
    /// The name within the module, as far as the attribute could see it: `Parser::next` or `next`.
    pub name: &'static str,
    /// The files that hold the sites, one per line. Macros can make them several.
    pub files: &'static str,
    pub sites: &'static [Site],
}

/// A place where an error can be seen. Aligned so that a journal entry can tag its address.
#[repr(align(32))]
pub struct Site {
    pub(crate) function: &'static Function,
    /// The index of the file in the top byte, the line below.
    file_and_line: u32,
    pub(crate) line_hash: u32,
    /// The hash of the name of the called method or macro.
    pub(crate) method: u32,
    pub(crate) column: u16,
    /// The action in the low three bits, the origin in the next three, and the flags above.
    role: u32,
    /// The body that an exit leaves: 0 is the function's own, the rest are closures and relays.
    pub(crate) body: u16,
    /// A body whose open exit, if it has one, is where the error came from; 0 for none.
    pub(crate) from_body: u16,
    /// One more than the index of the handler that a held error came through; 0 for none.
    handler: u16,
}

const LINE_BITS: u32 = 24;
const LINE_MASK: u32 = (1 << LINE_BITS) - 1;
const FLAG_SHIFT: u32 = 6;

/// What a site does with the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Leaves a function or closure with it.
    Exit,
    /// Hands it to the next site of the same expression. Never a hop of its own.
    Relay,
    /// Binds or matches the `Result` that holds it.
    Keep,
    Catch,
    Discard,
    Unwrap,
}

/// Where the source says that the error comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is made here.
    Fresh,
    /// A call; the event's types name the function, closure or future.
    Call,
    /// A method call; the event's types name the receiver.
    Method,
    /// A call whose target could not be captured.
    Unknown,
    /// A variable whose earlier event the entry points to.
    Held,
    /// A value that existed before: a field, an element, another thread's result.
    Stored,
    /// One of the function's parameters.
    Argument,
    /// A macro; the entry points to where the journal stood when it began.
    Macro,
}

/// Marked `skip`.
pub const SKIPPED: u32 = 1;
/// The error is mapped to another value on its way here.
pub const CONVERTED: u32 = 1 << 1;
/// The error is new, and the one it comes from was being handled.
pub const REPLACED: u32 = 1 << 2;
/// The source leaves room for another origin, so the link is no proof.
pub const LOOSE: u32 = 1 << 3;
/// Other code can run between the callee's exit and this site.
pub const NOISY: u32 = 1 << 4;
/// Destructors that no guard outlives can run between this exit and the caller's site.
pub const DROPS: u32 = 1 << 5;
/// The call's future is awaited.
pub const AWAITED: u32 = 1 << 6;
/// The exit leaves a future.
pub const ASYNC: u32 = 1 << 7;
/// The `Result` sits inside an `Option` or a `Poll`.
pub const NESTED: u32 = 1 << 8;
/// The error is moved somewhere that the attribute cannot follow.
pub const ESCAPES: u32 = 1 << 9;
/// The exit leaves a closure or async block that cannot be told from one made by a macro.
pub const LOOKALIKE: u32 = 1 << 10;
/// The call takes a closure, or the macro may call functions.
pub const CALLBACK: u32 = 1 << 11;
/// The function's name comes without its `impl`, if it has one.
pub const BARE_NAME: u32 = 1 << 12;
/// The exit is a `?`, which may convert the error after the site has seen it.
pub const QUESTION: u32 = 1 << 13;
/// The handler may give its variable another value.
pub const MUTABLE: u32 = 1 << 14;
/// No code runs between the held event and this one, so it needs no pointer to it.
pub const ADJACENT: u32 = 1 << 15;
/// The value is returned through a variable, whose site is the next row and has no event.
pub const FUSED: u32 = 1 << 16;
/// The error is neither bound nor tested, unless an arm says that it examined it.
pub const IGNORED: u32 = 1 << 17;
/// If a conversion or a variable's destructor records events after this exit, a marker says so.
pub const WATCHED: u32 = 1 << 18;

/// Builds a table row. The last argument is the file, line hash, method, body, source body and handler.
pub const fn site(
    function: &'static Function,
    (line, column): (u32, u16),
    action: Action,
    origin: Origin,
    flags: u32,
    (file, line_hash, method, body, from_body, handler): (u8, u32, u32, u16, u16, u16),
) -> Site {
    Site {
        function,
        file_and_line: (file as u32) << LINE_BITS | line & LINE_MASK,
        line_hash,
        method,
        column,
        body,
        from_body,
        handler,
        role: action as u32 | (origin as u32) << 3 | flags << FLAG_SHIFT,
    }
}

impl Site {
    #[inline]
    pub(crate) fn action(&self) -> Action {
        use Action::*;
        [Exit, Relay, Keep, Catch, Discard, Unwrap, Unwrap, Unwrap][self.role as usize & 7]
    }

    #[inline]
    pub(crate) fn origin(&self) -> Origin {
        use Origin::*;
        [Fresh, Call, Method, Unknown, Held, Stored, Argument, Macro][self.role as usize >> 3 & 7]
    }

    /// Whether the error is on its way to another site.
    #[inline]
    pub(crate) fn passes_on(&self) -> bool {
        self.role & 7 <= Action::Relay as u32
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub(crate) fn has(&self, flags: u32) -> bool {
        self.role & flags << FLAG_SHIFT != 0
    }

    pub(crate) fn handler(&self) -> Option<&'static Site> {
        self.function
            .sites
            .get(usize::from(self.handler).checked_sub(1)?)
    }

    /// Whether it is one of the runtime's own, which stand for no place in the program.
    pub(crate) fn is_marker(&self) -> bool {
        self.function.sites.is_empty()
    }

    /// Whether it can be a hop, and so has a code.
    pub(crate) fn is_listed(&self) -> bool {
        self.action() != Action::Relay || self.origin() == Origin::Fresh
    }

    pub(crate) fn shares_function(&self, other: &Site) -> bool {
        std::ptr::eq(self.function, other.function)
    }

    pub(crate) fn line(&self) -> u32 {
        self.file_and_line & LINE_MASK
    }

    /// The site of the variable through which a [`FUSED`] exit returns.
    pub(crate) fn fused(&self) -> Option<&'static Site> {
        let mut rows = self.function.sites.iter().filter(|_| self.has(FUSED));
        rows.find(|&row| std::ptr::eq(row, self))?;
        rows.next()
    }

    pub(crate) fn file(&self) -> &'static str {
        self.function
            .files
            .split('\n')
            .nth((self.file_and_line >> LINE_BITS) as usize)
            .unwrap_or_default()
    }

    /// The function's name within its module, the same wherever the attribute was put.
    fn function_name(&self) -> String {
        let Function {
            marker,
            module,
            name,
            ..
        } = self.function;
        if self.has(BARE_NAME) {
            crate::link::names::name_within(marker(), module)
        } else {
            (*name).to_owned()
        }
    }

    pub(crate) fn function_path(&self) -> String {
        [self.function.module, "::", &self.function_name()].concat()
    }

    pub(crate) fn code(&self) -> SiteCode {
        SiteCode::new(self.function.module, &self.function_name(), self.ordinal())
    }

    /// Counts the function's earlier sites, so edits elsewhere leave the code alone.
    pub(crate) fn ordinal(&self) -> u32 {
        let place = |site: &Site| (site.file_and_line, site.column);
        let earlier = self.function.sites.iter();
        let earlier = earlier.filter(|site| site.is_listed() && place(site) < place(self));
        earlier.count() as u32
    }
}

/// The types seen at one event, by name.
#[derive(Clone, Copy, Default)]
pub struct Types {
    /// The `Self` of the site's function.
    pub(crate) owner: &'static str,
    /// The error type that the site's function returns.
    pub(crate) declared: &'static str,
    /// What was called: a function, closure or future, or a method's receiver.
    pub(crate) callee: &'static str,
    /// The error, or [`Whole`] around the `Result`.
    pub(crate) error: &'static str,
    /// More about the declared error type.
    pub(crate) methods: Option<fn() -> chain::Declared>,
}

/// Its address stands for the types in a journal entry; the names are fetched only by a reader.
pub(crate) type Describe = fn() -> Types;

/// Stands for a type that the site does not know.
pub enum Unnamed {}

/// Stands for the error type of `R`, a `Result` that could not be taken apart.
pub struct Whole<R>(std::marker::PhantomData<R>);

pub(crate) fn describe<Owner: ?Sized, Declared, Callee: ?Sized, Error: ?Sized, C: Chain>() -> Types
{
    use std::any::type_name;
    Types {
        owner: type_name::<Owner>(),
        declared: type_name::<Declared>(),
        callee: type_name::<Callee>(),
        error: type_name::<Error>(),
        methods: Some(chain::declared::<Declared, C>),
    }
}
