//! The network as a [`Translator`], with or without the memory's guidance.

use std::ops::Range;

use lichen_core::text::{Emphasis, Format, Spacing};
use lichen_core::{Piece, State, Task};
use lichen_decoding::{
    Alternative, Constraint, Drafts, Enforcement, Options, Origin, Sentence, TagPair, Translator, Trust, plain,
    protection,
};
use lichen_memory::{ForcedDecoder, ForcedWord, Word, WordPair};
use lichen_search::Hypothesis;
use rayon::prelude::*;

use crate::codec::{EncodedSentence, Token};
use crate::gate::BACKGROUND_GATE;
use crate::guided::Guided;
use crate::model::TranslationModel;
use crate::scorer::{ConstrainedCursor, ConstrainedScorer, Guide};

/// Translates with an engine's network.
#[derive(Clone, Copy)]
pub struct NeuralDecoder<'a> {
    /// The network, with the memory's tables and the gate.
    guided: &'a Guided,
    /// Whether the memory steers the network.
    uses_memory: bool,
    /// The method that the drafts are credited to.
    origin: Origin,
    /// The text with which each translation is to begin.
    pub prefix: &'a str,
}

/// A sentence as pieces, and the pairs of tags that were taken out of it.
struct Input {
    sentence: EncodedSentence,
    /// The text without its pairs of tags.
    plain: String,
    tag_pairs: Vec<TagPair>,
    /// If the drafts will be tested for adequacy, the bytes of each word of the plain text, and its pieces.
    words: Vec<[Range<usize>; 2]>,
}

impl Guided {
    /// The decoder of the method that `origin` names. It is guided if `has_memory`, unless that method is `Neural`.
    pub fn decoder(&self, origin: Origin, has_memory: bool) -> NeuralDecoder<'_> {
        NeuralDecoder { guided: self, uses_memory: has_memory && origin != Origin::Neural, origin, prefix: "" }
    }
}

/// Forced decoding by the network alone, so that its scores owe nothing to the memory.
impl ForcedDecoder for Guided {
    fn force_decode(&self, pair: &WordPair) -> Option<Vec<ForcedWord>> {
        self.decoder(Origin::Neural, false).force_decode(pair)
    }

    fn log_probs(&self, pairs: &[[&str; 2]]) -> Option<Vec<f32>> {
        let pairs: Vec<_> =
            pairs.iter().map(|&[source, target]| self.model.pieces_of(source, target)).collect::<Option<_>>()?;
        Some(lichen_tensor::spread(|| {
            let mut cursor = self.model.network.cursor(1);
            let starts = cursor.start(&Vec::from_iter(pairs.iter().map(|pair| &pair[0][..])));
            let follow = |(start, [_, output]): (State, &[Vec<Piece>; 2])| cursor.follow(start, output);
            let chains = Vec::from_iter(starts.into_iter().zip(&pairs).map(follow));
            cursor.predict(&chains.concat());
            let total = |(states, [_, output]): (&Vec<State>, &[Vec<Piece>; 2])| {
                states.iter().zip(output).map(|(&state, &piece)| cursor.log_prob(state, piece)).sum()
            };
            chains.iter().zip(&pairs).map(total).collect()
        }))
    }
}

