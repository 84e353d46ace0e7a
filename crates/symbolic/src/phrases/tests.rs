use std::ops::Range;

use lichen_core::{Orientation, Pattern, Rule, Word};

use super::SuffixArrayTable;
use super::extraction::PairAlignment;
use super::gapped::{GappedRule, MOST_GAPS};
use super::suffixes::{DEPTH, SuffixArray};
use lichen_mapped::Lists;

#[test]
fn the_suffix_array_finds_what_a_scan_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let texts: Vec<Vec<Word>> =
        (0..300).map(|_| (0..random.usize(1..16)).map(|_| Word(random.u32(..2))).collect()).collect();
    let index = |texts: &[Vec<Word>], older| {
        let mut sentences = Lists::default();
        texts.iter().for_each(|text| sentences.push(text.iter().copied()));
        SuffixArray::new(sentences, older)
    };
    let both = [index(&texts, None), index(&texts[200..], Some(index(&texts[..200], None).into()))];
    for indexed in both.iter().cycle().take(600) {
        let phrase: Vec<_> = (0..random.usize(1..=DEPTH)).map(|_| Word(random.u32(..2))).collect();
        let scanned =
            texts.iter().flat_map(|text| text.windows(phrase.len())).filter(|&window| window == phrase).count();
        let found = indexed.find(&phrase);
        assert!(
            found.len() == scanned && found.iter().all(|occurrence| indexed.words(occurrence, phrase.len()) == phrase)
        );
    }
}

#[test]
fn the_phrases_are_those_that_no_link_leaves() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let links: Vec<[u8; 2]> = (0..random.usize(..7)).map(|_| [random.u8(..5), random.u8(..6)]).collect();
        let start = random.usize(..5);
        let span = start..random.usize(start + 1..=5);
        let linked = PairAlignment::new(&links, [5, 6]);
        let is_pair = |targets: &Range<usize>| {
            let sides = |link: &[u8; 2]| [span.contains(&link[0].into()), targets.contains(&link[1].into())];
            let inside: Vec<usize> = links.iter().filter(|link| sides(link)[1]).map(|link| link[1].into()).collect();
            links.iter().all(|link| sides(link)[0] == sides(link)[1])
                && inside.iter().any(|&at| at <= targets.start + 2)
                && inside.iter().any(|&at| at + 3 >= targets.end)
        };
        let expected: Vec<_> =
            (0..6).flat_map(|start| (start + 1..=6).map(move |end| start..end)).filter(is_pair).collect();
        let found: Vec<_> = linked.tight(&span).into_iter().flat_map(|tight| linked.loosened(tight)).collect();
        assert_eq!(found, expected, "{links:?} {span:?}");
    }
}

#[test]
fn orientations_are_those_of_a_worked_example() {
    // The source is "a b c d", and it is written as "c d b a".
    let linked = PairAlignment::new(&[[0, 3], [1, 2], [2, 0], [3, 1]], [4, 4]);
    assert_eq!(linked.orientations(&(2..3), &(0..1)), [Orientation::Right, Orientation::Monotone]);
    assert_eq!(linked.orientations(&(1..2), &(2..3)), [Orientation::Left, Orientation::Swap]);
    assert_eq!(linked.orientations(&(3..4), &(1..2)), [Orientation::Monotone, Orientation::Left]);
}

#[test]
fn the_features_are_those_of_a_worked_example() {
    // Word 1 is translated as 5 twice and as 6 once. Word 2 is translated as 5 once.
    type Pair<'a> = ([&'a [u32]; 2], &'a [[u32; 2]]);
    let pairs: [Pair; 3] =
        [([&[1], &[5]], &[[0, 0]]), ([&[1, 2], &[5, 5]], &[[0, 0], [1, 1]]), ([&[3, 1], &[6, 7]], &[[0, 1], [1, 0]])];
    // Counts add up across layers.
    let older = SuffixArrayTable::new(pairs[..1].iter().copied(), None);
    let suffix_array = SuffixArrayTable::new(pairs[1..].iter().copied(), Some(older.into()));
    let options = suffix_array.options(&[Word(1)]);
    assert_eq!(options.iter().map(|option| option.words[0].0).collect::<Vec<_>>(), [5, 6]);
    for (option, expected) in
        options.iter().zip([[1.5 / 3.0, 2.0 / 3.0, 1.5 / 3.0, 2.0 / 3.0], [0.5, 1.0, 0.5 / 3.0, 1.0 / 3.0]])
    {
        assert!(
            option.features.iter().zip(expected).all(|(found, wanted)| (found.exp() - wanted).abs() < 1e-5),
            "{option:?}"
        );
    }
    // Beside word 3, the pair that has both speaks for the rarer translation.
    let fuzzy: Vec<_> =
        suffix_array.options(&[Word(3), Word(1)]).into_iter().filter(|option| option.span == (1..2)).collect();
    assert!(fuzzy[1].features[7] > fuzzy[0].features[7] && fuzzy[1].features[8] == 1.0);
}

