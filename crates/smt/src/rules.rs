//! Rules with gaps: which of them a sentence may use, and how a translation was made of them.

use lichen_core::{Rule, TranslationOption, Word};
use lichen_decoding::{Derivation, DerivationStep, RuleSymbol};
use lichen_formats::svg;
use lichen_search::phrase::{Node, Problem};
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::features::PENALTIES;
use crate::system::PhraseSystem;
use crate::text::{Source, is_protected};

impl PhraseSystem {
    /// A sentence's phrases and its rules with gaps. Placeholders, terms and numbers are left to phrases, which are
    /// checked for them and may fill a gap.
    pub(crate) fn options_and_rules(
        &self,
        suffix_array: &SuffixArrayTable,
        source: &Source,
        sentence: &[Word],
    ) -> (Vec<TranslationOption>, Vec<Rule>) {
        let is_plain =
            |text: &str| self.is_tokenized() || !is_protected(text) && !text.contains(|c: char| c.is_ascii_digit());
        let mut allowed: Vec<bool> = source.words.iter().map(|text| is_plain(text)).collect();
        source.terms.iter().for_each(|term| allowed[term.position] = false);
        let (options, mut rules) = suffix_array.options_and_rules(sentence, &allowed);
        rules.retain(|rule| {
            let mut texts = rule.pieces.iter().flat_map(|piece| &piece.words).filter_map(|&word| self.text(word));
            texts.all(|text| is_plain(text) && !text.contains(&source.banned[..]))
        });
        for (number, piece) in rules.iter_mut().flat_map(|rule| rule.pieces.iter_mut().enumerate()) {
            *piece = self.with_penalties(std::mem::take(piece));
            // A rule counts as one phrase.
            let phrases = piece.features.len() - PENALTIES.len() + 1;
            piece.features[phrases] = f32::from(u8::from(number == 0));
        }
        (options, rules)
    }

    /// The tree of rules behind a translation, as a list of one. The list is empty for a system of flat phrases.
    pub(crate) fn derivations(&self, source: &Source, problem: &Problem, derivation: &[usize]) -> Vec<Derivation> {
        let steps = || problem.tree(derivation).iter().map(|node| self.step(source, problem, node)).collect();
        Vec::from_iter(self.settings.hierarchical.then(|| Derivation { source: source.texts.clone(), steps: steps() }))
    }

    fn step(&self, source: &Source, problem: &Problem, Node { option, span, gaps }: &Node) -> DerivationStep {
        let gap_at = |position| gaps.iter().position(|nodes| nodes.iter().any(|node| node.span.contains(&position)));
        let symbol = |position| {
            gap_at(position).map_or_else(|| RuleSymbol::Word(source.texts[position].clone()), RuleSymbol::Gap)
        };
        let mut read: Vec<_> = span.clone().map(symbol).collect();
        let mut target = Vec::new();
        read.dedup_by(|a, b| matches!(a, RuleSymbol::Gap(_)) && a == b);
        for piece in 0..=gaps.len() {
            target.extend(piece.checked_sub(1).map(RuleSymbol::Gap));
            let outputs = self.outputs(source, problem, &[option + piece]);
            target.extend(outputs.iter().map(|output| RuleSymbol::Word(self.word_of(source, output))));
        }
        let gaps = gaps.iter().map(|nodes| nodes.iter().map(|node| self.step(source, problem, node)).collect());
        DerivationStep { span: [span.start, span.end], source: read, target, gaps: gaps.collect() }
    }
}

/// Draws a derivation as SVG, with a row for each rule under the one whose gap it fills.
pub fn draw_derivation(derivation: &Derivation) -> String {
    fn add<'a>(steps: &'a [DerivationStep], depth: usize, fills: Option<usize>, rows: &mut Vec<svg::RuleRow<'a>>) {
        for DerivationStep { source, target, gaps, .. } in steps {
            let part = |symbol: &'a RuleSymbol| match symbol {
                RuleSymbol::Word(text) => svg::RulePart::Word(text),
                RuleSymbol::Gap(number) => svg::RulePart::Gap(*number),
            };
            rows.push(svg::RuleRow {
                depth,
                fills,
                sides: [source, target].map(|side| side.iter().map(part).collect()),
            });
            gaps.iter().enumerate().for_each(|(gap, steps)| add(steps, depth + 1, Some(gap), rows));
        }
    }
    let mut rows = Vec::new();
    add(&derivation.steps, 0, None, &mut rows);
    svg::derivation(&rows)
}
