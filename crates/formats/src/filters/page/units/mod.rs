//! A page and its translation as units, one for each block that has words.
//!
//! Blocks have no keys of their own, so the two pages are aligned: [`evidence`] scores a pair of blocks, [`history`]
//! adds what the last sync knew, [`pairing`] decides, and [`placement`] finds where the missing blocks go.

mod alignment;
mod blocks;
mod comparison;
mod drafted;
mod evidence;
mod fields;
mod history;
mod insertion;
mod pairing;
mod placement;
mod removal;
mod tokens;
mod tree;
mod writing;

use lichen_core::Result;

use self::blocks::{Blocks, Reader};
use self::comparison::Comparison;
use crate::Pair;
use crate::document::{Changes, Document, FilePair, Form, FormSource, Obsolete, Unit, UnitText, Units};
use crate::input::LineCounter;

/// What a translation has for one unit.
struct Finding {
    translation: UnitText,
    /// For each of the unit's forms, its pair.
    pairs: Vec<Option<Pair>>,
    is_missing: bool,
}

/// The units of a page in the format that `read` reads.
pub(crate) fn units(files: FilePair, read: Reader) -> Result<Units> {
    let Some(target) = translation(files) else {
        let source = Blocks::new(files.source, Some(files.languages), read)?;
        let finding = |block: usize| Finding {
            translation: UnitText::default(),
            pairs: vec![None; source.all[block].passages.len()],
            is_missing: true,
        };
        let findings = source.units().map(finding).collect();
        return Ok(Units { units: with_findings(source, findings), ..Units::default() });
    };
    let pages = Comparison::new(files, target, read)?;
    let text = |block: usize| pages.target.all[block].text.clone();
    let finding = |block: usize| Finding {
        translation: pages.translation(block).map(text).unwrap_or_default(),
        pairs: pages.pairs(block),
        is_missing: pages.is_missing(block),
    };
    let findings = pages.source.units().map(finding).collect();
    let obsolete = pages.pairing.obsolete.iter();
    let obsolete =
        obsolete.map(|(&at, key)| Obsolete { key: key.clone(), translation: text(at), ..Obsolete::default() });
    Ok(Units { obsolete: obsolete.collect(), units: with_findings(pages.source, findings), has_review_mark: false })
}

/// The bytes of a page's translation after some changes to its [`units`].
pub(crate) fn written(files: FilePair, changes: &Changes, read: Reader) -> Result<Vec<u8>> {
    let Some(target) = translation(files) else {
        let source = Blocks::new(files.source, Some(files.languages), read)?;
        return Ok(files.source.encoded(&writing::new_page(source, changes)));
    };
    Ok(target.encoded(&writing::updated_page(Comparison::new(files, target, read)?, changes, read)?))
}

/// The translated page. A blank file counts as none.
fn translation(files: FilePair<'_>) -> Option<&Document> {
    files.target.filter(|target| !target.text.trim().is_empty())
}

fn with_findings(mut source: Blocks, findings: Vec<Finding>) -> Vec<Unit> {
    let lines = LineCounter::new(source.plan.text);
    let mut passages = Vec::from_iter(std::mem::take(&mut source.plan.passages).into_iter().map(Some));
    let unit = |(block, Finding { translation, pairs, is_missing }): (usize, Finding)| {
        let block = &source.all[block];
        let forms = block.passages.iter().filter_map(|&at| passages[at].take()).zip(pairs);
        Unit {
            key: block.key.clone(),
            line: lines.line_at(block.range.start),
            source: block.text.clone(),
            translation,
            forms: forms
                .map(|(passage, pair)| Form { source: FormSource::Passage(passage), pair, is_missing })
                .collect(),
            ..Unit::default()
        }
    };
    source.units().zip(findings).map(unit).collect()
}
