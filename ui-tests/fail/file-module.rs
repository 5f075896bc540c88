#[smartcatch::smartcatch]
#[path = "../tests/empty/mod.rs"]
mod legacy;

fn main() {}
