//! Where a text has a glossary's terms.

use std::ops::Range;

use lichen_core::text::{Format, Kind, placeholders, protected_spans};
use lichen_decoding::morphology::{folded, inflects, is_in_capitals, stem, term_words};
use lichen_decoding::{Constraint, ConstraintKind, protection};

use super::{Glossary, Rule};

impl Glossary {
    /// The terms in a text, in order and without overlap. Of two that overlap, the one with more words wins.
    pub fn find(&self, text: &str, format: Format) -> Vec<Constraint> {
        if self.is_empty() {
            return Vec::new();
        }
        let kept: Vec<_> = protected_spans(text, format).into_iter().map(|found| found.range).collect();
        let all = term_words(text, &kept);
        let banned = protection::banned(format, kept.iter().map(|at| &text[at.clone()]));
        let profile = self.languages.from.profile();
        let keys: Vec<_> = all.iter().map(|at| stem(profile, &folded(&text[at.clone()]))).collect();
        let mut found = Vec::new();
        for first in 0..all.len() {
            let next = kept.get(kept.partition_point(|span| span.start < all[first].start));
            for last in (first..all.len()).take_while(|&last| next.is_none_or(|span| all[last].end <= span.start)) {
                let Some(rules) = self.rules.get(&keys[first..=last]) else { break };
                let fits = rules.iter().filter_map(|rule| Some((self.fit(rule, text, &all[first..=last])?, rule)));
                found.extend(fits.max_by_key(|fit| fit.0).map(|(fit, rule)| (first..last + 1, !fit[0], rule)));
            }
        }
        found.sort_by_key(|found| usize::MAX - found.0.len());
        let mut is_taken = vec![false; all.len()];
        found.retain(|(span, ..)| {
            let words = &mut is_taken[span.clone()];
            (!words.contains(&true)).then(|| words.fill(true)).is_some()
        });
        found.sort_by_key(|found| found.0.start);
        // A term must not bring a directive or a tag into the translation.
        let is_safe = |target: &&String| {
            !target.contains(&banned[..]) && placeholders(target, format).iter().all(|one| one.kind == Kind::Name)
        };
        let term = |(span, is_inflected, rule): (Range<usize>, bool, &Rule)| {
            let range = all[span.start].start..all[span.end - 1].end;
            let written = &text[range.clone()];
            let is_kept = !rule.targets.is_empty() && rule.targets.iter().all(|one| *one == rule.source);
            let is_all_caps = is_in_capitals(written) && !is_in_capitals(&rule.source);
            let cased = |target: &String| if is_all_caps { target.to_uppercase() } else { target.clone() };
            let targets = if is_kept {
                vec![written.to_owned()]
            } else {
                rule.targets.iter().filter(is_safe).map(cased).collect()
            };
            Constraint {
                targets,
                forbidden: rule.forbidden.clone(),
                is_kept,
                is_inflected,
                profile: self.languages.to.profile(),
                ..Constraint::kept(ConstraintKind::Term, text, range)
            }
        };
        found.into_iter().map(term).collect()
    }

    /// `None` unless the `found` words are a form of the rule's term. Otherwise whether they are uninflected, and
    /// whether they begin in the same case. The greater of two results is the better fit.
    fn fit(&self, rule: &Rule, text: &str, found: &[Range<usize>]) -> Option<[bool; 2]> {
        let mut fit = [true; 2];
        for (own, found) in term_words(&rule.source, &[]).into_iter().zip(found) {
            let own = &rule.source[own];
            let word = &text[found.clone()];
            let has_capitals =
                own.chars().zip(word.chars()).all(|(own, found)| !own.is_uppercase() || found.is_uppercase());
            if rule.is_name && !has_capitals || !inflects(self.languages.from.profile(), &folded(word), &folded(own)) {
                return None;
            }
            fit = [fit[0] && folded(word) == folded(own), fit[1] && word.chars().next() == own.chars().next()];
        }
        Some(fit)
    }
}
