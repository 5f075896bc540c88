//! What the compiler says about marked code.

#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the compiler's wording changes between releases"
)]
#[test]
fn messages_name_the_cause() {
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}
