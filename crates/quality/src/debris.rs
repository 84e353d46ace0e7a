//! Removes what OPUS-MT models have learned from badly exported KDE catalogues, and write after short strings.
//!
//! There a message's context (`@info:whatsthis`) or its key in a desktop file (`Name`, `Comment`) was run into its
//! translation. The third kind of debris, an accelerator's `&`, splits words, so the search avoids it instead.

use std::ops::Range;
use std::sync::LazyLock;

use lichen_core::text::{Format, placeholders, single_spaced, spliced};
use regex::Regex;

/// A context marker of KDE's markup, and the note to translators that may follow it.
static CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<debris>@ ?(?:action|info|item|label|option|title)\b(?: ?[:/] ?[a-z]+)*)").expect("a valid pattern")
});

/// A key of a desktop file, glued to the end of the text.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\S+?(?<debris>GenericName|Name|Comment|Description|Keywords|Query)$").expect("a valid pattern")
});

/// A `draft` without its debris, or `None` if it has none. `is_attested` says whether the memory has such a text.
pub fn without_debris(source: &str, format: Format, draft: &str, is_attested: impl Fn(&str) -> bool) -> Option<String> {
    let is_foreign = |text: &str| !source.contains(text) && !is_attested(text);
    let kept: Vec<Range<usize>> = placeholders(draft, format)
        .into_iter()
        .map(|one| one.range)
        .filter(|range| source.contains(&draft[range.clone()]))
        .collect();
    let context = CONTEXT.find_iter(draft).find(|found| {
        !source.contains('@') || is_foreign(found.as_str()) && !kept.iter().any(|range| range.contains(&found.start()))
    });
    let mut clean = draft.to_owned();
    if let Some(context) = context.filter(|found| !is_attested(found.as_str())) {
        // A note follows the marker, where the translation came first. Its placeholders are the translation's.
        let has_note = draft[..context.start()].contains(char::is_alphabetic);
        let end = if has_note { draft.len() } else { context.end() };
        let late = kept.iter().filter(|range| range.start >= context.end() && range.end <= end);
        let late: String = late.flat_map(|range| [" ", &draft[range.clone()]]).collect();
        clean = spliced(draft, [(context.start()..end, late)]);
    }
    if let Some(found) = KEY.captures(clean.trim_end()) {
        let key = found.name("debris").expect("a part of the pattern");
        // A hyphen, a quotation mark or a bracket before the word makes it a word of the translation.
        let is_glued = clean[..key.start()].ends_with(|last: char| last.is_alphanumeric() || ".!?…:)。".contains(last));
        if is_glued && is_foreign(&found[0]) && !source.contains(key.as_str()) {
            clean.truncate(key.start());
        }
    }
    (clean != draft).then(|| single_spaced(clean.trim()).into_owned())
}

#[test]
fn debris_goes_unless_the_source_or_the_memory_has_it() {
    let clean = |source, draft: &str| {
        without_debris(source, Format::default(), draft, |text| "der HostName".contains(text))
            .unwrap_or(draft.to_owned())
    };
    for (source, draft, right) in [
        ("Open", "Öffnen@ action: inmenu File", "Öffnen"),
        ("Help", "Hilfe @ info: whatsthis", "Hilfe"),
        ("Help", "@ title: window Hilfe", "Hilfe"),
        ("Copy %s", "Kopieren@info:status/plain %s", "Kopieren %s"),
        ("Editor", "EditorName", "Editor"),
        ("Play music.", "Musik abspielen.Comment", "Musik abspielen."),
        ("Browser", "БраузерGenericName", "Браузер"),
        ("Clock", "时钟Name@ item", "时钟"),
    ] {
        assert_eq!(clean(source, draft), right);
    }
    for (source, draft) in [
        ("Write to help@info.org", "An help@info.org schreiben"),
        ("Use @title here", "Hier @title verwenden"),
        ("Missing fileName", "Es fehlt fileName"),
        ("The host", "Der HostName"),
        ("Login name", "Login-Name"),
        ("Your name", "Ihr Name"),
    ] {
        assert_eq!(clean(source, draft), draft);
    }
}