impl Translator for NeuralDecoder<'_> {
    fn has_words(&self, text: &str, format: Format) -> Option<bool> {
        // No piece has twenty bytes on average, so longer text is refused without being encoded first.
        let longest = self.guided.model.longest_source();
        let alone = Self { uses_memory: false, ..*self };
        let sentence = (text.len() <= 20 * longest).then(|| alone.encode(text, format, &[], &[]).sentence)?;
        (sentence.input.len() <= longest).then_some(sentence.has_words)
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, task: &Task) -> Vec<Drafts> {
        let model = &self.guided.model;
        let encode = |sentence: &&Sentence| {
            let mut input = self.encode(&sentence.text, sentence.format, &sentence.enforced(), &sentence.lost_words);
            if input.sentence.input.len() > model.longest {
                // The terms have made the sentence too long for the network, so they cannot be enforced.
                input = self.encode(&sentence.text, sentence.format, &[], &sentence.lost_words);
            }
            let related = sentence.related.iter().filter_map(|[source, target]| model.example(source, target));
            input.sentence.related = related.map(|example| example.pair.target).collect();
            for word in &sentence.avoided {
                match word.parse::<char>() {
                    Ok(mark) if !mark.is_alphanumeric() => input.sentence.banned.push(mark),
                    _ => input.sentence.forbidden.push(word.to_lowercase()),
                }
            }
            if let Some(count) = sentence.count {
                let (spelling, earlier) = count.spelling(&sentence.text, sentence.format);
                let found =
                    input.sentence.spans.iter().enumerate().filter(|(_, span)| span.text == spelling).nth(earlier);
                if let Some((index, _)) = found {
                    model.codec.read_as_number(&mut input.sentence, index, &count.shown().to_string());
                }
            }
            input
        };
        let inputs: Vec<Input> = sentences.par_iter().map(encode).collect();
        let guide = self.guide(options.trust);
        let scorer = self.scorer(guide.as_ref());
        let found = model.search(scorer, &Vec::from_iter(inputs.iter().map(|input| &input.sentence)), options, task);
        let drafts = |(hypotheses, input): (Vec<Hypothesis<Token>>, &Input)| {
            let render = |Hypothesis { tokens, score, coverage, unguided }: Hypothesis<Token>| {
                let of_word = |[bytes, pieces]: &[Range<usize>; 2]| {
                    Some((bytes.clone(), coverage.get(pieces.clone())?.iter().copied().reduce(f32::max)?))
                };
                let coverage = input.words.iter().filter_map(of_word).collect();
                let text = self.render(scorer, input, &tokens);
                let network_log_prob = unguided.filter(|_| self.reads_alike(input, &tokens, &text));
                Alternative { coverage, network_log_prob, ..Alternative::new(text, score) }
            };
            Drafts { alternatives: hypotheses.into_iter().map(render).collect(), origin: self.origin, lattice: None }
        };
        found.into_par_iter().zip(&inputs).map(drafts).collect()
    }

    fn supports(&self, trust: Trust) -> bool {
        match trust {
            Trust::Full => true,
            Trust::Reduced => self.is_guided(),
            Trust::None => self.is_guided() && self.guided.model.provenance.external_base().is_some(),
        }
    }

    /// A network alone takes a hint for foreign text, and may leave the words around it untranslated. A memory that
    /// sees the source term adds its own word to an offered one.
    fn gentlest(&self) -> Enforcement {
        if self.is_guided() { Enforcement::Hinted } else { Enforcement::Offered }
    }
}

impl NeuralDecoder<'_> {
    fn is_guided(&self) -> bool {
        self.uses_memory && self.guided.gate.is_some()
    }

    /// The memory's guidance at a level of trust, or `None` if the network is to decode alone.
    fn guide(&self, trust: Trust) -> Option<Guide<'_>> {
        let Guided { model, tables, gate, .. } = self.guided;
        let guide = Guide::new(tables, &model.stems, gate.as_deref().filter(|_| self.uses_memory)?);
        let guide = if tables.background.is_some() { guide.with_background_gate(&BACKGROUND_GATE) } else { guide };
        match trust {
            // A network with no base knows no more than the memory does.
            Trust::Full if model.provenance.base.is_none() => Some(guide.fully_trusted()),
            Trust::Full => Some(guide),
            Trust::Reduced => Some(guide.less_trusted()),
            Trust::None => None,
        }
    }

    fn scorer<'s>(&'s self, guide: Option<&'s Guide>) -> ConstrainedScorer<'s> {
        let scorer = self.guided.model.scorer(guide);
        if self.uses_memory { scorer } else { ConstrainedScorer { network: &*self.guided.model.network, ..scorer } }
    }

    fn encode(&self, text: &str, format: Format, enforced: &[&Constraint], lost_words: &[Range<usize>]) -> Input {
        let TranslationModel { codec, longest, .. } = &*self.guided.model;
        let marks = if codec.is_tokenized { Vec::new() } else { protection::banned_marks(text, format) };
        let (text, emphases) = plain(text, codec.is_tokenized);
        let substituted = codec.substituted(&text, format, enforced);
        let source = |end: usize| codec.source_up_to(&substituted, end, format);
        let mut sentence = source(substituted.text.len());
        sentence.banned.extend(marks);
        codec.add_terms(&mut sentence, &substituted, format, longest / 4);
        if !self.prefix.is_empty() {
            sentence.forced_prefix = codec.continuation(&sentence, self.prefix, true);
            sentence.forced_prefix.truncate(longest / 2);
        }
        let before = |end: usize| source(substituted.moved(end)).input.len().min(sentence.input.len());
        let tag_pair = |Emphasis { tags, range }| {
            let first = before(range.start);
            TagPair { tags, pieces: first..before(range.end).max(first), text: text[range].to_owned() }
        };
        let lost = lost_words.iter().flat_map(|word| before(word.start)..before(word.end)).collect();
        let words =
            if self.uses_memory && !codec.is_tokenized { Spacing::Spaced.split(&text, &[]) } else { Vec::new() };
        let with_pieces = |first: &mut usize, bytes: Range<usize>| {
            let end = before(bytes.end).max(*first);
            Some([bytes, std::mem::replace(first, end)..end])
        };
        Input {
            words: words.into_iter().map(|word| word.range).scan(0, with_pieces).collect(),
            tag_pairs: emphases.into_iter().map(tag_pair).collect(),
            sentence: EncodedSentence { lost, ..sentence },
            plain: text,
        }
    }

    /// Whether forced decoding of a draft's `text` would give the same network the same pieces as its search did.
    fn reads_alike(&self, Input { sentence, plain, tag_pairs, .. }: &Input, tokens: &[Token], text: &str) -> bool {
        let model = &self.guided.model;
        let searched = tokens.iter().map(|&token| model.codec.read_back(sentence, token)).chain([model.network.end()]);
        self.uses_memory
            && !model.has_counts()
            && sentence.forced_prefix.is_empty()
            && tag_pairs.is_empty()
            && model
                .pieces_of(plain, text)
                .is_some_and(|[input, output]| input == sentence.input && searched.eq(output))
    }

    fn render(&self, scorer: ConstrainedScorer, Input { sentence, tag_pairs, .. }: &Input, tokens: &[Token]) -> String {
        let TranslationModel { codec, network, longest, .. } = &*self.guided.model;
        let tokens = &mut [&sentence.forced_prefix, tokens].concat();
        codec.replace_unknown(&**network, *longest, sentence, tokens);
        if tag_pairs.is_empty() {
            return codec.render(sentence, tokens);
        }
        let whole = EncodedSentence { forced_prefix: Vec::new(), ..sentence.clone() };
        let origins = Vec::from_iter(
            ConstrainedCursor::new(scorer, 1).force_decode(&whole, tokens).into_iter().map(|one| one.origin),
        );
        codec.render_enclosed(sentence, tokens, &origins, tag_pairs)
    }
}

