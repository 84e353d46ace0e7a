//! The inline syntax of Markdown and reStructuredText. A string does not say which it is in, if either, so only what is
//! complete counts: a mark with no partner is text.

use std::ops::Range;
use std::sync::LazyLock;

use super::chars::{extends_word, identifier, is_identifier_byte, is_quote, run};
use super::span::{Kind, Placeholder};
use crate::Profile;

/// Sphinx's roles whose text is a part of the sentence, and refers to nothing. A `guilabel` must match its program.
const PROSE_ROLES: [&str; 2] = ["dfn", "strong"];
/// The roles whose title, in `title <target>`, is in words even if it is only one.
const TITLED_ROLES: [&str; 6] = ["any", "doc", "download", "numref", "ref", "term"];
/// Brackets are followed only so deep, which keeps the scan linear.
const DEEPEST: usize = 3;

static STRESSED_WORDS: LazyLock<Vec<&str>> =
    LazyLock::new(|| Profile::in_any_language(|profile| &profile.stressed_words));

/// The inline syntax that a text starts with.
pub enum Inline {
    /// A span of so many bytes that stays as it is.
    Whole(usize, Kind),
    /// Words to translate, between two marks.
    Pair { inside: Range<usize>, len: usize },
}

fn name(len: usize) -> Inline {
    Inline::Whole(len, Kind::Name)
}

/// Reads a mark that a backslash has made text.
pub fn escape(text: &str) -> Option<Inline> {
    text.strip_prefix('\\')?.starts_with(['*', '_', '`', '[', ']', '|', '#']).then_some(Inline::Whole(2, Kind::Symbol))
}

/// Reads `<https://example.org>` or `<name@example.org>`.
pub fn autolink(text: &str) -> Option<Inline> {
    let len = run(&text.as_bytes()[1..], |byte| byte.is_ascii_graphic() && !b"<>".contains(&byte));
    let address = &text[1..1 + len];
    let is_address = address.contains("://") || address.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    (is_address && text[1 + len..].starts_with('>')).then_some(name(len + 2))
}

/// What lies between the run of backticks that `text` starts with and the next run that is as long.
fn between_backticks(text: &str) -> Option<Range<usize>> {
    let backticks = |at: usize| run(&text.as_bytes()[at..], |byte| byte == b'`');
    let start = Some(backticks(0)).filter(|count| (1..=4).contains(count))?;
    let mut end = start;
    loop {
        end += text[end..].find('`')?;
        match backticks(end) {
            count if count == start => break,
            count => end += count,
        }
    }
    let inside = &text[start..end];
    let is_trim = inside.trim() == inside;
    let is_padded = start > 1 && inside.starts_with(' ') && inside.ends_with(' ');
    (start > 2 || (is_trim || is_padded) && !inside.contains("\n\n")).then_some(start..end)
}

/// Reads code, a literal, or a reference such as `` `the guide <https://example.org>`_ ``.
pub fn quoted(before: &str, text: &str) -> Option<Inline> {
    if before.ends_with('`') {
        return None;
    }
    let inside = between_backticks(text)?;
    let len = inside.end + inside.start;
    if inside.start > 1 {
        return Some(name(len));
    }
    let underscores = run(&text.as_bytes()[len..], |byte| byte == b'_');
    // In "_`code`_" the underscore ends an emphasis.
    if (1..=2).contains(&underscores) && !text[len + underscores..].starts_with(extends_word) && !before.ends_with('_')
    {
        let pair = |title| Inline::Pair { inside: 1..1 + title, len: len + underscores };
        return Some(title(&text[inside]).map_or(name(len + underscores), pair));
    }
    // A backtick may also be an apostrophe, as in "don`t", or open a quotation that an apostrophe closes: "`%s' or
    // `%s'".
    let is_quotation = text[inside].split_once('\'').is_some_and(|(quoted, after)| {
        !quoted.is_empty() && !quoted.ends_with([' ', '=', '(', '[']) && !after.starts_with(char::is_alphanumeric)
    });
    (!is_quotation && !before.ends_with(|c| c != '_' && extends_word(c))).then_some(name(len))
}

/// The length of the title in `title <target>`.
fn title(text: &str) -> Option<usize> {
    let title = text[..text.strip_suffix('>')?.rfind('<')?].trim_end();
    title.contains(char::is_alphabetic).then_some(title.len())
}

