//! What is to be done to a function: `decide` makes a plan without touching the code, and `emit`
//! carries it out without deciding anything.
//!
//! A `usize` here is a row of the table if it is called `site`, and otherwise the number of a
//! generated variable.

use crate::offer::Offer;
use crate::pieces::Piece;
use crate::table::Table;
use proc_macro2::{Ident, Span, TokenStream};
use std::collections::{HashMap, HashSet};
use syn::{Expr, Member, Path};

/// A node of the syntax tree, which must stay where it is until the plan is carried out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node(usize);

impl Node {
    pub(crate) fn of<T>(node: &T) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) table: Table,
    /// The edits of each expression, innermost first.
    pub(crate) expressions: HashMap<Node, Vec<Edit>>,
    pub(crate) block_starts: HashMap<Node, Vec<Step>>,
    pub(crate) before_statements: HashMap<Node, Vec<Step>>,
    pub(crate) after_statements: HashMap<Node, Vec<Step>>,
    /// The expression that takes the place of a macro statement, and has edits of its own.
    pub(crate) macro_statements: HashMap<Node, Box<Expr>>,
    /// The parsed input of a macro, which has edits of its own.
    pub(crate) macro_inputs: HashMap<Node, Vec<Piece>>,
    /// The site whose event gets the values of each [`Step::Arguments`].
    pub(crate) argument_sites: HashMap<usize, usize>,
    /// The user's variables that may have been given another value unseen.
    pub(crate) tainted: HashSet<usize>,
    /// The generated variables that may be in a future.
    pub(crate) in_futures: HashSet<usize>,
}

/// Which events an error can have come from.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Since {
    #[default]
    None,
    /// Those after a [`Step::Mark`].
    Mark(usize),
    /// Those of the body's latest poll of a future.
    Polled,
    /// The newest.
    Latest,
    /// The one that a variable or a handler holds.
    Hold(usize),
    /// The newest, if it is of this site.
    Given(usize),
    /// That of the first hold which has one.
    Either(Vec<Since>),
    /// A held event, doubted if the user's variable of this number is tainted.
    OfVariable(Box<Since>, usize),
    Doubted(Box<Since>),
    /// In a macro's body, the one that its caller has put in this variable.
    Lent(Ident),
}

/// The type of what was called.
#[derive(Clone, Default)]
pub(crate) enum Callee {
    #[default]
    Unknown,
    /// `Self`.
    Own,
    /// That of a [`Step::Key`].
    Key(usize),
    /// The same, after more of the user's code has run.
    Later(usize),
    /// A field of a value whose type `base` has.
    Field {
        base: usize,
        key: usize,
        fields: Vec<Member>,
    },
    /// A receiver, and the function that its method is given.
    Pair(Box<[Callee; 2]>),
}

/// The event that a hook appends.
#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) site: usize,
    pub(crate) since: Since,
    pub(crate) callee: Callee,
}

/// What a hook is told of the body around it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    /// The body's prelude declares a frame.
    pub(crate) is_declared: bool,
    /// The value may not have the body's return type.
    pub(crate) is_blind: bool,
    /// Leaving disarms the body's macro guard.
    pub(crate) is_guarded: bool,
}

pub(crate) enum Edit {
    /// Passes the expression through a function of the runtime, whose tokens get the span.
    Hook(Hook, Span),
    /// Puts it in a block, after these steps if there are any.
    Before(Vec<Step>),
    /// The same, unless it is a block already.
    Inside(Vec<Step>),
    /// Puts it in a block of its own.
    Enclose,
    /// Keeps what follows it from being called unreachable. The number is unique in its body.
    Shield(usize),
    /// Puts a closure's body in braces. The spans are those of its `|` and its last token.
    ClosureBody(Span, Span),
    /// Gives an `if` an `else`.
    Else(Vec<Step>),
    /// Shows an operand of a macro to the [`Printed`] of this number.
    Watch(usize, Watch),
    Logging(Box<Logging>),
}

/// Each is named after the function of the runtime that it calls.
pub(crate) enum Hook {
    Question(Event, Frame),
    Exit(Event, Frame),
    /// `Question` or `Exit` as most sites can spell it, which is far quicker to compile.
    Short {
        is_question: bool,
        site: usize,
        frame: Frame,
        receiver: Receiver,
    },
    Raise(Event, Frame),
    Disarm(Frame),
    Returned {
        site: usize,
        frame: Frame,
    },
    Take(Event, Frame),
    Keep {
        event: Event,
        frame: Frame,
        hold: usize,
    },
    Unwrap(Event),
    /// Sees a `None`, with the [`Step::Arguments`] of its call if there are any.
    Optional(Event, Frame, Option<usize>),
    Tag(usize),
    TagFunction(usize),
    Polled {
        site: usize,
    },
    Items {
        site: usize,
    },
    Pass(Argument),
    /// Ends a [`Step::Arguments`]. Were it left to its scope, a lint would speak of its destructor.
    Passed(usize),
    Dropping(Dropping),
    Asserted {
        site: usize,
    },
    Hinted(Hint),
    ExitCode,
    Exiting,
}

/// What a [`Hook::Short`] knows of its callee.
pub(crate) enum Receiver {
    Unknown,
    Own,
    Variable(Ident),
}

