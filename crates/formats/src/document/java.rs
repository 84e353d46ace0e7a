//! How a draft is written in a Java properties file: first for `MessageFormat`, and then for the file itself.

use std::borrow::Cow;

/// The escapes of one value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub spelling: Spelling,
    pub quoting: Quoting,
}

/// Which characters a file writes as `\uXXXX`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spelling {
    /// The characters that are written as they are.
    pub repertoire: Repertoire,
    /// Whether the digits of an escape are in upper case, as in `\u00E4`.
    pub is_upper_case: bool,
}

/// A set of characters.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Repertoire {
    #[default]
    Ascii,
    Latin1,
    Unicode,
}

/// What becomes of an apostrophe, with which `MessageFormat` begins a quotation.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Quoting {
    /// It stays, as the message does not go through `MessageFormat`.
    #[default]
    None,
    Doubled,
    /// It becomes a curly one, which is right whether or not the message goes through `MessageFormat`.
    Curly,
    /// It becomes a curly one, except in `'{0}'`, which the source has too.
    CurlyButAroundFields,
    /// It becomes a curly one, because a branch of a choice is unquoted once or twice, depending on what it holds. The
    /// choice's own separators are quoted.
    Choice,
}

impl Style {
    /// A stretch of a draft as it is written. `is_first` says that it begins its value.
    pub fn escaped(self, text: &str, is_first: bool) -> String {
        let mut result = String::new();
        for (at, character) in self.quoting.applied(text).char_indices() {
            match character {
                // These would be read as a part of the separator.
                ' ' | '=' | ':' if is_first && at == 0 => result.extend(['\\', character]),
                '\\' => result += "\\\\",
                '\n' => result += "\\n",
                '\r' => result += "\\r",
                '\t' => result += "\\t",
                _ if character.is_control() => self.spelling.push_escape(character, &mut result),
                _ => self.spelling.push(character, &mut result),
            }
        }
        result
    }
}

impl Spelling {
    /// Whether a character is written as it is.
    pub fn has(self, character: char) -> bool {
        match self.repertoire {
            Repertoire::Ascii => character.is_ascii(),
            Repertoire::Latin1 => character.is_ascii() || matches!(character, '\u{a0}'..='\u{ff}'),
            Repertoire::Unicode => true,
        }
    }

    /// A key or a comment as another file has written it, with escapes for the characters that this one lacks.
    pub fn respelled(self, written: &str) -> String {
        let mut result = String::new();
        let mut is_escaped = false;
        for character in written.chars() {
            if is_escaped && !self.has(character) {
                result.pop();
            }
            self.push(character, &mut result);
            is_escaped = !is_escaped && character == '\\';
        }
        result
    }

    fn push(self, character: char, text: &mut String) {
        if self.has(character) { text.push(character) } else { self.push_escape(character, text) }
    }

    fn push_escape(self, character: char, text: &mut String) {
        for unit in character.encode_utf16(&mut [0; 2]) {
            *text += &if self.is_upper_case { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") };
        }
    }
}

impl Quoting {
    fn applied(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::None => text.into(),
            Self::Doubled => text.replace('\'', "''").into(),
            Self::Curly | Self::CurlyButAroundFields => curly(text, self == Self::CurlyButAroundFields).into(),
            Self::Choice => {
                let characters = Vec::from_iter(curly(text, false).chars());
                let is_separator = |character: &char| "|#<≤".contains(*character);
                let quoted = |run: &[char]| match String::from_iter(run) {
                    separators if is_separator(&run[0]) => format!("'{separators}'"),
                    other => other,
                };
                characters.chunk_by(|one, next| is_separator(one) == is_separator(next)).map(quoted).collect()
            }
        }
    }
}

/// The text with curly apostrophes and quotation marks for its straight ones.
fn curly(text: &str, spares_fields: bool) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\'') {
        result += before;
        rest = after;
        match after.split_once('\'') {
            Some((field, more)) if spares_fields && field.starts_with('{') && field.ends_with('}') => {
                result.extend(["'", field, "'"]);
                rest = more;
            }
            _ if result.chars().next_back().is_none_or(|last| last.is_whitespace() || last == '(') => result.push('‘'),
            _ => result.push('’'),
        }
    }
    result + rest
}
