//! The segments of an XLIFF file for a translator to review, and the file with the results in it.

use lichen_core::{Error, LanguagePair, Result};

use super::{Filler, Purpose, read_with, reason_to_keep};
use crate::codes::{self, Part};
use crate::document::{HAS_TARGET, PassageInfo, Plan};
use crate::xliff::{Segment, State, Unit};
use crate::{Document, Passage, Target};

impl Document {
    /// The segments of an XLIFF file, each with the target that it has. Those that are locked, signed off or not to be
    /// translated are left out. Any other format is an error.
    pub fn segments(&self, languages: &LanguagePair) -> Result<Vec<(Passage, Target)>> {
        let mut all = Vec::new();
        self.plan_review(languages, &mut |_, unit, segment, has_no_place| {
            let target = open_target(unit, segment).filter(|_| !has_no_place);
            all.extend(target.map(|target| (Passage::new(segment.source.pieces.clone(), info(unit, segment)), target)));
            Ok((None, false))
        })?;
        Ok(all)
    }

    /// The file with a target for each of its [segments](Self::segments), and the places of those that were not
    /// written, since they do not [fit](Passage::fits).
    pub fn with_targets(&self, languages: &LanguagePair, targets: &[Target]) -> Result<(Vec<u8>, Vec<usize>)> {
        let mut targets = targets.iter().enumerate();
        let mut texts = Vec::new();
        let mut misfits = Vec::new();
        let mut plan = self.plan_review(languages, &mut |plan, unit, segment, has_no_place| {
            let Some(given) = open_target(unit, segment).filter(|_| !has_no_place) else { return Ok((None, true)) };
            let Some((place, Target { text, is_confirmed })) = targets.next().filter(|new| *new.1 != given) else {
                return Ok((None, given.is_confirmed));
            };
            let parts = match &segment.target {
                _ if text.is_empty() => Vec::new(),
                Some(old) if *text == given.text => vec![Part::Copied(old.element.inner.clone())],
                _ if !Passage::new(segment.source.pieces.clone(), info(unit, segment)).fits(text) => {
                    misfits.push(place);
                    return Ok((None, given.is_confirmed));
                }
                _ => {
                    texts.push(text.clone());
                    vec![plan.passage(segment.source.pieces.clone(), info(unit, segment))?]
                }
            };
            Ok((Some(parts), *is_confirmed && !text.is_empty()))
        })?;
        plan.notes = vec![None; texts.len()];
        Ok((self.encoded(&plan.written(&texts)), misfits))
    }

    fn plan_review<'a>(&'a self, languages: &'a LanguagePair, filler: Filler) -> Result<Plan<'a>> {
        if self.filter.properties().name != "xliff" {
            return Err(Error::in_file(&self.path, "this format has no place for a review; convert it to XLIFF"));
        }
        let mut plan = Plan::new(self, Some(languages));
        read_with(&mut plan, Purpose::Review, filler).map(|()| plan)
    }
}

/// A segment's present target. `None` if the segment is not a translator's to change.
fn open_target(unit: &Unit, segment: &Segment) -> Option<Target> {
    match (reason_to_keep(unit, segment), &segment.target) {
        (None, _) => Some(Target::default()),
        (Some(HAS_TARGET), Some(target)) => Some(Target {
            text: codes::pair(&segment.source.pieces, &target.pieces).target,
            is_confirmed: segment.state == State::Translated,
        }),
        _ => None,
    }
}

fn info(unit: &Unit, segment: &Segment) -> PassageInfo {
    PassageInfo {
        at: segment.source.element.span.start,
        context: unit.name().map(str::to_owned),
        comment: super::notes::comment(unit),
        max_length: super::record::max_length(unit),
        ..PassageInfo::default()
    }
}