#[test]
fn a_rule_is_the_smallest_phrase_pair_around_its_words_less_smaller_ones() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut rules = 0;
    for _ in 0..20_000 {
        let links: Vec<[u8; 2]> = (0..random.usize(2..8)).map(|_| [random.u8(..6), random.u8(..7)]).collect();
        let first = random.usize(..6);
        let second = random.usize(..8);
        let chunks = Vec::from_iter(
            [first, second].into_iter().filter(|&at| at == first || (first + 2..6).contains(&at)).map(|at| at..at + 1),
        );
        let chunks = if first == second { &chunks[..1] } else { &chunks[..] };
        // The targets of a source span, if no link leaves the two.
        let targets = |span: &Range<usize>| {
            let own = links.iter().filter(|link| span.contains(&link[0].into())).map(|link| usize::from(link[1]));
            let targets = own.clone().min()?..own.max()? + 1;
            links
                .iter()
                .all(|link| span.contains(&link[0].into()) == targets.contains(&link[1].into()))
                .then_some(targets)
        };
        let expected = || {
            let spans = (0..=first).flat_map(|start| (chunks[chunks.len() - 1].end..=6).map(move |end| start..end));
            let whole = spans.filter(|span| targets(span).is_some()).min_by_key(Range::len)?;
            let edges = [
                vec![whole.start],
                chunks.iter().flat_map(|chunk| [chunk.start, chunk.end]).collect(),
                vec![whole.end],
            ]
            .concat();
            let gaps = edges.chunks(2).enumerate().filter(|gap| gap.1[0] < gap.1[1]);
            let mut gaps: Vec<_> =
                gaps.map(|(at, two)| Some((at, targets(&(two[0]..two[1]))?))).collect::<Option<_>>()?;
            gaps.sort_by_key(|gap| gap.1.start);
            let words: Vec<_> = targets(&whole)?.filter(|at| gaps.iter().all(|gap| !gap.1.contains(at))).collect();
            let is_linked = links.iter().any(|link| words.contains(&link[1].into()));
            (is_linked && (1..=MOST_GAPS).contains(&gaps.len()))
                .then(|| (gaps.iter().map(|gap| gap.0).collect::<Vec<_>>(), words))
        };
        let found = GappedRule::new(&PairAlignment::new(&links, [6, 7]), chunks);
        rules += usize::from(found.is_some());
        assert_eq!(
            found.map(|rule| (rule.gaps.to_vec(), rule.pieces.into_iter().flatten().collect())),
            expected(),
            "{links:?} {chunks:?}"
        );
    }
    assert!(rules > 200);
}

#[test]
fn a_rule_is_placed_around_a_gap_of_another_width() {
    // "1 x 2" is written as "5 x 6" twice, and once it has no rule, since x has no link.
    type Pair<'a> = ([&'a [u32]; 2], &'a [[u32; 2]]);
    let straight: Pair = ([&[1, 3, 2], &[5, 7, 6]], &[[0, 0], [1, 1], [2, 2]]);
    let pairs = [straight, straight, ([&[1, 4, 2], &[5, 6]], &[[0, 0], [2, 1]])];
    let sentence = [8, 1, 9, 9, 2].map(Word);
    let suffix_array = SuffixArrayTable::new(pairs.into_iter(), None);
    let [Rule { pattern, pieces }] = &suffix_array.options_and_rules(&sentence, &[true; 5]).1[..] else { panic!() };
    assert_eq!(*pattern, Pattern { chunks: vec![1..2, 4..5], gaps: vec![1] });
    let found: Vec<_> = pieces.iter().map(|piece| (piece.span.clone(), &piece.words[..], &piece.links[..])).collect();
    assert_eq!(found, [(1..2, &[Word(5)][..], &[[0, 0]][..]), (4..5, &[Word(6)], &[[0, 0]])]);
    assert!(
        [0, 2]
            .iter()
            .zip([1.5 / 2.0, 1.5 / 3.0])
            .all(|(&at, wanted)| (pieces[0].features[at].exp() - wanted).abs() < 1e-5)
    );
    assert!(suffix_array.options_and_rules(&sentence, &[true, true, true, true, false]).1.is_empty());
}

#[test]
fn a_table_from_segments_is_the_table_of_the_whole() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut pair = |number: u32| {
        // Later pairs have words that earlier segments lack, and many suffixes agree to their ends.
        let words = if number.is_multiple_of(3) { 2 } else { 3 + number / 20 };
        let sides = [0, 1].map(|_| Vec::from_iter((0..random.usize(1..14)).map(|_| random.u32(..words))));
        let links = Vec::from_iter((0..sides[0].len().min(sides[1].len()) as u32).filter(|_| random.bool()));
        (sides, Vec::from_iter(links.into_iter().map(|at| [at, at])))
    };
    let corpus = Vec::from_iter((0..500).map(&mut pair));
    let pairs = || corpus.iter().map(|([source, target], links)| ([&source[..], &target[..]], &links[..]));
    let whole = SuffixArrayTable::new(pairs(), None);

    let folder = tempfile::tempdir().unwrap();
    let sharding = crate::tests::workers_in(folder.path());
    for sharding in [None, Some(&sharding)] {
        let merged = SuffixArrayTable::in_segments(pairs(), sharding).unwrap();
        assert!(merged.pairs().eq(whole.pairs()));
        for (sides, _) in corpus.iter().step_by(7) {
            let sentence = bytemuck::cast_slice(&sides[0]);
            assert_eq!(format!("{:?}", merged.options(sentence)), format!("{:?}", whole.options(sentence)));
        }
    }
    assert!(std::fs::read_dir(folder.path()).unwrap().count() > 2);
}
