use smartcatch::smartcatch;

fn parse(_: &str) -> Result<u8, String> {
    Ok(1)
}

#[smartcatch]
fn wrong_value() -> Result<u8, String> {
    let text: &str = parse("1")?;
    Ok(text)
}

#[smartcatch]
fn wrong_argument() -> Result<u8, String> {
    Ok(parse(1)?)
}

#[smartcatch]
fn wrong_error() -> Result<u8, String> {
    Err(5)
}

#[smartcatch]
fn wrong_tail() -> Result<u16, String> {
    parse("1")
}

#[smartcatch]
fn no_conversion() -> Result<u8, u8> {
    Ok(parse("1")?)
}

#[smartcatch]
fn no_result() -> u8 {
    parse("1")?
}

fn main() {}
