//! A terminal's escape sequences (ECMA-48), whether the text has the character Escape or spells it, as in `\033[1m`.

use super::chars::run;
use super::span::Kind;

const ESCAPES: [&str; 9] = ["\u{1b}", "\\033", "\\33", "\\e", "\\E", "\\x1b", "\\x1B", "\\u001b", "\\u001B"];
/// The parameters that end a colour or a style. An empty one is zero.
const RESETS: [&str; 11] = ["", "10", "22", "23", "24", "25", "27", "28", "29", "39", "49"];

/// The length and kind of the sequences that `text` starts with. Those that touch are taken together, up to one that
/// begins a style after another has ended.
pub fn codes(text: &str) -> Option<(usize, Kind)> {
    let (mut len, mut kind) = code(text)?;
    while let Some((more, next)) = code(&text[len..]) {
        if (kind, next) == (Kind::ClosingTag, Kind::OpeningTag) {
            break;
        }
        len += more;
        kind = if next == Kind::Symbol { kind } else { next };
    }
    Some((len, kind))
}

fn after_escape(text: &str) -> Option<&str> {
    ESCAPES.iter().find_map(|escape| text.strip_prefix(escape))
}

fn code(text: &str) -> Option<(usize, Kind)> {
    let rest = after_escape(text)?;
    let is_spelled = text.starts_with('\\');
    let sequence = match rest.as_bytes() {
        [b'[', ..] => control_sequence(rest),
        [b']', ..] => command(rest),
        [b'(' | b')', b'0'..=b'~', ..] => Some((2, Kind::Symbol)),
        [b'7' | b'8' | b'=' | b'>' | b'c' | b'D' | b'E' | b'M', ..] if !is_spelled => Some((1, Kind::Symbol)),
        _ => None,
    };
    let (len, kind) = sequence.or((!is_spelled).then_some((0, Kind::Symbol)))?;
    Some((text.len() - rest.len() + len, kind))
}

/// `[1;31m` or `[2K`. A program may print the parameters itself, as in `[%dm` and `[{0}m`.
fn control_sequence(text: &str) -> Option<(usize, Kind)> {
    let bytes = text.as_bytes();
    let mut end = 1;
    loop {
        end += match bytes.get(end)? {
            b'0'..=b'?' => 1,
            b'%' => 2 + run(&bytes[end + 1..], |byte| byte.is_ascii_digit() || byte == b'$'),
            b'{' => 2 + run(&bytes[end + 1..], |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            b'@'..=b'~' => break,
            _ => return None,
        };
    }
    let is_reset = text[1..end].split(';').all(|parameter| RESETS.contains(&parameter.trim_start_matches('0')));
    let kind = match bytes[end] {
        b'm' if is_reset => Kind::ClosingTag,
        b'm' => Kind::OpeningTag,
        _ => Kind::Symbol,
    };
    Some((end + 1, kind))
}

/// An operating system command, up to its terminator. Number 8 begins a link, or ends one if it has no address.
fn command(text: &str) -> Option<(usize, Kind)> {
    let (body, rest) = text.split_at(text.find(|c: char| c.is_control() || c == '\\')?);
    let after_bell = ["\u{7}", "\\a", "\\007"].iter().find_map(|bell| rest.strip_prefix(bell));
    let after = after_bell.or_else(|| {
        let rest = after_escape(rest)?;
        rest.strip_prefix("\\\\").or_else(|| rest.strip_prefix('\\'))
    })?;
    let kind = match body {
        "]8;;" => Kind::ClosingTag,
        _ if body.starts_with("]8;") => Kind::OpeningTag,
        _ => Kind::Symbol,
    };
    Some((text.len() - after.len(), kind))
}