impl TranslationModel {
    /// Encodes a source and its translation, unless one is too long for the network.
    fn read_pair(&self, source: &str, target: &str) -> Option<(EncodedSentence, Vec<Token>)> {
        let pair =
            (source.len().max(target.len()) <= 20 * self.longest).then(|| self.codec.read_pair(source, target))?;
        (pair.0.pieces.len().max(pair.1.len()) < self.longest).then_some(pair)
    }

    /// What the network reads of such a pair.
    fn pieces_of(&self, source: &str, target: &str) -> Option<[Vec<Piece>; 2]> {
        let (sentence, tokens) = self.read_pair(source, target)?;
        let output = Vec::from_iter(tokens.into_iter().map(|token| self.codec.read_back(&sentence, token)));
        Some([sentence.input, output])
    }
}

impl ForcedDecoder for NeuralDecoder<'_> {
    fn log_probs(&self, pairs: &[[&str; 2]]) -> Option<Vec<f32>> {
        self.guided.log_probs(pairs)
    }

    fn force_decode(&self, WordPair { texts: [source, target], words }: &WordPair) -> Option<Vec<ForcedWord>> {
        let codec = &self.guided.model.codec;
        let (sentence, tokens) = self.guided.model.read_pair(source, target)?;
        let guide = self.guide(Trust::Full);
        let forced = ConstrainedCursor::new(self.scorer(guide.as_ref()), 1).force_decode(&sentence, &tokens);
        let span = |word: &Word, text: &str, count: &dyn Fn(&str) -> usize, most: usize| {
            let [start, end] =
                [word.range.start, word.range.end].map(|at| count(text[..at].trim_end_matches(' ')).min(most));
            start.min(end.saturating_sub(1))..end
        };
        let of_source = |text: &str| codec.source(text, Format::default()).input.len();
        let pieces: Vec<_> = words[0].iter().map(|word| span(word, source, &of_source, sentence.input.len())).collect();
        let of_word = |word: &Word| {
            let own =
                &forced[span(word, target, &|text| codec.continuation(&sentence, text, true).len(), forced.len())];
            let share = |pieces: &Range<usize>| {
                own.iter().flat_map(|one| &one.origin[pieces.clone()]).sum::<f32>() / own.len().max(1) as f32
            };
            ForcedWord {
                network_log_prob: own.iter().map(|one| one.network_log_prob).sum(),
                guided_log_prob: own.iter().map(|one| one.guided_log_prob).sum(),
                attention: pieces.iter().map(share).collect(),
            }
        };
        Some(words[1].iter().map(of_word).collect())
    }
}