/// The `py:func` of a text that starts with `` :py:func:` ``.
pub fn role_name(text: &str) -> Option<&str> {
    const LONGEST: usize = 60;
    let bytes = &text.as_bytes()[1..text.len().min(LONGEST)];
    let len = run(bytes, |byte| is_identifier_byte(byte) || b":.+-".contains(&byte));
    text[1..1 + len]
        .strip_suffix(':')
        .filter(|name| name.starts_with(char::is_alphabetic) && bytes.get(len) == Some(&b'`'))
}

/// Reads a Sphinx role. It stays whole if its text names its target, since a translation would refer to nothing.
pub fn role(text: &str) -> Option<Inline> {
    let role = role_name(text)?;
    let start = role.len() + 3;
    let content = &text[start..start + text[start..].find('`').filter(|&len| len > 0)?];
    let len = start + content.len() + 1;
    let words = match PROSE_ROLES.contains(&role) {
        true => Some(content.len()),
        false => title(content)
            .filter(|&title| TITLED_ROLES.contains(&role) || content[..title].contains(' ') && !content.contains('(')),
    };
    Some(words.map_or(name(len), |words| Inline::Pair { inside: start..start + words, len }))
}

/// Reads an emoji's name, such as `:tada:`.
pub fn shortcode(before: &str, text: &str) -> Option<Inline> {
    let len = 1 + run(&text.as_bytes()[1..], |byte| {
        byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_+".contains(&byte)
    });
    let after = text[len..].strip_prefix(':').filter(|_| len > 2 && (before.is_empty() || before.ends_with(' ')))?;
    (!after.starts_with(|c| c == ':' || extends_word(c))).then_some(name(len + 1))
}

/// Reads reStructuredText's `|name|`.
pub fn substitution(before: &str, text: &str) -> Option<Inline> {
    let len = 1 + run(&text.as_bytes()[1..], |byte| is_identifier_byte(byte) || byte == b'-');
    let after = text[len..].strip_prefix('|').filter(|_| text[1..].starts_with(char::is_alphabetic))?;
    let after = after.trim_start_matches('_');
    let is_free = before.is_empty() || before.ends_with([' ', '(', '*']);
    (is_free && !after.starts_with(|c| "<[-".contains(c) || extends_word(c))).then_some(name(text.len() - after.len()))
}

/// Whether emphasis on a word is likely to be stress, as in "*not*", rather than the sign of a name.
pub fn is_stress(word: &str) -> bool {
    let is_adverb = word.len() > 5 && word.ends_with("ly") && !word.contains('_') && word != "family";
    is_adverb || word != "None" && STRESSED_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Reads `__init__` or `__FILE__`, but not Markdown's `__Warning__` or `__not__`.
pub fn dunder(text: &str) -> Option<Inline> {
    let len = identifier(text.as_bytes());
    let word =
        text[..len].strip_prefix("__")?.strip_suffix("__").filter(|word| word.starts_with(char::is_alphabetic))?;
    let is_capitalized = word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    (!is_capitalized && !is_stress(word)).then_some(name(len))
}

/// The length up to the bracket that closes the one at the start.
fn balanced(text: &str, opening: u8, closing: u8) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        depth += usize::from(byte == opening);
        depth -= usize::from(byte == closing && depth > 0);
        match depth {
            0 => return (at > 0).then_some(at + 1),
            1..=DEEPEST => {}
            _ => break,
        }
    }
    None
}

/// Reads a link, an image, a footnote, a citation, or the `[!NOTE]` of an alert.
pub fn bracketed(before: &str, text: &str) -> Option<Inline> {
    let start = 1 + usize::from(text.starts_with("!["));
    let end = start - 1 + balanced(&text[start - 1..], b'[', b']')?;
    let label = &text[start..end - 1];
    let after = &text[end..];
    let is_word =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| is_identifier_byte(byte) || b"#*-.".contains(&byte));
    if label.strip_prefix(['^', '!']).is_some_and(is_word) && !after.starts_with('(') {
        return Some(name(end));
    }
    // An index follows its array, and Lisp's `~[` is a directive.
    if before.ends_with(|c| c != '_' && extends_word(c) || "]~".contains(c)) && start == 1 || label.contains("\n\n") {
        return None;
    }
    let target = match after.as_bytes().first()? {
        b'_' if is_word(label) && !before.ends_with('_') && !after[1..].starts_with(extends_word) => {
            return Some(name(end + 1));
        }
        b'(' => balanced(after, b'(', b')').filter(|&len| is_destination(after[1..len - 1].trim()))?,
        b'[' => {
            balanced(after, b'[', b']').filter(|&len| is_reference(before, label, &after[1..len - 1], &after[len..]))?
        }
        _ => return None,
    };
    let has_words = label.contains(char::is_alphabetic) && target > 2 || after.starts_with("()");
    Some(if has_words { Inline::Pair { inside: start..end - 1, len: end + target } } else { name(end + target) })
}

