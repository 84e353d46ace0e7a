//! A sentence's rules with gaps, extracted when it comes (Lopez, 2007).

use std::ops::Range;

use lichen_core::{Choice, Pattern, Rule, Word};

use super::super::extraction::Linked;
use super::super::gapped::{Few, Gapped, around};
use super::super::kept::Kept;
use super::super::suffixes::{Indexed, Place, Run};
use super::{FUZZY_DOUBT, FUZZY_SHARE, Found, SuffixArrayTable, Totals, orientation_chances, sampled, say, vote};

/// Of a rule's own source words.
const MOST_WORDS: usize = 6;
const MOST_CHUNKS: usize = 2;
/// For the same chunks, beside those of the closest pairs.
const MOST_RULES: usize = 8;
/// Places of the rarest chunk that are searched for the others, and the finds whose links are then read.
const SOURCES_SCANNED: usize = 400;
const TARGETS_SCANNED: usize = 100;
const PAIRS_READ: usize = 100;

type Chunks = Few<Range<usize>>;

pub(super) type KeptRules = Kept<Few<(Place, usize)>, Templates>;

/// The rules for some chunks of words. Their pieces' spans count just the chunks' words, as if there were no gaps.
pub(super) struct Templates {
    totals: Totals,
    rules: Vec<Rule>,
}

/// A rule, where it was seen.
struct Sighting<'a> {
    pair: usize,
    chunks: Chunks,
    gapped: Gapped,
    words: Few<&'a [Word]>,
}

/// Chunks of words, and the places of each.
struct Query<'a> {
    words: Few<&'a [Word]>,
    places: Few<Run<'a>>,
}

impl Query<'_> {
    fn rarest(&self) -> usize {
        (0..self.places.len()).min_by_key(|&chunk| self.places[chunk].len()).unwrap_or(0)
    }

    /// The pairs that have all of its chunks, among `most` with the rarest, and an estimate of how many there are in all.
    fn sample(&self, side: &Indexed, most: usize) -> (Vec<(usize, Chunks)>, f32) {
        let rarest = self.rarest();
        let places = self.places[self.rarest()];
        let find = |place: Place| {
            Some((place.sentence(), around(side.sentence(place.sentence()), &self.words, rarest, place.position())?))
        };
        let found: Vec<_> = sampled(places, most).filter_map(find).collect();
        let all = found.len() as f32 * (places.len() as f32 / most as f32).max(1.0);
        (found, all)
    }
}

impl SuffixArrayTable {
    /// After `FEATURES`, a rule's first piece has these.
    pub const RULE_FEATURES: usize = 6;

    /// Its `choices`, and the rules whose own words are all at positions that are `allowed`.
    pub fn choices_and_rules(&self, sentence: &[Word], allowed: &[bool]) -> (Vec<Choice>, Vec<Rule>) {
        let found = self.look_up(sentence);
        let mut rules = Vec::new();
        let runs: Vec<_> = found
            .runs
            .iter()
            .filter(|run| run.0.len() <= MOST_WORDS && !allowed[run.0.clone()].contains(&false))
            .collect();
        let mut waiting: Vec<Few<_>> = runs.iter().rev().map(|&run| Few::from_iter([run])).collect();
        while let Some(chunks) = waiting.pop() {
            if self.add_rules(&found, &chunks, &mut rules) && chunks.len() < MOST_CHUNKS {
                let start = chunks[0].0.start;
                let end = chunks[chunks.len() - 1].0.end;
                let room = MOST_WORDS - chunks.iter().map(|chunk| chunk.0.len()).sum::<usize>();
                let later = runs[runs.partition_point(|run| run.0.start <= end)..].iter();
                let near = later.take_while(|run| run.0.start < start + Pattern::WIDEST);
                let fitting = near.filter(|run| run.0.len() <= room && run.0.end <= start + Pattern::WIDEST);
                waiting.extend(fitting.map(|&run| chunks.iter().copied().chain([run]).collect()));
            }
        }
        (self.choices_of(&found), rules)
    }

