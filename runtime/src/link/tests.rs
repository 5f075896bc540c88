//! Each rule on a written list of events, with the case that it proves beside those that it must not.
//!
//! The types are real, so their names are the compiler's own. Each function of the little program
//! below returns the name of a marker type in its body, as a site table does.

use super::{Events, History, Link, link, unsettled};
use crate::event::{Event, Position, STEP, Since};
use crate::fingerprint::Fingerprint;
use crate::memory::forever;
use crate::notes::Notes;
use crate::site::{Action, Flags, Origin, Rows, Site, Table};
use crate::stack::RawStack;
use crate::trace::{Gap, HopKind};
use crate::types::{Describe, Pair, Signature, Unnamed, describe};
use crate::value::Argument;
use Link::{Evicted, Nothing, Raised, Received, Stored};
use smartcatch_protocol::{Row, name_hash};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

type Marker = &'static str;

macro_rules! marker {
    () => {{
        struct Marker;
        std::any::type_name::<Marker>()
    }};
}

struct Missing;
struct Other;
struct Disk;
struct Tape;

fn outer() -> Marker {
    marker!()
}

fn load() -> Marker {
    marker!()
}

fn save() -> Marker {
    marker!()
}

fn untraced() {}

/// The marker of a function, and a closure in it.
fn with_closure() -> (Marker, impl Fn()) {
    (marker!(), || ())
}

/// The marker of a function, and a future of its own.
fn fetch() -> (Marker, impl Future) {
    (marker!(), async {})
}

trait Store {
    fn get(&self) -> Marker;
    fn flush(&self) -> Marker {
        marker!()
    }
}

trait Cache {
    fn get(&self) -> Marker;
}

impl Disk {
    fn read(&self) -> Marker {
        marker!()
    }
}

impl Store for Disk {
    fn get(&self) -> Marker {
        marker!()
    }
}

impl Cache for Disk {
    fn get(&self) -> Marker {
        marker!()
    }
}

impl Iterator for Disk {
    type Item = Marker;
    fn next(&mut self) -> Option<Marker> {
        Some(marker!())
    }
}

impl std::str::FromStr for Disk {
    type Err = Marker;
    fn from_str(_: &str) -> Result<Self, Marker> {
        Err(marker!())
    }
}

impl TryFrom<u8> for Disk {
    type Error = Marker;
    fn try_from(_: u8) -> Result<Self, Marker> {
        Err(marker!())
    }
}

impl Tape {
    /// No `impl` of `FromStr`.
    fn from_str() -> Marker {
        marker!()
    }
}

/// The signature of a function of `Owner` that returns errors of the type `Declared`.
struct Returns<Declared, Owner = Unnamed, const IS_NESTED: bool = false>(
    PhantomData<(Declared, Owner)>,
);

impl<Declared, Owner, const IS_NESTED: bool> Signature for Returns<Declared, Owner, IS_NESTED> {
    type Owner = Owner;
    type Declared = Declared;
    const IS_NESTED: bool = IS_NESTED;
}

/// An event that has no position yet. Its mark and hold are indices in the list of events.
#[derive(Clone, Copy)]
struct Draft {
    /// A name and a marker. Its address tells which function it is.
    function: &'static (&'static str, fn() -> Marker),
    row: Row,
    types: Describe,
    mark: Option<u64>,
    held: Since,
    fingerprint: Option<Fingerprint>,
}

/// `Err(Missing)` in a function.
fn exit(name: &'static str, marker: fn() -> Marker) -> Draft {
    Draft {
        function: forever((name, marker)),
        row: Row::default(),
        types: describe::<Returns<Missing>, Unnamed, Missing, false>,
        mark: None,
        held: Since::NONE,
        fingerprint: None,
    }
}

fn exit_of_load() -> Draft {
    exit("load", load)
}

fn exit_of_save() -> Draft {
    exit("save", save)
}

fn exit_of_disk(name: &'static str, marker: fn() -> Marker) -> Draft {
    exit(name, marker).types(describe::<Returns<Missing, Disk>, Unnamed, Missing, false>)
}

