// edition: 2021
// What is declared ahead for a function's sites keeps its type, and draws no warning, when `cfg` removes them all.
use smartcatch::smartcatch;

#[smartcatch]
async fn load(source: Option<u8>) -> Result<u8, u8> {
    #[cfg(any())]
    let kept = fetch().await;
    #[cfg(any())]
    bail!("{kept:?}");
    let total = match source {
        #[cfg(any())]
        Some(0) => fetch().await?,
        #[cfg(any())]
        Some(1) => match fetch().await {
            Err(error) => return Err(error),
            Ok(n) => n,
        },
        _ => 0,
    };
    let _inner = async {
        #[cfg(any())]
        fetch().await?;
        Ok::<u8, u8>(1)
    };
    Ok(total)
}

fn main() {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let polled = std::future::Future::poll(std::pin::pin!(load(None)), &mut context);
    assert_eq!(polled, std::task::Poll::Ready(Ok(0)));
}
