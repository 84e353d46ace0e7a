//! What the last sync says of the blocks that two pages have now.

use std::collections::{HashMap, HashSet};

use super::blocks::{Blocks, unnumbered};
use crate::document::{Known, fingerprint};

/// What a source block was at the last sync.
#[derive(Clone, Copy, PartialEq)]
enum Past {
    /// The block has been added or reworded since.
    New,
    Translated,
    /// The block had no translation, or there has been no sync.
    Open,
}

/// The keys under which the last sync had one text of the translation.
#[derive(Default)]
struct Owners<'a> {
    /// The source blocks that still have those keys.
    present: Vec<usize>,
    /// The keys that the source has lost, in order.
    vanished: Vec<&'a str>,
    /// The target blocks that have the text now.
    targets: Vec<usize>,
}

/// What is known of a target block's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trace {
    Checksum(u32),
    Draft(u32),
}

pub(super) struct History<'a> {
    source: &'a Blocks<'a>,
    pasts: Vec<Past>,
    /// For each target block, how its text is known.
    traces: Vec<Option<Trace>>,
    owners: HashMap<Trace, Owners<'a>>,
    /// Each known text, with each key that it had, less the key's number.
    claims: HashSet<(Trace, &'a str)>,
}

impl<'a> History<'a> {
    pub fn new(source: &'a Blocks<'a>, target: &Blocks, known: &'a Known) -> Self {
        let places: HashMap<&str, usize> = source.units().map(|at| (&*source.all[at].key, at)).collect();
        let checksums =
            known.translations.iter().filter_map(|(key, checksum)| Some((key, Trace::Checksum((*checksum)?))));
        let drafts = known.drafts.iter().map(|(key, &fingerprint)| (key, Trace::Draft(fingerprint)));
        let mut owners = HashMap::<Trace, Owners>::new();
        let mut claims = HashSet::new();
        // Only the key of a text in the front matter has a colon.
        for (key, trace) in checksums.chain(drafts).filter(|(key, _)| !key.contains(':')) {
            let owners = owners.entry(trace).or_default();
            match places.get(&**key) {
                Some(&place) => owners.present.push(place),
                None => owners.vanished.push(key),
            }
            claims.insert((trace, unnumbered(key)));
        }
        owners.values_mut().for_each(|owners| owners.vanished.sort_unstable());

        let mut traces = Vec::new();
        for (at, block) in target.body().iter().enumerate() {
            let draft = Trace::Draft(fingerprint(block.text.texts.iter().map(String::as_str)));
            let mut candidates = [Trace::Checksum(block.text.checksum()), draft].into_iter();
            let trace = candidates.find(|trace| block.has_words() && owners.contains_key(trace));
            trace.and_then(|trace| owners.get_mut(&trace)).into_iter().for_each(|owners| owners.targets.push(at));
            traces.push(trace);
        }
        let past = |key: &String| match known.translations.get(key) {
            _ if known.drafts.contains_key(key) => Past::Translated,
            Some(Some(_)) => Past::Translated,
            None if !known.translations.is_empty() && !key.is_empty() => Past::New,
            _ => Past::Open,
        };
        Self { source, pasts: source.body().iter().map(|block| past(&block.key)).collect(), traces, owners, claims }
    }

    /// The places of each source and its translation where neither can be mistaken for another, in the source's order.
    pub fn certain_pairs(&self) -> Vec<(usize, usize)> {
        let repeated: HashSet<&str> =
            self.source.body().iter().filter(|one| one.key.contains('.')).map(|one| unnumbered(&one.key)).collect();
        let certain = self.owners.values().filter_map(|owners| match (&*owners.present, &*owners.targets) {
            (&[source], &[target]) if !repeated.contains(unnumbered(&self.source.all[source].key)) => {
                Some((source, target))
            }
            _ => None,
        });
        let mut pairs = Vec::from_iter(certain);
        pairs.sort_unstable();
        pairs
    }

    /// Whether the last sync had a target as the translation of a source's text.
    pub fn had_pair(&self, source: usize, target: usize) -> bool {
        self.traces[target]
            .is_some_and(|trace| self.claims.contains(&(trace, unnumbered(&self.source.all[source].key))))
    }

    /// Whether the last sync had a target as the translation of any one block.
    pub fn knows(&self, target: usize) -> bool {
        self.traces[target].is_some()
    }

    /// The keys that the source has lost, of which a target was the translation.
    pub fn vanished_keys(&self, target: usize) -> &[&'a str] {
        self.traces[target].map_or(&[], |trace| &self.owners[&trace].vanished)
    }

    /// What the last sync adds to the log score of a pair that it did not have.
    pub fn score(&self, source: usize, target: usize) -> f64 {
        let past = self.pasts[source];
        let owners = self.traces[target].map(|trace| &self.owners[&trace]);
        match owners {
            Some(Owners { vanished, .. }) if !vanished.is_empty() => {
                let key = &self.source.all[source].key;
                // A key begins with its text's first words, which rewording seldom changes all at once.
                let shared = vanished[0].split('-').filter(|word| key.split('-').any(|own| own == *word)).count();
                if past == Past::Translated { -4.0 } else { 1.0 + 1.5 * shared.saturating_sub(1) as f64 }
            }
            Some(owners) if owners.targets.len() <= owners.present.len() => f64::NEG_INFINITY,
            // Somebody has edited the translation.
            _ if past == Past::Translated => 3.0,
            _ if past == Past::New => -1.5,
            _ => 0.0,
        }
    }
}
