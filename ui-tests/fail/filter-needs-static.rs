// The closure could keep the token for ever, so it may not be given one that borrows.
struct Token<'a>(&'a str);
type Kept = Token<'static>;

#[smartcatch::smartcatch(filter = |token: &Kept| token.0.is_empty())]
fn lex(text: &str) -> Result<u8, Token<'_>> {
    Err(Token(text))
}

fn main() {}
