use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use smartcatch_rewrite::Spans as _;
use syn::spanned::Spanned as _;

use super::tokens::Originals;
use super::wire::{self, CALL_SITE, MIXED_SITE, Part, Reply, Span, Token};
use super::{Compiler, spans};

/// `f($crate, r#fn) «1»`, numbered from 2. The last group is invisible.
fn request() -> Vec<Token> {
    let ident = |number, text: &str| Token::Ident(Span::of(number), text.to_owned());
    let comma = Token::Punct(Span::of(5), ',', false);
    let one = Token::Literal(Span::of(8), "1".to_owned());
    vec![
        ident(2, "f"),
        Token::Group(
            Span::of(3),
            '(',
            vec![ident(4, "$crate"), comma, ident(6, "r#fn")],
        ),
        Token::Group(Span::of(7), ' ', vec![one]),
    ]
}

fn relayed(edit: impl FnOnce(Vec<TokenTree>) -> TokenStream) -> Vec<Token> {
    let request = request();
    let mut originals = Originals::default();
    spans::forget();
    let trees = originals.read(&request).into_iter().collect();
    originals.write(edit(trees))
}

fn group(tree: &TokenTree) -> &Group {
    match tree {
        TokenTree::Group(group) => group,
        other => panic!("{other} is no group"),
    }
}

#[test]
fn unchanged_tokens_go_back_as_numbers() {
    assert_eq!(relayed(TokenStream::from_iter), [2, 3, 7].map(Token::Kept));
}

#[test]
fn a_changed_group_is_spelled_out() {
    let tokens = relayed(|trees| {
        let old = group(&trees[2]);
        assert_eq!(old.delimiter(), Delimiter::None);
        let mut stream = old.stream();
        stream.extend("u8".parse::<TokenStream>());
        let mut new = Group::new(old.delimiter(), stream);
        new.set_span(old.span());
        TokenTree::from(new).into()
    });
    let generated = Token::Ident(Span::of(CALL_SITE), "u8".to_owned());
    assert_eq!(
        tokens,
        [Token::Group(
            Span::of(7),
            ' ',
            vec![Token::Kept(8), generated]
        )]
    );
}

#[test]
fn a_token_can_take_its_hygiene_and_its_place_from_two_others() {
    let tokens = relayed(|trees| {
        let arguments = group(&trees[1]);
        let mut root = arguments.stream().into_iter().next().unwrap();
        root.set_span(Compiler.located_at(root.span(), arguments.span_close()));
        let mut name = trees[0].clone();
        name.set_span(Compiler.located_at(Compiler.mixed_site(), name.span()));
        TokenStream::from_iter([root, name])
    });
    let span = |hygiene, place, part| Span {
        hygiene,
        place,
        part,
    };
    let expected = [
        Token::Ident(span(4, 3, Part::Close), "$crate".to_owned()),
        Token::Ident(span(MIXED_SITE, 2, Part::Whole), "f".to_owned()),
    ];
    assert_eq!(tokens, expected);
}

#[test]
fn dollar_crate_keeps_its_spelling_in_a_generated_string() {
    let tokens = relayed(|trees| {
        let root = group(&trees[1]).stream().into_iter().next().unwrap();
        TokenTree::from(Literal::string(&format!("<{root}::A>::f"))).into()
    });
    let name = r#""<$crate::A>::f""#.to_owned();
    assert_eq!(tokens, [Token::Literal(Span::of(CALL_SITE), name)]);
}

#[test]
fn the_span_of_several_tokens_is_that_of_the_first() {
    relayed(|trees| {
        let backwards = TokenStream::from_iter(trees.into_iter().rev());
        assert_eq!(spans::meaning(backwards.span()), Span::of(7));
        backwards
    });
}

#[test]
fn a_message_arrives_whole_or_not_at_all() {
    let reply = Reply::Expanded(request());
    let mut bytes = Vec::new();
    wire::send(&mut bytes, &reply).unwrap();
    assert_eq!(
        wire::receive::<Reply>(&mut bytes.as_slice()).unwrap(),
        reply
    );
    for len in 0..bytes.len() {
        assert!(wire::receive::<Reply>(&mut &bytes[..len]).is_err());
    }
}

#[test]
fn a_panic_becomes_a_reply() {
    let literal = Token::Literal(Span::of(2), "0x".to_owned());
    let reply = super::reply(&("skip".to_owned(), (Vec::new(), vec![literal])));
    assert_eq!(
        reply,
        Reply::Failed("it does not know the literal 0x".to_owned())
    );
}
