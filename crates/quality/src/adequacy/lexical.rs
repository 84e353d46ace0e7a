//! Which words of a source and its draft the memory's counts and their spelling account for.

use std::ops::Range;

use lichen_core::Profile;
use lichen_memory::{Meaning, Memory, is_content};
use lichen_symbolic::Cooccurrence;

use super::Fault;

/// A target word translates a source word if their Dice score is this high, and this share of the source word's best.
const MIN_DICE: f32 = 0.15;
const SHARE_OF_BEST: f32 = 0.3;
/// It does too if this share of the translations that have it are of that word, as with "introuvable" and "not".
const MIN_BACKWARD: f32 = 0.5;
/// A source word's claim on a target word falls if a rival's Dice score is this many times its own.
const RIVAL_LEAD: f32 = 2.5;
/// Two words that begin with so many of the same letters are cognates.
const COGNATE: usize = 5;
/// The number of fuzzy matches whose words may have strayed into a draft.
const CLOSEST: usize = 4;

/// The least similarity of a match whose whole meaning a draft may have taken.
const CLOSE: f32 = 0.65;
/// How many of a word's newest pairs are read.
const SAMPLE: usize = 64;

/// A word of a source, with the target words that it comes with in the memory.
pub struct SourceWord<'a> {
    pub word: Meaning,
    pub is_negation: bool,
    cooccurrence: Cooccurrence<'a>,
    best_dice: f32,
    is_accepted: bool,
}

/// A word of a draft.
pub struct TargetWord {
    pub word: Meaning,
    pub is_negation: bool,
    /// The word's key, and those of any words that it is a compound of.
    keys: Vec<u32>,
}

/// A source and its draft as the words that carry their meaning.
pub struct Accounts<'a> {
    memory: &'a Memory,
    /// The source and the draft.
    pub texts: [&'a str; 2],
    sources: Vec<SourceWord<'a>>,
    pub targets: Vec<TargetWord>,
    /// The words that the closest matches' sources have and this one lacks.
    rivals: Vec<SourceWord<'a>>,
    /// The source of the closest match, if that is [`CLOSE`].
    closest: Option<String>,
}

impl<'a> SourceWord<'a> {
    fn all_of(memory: &'a Memory, text: &str, is_wanted: impl Fn(&Meaning) -> bool) -> Vec<Self> {
        let reader = &memory.source_reader;
        let with_counts = |word: Meaning| {
            // The index has "cannot" as it is written, where its meaning is "not".
            let key = reader.keys(&text[word.range.clone()]).first().copied().unwrap_or(word.key);
            let cooccurrence = memory.index().cooccurrence(key, usize::MAX);
            let best_dice = cooccurrence.best_translation(|_| true).map_or(0.0, |best| best.1);
            Self {
                is_negation: reader.profile.negations.contains(&word.text),
                word,
                cooccurrence,
                best_dice,
                is_accepted: false,
            }
        };
        reader.meanings(text).into_iter().filter(is_wanted).map(with_counts).collect()
    }

    /// The number of pairs that have the word.
    pub fn frequency(&self) -> usize {
        self.cooccurrence.pairs.len()
    }

    fn dice(&self, target: &TargetWord) -> f32 {
        target.keys.iter().map(|&key| self.cooccurrence.dice(key)).fold(0.0, f32::max)
    }
}

impl<'a> Accounts<'a> {
    pub fn new(memory: &'a Memory, source: &'a str, draft: &'a str) -> Self {
        let sources = SourceWord::all_of(memory, source, |_| true);
        let reader = &memory.target_reader;
        let target = |word: Meaning| TargetWord {
            is_negation: reader.profile.negations.contains(&word.text),
            keys: [vec![word.key], reader.part_keys(&word.text)].concat(),
            word,
        };
        let matches = memory.index().matches(&memory.source_reader.keys(source));
        let mut rivals: Vec<SourceWord> = Vec::new();
        for &(pair, _) in matches.iter().take(CLOSEST) {
            let is_new = |word: &Meaning| sources.iter().chain(&rivals).all(|known| known.word.key != word.key);
            rivals.extend(SourceWord::all_of(memory, &memory.entry(pair).source, is_new));
        }
        let closest = matches.first().filter(|found| found.1 >= CLOSE).map(|&(pair, _)| {
            let entry = memory.entry(pair);
            let segments = memory.conventions().segments(&entry.source, &entry.target);
            Vec::from_iter(segments.into_iter().map(|segment| segment.0)).join(" ")
        });
        let targets = reader.meanings(draft).into_iter().map(target).collect();
        Self { memory, texts: [source, draft], sources, targets, rivals, closest }
    }

