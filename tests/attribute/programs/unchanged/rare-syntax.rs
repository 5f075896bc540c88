// edition: 2021
// Rarer syntax and borrows compile and behave as before.
#![forbid(unreachable_code, unused_parens, unused_braces)]
use smartcatch::smartcatch;
use std::collections::HashMap;

fn die() -> ! { std::process::exit(3) }
fn num(n: u8) -> Result<u8, u8> { if n > 0 { Ok(n) } else { Err(n) } }
macro_rules! skip_zero { ($n:expr) => { if $n == 0 { continue } else { $n } }; }
macro_rules! value { ($n:expr) => { num($n) }; }

#[smartcatch]
mod rare {
    use super::*;

    pub trait Named { fn name(&self) -> Result<&str, u8>; fn len(&self) -> Result<usize, u8> { self.name().map(str::len) } }
    impl Named for str { fn name(&self) -> Result<&str, u8> { Ok(self) } }
    pub struct Cache(pub HashMap<u8, String>);
    impl Cache {
        pub fn entry(&mut self, key: u8) -> Result<&mut String, u8> {
            if !self.0.contains_key(&key) { self.0.insert(num(key)?, String::new()); }
            self.0.get_mut(&key).ok_or(key)
        }
    }
    pub fn closures() -> u8 {
        let fatal = |stop: bool| if stop { die() } else { 1 };
        let never = || die();
        let _ = &never;
        num(1).unwrap_or_else(|_| die()) + fatal(false)
    }
    pub fn loops() -> Result<u8, u8> {
        for n in 0..3 {
            let kept = match n { 1 => num(skip_zero!(n - 1)), 2 => value!(n), _ => continue };
            if kept.is_ok() { return num(skip_zero!(kept?)); }
        }
        'outer: { if num(0).is_err() { break 'outer num(7); } Ok(0) }
    }
    pub fn references(list: &[Result<u8, String>], slot: &mut Result<u8, u8>) -> Result<u8, String> {
        for item in list { if let &Err(ref why) = item { return Err(why.clone()); } }
        if let Err(code) = slot { *code += 1; }
        let deferred;
        if list.is_empty() { deferred = num(0) } else { deferred = num(1) }
        match (deferred, &list[..]) { (Err(_), []) | (Ok(_), [_, _, ..]) => Ok(9), (other, _) => other.map_err(|e| e.to_string()) }
    }
    pub fn lines(text: &mut dyn std::io::BufRead) -> std::io::Result<usize> {
        let mut buffer = String::new();
        let mut lines = std::io::BufRead::lines(&b"a\nb"[..]);
        while let Some(Ok(line)) = lines.next() { buffer += &line }
        while let Ok(1..) = text.read_line(&mut buffer) {}
        Ok(buffer.len())
    }
    pub fn generic<T: std::str::FromStr>(text: &str) -> Result<T, T::Err> { let parsed = text.parse(); parsed }
    pub fn collected() -> Vec<u8> { let all = (0..2).collect(); all }
    pub fn shadowed(e: u8) -> Result<u8, u8> { match num(e) { Err(e) => { let e = e + 1; let f = || e; Err(f()) } Ok(e) => Ok(e) } }
}

fn main() {
    use rare::*;
    assert_eq!(Named::len("abc"), Ok(3));
    assert_eq!(Cache(HashMap::new()).entry(0), Err(0));
    assert_eq!((closures(), loops()), (2, Ok(2)));
    assert_eq!(references(&[], &mut Err(1)), Ok(9));
    assert_eq!(lines(&mut &b"c"[..]).unwrap(), 3);
    assert_eq!((generic::<u8>("4"), collected(), shadowed(0)), (Ok(4), vec![0, 1], Err(1)));
}
