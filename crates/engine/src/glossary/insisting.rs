//! Searches a sentence again, each time more firmly, until its translation has its terms.

use indicatif::ProgressBar;
use lichen_core::text::{Format, without_emphasis};
use rayon::prelude::*;

use super::Term;
use super::checking::unmet;
use crate::message::{Alternative, Drafts, Part};
use crate::translate::Options;
use crate::translator::Translator;

/// Insisting on one term can lose another. After so many searches, all of a sentence's terms are fixed.
const GENTLE_SEARCHES: usize = 5;

/// How a term is put to a translator. The gentler the way, the better the grammar around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    None,
    /// A network's search offers the target term at each step. To the phrase decoder, this and the rest are all one.
    Offered,
    /// The network reads the target term in place of the source's, and as a rule copies it.
    Hinted,
    /// The target term is a placeholder.
    Fixed,
}

struct Case {
    part: usize,
    plain: String,
    terms: Vec<Term>,
    least: Force,
    room: usize,
}

impl Term {
    fn insist(&mut self, least: Force) {
        self.force = match self.force {
            _ if self.is_kept => Force::Fixed,
            Force::None => least,
            Force::Offered => Force::Hinted,
            _ => Force::Fixed,
        };
    }
}

/// Leaves only translations that keep to their terms among those `found` for the parts.
pub fn insist<T: Translator>(
    terms_of: impl Fn(&str, Format) -> Vec<Term> + Sync,
    translator: &T,
    (parts, formats): (&[&Part<T::Sentence>], &[Format]),
    found: &mut [Drafts],
    options: Options,
    bar: &ProgressBar,
) {
    let case = |part: usize| {
        let plain = translator.plain(&parts[part].text).0;
        let terms = terms_of(&plain, formats[part]);
        let longest = |term: &Term| term.targets.iter().map(String::len).max().unwrap_or(0);
        let room = found[part].room() + terms.iter().map(longest).sum::<usize>();
        Some(Case { part, terms, plain, least: translator.least_force(), room }).filter(|case| !case.terms.is_empty())
    };
    let mut cases: Vec<Case> = (0..parts.len()).into_par_iter().filter_map(case).collect();
    let is_tolerable = |case: &&Case| {
        case.unmet(&found[case.part].alternatives[0], formats[case.part]).into_iter().all(|at| case.terms[at].is_wish)
    };
    let tolerable: Vec<_> =
        cases.iter().filter(is_tolerable).map(|case| (case.part, found[case.part].clone())).collect();
    for searches in 1.. {
        cases.retain_mut(|case| case.goes_on(&mut found[case.part], formats[case.part], searches));
        let reread = |Case { part, terms, .. }: &Case| {
            let mut sentence = translator.read_with(&parts[*part].text, formats[*part], terms)?;
            if let Some(count) = parts[*part].count {
                translator.set_count(&mut sentence, &parts[*part].text, formats[*part], count);
            }
            Some((*part, parts[*part].read_as(sentence)))
        };
        let (numbers, again): (Vec<_>, Vec<_>) = cases.par_iter().filter_map(reread).unzip();
        if cases.is_empty() {
            break;
        }
        bar.inc_length(again.len() as u64);
        let drafts = translator.translate(&Vec::from_iter(&again), Options { runners_up: true, ..options }, bar);
        numbers.into_iter().zip(drafts).for_each(|(part, drafts)| found[part] = drafts);
    }
    tolerable.into_iter().for_each(|(part, first)| found[part].unless_it_runs_on(first));
}

impl Case {
    fn unmet(&self, draft: &Alternative, format: Format) -> Vec<usize> {
        unmet(&self.terms, (&self.plain, format), &without_emphasis(&draft.text).0)
    }

    /// Whether there is a firmer search to try. If the drafts will do, it drops those that fall short.
    fn goes_on(&mut self, drafts: &mut Drafts, format: Format, searches: usize) -> bool {
        // A search that cannot place a term may ramble until it can, so such a draft counts as lacking it.
        let is_loose = |&at: &usize| matches!(self.terms[at].force, Force::Offered | Force::Hinted);
        let lacks = |draft: &Alternative| match self.unmet(draft, format) {
            unmet if unmet.is_empty() && draft.text.len() > self.room => {
                (0..self.terms.len()).filter(is_loose).collect()
            }
            unmet => unmet,
        };
        // A runner-up of the first search did worse on the dev set than a second search.
        let eligible = if searches == 1 { 1 } else { drafts.alternatives.len() };
        // Every path of a lattice must keep to the terms.
        let is_free_lattice = searches == 1 && drafts.lattice.is_some();
        if !is_free_lattice && drafts.alternatives.iter().take(eligible).any(|draft| lacks(draft).is_empty()) {
            drafts.alternatives.retain(|draft| lacks(draft).is_empty());
            return false;
        }
        if is_free_lattice || searches == GENTLE_SEARCHES {
            self.terms.iter_mut().for_each(|term| term.force = Force::Fixed);
            return true;
        }
        let mut missing = lacks(&drafts.alternatives[0]);
        missing.retain(|&at| self.terms[at].force != Force::Fixed);
        missing.iter().for_each(|&at| self.terms[at].insist(self.least));
        !missing.is_empty()
    }
}
