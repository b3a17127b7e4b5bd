//! Reads one token as a whole number, exactly: no floating point is involved.

use super::characters::is_binary;

pub const MAX_TOKEN_BYTES: usize = 64;

/// Why a token is refused, and the way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("is negative; use whole numbers from 0 to 2^64-1")]
    Negative,
    #[error("is a fraction; use whole numbers, as in int(rand(2**31))")]
    Fraction,
    #[error("is too large; the largest number is 18446744073709551615")]
    TooLarge,
    #[error("is not a number; remove it, or start a comment with #")]
    Word,
    #[error("is a spreadsheet's error value; fix that cell, or delete its row")]
    ErrorValue,
    #[error("is binary data; give the numbers as text, in UTF-8 or in UTF-16 with a BOM")]
    Binary,
    #[error("is longer than 64 bytes; put a space or a line end between numbers")]
    TooLong,
    #[error(
        "is ambiguous; for one number leave out the thousands commas, \
         for several put a space after each comma"
    )]
    Commas,
    #[error(
        "is ambiguous; for one number leave out the no-break spaces, for several use plain ones"
    )]
    NoBreakSpaces,
}

/// What spreadsheets write in a cell that has no value, in English and in some other languages.
const ERROR_VALUES: &str = "\
    #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #BUSY! \
    #CONNECT! #UNKNOWN! #PYTHON! #GETTING_DATA #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? \
    #NOMBRE! #NUL! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM! #VALOR! #VALORE! #RIF! #NOME? \
    #NÚM! #N/B #DEEL/0! #WAARDE! #VERW! #NAAM? #GETAL! #Н/Д #ДЕЛ/0! #ЗНАЧ! #ССЫЛКА! #ИМЯ? #ЧИСЛО!";

/// Any other word after `#` starts a comment.
pub fn is_error_value(word: &str) -> bool {
    ERROR_VALUES.split(' ').any(|value| value == word)
}

/// Whether a number's digits stop short of its units, as in `4.13812e+09`. `1e3` is just round.
pub fn is_rounded(token: &str) -> bool {
    let Some((mantissa, exponent)) = token.split_once(['e', 'E']) else { return false };
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let missing = exponent.parse().unwrap_or(0usize).saturating_sub(decimals);
    parse(token) != Ok(0) && missing >= if decimals > 0 { 1 } else { 6 }
}

/// Accepts `7`, `+7`, `007`, `7.0`, `0.7e1` and the like.
pub fn parse(token: &str) -> Result<u64, Flaw> {
    if token.contains(is_binary) {
        return Err(Flaw::Binary);
    }
    if token.len() > MAX_TOKEN_BYTES {
        return Err(Flaw::TooLong);
    }
    let (negative, unsigned) = split_sign(token);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (digits, (shrinks, exponent)) = ([whole, fraction].concat(), split_sign(exponent));
    if !is_digits(&digits) || !is_digits(exponent) {
        return Err(Flaw::Word);
    }
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0);
    }
    if negative {
        return Err(Flaw::Negative);
    }
    let exponent = i64::from(exponent.parse().unwrap_or(u16::MAX));
    let zeros = if shrinks { -exponent } else { exponent } + whole.len() as i64;
    let zeros = u32::try_from(zeros - significant.len() as i64).map_err(|_| Flaw::Fraction)?;
    let value = significant.parse::<u64>().ok();
    value.and_then(|value| value.checked_mul(10u64.checked_pow(zeros)?)).ok_or(Flaw::TooLarge)
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
