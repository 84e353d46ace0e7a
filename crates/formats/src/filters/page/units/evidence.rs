//! How much two blocks look like a source and its translation, without knowing either language.
//!
//! Each score is the logarithm of a likelihood ratio: that the blocks translate each other, against that they do not.

use std::collections::{HashMap, HashSet};

use lichen_core::text::is_unspaced;

use super::blocks::{Blocks, words};
use super::tokens::{Class, MAX_WORDS, Token, Tokens, frequencies};
use super::tree::TEXT;
use crate::document::fingerprint;

/// The most that the words which two blocks do not share can count against them.
const MOST_UNSHARED: f64 = -6.0;
/// How many pairs the assumed ratio of lengths and its spread are worth, when they are estimated from a page.
const PRIOR_PAIRS: f64 = 4.0;
/// The variance of the logarithm of a long block's ratio of lengths, before a page has been seen.
const PRIOR_VARIANCE: f64 = 0.03;

/// What is compared of one block.
struct Profile {
    /// A checksum of the block's own kind. All headings have one kind.
    kind: u32,
    path: u32,
    /// Whether the block is running text, which a translator may split or join.
    is_prose: bool,
    has_words: bool,
    length: f64,
    sentences: usize,
    /// The numbers of the block's tokens that the other page has too, in order.
    tokens: Vec<usize>,
    /// The score if the other block had none of this one's tokens.
    unshared: f64,
    fingerprint: u32,
}

/// What a token that both blocks have adds to their score.
#[derive(Clone, Copy)]
struct Weight {
    shared: f64,
    /// The part of [`Profile::unshared`] that is taken back.
    refund: f64,
}

pub(super) struct Evidence {
    sources: Vec<Profile>,
    targets: Vec<Profile>,
    tokens: Tokens,
    weights: Vec<Weight>,
    /// The pairs of neighbouring words in each source.
    source_bigrams: Vec<HashSet<u32>>,
    /// For each target, its pairs of neighbouring words if it is in the source's words, and otherwise none.
    copied_bigrams: Vec<Vec<u32>>,
    /// The logarithm of a translation's length over its source's.
    ratio: f64,
    variance: f64,
}

impl Evidence {
    /// `may_copy` says that the two languages are so close that a translation may be in its source's words.
    pub fn new(source: &Blocks, target: &Blocks, may_copy: bool) -> Self {
        let source_bigrams = Vec::from_iter(source.body().iter().map(|one| HashSet::from_iter(bigrams(&one.prose()))));
        let all_bigrams: HashSet<&u32> = source_bigrams.iter().flatten().collect();
        let copied = |own: Vec<u32>| {
            let is_copy = !may_copy && own.len() >= 5 && is_mostly(&own, |one| all_bigrams.contains(one));
            if is_copy { own } else { Vec::new() }
        };
        let copied_bigrams = Vec::from_iter(target.body().iter().map(|block| copied(bigrams(&block.prose()))));

        let profiles = |page: &Blocks| (0..page.body().len()).map(|at| Profile::new(page, at)).collect();
        let mut evidence = Self {
            sources: profiles(source),
            targets: profiles(target),
            tokens: Tokens::new(source, target),
            weights: Vec::new(),
            source_bigrams,
            copied_bigrams,
            ratio: 0.1,
            variance: 2.0 * PRIOR_VARIANCE,
        };
        evidence.weigh_tokens();
        evidence
    }

    /// Weighs each token by how many blocks have it on each page.
    fn weigh_tokens(&mut self) {
        let in_source = frequencies(self.tokens.sources.iter());
        // A quotation of the source says nothing of which words survive translation.
        let own = self.tokens.targets.iter().zip(&self.copied_bigrams).filter(|(_, copied)| copied.is_empty());
        let in_target = frequencies(own.map(|(tokens, _)| tokens));
        let blocks = self.sources.len().max(self.targets.len()) as f64 + 10.0;
        let mut numbers = HashMap::new();
        self.weights.clear();
        for token in self.tokens.sources.iter().flatten().filter(|token| in_target.contains_key(token)) {
            numbers.entry(token).or_insert_with(|| {
                let one = Odds::new(token.class, in_source[token], in_target[token], blocks);
                let other = Odds::new(token.class, in_target[token], in_source[token], blocks);
                self.weights.push(Weight { shared: one.found + other.found, refund: -one.lost - other.lost });
                self.weights.len() - 1
            });
        }
        let sides = [
            (&mut self.sources, &self.tokens.sources, &in_source, &in_target),
            (&mut self.targets, &self.tokens.targets, &in_target, &in_source),
        ];
        for (profiles, tokens, own, other) in sides {
            let lost = |token: &Token| {
                let count = |counts: &HashMap<Token, f64>| counts.get(token).copied();
                Odds::new(token.class, count(own).unwrap_or(1.0), count(other).unwrap_or(0.0), blocks).lost
            };
            for (profile, tokens) in profiles.iter_mut().zip(tokens) {
                profile.tokens = tokens.iter().filter_map(|token| numbers.get(token).copied()).collect();
                profile.tokens.sort_unstable();
                profile.unshared = tokens.iter().map(lost).sum();
            }
        }
    }

