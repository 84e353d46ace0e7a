//! A tiny base with random weights, inside a phrase system whose words are cut quite otherwise.

use std::path::Path;
use std::sync::Arc;

use lichen_core::text::Format;
use lichen_core::{Deadline, LanguagePair, Reporter};
use lichen_decoding::{Method, Options, Sentence, Translator};
use lichen_memory::{Import, Memory, TrainingJob};
use lichen_neural::Precision;
use lichen_nmt::TranslationModel;
use lichen_search::phrase::{Decoder, Member, Tokens};
use lichen_store::Provenance;

use super::pieces::{PieceScorer, Pruning, log_probs, pruned_log_probs};
use super::spelling::NetworkSpelling;
use super::{Hybrid, HybridDecoder};
use crate::options::PhraseOptions;
use crate::system::PhraseSystem;
use crate::train::PhraseTrainer;

fn models() -> (TranslationModel, Arc<PhraseSystem>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let mut import = Import::default();
    import.add_memory(&root.join("../../example/old.po"), &languages, Reporter::silent()).unwrap();
    let model = TranslationModel::open(
        &root.join("../neural/tests/fixtures/t5"),
        Provenance::default(),
        &languages,
        false,
        Precision::F32,
    );
    let memory = Memory::new(&languages, false, import.entries);
    let texts = memory.counted_sentences();
    let job = TrainingJob::new(&languages, false, &texts, Reporter::silent());
    (model.unwrap(), PhraseTrainer::new(job, &PhraseOptions::default(), Deadline::default()).unwrap().system)
}

const SOURCES: [&str; 2] = ["could not open the vault \"%s\": %s", "Show the snapshot, and exit."];

#[test]
fn phrase_by_phrase_a_network_scores_as_it_does_the_whole_sentence() {
    let (model, system) = &models();

    for text in SOURCES {
        let source = system.read(text, Format::default(), &[]);
        let pieces = PieceScorer::new(model, text, Format::default(), 0);
        let problem = system.problem(&source);
        let spelling = NetworkSpelling::new(system, &source, &problem, &pieces);
        let mut joint = system.model([&[0.1], &system.weights()[..]].concat());
        joint.scorers.insert(0, Member { scorer: &pieces, tokens: Tokens::OfOptions(&spelling) });
        let mut decoder = Decoder::new(&joint, system.settings.limits);
        let (score, derivation) = decoder.decode(&problem).best(&problem.options, 1).remove(0);
        let written = system.write(&source, &problem, &derivation);
        let mut features = decoder.features(&problem, &[derivation]).remove(0);
        features[0] = log_probs(model, text, Format::default(), std::slice::from_ref(&written))[0];
        assert!((score - lichen_core::dot(&joint.weights, &features)).abs() < 1e-2, "{written}");
    }
}

#[test]
fn a_list_that_shares_its_prefixes_is_scored_as_each_translation_alone() {
    let (model, system) = &models();
    for method in [Method::Rerank, Method::Lattice, Method::Joint] {
        let hybrid = &Hybrid::new(system, Some(model), Vec::new(), None).unwrap();
        let sentences = SOURCES.map(|text| Sentence {
            text: text.into(),
            format: Format::default(),
            count: None,
            max_length: None,
            constraints: Vec::new(),
            ..Sentence::default()
        });
        let options = Options { method, n_best: 5, ..Options::default() };
        let found = HybridDecoder { hybrid, system, network: Some(model) }.translate(
            &sentences.each_ref(),
            options,
            &Reporter::silent().task("", 0),
        );
        for (source, one) in
            SOURCES.iter().zip(&found).flat_map(|(source, all)| all.alternatives.iter().map(move |one| (source, one)))
        {
            let sentence = model.codec.source(source, Format::default());
            let tokens = model.codec.target(&sentence, &one.text);
            let mut cursor = model.network.cursor(1);
            let mut state = cursor.start(&[&sentence.input])[0];
            let mut total = 0.0;
            for token in tokens {
                let (log_prob, next) = cursor.extend(&[(state, model.codec.read_back(&sentence, token))])[0];
                state = next;
                total += log_prob;
            }
            assert!((one.features.last().unwrap() - total).abs() < 1e-2, "{method}: {}", one.text);
        }
    }
}

#[test]
fn pruning_drops_only_what_is_far_behind() {
    let (model, _) = &models();
    let texts = ["Tresor zeigen", "den Tresor öffnen", "Tresor zeigen und beenden"].map(String::from);
    let whole = log_probs(model, SOURCES[1], Format::default(), &texts);
    let best = |n_best| {
        pruned_log_probs(
            model,
            SOURCES[1],
            Format::default(),
            &texts,
            Pruning { others: &[0.0, -900.0, 900.0], weight: 0.5, n_best },
        )
    };
    assert_eq!(best(1), [None, None, Some(whole[2])]);
    assert_eq!(best(2), [Some(whole[0]), None, Some(whole[2])]);
}
