//! The table of bases, and the order in which its models are tried.

use std::collections::{BTreeMap, BTreeSet};

use lichen_core::Piece;
use lichen_neural::tokenizer::Tokenizer;
use serde_json::Value;

use super::*;
use crate::candidates::{M2M_100, T5_BASE, candidates};
use crate::table::ROWS;

const POLISH: &str = "Helsinki-NLP/opus-mt-en-zlw";
const BIG_POLISH: &str = "Helsinki-NLP/opus-mt-tc-bible-big-deu_eng_fra_por_spa-sla";

/// Tokens that the table's models also have, by their cards and releases, and that could be taken for the right one.
const RIVAL_TOKENS: &str = "afb ara_Latn arz aze_Cyrl bos_Cyrl bul_Latn cmn cmn_Hani cmn_Latn cnr cnr_Latn fas hbs \
    hbs_Cyrl hbs_Latn hin_Latn kaz_Cyrl kmr kur_Arab lah ltg nob_Hebr nor npi pan_Guru prs uzb_Cyrl vie_Hani yue_Hans \
    yue_Hant zho zho_Hans zho_Hant";

/// Each candidate's id without the owner and OPUS-MT's prefix, followed by its token.
fn order(request: &str, from: &str, to: &str) -> String {
    let shown = |model: Candidate| {
        let name = model.name.split_once('/').unwrap().1.replace("opus-mt-", "");
        name.replace("tc-bible-big-deu_eng_fra_por_spa", "bible") + model.token.unwrap_or_default()
    };
    let models = candidates(&request.parse().unwrap(), &from.parse().unwrap(), &to.parse().unwrap());
    Vec::from_iter(models.into_iter().map(shown)).join(" ")
}

