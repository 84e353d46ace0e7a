//! A document together with an existing translation of it, which is kept and serves as its memory.

use std::collections::HashMap;

use lichen_core::{LanguagePair, Result};

use super::{Document, HAS_TARGET, Merge, Optional, Outline, Passage, Plan, declarations};
use crate::Pair;
use crate::codes::{self, Fragment};

impl Document {
    /// The document whose [draft](Self::draft) is `existing` with only what is missing added. Both have one format.
    pub(crate) fn with_existing(self, existing: Self, languages: &LanguagePair) -> Result<Self> {
        // A mere copy of the source has no translation to keep.
        if existing.text.lines().eq(self.text.lines()) {
            return Ok(self);
        }

        let document = Self { existing: Some(existing.into()), ..self };
        // A mismatch between the two should not wait for an engine.
        document.skip_translated(&mut document.plan(Some(languages))?)?;
        Ok(document)
    }

    /// The passages that the existing file of strings has translations of, each with its translation.
    pub(crate) fn existing_pairs(&self, languages: &LanguagePair) -> Result<Vec<Pair>> {
        let Some(existing) = &self.existing else { return Ok(Vec::new()) };
        let mut plan = self.plan(Some(languages))?;
        let merge = self.merge_untranslated(&mut plan, existing)?;
        let id = |passage: &Passage| (passage.info.entry, passage.info.branch);
        let mut targets = Plan::new(existing, None);
        targets.source = Some(self);
        self.filter.read(&mut targets)?;
        let targets: HashMap<_, _> =
            targets.passages.iter().filter(|one| one.has_words).map(|one| (id(one), one)).collect();
        let sources = plan.passages.iter().filter(|one| one.has_words && !merge.unaligned.contains(&one.info.entry));
        Ok(sources.filter_map(|source| Some(pair(source, targets.get(&id(source))?))).collect())
    }

    /// The texts of a file of strings, in whatever language they are.
    pub(crate) fn texts(&self) -> Result<Vec<String>> {
        let passages = self.plan(None)?.passages;
        Ok(passages.iter().filter(|one| one.has_words).map(|one| one.source().to_owned()).collect())
    }

    /// Leaves to be drafted only the passages that the existing file lacks.
    pub(crate) fn skip_translated(&self, plan: &mut Plan) -> Result<()> {
        let Some(existing) = &self.existing else { return Ok(()) };
        let merge = self.merge_untranslated(plan, existing)?;
        for passage in plan.passages.iter_mut().filter(|one| one.has_words) {
            passage.has_words = merge.taken.contains(&passage.info.entry);
            let is_translated = !passage.has_words && !plan.optional.contains_key(&passage.info.entry);
            plan.kept.add(usize::from(is_translated), HAS_TARGET);
        }
        plan.kept.add_all(&merge.kept);
        plan.appended = merge.appended;
        Ok(())
    }

    /// The bytes to write, given this document's text with its drafts.
    pub(crate) fn output(&self, drafted: &str, optional: &Optional) -> Result<Vec<u8>> {
        let Some(existing) = &self.existing else { return Ok(self.encoded(drafted)) };
        let outline = self.filter.outline(&existing.path, &existing.text)?;
        Ok(existing.encoded(&self.merged(drafted, optional, existing, &outline)?))
    }

    /// The text of `existing`, whose outline is given, with what it lacks taken from `drafted`.
    pub(super) fn merged(
        &self,
        drafted: &str,
        optional: &Optional,
        existing: &Self,
        outline: &Outline,
    ) -> Result<String> {
        let merge = Merge::new(&self.filter.outline(&self.path, drafted)?, outline, optional, &existing.path)?;
        let declarations = match self.filter.properties().xml_root {
            Some(_) => declarations::missing(&merge.added_text(), drafted, &existing.text, &existing.path)?,
            None => Vec::new(),
        };
        let text = merge.applied(&existing.text, declarations);
        // People's file is never replaced by one that cannot be read.
        self.filter.outline(&existing.path, &text)?;
        Ok(text)
    }

    /// The merge that the drafts will need. Which entries are missing does not depend on their drafts, so each source
    /// text stands in for its own.
    fn merge_untranslated(&self, plan: &mut Plan, existing: &Self) -> Result<Merge> {
        let sources = Vec::from_iter(plan.passages.iter().map(|passage| passage.text.clone()));
        let drafted = plan.written(&sources);
        let outline = self.filter.outline(&existing.path, &existing.text)?;
        Merge::new(&self.filter.outline(&self.path, &drafted)?, &outline, &plan.optional, &existing.path)
    }
}

/// A passage and its translation, written as the engine would be asked for that passage.
pub(crate) fn pair(source: &Passage, target: &Passage) -> Pair {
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

fn pieces(passage: &Passage) -> Vec<Fragment> {
    let mut pieces = Vec::new();
    for (text, code) in passage.split(&passage.text) {
        pieces.push(Fragment::Text(text.to_owned()));
        pieces.extend(code.map(|(_, code)| Fragment::Code(code.clone())));
    }
    pieces
}
