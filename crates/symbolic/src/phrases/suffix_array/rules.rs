//! A sentence's rules with gaps, extracted when it comes (Lopez, 2007).

use std::ops::Range;

use lichen_core::{Pattern, Rule, TranslationOption, Word};

use super::super::cache::ExtractionCache;
use super::super::extraction::PairAlignment;
use super::super::gapped::{ChunkVec, GappedRule, around};
use super::super::suffixes::{CorpusPosition, SuffixArray, SuffixRange};
use super::{
    FUZZY_SHARE, FUZZY_SMOOTHING, Found, SuffixArrayTable, Totals, match_weight, orientation_probabilities, sampled,
    vote,
};

/// The most source words of a rule, outside its gaps.
const MOST_WORDS: usize = 6;
const MOST_CHUNKS: usize = 2;
/// The most rules for the same chunks, besides those of the closest pairs.
const MOST_RULES: usize = 8;
/// How many occurrences of a source side's rarest chunk are searched for the other chunks.
const SOURCES_SCANNED: usize = 400;
/// How many occurrences of a target side's rarest chunk are searched for the other chunks.
const TARGETS_SCANNED: usize = 100;
/// How many of the pairs that have all the chunks are extracted from.
const PAIRS_READ: usize = 100;

type Chunks = ChunkVec<Range<usize>>;

pub(super) type RuleCache = ExtractionCache<ChunkVec<(CorpusPosition, usize)>, Templates>;

/// The rules for some chunks of words. Their pieces' spans count just the chunks' words, as if there were no gaps.
pub(super) struct Templates {
    totals: Totals,
    rules: Vec<Rule>,
}

/// One occurrence of a rule in the corpus.
struct Instance<'a> {
    pair: usize,
    chunks: Chunks,
    gapped: GappedRule,
    words: ChunkVec<&'a [Word]>,
}

/// Chunks of words, and the occurrences of each.
struct Query<'a> {
    words: ChunkVec<&'a [Word]>,
    occurrences: ChunkVec<SuffixRange<'a>>,
}

impl Query<'_> {
    fn rarest(&self) -> usize {
        (0..self.occurrences.len()).min_by_key(|&chunk| self.occurrences[chunk].len()).unwrap_or(0)
    }

    /// The pairs that have all the chunks, among `most` with the rarest, and an estimate of how many there are in all.
    fn sample(&self, side: &SuffixArray, most: usize) -> (Vec<(usize, Chunks)>, f32) {
        let rarest = self.rarest();
        let occurrences = self.occurrences[rarest];
        let find = |occurrence: CorpusPosition| {
            Some((
                occurrence.sentence(),
                around(side.sentence(occurrence.sentence()), &self.words, rarest, occurrence.position())?,
            ))
        };
        let found: Vec<_> = sampled(occurrences, most).filter_map(find).collect();
        let all = found.len() as f32 * (occurrences.len() as f32 / most as f32).max(1.0);
        (found, all)
    }
}

impl SuffixArrayTable {
    /// How many features a rule's first piece has after [`Self::FEATURES`].
    pub const RULE_FEATURES: usize = 6;

    /// A sentence's [options](Self::options), and the rules whose own words are all at positions that are `allowed`.
    pub fn options_and_rules(&self, sentence: &[Word], allowed: &[bool]) -> (Vec<TranslationOption>, Vec<Rule>) {
        let found = self.look_up(sentence);
        let mut rules = Vec::new();
        let runs: Vec<_> = found
            .runs
            .iter()
            .filter(|run| run.0.len() <= MOST_WORDS && !allowed[run.0.clone()].contains(&false))
            .collect();
        let mut waiting: Vec<ChunkVec<_>> = runs.iter().rev().map(|&run| ChunkVec::from_iter([run])).collect();
        while let Some(chunks) = waiting.pop() {
            if self.add_rules(&found, &chunks, &mut rules) && chunks.len() < MOST_CHUNKS {
                let start = chunks[0].0.start;
                let end = chunks[chunks.len() - 1].0.end;
                let room = MOST_WORDS - chunks.iter().map(|chunk| chunk.0.len()).sum::<usize>();
                let later = runs[runs.partition_point(|run| run.0.start <= end)..].iter();
                let near = later.take_while(|run| run.0.start < start + Pattern::MAX_SPAN);
                let fitting = near.filter(|run| run.0.len() <= room && run.0.end <= start + Pattern::MAX_SPAN);
                waiting.extend(fitting.map(|&run| chunks.iter().copied().chain([run]).collect()));
            }
        }
        (self.options_of(&found), rules)
    }

