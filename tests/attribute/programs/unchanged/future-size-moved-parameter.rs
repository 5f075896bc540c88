// edition: 2021
// A parameter that moves to a variable is in its future no more often than before.
use smartcatch::smartcatch;

struct Large([u8; 2048], String);

async fn plain(large: Large) -> Result<u8, std::num::ParseIntError> {
    std::future::ready(()).await;
    Ok(large.0[0] + large.1.parse::<u8>()?)
}

#[smartcatch]
async fn marked(large: Large) -> Result<u8, std::num::ParseIntError> {
    std::future::ready(()).await;
    Ok(large.0[0] + large.1.parse::<u8>()?)
}

fn main() {
    let large = || Large([0; 2048], String::new());
    let (before, after) = (size_of_val(&plain(large())), size_of_val(&marked(large())));
    assert!(after <= before + 64, "{before} grew to {after}");
}
