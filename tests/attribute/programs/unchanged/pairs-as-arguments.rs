// The parts of a pair that is an argument are coerced, reborrowed and inferred as before.
use smartcatch::smartcatch;
use std::fmt::Debug;

fn boxed(pair: (Box<dyn Debug>, &[u8])) -> Result<usize, ()> {
    Ok(format!("{pair:?}").len())
}

fn push(pair: (&mut Vec<u8>, u8)) -> Result<(), ()> {
    pair.0.push(pair.1);
    Ok(())
}

fn apply(pair: (fn(u8) -> u8, u8)) -> Result<u8, ()> {
    Ok(pair.0(pair.1))
}

fn later<T>(pair: (T, u64), other: T) -> Result<(T, T, u64), ()> {
    Ok((pair.0, other, pair.1))
}

#[smartcatch]
fn run(list: &mut Vec<u8>) -> Result<String, ()> {
    let (number, bytes, double) = (Box::new(7), vec![1, 2], |n: u8| n * 2);
    let length = boxed((number, &bytes))?;
    push((list, 1))?;
    push((list, "2".parse().map_err(drop)?))?;
    let doubled = apply((double, list[1]))?;
    let all = later((Default::default(), 1 << length), 3i8)?;
    Ok(format!("{list:?} {doubled} {all:?}"))
}

fn main() {
    assert_eq!(run(&mut vec![]).unwrap(), "[1, 2] 4 (0, 3, 2048)");
}