    /// Adds the rules for some chunks of the sentence, and returns whether any pair has those chunks.
    fn add_rules(
        &self,
        Found { sentence, matches, .. }: &Found,
        chunks: &[&(Range<usize>, SuffixRange)],
        all: &mut Vec<Rule>,
    ) -> bool {
        let words = chunks.iter().map(|chunk| &sentence[chunk.0.clone()]).collect();
        let query = Query { words, occurrences: chunks.iter().map(|chunk| chunk.1).collect() };
        let first = all.len();
        let key = || chunks.iter().map(|(span, occurrences)| (occurrences.get(0), span.len())).collect();
        let templates = self.rule_cache.get(query.occurrences[query.rarest()].len(), key, || self.templates(&query));
        all.extend_from_slice(&templates.rules);

        let len = query.words.iter().map(|words| words.len()).sum();
        let mut total = FUZZY_SMOOTHING;
        for &(pair, similarity) in matches {
            let source = self.pair(pair)[0];
            let starts = (0..source.len())
                .filter(|&at| source[at] == query.words[0][0] && source[at..].starts_with(query.words[0]));
            let occurrences = starts.filter_map(|start| around(source, &query.words, 0, start));
            let Some(nearest) = occurrences.min_by_key(|own| own[0].start.abs_diff(chunks[0].0.start)) else {
                continue;
            };
            total += match_weight(similarity);
            let Some(instance) = self.rule_at(pair, nearest) else { continue };
            let is_it = |rule: &Rule| {
                rule.pattern.gaps[..] == instance.gapped.gaps[..]
                    && rule.pieces.iter().map(|piece| &piece.words).eq(&instance.words)
            };
            let at = (first..all.len()).find(|&at| is_it(&all[at])).unwrap_or_else(|| {
                all.push(self.template(&query, &[instance], templates.totals));
                all.len() - 1
            });
            vote(&mut all[at].pieces[0], len, similarity);
        }

        let spans: Vec<_> = chunks.iter().map(|chunk| chunk.0.clone()).collect();
        let positions: Vec<_> = spans.iter().cloned().flatten().collect();
        for Rule { pattern, pieces } in &mut all[first..] {
            pieces[0].features[FUZZY_SHARE] *= len as f32 / total;
            pattern.chunks.clone_from(&spans);
            for TranslationOption { span, links, .. } in pieces {
                let start = positions[span.start];
                links
                    .iter_mut()
                    .for_each(|link| link[0] = (positions[span.start + usize::from(link[0])] - start) as u8);
                *span = start..if span.end == span.start { start } else { positions[span.end - 1] + 1 };
            }
        }
        templates.totals.occurrences > 1.0 || total > FUZZY_SMOOTHING || !templates.rules.is_empty()
    }

