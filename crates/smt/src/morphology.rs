//! Which words of a system are forms of one another.
//!
//! Source words are grouped by their stems. The target language's inflections are learned from the word links: where
//! two translations of one source stem differ only in their endings, those endings are an *alternation*.

use lichen_core::{Profile, Word, WordList};
use lichen_decoding::morphology::stem;
use lichen_mapped::{Lists, Map};
use lichen_symbolic::phrases::SuffixArrayTable;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::casing::is_plain;
use crate::endings::ending;
use crate::linear::hashed;

/// The fewest letters that two forms of a word share.
const MIN_SHARED: usize = 3;
/// The most letters in an ending.
const MAX_ENDING: usize = 3;
/// The least probability of a translation that alternations are learned from.
const MIN_PROBABILITY: f32 = 0.02;
/// The most translations of one stem that are compared with one another.
const MAX_TRANSLATIONS: usize = 40;
/// What any use of an alternation counts for, beside one where the source changed in the same way.
const ANY_CHANGE: f32 = 0.01;
/// The fewest words that must show an alternation.
const MIN_WORDS: f32 = 2.0;
/// The most that one pair of source words counts for, however common both are.
const MAX_WEIGHT: f32 = 5.0;
/// What is added to the counts of two endings, so that rare ones show nothing.
const PRIOR_PAIRS: f32 = 3.0;

/// The endings of two forms of a source word, such as `["", "s"]` for a singular and its plural.
pub type Change = [Box<str>; 2];

/// The endings by which two words differ, if they differ only in short endings.
pub fn endings<'a>(one: &'a str, other: &'a str) -> Option<[&'a str; 2]> {
    let shared: usize = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let endings = [&one[shared..], &other[shared..]];
    let are_short = endings.iter().all(|ending| ending.chars().count() <= MAX_ENDING);
    (are_short && one[..shared].chars().count() >= MIN_SHARED).then_some(endings)
}

/// The source words of some tables, by their stems.
#[derive(Clone, Serialize, Deserialize)]
pub struct Families {
    /// The profile of the source language, which is not stored.
    #[serde(skip, default = "Profile::unknown")]
    pub profile: &'static Profile,
    words: Lists<Word>,
    stems: Lists<u8>,
    /// The families' numbers, by the hashes of their stems.
    numbers: Map<u32, u32>,
}

impl Families {
    /// Groups the words that `is_source` accepts. `profile` is that of the source language.
    pub fn new(words: &WordList, profile: &'static Profile, is_source: impl Fn(Word) -> bool) -> Self {
        let mut families = FxHashMap::<_, Vec<_>>::default();
        for (word, text) in (0..).map(Word).zip(words.texts()).filter(|(word, text)| is_source(*word) && is_plain(text))
        {
            families.entry(stem(profile, &text.to_lowercase())).or_default().push(word);
        }
        Self {
            profile,
            stems: families.keys().map(|stem| stem.bytes()).collect(),
            numbers: families.keys().map(|stem| hashed(stem)).zip(0..).collect(),
            words: families.into_values().collect(),
        }
    }

    /// The known forms of a source word in lower case, each with the change from it to the word.
    pub fn other_forms(&self, text: &str, words: &WordList) -> Vec<(Word, Change)> {
        let stem = stem(self.profile, text);
        let number = self.numbers.all(hashed(&stem)).find(|&number| self.stems.get(number as usize) == stem.as_bytes());
        let family = number.map(|number| self.words.get(number as usize));
        let changed = |&word: &Word| Some((word, self.change(&words.texts()[word.index()], text)?));
        family.into_iter().flatten().filter_map(changed).collect()
    }

    fn change(&self, from: &str, to: &str) -> Option<Change> {
        let change = endings(from, to).or((from == to).then_some([""; 2]))?;
        // Without a stemmer, only the spelling shows that two words are related.
        let is_close = self.profile.stemmer.is_some()
            || from == to
            || from.chars().count() - change[0].chars().count() > MIN_SHARED.max(2 * change[1].chars().count());
        is_close.then(|| change.map(Box::from))
    }
}

/// A form that a target word may take.
pub struct Form {
    pub text: String,
    /// The form's probability among the word's other forms.
    pub probability: f32,
    /// Whether the alternation has been seen after the same two letters, and not just after the same last one.
    pub is_regular: bool,
}

/// One way in which the target language changes a word's ending.
#[derive(Default, Serialize, Deserialize)]
struct Alternation {
    /// The number of words that were seen to alternate so.
    words: f32,
    /// The letters that came before the ending in those words.
    letters: FxHashSet<Option<char>>,
    /// How often the alternation went with each change of the source word.
    by_change: FxHashMap<Change, f32>,
}

/// What the word links show of the target language's inflections.
#[derive(Default, Serialize, Deserialize)]
pub struct Inflections {
    /// The alternations, each with its new ending, by the ending that they replace. Both endings begin with the last
    /// letter that stays, since it often decides between them.
    alternations: FxHashMap<Box<str>, Vec<(Box<str>, Alternation)>>,
    /// For each change of a source word, how often its translation stayed as it was, and how often it was inflected.
    kept: FxHashMap<Change, [f32; 2]>,
    /// The number of linked pairs of words by the source's last letter and the target's ending, with `None` for any.
    pairs: FxHashMap<(Option<char>, Option<u32>), f32>,
}

