use super::*;

/// A made-up language pair, with each pair's true links: words translate one for one, neighbours may swap, and the
/// target has a particle that translates nothing.
fn made_up(pairs: usize, seed: u64) -> (Corpus, Vec<Links>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut corpus = Corpus::default();
    let mut truth = Vec::new();
    for _ in 0..pairs {
        let mut words = random.choose_multiple(0..80, 3 + truth.len() % 7);
        random.shuffle(&mut words);
        let mut order: Vec<_> = (0..words.len()).map(Some).collect();
        order.chunks_exact_mut(2).filter(|_| random.u8(..5) == 0).for_each(<[_]>::reverse);
        order.insert(random.usize(..order.len()), None);
        let source: String = words.iter().map(|word| format!("s{word} ")).collect();
        let target: String = order.iter().map(|at| at.map_or("ne ".into(), |at| format!("t{} ", words[at]))).collect();
        corpus.push([&source, &target]);
        let mut links: Links = (0..).zip(order).filter_map(|(j, i)| Some([i? as u32, j])).collect();
        links.sort_unstable();
        truth.push(links);
    }
    (corpus, truth)
}

#[test]
fn every_model_finds_the_true_links_of_new_pairs() {
    let (corpus, _) = made_up(600, 1);
    let (new, truth) = made_up(50, 2);
    for kind in [Kind::Joint, Kind::Ibm1, Kind::Ibm2, Kind::Hmm, Kind::Fertility] {
        let aligner = WordAligner::train(&corpus, kind, None, 0, |_, _| ());
        let right = aligner.align(&new, Symmetrization::Posterior).zip(&truth).filter(|pair| pair.0 == *pair.1).count();
        assert!(right >= 45, "{kind:?}: {right}");
    }
}

#[test]
fn spelling_draws_a_link_off_the_diagonal_in_a_single_pair() {
    let mut corpus = Corpus::default();
    corpus.push(["the general assembly met in Toronto", "la assemblée générale siégeait à Toronto"]);
    corpus.push(["", "alone"]);
    let aligner = WordAligner::train(&corpus, Kind::Joint, None, 0, |_, _| ());
    let links: Vec<_> = aligner.align(&corpus, Symmetrization::Posterior).collect();
    assert!(links[0].contains(&[2, 1]) && !links[0].contains(&[1, 1]) && links[1].is_empty(), "{links:?}");
}

#[test]
fn the_heuristics_give_a_worked_example() {
    // Both have 0-0. 1-1 is at its corner, and 1-2 beside that. 4-4 stands apart, as does 3-0, whose target is taken.
    let directions = [vec![[0, 0], [1, 1], [1, 2], [4, 4]], vec![[0, 0], [3, 0]]];
    let found = |direction: Symmetrization| direction.combine([5, 5], directions.clone());
    assert_eq!(found(Symmetrization::Intersection), [[0, 0]]);
    assert_eq!(found(Symmetrization::GrowDiag), [[0, 0], [1, 1], [1, 2]]);
    assert_eq!(found(Symmetrization::GrowDiagFinalAnd), [[0, 0], [1, 1], [1, 2], [4, 4]]);
    assert_eq!(found(Symmetrization::GrowDiagFinal), [[0, 0], [1, 1], [1, 2], [3, 0], [4, 4]]);
    assert_eq!(found(Symmetrization::Union), found(Symmetrization::GrowDiagFinal));
}
