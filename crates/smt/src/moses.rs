//! Imports a Moses system, and exports a phrase table in Moses's format.

use std::path::Path;

use lichen_core::{Error, Reporter, Result, TranslationOption, Word, WordList};
use lichen_formats::moses;
use lichen_formats::moses::{Config, Feature, FeatureKind, ReorderingTable, Row};
use lichen_search::phrase::{Decoder, Limits, MAX_DISTORTION, Reordering};
use lichen_symbolic::phrases::{StaticPhraseTable, SuffixArrayTable};
use rayon::prelude::*;

use crate::features::FeatureGroup;
use crate::system::{PhraseSystem, Settings, Table};

/// A source phrase, and one of its translations.
struct Entry {
    source: Vec<Word>,
    option: TranslationOption,
}

impl PhraseSystem {
    /// Reads the system that a `moses.ini` describes, with its tables, language models and weights. It translates
    /// tokenized text.
    pub fn import(ini: &Path, reporter: &Reporter) -> Result<Self> {
        let config = Config::read(ini)?;
        if !config.ignored.is_empty() {
            reporter
                .notice(format_args!("Ignored, as they do not change a translation: {}", config.ignored.join(", ")));
        }
        if config.distortion_limit.is_none_or(|limit| limit > MAX_DISTORTION) {
            reporter.notice(format_args!("The distortion limit will be {MAX_DISTORTION}, which is Lichen's highest"));
        }
        let mut words = WordList::default();
        let mut entries = Vec::new();
        let mut models = Vec::new();
        let mut settings = settings(&config);
        for Feature { kind, weights, line, .. } in &config.features {
            if let FeatureKind::LanguageModel { path, order } = kind {
                let model = lichen_tools::lm::open(path, reporter)?;
                if let Some(order) = order.filter(|&order| order < model.order()) {
                    let problem = format_args!(
                        "Lichen does not support order={order} for a model of order {}; give a model of that order",
                        model.order()
                    );
                    return Err(Error::at_line(ini, *line, problem));
                }
                models.push(model.into());
            } else if let FeatureKind::Phrases { path, limit } = kind {
                settings.limits.choices = if *limit == 0 { u32::MAX as usize } else { *limit };
                moses::read_phrases(path, weights.len(), |Row { source, target, scores, links }| {
                    let [source, words] =
                        [source, target].map(|side| side.into_iter().map(|text| words.add(text)).collect::<Vec<_>>());
                    let option = TranslationOption {
                        span: 0..source.len(),
                        words,
                        links,
                        features: scores,
                        ..TranslationOption::default()
                    };
                    entries.extend((source.len() <= config.longest_phrase).then_some(Entry { source, option }));
                })?;
                if entries.is_empty() {
                    return Err(Error::in_file(path, "this phrase table has no rows; give one that does"));
                }
            }
        }
        entries.par_sort_by(|a: &Entry, b| (&a.source, &a.option.words).cmp(&(&b.source, &b.option.words)));
        for Feature { kind, weights, .. } in &config.features {
            if let FeatureKind::Reordering(table) = kind {
                add_orientations(&mut entries, table, weights.len(), &words)?;
                settings.reordering.features = table.columns;
            }
        }
        let mut system = Self::new(settings, words, Vec::new(), Table::Listed(Default::default()), models);
        system.table = Table::Listed(system.ranked(&entries).into());
        reporter.notice(format_args!("Read {}", lichen_core::counted(entries.len(), "phrase pair")));
        Ok(system)
    }

    /// The table of some sorted entries. Moses's table limit keeps the translations that score best out of context, so
    /// they are stored in that order.
    fn ranked(&self, entries: &[Entry]) -> StaticPhraseTable {
        let model = self.model(self.weights());
        let mut listed = StaticPhraseTable::default();
        let mut decoder = Decoder::new(&model, self.settings.limits);
        for same in entries.chunk_by(|a, b| a.source == b.source) {
            let options: Vec<_> = same.iter().map(|entry| self.with_penalties(entry.option.clone())).collect();
            let mut ranked: Vec<_> = decoder.estimates(&options).into_iter().zip(same).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            listed.push(&same[0].source, ranked.into_iter().map(|(_, entry)| entry.option.clone()));
        }
        listed
    }

