//! The format of a string whose file does not say whether a program formats it.

use super::dates::is_strftime;
use super::format::{Format, Percent};
use super::printf::directive;
use super::{Kind, Placeholder, placeholders};

impl Format {
    /// The format of one of a program's strings. `dialect` names the program's printf as a PO flag does, such as
    /// `objc`.
    ///
    /// A string has that format only if it has an unmistakable directive, since "100% of" would read as `% o`. One
    /// with only `%0` or `%1`, which the program replaces by itself, has Qt's. Any other is plain text.
    pub fn of_undeclared(text: &str, dialect: &str) -> Self {
        if !text.contains('%') || is_strftime(text) {
            return Self::default();
        }
        let spelling = |found: &Placeholder| &text[found.range.clone()];
        let directives = |format| {
            let mut all = placeholders(text, format);
            all.retain(|found| matches!(found.kind, Kind::Text | Kind::Number) && spelling(found).starts_with('%'));
            all
        };
        let is_numbered = |found: &Placeholder| matches!(spelling(found).as_bytes(), [b'%', b'0'..=b'9']);
        let printf = Self::from_po_flags(&[format!("{dialect}-format")]);
        let guessed = directives(Self::default());
        let declared = directives(printf);

        // Java's `%,d` and `%1$tY` are in no other dialect, so the guess does not find them.
        let is_sure = |one: &str| one.contains('$') || one.starts_with("%,") && one.ends_with(['d', 'f']);
        let has_directive = guessed.iter().any(|found| found.argument.is_some() || spelling(found) == "%arg")
            || declared.iter().map(spelling).any(is_sure);
        let is_sound = |one: &str| !one.contains(' ') && directive(one.as_bytes(), printf.percent).is_some();
        if has_directive && declared.iter().map(spelling).all(is_sound) {
            printf
        } else if !guessed.is_empty() && guessed.iter().all(is_numbered) {
            Self { percent: Percent::Qt, ..Self::default() }
        } else {
            Self::default()
        }
    }
}
