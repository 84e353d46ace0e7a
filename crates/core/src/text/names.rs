//! What translators copy unchanged: command-line options, addresses, paths, identifiers and keys.

use super::chars::{extends_word, identifier, is_identifier_byte, is_quote, is_unspaced, run};
use super::format::Format;

/// The length of the option whose first dash is at `at`.
pub fn option(text: &str, at: usize) -> Option<usize> {
    let before = &text[..at];
    let bytes = &text.as_bytes()[at..];
    // After a closing quote the dash is a hyphen: "»%s«-Datei".
    let unquoted = before.strip_suffix(is_quote).unwrap_or(before);
    let follows_option = unquoted.len() == before.len() && before.ends_with(['|', '/', ',']);
    let is_free = |c: char| c.is_whitespace() || "([{=:".contains(c) || is_unspaced(c);
    if !(follows_option || unquoted.chars().next_back().is_none_or(|c| is_free(c) || "|/".contains(c))) {
        return None;
    }
    let dashes = if bytes.starts_with(b"--") { 2 } else { 1 };
    let negation = [&b"[no-]"[..], b"(no-)"].into_iter().find(|prefix| bytes[dashes..].starts_with(prefix));
    let start = dashes + negation.map_or(0, |prefix| prefix.len());
    let mut end = start + run(&bytes[start..], |byte| is_identifier_byte(byte) || byte == b'-');
    end -= bytes[start..end].iter().rev().take_while(|&&byte| byte == b'-').count();
    let name = &bytes[start..end];
    let after = &text[at + end..];
    if bytes.starts_with(b"-?") {
        return Some(2);
    }
    if !name.first()?.is_ascii_alphanumeric() || after.starts_with(extends_word) {
        return None;
    }
    let is_option = match name {
        _ if dashes == 2 => true,
        [b'0'..=b'9', ..] => after.starts_with(", --"),
        [_] => true,
        // "-name" is an option and "-ausgabe" half a word, so a longer one needs another sign.
        _ if after.starts_with('-') => false,
        _ => {
            let is_set_off = unquoted.len() < before.len() || before.ends_with('[') || before.trim_end().is_empty();
            is_set_off || !name.iter().any(|byte| b"aeiouyAEIOUY".contains(byte))
        }
    };
    is_option.then_some(end)
}

/// The length of the address, path or identifier that starts at `at`, where no word is under way.
pub fn name(text: &str, at: usize, format: Format) -> Option<usize> {
    let before = &text[..at];
    let rest = &text[at..];
    // GNOME shows no credits while this message translates as itself.
    if at == 0 && text == "translator-credits" {
        return Some(text.len());
    }
    // Trying only at the start of a run of such characters keeps the scan linear.
    let starts_run = !before.bytes().next_back().is_some_and(is_path_byte);
    let len = starts_run
        .then(|| url(rest, format).or_else(|| address(before, rest)))
        .flatten()
        .or_else(|| code(before, rest))
        .or_else(|| key(before, rest))?;
    (!rest[len..].starts_with(extends_word)).then_some(len)
}

fn is_path_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || matches!(byte, b'.' | b'/' | b'-' | b'+' | b'@')
}

fn url(text: &str, format: Format) -> Option<usize> {
    let bytes = text.as_bytes();
    let scheme = run(bytes, |byte| byte.is_ascii_alphanumeric() || byte == b'+');
    let is_drive = scheme == 1 && bytes[1..].starts_with(b":\\");
    if !(is_drive || (scheme > 1 && bytes[scheme..].starts_with(b"://")) || text.starts_with("mailto:")) {
        return None;
    }
    let mut end = scheme;
    let mut depth = 0;
    // It stops before a directive, which must be a placeholder of its own.
    loop {
        match bytes[end..] {
            [byte, ..] if format.reserved().contains(&char::from(byte)) => break,
            [b'%', high, low, ..] if high.is_ascii_digit() && low.is_ascii_hexdigit() => {}
            [b'%', b'C'..=b'F', low, ..] if low.is_ascii_hexdigit() => {}
            [b'(', ..] => depth += 1,
            [b')', ..] if depth > 0 => depth -= 1,
            [b'\\', ..] if is_drive => {}
            [byte, ..] if is_path_byte(byte) || b":?#=&~,;!".contains(&byte) => {}
            _ => match text[end..].chars().next().filter(|&c| extends_word(c)) {
                Some(letter) => end += letter.len_utf8() - 1,
                None => break,
            },
        }
        end += 1;
    }
    Some(text[..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '(']).len())
}

