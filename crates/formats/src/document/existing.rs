//! A document together with an existing translation of it, which is kept and serves as its memory.

use std::collections::HashMap;

use lichen_core::{Language, Result};

use super::merge::{Merge, Optional, Outline};
use super::plan::Plan;
use super::{Document, Passage, android, declarations, json, xliff};
use crate::codes::{self, Piece};
use crate::{FileFormat, Pair};

impl Document {
    /// The document whose [draft](Self::draft) is `existing` with only what is missing added. Both have one format.
    pub(crate) fn into_update_of(self, mut existing: Self, languages: [&Language; 2]) -> Result<Self> {
        if self.format == FileFormat::Xliff {
            return xliff::updated(&self, existing, languages);
        }
        // A mere copy of the source has no translation to keep.
        if existing.text.lines().eq(self.text.lines()) {
            return Ok(self);
        }
        // The translation alone may show too little of its library's syntax.
        existing.dialect = self.dialect;
        let document = Self { existing: Some(existing.into()), ..self };
        // A mismatch between the two should not wait for an engine.
        document.skip_translated(&mut document.plan(Some(languages))?)?;
        Ok(document)
    }

    /// The translation of a file of strings that its drafts are merged into.
    pub(crate) fn existing(&self) -> Option<&Self> {
        self.existing.as_deref()
    }

    /// The translations that people have made: those of an XLIFF file, or those of the existing file of strings.
    pub(crate) fn pairs(&self, languages: [&Language; 2]) -> Result<Vec<Pair>> {
        if self.format == FileFormat::Xliff {
            return xliff::pairs(self, languages);
        }
        let Some(existing) = &self.existing else { return Ok(Vec::new()) };
        let mut plan = self.plan(Some(languages))?;
        let merge = self.merge_untranslated(&mut plan, existing)?;
        let id = |passage: &Passage| (passage.setting.entry, passage.setting.branch);
        let targets = existing.plan(None)?.passages;
        let targets: HashMap<_, _> = targets.iter().filter(|one| one.has_words).map(|one| (id(one), one)).collect();
        let sources = plan.passages.iter().filter(|one| one.has_words && !merge.unaligned.contains(&one.setting.entry));
        Ok(sources.filter_map(|source| Some(pair(source, targets.get(&id(source))?))).collect())
    }

    /// The texts of a file of strings, in whatever language it is.
    pub(crate) fn texts(&self) -> Result<Vec<String>> {
        let passages = self.plan(None)?.passages;
        Ok(passages.iter().filter(|one| one.has_words).map(|one| one.source().to_owned()).collect())
    }

    /// The language that a file of strings names as its own.
    pub(crate) fn declared_language(&self) -> Option<Language> {
        let is_json = matches!(self.format, FileFormat::Json | FileFormat::Arb);
        is_json.then(|| json::declared_language(&self.path, &self.text))?
    }

    /// Leaves to be drafted only the passages that the existing file lacks.
    pub(super) fn skip_translated(&self, plan: &mut Plan) -> Result<()> {
        let Some(existing) = &self.existing else { return Ok(()) };
        let merge = self.merge_untranslated(plan, existing)?;
        for passage in plan.passages.iter_mut().filter(|one| one.has_words) {
            passage.has_words = merge.taken.contains(&passage.setting.entry);
            let is_translated = !passage.has_words && !plan.optional.contains_key(&passage.setting.entry);
            plan.kept.add(usize::from(is_translated), xliff::HAS_TARGET);
        }
        plan.kept.add_all(&merge.kept);
        plan.appended = merge.appended;
        Ok(())
    }

    /// The bytes to write, given this document's text with its drafts.
    pub(super) fn output(&self, drafted: &str, optional: &Optional) -> Result<Vec<u8>> {
        let Some(existing) = &self.existing else { return Ok(self.encoded(drafted)) };
        let merge = self.merge(drafted, optional, existing)?;
        let declarations = match self.format {
            FileFormat::Android => declarations::missing(&merge.added_text(), drafted, &existing.text, &existing.path)?,
            _ => Vec::new(),
        };
        let text = merge.applied(&existing.text, declarations);
        // People's file is never replaced by one that cannot be read.
        self.outline(&text, existing)?;
        Ok(existing.encoded(&text))
    }

    /// Which entries are missing does not depend on their drafts, so each source text stands in for its own.
    fn merge_untranslated(&self, plan: &mut Plan, existing: &Self) -> Result<Merge> {
        let sources = Vec::from_iter(plan.passages.iter().map(|passage| passage.text.clone()));
        self.merge(&plan.written(&sources), &plan.optional, existing)
    }

    fn merge(&self, drafted: &str, optional: &Optional, existing: &Self) -> Result<Merge> {
        Merge::new(&self.outline(drafted, self)?, &self.outline(&existing.text, existing)?, optional, &existing.path)
    }

    /// Errors in `text` are reported under the name of `owner`.
    fn outline<'a>(&self, text: &'a str, owner: &Self) -> Result<Outline<'a>> {
        match self.format {
            FileFormat::Android => android::outline(&owner.path, text),
            _ => json::outline(&owner.path, text),
        }
    }
}

/// A passage and its translation, written as the engine would be asked for that passage.
fn pair(source: &Passage, target: &Passage) -> Pair {
    let mut pair = codes::pair(&pieces(source), &pieces(target));
    for (mark, code) in source.split(&source.text).into_iter().filter_map(|(_, code)| code) {
        let mark = mark.to_string();
        if let Some(alias) = code.alias.as_ref().filter(|_| !source.source().contains(&mark)) {
            pair.source = pair.source.replace(&mark, alias);
            pair.target = pair.target.replace(&mark, alias);
        }
    }
    let plural_form = source.plural_form().and_then(|form| form.index);
    Pair { context: source.context().map(str::to_owned), plural_form, ..pair }
}

fn pieces(passage: &Passage) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (text, code) in passage.split(&passage.text) {
        pieces.push(Piece::Text(text.to_owned()));
        pieces.extend(code.map(|(_, code)| Piece::Code(code.clone())));
    }
    pieces
}
