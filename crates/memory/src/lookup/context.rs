//! How well the context of a stored pair suits a request: "Open" on a button is not "Open" as a ticket's state.

use lichen_decoding::ContextFit;

use crate::entry::Entry;
use crate::memory::Memory;
use crate::request::Request;

/// A text of more words than this means the same in any context.
const SHORT: usize = 3;

/// The most fuzzy matches that gain by their context.
const MAX_RELATED: usize = 4;

/// The sentences of the fuzzy matches whose keys have most in common with a request's key and comment.
pub fn related_matches(memory: &Memory, request: Request) -> Vec<[String; 2]> {
    if request.context.or(request.comment).is_none() {
        return Vec::new();
    }
    let matches = memory.index().matches(&memory.source_reader.keys(request.text));
    let entries = Vec::from_iter(
        matches.iter().map(|found| memory.entry(found.0)).map(|entry| (entry, entry.shared_context(request))),
    );
    // What every key has, such as the name of the program, relates none.
    let least = entries.iter().map(|found| found.1).min().unwrap_or(0);
    let most = entries.iter().map(|found| found.1).max().filter(|&most| most > least);
    let related = entries.into_iter().filter(|found| Some(found.1) == most).take(MAX_RELATED);
    let sentences = related.flat_map(|(entry, _)| memory.sentences(std::slice::from_ref(entry)));
    sentences.map(|pair| [pair.source.into_owned(), pair.target.into_owned()]).collect()
}

/// How far the best exact match can be trusted in the request's context.
pub fn context_fit(memory: &Memory, request: Request) -> ContextFit {
    let mut entries = memory.ranked(request);
    entries.retain(|entry| entry.suits(request));
    let Some(best) = entries.first().filter(|best| best.context.as_deref() != request.context) else {
        return ContextFit::Same;
    };
    if memory.source_reader.words(request.text).iter().filter(|word| !word.is_placeholder).count() > SHORT {
        return ContextFit::Same;
    }
    let letters = |entry: &Entry| entry.target.replace(|one: char| !one.is_alphanumeric(), "").to_lowercase();
    // A correction settles the matter for every context that has no pair of its own.
    let is_rival =
        |other: &&Entry| !best.is_correction() && other.context != best.context && letters(other) != letters(best);
    if entries.iter().any(is_rival) { ContextFit::Ambiguous } else { ContextFit::Other }
}

#[test]
fn the_nearest_context_chooses_a_short_match_and_leaves_a_doubt() {
    let entry = |(context, source, target): (&str, &str, &str)| Entry {
        context: Some(context.into()),
        source: source.into(),
        target: target.into(),
        ..Entry::default()
    };
    let pairs = [
        ("toolbar.openButton", "Open", "Öffnen"),
        ("ticket_status_open", "Open", "Offen"),
        ("menu.save", "Save", "Speichern"),
        ("error", "The file is not open", "Die Datei ist nicht offen"),
    ];
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, pairs.map(entry));
    for (context, comment, text, target, fit) in [
        ("dialog.open_button", None, "Open", "Öffnen", ContextFit::Ambiguous),
        ("open2", Some("The label of a button"), "Open", "Öffnen", ContextFit::Ambiguous),
        ("task.status.open", None, "Open", "Offen", ContextFit::Ambiguous),
        ("toolbar.openButton", None, "Open", "Öffnen", ContextFit::Same),
        ("dialog.save", None, "Save", "Speichern", ContextFit::Other),
        ("warning", None, "The file is not open", "Die Datei ist nicht offen", ContextFit::Same),
    ] {
        let request = Request { context: Some(context), comment, ..Request::new(text) };
        let found = (memory.exact_matches(request).next().unwrap(), context_fit(&memory, request));
        assert_eq!(found, (target.to_owned(), fit), "{context}");
    }
}
