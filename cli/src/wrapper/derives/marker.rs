// No module of the command: this text goes into a crate of derives, whatever its edition.

extern crate proc_macro;
extern crate std;
use self::proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};
use self::std::prelude::v1::*;

/// What `derive` generates for `input`, under the attribute if that type is traced.
pub fn mark(input: TokenStream, derive: impl FnOnce() -> TokenStream) -> TokenStream {
    let output = derive();
    let arguments = match arguments() {
        Some(arguments) => arguments,
        None => return output,
    };
    let arguments = then(&(arguments + ",__derived="), Delimiter::Brace, input);
    let attribute = then("::__smartcatch::smartcatch", Delimiter::Parenthesis, arguments);
    let mut marked = then("#", Delimiter::Bracket, attribute);
    marked.extend(then("mod derived", Delimiter::Brace, output));
    marked
}

/// The attribute's arguments, if the permit of the file has the line of the `#[derive]`.
fn arguments() -> Option<String> {
    let derive = Span::call_site();
    let mut path = derive.local_file()?.into_os_string();
    path.push(".__smartcatch");
    let permit = std::fs::read_to_string(path).ok()?;
    let (arguments, items) = permit.split_once('\0')?;
    let mut items = items.lines().filter_map(|lines| {
        let (first, last) = lines.split_once(' ')?;
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    });
    let line = derive.line();
    items.find(|lines| lines.contains(&line)).map(|_| arguments.to_owned())
}

fn then(start: &str, delimiter: Delimiter, inside: TokenStream) -> TokenStream {
    let mut tokens: TokenStream = start.parse().expect("the command wrote tokens");
    tokens.extend(Some(TokenTree::Group(Group::new(delimiter, inside))));
    tokens
}
