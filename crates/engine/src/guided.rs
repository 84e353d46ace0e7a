//! The neural half of an engine: a network, what the memory says to it, and the gate between the two.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indicatif::ProgressBar;
use lichen_core::text::{Emphasis, Format};
use lichen_core::{Error, Result, read_file};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_search::Hypothesis;
use lichen_symbolic::Tables;
use rayon::prelude::*;

use crate::GateRequest;
use crate::agreement::Count;
use crate::build::Job;
use crate::codec::{Sentence, Token};
use crate::decoding::{DraftCursor, Drafter, Guide};
use crate::emphasis::Enclosure;
use crate::gating::{self, FEWEST_TO_REFINE};
use crate::glossary::{Force, Term};
use crate::message::{Alternative, Drafts, Part};
use crate::model::Model;
use crate::pairs::Texts;
use crate::slots;
use crate::store::{self, GateKind, Snapshot, checksum};
use crate::translate::Options;
use crate::translator::Translator;
use crate::words::{Word, is_content};

/// Goes up whenever the tables' layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 3;

/// The folder of `models/` that holds a network of the engine's own.
pub const NETWORK: &str = "network";

#[derive(Clone)]
pub struct Guided {
    pub model: Arc<Model>,
    pub tables: Arc<Tables>,
    pub gate: Option<Arc<(Gate, GateKind)>>,
}

/// The network, with or without the memory's guidance.
pub struct Steered<'a> {
    model: &'a Model,
    guide: Option<Guide<'a>>,
    has_counts: bool,
    /// How each translation is to begin.
    pub typed: &'a str,
}

/// What a network makes of a word of a translation.
#[derive(Clone)]
pub struct WordTrace {
    /// Its log probability to the network, and after any guide has had its say.
    pub own: f32,
    pub steered: f32,
    /// How much of it comes from each source word.
    pub origin: Vec<f32>,
}

impl WordTrace {
    /// The place of the content word that it comes from most.
    pub fn source(&self, words: &[Word]) -> Option<usize> {
        (0..words.len())
            .filter(|&at| is_content(words[at].key))
            .max_by(|&a, &b| self.origin[a].total_cmp(&self.origin[b]))
    }
}

pub fn read_gate(path: &Path) -> Result<Gate> {
    let bytes = read_file(path)?;
    Gate::from_bytes(&bytes).ok_or_else(|| Error::in_file(path, "this is not a gate; make one with `lichen gate`"))
}

pub fn tables_part(tables: &Tables) -> store::Part<'static> {
    store::Part::new("tables", "tables.bin", postcard::to_stdvec(tables).expect("plain data"))
}

impl Guided {
    pub fn new(model: Model, tables: Tables, gate: Option<(Gate, GateKind)>) -> Self {
        Self { model: model.into(), tables: tables.into(), gate: gate.map(Arc::new) }
    }

    /// With more pairs in its tables, which have no recent ones yet.
    pub fn with_recent(self, texts: &[Texts]) -> Self {
        Self { tables: self.model.tables_after(Some(self.tables), &self.model.examples(texts)).into(), ..self }
    }

    /// For a base that is used as it is.
    pub fn of_base(
        model: Model,
        gate: Option<Gate>,
        Job { recipe, texts, dev, has_own_dev, console, .. }: Job,
    ) -> Self {
        let [examples, dev] = [texts, if has_own_dev { dev } else { &[] }].map(|texts| model.examples(texts));
        let tables = model.tables(&examples);
        let refines = recipe.gate == GateRequest::Refined
            && !examples.is_empty()
            && examples.len() + dev.len() >= FEWEST_TO_REFINE;
        let gate = gate.map(|gate| match refines {
            true => {
                (gating::refined(&gate, &model, (&examples, &tables), &dev, recipe.seed, console), GateKind::Refined)
            }
            false => (gate, GateKind::Shipped),
        });
        Self::new(model, tables, gate)
    }