fn exit_of_read() -> Draft {
    exit_of_disk("Disk::read", || Disk.read())
}

fn exit_of_get() -> Draft {
    exit_of_disk("<Disk as Store>::get", || Store::get(&Disk))
}

/// A site of `outer` that sees a `Missing` from a `Callee`. Its call began before all events.
fn site<Callee: ?Sized>(origin: Origin) -> Draft {
    let mut site = exit("outer", outer).types(describe::<Returns<Missing>, Callee, Missing, false>);
    site.row.origin = origin;
    site.since(0)
}

/// `callee()?`
fn call<Callee>(_: Callee) -> Draft {
    site::<Callee>(Origin::Call)
}

/// `receiver.name()?`
fn method<Receiver: ?Sized>(name: &str) -> Draft {
    site::<Receiver>(Origin::Method).named(name)
}

/// `iterator.collect()?`
fn collect<I>(_: I) -> Draft {
    method::<I>("collect").with(Flags::CONSUMES | Flags::CALLBACK)
}

/// A site that makes no call.
fn plain(origin: Origin) -> Draft {
    Draft {
        mark: None,
        ..site::<Unnamed>(origin)
    }
}

impl Draft {
    fn with(mut self, flags: Flags) -> Self {
        self.row.flags |= flags;
        self
    }

    fn doing(mut self, action: Action) -> Self {
        self.row.action = action;
        self
    }

    fn named(mut self, callee: &str) -> Self {
        self.row.callee_name = name_hash(callee);
        self
    }

    fn in_body(mut self, body: u32) -> Self {
        self.row.body = body;
        self
    }

    /// The site's source says that the error is that of `other`, a closure or relay of its function.
    fn naming(mut self, other: Self) -> Self {
        (self.function, self.row.from_body) = (other.function, other.row.body);
        self
    }

    fn types(self, types: Describe) -> Self {
        Self { types, ..self }
    }

    fn since(mut self, index: u64) -> Self {
        self.mark = Some(index);
        self
    }

    fn holding(mut self, index: u64) -> Self {
        self.held = Since::held(index * STEP);
        self
    }

    fn seeing<E>(mut self, error: &E) -> Self {
        self.fingerprint = Some(Fingerprint::of(error));
        self
    }
}

#[derive(Default)]
struct Journal {
    events: Vec<(Event, Option<Fingerprint>)>,
    /// The index of the thread's first event.
    first: u64,
    /// How many of the oldest events are overwritten, and the indices of those that were open.
    overwritten: (u64, &'static [u64]),
    has_forgotten: bool,
    saved: Option<(Position, History)>,
}

impl Journal {
    fn of(drafts: &[Draft]) -> Self {
        const LEN: usize = 1024;
        let rows = (0..LEN).flat_map(|index| {
            let row = drafts.get(index).map_or(Row::OWN, |draft| draft.row);
            Row {
                index: index as u32,
                ..row
            }
            .pack()
            .0
        });
        let rows = Vec::from_iter(rows);
        let mut tables = HashMap::new();
        for Draft { function, .. } in drafts {
            tables
                .entry(std::ptr::from_ref(*function))
                .or_insert_with(|| {
                    // SAFETY: each row has its own index.
                    let mut table = unsafe {
                        Table::<{ LEN * size_of::<Site>() }>::new::<()>(
                            &(module_path!(), ""),
                            function.0,
                            rows.as_flattened().try_into().unwrap(),
                        )
                    };
                    table.function.marker = function.1;
                    forever(Rows::of(forever(table)))
                });
        }
        let events = drafts.iter().zip(0..).map(|(draft, index)| {
            let event = Event {
                position: index * STEP,
                site: crate::site::site(
                    tables[&std::ptr::from_ref(draft.function)],
                    index as usize,
                ),
                types: draft.types,
                mark: draft.mark.unwrap_or(index) * STEP,
                held: draft.held,
                is_filtered: false,
                is_held: false,
            };
            (event, draft.fingerprint)
        });
        Self {
            events: events.collect(),
            ..Self::default()
        }
    }

    fn last(&self) -> &Event {
        &self.events.last().unwrap().0
    }

