//! The table of bases in `bases.tsv`: which published model translates which pair of languages, and how well.

use std::sync::LazyLock;

use lichen_core::{Language, LanguagePair};
use serde::Serialize;

/// A model on the hub that `auto` or `best` may take for a pair of languages.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    /// The model's hub id.
    pub name: String,
    /// The token, such as `>>pol<<`, that tells a Marian model with several targets which one to write.
    pub token: Option<&'static str>,
    /// The approximate size of the download. It is unknown for a model that is not in the table.
    pub megabytes: Option<u32>,
    /// The SPDX identifier of the weights' licence. It is unknown for a model that is not in the table.
    pub licence: Option<&'static str>,
    /// The model's published chrF for the pair, from 0 to 100.
    pub chrf: Option<f64>,
    /// The test set on which `chrf` was measured.
    pub test_set: Option<&'static str>,
}

pub(super) struct Row {
    pub languages: LanguagePair,
    pub candidate: Candidate,
}

pub(super) static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("bases.tsv").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| row(line).expect("the tests read every row of bases.tsv")).collect()
});

fn row(line: &'static str) -> Option<Row> {
    let [from, to, name, token, megabytes, licence, chrf, test_set] = Vec::from_iter(line.split('\t'))[..] else {
        return None;
    };
    let given = |cell: &'static str| (cell != "-").then_some(cell);
    let candidate = Candidate {
        name: name.to_owned(),
        token: given(token),
        megabytes: Some(megabytes.parse().ok()?),
        licence: Some(licence),
        chrf: given(chrf).map(str::parse).transpose().ok()?,
        test_set: given(test_set),
    };
    Some(Row { languages: LanguagePair { from: from.parse().ok()?, to: to.parse().ok()? }, candidate })
}

/// Every pair of languages that the table has a model for.
pub fn listed_pairs() -> Vec<LanguagePair> {
    let mut pairs = Vec::from_iter(ROWS.iter().map(|row| row.languages.clone()));
    pairs.dedup();
    pairs
}

/// The table's models for a pair, from the highest published score. A row serves every region of its language, and no
/// other script. Of a model's rows for several regions, the closest is taken.
pub(super) fn listed(from: &Language, to: &Language) -> Vec<Candidate> {
    let closeness = |row: &Row| row.languages.to.closeness(to).zip(row.languages.from.closeness(from));
    let rows = Vec::from_iter(ROWS.iter().filter(|row| closeness(row).is_some()));
    let is_closest = |row: &Row| {
        !rows.iter().any(|other| other.candidate.name == row.candidate.name && closeness(other) > closeness(row))
    };
    let mut candidates = Vec::from_iter(rows.iter().filter(|row| is_closest(row)).map(|row| row.candidate.clone()));
    candidates.sort_by(|one, other| other.chrf.unwrap_or(0.0).total_cmp(&one.chrf.unwrap_or(0.0)));
    candidates
}
