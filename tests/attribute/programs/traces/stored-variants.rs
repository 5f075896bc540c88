// Stored errors of one enum are told apart by their variants.
use smartcatch::{smartcatch, trace_of};

enum Fault {
    Empty,
    Large(#[allow(dead_code)] u8),
}

#[smartcatch]
fn check(size: u8) -> Result<(), Fault> {
    if size == 0 {
        return Err(Fault::Empty); //~ empty
    }
    Err(Fault::Large(size)) //~ large
}

fn main() {
    let faults: Vec<Fault> = (0..2).filter_map(|size| check(size).err()).collect();
    println!("== found: empty\n{}", trace_of(&faults[0]));
    println!("== found: large\n{}", trace_of(&faults[1]));
}
