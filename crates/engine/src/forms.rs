//! Drafts single forms of a file's units, each with what is needed to decide whether it may be written.

use lichen_core::{Result, Task};
use lichen_decoding::{Options, Translation};
use lichen_formats::{Form, FormSource, Pair};
use lichen_memory::{Request, copied_sentences};
use lichen_quality::{Estimator, check_markup};

use crate::engine::Engine;

/// The draft of one form.
pub struct FormDraft {
    /// The translation, with the form's stand-ins.
    pub text: String,
    /// The chrF to expect against a translator's version, from 0 to 1.
    pub confidence: f32,
    /// A line for the reviewer.
    pub note: String,
    /// Whether the draft keeps the source's placeholders and tags.
    pub is_valid: bool,
    /// Whether the draft is a whole sentence of the source again.
    pub is_untranslated: bool,
    /// Whether phrases made the draft, and could not translate one of the source's ordinary words.
    pub has_unknown_word: bool,
    /// A fault of meaning or of address that no repair has mended.
    pub fault: Option<String>,
    /// Whether the form is among those whose review would teach the engine most.
    pub is_instructive: bool,
}

/// Whether a text keeps the placeholders and the tags of a form's source, so that it may be written into the file.
pub fn is_valid_draft(form: &Form, text: &str) -> bool {
    let request = Request::of_form(form);
    let fits = request.passage.is_none_or(|passage| passage.fits(text));
    text == request.text
        || fits && !text.trim().is_empty() && check_markup(request, text).iter().all(|violation| !violation.is_fatal)
}

/// A draft for each form. One that has no words is its own draft.
pub fn draft_forms(engine: &Engine, forms: &[&Form], task: &Task) -> Result<Vec<FormDraft>> {
    let options = Options { notes: true, runners_up: true, is_job: true, ..Options::default() };
    let asked = forms.iter().filter(|form| form.has_words()).map(|form| Request::of_form(form));
    let mut found = engine.answer(&Vec::from_iter(asked), options, task)?.into_iter();
    let estimator = Estimator { memory: &engine.memory, glossary: &engine.glossary };
    let draft = |form: &Form| {
        let source = Request::of_form(form).text.to_owned();
        let translation = form.has_words().then(|| found.next()).flatten();
        let mut text = translation.as_ref().map_or(&*source, Translation::text).to_owned();
        let has_unknown_word = translation.as_ref().is_some_and(|one| estimator.has_unknown_word(&source, one));
        let fault = translation.as_ref().filter(|one| one.is_faulty).and_then(|one| one.notes.first().cloned());
        let is_instructive = translation.as_ref().is_some_and(|one| one.is_instructive);
        let (mut confidence, mut note) = translation.and_then(|one| one.estimate).unwrap_or((1.0, String::new()));
        if let FormSource::Passage(passage) = &form.source
            && !passage.fits(&text)
        {
            let translate = |stretches: &[&_]| {
                let requests = Vec::from_iter(stretches.iter().copied().map(Request::of_passage));
                Ok(engine.answer(&requests, options, task)?.iter().map(|one| one.text().to_owned()).collect())
            };
            text = passage.in_pieces(translate)?;
            confidence = 0.0;
            note = "Lichen: check the inline codes".to_owned();
        }
        let is_valid = is_valid_draft(form, &text);
        let pair = [Pair { source, target: text.clone(), ..Pair::default() }];
        let is_untranslated = copied_sentences(&pair, engine.languages())[0];
        Ok(FormDraft { text, confidence, note, is_valid, is_untranslated, has_unknown_word, fault, is_instructive })
    };
    forms.iter().copied().map(draft).collect()
}
