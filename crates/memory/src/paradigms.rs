//! Inflects the words after a count as the memory's plural messages show.
//!
//! Russian has "%d файла" for 2 and "%d файлов" for 7, and both translate "%d files". A phrase system cannot tell the
//! two apart, and a fuzzy match in one form pulls a network away from the other.

use std::ops::Range;

use lichen_core::text::{Format, spliced};
use lichen_decoding::arguments;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entry::Entry;
use crate::memory::Memory;
use crate::plural::REACH;
use crate::words::{WordReader, is_content};

/// The fewest letters of a stem that may take another word's endings.
const MIN_STEM_LEN: usize = 3;
/// The most letters of an ending.
const MAX_ENDING_LEN: usize = 3;

/// The inflections that a memory's plural messages show for the words after a count.
pub struct Paradigms<'a> {
    all: Vec<Paradigm>,
    /// The words of the memory's translations. No other word is ever written.
    vocabulary: FxHashSet<&'a str>,
    reader: &'a WordReader,
}

/// One word in each plural form.
struct Paradigm {
    /// The preposition before the count, which decides the case.
    preposition: Option<String>,
    stem: String,
    endings: Vec<String>,
    /// Whether the next word was inflected too, as it is after an adjective.
    is_modifier: bool,
}

/// The words around one count.
struct Phrase {
    preposition: Option<String>,
    /// The words after the count, up to the first mark or placeholder.
    words: Vec<Range<usize>>,
}

/// How well a paradigm explains a word. The fields are in order of importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Evidence {
    is_same_stem: bool,
    has_the_word: bool,
    attested_forms: usize,
}

impl<'a> Paradigms<'a> {
    /// Learns from each plural message of the memory whose forms are stored in order.
    pub fn of(memory: &'a Memory) -> Self {
        let mut forms: Vec<&Entry> = memory.newest().filter(|entry| entry.plural_form.is_some()).collect();
        forms.reverse();
        let messages = forms.chunk_by(|one, next| one.plural_form.map(|form| form + 1) == next.plural_form);
        let whole = messages.filter(|forms| forms[0].plural_form == Some(0));
        let all: Vec<_> = whole.flat_map(|forms| paradigms_in(forms, &memory.target_reader)).collect();
        let targets = memory.newest().filter(|_| !all.is_empty()).map(|entry| &entry.target);
        let vocabulary = targets.flat_map(|text| text.split(|letter: char| !letter.is_alphabetic())).collect();
        Self { all, vocabulary, reader: &memory.target_reader }
    }

    /// A draft with the words after its `count` in the plural form that has this index.
    pub fn inflect(&self, draft: &str, count: &Range<usize>, form: usize) -> String {
        let mut phrase = Phrase::around(draft, count, self.reader);
        // A short word that no stored count follows may as well be "only" or "is", which govern no case.
        phrase.preposition.take_if(|word| self.all.iter().all(|one| one.preposition.as_ref() != Some(word)));
        let mut changes = Vec::new();
        for range in phrase.words {
            let Some((word, is_modifier)) = self.form_of(&draft[range.clone()], &phrase.preposition, form) else {
                break;
            };
            changes.push((range, word));
            if !is_modifier {
                break;
            }
        }
        spliced(draft, changes)
    }

    /// A word in the wanted form, and whether the next word agrees with the count too.
    fn form_of(&self, word: &str, preposition: &Option<String>, form: usize) -> Option<(String, bool)> {
        let cuts = word.char_indices().map(|(at, _)| at).chain([word.len()]).rev().take(MAX_ENDING_LEN + 1);
        let stems: Vec<&str> = cuts.map(|at| &word[..at]).collect();
        let mut votes: FxHashMap<(Evidence, String, bool), usize> = FxHashMap::default();
        for paradigm in self.all.iter().filter(|one| one.preposition == *preposition && form < one.endings.len()) {
            let own_stem = word.starts_with(&paradigm.stem).then_some(paradigm.stem.as_str());
            for stem in stems.iter().copied().filter(|&stem| Some(stem) != own_stem).chain(own_stem) {
                if let Some(evidence) = self.evidence(paradigm, word, stem, form) {
                    *votes
                        .entry((evidence, [stem, &paradigm.endings[form]].concat(), paradigm.is_modifier))
                        .or_default() += 1;
                }
            }
        }
        let rank = |((evidence, new, is_modifier), votes): &((Evidence, String, bool), usize)| {
            (*evidence, *votes, new == word, new.clone(), *is_modifier)
        };
        votes.into_iter().max_by_key(rank).map(|((_, new, is_modifier), _)| (new, is_modifier))
    }

