//! `// smartcatch: skip` comments, and the code that each is about.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenTree};

use super::level::Level;
use super::text::Text;

/// An item, statement or match arm with a comment on it.
#[derive(Clone, Debug)]
pub struct Skip {
    /// Its first byte.
    pub start: usize,
    /// Where an attribute for it goes.
    pub offset: usize,
    /// The first byte of the arguments of the innermost macro around it.
    pub macro_start: Option<usize>,
    /// The comment's line.
    pub line: usize,
}

/// Something that can be skipped.
struct Node {
    /// From its first attribute to its first other token.
    header: Range<usize>,
    /// The bytes up to the next node.
    whole: Range<usize>,
    gap: Range<usize>,
    follows_line_comment: bool,
    macro_start: Option<usize>,
}

struct Comment {
    bytes: Range<usize>,
    is_skip: bool,
    /// Where the next token starts.
    next: usize,
    /// Where the previous token ends, if that is on the comment's line.
    code_end: Option<usize>,
}

/// The skips in `text`, and the lines of `// smartcatch:` comments that mean nothing.
pub fn find(text: &Text) -> (Vec<Skip>, Vec<usize>) {
    let (mut skips, mut stray) = (Vec::new(), Vec::new());
    if !text.content.contains("smartcatch") {
        return (skips, stray);
    }
    let mut finder = Finder {
        text,
        nodes: Vec::new(),
        comments: Vec::new(),
    };
    finder.visit(&text.top_level(), true, None);
    finder.nodes.sort_by_key(|node| node.header.start);
    for comment in &finder.comments {
        let line = text.line_of(comment.bytes.start);
        match finder.subject(comment).filter(|_| comment.is_skip) {
            Some(node) if skips.iter().any(|skip| skip.start == node.header.start) => {}
            Some(node) => skips.push(Skip {
                start: node.header.start,
                offset: text.attribute_offset(node.gap.clone(), node.follows_line_comment),
                macro_start: node.macro_start,
                line,
            }),
            None => stray.push(line),
        }
    }
    (skips, stray)
}

/// Whether `text` may have the `skip` attribute, under any `cfg` and by any path.
pub fn has_attribute(text: &Text) -> bool {
    let mut is_found = false;
    if text.content.contains("skip") {
        text.top_level().walk(&mut |level, index| {
            let is_imported = level.outer_attribute(index).map(Level::inside);
            is_found |= is_imported
                .is_some_and(|inner| inner.len() == 1 && inner.is_word(0, "skip"))
                || (level.is_word(index + 3, "skip")
                    && level.is_punct(index + 2, ':')
                    && level
                        .word(index)
                        .is_some_and(|word| word.contains("smartcatch")));
        });
    }
    is_found
}

/// Whether `comment` asks to skip. `None` if it is not addressed to us.
fn directive(comment: &str) -> Option<bool> {
    let body = comment
        .strip_prefix("//")
        .or_else(|| comment.strip_prefix("/*"))?;
    let request = body
        .trim_start()
        .strip_prefix("smartcatch")?
        .trim_start()
        .strip_prefix(':')?;
    // A reason may follow the word.
    let word = request
        .trim_start()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next();
    (!request.starts_with(':')).then_some(word == Some("skip"))
}

struct Finder<'a> {
    text: &'a Text,
    nodes: Vec<Node>,
    comments: Vec<Comment>,
}

impl Finder<'_> {
    /// A comment on its own line is about what follows. One after code is about the first
    /// thing that starts on that line, or else the thing that ends there.
    fn subject(&self, comment: &Comment) -> Option<&Node> {
        let content = &self.text.content;
        let is_inline = !content[comment.bytes.end..comment.next].contains('\n')
            && content[comment.bytes.clone()].starts_with("/*");
        let Some(code_end) = comment.code_end.filter(|_| !is_inline) else {
            return self
                .nodes
                .iter()
                .find(|node| node.header.contains(&comment.next));
        };
        let line_start = content[..code_end].rfind('\n').map_or(0, |index| index + 1);
        let starts_here = self
            .nodes
            .iter()
            .find(|node| node.header.start < code_end && node.header.end > line_start);
        starts_here.or_else(|| self.nodes.iter().find(|node| node.whole.end == code_end))
    }

    fn visit(&mut self, level: &Level, holds_nodes: bool, macro_start: Option<usize>) {
        for index in 0..=level.len() {
            self.read_comments(level.gap_before(index));
            let Some(group) = level.group(index) else {
                continue;
            };
            let start = level.bytes(index).start;
            if self.text.content[start..].starts_with('/') {
                continue; // A doc comment.
            }
            let is_macro = level.macro_name(index).is_some() || level.is_macro_rules(index);
            let inner = Level::inside(group);
            let is_block =
                group.delimiter() == Delimiter::Brace && !holds_fields(level, index, &inner);
            self.visit(
                &inner,
                is_block || level.is_punct(index.wrapping_sub(1), '$'),
                if is_macro { Some(start) } else { macro_start },
            );
        }
        if holds_nodes {
            self.read_nodes(level, macro_start);
        }
    }

    fn read_comments(&mut self, gap: Range<usize>) {
        for bytes in self.text.comments(gap.clone()) {
            if let Some(is_skip) = directive(&self.text.content[bytes.clone()]) {
                let follows_code =
                    gap.start > 0 && !self.text.content[gap.start..bytes.start].contains('\n');
                self.comments.push(Comment {
                    bytes,
                    is_skip,
                    next: gap.end,
                    code_end: follows_code.then_some(gap.start),
                });
            }
        }
    }

    fn read_nodes(&mut self, level: &Level, macro_start: Option<usize>) {
        let has_arms = (0..level.len())
            .any(|index| level.is_punct(index, '=') && level.is_punct(index + 1, '>'));
        let starts: Vec<usize> = (0..level.len())
            .filter(|&index| starts_node(level, index, has_arms))
            .collect();
        for (&start, &next) in starts
            .iter()
            .zip(starts.iter().skip(1).chain([&level.len()]))
        {
            let mut first = start;
            while level.outer_attribute(first).is_some() && first + 2 < next {
                first += 2;
            }
            self.nodes.push(Node {
                header: level.bytes(start).start..level.bytes(first).start + 1,
                whole: level.bytes(start).start..level.bytes(next - 1).end,
                gap: level.gap_before(start),
                follows_line_comment: level.follows_line_comment(start, &self.text.content),
                macro_start,
            });
        }
    }
}

