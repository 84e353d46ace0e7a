//! The background's translation options: other projects' phrases, as far as they keep to the memory's wording.

use std::ops::Range;

use lichen_core::text::is_unspaced;
use lichen_core::{TranslationOption, Word};
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::chart::{Chart, likeliest};
use crate::features::Extra;
use crate::morphology::endings;
use crate::system::PhraseSystem;
use crate::text::Source;

/// The most options that the background adds for one span.
const MAX_OPTIONS: usize = 12;
/// The least probability of one of the memory's usual translations, as a share of its likeliest one's.
const MIN_USUAL_SHARE: f32 = 0.1;

/// What the memory says of a span of a sentence: each of its usual translations, as the words that must be kept.
struct Wording {
    span: Range<usize>,
    translations: Vec<Vec<Word>>,
    /// Whether the memory has the span as it stands, and not only in another form.
    is_attested: bool,
}

impl PhraseSystem {
    /// Adds the background's options to the memory's, which are all that `chart` has. An option is left out if it has
    /// other words for any part of its span that the memory translates.
    pub(crate) fn add_background(
        &self,
        memory: &SuffixArrayTable,
        source: &Source,
        sentence: &[Word],
        chart: &mut Chart,
    ) {
        let Some(background) = &self.background else { return };
        let wordings = self.wordings(memory, source, sentence, chart);
        for same in background.options(sentence).chunk_by(|a, b| a.span == b.span) {
            let span = &same[0].span;
            for own in chart.of_mut(span) {
                let Some(twin) = same.iter().find(|option| option.words == own.words) else { continue };
                own.features[self.extra(Extra::Confirmed)] = 1.0;
                // Where a phrase goes is a matter of grammar, on which the background has as much to say.
                for (own, other) in own.orientations.iter_mut().flatten().zip(twin.orientations.iter().flatten()) {
                    *own = own.exp().midpoint(other.exp()).ln();
                }
            }
            let is_inside = |wording: &&Wording| span.start <= wording.span.start && wording.span.end <= span.end;
            let keeps_all =
                |option: &&TranslationOption| wordings.iter().filter(is_inside).all(|one| self.keeps(option, one));
            for option in likeliest(same.iter().filter(keeps_all), MAX_OPTIONS) {
                let mut option = self.widened(option.clone());
                option.features[self.extra(Extra::Background)] = -(span.len() as f32);
                option.features[self.extra(Extra::Foreign)] =
                    -(option.words.iter().filter(|&&word| memory.counts(word)[1] == 0).count() as f32);
                chart.add(option);
            }
        }
    }

    /// The memory's wording of each span that begins and ends with a word of some meaning.
    fn wordings(&self, memory: &SuffixArrayTable, source: &Source, sentence: &[Word], chart: &Chart) -> Vec<Wording> {
        let has_meaning = |position: usize| {
            let text = source.texts[position].to_lowercase();
            text.contains(char::is_alphabetic) && !self.source_profile.dispensable.contains(&text)
        };
        let mut wordings = Vec::new();
        for start in (0..sentence.len()).filter(|&start| has_meaning(start)) {
            for options in chart.starting_at(start).filter(|options| has_meaning(options[0].span.end - 1)) {
                let span = options[0].span.clone();
                let probability = |option: &TranslationOption| option.features[SuffixArrayTable::DIRECT];
                let best = options.iter().map(probability).fold(f32::MIN, f32::max);
                let kept = |option: &TranslationOption| {
                    let links = option.links.iter().filter(|link| has_meaning(span.start + usize::from(link[0])));
                    links.map(|link| option.words[usize::from(link[1])]).collect()
                };
                let usual = options.iter().filter(|option| probability(option) >= best + MIN_USUAL_SHARE.ln());
                wordings.push(Wording {
                    translations: usual.map(kept).collect(),
                    is_attested: memory.occurrences(&sentence[span.clone()]) > 0,
                    span,
                });
            }
            let linked = if chart.of(&(start..start + 1)).is_empty() {
                memory.linked_words(sentence[start])
            } else {
                Vec::new()
            };
            if !linked.is_empty() {
                wordings.push(Wording {
                    span: start..start + 1,
                    translations: linked.into_iter().map(|word| vec![word]).collect(),
                    is_attested: true,
                });
            }
        }
        wordings
    }

    /// Whether an option has each word of one of the memory's translations. Another form of the word will do only where
    /// grammar may ask for it: in a longer phrase, or for a form of the source that the memory lacks.
    fn keeps(&self, option: &TranslationOption, wording: &Wording) -> bool {
        let text = |word: Word| self.text(word).unwrap_or_default();
        let may_inflect = option.span != wording.span || !wording.is_attested;
        let is_form =
            |word: &str, kept: &str| may_inflect && !kept.contains(is_unspaced) && endings(word, kept).is_some();
        let has = |&kept: &Word| option.words.iter().any(|&word| word == kept || is_form(text(word), text(kept)));
        wording.translations.iter().any(|words| words.iter().all(has))
    }
}
