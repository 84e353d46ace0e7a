//! A language's translation memory: all that people have translated into it, across the project's files.

use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_formats::Pair;
use lichen_memory::{Entry, Import};

use crate::Settings;
use crate::lock::OldPair;
use crate::state::State;
use crate::translation::Translation;

/// The entries of one language, oldest first: other memories, translations of earlier sources, present ones, and last
/// the corrections. No draft is among them.
pub fn entries(settings: &Settings, translations: &[Translation], reporter: &Reporter) -> Result<Vec<Entry>> {
    let languages: &LanguagePair = &translations[0].languages;
    let mut import = Import::default();
    for path in &settings.memories {
        // A memory need not have every language of the project.
        match import.add_memory(path, languages, Reporter::silent()) {
            Err(error @ Error::OtherLanguages { .. }) => {
                reporter.notice(format_args!("{}: passed over {error}", languages.to))
            }
            outcome => outcome?,
        }
    }
    for translation in translations {
        let mut pairs = Vec::from_iter(translation.obsolete_pairs().flat_map(|(key, old)| old_pairs(key, &old)));
        for (unit, assessment) in translation.assessed() {
            pairs.extend(assessment.previous.iter().flat_map(|old| old_pairs(&unit.key, old)));
        }
        for (unit, assessment) in translation.assessed() {
            let is_human = |place: usize| match assessment.state {
                // The file's pair would have the old source.
                State::Translated | State::Corrected => unit.previous_source.is_none(),
                State::Drafted => {
                    assessment.record.as_ref().is_some_and(|record| record.draft.get(place) == Some(&None))
                }
                _ => false,
            };
            let forms = unit.forms.iter().enumerate().filter(|(place, form)| is_human(*place) && form.has_words());
            let is_correction = assessment.state == State::Corrected;
            pairs.extend(forms.filter_map(|(_, form)| Some(Pair { is_correction, ..form.pair.clone()? })));
        }
        // Front matter may spell its letters as `&oacute;`, which a page's own text would show as it stands.
        let has_reference = |text: &str| text.split('&').skip(1).any(is_reference);
        pairs.retain(|pair| {
            translation.file.format.has_keys() || has_reference(&pair.source) || !has_reference(&pair.target)
        });
        import.add_pairs(translation.path, pairs, languages);
    }
    import.entries.sort_by_key(Entry::is_correction);
    Ok(import.entries)
}

/// Whether what follows an `&` makes it a character reference of HTML.
fn is_reference(rest: &str) -> bool {
    let name = rest.split_once(';').map_or("", |found| found.0.trim_start_matches('#'));
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The pairs of an earlier source and its translation. If they have different numbers of forms, the first of each is
/// the singular.
fn old_pairs(key: &str, old: &OldPair) -> Vec<Pair> {
    let OldPair { source, translation } = old;
    let pair = |(place, target): (usize, &String)| {
        let is_aligned = source.len() == translation.len() || place == 0 && translation.len() > 1;
        let source = if is_aligned { source.get(place) } else { source.last() }?.clone();
        let first_code = (source.contains("<g1>") || source.contains("<x1/>")).then_some(1);
        Some(Pair { context: Some(key.to_owned()), source, target: target.clone(), first_code, ..Pair::default() })
    };
    translation.iter().enumerate().filter(|(_, text)| !text.is_empty()).filter_map(pair).collect()
}
