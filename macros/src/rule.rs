//! The first stop of a `macro_rules!` body that `cargo smartcatch` has prepared.

use proc_macro::TokenStream;

/// The command compiles a crate with this option if the crate knows `__smartcatch_here!`.
const TRACES_RULES: &str = "--cfg=__smartcatch_rules";

/// `input` is `$crate`, and then what is to be passed on. An exported macro may be used in any crate.
pub(crate) fn pass_on(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let home = TokenStream::from_iter(input.next());
    let code = |text: &str| text.parse::<TokenStream>().expect("it is valid");
    let mut call = match std::env::args_os().any(|argument| argument == TRACES_RULES) {
        true => code("__smartcatch_here!"),
        false => TokenStream::from_iter([home, code("::__smartcatch_rules::plain!")]),
    };
    let input = proc_macro::Group::new(proc_macro::Delimiter::Brace, input.collect());
    call.extend([proc_macro::TokenTree::from(input)]);
    call
}
