use lichen_core::Piece;
use lichen_core::conformance::check_prior;

use crate::{Pair, Query, Stems, Tables};

const END: Piece = Piece(0);
const WORDS: &str = "open close the a file window red öffnen schließen die eine Datei Fenster rote zebra";

fn pieces(text: &str) -> Vec<Piece> {
    let piece = |word| Piece(1 + WORDS.split(' ').position(|known| known == word).unwrap() as u32);
    text.split(' ').map(piece).chain([END]).collect()
}

fn memory(size: usize) -> (Stems, Tables) {
    let words: Vec<String> = WORDS.split(' ').map(|word| format!("▁{word}")).collect();
    let texts = || std::iter::once(None).chain(words.iter().map(|word| Some(&word[..])));
    let stems = Stems::new(texts(), texts());
    let pairs = [
        ("open the file", "die Datei öffnen"),
        ("close the file", "die Datei schließen"),
        ("open a window", "eine Fenster öffnen"),
        ("close the red window", "die rote Fenster schließen"),
        ("a red file", "eine rote Datei"),
        ("the window", "die Fenster"),
        ("open", "öffnen"),
        ("close a file", "eine Datei schließen"),
    ];
    let pairs = pairs.map(|(source, target)| Pair { source: pieces(source), target: pieces(target) });
    let tables = Tables::count(&pairs.iter().take(size).collect::<Vec<_>>(), &stems, END);
    (stems, tables)
}

#[test]
fn every_prior_conforms_on_any_memory() {
    for (size, source) in [(8, "open the red file"), (8, "zebra"), (1, "open the file"), (0, "open the file")] {
        let ((stems, tables), source) = (memory(size), pieces(source));
        let copy: Vec<_> = source.iter().copied().zip(0..).collect();
        for mut prior in tables.evidence(&stems, Query { pieces: &source, copy: &copy }).priors {
            check_prior(&mut *prior, source.len(), &pieces("die rote zebra Datei Datei öffnen"));
        }
    }
}

#[test]
fn the_lexicon_finds_words_that_change_places() {
    let (stems, tables) = memory(8);
    for (source, target) in
        [("open", "öffnen"), ("close", "schließen"), ("file", "Datei"), ("red", "rote"), ("a", "eine")]
    {
        let best = tables.lexicon.translations(stems.source(pieces(source)[0]).0)[0];
        assert_eq!(best.target, stems.target(pieces(target)[0]).0, "{source}");
    }
}

#[test]
fn the_closest_match_comes_first_and_strangers_are_unfamiliar() {
    let (stems, tables) = memory(8);
    let stemmed: Vec<_> = pieces("close the red file").into_iter().map(|piece| stems.source(piece).0).collect();
    let matches = tables.fuzzy.find(&stemmed).matches;
    // Three words in common, of four and three, and then of four and four.
    assert_eq!(matches[..2], [(1, 6.0 / 7.0), (3, 6.0 / 8.0)]);
    let familiarity = |text| tables.evidence(&stems, Query { pieces: &pieces(text), copy: &[] }).familiarity;
    assert!(familiarity("open the file") >= 1.0 && familiarity("zebra zebra zebra zebra zebra zebra") == 0.25);
}
