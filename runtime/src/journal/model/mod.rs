//! Loom runs a ring of four events through each order in which a writer and a reader can meet. It
//! fails if a slot is read and written with nothing to order the two. `.ci/run` has the command.

use super::ring::LEN;
use super::{Journal, OwnList, Record, Tagged, Window, sync};
use crate::event::{Position, STEP, Since};
use crate::fingerprint::Fingerprint;
use crate::link::Events;
use crate::site::own_site;
use crate::value::{Argument, Label, Value};
use loom::sync::Mutex;
use smartcatch_protocol::Role;
use std::sync::Arc;

/// More than a lap, so that slots are overwritten.
const EVENTS: u64 = LEN as u64 + 3;
/// Their number does not divide the ring's, so an event differs from the one that it overwrites.
static LABELS: [Label; 3] = [
    Label("a", Role::Plain),
    Label("b", Role::Plain),
    Label("c", Role::Plain),
];

struct Model {
    journal: &'static Journal,
    /// Loom cannot see the journal's own lock, so this one is taken around it.
    lock: Mutex<()>,
}

impl Model {
    fn locked(&self, work: impl FnOnce(&Window)) {
        let _guard = self.lock.lock().unwrap();
        work(&self.journal.read().unwrap());
    }

    fn append(&self, position: Position) {
        let ring = self.journal.ring;
        if ring.vacancy_if_recording().is_none() {
            self.locked(|_| ring.end_sweep(false));
        }
        let record = Record {
            site: Tagged::new(own_site()),
            types: || unreachable!("nothing is linked"),
            since: Since(position),
        };
        let fingerprint = Some(Fingerprint::of(&position));
        let vacancy = ring.vacancy_if_recording().unwrap();
        assert_eq!(vacancy.fill(record, fingerprint, None), position);
    }
}

fn label(position: Position) -> &'static Label {
    &LABELS[(position / STEP) as usize % LABELS.len()]
}

/// One thread calls `write` for each position, while another gives each event that it sees to `read`.
fn check(write: fn(&Model, Position), read: fn(&Window, Position)) {
    loom::model(move || {
        sync::reset();
        let model = Arc::new(Model {
            journal: Journal::create(false).unwrap(),
            lock: Mutex::new(()),
        });
        let read_all = move |window: &Window| {
            window
                .events()
                .for_each(|event| read(window, event.position))
        };
        let shared = model.clone();
        let reader = loom::thread::spawn(move || shared.locked(read_all));
        (0..EVENTS).for_each(|number| write(&model, number * STEP));
        reader.join().unwrap();
        model.locked(|window| assert!(window.events().count() > LEN / 2));
    });
}

#[test]
fn a_reader_sees_whole_events_while_the_ring_is_lapped() {
    check(Model::append, |window, position| {
        assert_eq!(window.get(position).unwrap().mark, position);
        let fingerprint = window.fingerprint(position).unwrap();
        assert!(!fingerprint.differs_from(&Fingerprint::of(&position)));
    });
}

#[test]
fn arguments_that_follow_their_event_are_its_own_or_absent() {
    let write = |model: &Model, position| {
        model.append(position);
        let (mut list, label, value) = (OwnList::new(), label(position), Value::None);
        list.get().push(Argument { label, value });
        model.journal.ring.attach(list);
    };
    check(write, |window, position| {
        for argument in window.arguments(position) {
            assert_eq!(argument.label.0, label(position).0);
        }
    });
}
