use lichen_core::Piece;
use lichen_core::conformance::check_prior;

use crate::sharding::Sharding;
use crate::{Pair, Query, Stems, Tables};

const END: Piece = Piece(0);
const WORDS: &str = "open close the a file window red öffnen schließen die eine Datei Fenster rote zebra";

/// Workers in this process, which leave their answers in a folder.
pub(crate) fn workers_in(folder: &std::path::Path) -> Sharding {
    let place = folder.to_owned();
    let workers = move |shards: &mut dyn Iterator<Item = Vec<u8>>| {
        let answered = |(number, shard): (usize, Vec<u8>)| {
            let path = place.join(number.to_string());
            std::fs::write(&path, crate::worker::answer(&shard, |()| Ok(()))?).unwrap();
            Ok(path)
        };
        shards.enumerate().map(answered).collect()
    };
    Sharding { shards: 1, workers: std::sync::Arc::new(workers) }
}

fn pieces(text: &str) -> Vec<Piece> {
    let piece = |word| Piece(1 + WORDS.split(' ').position(|known| known == word).unwrap() as u32);
    text.split(' ').map(piece).chain([END]).collect()
}

/// The first `older` of its pairs are a layer of their own.
fn memory(size: usize, older: usize) -> (Stems, Tables) {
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
    let count = |pairs: &[Pair], older| {
        Tables::count(Pair::sides(pairs), &stems, END, crate::Underlay { older, background: None })
    };
    let tables = count(&pairs[older..size], (older > 0).then(|| count(&pairs[..older], None).into()));
    (stems, tables)
}

#[test]
fn every_prior_conforms_on_any_memory() {
    let cases = [(8, "open the red file"), (8, "zebra"), (1, "open the file"), (0, "open the file")];
    for ((size, source), layers) in cases.into_iter().flat_map(|case| [(case, 1), (case, 2)]) {
        let (stems, mut tables) = memory(size, size - size / layers);
        tables.background = Some(memory(8, 0).1.into());
        let source = pieces(source);
        let copy: Vec<_> = source.iter().copied().zip(0..).collect();
        for mut prior in tables.evidence(&stems, Query { pieces: &source, copy: &copy, related: &[] }).priors {
            check_prior(&mut *prior, source.len(), &pieces("die rote zebra Datei Datei öffnen"));
        }
    }
}

#[test]
fn the_lexicon_finds_words_that_change_places() {
    let (stems, tables) = memory(8, 0);
    for (source, target) in
        [("open", "öffnen"), ("close", "schließen"), ("file", "Datei"), ("red", "rote"), ("a", "eine")]
    {
        let best = tables.lexicon.translations(stems.source(pieces(source)[0]).0)[0];
        assert_eq!(best.target, stems.target(pieces(target)[0]).0, "{source}");
    }
}

#[test]
fn the_closest_match_comes_first_and_strangers_are_unfamiliar() {
    let (stems, tables) = memory(8, 0);
    let stemmed: Vec<_> = pieces("close the red file").into_iter().map(|piece| stems.source(piece).0).collect();
    let matches = tables.fuzzy.find(&stemmed).matches;
    // Three words in common, of four and three, and then of four and four.
    assert_eq!(matches[..2], [(1, 6.0 / 7.0), (3, 6.0 / 8.0)]);
    let familiarity =
        |text| tables.evidence(&stems, Query { pieces: &pieces(text), copy: &[], related: &[] }).familiarity;
    assert!(familiarity("open the file") >= 1.0 && familiarity("zebra zebra zebra zebra zebra zebra") == 0.25);
}

#[test]
fn two_layers_count_as_one_memory() {
    let (stems, whole) = memory(8, 0);
    let (_, layered) = memory(8, 5);
    let stemmed = |text| Vec::from_iter(pieces(text).into_iter().map(|piece| stems.source(piece).0));
    for text in ["close the red file", "a window", "zebra"] {
        let [a, b] = [&whole, &layered].map(|tables| tables.fuzzy.find(&stemmed(text)));
        assert_eq!((a.matches, a.known, a.familiarity), (b.matches, b.known, b.familiarity));
    }
    // The older pairs are not aligned again, so they must be enough to place these words.
    for stem in stemmed("open file red window") {
        let [a, b] = [&whole, &layered]
            .map(|tables| (tables.lexicon.occurrences(stem), tables.lexicon.translations(stem)[0].target));
        assert_eq!(a, b);
    }
    assert!((0..8).all(|pair| whole.target(pair).0 == layered.target(pair).0));
}

