//! The annotated builds print what smartcatch says about each error.

pub use smartcatch::{smartcatch, trace_of};

pub fn report(line: u32, trace: smartcatch::Trace) {
    let text = trace.to_string();
    let words = ["inferred", "ambiguous", "evicted", "does not prove"].into_iter();
    let words: Vec<&str> = words.filter(|word| text.contains(word)).collect();
    let hops = trace.hops().iter().map(|hop| {
        let doubt = if hop.is_inferred() { "?" } else { "" };
        let values = hop.values().map(|(_, value)| value.replace([' ', '"'], ""));
        let values: String = values.map(|value| format!("={value}")).collect();
        let (line, column, kind) = (hop.line(), hop.column(), hop.kind());
        format!("{line}:{column}:{kind:?}{doubt}{values}")
    });
    let hops: Vec<String> = hops.collect();
    crate::emit(format!("report {line}"));
    crate::emit(format!("trace {}|{}", words.join(" "), hops.join(" ")));
}
