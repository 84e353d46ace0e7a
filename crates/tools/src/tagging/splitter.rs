//! Splits raw text into words as a treebank does. An averaged perceptron labels each gap between two characters, and a
//! table has the multiword tokens whose words are spelled otherwise, such as French "du" for "de le".

use std::collections::BTreeMap;

use lichen_formats::conllu::Token;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const EPOCHS: usize = 6;
/// How far the right label must lead in training, so that it still leads where some of its features are new.
const MARGIN: f32 = 20.0;
/// How many characters on each side of a gap its features can see.
const REACH: usize = 10;

/// What a gap between two characters is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    InWord,
    BetweenTokens,
    /// Between the words of a multiword token.
    BetweenWords,
}

const GAPS: [Gap; 3] = [Gap::InWord, Gap::BetweenTokens, Gap::BetweenWords];

/// The characters between two spaces, and whether they end their sentence.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Chunk {
    characters: Vec<char>,
    is_last: bool,
}

/// Gathers a treebank's tokens.
#[derive(Default)]
pub struct Examples {
    /// Each distinct chunk, with how often each labelling of the gaps before its characters came.
    chunks: BTreeMap<Chunk, BTreeMap<Vec<Gap>, usize>>,
    /// For each token in lower case, how often it stood for some other words. With none, it stood for itself.
    readings: BTreeMap<String, BTreeMap<Vec<String>, usize>>,
    has_split: bool,
}

/// A trained splitter.
#[derive(Serialize, Deserialize)]
pub struct Splitter {
    /// The weight of each kind of gap, by the CRC-32 of a feature.
    weights: BTreeMap<u32, [f32; 3]>,
    expansions: BTreeMap<String, Vec<String>>,
}

impl Examples {
    pub fn add(&mut self, sentence: &[Token]) {
        let chunks = Vec::from_iter(sentence.split_inclusive(|token| token.has_space_after));
        for (number, tokens) in (1..).zip(&chunks) {
            let mut chunk = Chunk { characters: Vec::new(), is_last: number == chunks.len() };
            let mut gaps = Vec::new();
            for Token { text, words, .. } in *tokens {
                let is_spelled_out = words.concat() == *text;
                let parts = if is_spelled_out { &words[..] } else { std::slice::from_ref(text) };
                for (at, part) in parts.iter().enumerate() {
                    chunk.characters.extend(part.chars());
                    gaps.push(if at == 0 { Gap::BetweenTokens } else { Gap::BetweenWords });
                    gaps.resize(chunk.characters.len(), Gap::InWord);
                }
                let reading = words.iter().filter(|_| !is_spelled_out).map(|word| word.to_lowercase()).collect();
                *self.readings.entry(text.to_lowercase()).or_default().entry(reading).or_default() += 1;
                self.has_split |= tokens.len() > 1;
            }
            *self.chunks.entry(chunk).or_default().entry(gaps).or_default() += 1;
        }
    }

    /// The splitter, unless the text has a space after every token, and so does not show how it was split.
    pub fn train(self, seed: u64) -> Option<Splitter> {
        self.has_split.then_some(())?;
        let mut examples = Vec::new();
        for (chunk, labellings) in &self.chunks {
            let (gaps, count) = commonest(labellings)?;
            // A common chunk matters more, but unseen ones are like the rare.
            for _ in 0..=count.ilog(4) {
                examples.extend((1..gaps.len()).map(|at| (chunk.features(at), gaps[at])));
            }
        }
        let mut random = fastrand::Rng::with_seed(seed);
        // The weights, and the sum of their updates, each times the step at which it came (Daumé, 2006).
        let mut weights = FxHashMap::<u32, [[f64; 3]; 2]>::default();
        let mut step = 1.0;
        for _ in 0..EPOCHS {
            random.shuffle(&mut examples);
            for (features, right) in &examples {
                let own =
                    features.iter().filter_map(|feature| Some(weights.get(feature)?[0].map(|weight| weight as f32)));
                let found = best(own.chain([GAPS.map(|gap| if gap == *right { -MARGIN } else { 0.0 })]));
                for &feature in features.iter().filter(|_| found != *right) {
                    let [current, sums] = weights.entry(feature).or_default();
                    for (gap, change) in [(*right, 1.0), (found, -1.0)] {
                        current[gap as usize] += change;
                        sums[gap as usize] += step * change;
                    }
                }
                step += 1.0;
            }
        }
        let mean = |[current, sums]: [[f64; 3]; 2]| [0, 1, 2].map(|gap| (current[gap] - sums[gap] / step) as f32);
        let expansions =
            self.readings.iter().filter_map(|(text, readings)| Some((text.clone(), commonest(readings)?.0.clone())));
        Some(Splitter {
            weights: weights.into_iter().map(|(feature, both)| (feature, mean(both))).collect(),
            expansions: expansions.filter(|entry| !entry.1.is_empty()).collect(),
        })
    }
}

