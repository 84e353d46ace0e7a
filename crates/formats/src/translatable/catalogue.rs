//! The units of a gettext catalogue, whose source is a template or the catalogue itself.

use std::collections::HashMap;

use lichen_core::{Error, LanguagePair, Result};

use crate::document::bilingual::{Keys, is_source_language};
use crate::po::{Id, Revision};
use crate::{Catalogue, Changes, Form, FormSource, Message, Obsolete, Pair, PluralForms, Unit, UnitText, Units};

pub(super) fn units(source: &Catalogue, target: Option<&Catalogue>, languages: &LanguagePair) -> Result<Units> {
    let target = target.map(Catalogue::as_written).transpose()?;
    let target = target.as_deref();
    target.iter().try_for_each(|target| target.check_language(&languages.to))?;
    let rule = source.plural_rule(&languages.to, target.and_then(Catalogue::plural_forms))?.unwrap_or_default();
    let originals = places(source)?;
    let places = target.map(places).transpose()?.unwrap_or_default();
    let has_wording = source.language().is_some_and(|language| is_source_language(&language, languages));

    let mut keys = Keys::default();
    let mut units = Vec::new();
    for (_, given) in translatable(source) {
        let message = if has_wording { worded(given) } else { given.clone() };
        let found = target.zip(places.get(&given.id()).copied());
        let own = found.map(|(target, place)| &target.messages()[place]);
        let outdated = own.filter(|own| own.source_plural != given.source_plural && !translation(own).is_empty());
        let is_unreviewed = own.is_some_and(|own| own.is_fuzzy() && !translation(own).is_empty());
        // People who clear the flag in an editor often leave the `#|` lines.
        let recorded = found.filter(|_| is_unreviewed).and_then(|(target, place)| target.previous_source(place));
        let count = if message.source_plural.is_some() { rule.count() } else { 1 };
        let form = |form: usize| {
            let text = own.and_then(|own| own.translations.get(form)).filter(|text| !text.is_empty());
            Form {
                pair: text.map(|text| pair(outdated.unwrap_or(&message), &rule, form, text)),
                is_missing: text.is_none() && outdated.is_none(),
                source: FormSource::Message { message: message.clone(), rule: rule.clone(), form },
            }
        };
        units.push(Unit {
            key: key(&mut keys, given),
            line: given.line,
            comment: given.comment.clone(),
            max_length: given.max_length(),
            source: text(message.sources()),
            translation: own.map(translation).unwrap_or_default(),
            forms: (0..count).map(form).collect(),
            is_unreviewed,
            previous_source: recorded.or(outdated.map(Message::sources)),
        });
    }

    let hidden = target.map(Catalogue::obsolete_messages).unwrap_or_default();
    let lost = target.map_or(&[][..], Catalogue::messages).iter().chain(&hidden);
    let obsolete = lost.filter(|message| !originals.contains_key(&message.id())).map(|message| Obsolete {
        key: key(&mut keys, message),
        source: text(message.sources()),
        translation: translation(message),
        is_unreviewed: message.is_fuzzy(),
    });
    Ok(Units { units, obsolete: obsolete.collect(), has_review_mark: true })
}

pub(super) fn written(
    source: &Catalogue,
    target: Option<&Catalogue>,
    languages: &LanguagePair,
    changes: &Changes,
) -> Result<Vec<u8>> {
    let started;
    let target = match target {
        Some(target) => target,
        None => {
            started = source.started_for(&languages.to)?;
            &started
        }
    };
    target.check_language(&languages.to)?;
    let before = places(target)?;
    let mut changed = HashMap::new();
    for (place, (index, message)) in translatable(source).enumerate() {
        let Some(change) = changes.units.get(&place) else { continue };
        if before.contains_key(&message.id()) || change.forms.iter().any(Option::is_some) {
            changed.insert(index, change);
        }
    }
    let mut catalogue = target.with_messages_of(source, |index| changed.contains_key(&index))?;
    if changes.prunes {
        catalogue = catalogue.pruned(source)?;
    }
    if !changed.is_empty() {
        catalogue.prepare_for(&languages.to, None)?;
    }

    let after = places(&catalogue)?;
    let found = |(index, change)| {
        let id = Message::id(&source.messages()[index]);
        Some((*after.get(&id)?, !before.contains_key(&id), change))
    };
    for (place, is_new, change) in Vec::from_iter(changed.into_iter().filter_map(found)) {
        let own = &catalogue.messages()[place];
        let mut forms = change.forms.clone();
        // A person's translation that has come back from a `#~` entry is better than any draft.
        if is_new && !own.is_fuzzy() {
            forms
                .iter_mut()
                .zip(&own.translations)
                .filter(|(_, text)| !text.is_empty())
                .for_each(|(form, _)| *form = None);
            if forms.iter().all(Option::is_none) {
                continue;
            }
        }
        let revision = Revision {
            forms: &forms,
            is_approved: change.is_approved,
            previous_source: change.previous_source.as_deref(),
            note: change.note.as_deref(),
        };
        catalogue.revise(place, revision);
    }
    Ok(catalogue.to_bytes())
}

/// The messages that have a text, with their indices.
fn translatable(source: &Catalogue) -> impl Iterator<Item = (usize, &Message)> {
    source.messages().iter().enumerate().filter(|(_, message)| !message.source.trim().is_empty())
}

/// The index of each message. One that comes twice is refused, as it is by gettext.
fn places(catalogue: &Catalogue) -> Result<HashMap<Id<'_>, usize>> {
    let mut places = HashMap::new();
    for (index, message) in catalogue.messages().iter().enumerate() {
        if let Some(first) = places.insert(message.id(), index) {
            let line = catalogue.messages()[first].line;
            let problem = format_args!("line {line} has this message too; remove one of the two, or run msguniq");
            return Err(Error::at_line(catalogue.path(), message.line, problem));
        }
    }
    Ok(places)
}

fn key(keys: &mut Keys, message: &Message) -> String {
    keys.unique([message.context.as_deref(), Some(&message.source)])
}

/// A message of the source language's own catalogue, whose `msgid` may be only a name for the text in its `msgstr`.
fn worded(message: &Message) -> Message {
    let texts = Some(&message.translations).filter(|_| !message.is_untranslated() && !message.is_fuzzy());
    let Some((first, last)) = texts.and_then(|texts| texts.first().zip(texts.last())) else { return message.clone() };
    let source_plural = message.source_plural.as_ref().map(|_| last.clone());
    Message { source: first.clone(), source_plural, ..message.clone() }
}

fn pair(message: &Message, rule: &PluralForms, form: usize, target: &str) -> Pair {
    let is_singular = form == rule.singular_form() && rule.count() > 1;
    Pair {
        context: message.context.clone(),
        source: message.source_plural.as_ref().filter(|_| !is_singular).unwrap_or(&message.source).clone(),
        target: target.to_owned(),
        plural_form: message.source_plural.is_some().then_some(form),
        ..Pair::default()
    }
}

fn translation(message: &Message) -> UnitText {
    text(message.translations.clone())
}

fn text(texts: Vec<String>) -> UnitText {
    if texts.iter().all(String::is_empty) { UnitText::default() } else { UnitText { texts, codes: String::new() } }
}