/// A source word, one of its translations, and the number of their links.
struct Entry<'a> {
    count: u32,
    /// The probability of the translation, given the source word.
    probability: f32,
    source: &'a str,
    target: &'a str,
}

/// The last letter of a source word and the hash of a target word's ending, if both are words that may be inflected.
fn last_letters(source: &str, target: &str) -> Option<(char, u32)> {
    let may_inflect = |word: &str| is_plain(word) && word.chars().count() > MIN_SHARED;
    let last = source.chars().last().filter(|_| may_inflect(source) && may_inflect(target))?;
    Some((last, hashed(&ending(target))))
}

impl Inflections {
    /// Learns from the word links of some tables.
    pub fn new(tables: &[&SuffixArrayTable], families: &Families, words: &WordList) -> Self {
        let text = |word: u32| &*words.texts()[word as usize];
        let mut inflections = Self::default();
        let mut entries = FxHashMap::<u32, Vec<Entry>>::default();
        for SuffixArrayTable { lexicon, .. } in tables {
            for (pair, count) in lexicon.entries() {
                let [source, target] = pair.map(text);
                let [probability, _] = lexicon.probabilities(pair);
                if source == target || !is_plain(target) || probability < MIN_PROBABILITY {
                    continue;
                }
                entries.entry(pair[0]).or_default().push(Entry { count, probability, source, target });
                let Some((last, ending)) = last_letters(source, target) else { continue };
                for key in [(Some(last), Some(ending)), (Some(last), None), (None, Some(ending)), (None, None)] {
                    *inflections.pairs.entry(key).or_default() += 1.0;
                }
            }
        }
        let mut seen = FxHashSet::default();
        let mut counts = FxHashMap::<[&str; 2], Alternation>::default();
        for family in families.words.iter() {
            let mut all = Vec::from_iter(family.iter().filter_map(|word| entries.get(&word.0)).flatten());
            all.sort_unstable_by_key(|entry| (u32::MAX - entry.count, entry.source, entry.target));
            all.truncate(MAX_TRANSLATIONS);
            for (from, to) in all.iter().flat_map(|from| all.iter().map(move |to| (from, to))) {
                let is_kept = from.target == to.target;
                let Some([old, _]) = endings(from.target, to.target).or(is_kept.then_some([""; 2])) else { continue };
                let Some(change) = families.change(from.source, to.source) else { continue };
                // A rare translation is often a slip of the translator or of the aligner.
                let occurrences = (from.count as f32 / from.probability).min(to.count as f32 / to.probability);
                let weight = from.probability * to.probability * occurrences.min(MAX_WEIGHT);
                inflections.kept.entry(change.clone()).or_default()[usize::from(!is_kept)] += weight;
                if !is_kept {
                    let shared = &from.target[..from.target.len() - old.len()];
                    let start = shared.char_indices().last().map_or(0, |last| last.0);
                    let alternation = counts.entry([&from.target[start..], &to.target[start..]]).or_default();
                    alternation.words += f32::from(seen.insert([from.target, to.target]));
                    alternation.letters.insert(from.target[..start].chars().last());
                    *alternation.by_change.entry(change).or_default() += weight;
                }
            }
        }
        for ([old, new], alternation) in counts.into_iter().filter(|entry| entry.1.words >= MIN_WORDS) {
            inflections.alternations.entry(old.into()).or_default().push((new.into(), alternation));
        }
        inflections
    }

    /// The probability that a translation stays as it is when its source word changes so.
    pub fn kept(&self, change: &Change) -> f32 {
        let [kept, inflected] = self.kept.get(change).copied().unwrap_or_default();
        (kept + 0.5) / (kept + inflected + 1.0)
    }

    /// The other forms that a target word may take when its source word changes so, likeliest first.
    pub fn forms(&self, word: &str, change: &Change) -> Vec<Form> {
        let mut forms = Vec::new();
        for (start, _) in word.char_indices().skip(MIN_SHARED - 1) {
            let (beginning, old) = word.split_at(start);
            for (new, Alternation { words, letters, by_change }) in self.alternations.get(old).into_iter().flatten() {
                forms.push(Form {
                    text: [beginning, new].concat(),
                    probability: by_change.get(change).unwrap_or(&0.0) + ANY_CHANGE * words,
                    is_regular: letters.contains(&beginning.chars().last()),
                });
            }
        }
        forms.sort_by(|a, b| b.probability.total_cmp(&a.probability).then_with(|| a.text.cmp(&b.text)));
        let total = forms.iter().map(|form| form.probability).sum::<f32>() + 0.5;
        forms.iter_mut().for_each(|form| form.probability /= total);
        forms
    }

    /// The pointwise mutual information of a source word's last letter and its translation's ending. It is high for
    /// an English "s" and the ending of a plural.
    pub fn information(&self, source: &str, target: &str) -> f32 {
        let Some((last, ending)) = last_letters(source, target) else { return 0.0 };
        let count = |key| self.pairs.get(&key).copied().unwrap_or(0.0);
        let expected = count((Some(last), None)) * count((None, Some(ending))) / count((None, None)).max(1.0);
        ((count((Some(last), Some(ending))) + PRIOR_PAIRS) / (expected + PRIOR_PAIRS)).ln()
    }
}
