//! The tokens between one pair of brackets, with look-ups that are safe at any index.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

pub struct Level {
    pub trees: Vec<TokenTree>,
    /// The bytes between the brackets.
    pub bounds: Range<usize>,
}

impl Level {
    pub fn new(tokens: TokenStream, bounds: Range<usize>) -> Self {
        Self {
            trees: tokens.into_iter().collect(),
            bounds,
        }
    }

    pub fn inside(group: &Group) -> Self {
        let whole = group.span().byte_range();
        Self::new(group.stream(), whole.start + 1..whole.end.saturating_sub(1))
    }

    pub fn len(&self) -> usize {
        self.trees.len()
    }

    pub fn bytes(&self, index: usize) -> Range<usize> {
        self.trees[index].span().byte_range()
    }

    /// The white space and comments before the token at `index`, or before the closing bracket.
    pub fn gap_before(&self, index: usize) -> Range<usize> {
        let start = index
            .checked_sub(1)
            .map_or(self.bounds.start, |previous| self.bytes(previous).end);
        let end = if index < self.len() {
            self.bytes(index).start
        } else {
            self.bounds.end
        };
        // The tokens of a doc comment all span the whole of it.
        start.min(end)..end
    }

    pub fn word(&self, index: usize) -> Option<String> {
        match self.trees.get(index) {
            Some(TokenTree::Ident(ident)) => Some(ident.to_string()),
            _ => None,
        }
    }

    pub fn is_word(&self, index: usize, word: &str) -> bool {
        matches!(self.trees.get(index), Some(TokenTree::Ident(ident)) if ident == word)
    }

    pub fn is_punct(&self, index: usize, mark: char) -> bool {
        matches!(self.trees.get(index), Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
    }

    pub fn group(&self, index: usize) -> Option<&Group> {
        match self.trees.get(index) {
            Some(TokenTree::Group(group)) => Some(group),
            _ => None,
        }
    }

    pub fn delimited(&self, index: usize, delimiter: Delimiter) -> Option<&Group> {
        self.group(index)
            .filter(|group| group.delimiter() == delimiter)
    }

    pub fn braces(&self, index: usize) -> Option<&Group> {
        self.delimited(index, Delimiter::Brace)
    }

    pub fn string(&self, index: usize) -> Option<String> {
        let literal = self
            .trees
            .get(index)
            .filter(|tree| matches!(tree, TokenTree::Literal(_)))?;
        syn::parse2::<syn::LitStr>(literal.clone().into())
            .ok()
            .map(|literal| literal.value())
    }

    /// The brackets of the `#[..]` that starts at `index`.
    pub fn outer_attribute(&self, index: usize) -> Option<&Group> {
        self.delimited(index.wrapping_add(1), Delimiter::Bracket)
            .filter(|_| self.is_punct(index, '#'))
    }

    /// The brackets of the `#![..]` that starts at `index`.
    pub fn inner_attribute(&self, index: usize) -> Option<&Group> {
        let is_inner = self.is_punct(index, '#') && self.is_punct(index + 1, '!');
        self.delimited(index.wrapping_add(2), Delimiter::Bracket)
            .filter(|_| is_inner)
    }

    /// Whether the token before `index` is a `///` or `//!` comment.
    pub fn follows_line_comment(&self, index: usize, content: &str) -> bool {
        index > 0 && content[self.bytes(index - 1)].starts_with("//")
    }

    /// The name of the macro whose arguments are the group at `index`. A macro that is itself
    /// a metavariable has the name `$`.
    pub fn macro_name(&self, index: usize) -> Option<String> {
        let back = |distance: usize| index.wrapping_sub(distance);
        let name = self.word(back(2)).filter(|_| self.is_punct(back(1), '!'))?;
        // After these, `!` is a negation or the never type.
        let keywords = [
            "break", "const", "for", "if", "in", "match", "mut", "return", "while",
        ];
        (!keywords.contains(&name.as_str())).then(|| {
            if self.is_punct(back(3), '$') {
                "$".to_owned()
            } else {
                name
            }
        })
    }

    /// Whether the group at `index` holds the rules of a `macro_rules!`.
    pub fn is_macro_rules(&self, index: usize) -> bool {
        let bang = index.wrapping_sub(if self.is_punct(index.wrapping_sub(2), '$') {
            3
        } else {
            2
        });
        self.is_punct(bang, '!') && self.is_word(bang.wrapping_sub(1), "macro_rules")
    }

    /// Calls `visit` for each token here and in every group below.
    pub fn walk(&self, visit: &mut impl FnMut(&Self, usize)) {
        for index in 0..self.len() {
            visit(self, index);
            if let Some(group) = self.group(index) {
                Self::inside(group).walk(visit);
            }
        }
    }
}
