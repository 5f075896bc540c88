// edition: 2015
// Items with unnamed parameters, or with closure traits that lack `dyn`, are traced too.
#![allow(deprecated)]
extern crate smartcatch;
use smartcatch::{smartcatch, trace_of};

#[smartcatch]
#[expect(anonymous_parameters)]
trait Source {
    fn get<F: Fn(u8) -> u8>(&self, Result<u8, u8>, F, last: ::std::primitive::u8) -> Result<u8, u8>;
    fn first(self: &Self, &mut Vec<u8>, #[allow(unused)] self::Kind,) -> Result<u8, u8> {
        Ok(try!(self.get(Ok(0), |n| n, 1))) //~ first
    }
}

enum Kind {
    Fn(u8),
}

#[smartcatch]
impl Source for () {
    fn get<F: Fn(u8) -> u8>(&self, _: Result<u8, u8>, _: F, last: u8) -> Result<u8, u8> {
        Err(last) //~ get
    }
}

#[smartcatch]
#[expect(bare_trait_objects)]
fn run<F>(_: &Fn(u8) -> u8, _: &mut (FnMut() + Send), _: &dyn Fn(), _: F) -> Result<Box<Fn()>, u8>
where
    F: for<'a> Fn(&'a u8) + Fn(&u8),
{
    let _: Option<Box<for<'a> ::std::ops::Fn(&'a u8) -> &'a u8 + Send>> = None;
    let Kind::Fn(async) = Kind::Fn(1);
    let source = ();
    source.first(&mut Vec::new(), Kind::Fn(async))?; //~ run
    Ok(Box::new(|| ()) as Box<Fn()>)
}

#[smartcatch]
fn main() {
    if let Err(e) = run(&|n| n, &mut || (), &|| (), |_| ()) {
        println!("== proven: get first run\n{}", trace_of(&e));
    }
}
