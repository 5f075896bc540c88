// Callees whose names mislead, and `Result`'s methods on a variable.
#![allow(non_snake_case)]
use smartcatch::{smartcatch, trace_of};

struct Disk;

#[smartcatch]
mod app {
    use super::Disk;

    impl Disk {
        pub fn read(&self) -> Result<u8, u8> {
            Err(1) //~ read
        }
        pub fn full(&self) -> Result<u8, u8> {
            Err(2) //~ full
        }
    }
    fn OpenFile(_: u8) -> Result<u8, u8> {
        Err(3) //~ open
    }
    fn next(_: u8) -> Result<u8, u8> {
        Err(4) //~ next
    }
    pub fn unit() -> Result<u8, u8> {
        Ok(Disk.read()?) //~ unit
    }
    pub fn lookalike(disk: &Disk) -> Result<u8, u8> {
        Ok(disk.full()?) //~ lookalike
    }
    pub fn capital() -> Result<u8, u8> {
        Ok(OpenFile(0)?) //~ capital
    }
    pub fn kept(fails: bool) -> Result<u8, u8> {
        let first = if fails { Disk.read() } else { Ok(0) };
        let _ = next(0);
        first.and_then(next) //~ kept
    }
    pub fn converted() -> Result<u8, u32> {
        let first = Disk.read();
        first.map_err(|e| next(e).map_or(0, u32::from)) //~ converted
    }
}

#[smartcatch]
fn main() {
    if let Err(e) = app::unit() { println!("== proven: read unit\n{}", trace_of(&e)) }
    if let Err(e) = app::lookalike(&Disk) { println!("== found: full lookalike\n{}", trace_of(&e)) }
    if let Err(e) = app::capital() { println!("== found: open capital\n{}", trace_of(&e)) }
    if let Err(e) = app::kept(true) { println!("== proven: read kept\n{}", trace_of(&e)) }
    if let Err(e) = app::kept(false) { println!("== proven: next kept\n{}", trace_of(&e)) }
    if let Err(e) = app::converted() { println!("== found: read converted\n{}", trace_of(&e)) }
}
