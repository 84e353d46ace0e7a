//! Cuts a language tag into its subtags, in the spellings of BCP 47, POSIX, Java, Android and Weblate.

/// POSIX modifiers that have the four letters of a script, and are none.
const SHORT_MODIFIERS: [&str; 2] = ["euro", "quot"];

/// A tag's parts, each in its usual letter case.
pub(super) struct Spelling {
    pub code: String,
    pub subtags: Vec<String>,
}

impl Spelling {
    /// Returns `None` if `text` does not have the shape of a language tag.
    pub fn read(text: &str) -> Option<Self> {
        // Java writes `sr_RS_#Latn`, and `zh__#Hans` where there is no region.
        let text = text.trim().to_ascii_lowercase().replace("__#", "_").replace("_#", "_");
        // Android writes BCP 47 tags as `b+sr+Latn`.
        let text = text.strip_prefix("b+").map_or_else(|| text.clone(), |tag| tag.replace('+', "-"));
        // A POSIX locale may name its charset: `de_DE.UTF-8@euro`.
        let (locale, modifiers) = text.split_once('@').unwrap_or((&text, ""));
        let mut parts = locale.split('.').next()?.split(['-', '_']);
        let first = parts.next().filter(|first| (2..=3).contains(&first.len()) && is_letters(first))?;
        let modifiers = modifiers.split(['-', '_']).filter(|_| !modifiers.is_empty());
        let subtags = parts.chain(modifiers).map(subtag).collect::<Option<_>>()?;
        let two_letters = isolang::Language::from_639_3(first).and_then(|known| known.to_639_1());
        Some(Self { code: two_letters.unwrap_or(first).to_owned(), subtags })
    }
}

/// Whether gettext writes this subtag after an `@`.
pub(super) fn is_modifier(subtag: &str) -> bool {
    subtag.starts_with(|first: char| first.is_ascii_lowercase())
}

/// Gives a subtag in lower case its usual case: `BR`, `Hant`, `latin`.
fn subtag(part: &str) -> Option<String> {
    if part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    Some(match part.len() {
        2 => part.to_ascii_uppercase(),
        // Android marks a region with an `r`, as in `pt-rBR`.
        3 if part.starts_with('r') && is_letters(part) => part[1..].to_ascii_uppercase(),
        4 if !SHORT_MODIFIERS.contains(&part) => part[..1].to_ascii_uppercase() + &part[1..],
        _ => part.to_owned(),
    })
}

fn is_letters(part: &str) -> bool {
    part.bytes().all(|byte| byte.is_ascii_alphabetic())
}
