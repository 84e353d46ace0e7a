//! Drafts single forms of a file's units, each with what is needed to decide whether it may be written.

use lichen_core::{Result, Task};
use lichen_decoding::{Options, Origin, Translation};
use lichen_formats::{Form, FormSource, Pair};
use lichen_memory::{Request, Word, copied_sentences, is_content};
use lichen_quality::check_markup;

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
    /// Whether phrases made the draft, and the source has an ordinary word that the memory has never seen.
    pub has_unknown_word: bool,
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
    let options = Options { notes: true, runners_up: true, ..Options::default() };
    let asked = forms.iter().filter(|form| form.has_words()).map(|form| Request::of_form(form));
    let mut found = engine.answer(&Vec::from_iter(asked), options, task)?.into_iter();
    let draft = |form: &Form| {
        let source = Request::of_form(form).text.to_owned();
        let translation = form.has_words().then(|| found.next()).flatten();
        let mut text = translation.as_ref().map_or(&*source, Translation::text).to_owned();
        let is_from_phrases = translation.as_ref().is_some_and(|one| one.origin == Origin::Phrase);
        let unknown = if is_from_phrases { unknown_share(engine, Request::of_form(form)) } else { 0.0 };
        let (mut confidence, mut note) = translation.and_then(|one| one.estimate).unwrap_or((1.0, String::new()));
        // The estimate was fitted on large memories, where an unseen word is as a rule a name that is rightly copied.
        if unknown > 0.0 {
            confidence *= 1.0 - unknown;
            note = format!("Lichen: has an unknown word, confidence {:.0}%", 100.0 * confidence);
        }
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
        Ok(FormDraft { text, confidence, note, is_valid, is_untranslated, has_unknown_word: unknown > 0.0 })
    };
    forms.iter().copied().map(draft).collect()
}

/// The share of a source's letters that are in ordinary words which neither the memory nor the glossary has. The
/// phrase decoder can only copy those, or spell them in the target's script.
fn unknown_share(engine: &Engine, request: Request) -> f32 {
    if engine.languages().from.current_code() == engine.languages().to.current_code() {
        return 0.0;
    }
    let text = &*engine.memory.conventions().mnemonics.strip(request.text).0.to_string();
    let terms = engine.glossary.find(text, request.format);
    let mut words = engine.memory.source_reader.words(text);
    words.retain(|word| !word.is_placeholder);
    let spelled = |word: &Word| &text[word.range.clone()];
    let is_lower = |text: &str| text.chars().all(|letter| letter.is_alphabetic() && !letter.is_uppercase());
    // A capital shows a name only in the middle of a sentence whose other words have none.
    let has_names = words.iter().any(|word| is_content(word.key) && is_lower(spelled(word)));
    let is_unknown = |word: &&Word| {
        let before = text[..word.range.start].trim_end();
        let may_have_capital = !has_names || before.is_empty() || before.ends_with(['.', '!', '?']);
        let mut letters = spelled(word).chars();
        let first = letters.next().filter(|first| first.is_alphabetic() && (may_have_capital || !first.is_uppercase()));
        first.is_some()
            && !letters.as_str().is_empty()
            && is_lower(letters.as_str())
            && engine.memory.index().pairs_with(word.key).is_empty()
            && !terms.iter().any(|term| term.range.contains(&word.range.start))
    };
    let length = |word: &Word| word.range.len();
    words.iter().filter(is_unknown).map(length).sum::<usize>() as f32
        / words.iter().map(length).sum::<usize>().max(1) as f32
}
