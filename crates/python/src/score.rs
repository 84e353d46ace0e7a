//! BLEU, chrF and the alignment error rate.

use lichen_core::metrics::{GoldLink, LinkCounts, Metric};
use lichen_mt::TokenizerName;
use pyo3::prelude::*;

use crate::{named, work};

/// The value, the signature, and the line that the command prints.
type Score = (f64, String, String);

/// The corpus's BLEU. Each of `references` is as long as `hypotheses`.
#[pyfunction]
pub fn bleu(py: Python, hypotheses: Vec<String>, references: Vec<Vec<String>>, tokenize: &str) -> PyResult<Score> {
    score(py, Metric::Bleu(named::<TokenizerName>("tokenize", tokenize)?.into()), hypotheses, references)
}

/// The corpus's chrF, or chrF++ with `words`. Each of `references` is as long as `hypotheses`.
#[pyfunction]
pub fn chrf(py: Python, hypotheses: Vec<String>, references: Vec<Vec<String>>, words: bool) -> PyResult<Score> {
    score(py, if words { Metric::ChrfPlusPlus } else { Metric::Chrf }, hypotheses, references)
}

fn score(py: Python, metric: Metric, hypotheses: Vec<String>, references: Vec<Vec<String>>) -> PyResult<Score> {
    let score = work::run(py, move || Ok(metric.corpus(&hypotheses, &references)))?;
    Ok((score.value, score.signature.clone(), score.to_string()))
}

/// The error rate, the precision and the recall. Each pair's links are sorted, and listed once.
#[pyfunction]
pub fn aer(found: Vec<Vec<GoldLink>>, gold: Vec<Vec<GoldLink>>) -> [f64; 3] {
    let mut counts = LinkCounts::default();
    found.iter().zip(&gold).for_each(|(found, gold)| counts.add(found.iter().map(|link| link.0), gold));
    counts.rates()
}
