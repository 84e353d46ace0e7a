//! BLEU (Papineni et al., 2002), chrF (Popović, 2015 and 2017) and TER, with the default settings of sacreBLEU 2.

mod aer;
mod bleu;
mod chrf;
mod ngrams;
mod ter;
#[cfg(test)]
mod tests;
mod tokenize;

use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

pub use aer::{GoldLink, LinkCounts};
use ngrams::Overlap;
pub use tokenize::Tokenize;

/// A measure of how close translations are to their references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// BLEU, over the words that a tokeniser finds.
    Bleu(Tokenize),
    /// chrF2, over character n-grams of up to six.
    Chrf,
    /// chrF++, which adds words and pairs of words to chrF.
    ChrfPlusPlus,
    /// The translation edit rate, which alone is better when it is lower, and can pass 100.
    Ter,
}

/// One metric's counts. A corpus's are the sum of its sentences', so a subset is scored without reading text again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The counts for each order of n-gram. chrF++ has the most orders.
    orders: [Overlap; chrf::CHARACTER_ORDERS + chrf::WORD_ORDERS],
    /// The most references that any sentence had.
    references: usize,
}

/// A metric's result, which prints in sacreBLEU's format.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// The metric's name as it is reported: `BLEU`, `chrF2`, `chrF2++` or `TER`.
    pub name: &'static str,
    /// The score, from 0 to 100.
    pub value: f64,
    /// The settings that two scores must share to be compared.
    pub signature: String,
    /// BLEU's precisions and lengths. Empty for the other metrics.
    pub detail: String,
}

impl Metric {
    /// Scores a corpus. Each of `references` is a whole translation of it, in which an empty line is a reference of no
    /// words. Panics if a reference has another number of lines than `hypotheses`.
    pub fn corpus(self, hypotheses: &[impl AsRef<str>], references: &[Vec<String>]) -> Score {
        assert!(references.iter().all(|lines| lines.len() == hypotheses.len()), "a reference differs in length");
        let sentences = hypotheses.iter().enumerate().map(|(line, hypothesis)| {
            let references: Vec<&String> = references.iter().map(|lines| &lines[line]).collect();
            self.statistics(hypothesis.as_ref(), &references)
        });
        self.score(&Statistics { references: references.len(), ..sentences.sum() })
    }

    /// The counts of one sentence.
    pub fn statistics(self, hypothesis: &str, references: &[impl AsRef<str>]) -> Statistics {
        let references: Vec<&str> = references.iter().map(AsRef::as_ref).collect();
        let overlaps = match self {
            Self::Bleu(tokenize) => bleu::overlaps(hypothesis, &references, tokenize),
            Self::Chrf => chrf::overlaps(hypothesis, &references, 0),
            Self::ChrfPlusPlus => chrf::overlaps(hypothesis, &references, chrf::WORD_ORDERS),
            Self::Ter => vec![ter::overlap(hypothesis, &references)],
        };
        let mut statistics = Statistics { references: references.len(), ..Statistics::default() };
        statistics.orders[..overlaps.len()].copy_from_slice(&overlaps);
        statistics
    }

    /// The score alone, from 0 to 100. `statistics` must come from this same metric.
    pub fn value(self, statistics: &Statistics) -> f64 {
        match self {
            Self::Bleu(_) => bleu::score(&statistics.orders),
            Self::Chrf | Self::ChrfPlusPlus => chrf::score(&statistics.orders),
            Self::Ter => ter::score(statistics.orders[0]),
        }
    }

    /// The score of one sentence by itself.
    pub fn sentence(self, hypothesis: &str, references: &[impl AsRef<str>]) -> f64 {
        let statistics = self.statistics(hypothesis, references);
        if let Self::Bleu(_) = self { bleu::sentence_score(&statistics.orders) } else { self.value(&statistics) }
    }

    /// Approximates the best value that one hypothesis from each n-best list can reach. Each sentence in turn takes its
    /// best, given the rest.
    pub fn oracle(self, lists: &[Vec<Statistics>]) -> f64 {
        let mut chosen: Vec<Statistics> = lists.iter().map(|list| list[0]).collect();
        let mut total: Statistics = chosen.iter().copied().sum();
        for at in (0..lists.len()).chain(0..lists.len()) {
            let rest = total + chosen[at] * -1.0;
            let values = lists[at].iter().map(|&one| (self.value(&(rest + one)), one));
            chosen[at] = values.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(chosen[at], |best| best.1);
            total = rest + chosen[at];
        }
        self.value(&total)
    }

    /// The references' length in words. For chrF it is reckoned from their characters.
    pub fn words(self, statistics: &Statistics) -> f64 {
        statistics.orders[0].reference / if let Self::Bleu(_) = self { 1.0 } else { 4.0 }
    }

    /// The score with its name and signature. `statistics` must come from this same metric.
    pub fn score(self, statistics: &Statistics) -> Score {
        let chrf = |word_orders| format!("eff:yes|nc:{}|nw:{word_orders}|space:no", chrf::CHARACTER_ORDERS);
        let (name, settings, detail) = match self {
            Self::Bleu(tokenize) => {
                ("BLEU", format!("eff:no|tok:{tokenize}|smooth:exp"), bleu::detail(&statistics.orders))
            }
            Self::Chrf => ("chrF2", chrf(0), String::new()),
            Self::ChrfPlusPlus => ("chrF2++", chrf(chrf::WORD_ORDERS), String::new()),
            Self::Ter => ("TER", "tok:tercom|norm:no|punct:yes|asian:no".into(), String::new()),
        };
        let case = if self == Self::Ter { "lc" } else { "mixed" };
        let version = env!("CARGO_PKG_VERSION");
        let signature = format!("nrefs:{}|case:{case}|{settings}|lichen:{version}", statistics.references);
        Score { name, value: self.value(statistics), signature, detail }
    }
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        for (sum, part) in self.orders.iter_mut().zip(other.orders) {
            sum.hypothesis += part.hypothesis;
            sum.reference += part.reference;
            sum.shared += part.shared;
        }
        self.references = self.references.max(other.references);
    }
}

impl Add for Statistics {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Mul<f64> for Statistics {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        let scaled = |Overlap { hypothesis, reference, shared }| Overlap {
            hypothesis: factor * hypothesis,
            reference: factor * reference,
            shared: factor * shared,
        };
        Self { orders: self.orders.map(scaled), ..self }
    }
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = formatter.precision().unwrap_or(2);
        write!(formatter, "{}|{} = {:.decimals$}", self.name, self.signature, self.value)?;
        if self.detail.is_empty() { Ok(()) } else { write!(formatter, " {}", self.detail) }
    }
}
