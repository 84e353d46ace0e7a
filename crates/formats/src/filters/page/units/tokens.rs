//! What a block may share with its translation: addresses, code, numbers, names, related words and punctuation.

use std::collections::{BTreeMap, HashMap, HashSet};

use lichen_core::text::is_unspaced;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::blocks::{Blocks, addresses, words};
use crate::filters::page::tags;

/// How many first letters two words must share to count as cognates (Simard, Foster and Isabelle, 1992).
const COGNATE_LETTERS: usize = 4;
/// The most words of a block that are looked at.
pub(super) const MAX_WORDS: usize = 400;
/// The most pairs of blocks, and the most words of each block, that a lexicon is learned from.
const LEXICON_PAIRS: usize = 300;
const LEXICON_WORDS: usize = 60;
/// In how many pairs of blocks two words must meet to be taken for translations, so that no one pair proves itself.
const LEAST_MEETINGS: u32 = 3;
const LEAST_DICE: f64 = 0.6;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Class {
    /// An address or a stretch of code.
    Literal,
    Number,
    /// The start of a word, or two Chinese or Japanese characters.
    Word,
    /// A kind of punctuation or of markup.
    Mark,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Token {
    pub class: Class,
    checksum: u32,
}

/// The distinct tokens of each block of two pages.
pub(super) struct Tokens {
    pub sources: Vec<Vec<Token>>,
    pub targets: Vec<Vec<Token>>,
}

impl Token {
    fn new(class: Class, text: &str) -> Self {
        Self { class, checksum: crc32fast::hash(text.as_bytes()) }
    }
}

impl Tokens {
    pub fn new(source: &Blocks, target: &Blocks) -> Self {
        let of_page = |page: &Blocks| (0..page.body().len()).map(|at| of_block(page, at)).collect();
        Self { sources: of_page(source), targets: of_page(target) }
    }

    /// Learns which words translate each other from the places of some sources and of their likely translations, as
    /// Moore (2002) does, and gives each target the source's word for its own.
    pub fn translate_targets(&mut self, pairs: &[(usize, usize)]) {
        let pairs = &pairs[..pairs.len().min(LEXICON_PAIRS)];
        let in_source = frequencies(pairs.iter().map(|pair| &self.sources[pair.0]));
        let in_target = frequencies(pairs.iter().map(|pair| &self.targets[pair.1]));
        let telling = |tokens: &[Token], counts: &HashMap<Token, f64>| {
            let range = f64::from(LEAST_MEETINGS)..=pairs.len() as f64 / 3.0;
            let words = tokens.iter().filter(|token| token.class == Class::Word && range.contains(&counts[token]));
            Vec::from_iter(words.copied().take(LEXICON_WORDS))
        };
        let mut meetings = Vec::new();
        for &(source, target) in pairs {
            let translations = telling(&self.targets[target], &in_target);
            for word in telling(&self.sources[source], &in_source) {
                meetings.extend(
                    translations.iter().map(|other| u64::from(word.checksum) << 32 | u64::from(other.checksum)),
                );
            }
        }
        meetings.sort_unstable();
        let word = |bits: u64| Token { class: Class::Word, checksum: bits as u32 };
        let mut entries = Vec::new();
        for run in meetings.chunk_by(|a, b| a == b).filter(|run| run.len() >= LEAST_MEETINGS as usize) {
            let dice = 2.0 * run.len() as f64 / (in_source[&word(run[0] >> 32)] + in_target[&word(run[0])]);
            entries.extend((dice >= LEAST_DICE).then_some((dice, word(run[0] >> 32), word(run[0]))));
        }
        // Each word takes only its best partner.
        entries.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = HashSet::new();
        let mut lexicon = BTreeMap::new();
        for (_, source, target) in entries {
            if !lexicon.contains_key(&target) && taken.insert(source) {
                lexicon.insert(target, source);
            }
        }
        for tokens in &mut self.targets {
            tokens.iter_mut().for_each(|token| *token = lexicon.get(token).copied().unwrap_or(*token));
            tokens.sort_unstable();
            tokens.dedup();
        }
    }
}

/// How many blocks have each token.
pub(super) fn frequencies<'a>(blocks: impl Iterator<Item = &'a Vec<Token>>) -> HashMap<Token, f64> {
    let mut counts = HashMap::new();
    blocks.flatten().for_each(|&token| *counts.entry(token).or_default() += 1.0);
    counts
}

/// A block's tokens. Its markup is included, since it has addresses, code and the ids of headings.
fn of_block(page: &Blocks, at: usize) -> Vec<Token> {
    let written = page.written(at);
    let addresses = addresses(written).map(|whole| whole.rsplit("://").next().unwrap_or(whole).trim_end_matches('/'));
    // A translator may lead a link to a translated heading.
    let addresses = addresses.filter_map(|address| address.split('#').next());
    let code = written.split('`').skip(1).step_by(2).filter(|code| !code.contains('\n'));
    let literals = addresses.chain(code).filter(|literal| !literal.is_empty());
    let mut tokens = Vec::from_iter(literals.map(|literal| Token::new(Class::Literal, literal)));

    let plain = if written.contains('&') { tags::unescaped(written) } else { written.to_owned() };
    let letter = |c: char| match c {
        // Japanese puts no space around a name.
        _ if is_unspaced(c) => ' ',
        // These often stand for one another in borrowed words.
        'k' | 'z' => 'c',
        _ => c,
    };
    let letters = plain.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase);
    for word in words(&letters.map(letter).collect::<String>()).take(MAX_WORDS) {
        if word.chars().nth(2).is_some() {
            let end = word.char_indices().nth(COGNATE_LETTERS).map_or(word.len(), |(end, _)| end);
            tokens.push(Token::new(Class::Word, &word[..end]));
        }
    }

    let prose = page.all[at].prose().nfkc().collect::<String>();
    // A cell that has only a number is no passage.
    let counted = if page.node(at).name == "tr" { written } else { &prose };
    let numbers = counted.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    tokens.extend(numbers.take(MAX_WORDS).map(|number| Token::new(Class::Number, number)));
    let is_content = |c: char| is_unspaced(c) && c.is_alphabetic() && !('\u{3040}'..='\u{309f}').contains(&c);
    let characters = prose.char_indices().zip(prose.chars().skip(1));
    for ((start, first), second) in characters.filter(|((_, a), b)| is_content(*a) && is_content(*b)).take(MAX_WORDS) {
        tokens.push(Token::new(Class::Word, &prose[start..start + first.len_utf8() + second.len_utf8()]));
    }
    let marks = ["?", "!", "(", "@", "%"].into_iter().filter(|mark| prose.contains(mark));
    let marks = marks.chain(["](", "**"].into_iter().filter(|mark| written.contains(mark)));
    tokens
        .extend(marks.chain(prose.trim_end().ends_with(':').then_some(":")).map(|mark| Token::new(Class::Mark, mark)));
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}
