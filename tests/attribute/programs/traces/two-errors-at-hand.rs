// With two errors at hand, the trace is that of the one that is returned, and `earlier:` lists only what came first.
use smartcatch::{smartcatch, trace_of};

#[smartcatch(values)]
mod app {
    type Outcome = Result<(), u32>;

    fn one() -> Outcome {
        Err(1) //~ one
    }
    fn two() -> Outcome {
        Err(2) //~ two
    }
    fn check(_text: &str, _number: u32) -> Outcome {
        Err(3)
    }
    fn forward(text: &str, number: u32) -> Outcome {
        check(text.trim(), number)
    }

    pub fn first_of_pair() -> Outcome {
        let (first, second) = (one(), two());
        first?;
        second
    }
    pub fn fallback_in_a_variable() -> Outcome {
        let first = one();
        let either = first.or_else(|_| two());
        std::hint::black_box(());
        either
    }
    pub fn chosen_by_branch() -> Outcome {
        let Err(first) = one() else { return Ok(()) };
        let Err(second) = two() else { return Ok(()) };
        Err(if first < second { first } else { second })
    }
    pub fn overwritten() -> Outcome {
        let mut outcome = one();
        let mut again = || outcome = two();
        again();
        outcome
    }
    pub fn not_found() -> Outcome {
        match [1, 3].binary_search(&2) {
            Ok(_) => Ok(()),
            Err(_) => { //~ pattern
                Err(4) //~ absent
            }
        }
    }
    fn older() -> Result<(), Box<String>> {
        Err(Box::new("older".into())) //~ older
    }
    fn newer() -> Result<(), String> {
        Err("newer".into()) //~ newer
    }
    pub fn chosen_then_replaced() -> Result<(), String> {
        let first = older().err();
        newer().map_err(Box::new).map_err(|second| first.unwrap_or(second)).map_err(|_| "other".into())
    }
    fn boxed() -> Result<(), Box<dyn std::error::Error>> {
        Err("refused".into()) //~ boxed
    }
    pub fn refused_downcast() {
        let Err(any) = boxed() else { return };
        if let Err(same) = any.downcast::<std::fmt::Error>() {
            println!("== found: boxed\n{}", smartcatch::trace_of(&same));
        }
    }
    #[derive(Clone, Copy)]
    pub struct Stop(#[allow(dead_code)] pub usize, #[allow(dead_code)] pub usize);
    pub fn stop_here(place: (usize, usize)) -> Result<(), Stop> {
        Err(Stop(place.0, place.1)) //~ here
    }
    pub fn stop_there(place: (usize, usize)) -> Result<(), Stop> {
        Err(Stop(place.0, place.1)) //~ there
    }
    pub fn second_if_both() -> Result<(), String> {
        match (one().map_err(|n| n.to_string()), newer()) {
            (Err(_), Err(e)) | (Err(e), Ok(())) => Err(e),
            _ => Ok(()),
        }
    }
    fn small(n: u8) -> Result<(), ()> {
        if n == 0 {
            return Err(()); //~ zero
        }
        Err(()) //~ other
    }
    fn prefer<E>(first: Option<E>, second: E) -> E {
        first.unwrap_or(second)
    }
    pub fn extracted_first() -> Result<(), ()> {
        let first = small(0).err();
        match small(1) {
            Ok(()) => Ok(()),
            Err(second) => Err(prefer(first, second)),
        }
    }
    pub fn with_secrets(password: &str, pin: u32, is_dropped: bool) -> Outcome {
        if is_dropped {
            let _ = forward(password, pin);
            return one();
        }
        forward(password, pin)
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = app::first_of_pair() {
        println!("== inferred: one; earlier:\n{}", trace_of(&e));
    }
    if let Err(e) = app::fallback_in_a_variable() {
        let report = trace_of(&e).to_string();
        assert_eq!(report.matches("earlier:").count(), 1, "{report}");
        println!("== proven: two; earlier: one\n{report}");
    }
    if let Err(e) = app::chosen_by_branch() {
        println!("== inferred: one; earlier:\n{}", trace_of(&e));
    }
    if let Err(e) = app::overwritten() {
        println!("== inferred: two\n{}", trace_of(&e));
    }
    if let Err(e) = app::not_found() {
        println!("== proven: absent\n{}", trace_of(&e));
    }
    if let Err(e) = app::chosen_then_replaced() {
        println!("== honest: older\n{}", trace_of(&e));
    }
    app::refused_downcast();
    if let Err(e) = app::second_if_both() {
        println!("== inferred: newer\n{}", trace_of(&e));
    }
    if let Err(e) = app::extracted_first() {
        println!("== honest: zero\n{}", trace_of(&e));
    }
    let _stored = Vec::from_iter(app::stop_here((1, 2)).err());
    if let Err(e) = app::stop_there((1, 2)) {
        println!("== proven: there\n{}", trace_of(&e));
    }
    for is_dropped in [false, true] {
        if let Err(e) = app::with_secrets("swordfish\n", 987_654, is_dropped) {
            let report = trace_of(&e).to_string();
            assert!(report.contains("hidden") && !report.contains("swordfish") && !report.contains("987654"), "{report}");
        }
    }
}
