//! The neural half of an engine: a network, what the memory says to it, and the gate between the two.

use std::path::Path;

use indicatif::ProgressBar;
use lichen_core::text::{Emphasis, Format};
use lichen_core::{Error, Result};
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_search::Hypothesis;
use lichen_symbolic::Tables;
use rayon::prelude::*;

use crate::GateRequest;
use crate::build::Job;
use crate::codec::{Sentence, Token};
use crate::decoding::{DraftCursor, Drafter, Guide};
use crate::emphasis::Enclosure;
use crate::gating::{self, FEWEST_TO_REFINE};
use crate::glossary::{Force, Term};
use crate::message::{Alternative, Drafts, Part};
use crate::model::Model;
use crate::store::{self, GateKind, Parts, checksum};
use crate::translate::{Options, Translator};

/// Goes up whenever the tables' layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 2;

/// The folder of `models/` that holds a network of the engine's own.
pub const NETWORK: &str = "network";

pub struct Guided {
    pub model: Model,
    pub tables: Tables,
    pub gate: Option<(Gate, GateKind)>,
}

/// The network, with or without the memory's guidance.
pub struct Steered<'a> {
    model: &'a Model,
    guide: Option<Guide<'a>>,
    has_counts: bool,
}

pub fn read_gate(path: &Path) -> Result<Gate> {
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
    Gate::from_bytes(&bytes).ok_or_else(|| Error::in_file(path, "this is not a gate; make one with `lichen gate`"))
}

impl Guided {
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
        Self { model, tables, gate }
    }

    pub fn steered(&self, with_memory: bool) -> Steered<'_> {
        let gate = self.gate.as_ref().filter(|_| with_memory);
        let guide = gate.map(|(gate, _)| Guide::new(&self.tables, &self.model.stems, gate));
        // A network with no base knows no more than the memory does.
        let guide = guide.map(|guide| if self.model.provenance.base.is_none() { guide.fully_trusted() } else { guide });
        Steered { model: &self.model, guide, has_counts: with_memory }
    }

    pub fn parts(&self) -> Result<Vec<store::Part<'_>>> {
        let mut parts = self.model.parts(NETWORK)?;
        parts.extend(self.gate.iter().map(|(gate, _)| store::Part::new("gate", "gate.safetensors", gate.to_bytes())));
        parts.push(store::Part::new("tables", "tables.bin", postcard::to_stdvec(&self.tables).expect("plain data")));
        Ok(parts)
    }

    /// Any gate, and the tables if they can be read.
    pub fn open_parts(parts: &Parts) -> Result<(Option<Gate>, Option<Tables>)> {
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

    /// A memory that sees the source term adds its own word for it to the glossary's.
    fn least_force(&self) -> Force {
        if self.guide.is_some() { Force::Hinted } else { Force::Offered }
    }

    fn read_with(&self, text: &str, format: Format, terms: &[Term]) -> Option<Self::Sentence> {
        let (Model { codec, longest, .. }, (text, emphases)) = (self.model, self.plain(text));
        let reworded = codec.reworded(&text, format, terms);
        let source = |end: usize| codec.beginning(&reworded, end, format);
        let mut sentence = Some(source(reworded.text.len()))
            .filter(|sentence| terms.is_empty() || sentence.input.len() <= *longest)?;
        codec.add_terms(&mut sentence, &reworded, format, longest / 4);
        let before = |end: usize| source(reworded.moved(end)).input.len().min(sentence.input.len());
        let enclosure = |Emphasis { tags, range }| {
            let first = before(range.start);
            Enclosure { tags, pieces: first..before(range.end).max(first) }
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
        if enclosures.is_empty() {
            return codec.render(sentence, tokens);
        }
        let origins = DraftCursor::new(self.drafter(), 1).origins(sentence, tokens);
        codec.render_enclosed(sentence, (tokens, &origins), enclosures)
    }
}
