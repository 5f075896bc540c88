//! A failing `main` whose `#[tokio::main]` runs before `#[smartcatch]`.

#[tokio::main]
#[smartcatch::smartcatch]
async fn main() -> Result<(), std::num::ParseIntError> {
    "x".parse::<u8>()?;
    Ok(())
}
