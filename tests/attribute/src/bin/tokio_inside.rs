//! A failing `main` whose `#[tokio::main]` runs after `#[smartcatch]`.

#[smartcatch::smartcatch]
#[tokio::main]
async fn main() -> Result<(), std::num::ParseIntError> {
    "x".parse::<u8>()?;
    Ok(())
}