/// Whether the braces at `index` belong to a struct, an enum, a pattern or a `use`.
fn holds_fields(outer: &Level, index: usize, inner: &Level) -> bool {
    let mut header = (0..index)
        .rev()
        .take_while(|&before| !outer.is_punct(before, ';') && outer.braces(before).is_none());
    let is_declaration = header.any(|before| {
        ["enum", "struct", "use"]
            .iter()
            .any(|word| outer.is_word(before, word))
            && !outer.is_punct(before + 1, '<')
    });
    let has_field = inner.word(0).is_some()
        && (inner.is_punct(1, ',') || (inner.is_punct(1, ':') && !inner.is_punct(2, ':')));
    is_declaration || has_field
}

fn starts_node(level: &Level, index: usize, has_arms: bool) -> bool {
    let previous = index.wrapping_sub(1);
    if level.inner_attribute(index).is_some() || level.is_punct(index, ';') {
        return false;
    }
    if level.braces(previous).is_some() {
        return match &level.trees[index] {
            TokenTree::Ident(word) => {
                word != "else" && word != "as" && word != "in" && !(has_arms && word == "if")
            }
            TokenTree::Punct(mark) => {
                "#$&*':".contains(mark.as_char()) && !level.is_punct(index + 1, mark.as_char())
            }
            TokenTree::Group(group) => group.delimiter() != Delimiter::Brace,
            TokenTree::Literal(_) => true,
        };
    }
    index == 0
        || level.is_punct(previous, ';')
        || (has_arms && level.is_punct(previous, ','))
        || level.inner_attribute(index.wrapping_sub(3)).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The first word of each skipped thing, and the stray lines.
    fn skipped(source: &str) -> (Vec<String>, Vec<usize>) {
        let text = Text::new(&source.replace('@', "// smartcatch: skip")).unwrap();
        let (skips, stray) = find(&text);
        let word = |skip: &Skip| {
            text.content[skip.start..]
                .split([' ', '(', '\n'])
                .next()
                .unwrap()
                .to_owned()
        };
        (skips.iter().map(word).collect(), stray)
    }

    #[test]
    fn a_comment_finds_its_subject() {
        for (source, subject) in [
            ("@\nfn f() {}", "fn"),
            ("#[inline]\n@\npub fn f() {}", "#[inline]"),
            ("fn f() { @\n a()?; }", "fn"),
            ("fn f() {\n a()?; @\n b()?; }", "a"),
            ("fn f() {\n a()\n.b()?; @\n c()?; }", "a"),
            ("fn f() { if a {} else {}\n@\nb()? }", "b"),
            ("fn f() { match a { Ok(_) => {}\n@\nErr(_) => {} } }", "Err"),
            (
                "fn f() { match a {\nOk(_) => b,\nErr(_) => { c() } @\n} }",
                "Err",
            ),
            ("fn f() { a(); /* smartcatch: skip */ b(); }", "b"),
        ] {
            assert_eq!(
                skipped(source),
                (vec![subject.to_owned()], vec![]),
                "{source}"
            );
        }
    }

    #[test]
    fn a_comment_with_no_subject_is_stray() {
        for source in [
            "fn f() { g(\n@\na) }",
            "fn f() { S {\n@\na: b()? } }",
            "fn f() {}\n@",
            "\n// smartcatch: skpi\nfn f() {}",
        ] {
            assert_eq!(skipped(source), (vec![], vec![2]), "{source}");
        }
    }

    #[test]
    fn strings_and_other_comments_are_not_directives() {
        for source in [
            "const A: &str = \"\n@\n\"; fn f() {}",
            "/*\n@\n*/ fn f() {}",
            "/@\nfn f() {}",
            "// smartcatch::skip\nfn f() {}",
        ] {
            assert_eq!(skipped(source), (vec![], vec![]), "{source}");
        }
    }

    proptest! {
        #[test]
        fn spacing_and_a_reason_do_not_matter(comment in "//[ \t]*smartcatch[ \t]*:[ \t]*skip([ :,(][^\r\n@]*)?\r?\n[ \n]*") {
            prop_assert_eq!(skipped(&format!("fn f() {{\n{comment}g()?; }}")), (vec!["g".to_owned()], vec![]));
        }

        #[test]
        fn any_comment_is_read_without_panic(comment in "(//|/\\*)?( |smartcatch|:|skip|.)*") {
            if directive(&comment) == Some(true) {
                prop_assert!(comment.contains("smartcatch") && comment.contains("skip"));
            }
        }
    }
}