    pub fn steered(&self, with_memory: bool) -> Steered<'_> {
        let gate = self.gate.as_deref().filter(|_| with_memory);
        let guide = gate.map(|(gate, _)| Guide::new(&self.tables, &self.model.stems, gate));
        // A network with no base knows no more than the memory does.
        let guide = guide.map(|guide| if self.model.provenance.base.is_none() { guide.fully_trusted() } else { guide });
        Steered { model: &self.model, guide, has_counts: with_memory, typed: "" }
    }

    pub fn parts(&self) -> Result<Vec<store::Part<'_>>> {
        let mut parts = self.model.parts(NETWORK)?;
        parts.extend(self.gate.iter().map(|gate| store::Part::new("gate", "gate.safetensors", gate.0.to_bytes())));
        parts.push(tables_part(&self.tables));
        Ok(parts)
    }

    /// Any gate, and the tables if they can be read.
    pub fn open_parts(parts: &Snapshot) -> Result<(Option<Gate>, Option<Tables>)> {
        let read = || Gate::from_bytes(&parts.load("gate")?).ok_or_else(|| parts.damaged("its gate is unreadable"));
        Ok((parts.has("gate").then(read).transpose()?, postcard::from_bytes(&parts.load("tables")?).ok()))
    }
}

impl Model {
    /// A base in a folder can be swapped for another, so the key covers the vocabulary.
    pub fn tables_key(&self) -> String {
        let texts = self.codec.texts(Side::Source).chain(self.codec.texts(Side::Target));
        let vocabulary: String = texts.flat_map(|text| [text.unwrap_or_default(), " "]).collect();
        format!("{TABLES_VERSION}-{}", checksum(vocabulary.as_bytes()))
    }
}

impl Translator for Steered<'_> {
    type Sentence = (Sentence, Vec<Enclosure>);

    fn takes_raw_text(&self) -> bool {
        !self.model.codec.is_tokenized
    }

    fn read(&self, text: &str, format: Format) -> Option<(Self::Sentence, bool)> {
        // No piece has twenty bytes on average, so longer text is refused without being encoded first.
        let longest = self.model.longest_source();
        let read = (text.len() <= 20 * longest).then(|| self.read_with(text, format, &[]))??;
        let has_words = read.0.has_words;
        (read.0.input.len() <= longest).then_some((read, has_words))
    }

    fn doubting(&self) -> Option<Self> {
        let guide = self.guide.as_ref()?.doubted();
        (guide.is_some() || self.model.provenance.base.is_some()).then(|| Self { guide, ..*self })
    }

    fn is_independent(&self) -> bool {
        self.guide.is_none() && self.model.provenance.base.is_some() && self.model.provenance.network.is_none()
    }

    fn set_count(&self, (sentence, _): &mut Self::Sentence, text: &str, format: Format, count: Count) {
        let (spelling, earlier) = count.spelling(text, format);
        if let Some(index) =
            (0..sentence.slots.len()).filter(|&index| sentence.slots[index].text == spelling).nth(earlier)
        {
            self.model.codec.read_as_number(sentence, index, &count.shown().to_string());
        }
    }

    /// A memory that sees the source term adds its own word for it to the glossary's.
    fn least_force(&self) -> Force {
        if self.guide.is_some() { Force::Hinted } else { Force::Offered }
    }

    fn read_with(&self, text: &str, format: Format, terms: &[Term]) -> Option<Self::Sentence> {
        let marks = if self.takes_raw_text() { slots::banned_marks(text, format) } else { Vec::new() };
        let Model { codec, longest, .. } = self.model;
        let (text, emphases) = self.plain(text);
        let reworded = codec.reworded(&text, format, terms);
        let source = |end: usize| codec.beginning(&reworded, end, format);
        let mut sentence = Some(source(reworded.text.len()))
            .filter(|sentence| terms.is_empty() || sentence.input.len() <= *longest)?;
        sentence.banned.extend(marks);
        codec.add_terms(&mut sentence, &reworded, format, longest / 4);
        if !self.typed.is_empty() {
            sentence.typed = codec.continuation(&sentence, self.typed, true).1;
            sentence.typed.truncate(longest / 2);
        }
        let before = |end: usize| source(reworded.moved(end)).input.len().min(sentence.input.len());
        let enclosure = |Emphasis { tags, range }| {
            let first = before(range.start);
            Enclosure { tags, pieces: first..before(range.end).max(first), text: text[range].to_owned() }
        };
        let enclosures = emphases.into_iter().map(enclosure).collect();
        Some((sentence, enclosures))
    }

    fn translate(&self, parts: &[&Part<Self::Sentence>], options: Options, bar: &ProgressBar) -> Vec<Drafts> {
        let sentences: Vec<_> = parts.iter().map(|part| &part.sentence.0).collect();
        let found = self.model.search(self.drafter(), &sentences, options, bar);
        let drafts = |(hypotheses, part): (Vec<Hypothesis<Token>>, &&Part<Self::Sentence>)| {
            let render = |one: Hypothesis<Token>| Alternative::new(self.render(&part.sentence, &one.tokens), one.score);
            Drafts { alternatives: hypotheses.into_iter().map(render).collect(), lattice: None }
        };
        found.into_par_iter().zip(parts).map(drafts).collect()
    }
}