fn commonest<T>(counts: &BTreeMap<T, usize>) -> Option<(&T, usize)> {
    counts.iter().map(|(item, &count)| (item, count)).max_by_key(|entry| entry.1)
}

fn best(weights: impl Iterator<Item = [f32; 3]>) -> Gap {
    let sums = weights.fold([0.0; 3], |sums, own| [0, 1, 2].map(|gap| sums[gap] + own[gap]));
    GAPS.into_iter().fold(Gap::InWord, |best, gap| if sums[gap as usize] > sums[best as usize] { gap } else { best })
}

fn class(character: char) -> char {
    match character {
        ' ' => ' ',
        _ if character.is_uppercase() => 'A',
        _ if character.is_alphabetic() => 'a',
        _ if character.is_numeric() => '0',
        _ => '.',
    }
}

impl Chunk {
    /// The features of the gap before the character `at`.
    fn features(&self, at: usize) -> Vec<u32> {
        // Typographic quotes are read as plain ones, of which a treebank may have no others.
        let plain = |&character: &char| match character {
            '’' | '‘' => '\'',
            '“' | '”' => '"',
            other => other,
        };
        let side = |characters: &mut dyn Iterator<Item = &char>| {
            Vec::from_iter(characters.map(plain).chain(std::iter::repeat(' ')).take(REACH))
        };
        let (left, right) = (side(&mut self.characters[..at].iter().rev()), side(&mut self.characters[at..].iter()));
        let spelled = |side: &[char], len: usize| String::from_iter(&side[..len]).to_lowercase();
        let classes = |side: &[char], len: usize| String::from_iter(side[..len].iter().copied().map(class));
        let run =
            |side: &[char]| spelled(side, side.iter().take_while(|character| character.is_alphanumeric()).count());
        let near = &self.characters[at.saturating_sub(8 * REACH)..self.characters.len().min(at + 8 * REACH)];
        let is_address =
            near.contains(&'@') || near.windows(3).any(|three| three == [':', '/', '/'] || three == ['w'; 3]);
        let both = classes(&left, 1) + &classes(&right, 1);
        let spellings = [
            [1, 0],
            [0, 1],
            [1, 1],
            [2, 1],
            [1, 2],
            [2, 2],
            [0, 3],
            [0, 4],
            [2, 4],
            [3, REACH],
            [0, REACH],
            [REACH, 1],
            [REACH, REACH],
        ];
        let spellings =
            spellings.map(|[before, after]| format!("{} {} {both}", spelled(&left, before), spelled(&right, after)));
        let others = [
            both.clone(),
            classes(&left, 2) + &classes(&right, 2),
            classes(&left, 3) + &spelled(&right, 1) + &classes(&right, 3),
            classes(&left, 3) + &spelled(&left, 1) + &classes(&right, 3),
            run(&left) + &spelled(&right, 1),
            spelled(&left, 1) + &run(&right),
            run(&left[1..]) + &spelled(&left, 1) + &both,
            run(&right[1..]) + &spelled(&right, 1) + &both,
            format!("{is_address} {both}"),
            format!("{} {}", self.is_last, spelled(&right, 2)),
            format!("{} {both}", left[0] == right[0]),
        ];
        let hash = |(number, text): (u32, String)| crc32fast::hash(format!("{number} {text}").as_bytes());
        (0..).zip(spellings.into_iter().chain(others)).map(hash).collect()
    }
}

impl Splitter {
    /// The tokens of a sentence.
    pub fn split(&self, line: &str) -> Vec<Token> {
        let mut tokens = Vec::<Token>::new();
        let mut texts = line.split_whitespace().peekable();
        while let Some(text) = texts.next() {
            let chunk = Chunk { characters: text.chars().collect(), is_last: texts.peek().is_none() };
            let mut words = vec![(Gap::BetweenTokens, String::from(chunk.characters[0]))];
            for (at, &character) in chunk.characters.iter().enumerate().skip(1) {
                match best(chunk.features(at).iter().filter_map(|feature| self.weights.get(feature).copied())) {
                    Gap::InWord => words.last_mut().into_iter().for_each(|word| word.1.push(character)),
                    gap => words.push((gap, character.into())),
                }
            }
            for words in words.chunk_by(|_, next| next.0 == Gap::BetweenWords) {
                let words = Vec::from_iter(words.iter().map(|word| word.1.clone()));
                let text = words.concat();
                let words = self.expansions.get(&text.to_lowercase()).cloned().unwrap_or(words);
                tokens.push(Token { text, words, has_space_after: false });
            }
            tokens.last_mut().into_iter().for_each(|token| token.has_space_after = true);
        }
        tokens
    }
}
