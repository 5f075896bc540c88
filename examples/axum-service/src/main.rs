//! A stock service. `GET /stock/7` answers with the number in the file `7.txt`.
//!
//! When that fails, the log gets the whole trace, and the client gets the message and a site
//! code to quote to support.
//!
//! Usage: `axum-service FOLDER [PORT]`

use std::error::Error;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use smartcatch::{Full, Hop, smartcatch};
use tokio::net::TcpListener;

type Failure = Box<dyn Error + Send + Sync>;

#[smartcatch]
async fn read_count(file: PathBuf) -> Result<u64, Failure> {
    let text = tokio::fs::read_to_string(file).await?;
    Ok(text.trim().parse::<u64>()?)
}

#[smartcatch]
async fn stock(folder: PathBuf, item: u32) -> Result<Value, Failure> {
    let count = read_count(folder.join(format!("{item}.txt"))).await?;
    Ok(json!({ "item": item, "count": count }))
}

#[smartcatch]
async fn get_stock(
    State(folder): State<PathBuf>,
    Path(item): Path<u32>,
) -> (StatusCode, Json<Value>) {
    match stock(folder, item).await {
        Ok(answer) => (StatusCode::OK, Json(answer)),
        Err(error) => {
            let report = error.full();
            report.emit();
            let code = report.trace().hops().first().map(Hop::code);
            let answer = json!({ "message": error.to_string(), "code": code });
            (StatusCode::INTERNAL_SERVER_ERROR, Json(answer))
        }
    }
}

#[smartcatch]
#[tokio::main(flavor = "multi_thread", worker_threads = 4)]
async fn main() -> Result<(), Failure> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments
        .next()
        .ok_or("usage: axum-service FOLDER [PORT]")?;
    let port: u16 = match arguments.next() {
        Some(text) => text
            .parse()
            .map_err(|_| format!("{text:?} is not a port number"))?,
        None => 0,
    };
    tracing_subscriber::fmt()
        .json()
        .with_writer(std::io::stderr)
        .init();

    let routes = Router::new().route("/stock/{item}", get(get_stock));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("listening on {}", listener.local_addr()?);
    axum::serve(listener, routes.with_state(folder.into())).await?;
    Ok(())
}
