// Parentheses that the syntax needs draw no warning once a hook is inside them.
use smartcatch::smartcatch;

struct Reader {
    byte: u8,
}
impl Reader {
    fn read(&self) -> Result<u8, ()> {
        Ok(self.byte)
    }
}

unsafe fn raw() -> Result<u8, ()> {
    Ok(1)
}

#[smartcatch]
fn main() {
    let Ok(byte) = (unsafe { raw() }) else { panic!() };
    let Ok(byte) = (if byte == 1 { Ok(2) } else { Err(()) }) else { panic!() };
    let mut sum = 0;
    if (Reader { byte }.read().is_ok()) {
        sum += 1;
    }
    if let Ok(read) = (Reader { byte }.read()) {
        sum += read;
    }
    match (Reader { byte }.read()) {
        Ok(read) => sum += read,
        Err(()) => panic!(),
    }
    if (Reader { byte }.read().unwrap() == Reader { byte }.byte) {
        sum += 1;
    }
    assert_eq!(sum, 6);
}
