//! Taggers as tools by themselves.

mod splitter;

use std::collections::BTreeMap;
use std::path::Path;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_formats::Lines;
use lichen_formats::conllu::{Column, Sentence, Sentences, Token};
use lichen_hub::BaseRequest;
pub use lichen_neural::tagger::{Design, Kind};
use lichen_neural::tagger::{Examples, TaggedSentence};
use lichen_neural::{ModelFile, ModelFileError, Size, tagger};

use self::splitter::Splitter;
use crate::encoding::{WordEncoder, encode};
use crate::lm::size_and_vectors;
use crate::text::{normalized, tokenize};
use crate::training::{Trainer, TrainingOptions, hold_out, open_model};

const MAX_TAGS: usize = 2000;
const SPLITTER: &str = "splitter.json";

fn name(column: Column) -> &'static str {
    if column == Column::Xpos { "XPOS" } else { "UPOS" }
}

/// Reads a tagged file, and shows `visit` each sentence.
fn read(path: &Path, column: Column, mut visit: impl FnMut(&Sentence)) -> Result<Vec<TaggedSentence>> {
    let tagged = |sentence: Result<Sentence>| {
        let sentence = sentence?;
        visit(&sentence);
        let name = name(column);
        let untagged = |line| {
            Error::at_line(
                path,
                line,
                format_args!("this word has no {name} tag; give it one, or use another --column"),
            )
        };
        let tags = sentence.tags(column).map_err(untagged)?.into_iter().map(normalized).collect();
        Ok(TaggedSentence { words: sentence.words().into_iter().map(|word| normalized(word).into()).collect(), tags })
    };
    let mut all: Vec<TaggedSentence> =
        Sentences::new(Lines::open_or_stdin(path)?, path).map(tagged).collect::<Result<_>>()?;
    all.retain(|one| !one.words.is_empty());
    if all.is_empty() {
        return Err(Error::in_file(path, "it has no words; give CoNLL-U, or a word and its tag on each line"));
    }
    Ok(all)
}

/// Trains a tagger on one column of a CoNLL-U file, and writes it to `options.model`. With a `base`, it also reads that
/// encoder's vectors.
pub fn train(
    path: &Path,
    dev: Option<&Path>,
    design: Design,
    base: Option<&BaseRequest>,
    column: Column,
    options: &TrainingOptions,
    reporter: &Reporter,
) -> Result<()> {
    let mut trainer = Trainer::new(options, reporter)?;
    let mut tokens = splitter::Examples::default();
    let mut text = read(path, column, |sentence| tokens.add(&sentence.tokens()))?;
    let tags = text.iter().flat_map(|one| &one.tags).collect::<rustc_hash::FxHashSet<_>>().len();
    if tags > MAX_TAGS {
        return Err(Error::in_file(
            path,
            format_args!("it has {tags} tags, and the most is {MAX_TAGS}; check that each word comes before its tag"),
        ));
    }
    let mut dev = dev.map_or_else(|| Ok(hold_out(&mut text, reporter)), |dev| read(dev, column, |_| ()))?;
    let splitter = tokens.train(options.plan.seed);
    let encoder = base.map(|base| WordEncoder::open(base, reporter)).transpose()?;
    encode(encoder.as_ref(), text.iter_mut().chain(&mut dev).map(|one| &mut one.words), reporter);
    let words = text.iter().flat_map(|one| &one.words).map(|word| word.text.as_str());
    reporter.notice(format_args!("Read {} with {}", counted(words.clone().count(), "word"), counted(tags, "tag")));
    let (size, vectors) = size_and_vectors(Size { layers: 1, hidden: 128, embedding: 64 }, words, options, reporter)?;
    let mut tagger = tagger::Tagger::new(design, size, name(column), &text, vectors.as_ref(), options.plan.seed);
    let examples = Examples::new(&tagger, &text, &dev, options.dropout.unwrap_or(0.35));
    tagger.weights = trainer.train(&examples, &tagger.weights, (&text, &dev, format!("{design:?}")))?;
    trainer.finish(WordEncoder::name_in(tagger.to_file(), encoder.as_ref()).with_json(SPLITTER, splitter.as_ref()))
}