impl Steered<'_> {
    fn drafter(&self) -> Drafter<'_> {
        let drafter = self.model.drafter(self.guide.as_ref());
        if self.has_counts { drafter } else { Drafter { network: &*self.model.network, ..drafter } }
    }

    fn render(&self, (sentence, enclosures): &(Sentence, Vec<Enclosure>), tokens: &[Token]) -> String {
        let codec = &self.model.codec;
        let tokens = &mut [&sentence.typed, tokens].concat();
        codec.fill_holes((&*self.model.network, self.model.longest), sentence, tokens);
        if enclosures.is_empty() {
            return codec.render(sentence, tokens);
        }
        let traced =
            DraftCursor::new(self.drafter(), 1).trace(&Sentence { typed: Vec::new(), ..sentence.clone() }, tokens);
        codec.render_enclosed(sentence, (tokens, &Vec::from_iter(traced.into_iter().map(|one| one.origin))), enclosures)
    }

    /// For each word of a known translation, unless the pair is too long. The texts are as a memory's sentences are.
    pub fn trace(&self, [source, target]: [&str; 2], words: [&[Word]; 2]) -> Option<Vec<WordTrace>> {
        let Model { codec, longest, .. } = self.model;
        let (sentence, tokens) =
            (source.len().max(target.len()) <= 20 * longest).then(|| codec.read_pair(source, target))?;
        if sentence.pieces.len().max(tokens.len()) >= *longest {
            return None;
        }
        let traced = DraftCursor::new(self.drafter(), 1).trace(&sentence, &tokens);
        let span = |word: &Word, text: &str, count: &dyn Fn(&str) -> usize, most: usize| {
            let [start, end] =
                [word.range.start, word.range.end].map(|at| count(text[..at].trim_end_matches(' ')).min(most));
            start.min(end.saturating_sub(1))..end
        };
        let of_source = |text: &str| codec.source(text, Format::default()).input.len();
        let pieces: Vec<_> = words[0].iter().map(|word| span(word, source, &of_source, sentence.input.len())).collect();
        let of_word = |word: &Word| {
            let own =
                &traced[span(word, target, &|text| codec.continuation(&sentence, text, true).1.len(), traced.len())];
            let share = |pieces: &Range<usize>| {
                own.iter().flat_map(|one| &one.origin[pieces.clone()]).sum::<f32>() / own.len().max(1) as f32
            };
            WordTrace {
                own: own.iter().map(|one| one.own).sum(),
                steered: own.iter().map(|one| one.steered).sum(),
                origin: pieces.iter().map(share).collect(),
            }
        };
        Some(words[1].iter().map(of_word).collect())
    }
}