    /// The last event's link. The second answer comes from the cache.
    fn link(&self) -> Link {
        let first = link(self, self.last());
        assert_eq!(link(self, self.last()), first);
        first
    }

    /// Each step of the last event's history: its function, its kind and whether it is a guess.
    fn path(&self) -> Vec<(&'static str, HopKind, bool)> {
        let history = History::of(self, self.last().position);
        let steps = history.steps.iter();
        Vec::from_iter(steps.map(|step| (step.site.function().name, step.kind, step.is_inferred)))
    }
}

impl Events for Journal {
    fn thread(&self) -> usize {
        0
    }

    fn get(&self, position: Position) -> Option<Event> {
        let index = Some(position / STEP).filter(|&index| index >= self.overwritten.0)?;
        Some(self.events.get(index as usize)?.0)
    }

    fn first(&self) -> Position {
        self.first * STEP
    }

    fn overwritten_open(&self, end: Position) -> Option<Event> {
        let mut open = self.overwritten.1.iter();
        Some(self.events[*open.rfind(|&index| index * STEP < end)? as usize].0)
    }

    fn may_have_forgotten(&self, _: &Event) -> bool {
        self.has_forgotten
    }

    fn saved(&self, position: Position) -> Option<&History> {
        let (saved, history) = self.saved.as_ref()?;
        (*saved == position).then_some(history)
    }

    fn fingerprint(&self, position: Position) -> Option<&Fingerprint> {
        self.events[(position / STEP) as usize].1.as_ref()
    }

    fn stack(&self, _: Position) -> Option<&RawStack> {
        None
    }

    fn arguments(&self, _: Position) -> &[Argument] {
        &[]
    }

    fn notes(&self, _: Position) -> Option<&Notes> {
        None
    }
}

/// The link of the last event.
fn linked(drafts: &[Draft]) -> Link {
    Journal::of(drafts).link()
}

fn proven(index: u64) -> Link {
    Link::Proven(index * STEP)
}

fn guessed(index: u64) -> Link {
    Link::Guessed(index * STEP)
}

fn chosen(index: u64, rival: u64) -> Link {
    Link::Chosen(index * STEP, rival * STEP)
}

mod brackets {
    use super::*;

    #[test]
    fn only_an_exit_after_the_mark_is_the_origin() {
        assert_eq!(linked(&[exit_of_load(), call(load)]), proven(0));
        assert_eq!(linked(&[exit_of_load(), call(load).since(1)]), Received);
    }

    #[test]
    fn an_exit_that_an_inner_site_took_is_not_open() {
        let discard = call(load).doing(Action::Discard);
        assert_eq!(linked(&[exit_of_load(), discard, call(load)]), Received);
        let events = [exit_of_load(), exit_of_load(), discard.since(1), call(load)];
        assert_eq!(linked(&events), proven(0));
    }

    #[test]
    fn a_finished_call_is_skipped_whole_unless_its_mark_is_stale() {
        let positions = |inner: Draft| {
            let journal = Journal::of(&[exit_of_save(), exit_of_load(), inner.since(1)]);
            Vec::from_iter(unsettled(&journal, 0, 3 * STEP).map(|event| event.position / STEP))
        };
        assert_eq!(positions(call(load)), [2, 0]);
        assert_eq!(positions(call(load).with(Flags::STALE_MARK)), [2, 1, 0]);
    }

    #[test]
    fn the_events_of_the_journals_earlier_thread_are_not_read() {
        let journal = Journal {
            first: 1,
            ..Journal::of(&[exit_of_load(), call(load)])
        };
        assert_eq!(journal.link(), Received);
    }

    #[test]
    fn a_second_exit_of_the_callee_is_a_doubt_but_another_functions_is_not() {
        let (own, other) = (exit_of_load(), exit_of_save());
        assert_eq!(linked(&[own, own, call(load)]), chosen(1, 0));
        assert_eq!(linked(&[own, other, call(load)]), proven(0));
        assert_eq!(linked(&[other, own, call(load)]), proven(1));
    }

