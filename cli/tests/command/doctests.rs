//! A doctest that fails shows the error that it got from its library.

use crate::support::Project;

const LIBRARY: &str = r#"
/// ```
/// let _ = app::load("ignored");
/// app::load("absent")?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// ```
/// assert!(app::load("expected").is_err());
/// ```
pub fn load(path: &str) -> std::io::Result<String> {
    Ok(std::fs::read_to_string(path)?) //~ read
}
"#;

#[test]
fn a_failing_doctest_has_a_report_in_both_editions() {
    let project = Project::empty();
    project.write("src/lib.rs", LIBRARY);
    for edition in ["2021", "2024"] {
        project.package(".", "app", "");
        project.write(
            "Cargo.toml",
            project.read("Cargo.toml").replace("2021", edition),
        );
        let ran = project.run("test -q --doc").exits(101);
        let output = ran.stdout + &ran.stderr;
        assert!(output.contains("1 passed; 1 failed"), "{output}");
        let (_, report) = output.split_once("the doctest got").expect(&output);
        project.assert_hops(report, &["read"]);
        assert!(report.contains(r#"path: "absent""#), "{output}");
        assert_eq!(output.matches("error trace").count(), 1, "{output}");
    }
}
