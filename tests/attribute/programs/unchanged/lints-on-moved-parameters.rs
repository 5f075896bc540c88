// edition: 2021
// A parameter that moves to a variable draws the lints that it drew before, and no others.
#![forbid(unused_braces, unused_parens, unreachable_code, redundant_semicolons, let_underscore_drop)]
use smartcatch::smartcatch;

type Parsed = Result<u8, std::num::ParseIntError>;

#[smartcatch]
mod marked {
    use super::Parsed;

    #[expect(unused_variables)]
    pub fn unused(text: String) -> Parsed { "1".trim().parse() }

    #[expect(unused_mut)]
    pub fn never_changed(mut text: String) -> Parsed { text.trim().parse() }

    #[expect(non_snake_case)]
    pub fn camel(someText: String) -> Parsed { someText.trim().parse() }

    pub fn own_attribute(#[expect(unused_variables)] text: String, _other: String) -> Parsed { "1".parse() }

    pub fn inner_attribute(text: String) -> Parsed {
        #![expect(unused_variables)]
        "1".parse()
    }

    #[forbid(unused_variables, unused_mut, unused_assignments)]
    pub fn quiet(mut text: String, _idle: String, captured: String) -> Parsed {
        text.push('1');
        format!("{text}{captured}").parse()
    }

    pub fn diverges(text: String) -> Parsed {
        return text.parse();
    }

    pub fn hidden_by_item(text: String, _text: String) -> Parsed {
        fn _text() -> &'static str { "" }
        macro_rules! trimmed { () => { text.trim() }; }
        (trimmed!().to_owned() + _text()).parse()
    }

    #[deny(unsafe_op_in_unsafe_fn)]
    pub unsafe fn read(at: std::ptr::NonNull<&str>) -> Parsed { unsafe { at.as_ref() }.parse() }

    #[expect(improper_ctypes_definitions)]
    pub extern "C" fn foreign(text: String) -> Parsed { text.parse() }

    pub fn configured(#[cfg(any())] text: u8, text: String) -> Parsed {
        #[cfg(any())]
        { Ok(text) }
        #[cfg(all())]
        { text.trim().parse() }
    }
}

macro_rules! namesakes {
    ($outer:ident) => {
        #[smartcatch]
        fn one_owned(text: String, $outer: &str) -> Parsed { format!("{}{}", text.trim(), $outer).parse() }
        #[smartcatch]
        fn both_owned(text: String, $outer: String) -> Parsed { format!("{}{}", text.trim(), $outer.trim()).parse() }
    };
}
namesakes!(text);

fn main() {
    use marked::*;
    let (one, none) = (|| String::from("1"), String::new);
    let all = [
        unused(none()), never_changed(one()), camel(one()), own_attribute(none(), none()), inner_attribute(none()),
        quiet(none(), none(), none()), diverges(one()), hidden_by_item(one(), one()), foreign(one()), configured(one()),
        unsafe { read((&"1").into()) },
    ];
    assert!(all.iter().all(|parsed| *parsed == Ok(1)));
    assert_eq!((one_owned(one(), "2"), both_owned(one(), "2".into())), (Ok(12), Ok(12)));
}