fn publish_m2m(world: &World) {
    world.server.publish(M2M_100, &[("config.json", r#"{"model_type": "m2m_100"}"#), ("vocab.json", "{}")]);
    world.server.publish(M2M_100, &[("sentencepiece.bpe.model", "pieces"), ("pytorch_model.bin", WEIGHTS)]);
}

fn after(hub: &Hub, request: &BaseRequest, refused: &str) -> Result<Option<String>> {
    let languages = LanguagePair { from: "en".parse()?, to: "pl".parse()? };
    Ok(auto::choose_after(hub, request, refused, &languages)?.map(|base| base.name))
}

#[test]
fn sixty_languages_have_a_model_each_way_that_allows_commercial_use() {
    let pairs = listed_pairs();
    let has_way_back = |pair: &&LanguagePair| pairs.iter().any(|back| back.from == pair.to && back.to == pair.from);
    let languages: BTreeSet<_> = pairs.iter().filter(has_way_back).map(|pair| pair.to.current_code()).collect();
    assert!(languages.len() > 60, "{}", languages.len());
    let mut facts = BTreeMap::new();
    for Candidate { name, megabytes, licence, .. } in ROWS.iter().map(|row| &row.candidate) {
        assert!(is_hub_id(name) && ["Apache-2.0", "CC-BY-4.0", "MIT"].contains(&licence.unwrap()), "{name}");
        assert_eq!(*facts.entry(name).or_insert((megabytes, licence)), (megabytes, licence), "{name}");
    }
}

#[test]
fn the_scores_of_a_pair_can_be_compared() {
    let corpus = |model: &Candidate| model.test_set.map(|name| name.split(|one: char| !one.is_alphabetic()).next());
    for rows in ROWS.windows(2).filter(|rows| rows[0].languages == rows[1].languages) {
        let higher = &rows[0].candidate;
        let lower = &rows[1].candidate;
        assert!(higher.chrf >= lower.chrf && (lower.chrf.is_none() || corpus(higher) == corpus(lower)), "{lower:?}");
    }
}

#[test]
fn auto_begins_with_a_small_model_that_is_good_enough_and_best_with_the_highest_score() {
    for (from, to, auto, best) in [
        ("en", "de", "en-de t5-small", "bible-gmw>>deu<< en-de t5-base t5-small"),
        ("en", "pl", "en-zlw>>pol<< bible-sla>>pol<< m2m100_418M", "bible-sla>>pol<< en-zlw>>pol<< m2m100_418M"),
        ("en", "es", "en-es tc-big-en-es m2m100_418M", "tc-big-en-es en-es m2m100_418M"),
        ("en", "uk", "tc-big-en-zle>>ukr<< en-uk m2m100_418M", "tc-big-en-zle>>ukr<< m2m100_418M en-uk"),
        ("en", "ja", "opus-tatoeba-en-ja m2m100_418M", "m2m100_418M opus-tatoeba-en-ja"),
        ("de", "fr", "de-fr tc-big-de-fr", "tc-big-de-fr de-fr m2m100_418M"),
        ("de", "ga", "de-ga tc-big-de-ga", "tc-big-de-ga de-ga"),
        ("pt", "pt-PT", "pt-pt tc-big-pt-pt", "tc-big-pt-pt pt-pt"),
        ("en", "rw", "en-rw tc-big-en-rw", "tc-big-en-rw en-rw"),
    ] {
        assert_eq!(order("auto", from, to), auto);
        assert_eq!(order("best", from, to), best);
    }
}

#[test]
fn scripts_regions_and_old_codes_find_their_rows() {
    for (from, to, auto) in [
        ("en-GB", "pt_BR", "tc-big-en-pt>>pob<< m2m100_418M"),
        ("en", "pt-PT", "tc-big-en-pt>>por<< m2m100_418M"),
        ("en", "zh-CN", "en-zh>>cmn_Hans<< m2m100_418M"),
        ("en", "zh-TW", "en-zh>>cmn_Hant<<"),
        ("en", "sr@latin", "tc-base-en-sh>>srp_Latn<< en-zls>>srp_Latn<<"),
        ("en", "no", "en-gmq>>nob<< tc-big-en-gmq>>nob<< m2m100_418M"),
        ("en", "nn", "tc-big-en-gmq>>nno<< en-gmq>>nno<<"),
        ("en", "iw", "en-he m2m100_418M"),
        ("en", "tl", "en-tl m2m100_418M"),
        ("zh-HK", "en-US", "zh-en tc-bible-big-zhx-en"),
    ] {
        assert_eq!(order("auto", from, to), auto, "{to}");
    }
}

/// The tokeniser picks the token from the model's vocabulary, so that a folder, a fine-tuned network and a stored engine
/// all get it. This holds its choice to the table's.
#[test]
fn the_tokenizer_picks_the_token_of_every_row() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, contents: &[u8]| fs::write(folder.path().join(name), contents).unwrap();
    let fixture = |name: &str| fs::read(Path::new(MARIAN).join(name)).unwrap();
    let mut vocabulary: BTreeMap<String, u32> = serde_json::from_slice(&fixture("vocab.json")).unwrap();
    let rivals = RIVAL_TOKENS.split(' ').map(|name| format!(">>{name}<<"));
    for token in ROWS.iter().filter_map(|row| row.candidate.token).map(str::to_owned).chain(rivals) {
        let next = vocabulary.len() as u32;
        vocabulary.entry(token).or_insert(next);
    }
    let mut config: Value = serde_json::from_slice(&fixture("config.json")).unwrap();
    config["vocab_size"] = vocabulary.len().into();
    write("config.json", config.to_string().as_bytes());
    write("vocab.json", &serde_json::to_vec(&vocabulary).unwrap());
    ["source.spm", "target.spm"].into_iter().for_each(|name| write(name, &fixture(name)));

    let english: Language = "en".parse().unwrap();
    let other_tags = ["no", "nb_NO", "pt-PT", "zh-TW", "zh-CN", "sr@latin", "sr-RS", "hr-HR", "fa-IR", "pa-IN"];
    let targets = listed_pairs().into_iter().map(|pair| pair.to).chain(other_tags.map(|tag| tag.parse().unwrap()));
    for to in targets {
        for token in candidates(&BaseRequest::Best, &english, &to).into_iter().filter_map(|model| model.token) {
            let tokenizer = Tokenizer::open(folder.path(), &english, &to).unwrap();
            assert_eq!(tokenizer.source_prefix(), [Piece(vocabulary[token])], "{to} {token}");
        }
    }
}

#[test]
fn each_absent_model_costs_one_request_and_then_none() {
    let world = World::new();
    assert!(matches!(choose(&world.hub(), "pl"), Ok(Found::NoModel(_))));
    assert_eq!(world.server.take_requests().len(), 3);
    publish_m2m(&world);
    let base = world.auto("pl").unwrap();
    assert!(base.name == M2M_100 && base.reason.contains(POLISH) && base.reason.contains(BIG_POLISH), "{base:?}");
    world.server.take_requests();
    assert_eq!(world.auto("pl").unwrap().name, M2M_100);
    assert!(world.server.take_requests().is_empty());
    // A cached M2M-100 does not hide another language's own model.
    world.publish_opus("Helsinki-NLP/opus-mt-en-cs");
    assert_eq!(world.auto("cs").unwrap().name, "Helsinki-NLP/opus-mt-en-cs");
}

#[test]
fn best_takes_t5_base_where_auto_takes_t5_small() {
    let world = World::new();
    world.server.publish(T5_BASE, &[("config.json", r#"{"model_type": "t5"}"#), ("spiece.model", "pieces")]);
    world.server.publish(T5_BASE, &[("model.safetensors", WEIGHTS)]);
    let best = |hub: &Hub| auto::choose(hub, &BaseRequest::Best, &"en".parse()?, &"fr".parse()?)?.required();
    assert_eq!(world.auto("fr").unwrap().name, T5);
    assert_eq!(best(&world.hub_with(&[("HF_HUB_OFFLINE", "1")])).unwrap().name, T5);
    let base = best(&world.hub()).unwrap();
    assert!(base.name == T5_BASE && base.is_proven());
    world.server.take_requests();
    assert_eq!(best(&world.hub()).unwrap().name, T5_BASE);
    assert_eq!(world.auto("fr").unwrap().name, T5);
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn a_failed_trial_leads_to_the_next_candidate() {
    let world = World::new();
    let hub = world.hub();
    world.publish_opus(BIG_POLISH);
    publish_m2m(&world);
    assert_eq!(after(&world.hub_with(&[("HF_HUB_OFFLINE", "1")]), &BaseRequest::Auto, POLISH).unwrap(), None);
    world.fail(Some(Fault::Status(500)));
    assert!(after(&hub, &BaseRequest::Auto, POLISH).is_err());
    world.fail(None);
    assert_eq!(after(&hub, &BaseRequest::Auto, POLISH).unwrap().unwrap(), BIG_POLISH);
    assert_eq!(after(&hub, &BaseRequest::Auto, BIG_POLISH).unwrap(), None);
    assert_eq!(after(&hub, &BaseRequest::Best, BIG_POLISH).unwrap().unwrap(), M2M_100);
    assert_eq!(after(&hub, &BaseRequest::Auto, BIG_POLISH).unwrap().unwrap(), M2M_100);
    assert_eq!(after(&hub, &BaseRequest::Best, M2M_100).unwrap(), None);
}
