// edition: 2024
// Errors that wait out of sight and come back, and new ones that only look like them.
use smartcatch::{Trace, smartcatch, trace_of};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

#[smartcatch]
fn caught<T, E>(call: impl FnOnce() -> Result<T, E>) -> Trace {
    match call() {
        Ok(_) => panic!("the call succeeded"),
        Err(error) => trace_of(&error),
    }
}

fn an_error_that_was_peeked_at() {
    struct BadRow(#[expect(dead_code)] String);
    #[smartcatch]
    fn row(number: u32) -> Result<u32, BadRow> {
        match number {
            2 => Err(BadRow(number.to_string())), //~ row
            _ => Ok(number),
        }
    }
    #[smartcatch]
    fn call() -> Result<(), BadRow> {
        let mut rows = (0..4).map(row).peekable();
        while rows.peek().is_some() {
            rows.next().unwrap()?; //~ next
        }
        Ok(())
    }
    println!("== found: row next\n{}", caught(call));
}

fn an_error_that_a_buffer_held_until_a_slower_job_was_done() {
    struct Late(#[expect(dead_code)] String);
    #[smartcatch]
    async fn job(is_bad: bool) -> Result<(), Late> {
        if is_bad {
            return Err(Late("bad".into())); //~ job
        }
        Ok(())
    }
    /// Finishes the second job first, and gives the results in order.
    async fn in_order<T>(slow: impl Future<Output = T>, quick: impl Future<Output = T>) -> Vec<T> {
        let mut buffer = vec![quick.await];
        buffer.insert(0, slow.await);
        buffer
    }
    #[smartcatch]
    async fn call() -> Trace {
        for result in in_order(job(false), job(true)).await {
            if let Err(late) = result {
                return trace_of(&late);
            }
        }
        unreachable!()
    }
    let Poll::Ready(trace) = pin!(call()).poll(&mut Context::from_waker(Waker::noop())) else { unreachable!() };
    println!("== found: job\n{trace}");
}

fn a_field_and_its_getter_may_have_any_name() {
    struct Leak(#[expect(dead_code)] String);
    struct Flooded(#[expect(dead_code)] Leak);
    struct Cellar {
        shelf: Vec<Leak>,
    }
    #[smartcatch]
    fn pipe() -> Result<(), Leak> {
        Err(Leak("drip".into())) //~ pipe
    }
    #[smartcatch]
    impl Cellar {
        fn inspected() -> Self {
            let mut cellar = Self { shelf: Vec::new() };
            if let Err(leak) = pipe() {
                cellar.shelf.push(leak);
            }
            cellar
        }
        fn top(&mut self) -> Leak {
            self.shelf.remove(0)
        }
    }
    #[smartcatch]
    fn bare() -> Result<(), Leak> {
        Err(Cellar::inspected().top()) //~ bare
    }
    #[smartcatch]
    fn wrapped(mut cellar: Cellar) -> Result<(), Flooded> {
        Err(Flooded(cellar.top())) //~ wrapped
    }
    println!("== found: pipe bare\n{}", caught(bare));
    println!("== found: pipe wrapped\n{}", caught(|| wrapped(Cellar::inspected())));
}

fn a_default_error_is_not_an_equal_one_that_was_lost() {
    struct Dry;
    #[smartcatch]
    fn well(_: u8) -> Result<u8, Dry> {
        Err(Dry) //~ lost
    }
    #[smartcatch]
    fn call(tank: Option<u8>) -> Result<u8, Dry> {
        tank.map_or(Err(Dry), Ok) //~ default
    }
    assert_eq!((0..1).flat_map(well).count(), 0);
    println!("== found: default\n{}", caught(|| call(None)));
}

fn no_value_crosses_a_link_that_several_errors_fit() {
    struct Declined;
    #[smartcatch(values)]
    fn charge(_customer: u32) -> Result<(), Declined> {
        Err(Declined) //~ charge
    }
    #[smartcatch(values)]
    fn order(customer: u32) -> Result<(), Declined> {
        charge(customer)?; //~ order
        Ok(())
    }
    #[smartcatch(values)]
    fn alone(customer: u32) -> Trace {
        match order(customer) {
            Err(declined) => trace_of(&declined),
            Ok(()) => unreachable!(),
        }
    }
    #[smartcatch(values)]
    fn joined(worker: std::thread::JoinHandle<Result<(), Declined>>) -> Trace {
        match worker.join().unwrap() {
            Err(declined) => trace_of(&declined),
            Ok(()) => unreachable!(),
        }
    }
    let values = |trace: &Trace| {
        let values = trace.hops().iter().flat_map(|hop| hop.values());
        Vec::from_iter(values.map(|(_, value)| value.to_owned()))
    };
    assert_eq!(values(&alone(7)), ["7", "7"]);

    let workers = [41, 42, 43].map(|customer| std::thread::spawn(move || order(customer)));
    while !workers.iter().all(|worker| worker.is_finished()) {
        std::thread::yield_now();
    }
    for (number, worker) in workers.into_iter().enumerate() {
        let trace = joined(worker);
        println!("== found: charge order\n{trace}");
        let own = (41 + number).to_string();
        let is_true = |value: &String| *value == own || value.starts_with("missing");
        assert!(values(&trace).iter().all(is_true), "{trace}");
    }
}

fn main() {
    an_error_that_was_peeked_at();
    an_error_that_a_buffer_held_until_a_slower_job_was_done();
    a_field_and_its_getter_may_have_any_name();
    a_default_error_is_not_an_equal_one_that_was_lost();
    no_value_crosses_a_link_that_several_errors_fit();
}
