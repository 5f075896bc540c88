// edition: 2024
// A later condition may move, borrow or shadow the error of an earlier one.
use smartcatch::smartcatch;

fn fail(text: &str) -> Result<(), Option<String>> {
    Err(Some(text.to_owned()))
}

#[smartcatch]
fn main() {
    let mut seen = Vec::new();
    if let Err(e) = fail("moved") && let Some(text) = e && !text.is_empty() {
        seen.extend([text]);
    }
    if let Err(mut e) = fail("borrow") && let Some(text) = e.as_mut() {
        text.push_str("ed");
        seen.extend([text.clone()]);
    }
    if let Err(e) = fail("first") && e.is_some() && let Err(e) = fail("shadowed") {
        seen.extend(e);
    }
    assert_eq!(seen, ["moved", "borrowed", "shadowed"]);
}