    /// How well a paradigm explains `word` as `stem` with an ending, or `None` if that is unlikely.
    fn evidence(&self, paradigm: &Paradigm, word: &str, stem: &str, form: usize) -> Option<Evidence> {
        let ending = &word[stem.len()..];
        let is_same_stem = stem == paradigm.stem;
        let has_the_word = paradigm.endings.iter().any(|own| own == ending);
        let is_attested = |ending: &String| self.vocabulary.contains([stem, ending].concat().as_str());
        let evidence = || Evidence {
            is_same_stem,
            has_the_word,
            attested_forms: paradigm.endings.iter().filter(|own| is_attested(own)).count(),
        };
        if is_same_stem && has_the_word {
            return Some(evidence());
        }
        // With two forms the source shows which is meant, and a guess would give German's "%d Fehler" the dative's "n".
        let may_guess = paradigm.endings.len() > 2
            && [stem, &paradigm.stem].iter().all(|stem| stem.chars().count() >= MIN_STEM_LEN)
            && ending.chars().count() <= MAX_ENDING_LEN;
        let is_likely = || match has_the_word {
            true => is_attested(&paradigm.endings[form]),
            false => paradigm.endings.iter().all(is_attested) && ending.chars().count() < MAX_ENDING_LEN,
        };
        (may_guess && is_likely()).then(evidence)
    }
}

impl Phrase {
    fn around(text: &str, count: &Range<usize>, reader: &WordReader) -> Self {
        let before = reader.words(&text[..count.start]).pop();
        let before = before.filter(|word| !word.is_placeholder && !is_content(word.key));
        let before = before.filter(|word| text[word.range.end..count.start].trim().is_empty());
        let mut words = Vec::new();
        let mut end = count.end;
        while words.len() < REACH {
            let start = text.len() - text[end..].trim_start().len();
            let next_end = text.len() - text[start..].trim_start_matches(char::is_alphabetic).len();
            if start == end || next_end == start || text[next_end..].starts_with(['-', '_']) {
                break;
            }
            words.push(start..next_end);
            end = next_end;
        }
        Self { preposition: before.map(|word| text[word.range].to_lowercase()), words }
    }
}

/// The words after a count that differ between the forms of one message.
fn paradigms_in(forms: &[&Entry], reader: &WordReader) -> Vec<Paradigm> {
    let counts: Vec<_> = forms.iter().map(|entry| arguments(&entry.target, Format::default())).collect();
    if counts.iter().any(|own| own.len() != counts[0].len()) {
        return Vec::new();
    }
    let mut all = Vec::new();
    for argument in 0..counts[0].len() {
        let each = forms.iter().zip(&counts);
        let phrases: Vec<_> =
            each.map(|(entry, own)| Phrase::around(&entry.target, &own[argument].range, reader)).collect();
        let words_at = |at: usize| -> Option<Vec<&str>> {
            let each = forms.iter().zip(&phrases);
            let words: Vec<&str> = each
                .map(|(entry, phrase)| Some(&entry.target[phrase.words.get(at)?.clone()]))
                .collect::<Option<_>>()?;
            words.iter().any(|word| *word != words[0]).then_some(words)
        };
        let inflected: Vec<_> = (0..REACH).map_while(words_at).collect();
        for (at, words) in inflected.iter().enumerate() {
            let mut stem = words[0].to_owned();
            while !words.iter().all(|word| word.starts_with(&stem)) {
                stem.pop();
            }
            all.push(Paradigm {
                preposition: phrases[0].preposition.clone(),
                endings: words.iter().map(|word| word[stem.len()..].to_owned()).collect(),
                stem,
                is_modifier: at + 1 < inflected.len(),
            });
        }
    }
    all
}
