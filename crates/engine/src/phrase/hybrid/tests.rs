//! A tiny base with random weights, inside a phrase system whose words are cut quite otherwise.

use std::path::Path;

use lichen_core::text::Format;
use lichen_neural::Precision;
use lichen_search::phrase::{Decoder, Member, Tokens};

use super::pieces::{Pieces, Race};
use super::spelling::ForNetwork;
use crate::translator::Translator;
use crate::{BaseRequest, Console, Engine, Method, Options, Recipe};

const SOURCES: [&str; 2] = ["could not open the vault \"%s\": %s", "Show the snapshot, and exit."];

fn engine() -> Engine {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut recipe = Recipe::new("en".parse().unwrap(), "de".parse().unwrap());
    recipe.base = Some(BaseRequest::Named(format!("{}/../neural/tests/fixtures/t5", root.display())));
    recipe.memories = vec![root.join("../../example/old.po")];
    recipe.phrases = true;
    Engine::build(&recipe, None, Precision::F32, Console { quiet: true }).unwrap()
}

#[test]
fn phrase_by_phrase_a_network_scores_as_it_does_the_whole_sentence() {
    let engine = engine();
    let model = &engine.models.guided.as_ref().unwrap().model;
    let system = engine.models.phrases.as_ref().unwrap();
    for text in SOURCES {
        let source = system.read(text, Format::default()).unwrap().0;
        let pieces = Pieces::new(model, text, Format::default(), 0);
        let problem = system.problem(&source);
        let spelling = ForNetwork::new(system, &source, &problem, &pieces);
        let mut joint = system.model([&[0.1], &system.weights()[..]].concat());
        joint.scorers.insert(0, Member { scorer: &pieces, tokens: Tokens::OfChoices(&spelling) });
        let mut decoder = Decoder::new(&joint, system.settings.limits);
        let (score, derivation) = decoder.decode(&problem).best(&problem.choices, 1).remove(0);
        let written = system.write(&source, &problem, &derivation);
        let mut features = decoder.features(&problem, &[derivation]).remove(0);
        features[0] = model.log_probs(text, Format::default(), std::slice::from_ref(&written))[0];
        assert!((score - lichen_core::dot(&joint.weights, &features)).abs() < 1e-2, "{written}");
    }
}

#[test]
fn a_list_that_shares_its_prefixes_is_scored_as_each_translation_alone() {
    let engine = engine();
    let model = &engine.models.guided.as_ref().unwrap().model;
    for method in [Method::Rerank, Method::Lattice, Method::Joint] {
        let found = engine.translate(&SOURCES, Options { method, n_best: 5, ..Options::default() }).unwrap();
        for (source, one) in
            SOURCES.iter().zip(&found).flat_map(|(source, all)| all.alternatives.iter().map(move |one| (source, one)))
        {
            let sentence = model.codec.source(source, Format::default());
            let tokens = model.codec.target(&sentence, &one.text).1;
            let mut cursor = model.network.cursor(1);
            let mut state = cursor.start(&[&sentence.input])[0];
            let mut total = 0.0;
            for token in tokens {
                let (log_prob, next) = cursor.extend(&[(state, model.codec.read_back(&sentence, token))])[0];
                state = next;
                total = total + log_prob;
            }
            assert!((one.features.last().unwrap() - total).abs() < 1e-2, "{method}: {}", one.text);
        }
    }
}

#[test]
fn a_race_drops_only_what_is_far_behind() {
    let engine = engine();
    let model = &engine.models.guided.as_ref().unwrap().model;
    let texts = ["Tresor zeigen", "den Tresor öffnen", "Tresor zeigen und beenden"].map(String::from);
    let whole = model.log_probs(SOURCES[1], Format::default(), &texts);
    let race = |winners| {
        model.race(SOURCES[1], Format::default(), &texts, Race { others: &[0.0, -900.0, 900.0], weight: 0.5, winners })
    };
    assert_eq!(race(1), [None, None, Some(whole[2])]);
    assert_eq!(race(2), [Some(whole[0]), None, Some(whole[2])]);
}