/// Whether `text` can be a link's address, which has no spaces outside a template's field, a stand-in for a file's code
/// or a title in quotation marks.
fn is_destination(text: &str) -> bool {
    let has_title = |(_, rest): (&str, &str)| rest.starts_with(['"', '\'']) && rest.ends_with(['"', '\'']);
    text.split_once(char::is_whitespace).is_none_or(has_title) || text.contains('{') || text.starts_with('<')
}

/// Whether `[label][reference]` is a link, and not two optional arguments of a synopsis.
fn is_reference(before: &str, label: &str, reference: &str, after: &str) -> bool {
    let is_plain =
        |text: &str| !text.contains(['|', '<', '[', '=', '%']) && !text.starts_with(['-', '+', ',', ':', '.', '/']);
    is_plain(label)
        && label.contains(char::is_lowercase)
        && is_plain(reference)
        && !before.ends_with('[')
        && (after.starts_with("[^") || !after.starts_with(['[', ']']))
}

/// Pairs the runs of `*`, `_` and `~` that mark emphasis, by a stricter form of CommonMark's rules, so that `a * b`,
/// `2*3*4`, `snake_case` and `*.txt` have none.
#[derive(Default)]
pub struct Delimiters {
    /// For each of the three marks, the runs that are still open.
    open: [Vec<Range<usize>>; 3],
}

impl Delimiters {
    /// Reads the run at `at`, and gives its length. `text` starts after the last span, `offset` bytes into the whole.
    pub fn read(&mut self, text: &str, at: usize, offset: usize, found: &mut Vec<Placeholder>) -> usize {
        let mark = text.as_bytes()[at];
        let len = run(&text.as_bytes()[at..], |byte| byte == mark);
        let before = &text[..at];
        let after = &text[at + len..];
        let family = b"*_~".iter().position(|&known| known == mark).unwrap_or_default();
        if len > 3 || mark == b'~' && len != 2 {
            return len;
        }
        let is_letter = |c: char| c != '_' && extends_word(c);
        let follows_text = !before.ends_with(|c: char| c.is_whitespace() || "([/".contains(c)) && offset + at > 0;
        let can_close = follows_text && (!after.starts_with(is_letter) || mark == b'*' && len > 1);
        // A declared format may read `%.*` as the start of a directive.
        let is_width = before.strip_suffix('.').unwrap_or(before).ends_with('%');
        let mut run = offset + at..offset + at + len;
        if can_close && !self.open[family].is_empty() {
            self.close(family, &mut run, found);
        } else if !before.ends_with(is_letter) && !is_width && begins_text(after) {
            self.open[family].push(run);
        } else if can_close && mark == b'_' && len == 1 && after.chars().next().is_none_or(|c| " .,;:!?)".contains(c)) {
            // This is reStructuredText's reference to a target of one word: `Python_`.
            let word = &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-').len()..];
            let is_whole = word.len() > 1
                && word.starts_with(char::is_alphabetic)
                && before[..at - word.len()].chars().next_back().is_none_or(|c| " (".contains(c));
            found.extend(is_whole.then(|| Placeholder::new(run.start - word.len()..run.end, Kind::Name)));
        }
        len
    }

    /// Pairs `run` with open runs of its mark. It may close several, or a part of one, as in `***a** b*`.
    fn close(&mut self, family: usize, run: &mut Range<usize>, found: &mut Vec<Placeholder>) {
        while let Some(opening) = self.open[family].last_mut().filter(|_| run.start < run.end) {
            let len = opening.len().min(run.len());
            opening.end -= len;
            let start = opening.end;
            found.push(Placeholder::new(start..start + len, Kind::OpeningTag));
            found.push(Placeholder::new(run.start..run.start + len, Kind::ClosingTag));
            run.start += len;
            // Pairs never cross, so what was opened inside this one is text.
            for open in &mut self.open {
                open.truncate(open.partition_point(|other| other.start < start));
            }
        }
    }
}

/// Whether emphasis can start before `text`, which it cannot in `*.txt`, `"*"` or `(*)`.
fn begins_text(text: &str) -> bool {
    let is_opener = |c: char| c != '`' && is_quote(c) || "(¿¡-/.#@".contains(c);
    let first = text.chars().take(3).find(|&c| !is_opener(c));
    first.is_some_and(|c| {
        c.is_alphanumeric() || "`[*_~%{<:$\\\u{1b}".contains(c) || c > '\u{2600}' && !c.is_whitespace()
    })
}
