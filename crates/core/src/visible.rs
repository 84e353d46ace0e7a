//! Makes text safe to show on a terminal, which would obey the control characters in it.

use std::borrow::Cow;
use std::fmt::Write;

/// The text with each control character but tabs and line ends spelled out, as `\u001b`.
///
/// JSON spells them in the same way, so a JSON text still means what it did.
pub fn visible(text: &str) -> Cow<'_, str> {
    let is_obeyed = |&(at, character): &(usize, char)| {
        character.is_control() && !matches!(character, '\t' | '\n') && !text[at..].starts_with("\r\n")
    };
    let mut shown = String::new();
    let mut done = 0;
    for (at, character) in text.char_indices().filter(is_obeyed) {
        _ = write!(shown, "{}\\u{:04x}", &text[done..at], u32::from(character));
        done = at + character.len_utf8();
    }
    if done == 0 { text.into() } else { (shown + &text[done..]).into() }
}

#[test]
fn controls_are_spelled_out_and_layout_stays() {
    assert_eq!(visible("\u{1b}[2Jä\u{9b}\u{7}\r\u{7f}!"), r"\u001b[2Jä\u009b\u0007\u000d\u007f!");
    assert_eq!(visible("a\tb\r\n水\n"), "a\tb\r\n水\n");
}
