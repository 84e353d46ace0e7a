//! Directives that do not start with `%`: brace fields, `:name`, shell variables and Lisp's tildes.

use super::chars::{extends_word, identifier, is_identifier_byte, is_quote, is_unspaced, run};
use super::format::Fields;
use super::span::Kind;
use super::{dates, inline};

/// The longest field looked for, so that a text full of opening braces is still read in linear time.
const LONGEST: usize = 256;

/// The length and kind of the directive at the start of `text`.
pub fn field(text: &str, syntax: Fields) -> Option<(usize, Kind)> {
    let bytes = &text.as_bytes()[..text.len().min(LONGEST)];
    match (syntax, bytes) {
        (Fields::Braces, [b'{', b'{', ..] | [b'}', b'}', ..]) => Some((2, Kind::Symbol)),
        (Fields::Braces | Fields::Java, [b'{', ..]) => balanced(bytes).map(|len| (len, printed(&text[1..len - 1]))),
        (Fields::Java, [b'\'', b'{' | b'}', ..]) => {
            let quoted = run(&bytes[1..], |byte| byte != b'\'' && !byte.is_ascii_control());
            (bytes.get(1 + quoted) == Some(&b'\'')).then_some((quoted + 2, Kind::Symbol))
        }
        (_, [b'{', ..]) => {
            let len = balanced(bytes)?;
            let inside = &text[1..len - 1];
            (is_template(inside) || is_plain_field(inside)).then(|| (len, printed(inside)))
        }
        (Fields::Braces | Fields::Java, [b'$', b'{', ..]) => None,
        (_, [b'$', b'{', ..]) => {
            let len = 1 + balanced(&bytes[1..])?;
            (!bytes[..len].iter().any(|byte| b" %".contains(byte))).then_some((len, Kind::Text))
        }
        (_, [b'$', name @ ..]) => {
            let shortest = if syntax == Fields::Shell { 1 } else { 2 };
            Some(identifier(name)).filter(|&len| len >= shortest).map(|len| (1 + len, Kind::Text))
        }
        (Fields::Lisp, [b'~', rest @ ..]) => tilde(rest),
        _ => None,
    }
}

/// The length and kind of the `:name` at the start of `text`, which is how Laravel writes a field.
pub fn colon_field(text: &str) -> Option<(usize, Kind)> {
    let (name, after) = text[1..].split_at(identifier(&text.as_bytes()[1..]));
    // ":D" is a smile.
    let is_name = name.starts_with(char::is_alphabetic) && (name.len() > 1 || name.starts_with(char::is_lowercase));
    let kind = if names_a_count(name.as_bytes()) { Kind::Number } else { Kind::Text };
    (is_name && !after.starts_with(extends_word) && inline::role_name(text).is_none()).then_some((1 + name.len(), kind))
}

/// Whether a colon after `before` belongs to no word, as it does in "Note:this", "[IPv6]:port" and "METHOD[:LEVEL]".
pub fn may_precede_colon_field(before: &str) -> bool {
    const MOST_MARKS: usize = 6;
    let is_mark = |c: char| is_quote(c) || "([*_#$€£@~+¿¡".contains(c);
    let is_free = |c: char| c.is_whitespace() || is_unspaced(c) || c == '/' || c == '=';
    // French and Italian elide an article before a field: "l':attribute".
    let is_elision = before.strip_suffix(['\'', '’']).is_some_and(|word| word.ends_with(['l', 'L']));
    is_elision || before.chars().rev().take(MOST_MARKS).find(|&c| !is_mark(c)).is_none_or(is_free)
}

/// The length up to the brace that closes the one at the start.
fn balanced(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in bytes.iter().enumerate().take_while(|(_, byte)| !byte.is_ascii_control()) {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Whether the text inside a pair of braces makes a template's field, as in `{{ user.name }}`.
fn is_template(inside: &str) -> bool {
    inside.len() > 2 && inside.starts_with('{') && inside.ends_with('}') && !inside.contains('%')
}

/// Whether the text inside a pair of braces makes a field such as `{}`, `{0}`, `{a.b[1]!r:>8}` or `{0,number}`, and not
/// a synopsis such as `{on|off}`.
fn is_plain_field(inside: &str) -> bool {
    let (name, rest) =
        inside.split_at(run(inside.as_bytes(), |byte| is_identifier_byte(byte) || b".[]".contains(&byte)));
    let is_index = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
    match rest.as_bytes() {
        [] => !name.starts_with('.'),
        [b':', ..] if dates::is_pattern(&rest[1..]) => true,
        [b':', b' ', align, ..] => b"<>^".contains(align),
        [b':' | b'!', spec @ ..] => !spec.contains(&b' ') && !spec.starts_with(b"%s"),
        [b',', spec @ ..] => is_index && !spec.contains(&b' ') && !spec.contains(&b'%'),
        _ => false,
    }
}

fn printed(inside: &str) -> Kind {
    let spec = inside.split_once(':').map_or("", |(_, spec)| spec);
    let is_number =
        inside.contains(",number") || (!spec.starts_with('%') && spec.ends_with(|c| "deEfFgGnxX%,".contains(c)));
    if is_number || names_a_count(inside.as_bytes()) { Kind::Number } else { Kind::Text }
}

pub fn names_a_count(name: &[u8]) -> bool {
    matches!(name, b"n" | b"num" | b"number" | b"count" | b"total")
        || name.ends_with(b"_count")
        || name.starts_with(b"num_")
}

/// Whether `text` starts with Scheme's `~a` or `~s`, which are unmistakable if no word goes on from them.
pub fn is_lone_tilde(text: &str) -> bool {
    matches!(text.as_bytes(), [b'~', b'a' | b'A' | b's' | b'S', ..]) && !text[2..].starts_with(extends_word)
}

/// The length and kind of a Lisp directive such as `~a`, `~10,2f` or `~:@p`, given what follows its tilde.
fn tilde(bytes: &[u8]) -> Option<(usize, Kind)> {
    let mut at = 0;
    loop {
        match bytes.get(at)?.to_ascii_lowercase() {
            b'0'..=b'9' | b',' | b':' | b'@' | b'#' | b'v' | b'+' | b'-' => at += 1,
            b'\'' => at += 2,
            b'a' | b's' | b'c' | b'w' | b'y' => return Some((at + 2, Kind::Text)),
            b'd' | b'b' | b'o' | b'x' | b'r' | b'f' | b'e' | b'g' | b'$' => return Some((at + 2, Kind::Number)),
            other => return other.is_ascii_graphic().then_some((at + 2, Kind::Symbol)),
        }
    }
}