    #[test]
    fn an_overwritten_exit_counts_only_if_it_is_remembered() {
        let link = |open, has_forgotten| {
            let noise = plain(Origin::Stored).doing(Action::Discard);
            let journal = Journal {
                overwritten: (2, open),
                has_forgotten,
                ..Journal::of(&[exit_of_load(), noise, noise, call(load)])
            };
            journal.link()
        };
        assert_eq!(link(&[0], false), proven(0));
        assert_eq!(link(&[0], true), chosen(0, 0));
        assert_eq!(link(&[], true), Evicted);
        assert_eq!(link(&[], false), Received);
    }

    #[test]
    fn a_remembered_exit_from_before_the_mark_is_not_the_origin() {
        let noise = plain(Origin::Stored).doing(Action::Discard);
        let journal = Journal {
            overwritten: (3, &[0]),
            ..Journal::of(&[exit_of_load(), noise, noise, call(load).since(1)])
        };
        assert_eq!(journal.link(), Received);
    }

    #[test]
    fn a_doubt_in_the_source_outweighs_any_proof() {
        let with = |flags| linked(&[exit_of_load(), call(load).with(flags)]);
        assert_eq!(with(Flags::DOUBTFUL), guessed(0));
    }

    #[test]
    fn a_handler_that_also_runs_on_success_proves_nothing() {
        let site = call(load).with(Flags::MAYBE_OK);
        for action in [Action::Catch, Action::Discard] {
            assert_eq!(linked(&[exit_of_load(), site.doing(action)]), guessed(0));
            assert_eq!(linked(&[exit_of_save(), site.doing(action)]), Nothing);
        }
        let kept = site.doing(Action::Keep);
        assert_eq!(linked(&[exit_of_load(), kept]), proven(0));
    }

    #[test]
    fn a_fingerprint_that_differs_rules_an_exit_out() {
        let (error, twin) = (String::from("same"), String::from("same"));
        fn returning_text<Callee>(_: Callee) -> Describe {
            describe::<Returns<String>, Callee, String, false>
        }
        let exit = exit_of_load().types(returning_text(()));
        let site = call(load).types(returning_text(load)).seeing(&error);
        assert_eq!(linked(&[exit.seeing(&error), site]), proven(0));
        assert_eq!(linked(&[exit.seeing(&twin), site]), Received);
        let both = [exit.seeing(&error), exit.seeing(&twin), site];
        assert_eq!(linked(&both), proven(0));
        let converted = site.with(Flags::CONVERTED);
        assert_eq!(linked(&[exit.seeing(&twin), converted]), proven(0));
    }
}

mod callees {
    use super::*;

    #[test]
    fn another_function_or_a_pointer_is_a_guess() {
        assert_eq!(linked(&[exit_of_load(), call(&load)]), proven(0));
        assert_eq!(linked(&[exit_of_load(), call(untraced)]), guessed(0));
        let pointer: fn() -> Marker = load;
        assert_eq!(linked(&[exit_of_load(), call(pointer)]), guessed(0));
        let unknown = site::<Unnamed>(Origin::Unknown);
        assert_eq!(linked(&[exit_of_load(), unknown]), guessed(0));
    }

    #[test]
    fn an_exit_of_another_error_type_is_never_proof() {
        let other = exit_of_load().types(describe::<Returns<Other>, Unnamed, Other, false>);
        assert_eq!(linked(&[other, call(load)]), guessed(0));
        let converted = call(load).with(Flags::CONVERTED);
        assert_eq!(linked(&[other, converted]), proven(0));
        // Untraced code may have converted the last error, but hardly an earlier one.
        let noise = plain(Origin::Stored).doing(Action::Discard);
        assert_eq!(linked(&[other, call(untraced)]), guessed(0));
        assert_eq!(linked(&[other, noise, call(untraced)]), Received);
        assert_eq!(linked(&[other, call(std::mem::drop::<Disk>)]), Received);
    }

    #[test]
    fn a_plain_call_of_std_passes_no_error_through() {
        let read = call(std::fs::read::<&str>);
        assert_eq!(linked(&[exit_of_load(), read]), Received);
        let with_callback = read.with(Flags::CALLBACK);
        assert_eq!(linked(&[exit_of_load(), with_callback]), guessed(0));
    }