    /// Learns the ratio of lengths, its spread and a lexicon from the places of some sources and of their translations.
    pub fn calibrate(&mut self, pairs: impl Iterator<Item = (usize, usize)>) {
        let pairs = Vec::from_iter(pairs.filter(|&(_, target)| !self.is_copy(target)));
        self.tokens.translate_targets(&pairs);
        self.weigh_tokens();
        let pairs = pairs.iter().map(|&(source, target)| (self.sources[source].length, self.targets[target].length));
        let mut ratios = Vec::from_iter(pairs.filter(|pair| pair.0 >= 60.0).map(|pair| log_ratio(pair.0, pair.1)));
        let weight = ratios.len() as f64 / (ratios.len() as f64 + PRIOR_PAIRS);
        let middle = median(&mut ratios);
        let mut deviations = Vec::from_iter(ratios.iter().map(|ratio| (ratio - middle).abs()));
        // A normal distribution's standard deviation is 1.48 times its median deviation.
        let variance = (1.48 * median(&mut deviations)).powi(2);
        self.ratio += weight * (middle - self.ratio);
        self.variance = weight * variance + (1.0 - weight) * PRIOR_VARIANCE;
    }

    /// Whether a target is a sentence or more of the source page, word for word or nearly so.
    pub fn is_copy(&self, target: usize) -> bool {
        !self.copied_bigrams[target].is_empty()
    }

    /// A checksum that two sources share if they say the same.
    pub fn source_fingerprint(&self, source: usize) -> u32 {
        self.sources[source].fingerprint
    }

    /// The score of one source and one target.
    pub fn of_pair(&self, source_place: usize, target_place: usize) -> f64 {
        let source = &self.sources[source_place];
        let target = &self.targets[target_place];
        if source.kind != target.kind {
            return f64::NEG_INFINITY;
        }
        let place = if source.path == target.path { 0.5 } else { -3.5 };
        let is_equal = source.fingerprint == target.fingerprint;
        if self.is_copy(target_place) {
            // Less than a translation earns, so that one which stands beside its original wins.
            let is_its_copy = |one: &u32| self.source_bigrams[source_place].contains(one);
            return if is_mostly(&self.copied_bigrams[target_place], is_its_copy) {
                place + if is_equal { 2.0 } else { 1.0 }
            } else {
                f64::NEG_INFINITY
            };
        }
        let content = match (source.has_words, target.has_words) {
            (true, true) => self.of_sizes(&[source], &[target]),
            (false, false) => 0.0,
            _ => -6.0,
        };
        let equality = if is_equal { 3.0 } else { 0.0 };
        place + content + equality + self.of_tokens(&[source], &[target])
    }

    /// The score of some paragraphs that are one on the other side.
    pub fn of_join(&self, sources: &[usize], targets: &[usize]) -> f64 {
        if !sources.iter().all(|&at| self.sources[at].is_prose)
            || !targets.iter().all(|&at| self.targets[at].is_prose && !self.is_copy(at))
        {
            return f64::NEG_INFINITY;
        }
        let sources = Vec::from_iter(sources.iter().map(|&at| &self.sources[at]));
        let targets = Vec::from_iter(targets.iter().map(|&at| &self.targets[at]));
        let sizes = self.of_sizes(&sources, &targets);
        if sizes < -5.0 {
            return f64::NEG_INFINITY;
        }
        let is_in_place = sources.iter().chain(&targets).all(|one| one.path == sources[0].path);
        sizes + self.of_tokens(&sources, &targets) + if is_in_place { 0.5 } else { -2.0 }
    }

    /// The score of the two sides' lengths and numbers of sentences.
    fn of_sizes(&self, sources: &[&Profile], targets: &[&Profile]) -> f64 {
        let length = |side: &[&Profile]| side.iter().map(|one| one.length).sum::<f64>();
        let sentences = |side: &[&Profile]| side.iter().map(|one| one.sentences).sum::<usize>();
        let source_length = length(sources);
        let variance = 0.6 * self.variance + 0.003 + 1.6 / (source_length + 4.0);
        let squared = (log_ratio(source_length, length(targets)) - self.ratio).powi(2) / variance;
        // Now and then a translator adds or drops a sentence, so the tails are heavy.
        let density = (0.95 * (-squared / 2.0).exp() + 0.05 / 3.5 * (-squared / 24.5).exp()) / variance.sqrt();
        let by_sentences = match sentences(sources).abs_diff(sentences(targets)) {
            0 => 0.4,
            1 => -0.6,
            _ => -1.4,
        };
        density.ln().max(-9.0) + by_sentences
    }

