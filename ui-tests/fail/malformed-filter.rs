use smartcatch::smartcatch;

#[smartcatch(filter = |e| true)]
fn untyped_closure() {}

#[smartcatch(filter = is_expected)]
fn function_name() {}

#[smartcatch(filter = 1 + 2)]
fn expression() {}

#[smartcatch(filter =)]
fn nothing() {}

fn main() {}
