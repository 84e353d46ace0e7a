//! The ways to translate, and which of them an engine has.

use lichen_core::metrics::Metric;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::engine::Models;
use crate::{Engine, Translation};

/// Each method's translations that `Mbr` considers.
pub const POOLED: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// The method that the build chose. If it chose none: `Guided` or `Neural` with a base, and else `Rerank` or `Phrase`.
    Auto,
    Phrase,
    Neural,
    Guided,
    Rerank,
    Lattice,
    Joint,
    /// Of the others' translations, the one most like the rest.
    Mbr,
}

/// The method that a build chose for `Auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub method: Method,
    /// The number of held-out pairs on which the methods were compared, if they were.
    pub compared_on: Option<usize>,
}

impl Method {
    pub fn needs_phrases(self) -> bool {
        !matches!(self, Self::Auto | Self::Neural | Self::Guided)
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Engine {
    /// Why it cannot use a method, with the remedy.
    pub(crate) fn lack(&self, method: Method) -> Option<&'static str> {
        let Models { guided, phrases, hybrid, .. } = &self.models;
        let searches = guided.is_some() || hybrid.as_ref().is_some_and(|hybrid| hybrid.has_joint_model());
        match method {
            Method::Auto => None,
            Method::Guided if guided.is_some() && self.memory.is_empty() && self.models.glossary.is_empty() => {
                Some("--method guided needs a memory with pairs in it; add --memory or --parallel")
            }
            Method::Neural | Method::Guided if guided.is_some() => None,
            _ if phrases.is_none() => Some("this method needs pairs to count phrases in; add --memory or --parallel"),
            Method::Phrase => None,
            Method::Rerank if hybrid.is_some() => None,
            Method::Lattice | Method::Joint if hybrid.is_some() && searches => None,
            Method::Mbr if hybrid.is_some() && guided.is_some() => None,
            _ => Some("this method needs a network; build with --train or --base, or use --method phrase"),
        }
    }

    /// All that it has, but for `Auto`.
    pub fn methods(&self) -> Vec<Method> {
        use Method::*;
        [Phrase, Neural, Guided, Rerank, Lattice, Joint, Mbr]
            .into_iter()
            .filter(|&one| self.lack(one).is_none())
            .collect()
    }

    /// What `Auto` stands for.
    pub fn usual_method(&self) -> Method {
        let is_new = self.models.guided.as_ref().is_some_and(|guided| guided.model.provenance.base.is_none());
        let all = [Method::Rerank, Method::Guided, Method::Neural, Method::Rerank];
        let is_of_use = |one| self.lack(one).is_none() && (one != Method::Guided || !self.memory.is_empty());
        let first = all.into_iter().skip(usize::from(!is_new)).find(|&one| is_of_use(one));
        self.models.chosen.map(|choice| choice.method).or(first).unwrap_or(Method::Phrase)
    }

    /// With the tokeniser that suits its translations.
    pub(crate) fn bleu(&self) -> Metric {
        let targets = self.memory.entries().take(2000).map(|entry| &entry.target[..]);
        crate::phrase::bleu_for((!self.is_tokenized()).then(|| lichen_core::text::Spacing::of(targets)))
    }
}

/// The methods that `Mbr` draws on.
pub const POOL: [Method; 3] = [Method::Guided, Method::Rerank, Method::Joint];

/// Minimum Bayes risk (Kumar and Byrne, 2004): for each text, the translations by their mean chrF against all of them.
/// Each method has an equal say, which it shares among its list by rank.
pub fn consensus(pool: &[Vec<Translation>], count: usize) -> Vec<Translation> {
    let of_text = |text: usize| {
        let own = pool.iter().map(|all| &all[text]).find(|one| one.origin.is_given());
        let ranked = pool.iter().flat_map(|all| {
            (1..).zip(&all[text].alternatives).map(move |(rank, one)| (one, 1.0 / f64::from(rank), &all[text]))
        });
        let ranked: Vec<_> = ranked.collect();
        let mut best: Vec<(f64, &crate::Alternative, &Translation)> = Vec::new();
        for &(one, _, list) in ranked.iter().filter(|_| own.is_none()) {
            if best.iter().all(|other| other.1.text != one.text) {
                let gains = ranked.iter().map(|(other, weight, _)| {
                    weight * Metric::Chrf.value(&Metric::Chrf.statistics(&one.text, &[&other.text]))
                });
                best.push((gains.sum::<f64>() / ranked.iter().map(|one| one.1).sum::<f64>(), one, list));
            }
        }
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        let alternatives =
            best.iter().take(count).map(|(gain, one, _)| crate::Alternative::new(&one.text, *gain as f32));
        let mut found = own.cloned().unwrap_or_else(|| Translation {
            notes: best[0].2.notes.clone(),
            ..Translation::new(alternatives.collect(), best[0].2.origin)
        });
        found.alternatives.truncate(count);
        found
    };
    (0..pool[0].len()).into_par_iter().map(of_text).collect()
}

#[test]
fn the_consensus_is_what_most_resembles_the_rest() {
    let list = |texts: &[&str]| {
        let alternatives = texts.iter().map(|&text| crate::Alternative::new(text, 0.0)).collect();
        vec![Translation::new(alternatives, crate::Origin::Joint)]
    };
    // No two share a letter, so each one's gain is its own weight: 1.5 of 4, and 1 of 4.
    let found = consensus(&[list(&["abc", "xyz"]), list(&["def", "ghi"]), list(&["xyz"])], 2).remove(0).alternatives;
    assert_eq!(Vec::from_iter(found.iter().map(|one| (&one.text[..], one.score))), [("xyz", 37.5), ("abc", 25.0)]);
}
