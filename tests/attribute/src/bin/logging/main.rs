//! Makes the calls of `calls.rs`, plain or traced, and prints each record that is taken.

use std::fmt::Debug;
use tracing::span::{Attributes, Id, Record};

include!("calls.rs");
calls!(plain, cfg(true));
calls!(traced, smartcatch::smartcatch);

/// Each of its loggers takes `info` and above. log and slog learn that only when they hand it a record.
struct Console;

fn write_line(line: &str) {
    println!("{line}");
}

#[smartcatch::smartcatch]
impl log::Log for Console {
    fn enabled(&self, about: &log::Metadata<'_>) -> bool {
        about.level() <= log::Level::Info
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let (level, target) = (record.level(), record.target());
            let (fields, message) = (record.key_values().count(), record.args().to_string());
            println!("{level} {target} {fields}: {message}");
        }
    }

    fn flush(&self) {}
}

impl tracing::Subscriber for Console {
    fn enabled(&self, about: &tracing::Metadata<'_>) -> bool {
        *about.level() <= tracing::Level::INFO
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        write_line(&format!("span {}", span.values()));
        Id::from_u64(7)
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let about = event.metadata();
        let mut line = format!("{} {} {:?}:", about.level(), about.target(), event.parent());
        event.record(&mut |field: &tracing::field::Field, value: &dyn Debug| {
            line += &format!(" {field}={value:?}");
        });
        write_line(&line);
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

struct Pairs(String);

impl slog::Serializer for Pairs {
    fn emit_arguments(&mut self, key: slog::Key, value: &std::fmt::Arguments<'_>) -> slog::Result {
        self.0 += &format!(" {key}={value}");
        Ok(())
    }
}

impl slog::Drain for Console {
    type Ok = ();
    type Err = slog::Never;

    fn log(&self, record: &slog::Record<'_>, _: &slog::OwnedKVList) -> Result<(), slog::Never> {
        if record.level().is_at_least(slog::Level::Info) {
            let mut pairs = Pairs(String::new());
            slog::KV::serialize(&record.kv(), record, &mut pairs).unwrap();
            println!(
                "{} #{}: {}{}",
                record.level(),
                record.tag(),
                record.msg(),
                pairs.0
            );
        }
        Ok(())
    }
}

fn main() {
    log::set_logger(&Console).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    tracing::subscriber::set_global_default(Console).unwrap();
    match std::env::args().nth(1).as_deref() {
        Some("plain") => plain::all(),
        _ => traced::all(),
    }
}
