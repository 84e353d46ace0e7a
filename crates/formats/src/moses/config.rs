//! What a `moses.ini` asks for, as far as Lichen can do it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use lichen_core::{Error, Result};

use super::ini::{self, Line, Section};

/// Options that shape only what Moses prints, or how it uses the machine.
const IGNORED: &str = "alignment-output-file include-segmentation-in-n-best labeled-n-best-list mark-unknown mu \
    n-best-factor n-best-list n-best-list-file n-best-list-size output-hypo-score output-search-graph osg \
    output-search-graph-extended osgx output-search-graph-hypergraph output-search-graph-slf slf output-unknowns \
    output-word-graph owg print-alignment-info print-alignment-info-in-n-best print-all-derivations print-id \
    report-all-factors report-all-factors-in-n-best report-segmentation t report-segmentation-enriched tt \
    sort-word-alignment threads th translation-all-details Tall translation-details T unknown-word-prefix \
    unknown-word-suffix unpruned-search-graph usg verbose v";

/// Sections of the syntax that Moses had before its release 2.
const OLD: [&str; 4] = ["ttable-file", "lmodel-file", "ttable-limit", "distortion-file"];

/// The features and the search options of a Moses system. An option that the file leaves out has Moses's default.
#[derive(Default)]
pub struct Config {
    /// The features, in the order of `[feature]`.
    pub features: Vec<Feature>,
    /// How many source words the search may jump over. `None` for no limit.
    pub distortion_limit: Option<usize>,
    /// Whether a jump's cost is charged as soon as it is unavoidable.
    pub early_distortion_cost: bool,
    /// How many hypotheses each stack keeps.
    pub stack: usize,
    /// With cube pruning, how many hypotheses are popped for each stack. `None` without it.
    pub pop_limit: Option<usize>,
    /// The most words of a source phrase.
    pub longest_phrase: usize,
    /// The names of the file's options that do not bear on the translations.
    pub ignored: Vec<String>,
}

/// A line of `[feature]`, with its weights.
pub struct Feature {
    /// The name by which `[weight]` refers to the feature.
    pub name: String,
    /// What the feature scores, and its files.
    pub kind: FeatureKind,
    /// A weight for each of the feature's scores.
    pub weights: Vec<f32>,
    /// The feature's line in the file, from 1.
    pub line: usize,
}

/// The kinds of Moses's features that Lichen has.
pub enum FeatureKind {
    /// An n-gram language model.
    LanguageModel {
        /// The model's file.
        path: PathBuf,
        /// The order to cut the model's own down to, if any.
        order: Option<usize>,
    },
    /// A phrase table.
    Phrases {
        /// The table's file.
        path: PathBuf,
        /// The most translations that are kept of a source phrase, or 0 for all.
        limit: usize,
    },
    /// A lexicalised reordering model.
    Reordering(ReorderingTable),
    /// The distance that the search jumps in the source.
    Distortion,
    /// The number of target words.
    WordPenalty,
    /// The number of phrases.
    PhrasePenalty,
    /// The penalty for each source word that no phrase translates.
    UnknownWordPenalty,
}

/// A table of lexicalised reordering, and what its columns hold.
pub struct ReorderingTable {
    /// The table's file.
    pub path: PathBuf,
    /// For the backward and then the forward direction, the column of each orientation, if the table has one.
    pub columns: [[Option<u8>; 4]; 2],
    /// Whether a row is for a phrase pair, rather than a source phrase.
    pub has_targets: bool,
}