    #[test]
    fn a_closures_exit_is_not_its_functions() {
        let own = exit("with_closure", || with_closure().0);
        let (inner, closure) = (own.in_body(1), call(with_closure().1));
        assert_eq!(linked(&[inner, closure]), proven(0));
        assert_eq!(linked(&[own, closure]), guessed(0));
        assert_eq!(linked(&[inner, call(with_closure)]), guessed(0));
        let lookalike = inner.with(Flags::LOOKALIKE);
        assert_eq!(linked(&[lookalike, closure]), guessed(0));
    }

    #[test]
    fn a_futures_exit_goes_only_to_an_await() {
        let exit = exit("fetch", || fetch().0);
        let (in_future, awaited) = (exit.with(Flags::ASYNC), Flags::AWAITED);
        let future = call(fetch().1).with(awaited);
        assert_eq!(linked(&[in_future, future]), proven(0));
        assert_eq!(linked(&[in_future, call(fetch).with(awaited)]), proven(0));
        assert_eq!(linked(&[in_future, call(fetch)]), guessed(0));
        assert_eq!(linked(&[exit, future]), guessed(0));
    }

    #[test]
    fn methods_on_an_option_or_a_poll_may_give_another_result() {
        let nested = describe::<Returns<Missing, Unnamed, true>, Unnamed, Missing, false>;
        let adapted = call(load).with(Flags::ADAPTED);
        assert_eq!(linked(&[exit_of_load(), adapted]), proven(0));
        let (flagged, typed) = (
            exit_of_load().with(Flags::NESTED),
            exit_of_load().types(nested),
        );
        for exit in [flagged, typed] {
            assert_eq!(linked(&[exit, call(load)]), proven(0));
            assert_eq!(linked(&[exit, adapted]), guessed(0));
        }
    }

    #[test]
    fn a_method_needs_its_name_and_its_receiver() {
        let after_read = |site| linked(&[exit_of_read(), site]);
        assert_eq!(after_read(method::<Disk>("read")), proven(0));
        assert_eq!(after_read(method::<&Arc<Disk>>("read")), proven(0));
        assert_eq!(after_read(method::<Tape>("read")), guessed(0));
        assert_eq!(after_read(method::<Vec<Disk>>("read")), guessed(0));
        assert_eq!(after_read(method::<Disk>("write")), guessed(0));
        let site = method::<Disk>("read");
        assert_eq!(linked(&[exit_of_read().in_body(1), site]), guessed(0));
        assert_eq!(linked(&[exit("read", load), site]), guessed(0));
    }

    #[test]
    fn a_smart_pointer_may_have_its_own_impl_of_a_trait() {
        let after_get = |site| linked(&[exit_of_get(), site]);
        assert_eq!(after_get(method::<&Disk>("get")), proven(0));
        assert_eq!(after_get(method::<Box<Disk>>("get")), guessed(0));
    }

    #[test]
    fn a_unit_struct_is_known_by_both_names() {
        let on = |exit, owner, name| {
            let mut site = site::<Unnamed>(Origin::UnitMethod);
            site.row.callee_name = name_hash(owner) ^ name_hash(name);
            linked(&[exit, site])
        };
        let exit = exit_of_read();
        assert_eq!(on(exit, "Disk", "read"), proven(0));
        assert_eq!(on(exit, "Tape", "read"), guessed(0));
        assert_eq!(on(exit, "Disk", "write"), guessed(0));
        assert_eq!(on(exit.in_body(1), "Disk", "read"), guessed(0));
    }

    #[test]
    fn a_trait_object_is_proof_only_if_all_of_its_crate_is_traced() {
        let whole = Flags::WHOLE_CRATE;
        let (exit, site) = (exit_of_get(), method::<Box<dyn Store + Send>>("get"));
        assert_eq!(linked(&[exit.with(whole), site.with(whole)]), proven(0));
        assert_eq!(linked(&[exit, site.with(whole)]), guessed(0));
        assert_eq!(linked(&[exit.with(whole), site]), guessed(0));
        let two_exits = [exit_of_load(), exit.with(whole), site.with(whole)];
        assert_eq!(linked(&two_exits), guessed(1));
    }