    fn linked(&self, pair: usize) -> PairAlignment<'_> {
        PairAlignment::new(self.links(CorpusPosition::new(pair, 0)), self.pair(pair).map(<[Word]>::len))
    }

    fn rule_at(&self, pair: usize, chunks: Chunks) -> Option<Instance<'_>> {
        let gapped = GappedRule::new(&self.linked(pair), &chunks)?;
        let words = gapped.pieces.iter().map(|piece| &self.pair(pair)[1][piece.clone()]).collect();
        Some(Instance { pair, chunks, gapped, words })
    }

    fn templates(&self, query: &Query) -> Templates {
        let (found, occurrences) = query.sample(&self.sides[0], SOURCES_SCANNED);
        let stride = found.len().div_ceil(PAIRS_READ).max(1);
        let read = found.into_iter().step_by(stride);
        // One of the closest pairs may have them, though the sample does not.
        let totals = Totals { occurrences: occurrences.max(1.0), sampled: read.len().max(1) as f32, usual: self.usual };
        let mut instances: Vec<_> = read.filter_map(|(pair, chunks)| self.rule_at(pair, chunks)).collect();
        instances.sort_by(|a, b| (&a.words, &a.gapped.gaps).cmp(&(&b.words, &b.gapped.gaps)));
        let mut groups: Vec<_> =
            instances.chunk_by(|a, b| a.words == b.words && a.gapped.gaps == b.gapped.gaps).collect();
        groups.sort_by_key(|group| {
            (usize::MAX - group.len(), group[0].words.iter().map(|words| words.len()).sum::<usize>())
        });
        let rules = groups.into_iter().take(MOST_RULES).map(|group| self.template(query, group, totals));
        Templates { totals, rules: rules.collect() }
    }

    /// Scores one rule from its instances. Its links are those of the last instance.
    fn template(&self, query: &Query, instances: &[Instance], totals: Totals) -> Rule {
        let Instance { pair, chunks, gapped, words } = &instances[instances.len() - 1];
        let number = |spans: &[Range<usize>], position: u8| {
            spans.iter().cloned().flatten().position(|at| at == usize::from(position))
        };
        let inside = |&[i, j]: &[u8; 2]| Some([number(chunks, i)? as u8, number(&gapped.pieces, j)? as u8]);
        let links: Vec<_> = self.links(CorpusPosition::new(*pair, 0)).iter().filter_map(inside).collect();

        let written: ChunkVec<_> = words.iter().copied().filter(|words| !words.is_empty()).collect();
        let target =
            Query { occurrences: written.iter().map(|words| self.sides[1].find(words)).collect(), words: written };
        let of_target = if target.words.len() == 1 {
            target.occurrences[0].len() as f32
        } else {
            target.sample(&self.sides[1], TARGETS_SCANNED).1
        };
        let pair = [&query.words.concat()[..], &words.concat()];
        let shared = self.features(pair, &links, instances.len() as f32, of_target, totals);
        let is_reordered = !gapped.gaps.is_sorted();
        let own = [1.0, shared[0], shared[2], shared[4], f32::from(is_reordered), f32::from(words[0].is_empty())];

        let turns: Vec<_> =
            instances.iter().rev().take(8).map(|one| (self.linked(one.pair), &one.gapped.pieces)).collect();
        let positions: Vec<_> = chunks.iter().cloned().flatten().collect();
        // As in a phrase, a word with no link goes with its neighbour.
        let joins = |loose: usize, beside: usize| {
            positions.get(loose).is_some_and(|position| position.abs_diff(positions[beside]) == 1)
                && links.iter().all(|link| usize::from(link[0]) != loose)
        };
        let mut done = 0;
        let mut piece = |(at, words): (usize, &&[Word])| {
            let targets = done..done + words.len() as u8;
            let mut features = vec![0.0; shared.len() + own.len()];
            done = targets.end;
            if at == 0 {
                features = [&shared[..], &own].concat();
            }
            let own = links.iter().filter(|link| targets.contains(&link[1]));
            let sources = own.clone().map(|link| usize::from(link[0]));
            let mut span = sources.clone().min().unwrap_or(0)..sources.max().map_or(0, |last| last + 1);
            while !span.is_empty() && joins(span.start.wrapping_sub(1), span.start) {
                span.start -= 1;
            }
            while !span.is_empty() && joins(span.end, span.end - 1) {
                span.end += 1;
            }
            let seen = turns
                .iter()
                .filter_map(|(linked, pieces)| Some(linked.orientations(&linked.origin(&pieces[at])?, &pieces[at])));
            let orientations = orientation_probabilities(seen.collect::<Vec<_>>().into_iter(), self.usual)
                .map(|direction| direction.map(f32::ln));
            let links = own.map(|link| [link[0] - span.start as u8, link[1] - targets.start]).collect();
            TranslationOption { span, words: words.to_vec(), links, features, orientations }
        };
        Rule {
            pattern: Pattern { chunks: Vec::new(), gaps: gapped.gaps.to_vec() },
            pieces: words.iter().enumerate().map(&mut piece).collect(),
        }
    }
}
