// A macro of the item's own may have a known name, and yet quote, jump or borrow.
use smartcatch::smartcatch;

fn half(n: u8) -> Result<u8, String> {
    if n.is_multiple_of(2) { Ok(n / 2) } else { Err("odd".into()) }
}

#[smartcatch]
fn quoting() -> Result<(), String> {
    macro_rules! assert_eq {
        ($a:expr, $b:expr) => { if $a != $b { return Err(stringify!($a).into()) } };
    }
    assert_eq!(half(2).unwrap(), 0);
    Ok(())
}

#[smartcatch]
fn jumping() -> Result<u8, String> {
    macro_rules! tri {
        ($e:expr) => { match $e { Ok(n) => n, Err(_) => continue } };
    }
    for n in 3..9 {
        return half(tri!(half(n)));
    }
    Ok(0)
}

#[smartcatch]
fn borrowing(stored: &(Result<String, String>,)) -> Result<usize, String> {
    macro_rules! r#try {
        ($e:expr) => { match $e { Ok(ref text) => text, Err(ref e) => return Err(e.clone()) } };
    }
    Ok(r#try!(stored.0).len())
}

fn main() {
    assert_eq!(quoting().unwrap_err(), "half(2).unwrap()");
    assert_eq!(jumping(), Ok(1));
    assert_eq!(borrowing(&(Ok("ab".into()),)), Ok(2));
}
