//! Runs the service on loopback, and compares what its clients see with what it logs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::{Value, json};

const CLIENTS: usize = 8;
const ROUNDS: usize = 10;

struct Service {
    process: Child,
    address: String,
}

impl Service {
    fn start(folder: &Path) -> Self {
        let mut process = Command::new(env!("CARGO_BIN_EXE_axum-service"))
            .arg(folder)
            .env_remove("SMARTCATCH_TRACE")
            .env("CLICOLOR_FORCE", "1")
            .stdout(Stdio::piped())
            .stderr(File::create(folder.join("log")).unwrap())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let address = lines.next().unwrap().unwrap().replace("listening on ", "");
        Self { process, address }
    }

    fn get(&self, item: u32) -> Value {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "GET /stock/{item} HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn place_of(snippet: &str) -> String {
    let mut lines = include_str!("../src/main.rs").lines();
    format!(
        "main.rs:{}:",
        lines.position(|line| line.contains(snippet)).unwrap() + 1
    )
}

#[test]
fn the_log_gets_the_trace_and_the_client_only_a_message_and_a_code() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("1.txt"), "12\n").unwrap();
    fs::write(folder.path().join("2.txt"), "a dozen\n").unwrap();
    let service = Service::start(folder.path());

    assert_eq!(service.get(1), json!({ "item": 1, "count": 12 }));
    let (malformed, missing) = (service.get(2), service.get(3));
    assert_eq!(malformed["message"], "invalid digit found in string");
    assert_eq!(malformed.as_object().unwrap().len(), 2);
    assert_ne!(malformed["code"], missing["code"]);
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(|| {
                for _ in 0..ROUNDS {
                    assert_eq!(service.get(2), malformed);
                    assert_eq!(service.get(3), missing);
                }
            });
        }
    });
    drop(service);

    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert_eq!(log.lines().count(), 2 * (CLIENTS * ROUNDS + 1));
    for line in log.lines() {
        let fields = &serde_json::from_str::<Value>(line).unwrap()["fields"];
        let (answer, origin) = if fields["exception.message"] == malformed["message"] {
            (&malformed, "parse::<u64>()?")
        } else {
            (&missing, "read_to_string(file)")
        };
        assert_eq!(fields["exception.message"], answer["message"]);
        assert!(
            fields["exception.type"]
                .as_str()
                .unwrap()
                .contains("Box<dyn ")
        );

        let trace = fields["exception.stacktrace"].as_str().unwrap();
        let hops: Vec<&str> = trace
            .lines()
            .filter(|line| line.contains("main.rs:"))
            .collect();
        assert_eq!(hops.len(), 3, "{trace}");
        assert!(hops[0].contains(&place_of(origin)), "{trace}");
        assert!(
            hops[0].contains(answer["code"].as_str().unwrap()),
            "{trace}"
        );
        assert!(hops[1].contains(&place_of("let count =")), "{trace}");
        assert!(
            !trace.contains('\x1b') && !trace.contains("inferred"),
            "{trace}"
        );
    }
}
