//! A bilingual file's messages as units and as pairs, and the changes to those units.

use lichen_core::{LanguagePair, Result};

use super::super::existing::pair;
use super::super::{
    Change, Changes, Document, FilePair, Form, FormSource, Obsolete, Passage, PassageInfo, Plan, Unit, UnitText, Units,
    icu,
};
use super::{Bilingual, Filling, Message, Messages, Prepared, Slot, Text, own_messages};
use crate::Pair;

/// Takes texts apart into their passages.
struct Reader<'a> {
    /// A plan that gives an ICU message the target language's branches.
    for_target: Plan<'a>,
    /// A plan that leaves it the branches that it has.
    as_written: Plan<'a>,
}

pub(crate) fn units(format: &impl Bilingual, files: FilePair) -> Result<Units> {
    let Messages { live, obsolete, has_review_mark } = format.messages(files)?;
    let mut reader = Reader::new(files.source, files.languages);
    let units = live.into_iter().map(|message| reader.unit(message)).collect::<Result<_>>()?;
    let obsolete = obsolete.into_iter().map(|message| {
        let Unit { key, source, translation, is_unreviewed, .. } = reader.unit(message)?;
        Ok(Obsolete { key, source, translation, is_unreviewed })
    });
    Ok(Units { units, obsolete: obsolete.collect::<Result<_>>()?, has_review_mark })
}

/// The translations in a file that have no mark for review.
pub(crate) fn pairs(format: &impl Bilingual, document: &Document, languages: &LanguagePair) -> Result<Vec<Pair>> {
    let mut reader = Reader::new(document, languages);
    let mut pairs = Vec::new();
    for message in own_messages(format, document, languages)?.live.iter().filter(|one| !one.is_unreviewed) {
        for slot in message.slots.iter().filter(|slot| slot.target.is_some()) {
            pairs.extend(reader.forms(message, slot)?.into_iter().filter(Form::has_words).filter_map(|form| form.pair));
        }
    }
    Ok(pairs)
}

pub(crate) fn written(format: &impl Bilingual, files: FilePair, changes: &Changes) -> Result<Vec<u8>> {
    let base = files.target.unwrap_or(files.source);
    let Prepared { text, restored } =
        format.prepared(files, changes)?.unwrap_or_else(|| Prepared { text: base.text.clone(), ..Default::default() });
    let document = base.with_text(text);
    let messages = format.messages(FilePair { target: Some(&document), ..files })?.live;
    let mut reader = Reader::new(&document, files.languages);
    let mut plan = Plan::new(&document, Some(files.languages));
    let mut drafts = Vec::new();
    let mut fillings = Vec::new();
    for (place, change) in changes.units.iter().filter(|(place, _)| !restored.contains(place)) {
        let Some((message, start)) = messages.get(*place).and_then(|one| Some((one, one.start?))) else { continue };
        let first = plan.passages.len();
        let mut texts = change.forms.iter();
        let mut slots = Vec::new();
        for slot in &message.slots {
            let forms = reader.forms(message, slot)?;
            let new = Vec::from_iter(forms.iter().map(|_| texts.next().and_then(Option::as_ref)));
            if new.iter().all(Option::is_none) {
                slots.push(None);
                continue;
            }
            slots.push(Some(message.planned(&mut plan, slot, &slot.source)?));
            for ((form, text), passage) in forms.iter().zip(new).zip(&plan.passages[drafts.len()..]) {
                // A string is written whole, so one branch that changes takes the others' translations along.
                let text = text.or(form.pair.as_ref().map(|pair| &pair.target)).unwrap_or(&passage.text);
                drafts.push(passage.without_aliases(text));
            }
        }
        let Change { is_approved, previous_source, note, .. } = change.clone();
        fillings.push(Filling { start, slots, passages: first..drafts.len(), is_approved, previous_source, note });
    }
    plan.notes = vec![None; drafts.len()];
    if !fillings.is_empty() {
        format.fill(&mut plan, files.languages, fillings)?;
    }
    let result = document.with_text(plan.written(&drafts));
    // People's file is never replaced by one that cannot be read.
    result.plan(None)?;
    Ok(result.encoded(&result.text))
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document, languages: &'a LanguagePair) -> Self {
        Self { for_target: Plan::new(document, Some(languages)), as_written: Plan::new(document, None) }
    }

    fn unit(&mut self, message: Message) -> Result<Unit> {
        let mut forms = Vec::new();
        for slot in &message.slots {
            forms.extend(self.forms(&message, slot)?);
        }
        let Message { key, line, comment, max_length, source, translation, is_unreviewed, previous_source, .. } =
            message;
        Ok(Unit {
            key,
            line,
            comment,
            max_length,
            source: self.text(source)?,
            translation: self.text(translation)?,
            forms,
            is_unreviewed,
            previous_source: previous_source.map(|texts| self.text(texts)).transpose()?.map(|text| text.texts),
        })
    }

    fn text(&mut self, texts: Vec<Text>) -> Result<UnitText> {
        Ok(UnitText::of(&self.passages(texts)?))
    }

    fn passages(&mut self, texts: impl IntoIterator<Item = Text>) -> Result<Vec<Passage>> {
        for text in texts {
            icu::message(&mut self.as_written, text, PassageInfo::default())?;
        }
        Ok(std::mem::take(&mut self.as_written.passages))
    }

    /// A form for each passage of a slot.
    fn forms(&mut self, message: &Message, slot: &Slot) -> Result<Vec<Form>> {
        let mut sources = |text| {
            message.planned(&mut self.for_target, slot, text).map(|_| std::mem::take(&mut self.for_target.passages))
        };
        let passages = sources(&slot.source)?;
        let old = slot.old_source.as_ref().map(sources).transpose()?;
        let targets = self.passages(slot.target.clone())?;
        let form = |passage: Passage| {
            let is_same_branch = |other: &&Passage| other.info.branch == passage.info.branch;
            let source = old.as_ref().map_or(Some(&passage), |old| old.iter().find(is_same_branch));
            let target = targets.iter().find(is_same_branch).filter(|target| !target.text.trim().is_empty());
            let pair = source.zip(target).map(|(source, target)| pair(source, target));
            Form { pair, is_missing: slot.is_missing, source: FormSource::Passage(passage) }
        };
        Ok(passages.into_iter().map(form).collect())
    }
}