    #[test]
    fn a_trait_object_takes_only_the_methods_of_the_projects_own_trait() {
        let whole = |exit: Draft, site: Draft| {
            linked(&[exit, site].map(|draft| draft.with(Flags::WHOLE_CRATE)))
        };
        let default = exit_of_disk("Store::flush", || Disk.flush());
        assert_eq!(whole(default, method::<&dyn Store>("flush")), proven(0));
        let namesake = exit_of_disk("<Disk as Cache>::get", || Cache::get(&Disk));
        assert_eq!(whole(namesake, method::<&dyn Store>("get")), guessed(0));
        let next = exit_of_disk("<Disk as Iterator>::next", || Disk.next().unwrap());
        let foreign = method::<&mut dyn Iterator<Item = Marker>>("next");
        assert_eq!(whole(next, foreign), guessed(0));
    }

    #[test]
    fn a_macro_may_do_anything_with_the_error_of_a_call_in_it() {
        let site = site::<Unnamed>(Origin::Macro).named("load");
        assert_eq!(linked(&[exit_of_load(), site]), guessed(0));
        assert_eq!(linked(&[exit_of_save(), site]), guessed(0));
    }

    #[test]
    fn a_macro_with_no_exit_raises_or_continues_the_handled_error() {
        let site = plain(Origin::Macro);
        assert_eq!(linked(&[exit_of_load(), site]), Raised);
        let mut in_handler = site.holding(0);
        assert_eq!(linked(&[exit_of_load(), in_handler]), proven(0));
        in_handler.held = in_handler.held.doubted(true);
        assert_eq!(linked(&[exit_of_load(), in_handler]), guessed(0));
    }
}

mod adapters {
    use super::*;

    type Outcome = Result<u8, Missing>;

    #[test]
    fn a_given_closure_is_proof_only_on_a_receiver_of_std() {
        let closure = exit("outer", outer).in_body(1);
        let on = |site: Draft| linked(&[closure, site.with(Flags::FORWARDS).naming(closure)]);
        assert_eq!(on(method::<Outcome>("and_then")), proven(0));
        assert_eq!(on(method::<Disk>("and_then")), guessed(0));
        assert_eq!(on(method::<Unnamed>("and_then")), guessed(0));
    }

    #[test]
    fn another_closure_or_another_functions_is_not_the_given_one() {
        let closure = exit("outer", outer).in_body(1);
        let site = method::<Outcome>("and_then").with(Flags::FORWARDS);
        let site = site.naming(closure);
        assert_eq!(linked(&[closure.in_body(2), site]), guessed(0));
        assert_eq!(linked(&[exit_of_load().in_body(1), site]), guessed(0));
    }

    #[test]
    fn a_given_function_is_proof_only_on_a_receiver_of_std() {
        fn on<Receiver, Given>(_: Receiver, _: Given) -> Link {
            let site = method::<Pair<Receiver, Given>>("and_then");
            linked(&[exit_of_load(), site.with(Flags::FORWARDS)])
        }
        assert_eq!(on(Outcome::Ok(1), load), proven(0));
        assert_eq!(on(Outcome::Ok(1), save), guessed(0));
        assert_eq!(on(Disk, load), guessed(0));
    }

    #[test]
    fn a_relay_goes_only_to_the_site_that_names_it() {
        let relay = call(load).doing(Action::Relay).in_body(1);
        let site = site::<Unnamed>(Origin::Unknown);
        let (exit, named) = (exit_of_load(), site.naming(relay));
        assert_eq!(linked(&[exit, relay, named]), proven(1));
        assert_eq!(linked(&[exit, relay, site]), Received);
        assert_eq!(linked(&[exit, relay.in_body(2), named]), Received);
    }

