// edition: 2021
// With values, a function looks at such parameters. That must compile, and leave expected lints to fire.
use smartcatch::smartcatch;

struct AuthToken;
struct Partial {
    #[cfg(any())]
    token: u8,
}

#[smartcatch]
fn absent(AuthToken: AuthToken, Partial { #[cfg(any())] token }: Partial) -> Result<(), ()> {
    let check = |#[cfg(any())] pin: u8| -> Result<(), ()> { Err(()) };
    check()
}

#[smartcatch]
#[expect(unused_variables)]
fn stub(password: &str) {}

#[smartcatch]
#[cfg_attr(all(), expect(unused_variables))]
fn gated(password: &str) {
    #[cfg(any())]
    drop(password);
}

#[smartcatch]
fn closures() -> Result<(), ()> {
    #[expect(unused_variables)]
    let first = |pin: u8| -> Result<(), ()> { Err(()) };
    let second = |#[expect(unused_variables)] pin: u8| -> Result<(), ()> { Err(()) };
    first(1).or(second(2))
}

fn main() {
    stub("");
    gated("");
    assert_eq!(absent(AuthToken, Partial {}), Err(()));
    assert_eq!(closures(), Err(()));
}