    /// Hands `take` the phrase table in Moses's text format, a part at a time, for as long as it returns true.
    pub fn export(&self, mut take: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        let rows = |text: &mut String, source: &[Word], options: Vec<TranslationOption>, scores: usize| {
            let texts = |words: &[Word]| words.iter().filter_map(|&word| self.text(word)).collect();
            for TranslationOption { words, mut features, links, .. } in options {
                features.truncate(scores);
                moses::write_row(text, &Row { source: texts(source), target: texts(&words), scores: features, links });
            }
        };
        let group = |number: u32| {
            let mut text = String::new();
            match &self.table {
                Table::Counted(table) => table.group(number).for_each(|(source, options)| {
                    rows(&mut text, source, options, SuffixArrayTable::PROBABILITY_FEATURES)
                }),
                Table::Listed(table) => {
                    let (source, options) = table.group(number);
                    rows(&mut text, source, options, usize::MAX);
                }
            }
            text
        };
        let groups = match &self.table {
            Table::Counted(table) => table.groups(),
            Table::Listed(table) => table.groups(),
        };
        for numbers in Vec::from_iter(groups).chunks(32) {
            if !take(&numbers.par_iter().copied().map(group).collect::<String>())? {
                break;
            }
        }
        Ok(())
    }
}

fn settings(config: &Config) -> Settings {
    let place = |feature: &Feature| match feature.kind {
        FeatureKind::LanguageModel { .. } => 0,
        FeatureKind::Distortion => 1,
        FeatureKind::Reordering(_) => 2,
        FeatureKind::Phrases { .. } => 3,
        FeatureKind::WordPenalty => 4,
        FeatureKind::PhrasePenalty => 5,
        FeatureKind::UnknownWordPenalty => 6,
    };
    let mut features = Vec::new();
    for (number, is_needed) in [false, true, false, true, true, true, true, true].into_iter().enumerate() {
        let own = config.features.iter().filter(|feature| place(feature) == number);
        let before = features.len();
        features.extend(own.map(|feature| FeatureGroup::new(&feature.name, &feature.weights)));
        features.extend((is_needed && features.len() == before).then(FeatureGroup::absent));
    }
    // Moses's plain search tries every option after every hypothesis. Twenty for each place in the stack do as well.
    // Its cube pruning ranks candidates by their true scores, and ranking by estimates needs twice as many.
    let stack = if config.stack == 0 { 10_000 } else { config.stack.min(10_000) };
    let pops = config.pop_limit.map_or(20 * stack, |limit| 2 * limit.clamp(1, 100_000));
    let limit = config.distortion_limit.unwrap_or(MAX_DISTORTION).min(MAX_DISTORTION);
    let reordering = Reordering { limit, pays_early: config.early_distortion_cost, ..Reordering::default() };
    Settings {
        writing: None,
        features,
        reordering,
        limits: Limits { stack, pops, choices: 0 },
        hierarchical: false,
        generalizes: false,
    }
}

/// Gives the sorted `entries` their lexicalised reordering scores. One that the table lacks has no score for any
/// orientation, as in Moses.
fn add_orientations(entries: &mut [Entry], table: &ReorderingTable, scores: usize, words: &WordList) -> Result<()> {
    moses::read_reordering(&table.path, table.has_targets, scores, |row| {
        let find = |side: &[&str]| side.iter().map(|text| words.find(text)).collect::<Option<Vec<_>>>();
        let Some((source, target)) = find(&row.source).zip(find(&row.target)) else { return };
        let first = entries.partition_point(|entry| (&entry.source, &entry.option.words) < (&source, &target));
        let is_meant =
            |entry: &&mut Entry| entry.source == source && (!table.has_targets || entry.option.words == target);
        for Entry { option, .. } in entries[first..].iter_mut().take_while(is_meant) {
            option.orientations =
                table.columns.map(|way| way.map(|column| column.map_or(0.0, |at| row.scores[usize::from(at)])));
        }
    })
}