    #[test]
    fn a_relay_and_an_exit_of_the_callee_are_no_rivals() {
        let relay = plain(Origin::Stored).doing(Action::Relay).in_body(1);
        let site = call(load).naming(relay);
        assert_eq!(linked(&[exit_of_load(), relay, site]), proven(1));
        assert_eq!(linked(&[relay, relay, site]), chosen(1, 0));
    }

    fn fails() -> Marker {
        marker!()
    }

    #[test]
    fn std_iterators_hand_on_the_error_of_their_function() {
        let (exit, failing) = (exit("fails", fails), || std::iter::repeat_with(fails));
        assert_eq!(linked(&[exit, collect(failing())]), proven(0));
        let narrowed = failing().filter(|_| true).take(2).peekable();
        assert_eq!(linked(&[exit, collect(narrowed)]), proven(0));
        assert_eq!(linked(&[exit, exit, collect(failing())]), chosen(1, 0));
        let beside = [exit_of_load(), exit, collect(failing())];
        assert_eq!(linked(&beside), guessed(1));
    }

    #[test]
    fn an_iterator_that_may_have_other_errors_is_a_guess() {
        fn item(_: u8) -> Marker {
            marker!()
        }
        let (exit, mapped) = (exit("item", || item(0)), || (0..2).map(item));
        assert_eq!(linked(&[exit, collect(mapped())]), proven(0));
        assert_eq!(linked(&[exit, collect(mapped().chain([""]))]), guessed(0));
        let replaced = mapped().map(str::trim);
        assert_eq!(linked(&[exit, collect(replaced)]), guessed(0));
        let mut not_consumed = collect(mapped());
        not_consumed.row.flags = Flags::CALLBACK;
        assert_eq!(linked(&[exit, not_consumed]), guessed(0));
    }

    #[test]
    fn a_traced_iterator_is_known_by_its_next() {
        let next = exit_of_disk("<Disk as Iterator>::next", || Disk.next().unwrap());
        assert_eq!(linked(&[next, collect(Disk.skip(1))]), proven(0));
        assert_eq!(linked(&[next, collect(Tape)]), guessed(0));
        assert_eq!(linked(&[exit_of_read(), collect(Disk)]), guessed(0));
    }

    #[test]
    fn parse_reaches_only_an_impl_of_from_str_and_only_from_text() {
        let from_str = exit_of_disk("<Disk as FromStr>::from_str", || {
            "".parse::<Disk>().err().unwrap()
        });
        let parse = method::<Pair<&String, Result<Disk, Marker>>>("parse");
        let as_other = method::<Pair<&String, Result<Tape, Marker>>>("parse");
        assert_eq!(linked(&[from_str, as_other]), guessed(0));
        assert_eq!(linked(&[from_str, parse]), proven(0));
        assert_eq!(linked(&[from_str, call(str::parse::<Disk>)]), proven(0));
        assert_eq!(
            linked(&[
                from_str,
                method::<Pair<Tape, Result<Disk, Marker>>>("parse")
            ]),
            guessed(0)
        );
        assert_eq!(linked(&[exit_of_load(), from_str, parse]), guessed(1));
        let inherent = exit("Tape::from_str", Tape::from_str);
        assert_eq!(linked(&[inherent, parse]), guessed(0));
    }

    #[test]
    fn try_into_reaches_only_an_impl_of_try_from() {
        let try_from = exit_of_disk("<Disk as TryFrom>::try_from", || {
            Disk::try_from(0).err().unwrap()
        });
        let as_function = call(<u8 as TryInto<Disk>>::try_into);
        for site in [
            method::<Pair<u8, Result<Disk, Marker>>>("try_into"),
            as_function,
        ] {
            assert_eq!(linked(&[try_from, site]), proven(0));
            assert_eq!(linked(&[try_from.in_body(1), site]), guessed(0));
        }
        assert_eq!(linked(&[try_from, method::<u8>("convert")]), guessed(0));
    }

    #[test]
    fn context_raises_on_an_option_and_finds_a_kept_error_in_a_result() {
        let on = |site: Draft| linked(&[site.with(Flags::WRAPS)]);
        assert_eq!(on(method::<Option<u8>>("context")), Raised);
        assert_eq!(on(method::<Outcome>("context")), Stored);
        assert_eq!(on(method::<Disk>("context")), Received);
    }
}

mod values {
    use super::*;

