//! The codec and the guided decoder, on tiny networks with random weights.

use std::path::Path;

use lichen_core::conformance::check_scorer;
use lichen_core::text::{Format, single_spaced};
use lichen_core::{Cursor, LanguagePair, Piece, Reporter, Scorer};
use lichen_decoding::{Options, Origin, Sentence, TagPair, Translator};
use lichen_memory::{ForcedDecoder, Import, Memory, TrainingJob};
use lichen_neural::Precision;
use lichen_neural::tokenizer::Side;
use lichen_store::Provenance;

use crate::codec::Token;
use crate::guided::Guided;
use crate::model::TranslationModel;
use crate::scorer::Guide;

/// A tiny base with random weights, and the example's memory.
fn base_and_memory(base: &str, precision: Precision) -> (TranslationModel, Memory) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let mut import = Import::default();
    import.add_memory(&root.join("../../example/old.po"), &languages, Reporter::silent()).unwrap();
    let model = TranslationModel::open(
        &root.join("../neural/tests/fixtures").join(base),
        Provenance::default(),
        &languages,
        false,
        precision,
    );
    (model.unwrap(), Memory::new(&languages, false, import.entries))
}

fn guided(base: &str) -> Guided {
    let (model, memory) = base_and_memory(base, Precision::Int8);
    let texts = memory.counted_sentences();
    Guided::of_base(
        model,
        Some(crate::shipped_gate()),
        false,
        TrainingJob::new(&memory.languages, false, &texts, Reporter::silent()),
    )
    .unwrap()
}

fn texts(fragments: &str, count: usize) -> Vec<String> {
    let fragments: Vec<_> = fragments.split('|').collect();
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|_| (0..random.usize(1..12)).map(|_| *random.choice(&fragments).unwrap()).collect()).collect()
}

#[test]
fn the_codec_writes_any_text_back() {
    let fragments = "the |file|%s|%2$d|{0}|<b>|</b>|--all| |<|\\|^|~|Ä|œ|À|水|🍵|ﬁ|…|»|\"|_|.|7|Q|▁";
    for base in ["t5", "marian-separate", "nllb"] {
        let codec = &guided(base).model.codec;
        for text in texts(fragments, 2000) {
            let text = single_spaced(&text);
            let sentence = codec.source(text.trim(), Format::default());
            let tokens = codec.target(&sentence, text.trim());
            assert_eq!(codec.render(&sentence, &tokens), text.trim(), "{base}");
        }
    }
}

#[test]
fn a_letter_that_only_the_other_side_knows_is_not_lost() {
    let codec = &guided("marian").model.codec;
    assert!(!codec.source("the Größe", Format::default()).input.contains(&codec.tokenizer.unknown()));
}

#[test]
fn a_mark_that_the_vocabulary_lacks_is_read_as_the_plain_one_of_its_kind() {
    let codec = &guided("marian").model.codec;
    let spell = |side, pieces: &[Piece]| -> String {
        pieces.iter().filter_map(|&piece| codec.tokenizer.text(side, piece)).collect()
    };
    for (text, read) in [("isn’t", "▁isn't"), ("isnʼt", "▁isn't"), ("‘a’ ‚b‘", "▁'a'▁'b'"), ("”a”", "▁\"a\"")]
    {
        let (sentence, tokens) = codec.read_pair(text, text);
        assert_eq!(spell(Side::Source, &sentence.input), read);
        let read_back: Vec<Piece> = tokens.iter().map(|&token| codec.read_back(&sentence, token)).collect();
        assert_eq!(spell(Side::Target, &read_back), read);
        assert_eq!(codec.render(&sentence, &tokens), text);
    }
}

#[test]
fn tags_go_around_what_their_words_became() {
    let codec = &guided("t5").model.codec;
    let sentence = codec.source("a b c %s", Format::default());
    let tokens = codec.target(&sentence, "%s c, b a");
    let width = sentence.pieces.len();
    let origin = |token: &Token| {
        let same = |position: usize| sentence.piece(*token) == sentence.pieces[position];
        let letter = |position| codec.render(&sentence, &[Token::Piece(sentence.pieces[position])]) != "%s";
        (0..width).map(|position| f32::from(same(position) && letter(position))).collect()
    };
    let origins: Vec<_> = tokens.iter().map(origin).collect();
    let before = |text| codec.source(text, Format::default()).input.len();
    let tag_pair =
        |name, pieces| TagPair { tags: [format!("<{name}>"), format!("</{name}>")], pieces, text: String::new() };
    let tag_pairs =
        [tag_pair("i", 0..before("a b")), tag_pair("b", 0..before("a")), tag_pair("u", width - 2..width - 1)];
    assert_eq!(codec.render_enclosed(&sentence, &tokens, &origins, &tag_pairs), "<u>%s</u> c, <i>b <b>a</b></i>");
}

#[test]
fn a_search_reports_the_networks_log_probability_only_where_forced_decoding_agrees() {
    let guided = guided("marian");
    let texts = texts("the |file |%s |open |a |vault ", 60);
    let sentences =
        Vec::from_iter(texts.iter().map(|text| Sentence { text: text.trim().into(), ..Sentence::default() }));
    let task = Reporter::silent().task("", 0);
    let found = guided.decoder(Origin::Guided, true).translate(&Vec::from_iter(&sentences), Options::default(), &task);
    let mut reported = 0;
    for (sentence, drafts) in sentences.iter().zip(found) {
        for draft in drafts.alternatives {
            let Some(log_prob) = draft.network_log_prob else { continue };
            let forced = guided.log_probs(&[[&sentence.text, &draft.text]]).unwrap()[0];
            // A wider beam works out more of the eight-bit logits again exactly, which moves the normaliser a little.
            assert!((log_prob / forced - 1.0).abs() < 1e-3, "{}: {log_prob} is not {forced}", draft.text);
            reported += 1;
        }
    }
    assert!(reported >= 10, "{reported}");
}

#[test]
fn the_guided_decoder_is_a_scorer() {
    let Guided { model, tables, gate, .. } = guided("marian");
    let guide = Guide::new(&tables, &model.stems, gate.as_ref().unwrap());
    let scorer = model.scorer(Some(&guide));
    let sentences = ["the vault %s is empty", "Show --all"].map(|text| model.codec.source(text, Format::default()));
    let greedily = |sentence| {
        let mut cursor: Box<dyn Cursor<_, _>> = scorer.cursor(3);
        let mut state = cursor.start(&[sentence])[0];
        let mut tokens = Vec::new();
        while tokens.len() < 12 && tokens.last() != Some(&scorer.end()) {
            cursor.predict(&[state]);
            tokens.push(cursor.best(state)[0].0);
            state = cursor.advance(state, tokens[tokens.len() - 1]);
        }
        (sentence, tokens)
    };
    let pieces = (0..model.codec.tokenizer.size(Side::Target) as u32).map(Piece);
    let spans = [true, false].map(|spaced| Token::Protected { index: 0, spaced });
    let characters =
        ('¡'..='ÿ').map(Piece::character).chain([model.codec.output_piece(model.codec.tokenizer.unknown())]);
    let vocabulary: Vec<_> = pieces.chain(characters).map(Token::Piece).chain(spans).collect();
    check_scorer(&scorer, &sentences.iter().map(greedily).collect::<Vec<_>>(), &vocabulary);
}
