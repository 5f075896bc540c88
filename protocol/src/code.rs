//! Site codes, and the hash that tells whether a source line has changed.

use std::fmt;
use std::str::FromStr;

/// Crockford's base 32, which has no I, L, O or U.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const DIGITS: u32 = 6;

/// A site's short name, such as `SC-7K2M9Q`. Users store these, so the derivation is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteCode(u32);

impl SiteCode {
    /// The code of a function's `ordinal`th site. `module` starts with the crate's name.
    pub fn new(module: &str, function: &str, ordinal: u32) -> Self {
        let path = module.bytes().chain(*b"::").chain(function.bytes());
        let hash = fnv1a(path.chain([0]).chain(ordinal.to_le_bytes()));
        Self((hash ^ (hash >> 32)) as u32 & ((1 << (5 * DIGITS)) - 1))
    }
}

impl fmt::Display for SiteCode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("SC-")?;
        (0..DIGITS).rev().try_for_each(|place| {
            let digit = ALPHABET[(self.0 >> (5 * place)) as usize % 32];
            fmt::Write::write_char(out, char::from(digit))
        })
    }
}

impl FromStr for SiteCode {
    type Err = String;

    /// Accepts either case, with or without the prefix, and reads O as 0 and I or L as 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut digits = text.to_ascii_uppercase().replace(['-', ' '], "");
        if digits.len() > DIGITS as usize && digits.starts_with("SC") {
            digits.drain(..2);
        }
        let digits = digits.replace('O', "0").replace(['I', 'L'], "1");
        let value = digits.bytes().try_fold(0u32, |value, digit| {
            let digit = ALPHABET.iter().position(|&known| known == digit)?;
            Some(value << 5 | digit as u32)
        });
        match value {
            Some(value) if digits.len() == DIGITS as usize => Ok(Self(value)),
            _ => Err(format!(
                "{text:?} is not a site code: expected `SC-` and six letters or digits, such as SC-7K2M9Q"
            )),
        }
    }
}

/// Hashes a source line without its white space or byte-order mark. Never 0.
pub fn line_hash(line: &str) -> u32 {
    let bytes = line.trim_start_matches('\u{feff}').bytes();
    fnv1a(bytes.filter(|byte| !byte.is_ascii_whitespace())) as u32 | 1
}

/// Hashes the name of a function or a method, to as many bits as a [`Row`](crate::Row) keeps.
pub fn name_hash(name: &str) -> u32 {
    fnv1a(name.bytes()) as u32 & 0xff_ffff
}

fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_read_back_in_either_case_and_with_look_alikes() {
        let code: SiteCode = "SC-7K2M10".parse().unwrap();
        assert_eq!(code.to_string(), "SC-7K2M10");
        for spelling in ["sc-7k2m10", "7K2MIO", "SC 7K2 Mlo"] {
            assert_eq!(spelling.parse(), Ok(code));
        }
    }

    #[test]
    fn malformed_codes_are_named() {
        for text in ["", "SC-7K2M1", "SC-7K2M100", "SC-7K2M1U", "SC-7K2Mé"] {
            assert!(text.parse::<SiteCode>().unwrap_err().contains(text));
        }
    }
}
