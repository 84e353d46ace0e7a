//! The pretrained half of an engine: a base network, what the memory says to it, and the gate between the two.

use std::path::Path;

use indicatif::ProgressBar;
use lichen_core::text::{Emphasis, Format, breakable, without_emphasis};
use lichen_core::{Error, Language, Result};
use lichen_neural::Precision;
use lichen_neural::gate::Gate;
use lichen_neural::tokenizer::Side;
use lichen_search::Hypothesis;
use lichen_symbolic::Tables;
use rayon::prelude::*;

use crate::base::{self, Base};
use crate::codec::{Sentence, Token};
use crate::decoding::{DraftCursor, Drafter, Guide};
use crate::emphasis::Enclosure;
use crate::gating::{self, FEWEST_TO_REFINE};
use crate::memory::Entry;
use crate::message::{Alternative, Drafts, Habits, Part};
use crate::model::Model;
use crate::store::{self, BaseRecord, GateKind, Parts, checksum};
use crate::translate::{Options, Translator};
use crate::{Console, GateRequest, Recipe};

/// Goes up whenever the tables' layout changes, or the way that text becomes pieces.
const TABLES_VERSION: u32 = 1;

pub struct Guided {
    pub base: BaseRecord,
    pub model: Model,
    pub tables: Tables,
    pub gate: Gate,
    pub gate_kind: GateKind,
}

/// The network, with or without the memory's guidance.
pub struct Steered<'a> {
    model: &'a Model,
    guide: Option<Guide<'a>>,
}

pub fn read_gate(path: &Path) -> Result<Gate> {
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, cause))?;
    Gate::from_bytes(&bytes).ok_or_else(|| Error::in_file(path, "this is not a gate; make one with `lichen gate`"))
}

impl Guided {
    pub fn train(
        (base, model, mut gate): (Base, Model, Gate),
        [entries, dev]: [&[Entry]; 2],
        habits: Habits,
        recipe: &Recipe,
        console: Console,
    ) -> Self {
        let (examples, dev) = (model.examples(entries, habits), model.examples(dev, habits));
        let (tables, mut gate_kind) = (model.tables(&examples), GateKind::Shipped);
        if recipe.gate == GateRequest::Refined && !examples.is_empty() && examples.len() + dev.len() >= FEWEST_TO_REFINE
        {
            gate = gating::refined(&gate, &model, (&examples, &tables), &dev, recipe.seed, console);
            gate_kind = GateKind::Refined;
        }
        Self { base: BaseRecord { name: base.name, revision: base.revision }, model, tables, gate, gate_kind }
    }

    pub fn steered(&self, with_memory: bool) -> Steered<'_> {
        Steered {
            model: &self.model,
            guide: with_memory.then(|| Guide::new(&self.tables, &self.model.stems, &self.gate)),
        }
    }

    pub fn parts(&self) -> Vec<store::Part<'_>> {
        let tables = postcard::to_stdvec(&self.tables).expect("plain data");
        vec![
            store::Part::new("gate", "gate.safetensors", self.gate.to_bytes()),
            store::Part::new("tables", "tables.bin", tables),
        ]
    }

    pub fn open_model(
        base: &BaseRecord,
        [from, to]: [&Language; 2],
        precision: Precision,
        console: Console,
    ) -> Result<Model> {
        Model::open(&base::reopen(&base.name, base.revision.as_deref(), console.quiet)?, from, to, precision)
    }

    /// The gate, and the tables if they can be read.
    pub fn open_parts(parts: &Parts) -> Result<(Gate, Option<Tables>)> {
        let gate = Gate::from_bytes(&parts.load("gate")?).ok_or_else(|| parts.damaged("its gate is unreadable"))?;
        Ok((gate, postcard::from_bytes(&parts.load("tables")?).ok()))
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

    fn read(&self, text: &str, format: Format) -> Option<(Self::Sentence, bool)> {
        // No piece has twenty bytes on average, so longer text is refused without being encoded first.
        let longest = self.model.longest_source();
        let (text, emphases) = (text.len() <= 20 * longest).then(|| without_emphasis(&breakable(text)))?;
        let source = |end: usize| self.model.codec.source(text[..end].trim_end_matches(' '), format);
        let sentence = Some(source(text.len())).filter(|sentence| sentence.input.len() <= longest)?;
        let before = |end: usize| source(end).input.len().min(sentence.input.len());
        let enclosure = |Emphasis { tags, range }| {
            let first = before(range.start);
            Enclosure { tags, pieces: first..before(range.end).max(first) }
        };
        let (enclosures, has_words) = (emphases.into_iter().map(enclosure).collect(), sentence.has_words);
        Some(((sentence, enclosures), has_words))
    }

    fn translate(&self, parts: &[&Part<Self::Sentence>], options: Options, bar: &ProgressBar) -> Vec<Drafts> {
        let sentences: Vec<_> = parts.iter().map(|part| &part.sentence.0).collect();
        let found = self.model.search(self.guide.as_ref(), &sentences, options, bar);
        let drafts = |(hypotheses, part): (Vec<Hypothesis<Token>>, &&Part<Self::Sentence>)| {
            let render = |one: Hypothesis<Token>| Alternative::new(self.render(&part.sentence, &one.tokens), one.score);
            Drafts { alternatives: hypotheses.into_iter().map(render).collect(), lattice: None }
        };
        found.into_par_iter().zip(parts).map(drafts).collect()
    }
}

impl Steered<'_> {
    fn render(&self, (sentence, enclosures): &(Sentence, Vec<Enclosure>), tokens: &[Token]) -> String {
        let (network, codec) = (&self.model.network, &self.model.codec);
        if enclosures.is_empty() {
            return codec.render(sentence, tokens);
        }
        let origins =
            DraftCursor::new(Drafter { network, codec, guide: self.guide.as_ref() }, 1).origins(sentence, tokens);
        codec.render_enclosed(sentence, (tokens, &origins), enclosures)
    }
}
