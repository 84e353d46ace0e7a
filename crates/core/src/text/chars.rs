//! Classes of characters that the scanners share.

use unicode_width::UnicodeWidthChar;

/// The length of the longest prefix whose bytes all pass `test`.
pub fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}

pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length of the ASCII identifier at the start of `bytes`, or 0.
pub fn identifier(bytes: &[u8]) -> usize {
    if bytes.first().is_some_and(u8::is_ascii_digit) { 0 } else { run(bytes, is_identifier_byte) }
}

/// Whether `c` is a Chinese or Japanese character or their punctuation, which are written without spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2e80}'..='\u{312f}' | '\u{3190}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'
        | '\u{ff01}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

/// Whether `c` would be read as part of an ASCII word beside it. Korean attaches particles to such words.
pub fn extends_word(c: char) -> bool {
    c == '_' || (c.is_alphanumeric() && !is_unspaced(c) && !matches!(c, '\u{ac00}'..='\u{d7af}'))
}

/// Whether `c` is a quotation mark of any kind. Which ones open and which close depends on the language.
pub fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '«' | '»' | '‹' | '›' | '‘'..='‟')
}

pub fn is_opening_bracket(c: char) -> bool {
    matches!(c, '(' | '[' | '（' | '「' | '『' | '【' | '《')
}

pub fn is_closing_bracket(c: char) -> bool {
    matches!(c, ')' | ']' | '）' | '」' | '』' | '】' | '》')
}

/// Whether `c` belongs to the layout wherever it stands. Escape does not, since a colour may be a word's.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\u{1b}') || matches!(c, '\u{2028}' | '\u{2029}')
}

pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || is_control(c)
}

/// Whether `c` is an accent, a joiner or the like, which stays with the character before it.
pub fn is_combining(c: char) -> bool {
    c.width() == Some(0)
}

/// The terminal column that is reached by writing `text` from `column`.
pub fn column_after(column: usize, text: &str) -> usize {
    text.chars().fold(column, |column, c| match c {
        '\n' | '\r' => 0,
        '\t' => column / 8 * 8 + 8,
        _ => column + c.width().unwrap_or(0),
    })
}

/// How wide `text` is in a terminal.
pub fn columns(text: &str) -> usize {
    column_after(0, text)
}
