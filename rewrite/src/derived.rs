//! Code that a derive has generated. Its sites are placed at the field or variant that they are about.
//!
//! The compiler puts most generated tokens at the `#[derive]`. But a statement about a field has some
//! token of that field, such as its name or its type, and that tells where the rest belong.

use crate::host::{Host, Position};
use crate::{hygiene, namesakes, shape};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::{Fields, Ident, Item};

/// The type that the derive was given. As a host, it has each token of a member at that member's name.
pub(crate) struct Subject<'a> {
    host: &'a dyn Host,
    pub(crate) name: String,
    /// The name of each field and variant.
    members: Vec<Span>,
    /// For each member of an enum, the variant that it is or is in.
    variants: Vec<usize>,
    /// The member that has a token at each place, unless a macro has given that place to several.
    owners: HashMap<Position, Option<usize>>,
    /// Where the `#[derive]` is.
    derive: Position,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(input: TokenStream, host: &'a dyn Host) -> Option<Self> {
        let (mut members, mut variants) = (Vec::new(), Vec::new());
        let named =
            |fields: &Fields| {
                let all = fields.iter();
                Vec::from_iter(all.filter_map(|field| {
                    Some((field.ident.as_ref()?.span(), field.to_token_stream()))
                }))
            };
        let name: Ident = match crate::syntax::parse_any_edition(input).ok()? {
            Item::Struct(item) => {
                members.extend(item.fields.iter().map(|field| {
                    let name = field.ident.as_ref().map(Ident::span);
                    let start = || spans(field.ty.to_token_stream())[0];
                    (name.unwrap_or_else(start), field.to_token_stream())
                }));
                item.ident
            }
            Item::Enum(item) => {
                for mut variant in item.variants {
                    let fields = named(&variant.fields);
                    if !fields.is_empty() {
                        variant.fields = Fields::Unit;
                    }
                    variants.extend(std::iter::repeat_n(members.len(), 1 + fields.len()));
                    members.push((variant.ident.span(), variant.to_token_stream()));
                    members.extend(fields);
                }
                item.ident
            }
            Item::Union(item) => item.ident,
            _ => return None,
        };
        let mut owners = HashMap::new();
        for (index, (_, tokens)) in members.iter().enumerate() {
            for (place, _) in host.locate_with_lines(&spans(tokens.clone())) {
                let owner = owners.entry(place).or_insert(Some(index));
                *owner = owner.filter(|&owner| owner == index);
            }
        }
        let derive = host.locate(Span::call_site());
        owners.remove(&derive);
        Some(Self {
            host,
            name: name.unraw().to_string(),
            members: members.into_iter().map(|(name, _)| name).collect(),
            variants,
            owners,
            derive,
        })
    }

    fn owner(&self, place: &Position) -> Option<usize> {
        *self.owners.get(place)?
    }

    /// Moves the generated tokens of each clause that has tokens of just one member to that member.
    /// They keep their hygiene, and a panic among them still names the `#[derive]`.
    pub(crate) fn place(&self, output: TokenStream) -> TokenStream {
        let places = self.host.locate_with_lines(&spans(output.clone()));
        let mut places = places.into_iter().map(|(place, _)| place);
        self.moved(self.read(output, &mut places), None, None)
    }

    fn read(&self, tokens: TokenStream, places: &mut dyn Iterator<Item = Position>) -> Vec<Token> {
        let read_one = |tree: TokenTree| {
            let place = places.next().unwrap_or_default();
            let inside = match &tree {
                TokenTree::Group(group) => self.read(group.stream(), places),
                _ => Vec::new(),
            };
            Token {
                tree,
                is_generated: place == self.derive,
                owner: self.owner(&place),
                inside,
            }
        };
        tokens.into_iter().map(read_one).collect()
    }

    /// `outer` is the member of the clause around `tokens`, and `variant` that of the code around it.
    fn moved(
        &self,
        tokens: Vec<Token>,
        outer: Option<usize>,
        variant: Option<usize>,
    ) -> TokenStream {
        let clauses = || tokens.chunk_by(|first, next| !first.ends_clause(next));
        let variants = Vec::from_iter(clauses().map(|clause| {
            let owners = owners(clause, &|_| true).into_iter();
            only(owners.filter_map(|owner| self.variants.get(owner).copied()))
        }));
        // Where clauses go through the variants, all of a clause is about its variant, blocks included.
        let is_choice = only(variants.iter().flatten().copied()).is_none();
        let mut members = Vec::with_capacity(tokens.len());
        for (clause, own) in clauses().zip(variants) {
            let variant = own.filter(|_| is_choice).or(variant);
            // A block has clauses of its own: a loop over all keys is not about the one field that it reads.
            let member = match owners(clause, &|group| !group.is_block()) {
                owners if owners.is_empty() => outer,
                owners => only(owners.into_iter()),
            };
            members.extend(clause.iter().map(|_| (member.or(variant), variant)));
        }
        let mut moved = Vec::with_capacity(tokens.len());
        for (token, (member, variant)) in tokens.into_iter().zip(members) {
            let inherited = member.filter(|_| !token.is_block());
            let mut tree = token.tree;
            // Rebuilding a macro's fragment or input would change what the macro sees.
            if let TokenTree::Group(group) = &mut tree
                && group.delimiter() != Delimiter::None
                && !shape::is_punct(moved.last(), '!')
            {
                let span = group.span();
                *group = Group::new(
                    group.delimiter(),
                    self.moved(token.inside, inherited, variant),
                );
                group.set_span(span);
            }
            if let Some(member) = member.filter(|_| token.is_generated) {
                tree.set_span(hygiene::located_at(tree.span(), self.members[member]));
            }
            moved.push(tree);
        }
        moved.into_iter().collect()
    }
}