    fn of_tokens(&self, sources: &[&Profile], targets: &[&Profile]) -> f64 {
        let mut shared = 0.0;
        let mut unshared: f64 = sources.iter().chain(targets).map(|one| one.unshared).sum();
        let (one, parts) = if sources.len() == 1 { (sources[0], targets) } else { (targets[0], sources) };
        for token in &one.tokens {
            if parts.iter().any(|part| part.tokens.binary_search(token).is_ok()) {
                shared += self.weights[*token].shared;
                unshared += self.weights[*token].refund;
            }
        }
        shared + unshared.clamp(MOST_UNSHARED, 0.0)
    }
}

/// What one side's token adds to a score if the other side has it too, and if it has not.
struct Odds {
    found: f64,
    lost: f64,
}

impl Odds {
    /// `own` and `other` say how many of the `blocks` have the token on each page.
    fn new(class: Class, own: f64, other: f64, blocks: f64) -> Self {
        // How often a translation keeps the token. One that is seldom dropped counts even if the other page lacks it.
        let kept = match class {
            Class::Literal => 0.9 * (other.max(0.8) / own).min(1.0),
            Class::Number => 0.9 * (other.max(0.7) / own).min(1.0),
            Class::Word => 0.7 * (other / own).min(1.0),
            Class::Mark => 0.85 * (other / own).min(1.0),
        };
        // Each side gives a part of the score. Words count for less, since they are not independent.
        let share = match class {
            Class::Literal | Class::Number => 0.7,
            Class::Word => 0.35,
            Class::Mark => 0.5,
        };
        let chance = other / blocks;
        if kept <= chance {
            return Self { found: 0.0, lost: 0.0 };
        }
        Self { found: share * (kept / chance).ln(), lost: share * ((1.0 - kept) / (1.0 - chance)).ln() }
    }
}

impl Profile {
    fn new(page: &Blocks, at: usize) -> Self {
        let block = &page.all[at];
        let node = page.node(at);
        let is_heading = |name: &str| matches!(name.as_bytes(), [b'h', b'1'..=b'6']);
        let is_heading = is_heading(&node.name) || is_heading(&page.tree.nodes[node.parent].name);
        let prose = block.prose();
        // A Chinese character or a Korean syllable says as much as two or three letters.
        let width = |c: char| match c {
            '\u{3040}'..='\u{30ff}' => 1.4,
            '\u{ac00}'..='\u{d7af}' => 2.2,
            _ if is_unspaced(c) => 3.0,
            _ => 1.0,
        };
        Self {
            kind: crc32fast::hash(if is_heading { b"heading" } else { node.name.as_bytes() }),
            path: node.path,
            is_prose: block.has_words() && node.name == TEXT && !is_heading,
            has_words: block.has_words(),
            length: prose.chars().map(width).sum(),
            sentences: sentences(&prose),
            tokens: Vec::new(),
            unshared: 0.0,
            fingerprint: fingerprint([if block.has_words() { &prose } else { page.written(at) }]),
        }
    }
}

/// A checksum for each pair of neighbouring words.
fn bigrams(prose: &str) -> Vec<u32> {
    let words = Vec::from_iter(words(prose).take(MAX_WORDS).map(|word| crc32fast::hash(word.as_bytes())));
    words.windows(2).map(|pair| pair[0].rotate_left(7) ^ pair[1]).collect()
}

/// Whether two thirds of some items pass a test.
fn is_mostly(items: &[u32], test: impl Fn(&u32) -> bool) -> bool {
    3 * items.iter().filter(|item| test(item)).count() >= 2 * items.len()
}

/// Roughly how many sentences a text has, counted alike in every language.
fn sentences(prose: &str) -> usize {
    let ends = prose.trim_end().char_indices().filter(|&(at, c)| {
        let rest = &prose[at + c.len_utf8()..];
        let is_end = "。！？।".contains(c) || ".!?؟".contains(c) && rest.starts_with(' ');
        is_end && rest.trim_start().starts_with(|next: char| !next.is_lowercase())
    });
    1 + ends.count()
}

fn log_ratio(source_length: f64, target_length: f64) -> f64 {
    ((target_length + 4.0) / (source_length + 4.0)).ln()
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}
