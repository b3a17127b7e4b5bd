//! The kinds of character in the number stream.

pub const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

pub fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub fn is_separator(character: char) -> bool {
    // U+FEFF is the byte-order mark of a second file, after `cat`.
    character.is_whitespace()
        || matches!(character, ',' | ';' | '[' | ']' | '\u{FEFF}')
        || QUOTES.contains(&character)
}

pub fn is_binary(character: char) -> bool {
    character.is_control() && !character.is_whitespace()
}

pub fn is_letter(character: char) -> bool {
    // An accented letter from an 8-bit encoding arrives as the replacement character.
    character.is_alphabetic() || character == char::REPLACEMENT_CHARACTER
}
