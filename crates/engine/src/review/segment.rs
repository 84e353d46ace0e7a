//! One text that a translator confirms, with all that its file says about it.

use std::ops::Range;

use lichen_core::counted;
use lichen_decoding::ConstraintKind;
use lichen_formats::{Form, FormSource, Passage, Target};
use lichen_memory::Request;
use lichen_quality::{Violation, markup_constraints};
use lichen_store::Correction;
use serde::Serialize;

use crate::engine::Engine;

/// This many of the numbers that take a plural form are given as examples.
const EXAMPLES: usize = 4;

/// A message or one of its plural forms, a segment of XLIFF, or a line that is not blank.
pub struct Segment {
    /// The segment's name in its review. The forms of one message have the same name up to a full stop.
    pub id: String,
    /// In a project, the path of the translation's file.
    pub file: Option<String>,
    /// In a project, the message's key.
    pub key: Option<String>,
    /// The developer's comment.
    pub comment: Option<String>,
    /// The places that the source comes from, each as a file and a line.
    pub references: Vec<String>,
    /// The most characters that the translation may have.
    pub max_length: Option<usize>,
    /// The text that people have put in the file, and its state.
    pub target: Target,
    /// The draft that a sync has made.
    pub draft: Option<StoredDraft>,
    /// Whether the source has changed since the target or the draft was made.
    pub is_stale: bool,
    /// An earlier source, and its translation.
    pub previous: Option<[String; 2]>,
    text: Text,
}

/// A draft that is in a project's file or in its lock.
#[derive(Clone, PartialEq, Serialize)]
pub struct StoredDraft {
    /// The translation.
    pub text: String,
    /// The chrF to expect against a translator's version, from 0 to 1.
    pub confidence: f32,
    /// Why the draft was held back from its file, whatever its confidence.
    pub problem: Option<String>,
}

enum Text {
    Form(Form),
    /// A whole segment of XLIFF, which may hold every branch of an ICU message.
    Whole(Passage),
    Line(String),
}

impl Segment {
    /// The segment for one form of a message, with no target yet.
    pub fn of_form(id: String, form: Form) -> Self {
        let references = match &form.source {
            FormSource::Message { message, .. } => message.references.clone(),
            FormSource::Passage(_) => Vec::new(),
        };
        Self { references, ..Self::new(id, Text::Form(form)) }
    }

    pub(super) fn of_passage(id: String, passage: Passage, target: Target) -> Self {
        Self { target, ..Self::new(id, Text::Whole(passage)) }
    }

    pub(super) fn of_line(id: String, line: String) -> Self {
        Self::new(id, Text::Line(line))
    }

    fn new(id: String, text: Text) -> Self {
        let Request { comment, max_length, .. } = text.request();
        Self {
            id,
            file: None,
            key: None,
            comment: comment.map(str::to_owned),
            references: Vec::new(),
            max_length,
            target: Target::default(),
            draft: None,
            is_stale: false,
            previous: None,
            text,
        }
    }

    /// The source text, with `<g1>`, `</g1>` and `<x2/>` standing for inline codes.
    pub fn source(&self) -> &str {
        self.request().text
    }

    /// The source with what an engine is told about it.
    pub fn request(&self) -> Request<'_> {
        Request { max_length: self.max_length, ..self.text.request() }
    }

    /// For a plural form, the first numbers that take it.
    pub fn numbers(&self) -> Vec<u64> {
        match &self.text {
            Text::Form(Form { source: FormSource::Message { message, rule, form }, .. }) => {
                rule.numbers(*form).take(if message.source_plural.is_some() { EXAMPLES } else { 0 }).collect()
            }
            _ => Vec::from_iter(self.passage().and_then(|passage| passage.plural_form()?.sample)),
        }
    }

    /// The correction that teaches an engine `text` as this segment's translation.
    pub fn correction(&self, text: &str) -> Correction {
        let Request { text: source, context, plural_form, .. } = self.request();
        let first_code = self.passage().and_then(Passage::first_code);
        Correction { context: context.map(str::to_owned), plural_form, first_code, ..Correction::new(source, text) }
    }

    /// Where the source has directives, tags and options, in Unicode characters.
    pub fn placeholders(&self) -> Vec<Range<usize>> {
        let Request { text, format, .. } = self.request();
        let (mut done, mut count) = (0, 0);
        let mut place = |at: usize| {
            count += text[std::mem::replace(&mut done, at)..at].chars().count();
            count
        };
        markup_constraints(text, format).iter().map(|one| place(one.range.start)..place(one.range.end)).collect()
    }

    /// What a translator should know before confirming `text`, with placeholders and tags first.
    pub fn check(&self, engine: &Engine, text: &str) -> Vec<Violation> {
        let mut all = engine.validator().check(Request { passage: self.passage(), ..self.request() }, text);
        let exceeded = self.max_length.filter(|&most| text.chars().count() > most);
        all.extend(exceeded.map(|most| {
            Violation::new(
                ConstraintKind::Term,
                format!("it is over the limit of {}", counted(most, "character")),
                false,
            )
        }));
        all
    }

    pub(super) fn passage(&self) -> Option<&Passage> {
        match &self.text {
            Text::Form(Form { source: FormSource::Passage(passage), .. }) | Text::Whole(passage) => Some(passage),
            _ => None,
        }
    }
}

impl Text {
    fn request(&self) -> Request<'_> {
        match self {
            Self::Form(form) => Request::of_form(form),
            // Without its passage, a message in ICU's syntax is drafted branch by branch.
            Self::Whole(passage) => {
                Request { passage: passage.first_code().and(Some(passage)), ..Request::of_passage(passage) }
            }
            Self::Line(line) => Request::new(line),
        }
    }
}