impl Config {
    /// Reads a `moses.ini`. A feature or an option that would change the translations, and that Lichen lacks, is an
    /// error.
    pub fn read(path: &Path) -> Result<Self> {
        let reader = Reader(path);
        let sections = ini::read(path)?;

        let mut weights = Vec::new();
        let mut prunes_cubes = false;
        let mut pop_limit = 1000;
        let mut config = Self { stack: 200, longest_phrase: 20, ..Self::default() };
        for section @ Section { name: (name, number), lines } in &sections {
            let says = |allowed: &[&str]| {
                let is_allowed =
                    |(text, _): &Line| allowed.iter().any(|one| one.split(' ').eq(text.split_whitespace()));
                lines.len() <= 1 && lines.iter().all(is_allowed)
            };
            match name.to_lowercase().as_str() {
                "feature" => lines.iter().try_for_each(|line| reader.add_feature(line, &mut config.features))?,
                "weight" => weights.extend(lines),
                "distortion-limit" | "dl" => config.distortion_limit = reader.value::<isize>(section)?.try_into().ok(),
                "early-distortion-cost" | "edc" => config.early_distortion_cost = reader.switch(section)?,
                "stack" | "s" => config.stack = reader.value(section)?,
                "cube-pruning-pop-limit" | "cbp" => pop_limit = reader.value(section)?,
                "max-phrase-length" => config.longest_phrase = reader.value(section)?,
                "search-algorithm" if says(&["0", "1"]) => prunes_cubes = reader.value::<u8>(section)? == 1,
                "input-factors" | "output-factors" | "inputtype" if says(&["0"]) => {}
                "mapping" if says(&["T 0", "0 T 0"]) => {}
                "search-algorithm" | "input-factors" | "output-factors" | "inputtype" | "mapping" => {
                    return Err(reader.unsupported(*number, &format!("this [{name}]")));
                }
                _ if IGNORED.split(' ').any(|ignored| ignored == name) => config.ignored.push(name.clone()),
                old if OLD.contains(&old) => {
                    let problem = format_args!(
                        "[{name}] is the old syntax; convert it with Moses's convert-moses-ini-to-v2.perl"
                    );
                    return Err(Error::at_line(path, *number, problem));
                }
                _ => return Err(reader.unsupported(*number, &format!("the option [{name}]"))),
            }
        }
        config.pop_limit = prunes_cubes.then_some(pop_limit);
        weights.into_iter().try_for_each(|line| reader.set_weights(line, &mut config.features))?;
        if let Some(Feature { name, line, .. }) =
            config.features.iter().find(|one| one.weights.iter().any(|weight| weight.is_nan()))
        {
            return Err(Error::at_line(
                path,
                *line,
                format_args!("{name} has no weights; add \"{name}= ...\" under [weight]"),
            ));
        }
        if !config.features.iter().any(|one| matches!(one.kind, FeatureKind::Phrases { .. })) {
            return Err(Error::in_file(path, "it names no phrase table; add PhraseDictionaryMemory under [feature]"));
        }
        Ok(config)
    }
}

struct Reader<'a>(&'a Path);

