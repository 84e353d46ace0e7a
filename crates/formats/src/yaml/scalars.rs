//! The ways to write a string in YAML. Each gives way to double quotes if YAML 1.1 or 1.2 would read anything else.

/// Whether a character can be written only as an escape. YAML 1.1 takes Unicode's separators for line breaks.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// A text as it is written between double quotes.
pub(crate) fn escaped(text: &str) -> String {
    let mut written = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => written.extend(['\\', character]),
            '\n' => written += "\\n",
            '\t' => written += "\\t",
            _ if needs_escape(character) => written += &format!("\\u{:04X}", u32::from(character)),
            _ => written.push(character),
        }
    }
    written
}

pub(crate) fn double_quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

pub(crate) fn single_quoted(text: &str) -> String {
    if text.contains(needs_escape) { double_quoted(text) } else { format!("'{}'", text.replace('\'', "''")) }
}

/// A text without quotes, in a block collection.
pub(crate) fn plain(text: &str) -> String {
    let is_keyword = "y n yes no on off true false null".split(' ').any(|word| word.eq_ignore_ascii_case(text));
    let is_plain = text.starts_with(char::is_alphabetic)
        && !is_keyword
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(needs_escape);
    if is_plain { text.to_owned() } else { double_quoted(text) }
}

/// A text without quotes, between brackets or braces.
pub(crate) fn plain_in_flow(text: &str) -> String {
    if text.contains([',', '[', ']', '{', '}', ':', '?']) { double_quoted(text) } else { plain(text) }
}

/// A text as lines under `|`, each after `indent` spaces.
pub(crate) fn literal(text: &str, indent: usize) -> String {
    let (header, lines) = text.strip_suffix('\n').map_or(("|-", text), |lines| ("|", lines));
    if lines.is_empty() || lines.trim() != lines || lines.contains(|next| next != '\n' && needs_escape(next)) {
        return double_quoted(text);
    }
    let margin = " ".repeat(indent);
    let indented = lines.split('\n').flat_map(|line| ["\n", if line.is_empty() { "" } else { &margin }, line]);
    [header].into_iter().chain(indented).collect()
}
