//! Code that is given the caught error, and may return another.

use crate::{assert_found, assert_honest, assert_proven, caught};
use smartcatch::smartcatch;

#[derive(Clone, Debug, PartialEq)]
struct Alarm(u64);

type Checked = Result<(), Alarm>;

impl Alarm {
    fn louder(self, other: Self) -> Self {
        if self.0 > other.0 { self } else { other }
    }
}

#[smartcatch]
fn smoke() -> Checked {
    Err(Alarm(90)) //~ smoke
}

#[smartcatch]
fn battery() -> Checked {
    Err(Alarm(10)) //~ battery
}

#[test]
fn a_function_that_chooses_between_it_and_an_older_one() {
    #[smartcatch]
    fn check(older: Alarm, form: u8) -> Checked {
        match battery() {
            Ok(()) => Ok(()),
            Err(newer) if form == 0 => Err(Alarm::louder(newer, older)),
            Err(newer) if form == 1 => Err(newer.louder(older)),
            Err(newer) => Err(older.louder(newer)),
        }
    }
    #[smartcatch]
    fn call(form: u8) -> Checked {
        let Err(older) = smoke() else { return Ok(()) };
        check(older, form)
    }
    assert_honest(caught!(call(0)), &["smoke"]);
    assert_honest(caught!(call(1)), &["smoke"]);
    assert_honest(caught!(call(2)), &["smoke"]);
}

#[test]
fn a_converter_that_meets_a_worse_error() {
    #[smartcatch]
    fn escalate(minor: Alarm) -> Alarm {
        if let Err(major) = smoke() {
            return major;
        }
        minor
    }
    #[smartcatch]
    fn by_name() -> Checked {
        battery().map_err(escalate)
    }
    #[smartcatch]
    fn in_handler() -> Checked {
        if let Err(minor) = battery() {
            return Err(escalate(minor));
        }
        Ok(())
    }
    assert_honest(caught!(by_name()), &["smoke"]);
    assert_honest(caught!(in_handler()), &["smoke"]);
}

#[test]
fn a_method_that_keeps_answering_with_the_first_error() {
    struct Latch(Option<Alarm>);
    #[smartcatch]
    impl Latch {
        fn trip(&mut self, alarm: Alarm) -> Alarm {
            self.0.get_or_insert(alarm).clone()
        }
    }
    #[smartcatch]
    fn call(mut latch: Latch) -> Checked {
        let _ = smoke().map_err(|alarm| latch.trip(alarm));
        battery().map_err(|alarm| latch.trip(alarm))
    }
    assert_honest(caught!(call(Latch(None))), &["smoke"]);
}

#[test]
fn a_second_match_takes_it_out_of_a_variant() {
    enum Event {
        Alarm(Alarm),
        #[expect(dead_code)]
        Drill,
    }
    #[smartcatch]
    fn watch() -> Result<(), Event> {
        smoke().map_err(Event::Alarm) //~ wrapped
    }
    #[smartcatch]
    fn in_handler() -> Checked {
        if let Err(event) = watch() {
            match event {
                Event::Drill => {}
                Event::Alarm(alarm) => return Err(alarm), //~ unwrapped
            }
        }
        Ok(())
    }
    #[smartcatch]
    fn in_closure() -> Checked {
        watch().or_else(|event| {
            let Event::Alarm(alarm) = event else {
                return Ok(());
            };
            Err(alarm) //~ unwrapped
        })
    }
    assert_proven(caught!(in_handler()), &["smoke", "wrapped", "unwrapped"]);
    assert_proven(caught!(in_closure()), &["smoke", "wrapped", "unwrapped"]);
}

#[test]
fn a_downcast_refuses_it_and_gives_it_back() {
    type Any = Box<dyn std::error::Error>;
    #[smartcatch]
    fn ratio() -> Result<f32, Any> {
        Ok("half".parse::<f32>()?) //~ ratio
    }
    #[smartcatch]
    fn call() -> Result<f32, Any> {
        if let Err(any) = ratio() {
            if let Err(refused) = any.downcast::<std::fmt::Error>() {
                return Err(refused); //~ refused
            }
        }
        Ok(0.5)
    }
    assert_found(&caught!(call()), &["ratio", "refused"]);
}

#[test]
fn a_guard_chooses_the_alternative_of_an_or_pattern() {
    #[smartcatch]
    fn call(wanted: u64) -> Checked {
        match (battery(), smoke()) {
            (Err(alarm), _) | (_, Err(alarm)) if alarm.0 == wanted => Err(alarm), //~ chosen
            _ => Ok(()),
        }
    }
    assert_honest(caught!(call(10)), &["battery", "chosen"]);
    assert_honest(caught!(call(90)), &["smoke", "chosen"]);
}

#[test]
fn a_local_macro_assigns_to_a_kept_result() {
    #[smartcatch]
    fn call() -> Checked {
        let mut latest = battery();
        macro_rules! check_again {
            () => {
                latest = latest.and(Ok(())).or(smoke())
            };
        }
        check_again!();
        latest
    }
    assert_honest(caught!(call()), &["smoke"]);
}

#[test]
fn only_the_branch_that_failed_is_named() {
    fn untraced() -> Checked {
        Err(Alarm(0))
    }
    #[smartcatch]
    fn call(is_upstairs: bool) -> Result<(), u64> {
        if is_upstairs {
            untraced() //~ upstairs
        } else {
            untraced() //~ downstairs
        }
        .map_err(|alarm| alarm.0)
    }
    assert_found(&caught!(call(true)), &["upstairs"]);
    assert_found(&caught!(call(false)), &["downstairs"]);
}