    /// The source's content words, qualifiers and negations for which the draft has nothing.
    pub fn missing(&self) -> Vec<&SourceWord<'a>> {
        let qualifiers = &self.memory.source_reader.profile.qualifiers;
        let counts =
            |one: &SourceWord| one.is_negation || is_content(one.word.key) || qualifiers.contains(&one.word.text);
        self.sources.iter().filter(|one| counts(one) && !self.is_translated(one)).collect()
    }

    /// The number of the source's content words for which the draft has something.
    pub fn accounted(&self) -> usize {
        self.sources.iter().filter(|one| is_content(one.word.key) && self.is_translated(one)).count()
    }

    /// The draft's words for which the source has nothing.
    pub fn unsupported(&self) -> Vec<&TargetWord> {
        self.targets.iter().filter(|one| self.supporters(one) == 0).collect()
    }

    /// The faults of negation that are plain without a network: half of a negation in two parts, and with `is_alone`, a
    /// negation that is missing from a draft with no word to spare.
    pub fn broken_negation(&self, is_alone: bool) -> Option<Fault> {
        let Profile { negations, negative_particles, particle_partners, .. } = self.memory.target_reader.profile;
        let draft = self.texts[1].to_lowercase().replace('’', "'");
        let words = Vec::from_iter(draft.split_whitespace().flat_map(|word| word.split_inclusive('\'')));
        let is_partner =
            |word: &&str| particle_partners.contains(word.trim_matches(|mark: char| !mark.is_alphabetic()));
        let lone =
            words.iter().find(|word| negative_particles.contains(word)).filter(|_| !words.iter().any(is_partner));
        let negation = self.sources.iter().find(|one| one.is_negation);
        if let Some(particle) = lone {
            return Some(negation.map_or_else(|| Fault::added(particle), |one| self.omission(one)));
        }
        let is_plain = is_alone && negations.iter().next().is_some() && self.unsupported().is_empty();
        negation.filter(|one| is_plain && !self.is_translated(one)).map(|one| self.omission(one))
    }

    /// The source of a close match that differs from this one in its negations or, if the draft `lacks_a_word`, has another
    /// word in one's place.
    pub fn misleading_match(&self, lacks_a_word: bool) -> Option<&str> {
        let reader = &self.memory.source_reader;
        let stored = reader.meanings(self.closest.as_ref()?);

        let is_exchanged =
            |word: &Meaning| is_content(word.key) && self.sources.iter().all(|own| own.word.key != word.key);
        let differs = self.has_other_negations();
        self.closest.as_deref().filter(|_| differs || lacks_a_word && stored.iter().any(is_exchanged))
    }

    /// Whether a close match has more or fewer negations than the source.
    pub fn has_other_negations(&self) -> bool {
        let reader = &self.memory.source_reader;
        let count = |text: &str| {
            reader.meanings(text).iter().filter(|word| reader.profile.negations.contains(&word.text)).count()
        };
        self.closest.as_ref().is_some_and(|stored| count(stored) != count(self.texts[0]))
    }

    /// Whether a match has a negation that may stand in for a word of the source, as in "not supported" for "only
    /// supported".
    pub fn may_have_borrowed_negation(&self) -> bool {
        self.rivals.iter().any(|one| one.is_negation) && self.sources.iter().any(|one| !self.is_translated(one))
    }

    /// The fault of a draft that has lost a word.
    pub fn omission(&self, word: &SourceWord) -> Fault {
        let message = format!("it seems to leave out \"{}\"", &self.texts[0][self.without(word).0]);
        Fault { lost: Some(word.word.range.clone()), added: None, is_grave: word.is_negation, message }
    }

    /// The bytes to take out of the source to be rid of a word, and what to put in their place: "cannot" leaves "can".
    pub fn without(&self, word: &SourceWord) -> (Range<usize>, &'static str) {
        let range = &word.word.range;
        let before = self.texts[0][..range.end].to_ascii_lowercase();
        let affirmatives = self.memory.source_reader.profile.affirmatives.iter().filter(|_| word.is_negation);
        let spellings =
            affirmatives.flat_map(|(ending, rest)| [ending.clone(), ending.replace('\'', "’")].map(|one| (one, rest)));
        let found = spellings.filter(|(ending, _)| before.ends_with(ending)).max_by_key(|(ending, _)| ending.len());
        found.map_or((range.clone(), ""), |(ending, rest)| (range.end - ending.len()..range.end, rest))
    }

    /// Takes the source words in some bytes as translated.
    pub fn accept(&mut self, range: &Range<usize>) {
        self.sources.iter_mut().for_each(|one| one.is_accepted |= range.contains(&one.word.range.start));
    }

    /// Whether the draft has something for a source word.
    fn is_translated(&self, source: &SourceWord) -> bool {
        if source.is_accepted {
            return true;
        }
        if source.is_negation {
            let in_source = self.sources.iter().filter(|one| one.is_negation).count();
            let negative = self
                .targets
                .iter()
                .filter(|one| one.is_negation || self.implies(one, source) && self.negates(one, source));
            return negative.count() >= in_source;
        }
        let is_outbid = |target: &TargetWord, key: u32| {
            let own = RIVAL_LEAD * source.cooccurrence.dice(key);
            target.word.key == key && self.rivals.iter().any(|rival| rival.cooccurrence.dice(key) > own)
        };
        let least = MIN_DICE.max(SHARE_OF_BEST * source.best_dice);
        self.targets.iter().any(|target| {
            self.are_cognates(&source.word.text, &target.word.text)
                || self.implies(target, source)
                || target.keys.iter().any(|&key| source.cooccurrence.dice(key) >= least && !is_outbid(target, key))
        })
    }

    /// Whether a word is the last of several in the draft that are alike, and outnumber the source's words for them.
    pub fn is_repeated(&self, target: &TargetWord) -> bool {
        let alike = Vec::from_iter(self.targets.iter().filter(|one| one.word.key == target.word.key));
        is_content(target.word.key)
            && alike.last().is_some_and(|last| std::ptr::eq(*last, target))
            && (1..alike.len()).contains(&self.supporters(target))
    }

    fn supporters(&self, target: &TargetWord) -> usize {
        let supports = |source: &&SourceWord| {
            source.is_negation && target.is_negation
                || self.are_cognates(&source.word.text, &target.word.text)
                || source.dice(target) >= MIN_DICE.max(SHARE_OF_BEST * source.best_dice)
                || source.frequency() > 1 && source.cooccurrence.share(target.word.key) >= MIN_BACKWARD
        };
        self.sources.iter().filter(supports).count()
    }

    /// The word of a close match, if there is one, that a word of the draft translates better than any of the source.
    pub fn rival_for(&self, target: &TargetWord) -> Option<&SourceWord<'a>> {
        let own = self.sources.iter().map(|source| source.dice(target)).fold(0.0, f32::max);
        let dice = |rival: &SourceWord| rival.cooccurrence.dice(target.word.key);
        let best = self.rivals.iter().max_by(|a, b| dice(a).total_cmp(&dice(b)))?;
        (dice(best) >= (2.0 * MIN_DICE).max(RIVAL_LEAD * own)).then_some(best)
    }

    /// Whether most translations that have a target word are of a source word.
    fn implies(&self, target: &TargetWord, source: &SourceWord) -> bool {
        let key = target.word.key;
        let together = source.cooccurrence.share(key) * source.frequency() as f32;
        let frequency = self.memory.index().target_frequency(key).unwrap_or_default()[0];
        is_content(key) && together >= MIN_BACKWARD * (frequency + 2) as f32
    }

    /// Whether a target word stands for a negation by itself, as "impossible" does. "konnte" implies "not" as surely, but
    /// comes with a "nicht".
    fn negates(&self, target: &TargetWord, negation: &SourceWord) -> bool {
        let reader = &self.memory.target_reader;
        let keys = Vec::from_iter(reader.profile.negations.iter().flat_map(|word| reader.keys(word)));
        let translations = negation
            .cooccurrence
            .pairs
            .iter()
            .rev()
            .take(SAMPLE)
            .map(|&pair| self.memory.index().target(pair as usize));
        let with_word = translations.filter(|words| words.contains(&target.word.key));
        let (with_other, alone): (Vec<_>, Vec<_>) =
            with_word.partition(|words| keys.iter().any(|key| words.contains(key)));
        alone.len() > with_other.len()
    }

    fn are_cognates(&self, source: &str, target: &str) -> bool {
        let start = &source[..source.char_indices().nth(COGNATE).map_or(source.len(), |(at, _)| at)];
        // Two letters before it are a prefix, such as the "de" of "deinstallieren".
        let is_in_compound = || target.match_indices(start).any(|(at, _)| at > 2);
        source == target
            || start.len() > 2 && target.starts_with(start)
            || start.len() > 3 && self.memory.target_reader.profile.joins_compounds && is_in_compound()
    }
}
