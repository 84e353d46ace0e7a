//! Finishes a translation that a translator has begun.

use lichen_core::text::{Layout, is_unspaced, single_spaced};
use lichen_core::{Reporter, Result};
use lichen_decoding::{Method, Options, Origin};
use lichen_memory::Request;

use crate::engine::Engine;
use crate::pipeline::Scope;

/// The number of a network's translations among which one that goes on from the typed text is sought.
const NETWORK_LIST: usize = 6;
/// The number of the phrase decoder's translations among which such a one is sought.
const PHRASE_LIST: usize = 100;
/// Only this many characters at the end of the typed text are compared.
const MAX_COMPARED_CHARACTERS: usize = 200;

/// A whole translation that begins with `typed`.
pub fn complete(engine: &Engine, source: &str, typed: &str) -> Result<String> {
    if typed.trim().is_empty() {
        let best = engine.translate(&[source], Options::default())?.swap_remove(0).alternatives.swap_remove(0).text;
        return Ok(if best.starts_with(typed) { best } else { [typed, best.trim_start()].concat() });
    }
    // A language model would take too long for each key that is typed.
    let engine = &engine.with_llm(None)?;
    let request = Request::new(source);
    let mut found: Vec<String> = engine.memory.exact_matches(request).collect();
    let goes_on = |found: &[String]| found.iter().find(|one| one.starts_with(typed)).cloned();
    let network = engine.models.guided.as_ref().filter(|_| Layout::of(source).segments().len() == 1);
    // The last word may be unfinished, and a network that is held to its first letters finishes it badly.
    let whole_words = typed.trim_end_matches(|letter: char| letter.is_alphanumeric() && !is_unspaced(letter));
    for beginning in [whole_words, typed].into_iter().take(1 + usize::from(network.is_some() && whole_words != typed)) {
        if goes_on(&found).is_some() {
            break;
        }
        let task = Reporter::silent().task("", 0);
        let beginning = single_spaced(beginning.trim());
        let mut searched = match network {
            Some(guided) => {
                let mut decoder = guided.decoder(Origin::Guided, engine.memory.can_guide());
                decoder.prefix = &beginning;
                let options = Options { n_best: NETWORK_LIST, notes: false, ..Options::default() };
                engine.pipeline(&decoder, Scope::Completion, options, &task).run(&[request])?
            }
            None if engine.models.phrases.is_some() => engine
                .translate(&[source], Options { method: Method::Phrase, n_best: PHRASE_LIST, ..Options::default() })?,
            None => engine.translate(&[source], Options { n_best: NETWORK_LIST, ..Options::default() })?,
        };
        found.extend(searched.swap_remove(0).alternatives.into_iter().map(|one| one.text));
    }
    Ok(goes_on(&found).unwrap_or_else(|| spliced(typed, &found)))
}

/// `typed`, and then the rest of the translation whose beginning is the fewest edits from it.
fn spliced(typed: &str, translations: &[String]) -> String {
    let letters: Vec<char> = typed.chars().collect();
    let (skipped, letters) = letters.split_at(letters.len().saturating_sub(MAX_COMPARED_CHARACTERS));
    let nearest = |(rank, text): (usize, &'_ String)| {
        // For each beginning of what was typed, its edits from the translation so far.
        let mut edits: Vec<usize> = (0..=letters.len()).collect();
        let mut best = (letters.len(), rank, 0);
        for (at, letter) in text.char_indices() {
            let mut diagonal = edits[0];
            edits[0] += usize::from(skipped.is_empty());
            for (index, &own) in letters.iter().enumerate() {
                let least = (diagonal + usize::from(own != letter)).min(edits[index].min(edits[index + 1]) + 1);
                diagonal = std::mem::replace(&mut edits[index + 1], least);
            }
            // Only a word that is being typed as the translation has it is finished from there.
            let end = at + letter.len_utf8();
            let is_same = letters.last() == Some(&letter);
            let is_inside =
                letter.is_alphanumeric() && !is_unspaced(letter) && text[end..].starts_with(char::is_alphanumeric);
            if (is_same || !is_inside) && edits[letters.len()] <= best.0 {
                best = (edits[letters.len()], rank, end);
            }
        }
        best
    };
    let rest =
        translations.iter().enumerate().map(nearest).min().map_or("", |(_, rank, end)| &translations[rank][end..]);
    [typed, if typed.ends_with(' ') { rest.trim_start_matches(' ') } else { rest }].concat()
}

#[test]
fn the_nearest_translation_goes_on_where_the_typing_stops() {
    let found = ["Die Datei wird geöffnet".to_owned(), "Das Fenster wird geschlossen".to_owned()];
    assert_eq!(spliced("Ein Fenster w", &found), "Ein Fenster wird geschlossen");
    assert_eq!(spliced("Die Akte ", &found), "Die Akte wird geöffnet");
    assert_eq!(spliced("Eine Datei", &found), "Eine Datei wird geöffnet");
}
