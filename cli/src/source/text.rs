//! One source file as text and tokens.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use proc_macro2::{Group, TokenStream, TokenTree};

use super::level::Level;

const DEEPEST: usize = 2000;
const DEFAULT_RECURSION_LIMIT: usize = 128;

/// Text that replaces a range of bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self {
            range: offset..offset,
            text: text.into(),
        }
    }
}

pub struct StringLiteral {
    /// Between the quotes, with escapes left as they are.
    pub value: String,
    pub bytes: Range<usize>,
    /// It is the argument of `include_str!` or `include_bytes!`.
    pub is_included: bool,
}

pub struct Text {
    /// Without a byte-order mark.
    pub content: String,
    pub tokens: TokenStream,
    /// The length of the shebang line, less its line break.
    shebang: usize,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(&std::fs::read_to_string(path)?)
    }

    pub fn new(content: &str) -> Result<Self> {
        let content = content
            .strip_prefix('\u{feff}')
            .unwrap_or(content)
            .to_owned();
        let is_attribute = |rest: &str| {
            let mut rest = rest.trim_start();
            while let Some(length) = comment_length(rest) {
                rest = rest[length..].trim_start();
            }
            rest.starts_with('[')
        };
        let shebang = match content.strip_prefix("#!") {
            Some(rest) if !is_attribute(rest) => content.find('\n').unwrap_or(content.len()),
            _ => 0,
        };
        let tokens = lex(&(" ".repeat(shebang) + &content[shebang..]))?;
        Ok(Self {
            content,
            tokens,
            shebang,
        })
    }

    pub(super) fn top_level(&self) -> Level {
        Level::new(self.tokens.clone(), self.shebang..self.content.len())
    }

    /// The line that holds byte `offset`, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.content.as_bytes()[..offset]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
            + 1
    }

    /// Whether text that is inserted at `offset`, between tokens, would move code to other columns.
    pub(super) fn has_code_at(&self, offset: usize) -> bool {
        let rest = &self.content[offset..];
        !rest.starts_with("//") && rest.starts_with(|first: char| !first.is_whitespace())
    }

    /// Where to put an attribute for the token at `index`.
    pub(super) fn offset_before(&self, level: &Level, index: usize) -> usize {
        self.attribute_offset(
            level.gap_before(index),
            level.follows_line_comment(index, &self.content),
        )
    }

    /// Where to put an attribute for the token that follows `gap`.
    ///
    /// A line with no code is best, as compiler messages seldom show it. The end of the previous
    /// token's line moves no column either. Only as a last resort does it go before the token.
    pub(super) fn attribute_offset(&self, gap: Range<usize>, follows_line_comment: bool) -> usize {
        let text = &self.content[gap.clone()];
        let comments = self.comments(gap.clone());
        let first_line = (gap.start == 0).then_some(0);
        let breaks = text
            .match_indices('\n')
            .map(|(index, _)| gap.start + index + 1);
        let mut lines: Vec<usize> = first_line.into_iter().chain(breaks).collect();
        lines.pop(); // The token's own.
        lines.retain(|line| {
            !comments
                .iter()
                .any(|comment| comment.start < *line && *line < comment.end)
        });
        let follows_shebang = self.shebang > 0 && gap.start == self.shebang;
        match lines.last() {
            Some(&line) => line,
            None if text.contains('\n') && !follows_line_comment && !follows_shebang => gap.start,
            None => gap.end,
        }
    }

    /// The comments in the `gap` between two tokens.
    pub(super) fn comments(&self, gap: Range<usize>) -> Vec<Range<usize>> {
        let mut comments = Vec::new();
        let mut next = gap.start;
        while let Some(slash) = self.content[next..gap.end].find('/') {
            let start = next + slash;
            next = start + comment_length(&self.content[start..gap.end]).unwrap_or(1);
            comments.push(start..next);
        }
        comments
    }

    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.range.start);
        let mut edited = String::new();
        let mut copied = 0;
        for edit in edits {
            edited.push_str(&self.content[copied..edit.range.start]);
            edited.push_str(&edit.text);
            copied = edit.range.end;
        }
        edited + &self.content[copied..]
    }

    /// Every string literal, as it is spelled.
    pub fn strings(&self) -> Vec<StringLiteral> {
        let mut strings = Vec::new();
        let mut is_included = false;
        self.top_level().walk(&mut |level, index| {
            if let TokenTree::Literal(literal) = &level.trees[index]
                && let Some((_, rest)) = literal.to_string().split_once('"')
            {
                let value = rest.trim_end_matches('#').trim_end_matches('"').to_owned();
                strings.push(StringLiteral {
                    value,
                    bytes: level.bytes(index),
                    is_included,
                });
            }
            let callee = level.group(index).and_then(|_| level.macro_name(index));
            is_included = matches!(callee.as_deref(), Some("include_str" | "include_bytes"));
        });
        strings
    }

    /// Whether this crate root is `no_std`, always or under some condition.
    pub fn is_no_std(&self) -> bool {
        self.inner_attributes()
            .iter()
            .map(ToString::to_string)
            .any(|attribute| !attribute.starts_with("[doc") && attribute.contains("no_std"))
    }

    /// The edit that multiplies the recursion limit of this crate root by `factor`.
    pub fn deeper_recursion(&self, factor: usize) -> Edit {
        let mut edit = None;
        for attribute in self.inner_attributes() {
            Level::inside(&attribute).walk(&mut |level, index| {
                if level.is_word(index, "recursion_limit")
                    && let Some(Ok(limit)) = level.string(index + 2).map(|own| own.parse::<usize>())
                {
                    edit = Some(Edit {
                        range: level.bytes(index + 2),
                        text: format!("\"{}\"", limit.saturating_mul(factor)),
                    });
                }
            });
        }
        edit.unwrap_or_else(|| {
            let offset = self.offset_before(&self.top_level(), 0);
            let limit = DEFAULT_RECURSION_LIMIT * factor;
            Edit::insert(offset, format!("#![recursion_limit=\"{limit}\"]"))
        })
    }

    /// The brackets of each `#![..]` at the top of the file.
    pub(super) fn inner_attributes(&self) -> Vec<Group> {
        let level = self.top_level();
        (0..level.len())
            .step_by(3)
            .map_while(|index| level.inner_attribute(index).cloned())
            .collect()
    }
}

/// The length of the comment that `text` starts with.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let mut rest = text.strip_prefix("/*")?.as_bytes();
    let mut depth = 1;
    while depth > 0 {
        (depth, rest) = match rest {
            [b'/', b'*', rest @ ..] => (depth + 1, rest),
            [b'*', b'/', rest @ ..] => (depth - 1, rest),
            [_, rest @ ..] => (depth, rest),
            [] => return None,
        };
    }
    Some(text.len() - rest.len())
}

/// Splits `text` into tokens, and refuses nesting that would overflow the stack later.
pub fn lex(text: &str) -> Result<TokenStream> {
    let tokens: TokenStream = text.parse().map_err(|error: proc_macro2::LexError| {
        anyhow!(
            "an unbalanced bracket or a malformed token on line {}",
            error.span().start().line
        )
    })?;
    let mut open = vec![tokens.clone().into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
        ensure!(
            open.len() <= DEEPEST,
            "brackets are nested more than {DEEPEST} deep"
        );
    }
    Ok(tokens)
}
