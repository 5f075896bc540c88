//! The other two builds of an annotated program.

/// The source without its attributes. Nothing else moves, because some programs assert columns.
pub fn without_attribute(source: &str) -> String {
    let mut source = source.to_owned();
    while let Some(start) = source.find("#[smartcatch") {
        let length = source[start..].find(']').unwrap() + 1;
        source.replace_range(start..start + length, &" ".repeat(length));
    }
    source
}

/// The source with `values` in each attribute.
pub fn with_values(source: &str) -> String {
    source
        .replace("#[smartcatch(", "#[smartcatch(values, ")
        .replace("#[smartcatch]", "#[smartcatch(values)]")
}

#[cfg(test)]
mod tests {
    use super::{with_values, without_attribute};

    #[test]
    fn the_edits_reach_attributes_with_and_without_arguments() {
        let source = "#[smartcatch] a #[smartcatch(filter = A)] b";
        assert_eq!(
            without_attribute(source),
            "              a                           b"
        );
        assert_eq!(
            with_values(source),
            "#[smartcatch(values)] a #[smartcatch(values, filter = A)] b"
        );
    }
}