/// The length of the e-mail address, path or dotted name such as `setup.cfg` at the start of `text`.
fn address(before: &str, text: &str) -> Option<usize> {
    let home = usize::from(text.starts_with("~/"));
    let word = text[..home + run(&text.as_bytes()[home..], is_path_byte)].trim_end_matches(['.', '-', '+', '@']);
    if !word.bytes().any(|byte| matches!(byte, b'.' | b'/')) || !word.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let last = word.rsplit(['/', '@']).next()?;
    // A slash after a bracket or a directive means "or" or "per": "<n>/day".
    let stands_free = before.chars().next_back().is_none_or(|c| !extends_word(c) && !")]>}".contains(c));
    let is_address = if word.starts_with('/') {
        stands_free && word.len() > 3 && word.contains(char::is_lowercase)
    } else if ["~/", "./", "../"].iter().any(|root| word.starts_with(root)) {
        true
    } else if word.contains('@') {
        last.contains('.')
    } else {
        // "yes/no/auto" and "1/2/3rd" are prose, and "data/cache/v2" is not.
        let is_coded =
            |part: &str| identifier(part.as_bytes()) > 0 && part.contains(|c: char| c.is_ascii_digit() || c == '_');
        is_dotted(last, stands_free)
            || word.matches('/').count() > 1 && (last.is_empty() || word.split('/').any(is_coded))
    };
    is_address.then_some(word.len())
}

/// Whether a word is a name like `setup.cfg` or `.profile`, and not "e.g", "3.5x" or two sentences that lack their
/// space.
fn is_dotted(word: &str, stands_free: bool) -> bool {
    let Some((stem, suffixes)) = word.split_once('.') else { return false };
    let is_suffix = |part: &str| part.starts_with(|c: char| c.is_ascii_lowercase());
    let is_stem = if stem.is_empty() { stands_free } else { stem.len() > 1 && identifier(stem.as_bytes()) > 0 };
    // In "setup.cfg-Datei" the name is a part of a compound.
    is_stem && suffixes.len() > 1 && !suffixes.contains('-') && suffixes.split('.').all(is_suffix)
}

/// The length of the `snake_case` or `call()` at the start of `text`.
fn code(before: &str, text: &str) -> Option<usize> {
    let (word, after) = text.split_at(identifier(text.as_bytes()));
    if !word.is_empty() && after.starts_with("()") {
        return Some(word.len() + 2);
    }
    (word.trim_matches('_').contains('_') && !is_metavariable(before, word, after)).then_some(word.len())
}

/// The length of a shortcut's last key, as in `Ctrl+S` or `Strg + F4`. The names of the other keys are translated.
fn key(before: &str, text: &str) -> Option<usize> {
    let modifier = before.strip_suffix(" + ").or_else(|| before.strip_suffix('+'))?;
    let modifier = &modifier[modifier.trim_end_matches(char::is_alphabetic).len()..];
    let len = match text.as_bytes() {
        [b'F', rest @ ..] => 1 + run(rest, |byte| byte.is_ascii_digit()),
        [b'A'..=b'Z' | b'0'..=b'9', ..] => 1,
        _ => return None,
    };
    let is_whole = !text[len..].starts_with(['.', ',', ':']) || !text[len + 1..].starts_with(extends_word);
    (modifier.len() > 2 && modifier.starts_with(char::is_uppercase) && is_whole).then_some(len)
}

/// Whether an identifier stands for an argument, and so is translated: `<old_name>`, `--home HOME_DIR`.
fn is_metavariable(before: &str, word: &str, after: &str) -> bool {
    if word.contains(|c: char| c.is_ascii_lowercase()) {
        // An identifier that nobody translates is not given a message to itself.
        return before.ends_with(['<', '[']) || (before.trim_end().is_empty() && after.trim_start().is_empty());
    }
    let follows_option = |before: &str| before.rsplit(' ').next().is_some_and(|word| word.starts_with('-'));
    before.ends_with(['<', '[', '=']) || before.strip_suffix(' ').is_some_and(follows_option)
}
