//! Embeds words in any spelling, from the word, its letters and its affixes, and encodes them in their sentence.

use lichen_core::WordList;
use lichen_tensor::autodiff::{NO_ROW, Segments, Tape, Var};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Vectors;
use crate::file::{ModelFileError, require};
use crate::layers::{Bidirectional, Builder};

const LETTER: usize = 32;
const SPELLING: usize = 64;
/// The most letters that are read of a word. A longer word gives half of them from each end.
const MAX_LETTERS: usize = 20;
/// The most words to take from pretrained vectors besides those of the training text.
const MAX_BORROWED: usize = 50_000;
const SPREAD: f32 = 0.3;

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
}

pub(crate) struct WordEmbedder {
    words: Var,
    letters: Var,
    affixes: Var,
    char_lstm: Bidirectional,
    pub width: usize,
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
    pub fn new<'a>(text: impl Iterator<Item = &'a str> + Clone, embedding: usize, vectors: Option<&Vectors>) -> Self {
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

impl WordEmbedder {
    pub fn new(builder: &mut Builder, inventory: &Inventory, vectors: Option<&Vectors>) -> Self {
        let rows = |list: &WordList| list.texts().len().max(1);
        let words = builder.table("words", [rows(&inventory.words), inventory.embedding], 0.03);
        vectors
            .into_iter()
            .for_each(|vectors| vectors.copy_into(&mut builder.weights[words], &inventory.words, SPREAD));
        Self {
            words,
            letters: builder.table("letters", [rows(&inventory.letters), LETTER], SPREAD),
            affixes: builder.table("affixes", [rows(&inventory.affixes), SPELLING], 0.03),
            char_lstm: builder.bidirectional("speller", LETTER, SPELLING),
            width: inventory.embedding + 3 * SPELLING,
        }
    }

    /// The words' vectors, `[words, width]`. In training, the rarer a word, the more often it is read by its spelling
    /// alone.
    pub fn embed(&self, tape: &mut Tape, inventory: &Inventory, words: &[&str]) -> Var {
        let mut numbers = FxHashMap::default();
        let mut forms = Vec::new();
        let number = |&word| *numbers.entry(word).or_insert_with(|| (forms.len() as u32, forms.push(word)).0);
        let tokens: Vec<u32> = words.iter().map(number).collect();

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
        let affixes = tape.embedding_bag(
            self.affixes,
            bags.iter().flatten().map(|&id| (id, 1.0)),
            &bags.iter().map(Vec::len).collect(),
        );

        let ids: Vec<_> = forms.iter().map(|word| inventory.words.find(&word.to_lowercase())).collect();
        let mut is_hidden =
            |count: u32| tape.random().is_some_and(|random| random.f32() < 0.1 + 1.0 / (1.0 + count as f32));
        let ids = tokens.iter().map(|&form| ids[form as usize].filter(|id| !is_hidden(inventory.counts[id.index()])));
        let ids = ids.map(|id| id.map_or(NO_ROW, |id| id.0)).collect();
        let parts = [
            tape.gather_rows(self.words, ids),
            tape.gather_rows(spelling, tokens.clone()),
            tape.gather_rows(affixes, tokens),
        ];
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