/// A generated statement.
#[derive(Clone)]
pub(crate) enum Step {
    Prelude(Prelude),
    /// Declares an empty hold.
    Hold(usize),
    Mark(usize),
    /// The mark of [`Since::Polled`], in case nothing is awaited after all.
    MarkPolled,
    /// Declares a variable whose type will name a callee.
    Key(usize),
    /// Gives a key the type of a place.
    TypeOf {
        key: usize,
        place: Place,
    },
    /// Declares a variable whose type will be that of a [`Dropping`] value.
    Matcher(usize),
    /// Declares where the values of a call's arguments go.
    Arguments(usize),
    /// The same for the parameters that are secrets.
    Secrets(usize),
    /// Moves the path of the `None` that a `let` has just got, if any, to these arguments.
    KeepNone(usize),
    /// Copies that path to the arguments `list`.
    RecallNone {
        kept: usize,
        list: usize,
    },
    UnwrapNone {
        kept: usize,
        site: usize,
    },
    Look(Expr, Argument),
    Catch(Catch),
    /// Takes over the error that a `for` loop has just been given.
    Follow {
        event: Event,
        hold: usize,
    },
    PassOn(Event),
    TriedPlace(Expr, Event, Frame),
    UnwrapPlace(Ident, Event),

    /// Arms the macro guard.
    Enter {
        site: usize,
        held: Since,
        may_call: bool,
        may_await: bool,
    },
    Disarm,
    /// Declares the variables that an offer lends events in, and makes it.
    Offer(Offer, Vec<(Ident, Since)>),
    Withdraw,
    /// Declares what reports printed errors at the end of the block.
    Printing(Printed),
    /// Says that the rest of the block is a call that is given the text of an error.
    Telling(Since),
    /// Says that the rest of the block is an assertion, and about which error.
    Asserting(Since),
    /// Starts an assertion whose input stays as it is: about a held event, or a call of this name.
    BeginAssertion(Since, u32),
    /// Ends it at once, or else at the end of the block.
    EndAssertion {
        is_now: bool,
    },
    /// Hands the error of a variable to that assertion.
    AssertedVariable {
        name: Ident,
        event: Event,
        dropping: Option<Dropping>,
    },
}

/// What a body declares before its first statement.
#[derive(Clone)]
pub(crate) struct Prelude {
    pub(crate) frame: Option<FrameType>,
    pub(crate) has_guard: bool,
    pub(crate) has_polled: bool,
    pub(crate) holds: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct FrameType {
    pub(crate) has_self: bool,
    /// The return type, if it can be named.
    pub(crate) output: Option<TokenStream>,
    /// The compiler can safely be asked which traits its error has.
    pub(crate) may_probe: bool,
}

/// How to borrow a place in dead code.
#[derive(Clone)]
pub(crate) enum Place {
    Borrowed(Expr),
    Raw(Expr),
    /// What a reference points to.
    Behind(Expr),
}

/// The start of a handler.
#[derive(Clone)]
pub(crate) struct Catch {
    pub(crate) event: Event,
    pub(crate) frame: Frame,
    /// The type of the matched `Result`, for a filter, if the error has no name.
    pub(crate) matched: Option<Callee>,
    /// The variable that has the error.
    pub(crate) error: Option<Ident>,
    pub(crate) hold: usize,
    /// The hold of the matched value, which is of no more use.
    pub(crate) ended: Option<usize>,
    pub(crate) when: When,
}

/// When a handler that has started has an error.
#[derive(Clone)]
pub(crate) enum When {
    Always,
    Never,
    IsErr(Ident),
    HasEvents,
}

#[derive(Clone)]
pub(crate) struct Argument {
    pub(crate) arguments: usize,
    pub(crate) text: String,
    pub(crate) role: smartcatch_protocol::Role,
    /// It is a receiver, which the method may take by value.
    pub(crate) may_be_consumed: bool,
}

/// Notes the text of an error that is about to be lost, at the event of `site`.
#[derive(Clone)]
pub(crate) struct Dropping {
    pub(crate) site: usize,
    pub(crate) matcher: usize,
    /// An `Ok` or `Err` that the value is matched against, which may be what settles its type.
    pub(crate) variant: Option<Path>,
}

/// What a look-up is told of the variable that it is given.
pub(crate) struct Hint {
    pub(crate) name: Ident,
    pub(crate) since: Since,
    pub(crate) offers_sources: bool,
}

/// The variables that a macro prints.
#[derive(Clone, Default)]
pub(crate) struct Printed {
    pub(crate) number: usize,
    pub(crate) holds: Vec<Since>,
    /// Those with no hold, which are looked up by their values.
    pub(crate) values: Vec<Ident>,
    /// One may be the text that a caller has made of an error.
    pub(crate) may_be_told: bool,
    /// The macro may print nothing, and a hook will tell if it has.
    pub(crate) is_conditional: bool,
}

impl Printed {
    pub(crate) fn is_empty(&self) -> bool {
        self.holds.is_empty() && self.values.is_empty() && !self.may_be_told
    }
}

/// What goes around a log macro.
pub(crate) struct Logging {
    pub(crate) printed: Printed,
    /// The variables to look up afterwards, so that a level that is off costs nothing.
    pub(crate) later: Vec<Ident>,
    /// The variable to hide behind one that notes being formatted.
    pub(crate) shadow: Option<Ident>,
    pub(crate) repeat: Option<Repeat>,
    /// It may be a project's own, and never return.
    pub(crate) may_leave: bool,
}

/// How to call a log macro once more, with a report.
pub(crate) struct Repeat {
    /// The input before the message.
    pub(crate) head: TokenStream,
    /// How many the message must have.
    pub(crate) arguments: usize,
}

/// Each is named after the method of the runtime's `Printing` that it calls.
#[derive(Clone, Copy)]
pub(crate) enum Watch {
    Offered,
    Returned,
    Evaluated,
    Shown,
    /// `Shown`, for a format string.
    Message,
}
