//! German commands in the imperative and in the infinitive, and the way from one to the other.

use lichen_core::text::is_quote;
use lichen_decoding::morphology::capitalized;

use super::SUBORDINATORS;
use super::verbs::{is_auxiliary, is_plural_verb};
use super::words::{Word, words};

/// The words that a verb may have split off, as "schalten Sie es aus" has.
const PARTICLES: &str =
    "ab an auf aus bereit dar durch ein fest frei her hin hinzu mit nach um vor weiter zu zurück zusammen";

/// Whether an English text has no full stop, and does not speak to its reader.
pub fn is_label(source: &str) -> bool {
    let source = source.trim_end();
    (!source.ends_with(['.', '!']) || source.ends_with("..."))
        && !words(source).iter().any(|word| word.is_among("please you your"))
}

/// Whether a text begins with a verb and its "Sie".
pub fn is_imperative(text: &str) -> bool {
    words(text).get(1).is_some_and(|second| second.text == "Sie")
}

/// Whether a text that is no imperative ends in a word that may be an infinitive.
pub fn ends_in_infinitive(text: &str) -> bool {
    !is_imperative(text) && words(text).last().is_some_and(|last| last.text == last.lower && is_plural_verb(last.text))
}

/// An imperative with its verb moved to the end of its clause, if there is no doubt where that is.
pub fn infinitive(source: &str, draft: &str) -> Option<String> {
    let (verb, rest) = draft.split_once(" Sie ").filter(|(verb, _)| verb.chars().all(char::is_alphabetic))?;
    let lower = verb.to_lowercase();
    let speaks_to_reader =
        words(rest).iter().any(|word| word.text == "Sie" || word.text.starts_with("Ih") || word.is_among("sich bitte"));
    if !is_plural_verb(&lower) || is_auxiliary(&lower) || speaks_to_reader {
        return None;
    }
    let body = rest.trim_end_matches(['.', '…', ':', '?', ' ', '\u{a0}']);
    let end = [", ", " (", ": ", "; ", ". ", " - ", " – "]
        .iter()
        .filter_map(|mark| body.find(mark))
        .min()
        .unwrap_or(body.len());
    let (clause, after) = rest.split_at(end);
    let is_subordinate = |next: &str| {
        next.split(' ').next().is_some_and(|word| word == "um" || SUBORDINATORS.split(' ').any(|one| one == word))
    };
    let is_enclosed =
        clause.matches(is_quote).count() % 2 == 1 || clause.matches("</").count() * 2 != clause.matches('<').count();
    let all = words(clause);
    // After "und" or "oder", any word in lower case may be the verb of a second command.
    let leads_to_verb = |[word, next]: &[Word; 2]| {
        next.text == next.lower && (word.is_among("und oder") || word.text == "zu" && is_plural_verb(next.text))
    };
    let has_second_verb = all.array_windows().any(leads_to_verb);
    if after.strip_prefix(", ").is_some_and(|next| !is_subordinate(next)) || is_enclosed || has_second_verb {
        return None;
    }
    let particle =
        all.last().filter(|last| last.range.end == clause.len() && last.text == last.lower && last.is_among(PARTICLES));
    let (object, particle) = clause.split_at(particle.map_or(clause.len(), |word| word.range.start));
    let text = format!("{} {particle}{lower}{after}", object.trim_end());
    // A name from the source keeps its spelling.
    let is_name = all.first().is_some_and(|first| source.split(' ').any(|word| word == first.text));
    let text = text.trim_start();
    let (first, rest) = text.split_at(text.find(|one: char| !one.is_alphabetic()).unwrap_or(text.len()));
    Some(if verb != lower && !is_name { [&capitalized(first), rest].concat() } else { text.into() })
}

#[test]
fn the_verb_moves_to_the_end_of_its_clause_unless_that_is_in_doubt() {
    for (imperative, expected) in [
        ("Ignorieren Sie doppelte Tasten", "Doppelte Tasten ignorieren"),
        ("Schalten Sie den Bildschirm aus …", "Den Bildschirm ausschalten …"),
        ("Fügen Sie %s hinzu, um es zu sehen", "%s hinzufügen, um es zu sehen"),
        ("starten Sie den Server (langsam)", "den Server starten (langsam)"),
        ("Starten Sie ffmpeg nicht?", "ffmpeg nicht starten?"),
        ("Geben Sie Befehle ein und sehen Sie zu", ""),
        ("Klicken Sie daneben oder drücke Esc", ""),
        ("Wählen Sie Rot, Grün oder Blau", ""),
        ("Öffnen Sie »Eins: Zwei«", ""),
        ("Versuchen Sie mehr zu tippen", ""),
        ("Melden Sie sich an", ""),
        ("Wenn Sie wollen", ""),
    ] {
        assert_eq!(infinitive("Run ffmpeg", imperative).unwrap_or_default(), expected, "{imperative}");
    }
}
