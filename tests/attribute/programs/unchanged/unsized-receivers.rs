// edition: 2021
// A field that is the receiver of a call need not have a size.
use smartcatch::smartcatch;
use std::fmt::{self, Write};

struct Last<T: ?Sized>(T);

#[smartcatch]
impl<W: Write + ?Sized> Last<W> {
    fn put(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(text)
    }
}

#[smartcatch]
impl Last<[u8]> {
    fn find(&self, byte: u8) -> Result<usize, usize> {
        self.0.binary_search(&byte)
    }
}

fn main() {
    let mut text = Last(String::new());
    (&mut text as &mut Last<dyn Write>).put("a").unwrap();
    assert_eq!(text.0, "a");
    assert_eq!((&Last([1u8, 3]) as &Last<[u8]>).find(2), Err(1));
}
