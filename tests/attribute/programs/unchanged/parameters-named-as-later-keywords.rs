// edition: 2015
// A parameter that moves to a variable may have a name that later editions reserve.
#[macro_use]
extern crate smartcatch;

#[smartcatch]
fn lengths(async: String, mut dyn: String, try: String, await: String, gen: String, r#type: String) -> Result<u8, ()> {
    dyn.push('x');
    if async.len() + dyn.len() + try.len() + await.len() + gen.len() + r#type.len() > 1 {
        return Err(());
    }
    Ok(0)
}

fn main() {
    let text = String::new;
    assert_eq!(lengths(text(), text(), text(), text(), text(), text()), Ok(0));
}