impl Host for Subject<'_> {
    fn locate(&self, span: Span) -> Position {
        self.locate_with_lines(&[span]).remove(0).0
    }

    fn line_text(&self, span: Span, line: u32) -> Option<String> {
        self.host.line_text(span, line)
    }

    /// The span of a whole field starts at its documentation, which is not the line to show.
    fn locate_with_lines(&self, spans: &[Span]) -> Vec<(Position, Option<String>)> {
        let places = self.host.locate_with_lines(spans);
        let named = (places.iter().zip(spans))
            .map(|((place, _), &span)| self.owner(place).map_or(span, |owner| self.members[owner]));
        self.host.locate_with_lines(&Vec::from_iter(named))
    }
}

struct Token {
    tree: TokenTree,
    is_generated: bool,
    owner: Option<usize>,
    inside: Vec<Token>,
}

impl Token {
    fn is_block(&self) -> bool {
        matches!(&self.tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    }

    /// A clause is a statement, an arm, an argument or a field's value.
    fn ends_clause(&self, next: &Self) -> bool {
        let goes_on = shape::is_punct(Some(&next.tree), '?')
            || shape::is_punct(Some(&next.tree), '.')
            || shape::is_punct(Some(&next.tree), '=');
        shape::is_punct(Some(&self.tree), ';')
            || shape::is_punct(Some(&self.tree), ',')
            || self.is_block() && !goes_on
    }
}

/// The members that have tokens among `tokens`, or in the groups there that are `entered`.
fn owners(tokens: &[Token], entered: &dyn Fn(&Token) -> bool) -> Vec<usize> {
    let mut found = Vec::from_iter(tokens.iter().filter_map(|token| token.owner));
    for group in tokens.iter().filter(|token| entered(token)) {
        found.extend(owners(&group.inside, entered));
    }
    found
}

/// The one value that all have.
fn only(mut values: impl Iterator<Item = usize>) -> Option<usize> {
    values
        .next()
        .filter(|&first| values.all(|other| other == first))
}

pub(crate) fn mark_reexports(tokens: TokenStream) -> TokenStream {
    rename_owners(tokens, &|name| {
        let is_module = !name.contains(char::is_uppercase);
        is_module.then(|| format!("{}{name}", shape::REEXPORT))
    })
}

pub(crate) fn unmark_reexports(tokens: TokenStream) -> TokenStream {
    rename_owners(tokens, &|name| {
        name.strip_prefix(shape::REEXPORT).map(str::to_owned)
    })
}

fn rename_owners(tokens: TokenStream, rename: &dyn Fn(&str) -> Option<String>) -> TokenStream {
    let is_variant = |after: &[TokenTree]| {
        matches!(after, [_, _, TokenTree::Ident(name), ..]
            if after[..2].iter().all(|colon| shape::is_punct(Some(colon), ':'))
                && ["Ok", "Err", "Some", "None"].iter().any(|variant| name == variant))
    };
    namesakes::rename_before(tokens, &is_variant, rename)
}

/// Those of all tokens, each group's before its content.
fn spans(tokens: TokenStream) -> Vec<Span> {
    let mut found = Vec::new();
    for tree in tokens {
        found.push(tree.span());
        if let TokenTree::Group(group) = tree {
            found.extend(spans(group.stream()));
        }
    }
    found
}
