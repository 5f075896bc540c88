// edition: 2021
// A body whose temporaries must end before a guard draws no lint, however short it is.
#![forbid(unused, unreachable_code, redundant_semicolons)]
use smartcatch::smartcatch;
use std::fmt::Debug;

struct Parser;

fn text() -> String {
    "1".into()
}

#[smartcatch]
impl Parser {
    fn parse(&self, text: &str) -> Result<u8, u8> { text.parse().or(Err(0)) }

    fn declared(&self) -> Result<u8, u8> { Ok(self.parse(&text())?) }

    fn opaque(&self) -> impl Debug { Ok::<u8, u8>(self.parse(&text())?) }

    fn with_item(&self) -> Result<u8, u8> { const ONE: u8 = 1; Ok(self.parse(&text())? * ONE) }

    fn inner(&self) -> [Result<u8, u8>; 6] {
        let block = || { Ok(self.parse(&text())?) };
        let typed = || -> Result<u8, u8> { Ok(self.parse(&text())?) };
        let bare = || Ok(self.parse(&text())?);
        let diverging = || { return self.parse(&text()) };
        let labelled = || 'done: { break 'done self.parse(&text()) };
        let nested = || { (|| { Ok::<u8, u8>(self.parse(&text())?) })().and(self.parse(&text())) };
        let _future = async { Ok::<u8, u8>(self.parse(&text())?) };
        let _maker = async || { Ok::<u8, u8>(self.parse(&text())?) };
        let _nested = async { async { Ok::<u8, u8>(self.parse(&text())?) }.await.and(self.parse(&text())) };
        [block(), typed(), bare(), diverging(), labelled(), nested()]
    }
}

fn main() {
    assert_eq!((Parser.declared(), Parser.with_item()), (Ok(1), Ok(1)));
    assert_eq!(format!("{:?}", Parser.opaque()), "Ok(1)");
    assert_eq!(Parser.inner(), [Ok(1); 6]);
}
