//! A file as a list of segments for a translator to go through. It holds none of the translator's work.

mod segment;

use std::sync::Arc;

use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_decoding::{Options, Translation};
use lichen_formats::{Catalogue, Document, FileFormat, Form, FormSource, Input, Lines, Target};
use lichen_quality::QualityEstimate;
use rayon::prelude::*;

pub use self::segment::{Segment, StoredDraft};
use crate::engine::Engine;

/// A PO, XLIFF or text file that has been read as segments, and can be written again with their translations.
pub struct Review {
    file: File,
    languages: LanguagePair,
    /// The segments, in the file's order.
    pub segments: Arc<[Segment]>,
}

enum File {
    /// A catalogue, with the number of segments of each message.
    Po(Box<Catalogue>, Vec<usize>),
    Xliff(Document),
    Lines(Vec<String>),
}

/// An engine's draft of a segment, with its quality estimate.
pub struct Proposal {
    /// The draft and its runners-up.
    pub translation: Translation,
    /// The estimate for the best draft. Its confidence is zero if the draft's inline codes do not fit the file.
    pub estimate: QualityEstimate,
}

/// Drafts each segment by the engine's usual method, and estimates the draft's quality.
pub fn propose(engine: &Engine, segments: &[&Segment]) -> Result<Vec<Proposal>> {
    let requests = Vec::from_iter(segments.iter().map(|segment| segment.request()));
    let found = engine.answer(
        &requests,
        Options { runners_up: true, notes: false, ..Options::default() },
        &Reporter::silent().task("", 0),
    )?;
    let explained = |(translation, segment): (Translation, &&Segment)| {
        let mut estimate = engine.explain(segment.source(), &translation);
        if segment.passage().is_some_and(|passage| !passage.fits(translation.text())) {
            estimate.confidence = 0.0;
        }
        Proposal { translation, estimate }
    };
    Ok(found.into_par_iter().zip(segments).map(explained).collect())
}

/// The places of the unconfirmed segments whose review would teach an engine most, the most instructive first.
pub fn most_instructive(engine: &Engine, segments: &[Segment]) -> Vec<usize> {
    let is_open =
        |one: &Segment| !one.target.is_confirmed && engine.memory.exact_matches(one.request()).next().is_none();
    let open = Vec::from_iter((0..segments.len()).filter(|&at| is_open(&segments[at])));
    let sources = Vec::from_iter(open.iter().map(|&at| segments[at].source()));
    lichen_quality::most_instructive(&engine.memory, &sources).into_iter().map(|place| open[place]).collect()
}

impl Review {
    /// Reads PO, XLIFF or plain text, as the input's name says. The review then serves any engine for the same
    /// languages.
    pub fn open(input: Input, engine: &Engine) -> Result<Self> {
        let path = input.name();
        engine.check_takes_raw_text(path)?;
        let format = FileFormat::named_by(path);
        let (file, segments) = if format == Some(FileFormat::PO) {
            of_catalogue(Catalogue::of_input(input)?, engine)?
        } else if format == Some(FileFormat::TEXT) {
            let lines = Lines::of_input(input)?.collect::<Result<Vec<_>>>()?;
            let texts = lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty());
            let segments = texts.map(|(at, line)| Segment::of_line(at.to_string(), line.clone())).collect();
            (File::Lines(lines), segments)
        } else {
            let unknown = || Error::in_file(path, "only PO, XLIFF and text can be reviewed; name it .po, .xlf or .txt");
            let document = format.ok_or_else(unknown)?.read_document(input)?;
            let found = document.segments(engine.languages())?.into_iter().enumerate();
            let segments = found.map(|(at, (passage, target))| Segment::of_passage(at.to_string(), passage, target));
            (File::Xliff(document), segments.collect())
        };
        Ok(Self { file, languages: engine.languages().clone(), segments: segments.into() })
    }

    /// The file with a target for each segment, and the places of any that were left out because of their inline codes.
    pub fn write(&self, targets: &[Target]) -> Result<(Vec<u8>, Vec<usize>)> {
        if targets.len() != self.segments.len() {
            let count = self.segments.len();
            return Err(Error::new(format_args!("the file has {count} segments; give a target for each")));
        }
        match &self.file {
            File::Po(catalogue, counts) => {
                let mut catalogue = catalogue.clone();
                let mut rest = targets;
                for (index, &count) in counts.iter().enumerate() {
                    catalogue.set_targets(index, rest.split_off(..count).expect("a target for each form"));
                }
                Ok((catalogue.to_bytes(), Vec::new()))
            }
            File::Xliff(document) => document.with_targets(&self.languages, targets),
            File::Lines(lines) => {
                let mut texts = targets.iter().map(|target| lichen_core::text::on_one_line(&target.text));
                let line = |line: &String| match line.trim().is_empty() {
                    true => format!("{line}\n"),
                    false => texts.next().unwrap_or_default() + "\n",
                };
                Ok((lines.iter().map(line).collect::<String>().into_bytes(), Vec::new()))
            }
        }
    }
}

fn of_catalogue(mut catalogue: Catalogue, engine: &Engine) -> Result<(File, Vec<Segment>)> {
    catalogue.check_language(&engine.languages().to)?;
    let rule = catalogue.prepare_for(&engine.languages().to, engine.plural_forms.clone())?;
    let mut segments = Vec::new();
    let mut counts = Vec::new();
    for (index, message) in catalogue.messages().iter().enumerate() {
        let count = if message.source_plural.is_some() { rule.count() } else { 1 };
        counts.push(if message.source.trim().is_empty() { 0 } else { count });
        let previous = message.is_fuzzy().then(|| catalogue.previous_source(index)).flatten();
        for form in 0..counts[index] {
            let source = FormSource::Message { message: message.clone(), rule: rule.clone(), form };
            let mut segment =
                Segment::of_form(format!("{index}.{form}"), Form { source, pair: None, is_missing: false });
            segment.target = catalogue.target(index, form);
            let old = previous.as_ref().and_then(|texts| texts.get(form).or(texts.last()));
            segment.previous = old.map(|old| [old.clone(), segment.target.text.clone()]);
            segment.is_stale = old.is_some();
            segments.push(segment);
        }
    }
    Ok((File::Po(catalogue.into(), counts), segments))
}