    #[test]
    fn a_variable_continues_the_event_that_it_holds_and_not_the_newest() {
        let link = |site| linked(&[exit_of_load(), exit_of_save(), site]);
        let mut site = plain(Origin::Variable).holding(0);
        assert_eq!(link(site), proven(0));
        assert_eq!(link(site.with(Flags::FORWARDS)), guessed(0));
        site.held = site.held.doubted(true);
        assert_eq!(link(site), guessed(0));
    }

    #[test]
    fn a_variable_that_holds_no_event_proves_nothing() {
        let with = |flags| linked(&[exit_of_load(), plain(Origin::Variable).with(flags)]);
        assert_eq!(with(Flags::NONE), Stored);
        assert_eq!(with(Flags::REPLACED), Raised);
    }

    #[test]
    fn a_kept_error_is_not_raised_where_it_is_returned() {
        let link = |site| linked(&[exit_of_load(), site]);
        assert_eq!(link(plain(Origin::New)), Raised);
        assert_eq!(link(plain(Origin::Stored)), Stored);
        assert_eq!(link(site::<Unnamed>(Origin::Stored)), guessed(0));
    }

    #[test]
    fn an_error_that_came_first_is_no_cause_of_a_new_one() {
        let discard = call(load).doing(Action::Discard);
        for origin in [Origin::New, Origin::Parameter] {
            assert_eq!(
                linked(&[exit_of_load(), discard, site::<Unnamed>(origin)]),
                Raised
            );
        }
    }

    #[test]
    fn code_that_is_given_the_error_may_swap_it_for_one_that_it_has_met() {
        let handler = call(load).doing(Action::Catch);
        let site = plain(Origin::Variable).holding(1).with(Flags::OPAQUE);
        assert_eq!(linked(&[exit_of_load(), handler, site]), proven(1));
        assert_eq!(
            linked(&[exit_of_load(), handler, exit_of_save(), site]),
            guessed(1)
        );
    }
}

mod histories {
    use super::*;

    fn reraised() -> [Draft; 3] {
        let handler = call(load).doing(Action::Catch);
        let again = Draft {
            function: handler.function,
            ..plain(Origin::Variable).holding(1)
        };
        [exit_of_load(), handler, again]
    }

    const RERAISED: [(&str, HopKind, bool); 3] = [
        ("load", HopKind::Raised, false),
        ("outer", HopKind::Caught, false),
        ("outer", HopKind::Reraised, false),
    ];

    #[test]
    fn steps_come_oldest_first_and_a_guess_marks_its_own() {
        assert_eq!(Journal::of(&reraised()).path(), RERAISED);
        assert_eq!(
            Journal::of(&[call(untraced), call(untraced)]).path(),
            [
                ("outer", HopKind::Received, false),
                ("outer", HopKind::Propagated, true)
            ]
        );
    }

    #[test]
    fn an_overwritten_start_is_a_gap_unless_it_was_saved() {
        let mut journal = Journal::of(&reraised());
        let saved = History::of(&journal, STEP);
        journal.overwritten.0 = 2;
        let history = History::of(&journal, 2 * STEP);
        let steps = history.steps.iter().map(|step| (step.kind, step.gap));
        assert!(steps.eq([(HopKind::Propagated, Gap::Unknown)]));
        journal.saved = Some((STEP, saved));
        assert_eq!(journal.path(), RERAISED);
    }

    #[test]
    fn a_long_history_counts_what_it_drops_and_keeps_its_doubt() {
        let mut events = vec![exit("outer", outer)];
        events.extend([call(outer); 999]);
        events[300] = call(untraced);
        let history = History::of(&Journal::of(&events), 999 * STEP);
        let dropped = history.steps.iter().map(|step| step.gap.count().unwrap());
        assert_eq!((history.steps.len(), dropped.sum()), (512, 488));
        let doubts = history.steps.iter().filter(|step| step.is_inferred);
        assert!(doubts.map(|step| step.gap).eq([Gap::Hops(488)]));
    }
}
