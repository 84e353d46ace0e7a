//! A file as a list of segments for a translator to go through. It holds none of the translator's work.

use std::ops::Range;

use lichen_core::text::Format;
use lichen_core::{Error, LanguagePair, Reporter, Result};
use lichen_decoding::{Options, Translation};
use lichen_formats::{Catalogue, Document, FileFormat, Input, Lines, Passage, PluralForm, Target};
use lichen_memory::{Plural, Request};
use lichen_quality::{QualityEstimate, Violation, markup_constraints, most_instructive};
use lichen_store::Correction;
use rayon::prelude::*;

use crate::engine::Engine;

/// This many of the numbers that take a plural form are given as examples.
const EXAMPLES: usize = 4;

/// A PO, XLIFF or text file that has been read as segments, and can be written again with their translations.
pub struct Review {
    file: File,
    languages: LanguagePair,
    segments: Vec<Segment>,
}

enum File {
    /// A catalogue, with the number of segments of each message.
    Po(Box<Catalogue>, Vec<usize>),
    Xliff(Document),
    Lines(Vec<String>),
}

/// A message or one of its plural forms, a segment of XLIFF, or a line that is not blank.
#[derive(Default)]
pub struct Segment {
    /// The source text, with `<g1>`, `</g1>` and `<x2/>` standing for inline codes.
    pub source: String,
    /// What tells equal sources apart, such as gettext's `msgctxt`.
    pub context: Option<String>,
    /// For a plural form, the first numbers that take it.
    pub numbers: Vec<u64>,
    /// The translation and its state, as the file has them.
    pub target: Target,
    comment: Option<String>,
    format: Format,
    plural_form: Option<PluralForm>,
    is_lone_number: bool,
    passage: Option<Passage>,
    is_gettext: bool,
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
        let mut estimate = engine.explain(&segment.source, &translation);
        if segment.passage.as_ref().is_some_and(|passage| !passage.fits(translation.text())) {
            estimate.confidence = 0.0;
        }
        Proposal { translation, estimate }
    };
    Ok(found.into_par_iter().zip(segments).map(explained).collect())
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
            let segment = |line: &String| Segment { source: line.clone(), ..Segment::default() };
            let segments = lines.iter().filter(|line| !line.trim().is_empty()).map(segment).collect();
            (File::Lines(lines), segments)
        } else {
            let unknown = || Error::in_file(path, "only PO, XLIFF and text can be reviewed; name it .po, .xlf or .txt");
            let document = format.ok_or_else(unknown)?.read_document(input)?;
            let segment = |(passage, target): (Passage, Target)| Segment {
                source: passage.source().to_owned(),
                context: passage.context().map(str::to_owned),
                comment: passage.comment().map(str::to_owned),
                target,
                format: passage.format(),
                plural_form: passage.plural_form().cloned(),
                passage: Some(passage),
                ..Segment::default()
            };
            let segments = document.segments(engine.languages())?.into_iter().map(segment).collect();
            (File::Xliff(document), segments)
        };
        Ok(Self { file, languages: engine.languages().clone(), segments })
    }

    /// The segments, in the file's order.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The places of the unconfirmed segments whose review would teach an engine most, the most instructive first.
    pub fn most_instructive(&self, engine: &Engine) -> Vec<usize> {
        let is_open =
            |one: &Segment| !one.target.is_confirmed && engine.memory.exact_matches(one.request()).next().is_none();
        let open = Vec::from_iter((0..self.segments.len()).filter(|&at| is_open(&self.segments[at])));
        let sources = Vec::from_iter(open.iter().map(|&at| self.segments[at].source.as_str()));
        most_instructive(&engine.memory, &sources).into_iter().map(|place| open[place]).collect()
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

impl Segment {
    /// The correction that teaches an engine `text` as this segment's translation.
    pub fn correction(&self, text: &str) -> Correction {
        let context = self.context.clone();
        let plural_form = self.request().plural_form;
        let first_code = self.passage.as_ref().and_then(Passage::first_code);
        Correction { context, plural_form, first_code, ..Correction::new(&self.source, text) }
    }

    /// Where the source has directives, tags and options, in Unicode characters.
    pub fn placeholders(&self) -> Vec<Range<usize>> {
        let mut done = 0;
        let mut count = 0;
        let mut place = |at: usize| {
            count += self.source[std::mem::replace(&mut done, at)..at].chars().count();
            count
        };
        markup_constraints(&self.source, self.format)
            .iter()
            .map(|one| place(one.range.start)..place(one.range.end))
            .collect()
    }

    /// What a translator should know before confirming `text`, with placeholders and tags first.
    pub fn check(&self, engine: &Engine, text: &str) -> Vec<Violation> {
        engine.validator().check(Request { passage: self.passage.as_ref(), ..self.request() }, text)
    }

    fn request(&self) -> Request<'_> {
        let &Self { format, is_lone_number, is_gettext, .. } = self;
        let plural_form = self.plural_form.as_ref().and_then(|form| form.index);
        let plural = self.plural_form.as_ref().and_then(Plural::of);
        // Without one, a message in ICU's syntax is drafted branch by branch.
        let passage = self.passage.as_ref().filter(|passage| passage.first_code().is_some());
        Request {
            max_length: None,
            text: &self.source,
            format,
            context: self.context.as_deref(),
            comment: self.comment.as_deref(),
            plural_form,
            plural,
            is_lone_number,
            passage,
            is_gettext,
        }
    }
}

fn of_catalogue(mut catalogue: Catalogue, engine: &Engine) -> Result<(File, Vec<Segment>)> {
    catalogue.check_language(&engine.languages().to)?;
    let rule = catalogue.prepare_for(&engine.languages().to, engine.plural_forms.clone())?;
    let numbers = Vec::from_iter((0..rule.count()).map(|form| Vec::from_iter(rule.numbers(form).take(EXAMPLES))));
    let mut segments = Vec::new();
    let mut counts = Vec::new();
    for (index, message) in catalogue.messages().iter().enumerate() {
        let forms = if message.source.trim().is_empty() { Vec::new() } else { Request::of_message(message, &rule) };
        counts.push(forms.len());
        segments.extend(forms.into_iter().map(
            |Request { text, format, plural_form, plural, is_lone_number, .. }| Segment {
                source: text.to_owned(),
                context: message.context.clone(),
                comment: message.comment.clone(),
                numbers: plural_form.map_or(Vec::new(), |form| numbers[form].clone()),
                target: catalogue.target(index, plural_form.unwrap_or(0)),
                format,
                plural_form: plural_form.map(|index| PluralForm {
                    index: Some(index),
                    sample: plural.map(|plural| plural.sample),
                    counterpart: plural.map_or("", |plural| plural.counterpart).to_owned(),
                    is_borrowed: plural.is_some_and(|plural| plural.is_borrowed),
                }),
                is_lone_number,
                passage: None,
                is_gettext: true,
            },
        ));
    }
    Ok((File::Po(catalogue.into(), counts), segments))
}