    /// Returns whether any pair has these chunks.
    fn add_rules(
        &self,
        Found { sentence, matches, .. }: &Found,
        chunks: &[&(Range<usize>, Run)],
        all: &mut Vec<Rule>,
    ) -> bool {
        let words = chunks.iter().map(|chunk| &sentence[chunk.0.clone()]).collect();
        let query = Query { words, places: chunks.iter().map(|chunk| chunk.1).collect() };
        let first = all.len();
        let key = || chunks.iter().map(|(span, places)| (places.get(0), span.len())).collect();
        let templates = self.kept_rules.get(query.places[query.rarest()].len(), key, || self.templates(&query));
        all.extend_from_slice(&templates.rules);

        let len = query.words.iter().map(|words| words.len()).sum();
        let mut total = FUZZY_DOUBT;
        for &(pair, similarity) in matches {
            let source = self.pair(pair)[0];
            let starts = (0..source.len())
                .filter(|&at| source[at] == query.words[0][0] && source[at..].starts_with(query.words[0]));
            let places = starts.filter_map(|start| around(source, &query.words, 0, start));
            let Some(nearest) = places.min_by_key(|own| own[0].start.abs_diff(chunks[0].0.start)) else { continue };
            total += say(similarity);
            let Some(sighting) = self.rule_at(pair, nearest) else { continue };
            let is_it = |rule: &Rule| {
                rule.pattern.gaps[..] == sighting.gapped.gaps[..]
                    && rule.pieces.iter().map(|piece| &piece.words).eq(&sighting.words)
            };
            let at = (first..all.len()).find(|&at| is_it(&all[at])).unwrap_or_else(|| {
                all.push(self.template(&query, &[sighting], templates.totals));
                all.len() - 1
            });
            vote(&mut all[at].pieces[0], len, similarity);
        }

        let spans: Vec<_> = chunks.iter().map(|chunk| chunk.0.clone()).collect();
        let positions: Vec<_> = spans.iter().cloned().flatten().collect();
        for Rule { pattern, pieces } in &mut all[first..] {
            pieces[0].features[FUZZY_SHARE] *= len as f32 / total;
            pattern.chunks.clone_from(&spans);
            for Choice { span, links, .. } in pieces {
                let start = positions[span.start];
                links
                    .iter_mut()
                    .for_each(|link| link[0] = (positions[span.start + usize::from(link[0])] - start) as u8);
                *span = start..if span.end == span.start { start } else { positions[span.end - 1] + 1 };
            }
        }
        templates.totals.places > 1.0 || total > FUZZY_DOUBT || !templates.rules.is_empty()
    }

    fn linked(&self, pair: usize) -> Linked<'_> {
        Linked::new(self.links(Place::new(pair, 0)), self.pair(pair).map(<[Word]>::len))
    }

    fn rule_at(&self, pair: usize, chunks: Chunks) -> Option<Sighting<'_>> {
        let gapped = Gapped::new(&self.linked(pair), &chunks)?;
        let words = gapped.pieces.iter().map(|piece| &self.pair(pair)[1][piece.clone()]).collect();
        Some(Sighting { pair, chunks, gapped, words })
    }

    fn templates(&self, query: &Query) -> Templates {
        let (found, places) = query.sample(&self.sides[0], SOURCES_SCANNED);
        let stride = found.len().div_ceil(PAIRS_READ).max(1);
        let read = found.into_iter().step_by(stride);
        // One of the closest pairs may have them, though the sample does not.
        let totals = Totals { places: places.max(1.0), sampled: read.len().max(1) as f32, usual: self.usual };
        let mut sightings: Vec<_> = read.filter_map(|(pair, chunks)| self.rule_at(pair, chunks)).collect();
        sightings.sort_by(|a, b| (&a.words, &a.gapped.gaps).cmp(&(&b.words, &b.gapped.gaps)));
        let mut groups: Vec<_> =
            sightings.chunk_by(|a, b| a.words == b.words && a.gapped.gaps == b.gapped.gaps).collect();
        groups.sort_by_key(|group| {
            (usize::MAX - group.len(), group[0].words.iter().map(|words| words.len()).sum::<usize>())
        });
        let rules = groups.into_iter().take(MOST_RULES).map(|group| self.template(query, group, totals));
        Templates { totals, rules: rules.collect() }
    }

    /// `sightings` are those of one rule. Its links are the last one's.
    fn template(&self, query: &Query, sightings: &[Sighting], totals: Totals) -> Rule {
        let Sighting { pair, chunks, gapped, words } = &sightings[sightings.len() - 1];
        let number = |spans: &[Range<usize>], position: u8| {
            spans.iter().cloned().flatten().position(|at| at == usize::from(position))
        };
        let inside = |&[i, j]: &[u8; 2]| Some([number(chunks, i)? as u8, number(&gapped.pieces, j)? as u8]);
        let links: Vec<_> = self.links(Place::new(*pair, 0)).iter().filter_map(inside).collect();

        let written: Few<_> = words.iter().copied().filter(|words| !words.is_empty()).collect();
        let target = Query { places: written.iter().map(|words| self.sides[1].find(words)).collect(), words: written };
        let of_target = if target.words.len() == 1 {
            target.places[0].len() as f32
        } else {
            target.sample(&self.sides[1], TARGETS_SCANNED).1
        };
        let pair = [&query.words.concat()[..], &words.concat()];
        let shared = self.features((pair, &links), [sightings.len() as f32, of_target], totals);
        let is_reordered = !gapped.gaps.is_sorted();
        let own = [
            1.0,
            shared[0],
            shared[2],
            shared[4],
            f32::from(u8::from(is_reordered)),
            f32::from(u8::from(words[0].is_empty())),
        ];

        let turns: Vec<_> =
            sightings.iter().rev().take(8).map(|one| (self.linked(one.pair), &one.gapped.pieces)).collect();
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
            let orientations =
                orientation_chances(seen.collect::<Vec<_>>().into_iter(), self.usual).map(|way| way.map(f32::ln));
            let links = own.map(|link| [link[0] - span.start as u8, link[1] - targets.start]).collect();
            Choice { span, words: words.to_vec(), links, features, orientations }
        };
        Rule {
            pattern: Pattern { chunks: Vec::new(), gaps: gapped.gaps.to_vec() },
            pieces: words.iter().enumerate().map(&mut piece).collect(),
        }
    }
}
