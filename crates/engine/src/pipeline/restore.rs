//! Restore: finishes each sentence's drafts, and sets them in their message's layout with its accelerator.

use lichen_core::text::{restored_rst, with_no_break_spaces};
use lichen_decoding::{Alternative, Drafts, Origin, RUNNERS_UP, Sentence, Translation};
use lichen_memory::{Conventions, Memory, Paradigms, with_count_for_one, without_positions};
use lichen_quality::{renotated, validate, without_debris};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::constrain::{Message, Part};
use super::look_up::glossary_notes;
use super::repair::Case;
use super::{Pipeline, Scope};

/// A translation for each message, given the outcome of each sentence that was searched.
pub fn translations(pipeline: &Pipeline, messages: &[Message], mut cases: Vec<Case>) -> Vec<Translation> {
    if !pipeline.memory.is_tokenized {
        let has_plurals =
            pipeline.scope != Scope::WithoutMemory && cases.iter().any(|case| case.sentence.count.is_some());
        let paradigms = has_plurals.then(|| Paradigms::of(pipeline.memory));
        cases.par_iter_mut().for_each(|Case { sentence, drafts, .. }| {
            for draft in &mut drafts.alternatives {
                let text = pipeline.reworded(sentence, &draft.text);
                draft.text = finished(pipeline.memory, paradigms.as_ref(), sentence, &text);
            }
        });
    }
    messages.par_iter().map(|message| translation(pipeline, message, &cases)).collect()
}

/// Removes the catalogue markers that OPUS-MT adds, inflects the noun after a plural's count, and writes numbers in the
/// target's notation.
fn finished(memory: &Memory, paradigms: Option<&Paradigms>, sentence: &Sentence, draft: &str) -> String {
    let &Sentence { text: ref source, format, count, .. } = sentence;
    let is_attested = |text: &str| {
        let matches = memory.index().matches(&memory.source_reader.keys(source));
        matches.into_iter().any(|(pair, _)| memory.entry(pair).target.contains(text))
    };
    let mut text = match without_debris(source, format, draft, is_attested) {
        Some(clean) if clean.contains(char::is_alphabetic) => clean,
        Some(_) => source.clone(),
        None => draft.to_owned(),
    };
    if let Some(count) = count {
        text = with_count_for_one(count, source, &text, format, &memory.languages);
        if let Some((paradigms, (range, form))) = paradigms.zip(count.find(source, &text, format).zip(count.form)) {
            text = paradigms.inflect(&text, &range, form);
        }
    }
    renotated(source, &text, format, memory)
}

fn translation(pipeline: &Pipeline, message: &Message, cases: &[Case]) -> Translation {
    let drafts = Vec::from_iter(
        message.parts.iter().map(|part| part.known.as_ref().unwrap_or_else(|| &cases[part.searched].drafts)),
    );
    let origins = || drafts.iter().map(|drafts| drafts.origin).filter(|&origin| origin != Origin::Copied);
    let Some(origin) = origins().min_by_key(|origin| origin.is_given()) else {
        return Translation::new(vec![Alternative::new(message.request.text, 0.0)], Origin::Copied);
    };
    let searched = || message.parts.iter().filter(|part| part.known.is_none()).map(|part| &cases[part.searched]);
    let violations = |case: &Case| glossary_notes(validate(&case.sentence, &case.drafts.alternatives[0].text));
    let faults = Vec::from_iter(searched().flat_map(Case::faults));

    Translation {
        is_faulty: !faults.is_empty(),
        notes: faults.into_iter().chain(searched().flat_map(violations)).collect(),
        lattices: drafts.iter().filter_map(|drafts| drafts.lattice.clone()).collect(),
        has_runners_up: pipeline.options.listed() > RUNNERS_UP,

        ..Translation::new(assemble(pipeline, message, &drafts), origin)
    }
}

/// The best distinct wholes, given each part's drafts.
fn assemble(pipeline: &Pipeline, message: &Message, drafts: &[&Drafts]) -> Vec<Alternative> {
    // Runners-up differ from the best in one part, which keeps the work linear in the message.
    let draft = |part: usize, rank: usize| &drafts[part].alternatives[rank];
    let loss = |(part, rank)| draft(part, 0).score - draft(part, rank).score;
    let mut changes: Vec<_> =
        (0..).zip(drafts).flat_map(|(part, all)| (1..all.alternatives.len()).map(move |rank| (part, rank))).collect();
    changes.retain(|&(part, rank)| draft(part, rank).text != draft(part, 0).text);
    changes.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
    let whole = |(changed, rank): (usize, usize)| {
        let chosen = (0..drafts.len()).map(|part| draft(part, if part == changed { rank } else { 0 }));
        render(&pipeline.memory.conventions(), message, &Vec::from_iter(chosen))
    };
    let mut seen = FxHashSet::default();
    let wholes = std::iter::once((0, 0)).chain(changes).map(whole);
    wholes.filter(|whole| seen.insert(whole.text.clone())).take(pipeline.options.listed()).collect()
}

/// One draft of each part as a whole message.
fn render(conventions: &Conventions, message: &Message, chosen: &[&Alternative]) -> Alternative {
    let Message { request, parts, layout, mnemonic, is_numbered, .. } = message;
    let mut segments = vec![String::new(); layout.as_ref().map_or(1, |layout| layout.segments().len())];
    for (Part { text, sentence, is_spaced, .. }, draft) in parts.iter().zip(chosen) {
        let source = if layout.is_some() { text } else { "" };
        let text = with_no_break_spaces(source, draft.text.clone());

        segments[*sentence].extend([if *is_spaced { " " } else { "" }, &text]);
    }
    let mut text = match layout {
        Some(layout) => {
            let restored = layout.segments().iter().zip(segments).map(|(source, text)| restored_rst(source, text));
            layout.render(&Vec::from_iter(restored))
        }
        None => segments.concat(),
    };
    if *is_numbered {
        text = without_positions(text, request.format);
    }
    if let Some(mnemonic) = mnemonic {
        text = conventions.mnemonics.restore(&text, mnemonic);
    }
    let mut features = vec![0.0; chosen.iter().map(|part| part.features.len()).max().unwrap_or(0)];
    chosen.iter().for_each(|part| features.iter_mut().zip(&part.features).for_each(|(sum, value)| *sum += value));
    // Features add up, and so does the score that is made of them. A mean stays a mean.
    let shares = if features.is_empty() { chosen.len().max(1) } else { 1 };
    let score = chosen.iter().map(|part| part.score).sum::<f32>() / shares as f32;
    Alternative {
        text,
        score,
        features,
        derivations: chosen.iter().flat_map(|part| part.derivations.clone()).collect(),
        coverage: Vec::new(),
        network_log_prob: None,
    }
}
