//! The internationalisation libraries that give characters inside a string a meaning of their own.

use std::borrow::Cow;

use crate::codes::Code;

/// The library that reads a string, as far as that bears on its syntax.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Library {
    Chrome,
    Vue,
    /// Nothing in the file rules vue-i18n in or out.
    Unknown,
    #[default]
    Other,
}

/// The characters that end the key of vue-i18n's `@:key`, besides white space.
const AFTER_LINK: [char; 5] = ['{', '@', '|', '(', ')'];

impl Library {
    /// A stretch of a draft, written so that the library reads it as text. `previous` is the code before it.
    pub fn escaped<'a>(self, text: &'a str, previous: Option<&Code>, source: &str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        let escapes: &[(char, &str)] = match self {
            Self::Chrome => &[('$', "$$")],
            Self::Vue => &[('@', "{'@'}"), ('|', "{'|'}")],
            Self::Unknown | Self::Other => &[],
        };
        for &(character, escape) in escapes {
            if text.contains(character) && !source.contains(character) {
                text = text.replace(character, escape).into();
            }
        }
        // A full stop or a comma straight after a link would become a part of its key.
        let follows_link = previous.is_some_and(|code| code.key.starts_with('@') && !code.key.ends_with(['}', ')']));
        if self == Self::Vue && follows_link && text.starts_with(|next| !ends_link(next)) {
            text = format!(" {text}").into();
        }
        text
    }
}

/// Whether a character ends the key of vue-i18n's `@:key`.
pub(crate) fn ends_link(character: char) -> bool {
    character.is_whitespace() || AFTER_LINK.contains(&character)
}
