//! Embeds words in any spelling, from the word, its letters and its affixes, and encodes them in their sentence.

use std::hash::{Hash, Hasher};

use lichen_core::WordList;
use lichen_tensor::autodiff::{NO_ROW, Segments, Tape, Tensor, Var};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Vectors;
use crate::file::{ModelFileError, require};
use crate::layers::{Bidirectional, Builder, Dense};

const LETTER: usize = 32;
const SPELLING: usize = 64;
/// The most letters that are read of a word. A longer word gives half of them from each end.
const MAX_LETTERS: usize = 20;
/// The most words to take from pretrained vectors besides those of the training text.
const MAX_BORROWED: usize = 50_000;
const SPREAD: f32 = 0.3;
/// The width to which a pretrained encoder's vectors are projected.
const CONTEXTUAL: usize = 192;
const CONTEXTUAL_DROPOUT: f32 = 0.15;

/// A word in its sentence.
#[derive(Clone, Debug)]
pub struct Token {
    /// The word's spelling.
    pub text: String,
    /// What a pretrained encoder makes of the word there. It is empty for a model that has no such encoder.
    pub vector: Vec<f32>,
}

impl<T: Into<String>> From<T> for Token {
    fn from(text: T) -> Self {
        Self { text: text.into(), vector: Vec::new() }
    }
}

impl Hash for Token {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
        bytemuck::cast_slice::<f32, u8>(&self.vector).hash(hasher);
    }
}

/// The words, letters and affixes that have embeddings: those seen twice in training, and words with pretrained
/// vectors.
#[derive(Serialize, Deserialize)]
pub(crate) struct Inventory {
    /// The words, in lower case.
    words: WordList,
    counts: Vec<u32>,
    letters: WordList,
    affixes: WordList,
    embedding: usize,
    /// Whether a word is read by its embedding alone, and not by its spelling.
    #[serde(default)]
    pub is_words_only: bool,
    /// The mean and the standard deviation of each number in the tokens' vectors. A few of an encoder's are far larger
    /// than the rest.
    #[serde(default)]
    scales: Vec<[f32; 2]>,
}

pub(crate) struct WordEmbedder {
    words: Var,
    speller: Option<Speller>,
    projection: Option<Dense>,
    pub width: usize,
}

struct Speller {
    letters: Var,
    affixes: Var,
    char_lstm: Bidirectional,
}

/// The strings that come at least twice, with their counts.
pub(crate) fn repeated<T: AsRef<str>>(texts: impl Iterator<Item = T>) -> (WordList, Vec<u32>) {
    let mut all = WordList::default();
    let mut counts = Vec::new();
    for text in texts {
        let word = all.add(text.as_ref());
        counts.resize(all.texts().len(), 0);
        counts[word.index()] += 1;
    }
    let (texts, counts): (Vec<_>, _) = Vec::from(all).into_iter().zip(counts).filter(|one| one.1 > 1).unzip();
    (texts.into(), counts)
}

pub(crate) fn prefix(word: &str, letters: usize) -> Option<&str> {
    word.char_indices().nth(letters - 1).map(|(at, last)| &word[..at + last.len_utf8()])
}

pub(crate) fn suffix(word: &str, letters: usize) -> Option<&str> {
    word.char_indices().nth_back(letters - 1).map(|(at, _)| &word[at..])
}

/// A word's prefixes, its suffixes, and its shape, such as `Aa-0`.
fn affixes(word: &str) -> Vec<String> {
    let class = |c: char| {
        if c.is_uppercase() {
            'A'
        } else if c.is_alphabetic() {
            'a'
        } else if c.is_numeric() {
            '0'
        } else {
            c
        }
    };
    let lower = word.to_lowercase();
    let mut shape = word.chars().take(MAX_LETTERS).map(class).collect::<Vec<_>>();
    shape.dedup();
    let starts = (2..=5).filter_map(|letters| Some(["<", prefix(&lower, letters)?].concat()));
    let ends = (1..=5).filter_map(|letters| Some([">", suffix(&lower, letters)?].concat()));
    starts.chain(ends).chain([['='].into_iter().chain(shape).collect()]).collect()
}