impl Reader<'_> {
    fn error(&self, line: usize, problem: impl std::fmt::Display) -> Error {
        Error::at_line(self.0, line, problem)
    }

    fn unsupported(&self, line: usize, what: &str) -> Error {
        let remedy = "take it out, or see docs/how-to/moses.md";
        self.error(line, format_args!("Lichen does not support {what}; {remedy}"))
    }

    fn number<T: FromStr>(&self, text: &str, line: usize) -> Result<T> {
        text.parse().map_err(|_| self.error(line, format_args!("{text:?} is not a fit number here; correct it")))
    }

    fn value<T: FromStr>(&self, Section { name: (name, number), lines }: &Section) -> Result<T> {
        match &lines[..] {
            [(text, line)] => self.number(text, *line),
            _ => Err(self.error(*number, format_args!("[{name}] takes one value; put it on the next line"))),
        }
    }

    fn switch(&self, section: &Section) -> Result<bool> {
        match section.lines.first().map(|line| line.0.to_lowercase()).as_deref() {
            None | Some("1" | "true" | "yes" | "y") => Ok(true),
            Some("0" | "false" | "no" | "n") => Ok(false),
            Some(_) => Err(self.error(section.lines[0].1, "this is neither true nor false; write one of them")),
        }
    }

    fn add_feature(&self, &(ref text, line): &Line, features: &mut Vec<Feature>) -> Result<()> {
        let mut parts = text.split_whitespace();
        let class = parts.next().unwrap_or_default();
        let mut settings: Vec<(&str, &str)> = parts.map(|part| part.split_once('=').unwrap_or((part, ""))).collect();
        settings.retain(|&(key, value)| match key {
            "factor" | "input-factor" | "output-factor" => value != "0",
            _ => !["lazyken", "load", "tuneable", "verbosity", "cache-size"].contains(&key),
        });
        let mut take = |wanted: &str| settings.extract_if(.., |(key, _)| *key == wanted).last().map(|found| found.1);
        let name = take("name");
        let path = take("path");
        let count = take("num-features");
        let missing = |key: &str| self.error(line, format_args!("{class} has no {key}=; add one"));
        let path = || {
            let written = path.ok_or_else(|| missing("path"))?;
            let problem = format!("there is no file {written}; correct the path, or put the file beside this one");
            ini::locate(self.0, written).ok_or_else(|| self.error(line, problem))
        };
        let (kind, size) = match class {
            "KENLM" | "SRILM" | "IRSTLM" => {
                let order = take("order").map(|order| self.number(order, line)).transpose()?;
                (FeatureKind::LanguageModel { path: path()?, order: order.filter(|_| class != "KENLM") }, 1)
            }
            "PhraseDictionaryMemory" => {
                let limit = take("table-limit").map_or(Ok(20), |limit| self.number(limit, line))?;
                (
                    FeatureKind::Phrases { path: path()?, limit },
                    self.number::<u8>(count.ok_or_else(|| missing("num-features"))?, line)?,
                )
            }
            "LexicalReordering" => {
                let written = take("type").ok_or_else(|| missing("type"))?;
                let (columns, has_targets, size) = reordering_columns(written)
                    .ok_or_else(|| self.unsupported(line, &format!("the reordering type {written}")))?;
                (FeatureKind::Reordering(ReorderingTable { path: path()?, columns, has_targets }), size)
            }
            "Distortion" => (FeatureKind::Distortion, 1),
            "WordPenalty" => (FeatureKind::WordPenalty, 1),
            "PhrasePenalty" => (FeatureKind::PhrasePenalty, 1),
            "UnknownWordPenalty" => (FeatureKind::UnknownWordPenalty, 1),
            _ => return Err(self.unsupported(line, &format!("the feature {class}"))),
        };
        if let Some((key, value)) = settings.first() {
            return Err(self.unsupported(line, &format!("{key}={value} for {class}")));
        }
        if count.is_some_and(|count| count.parse() != Ok(size)) {
            return Err(self.error(line, format_args!("this {class} has num-features={size}; correct that")));
        }
        let is_alike = |other: &Feature| std::mem::discriminant(&other.kind) == std::mem::discriminant(&kind);
        if features.iter().any(is_alike) && !matches!(kind, FeatureKind::LanguageModel { .. }) {
            return Err(self.unsupported(line, &format!("a second {class}")));
        }
        let mut unused = (0..)
            .map(|number| format!("{class}{number}"))
            .filter(|name| features.iter().all(|other| other.name != *name));
        let name = name.map(str::to_owned).or_else(|| unused.next()).unwrap_or_default();
        let weight = if matches!(kind, FeatureKind::UnknownWordPenalty) { 1.0 } else { f32::NAN };
        features.push(Feature { name, kind, weights: vec![weight; size.into()], line });
        Ok(())
    }

    fn set_weights(&self, &(ref text, line): &Line, features: &mut [Feature]) -> Result<()> {
        let (name, values) =
            text.split_once('=').ok_or_else(|| self.error(line, "this has no \"=\"; write NAME= WEIGHT..."))?;
        let feature = features.iter_mut().find(|feature| feature.name == name.trim());
        let feature =
            feature.ok_or_else(|| self.error(line, format!("there is no feature {name}; name one from [feature]")))?;
        let weights = values.split_whitespace().map(|value| self.number(value, line)).collect::<Result<Vec<f32>>>()?;
        if weights.len() != feature.weights.len() || weights.iter().any(|weight| !(-1e6..=1e6).contains(weight)) {
            return Err(self.error(
                line,
                format!("{name} needs {} weights, each within a million of zero; correct them", feature.weights.len()),
            ));
        }
        feature.weights = weights;
        Ok(())
    }
}

/// For each direction and orientation, its column in a reordering table.
type Columns = [[Option<u8>; 4]; 2];

/// For a type such as `wbe-msd-bidirectional-fe-allff`: the columns, whether rows have targets, and their width.
fn reordering_columns(written: &str) -> Option<(Columns, bool, u8)> {
    let mut classes = None;
    let mut ways = [true, false];
    let mut has_targets = true;
    for part in written.split('-') {
        match part {
            "msd" => classes = Some([0, 1, 2, 2]),
            "mslr" => classes = Some([0, 1, 2, 3]),
            "monotonicity" => classes = Some([0, 1, 1, 1]),
            "leftright" => classes = Some([0, 1, 1, 0]),
            "backward" | "unidirectional" | "forward" | "bidirectional" => {
                ways = [part != "forward", matches!(part, "forward" | "bidirectional")];
            }
            "f" | "fe" => has_targets = part == "fe",
            "wbe" | "phrase" | "allff" => {}
            _ => return None,
        }
    }
    let classes = classes?;
    let width = classes.into_iter().max()? + 1;
    let columns =
        [0, 1].map(|way| classes.map(|class| ways[way].then_some(class + width * u8::from(way == 1 && ways[0]))));
    Some((columns, has_targets, width * (u8::from(ways[0]) + u8::from(ways[1]))))
}
