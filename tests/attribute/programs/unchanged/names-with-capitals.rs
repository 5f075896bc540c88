// A name with a capital may be a variable, a static or a unit struct, and a call moves none of them.
#![allow(non_snake_case, non_upper_case_globals)]
use smartcatch::smartcatch;
use std::marker::PhantomData;
use std::num::ParseIntError;
use std::sync::Mutex;

static Global: Mutex<u8> = Mutex::new(1);

struct Json;
impl Json {
    fn reader(&self) -> Result<&Self, ParseIntError> {
        Ok(self)
    }
}

trait Seed<T> {
    fn grow(self) -> Result<T, ParseIntError>;
}
impl<T: Default> Seed<T> for PhantomData<T> {
    fn grow(self) -> Result<T, ParseIntError> {
        Ok(T::default())
    }
}

#[smartcatch]
fn later<'a>(A: &'a str) -> impl Fn() -> Result<u8, ParseIntError> + 'a {
    || A.parse()
}

struct Wrapper<T>(T);

#[smartcatch]
fn wrapped() -> Wrapper<u8> {
    (Wrapper)(1)
}

#[smartcatch]
fn twice(mut F: impl FnMut() -> Result<u8, ParseIntError>) -> Result<u8, ParseIntError> {
    F()?;
    F()
}

#[smartcatch]
fn main() -> Result<(), ParseIntError> {
    let lock = Mutex::new("7");
    let Guard = lock.lock().unwrap();
    assert_eq!(Guard.parse::<u8>()?, 7);
    assert!(lock.try_lock().is_err());

    let (Ab, _) = (String::from("2"), 0);
    assert_eq!(Ab.parse::<u8>()?, Ab.parse::<u8>()?);
    assert_eq!(*Global.lock().unwrap(), 1);
    let promoted: &'static Json = Json.reader()?;
    promoted.reader()?;
    assert_eq!(twice(later("3"))?, 3);
    assert_eq!(wrapped().0, 1);
    PhantomData.grow()
}
