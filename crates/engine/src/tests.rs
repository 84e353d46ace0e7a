//! The codec and the guided decoder, on tiny networks with random weights.

use std::path::Path;

use indicatif::ProgressBar;
use lichen_core::conformance::check_scorer;
use lichen_core::text::{Format, same_directives, single_spaced};
use lichen_core::{Cursor, Piece, Scorer};
use lichen_neural::Precision;
use lichen_neural::tokenizer::Side;

use crate::codec::Token;
use crate::decoding::Guide;
use crate::emphasis::Enclosure;
use crate::guided::Guided;
use crate::memory::Request;
use crate::{BaseRequest, Console, Engine, Method, Options, Recipe};

fn guided(base: &str) -> Guided {
    engine(Some(base)).models.guided.unwrap()
}

fn engine(base: Option<&str>) -> Engine {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut recipe = Recipe::new("en".parse().unwrap(), "de".parse().unwrap());
    recipe.base = base.map(|base| BaseRequest::Named(format!("{}/../neural/tests/fixtures/{base}", root.display())));
    recipe.memories = vec![root.join("../../example/old.po")];
    Engine::build(&recipe, None, Precision::Int8, Console { quiet: true }).unwrap()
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
            let tokens = codec.target(&sentence, text.trim()).1;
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
fn drafts_keep_directives_edges_and_unwritable_characters() {
    let format = Format::from_po_flags(&["c-format".to_owned()]);
    let texts = texts("the vault |is full|file|%s|%d|%5.2f|%%|<b>|</b>| --all | |\n|\t|. |^|~|水|\"|￭", 120);
    let requests: Vec<_> = texts.iter().map(|text| Request { text, format, ..Request::default() }).collect();
    for (base, method) in [(Some("t5"), Method::Neural), (Some("t5"), Method::Guided), (None, Method::Phrase)] {
        let options = Options { method, beam: Some(2), ..Options::default() };
        for (text, found) in texts.iter().zip(engine(base).answer(&requests, options, &ProgressBar::hidden()).unwrap())
        {
            let draft = &found.alternatives[0].text;
            let edges = |text: &str| [text.len() - text.trim_start().len(), text.len() - text.trim_end().len()];
            assert!(same_directives(text, draft, format, false) && edges(text) == edges(draft), "{text:?} {draft:?}");
            for kept in ["<b>", "</b>", "--all", "^", "~", "水", "%"] {
                assert_eq!(draft.matches(kept).count(), text.matches(kept).count(), "{text:?} {draft:?}");
            }
        }
    }
}

#[test]
fn tags_go_around_what_their_words_became() {
    let codec = &guided("t5").model.codec;
    let sentence = codec.source("a b c %s", Format::default());
    let tokens = codec.target(&sentence, "%s c, b a").1;
    let width = sentence.pieces.len();
    let origin = |token: &Token| {
        let same = |position: usize| sentence.piece(*token) == sentence.pieces[position];
        let letter = |position| codec.render(&sentence, &[Token::Piece(sentence.pieces[position])]) != "%s";
        (0..width).map(|position| f32::from(same(position) && letter(position))).collect()
    };
    let origins: Vec<_> = tokens.iter().map(origin).collect();
    let before = |text| codec.source(text, Format::default()).input.len();
    let enclosure =
        |name, pieces| Enclosure { tags: [format!("<{name}>"), format!("</{name}>")], pieces, text: String::new() };
    let enclosures =
        [enclosure("i", 0..before("a b")), enclosure("b", 0..before("a")), enclosure("u", width - 2..width - 1)];
    assert_eq!(codec.render_enclosed(&sentence, (&tokens, &origins), &enclosures), "<u>%s</u> c, <i>b <b>a</b></i>");
}

#[test]
fn the_guided_decoder_is_a_scorer() {
    let Guided { model, tables, gate, .. } = guided("marian");
    let guide = Guide::new(&tables, &model.stems, &gate.as_ref().unwrap().0);
    let drafter = model.drafter(Some(&guide));
    let sentences = ["the vault %s is empty", "Show --all"].map(|text| model.codec.source(text, Format::default()));
    let greedily = |sentence| {
        let mut cursor: Box<dyn Cursor<_, _>> = drafter.cursor(3);
        let mut state = cursor.start(&[sentence])[0];
        let mut tokens = Vec::new();
        while tokens.len() < 12 && tokens.last() != Some(&drafter.end()) {
            cursor.predict(&[state]);
            tokens.push(cursor.best(state)[0].0);
            state = cursor.advance(state, tokens[tokens.len() - 1]);
        }
        (sentence, tokens)
    };
    let pieces = (0..model.codec.tokenizer.size(Side::Target) as u32).map(Piece);
    let slots = [true, false].map(|spaced| Token::Slot { index: 0, spaced });
    let characters = ('¡'..='ÿ').map(Piece::character).chain([model.codec.writing(model.codec.tokenizer.unknown())]);
    let vocabulary: Vec<_> = pieces.chain(characters).map(Token::Piece).chain(slots).collect();
    check_scorer(&drafter, &sentences.iter().map(greedily).collect::<Vec<_>>(), &vocabulary);
}
