// A macro in a pattern may bind any name that it is given.
use smartcatch::smartcatch;

macro_rules! some_mut { ($name:ident) => { Some(mut $name) } }

type Step = Box<dyn FnMut() -> Result<u8, ()>>;

#[smartcatch]
fn twice(first: Option<Step>, second: Option<Step>) -> Result<u8, ()> {
    let some_mut!(step) = first else { return Err(()) };
    match second {
        some_mut!(other) => Ok(step()? + step()? + other()? + other()?),
        None => Err(()),
    }
}

fn main() {
    assert_eq!(twice(Some(Box::new(|| Ok(1))), Some(Box::new(|| Ok(2)))), Ok(6));
}
