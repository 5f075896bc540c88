// A filter that matches every error of a type also applies where a site cannot reach the error.
use smartcatch::{smartcatch, trace_of};

struct Backtrack;
/// Its name ends like the other's.
struct NoBacktrack;
struct Fatal;

impl From<Backtrack> for Fatal {
    fn from(_: Backtrack) -> Self {
        Self
    }
}

#[smartcatch(filter = |_: &Backtrack| true)]
mod parser {
    use super::{Backtrack, Fatal, NoBacktrack};

    macro_rules! fail {
        ($error:expr) => {
            Err($error)
        };
    }

    macro_rules! give_up {
        () => {
            return Err(Backtrack)
        };
    }

    fn token<E>(error: E) -> Result<u32, E> {
        Err(error) //~ token
    }

    pub fn in_closure<E>(make: fn() -> E) -> Result<u32, E> {
        let attempt = || token(make()); //~ closure
        attempt() //~ call
    }

    pub fn by_macro() -> Result<u32, Backtrack> {
        let attempt = || fail!(Backtrack); //~ macro
        attempt() //~ macro_call
    }

    pub fn kept<E>(error: E) -> Result<u32, E> {
        let outcome = token(error); //~ kept
        std::hint::black_box(());
        outcome //~ returned
    }

    pub fn replaced<E>(error: E) -> Result<u32, Fatal> {
        match token(error) {
            Ok(number) => Ok(number),
            Err(_) => { //~ handler
                Err(Fatal) //~ fatal
            }
        }
    }

    pub fn converted() -> Result<u32, Fatal> {
        Ok(token(Backtrack)?) //~ converting
    }

    pub fn mapped() -> Result<u32, Fatal> {
        token(Fatal).or_else(|_| token(Backtrack)).map_err(Fatal::from) //~ mapping
    }

    pub fn wrapped() -> Result<u32, Fatal> {
        match token(Backtrack) {
            Ok(number) => Ok(number),
            Err(error) => Err(Fatal::from(error)), //~ wrapping
        }
    }

    pub fn by_return() -> Result<u32, Backtrack> {
        give_up!(); //~ return
    }

    pub fn pair() -> Result<u32, (NoBacktrack, Backtrack)> {
        let attempt = || token((NoBacktrack, Backtrack)); //~ pair
        attempt() //~ pair_call
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = parser::in_closure(|| Backtrack) {
        println!("== proven: \n{}", trace_of(&e));
    }
    if let Err(e) = parser::by_macro() {
        println!("== proven: \n{}", trace_of(&e));
    }
    if let Err(e) = parser::kept(Backtrack) {
        println!("== proven: \n{}", trace_of(&e));
    }
    if let Err(e) = parser::replaced(Backtrack) {
        println!("== proven: fatal\n{}", trace_of(&e));
    }
    if let Err(e) = parser::in_closure(|| NoBacktrack) {
        println!("== proven: token closure call\n{}", trace_of(&e));
    }
    if let Err(e) = parser::kept(NoBacktrack) {
        println!("== proven: token kept returned\n{}", trace_of(&e));
    }
    if let Err(e) = parser::replaced(NoBacktrack) {
        println!("== proven: token handler fatal\n{}", trace_of(&e));
    }
    if let Err(e) = parser::by_return() {
        println!("== proven: \n{}", trace_of(&e));
    }

    // What is made from a hidden error says so, and does not take the history of one that is stored.
    let mut stored = Vec::new();
    if let Err(e) = parser::kept(Fatal) {
        stored.push(e);
    }
    if let Err(e) = parser::converted() {
        assert!(trace_of(&e).to_string().contains("left out by a `filter`"));
        println!("== proven: \n{}", trace_of(&e));
    }
    if let Err(e) = parser::mapped() {
        assert!(trace_of(&e).to_string().contains("left out by a `filter`"));
        println!("== proven: mapping\n{}", trace_of(&e));
    }
    if let Err(e) = parser::wrapped() {
        assert!(trace_of(&e).to_string().contains("left out by a `filter`"));
        println!("== proven: wrapping\n{}", trace_of(&e));
    }
    if let Err(e) = parser::pair() {
        println!("== proven: token pair pair_call\n{}", trace_of(&e));
    }
}