impl Inventory {
    pub fn new<'a>(
        tokens: impl Iterator<Item = &'a Token> + Clone,
        embedding: usize,
        vectors: Option<&Vectors>,
    ) -> Self {
        let text = tokens.clone().map(|token| token.text.as_str());
        let (mut words, mut counts) = repeated(text.clone().map(str::to_lowercase));
        if let Some(vectors) = vectors {
            let own = text.clone().filter(|word| vectors.of(word).is_some());
            own.for_each(|word| _ = words.add(&word.to_lowercase()));
            vectors.words().iter().take(MAX_BORROWED).for_each(|word| _ = words.add(&word.to_lowercase()));
            counts.resize(words.texts().len(), 1);
        }
        let mut forms = WordList::default();
        text.clone().for_each(|word| _ = forms.add(word));
        let letters = repeated(text.flat_map(|word| word.split_inclusive(|_| true))).0;
        Self {
            words,
            counts,
            letters,
            affixes: repeated(forms.texts().iter().flat_map(|word| affixes(word))).0,
            embedding,
            is_words_only: false,
            scales: scales(tokens),
        }
    }

    /// The builder for a stored network of this inventory and `size`.
    pub fn stored(&self, size: Size) -> Result<Builder, ModelFileError> {
        require(self.counts.len() == self.words.texts().len())?;
        Builder::stored(size.layers, &[size.hidden, self.embedding])
    }

    fn spell(&self, word: &str) -> Vec<u32> {
        let id = |letter| self.letters.find(letter).map_or(NO_ROW, |letter| letter.0);
        let mut ids: Vec<u32> = word.split_inclusive(|_| true).map(id).collect();
        if ids.len() > MAX_LETTERS {
            ids.drain(MAX_LETTERS / 2..ids.len() - MAX_LETTERS / 2);
        }
        if ids.is_empty() { vec![NO_ROW] } else { ids }
    }
}

fn scales<'a>(tokens: impl Iterator<Item = &'a Token>) -> Vec<[f32; 2]> {
    let mut sums = Vec::new();
    for Token { vector, .. } in tokens {
        sums.resize(sums.len().max(vector.len()), [0.0; 3]);
        for (sum, value) in sums.iter_mut().zip(vector.iter().copied().map(f64::from)) {
            *sum = [sum[0] + 1.0, sum[1] + value, sum[2] + value * value];
        }
    }
    let scale =
        |[count, sum, squares]: [f64; 3]| [sum / count, (squares / count - (sum / count).powi(2)).max(1e-4).sqrt()];
    sums.into_iter().map(|sums| scale(sums).map(|value| value as f32)).collect()
}

fn rows(list: &WordList) -> usize {
    list.texts().len().max(1)
}

impl Speller {
    /// For each form, the summary of its letters and the sum of its affixes.
    fn embed(&self, tape: &mut Tape, inventory: &Inventory, forms: &[&str]) -> [Var; 2] {
        let spelled: Vec<_> = forms.iter().map(|word| inventory.spell(word)).collect();
        let letters = tape.gather_rows(self.letters, spelled.concat());
        let letters = tape.dropout(letters, 0.1);
        let spelling = self.char_lstm.summarize(tape, letters, &spelled.iter().map(Vec::len).collect());
        let known =
            |word: &&str| affixes(word).iter().filter_map(|affix| Some(inventory.affixes.find(affix)?.0)).collect();
        let mut bags: Vec<Vec<u32>> = forms.iter().map(known).collect();
        tape.random()
            .into_iter()
            .for_each(|random| bags.iter_mut().for_each(|bag| bag.retain(|_| random.f32() > 0.25)));
        let members = bags.iter().flatten().map(|&id| (id, 1.0));
        [spelling, tape.embedding_bag(self.affixes, members, &bags.iter().map(Vec::len).collect())]
    }
}