/// Sentences of the first seven words, each translated word for word into one of the next seven, and backwards.
fn reversed_pairs(count: usize) -> Vec<Pair> {
    let mut random = fastrand::Rng::with_seed(5);
    let mut pair = |_| {
        let mut words = Vec::from_iter(1..8);
        random.shuffle(&mut words);
        words.truncate(random.usize(2..5));
        let target = words.iter().rev().map(|word| Piece(word + 7)).chain([END]).collect();
        Pair { source: words.into_iter().map(Piece).chain([END]).collect(), target }
    };
    (0..count).map(&mut pair).collect()
}

/// Checks tables against counts that are taken from their pairs by brute force.
fn check_counts(tables: &Tables, pairs: &[Pair], stems: &Stems) {
    let sources =
        Vec::from_iter(pairs.iter().map(|pair| Vec::from_iter(pair.source.iter().map(|&one| stems.source(one).0))));
    let targets =
        Vec::from_iter(pairs.iter().map(|pair| Vec::from_iter(pair.target.iter().map(|&one| stems.target(one).0))));
    assert_eq!(tables.fuzzy.len(), pairs.len());
    for (number, (source, target)) in sources.iter().zip(&targets).enumerate().step_by(7) {
        assert_eq!((tables.fuzzy.source(number), tables.target(number).0), (&source[..], &pairs[number].target[..]));
        for gram in (1..=3).flat_map(|len| source.windows(len)) {
            let having = (0..).zip(&sources).filter(|one| one.1.windows(gram.len()).any(|other| other == gram));
            assert_eq!(
                tables.fuzzy.pairs_with(crate::stems::hash(gram)).all(),
                Vec::from_iter(having.map(|one| one.0))
            );
        }
        let count = targets.iter().flat_map(|other| other.windows(2)).filter(|&two| two == &target[..2]).count() as u32;
        let (total, linked) = tables.inverse_phrases.of(&target[..1], target[1], 2);
        assert_eq!((total, linked.iter().map(|source| source.1).sum()), (count, count));
        let count = sources.iter().flatten().filter(|&&stem| stem == source[0]).count() as u32;
        assert_eq!(tables.lexicon.occurrences(source[0]), [count, 0]);
        let best = tables.lexicon.translations(source[0])[0];
        assert!(best.target == target[target.len() - 2] && best.forward > 0.9);
    }
    let lm = tables.target_lms().next().unwrap();
    assert_eq!(lm.contexts(&[])[1].count as usize, pairs.len());
}

#[test]
fn segments_merge_into_the_counts_of_all_their_pairs_wherever_they_are_counted() {
    let (stems, pairs) = (memory(0, 0).0, reversed_pairs(900));
    let count = |pairs| Tables::count(Pair::sides(pairs), &stems, END, Default::default());
    let whole = count(&pairs[..]);
    check_counts(&whole, &pairs, &stems);
    check_counts(&count(&pairs[..850]).extended(&Pair::sides(&pairs[850..]), &stems, END), &pairs, &stems);
    check_counts(&count(&pairs[..]).extended(&Default::default(), &stems, END), &pairs, &stems);

    let folder = tempfile::tempdir().unwrap();
    let sharding = workers_in(folder.path());
    let sharded = Tables::count_sharded(Pair::sides(&pairs), &stems, END, None, &sharding).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
    let bytes = |tables| Vec::from_iter(lichen_mapped::write(tables).iter().flat_map(|part| part.all().to_vec()));
    assert!(bytes(&sharded) == bytes(&whole));
}

#[test]
fn beside_a_background_each_word_is_marked_as_known_to_the_memory_or_not() {
    let (stems, mut tables) = memory(1, 0);
    tables.background = Some(memory(8, 0).1.into());
    let coverage = tables
        .evidence(&stems, Query { pieces: &pieces("close the file"), copy: &[], related: &[] })
        .background
        .unwrap();
    assert_eq!(coverage.is_known, [Some(false), Some(true), Some(true), None]);
}

#[test]
fn a_first_word_that_is_new_is_expected_where_the_others_go() {
    let (stems, tables) = memory(8, 5);
    let (source, shapes): (Vec<_>, Vec<_>) =
        pieces("zebra the file").into_iter().map(|piece| stems.source(piece)).unzip();
    let placements = crate::reordering::Reordering::placements(&tables.reorderings(), &source, &shapes);
    assert!(placements[0].shift > 0.3 && placements[2].shift < 0.0);
}