/// A trained tagger with the beam of its search.
pub struct Tagger {
    model: tagger::Tagger,
    encoder: Option<WordEncoder>,
    splitter: Option<Splitter>,
    beam: usize,
}

/// A tagger's accuracy and its mistakes.
#[derive(Default)]
pub struct Evaluation {
    /// For the known words and then the unknown ones: how many were right, and how many there were.
    pub counts: [[usize; 2]; 2],
    /// The right tag, the one found, and how often. Commonest first.
    pub confusions: Vec<(String, String, usize)>,
}

impl Tagger {
    /// Reads the model that [`train`] wrote. With no `beam`, the search is Viterbi's.
    pub fn open(path: &Path, beam: Option<usize>, reporter: &Reporter) -> Result<Self> {
        let read = |file: &ModelFile| {
            Ok::<_, ModelFileError>((
                tagger::Tagger::from_file(file)?,
                WordEncoder::named_in(file)?,
                file.json(SPLITTER)?,
            ))
        };
        let (model, base, splitter) = open_model(path, read)?;
        if beam.is_none() && !model.is_searched_exactly() {
            return Err(Error::in_file(
                path,
                "a recurrent tagger remembers every tag, so it has no Viterbi search; use --beam",
            ));
        }
        let encoder = base.map(|base| WordEncoder::reopen(base, reporter)).transpose()?;
        Ok(Self { model, encoder, splitter, beam: beam.unwrap_or(usize::MAX) })
    }

    /// A line's tokens, as the training text would have them if it showed that, and else by Unicode's word boundaries.
    pub fn split(&self, line: &str) -> Vec<Token> {
        let token = |(text, has_space_after): (&str, bool)| Token {
            text: text.into(),
            words: vec![text.into()],
            has_space_after,
        };
        self.splitter
            .as_ref()
            .map_or_else(|| tokenize(line).into_iter().map(token).collect(), |splitter| splitter.split(line))
    }

    fn column(&self) -> Column {
        if self.model.column() == name(Column::Xpos) { Column::Xpos } else { Column::Upos }
    }

    /// Fills in the column that the model was trained on.
    pub fn tag(&self, sentences: &mut [Sentence]) {
        let tags = self.tags(&sentences.iter().map(Sentence::words).collect::<Vec<_>>());
        sentences.iter_mut().zip(tags).for_each(|(sentence, tags)| sentence.set_tags(self.column(), &tags));
    }

    /// The best tag for each word of each sentence.
    pub fn tags(&self, sentences: &[Vec<impl AsRef<str>>]) -> Vec<Vec<&str>> {
        let mut words: Vec<Vec<_>> =
            sentences.iter().map(|one| one.iter().map(|word| normalized(word.as_ref()).into()).collect()).collect();
        encode(self.encoder.as_ref(), &mut words, Reporter::silent());
        self.model.tag(&words.iter().map(Vec::as_slice).collect::<Vec<_>>(), self.beam)
    }

    /// Tags the words of a tagged file, and compares.
    pub fn evaluate(&self, path: &Path) -> Result<Evaluation> {
        let text = read(path, self.column(), |_| ())?;
        let mut counts = [[0; 2]; 2];
        let mut confusions = BTreeMap::new();
        let words = Vec::from_iter(text.iter().map(|one| Vec::from_iter(one.words.iter().map(|word| &word.text))));
        // In parts, so that an encoder's vectors are never all in memory.
        let found = words.chunks(2000).flat_map(|part| self.tags(part)).flatten();
        for ((word, right), found) in text.iter().flat_map(|one| one.words.iter().zip(&one.tags)).zip(found) {
            let count = &mut counts[usize::from(!self.model.knows(&word.text))];
            *count = [count[0] + usize::from(right == found), count[1] + 1];
            if right != found {
                *confusions.entry((right, found)).or_insert(0) += 1;
            }
        }
        let mut confusions: Vec<_> =
            confusions.into_iter().map(|((right, found), count)| (right.clone(), found.to_owned(), count)).collect();
        confusions.sort_by_key(|one| std::cmp::Reverse(one.2));
        Ok(Evaluation { counts, confusions })
    }
}
