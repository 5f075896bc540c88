//! Puts attributes among tokens where the text has no room for them. `cargo smartcatch` writes the calls.

use proc_macro::{Group, Span, TokenStream, TokenTree};
use std::collections::VecDeque;

/// `input` is items, and then `[(first tokens) 0 (attributes) 57 (attributes) ..]`. The call stands
/// where those first tokens stood. Each number counts the token trees before its attributes.
pub(crate) fn place(input: TokenStream) -> TokenStream {
    let mut items = Vec::from_iter(input);
    let mut recipe = content(items.pop()).into_iter();
    let first = moved(content(recipe.next()), Span::call_site());
    let mut pending = VecDeque::new();
    while let Some(number) = recipe.next() {
        let number = number.to_string().parse().expect("it is a number");
        pending.push_back((number, content(recipe.next())));
    }
    let mut placer = Placer { passed: 0, pending };
    placer.fill(first.into_iter().chain(items))
}

struct Placer {
    /// The token trees so far, each group before its content.
    passed: usize,
    pending: VecDeque<(usize, TokenStream)>,
}

impl Placer {
    fn fill(&mut self, trees: impl Iterator<Item = TokenTree>) -> TokenStream {
        let mut filled = Vec::new();
        for mut tree in trees {
            while let Some((_, attributes)) = self.take_due() {
                filled.extend(moved(attributes, tree.span()));
            }
            self.passed += 1;
            let before = self.pending.len();
            if let (TokenTree::Group(group), 1..) = (&tree, before) {
                let inside = self.fill(group.stream().into_iter());
                // A new group would lose the spans of its brackets.
                if self.pending.len() < before {
                    tree = regrouped(group, inside);
                }
            }
            filled.push(tree);
        }
        filled.into_iter().collect()
    }

    fn take_due(&mut self) -> Option<(usize, TokenStream)> {
        let is_due = self.pending.front()?.0 == self.passed;
        is_due.then(|| self.pending.pop_front())?
    }
}

/// `tokens`, all at the start of `place`.
fn moved(tokens: TokenStream, place: Span) -> TokenStream {
    let move_one = |mut tree: TokenTree| {
        if let TokenTree::Group(group) = &tree {
            tree = regrouped(group, moved(group.stream(), place));
        }
        tree.set_span(tree.span().located_at(place.start()));
        tree
    };
    tokens.into_iter().map(move_one).collect()
}

fn regrouped(group: &Group, inside: TokenStream) -> TokenTree {
    let mut new = Group::new(group.delimiter(), inside);
    new.set_span(group.span());
    new.into()
}

fn content(tree: Option<TokenTree>) -> TokenStream {
    match tree {
        Some(TokenTree::Group(group)) => group.stream(),
        _ => panic!("only `cargo smartcatch` calls this macro"),
    }
}