impl WordEmbedder {
    pub fn new(builder: &mut Builder, inventory: &Inventory, vectors: Option<&Vectors>) -> Self {
        let words = builder.table("words", [rows(&inventory.words), inventory.embedding], 0.03);
        vectors
            .into_iter()
            .for_each(|vectors| vectors.copy_into(&mut builder.weights[words], &inventory.words, SPREAD));
        let speller = (!inventory.is_words_only).then(|| Speller {
            letters: builder.table("letters", [rows(&inventory.letters), LETTER], SPREAD),
            affixes: builder.table("affixes", [rows(&inventory.affixes), SPELLING], 0.03),
            char_lstm: builder.bidirectional("speller", LETTER, SPELLING),
        });
        let projection =
            (!inventory.scales.is_empty()).then(|| builder.dense("contextual", inventory.scales.len(), CONTEXTUAL));
        let width = inventory.embedding
            + speller.as_ref().map_or(0, |_| 3 * SPELLING)
            + projection.as_ref().map_or(0, |_| CONTEXTUAL);
        Self { words, speller, projection, width }
    }

    /// The words' vectors, `[words, width]`. In training, the rarer a word, the more often it is read by its spelling
    /// alone.
    pub fn embed(&self, tape: &mut Tape, inventory: &Inventory, words: &[&Token]) -> Var {
        let mut numbers = FxHashMap::default();
        let mut forms = Vec::new();
        let number = |word| *numbers.entry(word).or_insert_with(|| (forms.len() as u32, forms.push(word)).0);
        let tokens: Vec<u32> = words.iter().map(|word| word.text.as_str()).map(number).collect();
        let spelled = self.speller.as_ref().map(|speller| speller.embed(tape, inventory, &forms));

        let ids: Vec<_> = forms.iter().map(|word| inventory.words.find(&word.to_lowercase())).collect();
        let mut is_hidden =
            |count: u32| tape.random().is_some_and(|random| random.f32() < 0.1 + 1.0 / (1.0 + count as f32));
        let ids = tokens.iter().map(|&form| ids[form as usize].filter(|id| !is_hidden(inventory.counts[id.index()])));
        let ids = ids.map(|id| id.map_or(NO_ROW, |id| id.0)).collect();
        let mut parts = vec![tape.gather_rows(self.words, ids)];
        parts.extend(spelled.into_iter().flatten().map(|table| tape.gather_rows(table, tokens.clone())));
        if let Some(projection) = &self.projection {
            let mut scaled = Tensor::zeros([words.len(), inventory.scales.len()]);
            for (row, word) in words.iter().enumerate() {
                let cells = scaled.row_mut(row).iter_mut().zip(&word.vector).zip(&inventory.scales);
                cells.for_each(|((cell, value), [mean, deviation])| *cell = SPREAD * (value - mean) / deviation);
            }
            let scaled = tape.constant(scaled);
            let scaled = tape.dropout(scaled, CONTEXTUAL_DROPOUT);
            parts.push(projection.apply(tape, scaled));
        }
        tape.concat(&parts)
    }
}

/// Stacked bidirectional LSTMs.
pub(crate) struct StackedBiLstm(Vec<Bidirectional>);

impl StackedBiLstm {
    pub fn new(builder: &mut Builder, name: &str, inputs: usize, Size { layers, hidden, .. }: Size) -> Self {
        let layer =
            |at| builder.bidirectional(&format!("{name}.{at}"), if at == 0 { inputs } else { 2 * hidden }, hidden);
        Self((0..layers).map(layer).collect())
    }

    /// The last layer's output, `[words, 2 × hidden]`.
    pub fn encode(&self, tape: &mut Tape, words: Var, sentences: &Segments, dropout: f32) -> Var {
        let x = tape.dropout(words, dropout);
        self.0.iter().fold(x, |x, layer| {
            let y = layer.apply(tape, x, sentences);
            tape.dropout(y, dropout)
        })
    }
}

/// The dimensions of a recurrent network.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Size {
    /// The number of hidden layers.
    pub layers: usize,
    /// The units in each layer, for each direction.
    pub hidden: usize,
    /// The length of a word's or symbol's vector.
    pub embedding: usize,
}
