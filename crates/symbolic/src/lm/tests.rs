//! Models against the textbook's formulas, worked out by brute force.

use lichen_core::conformance::check_scorer;
use lichen_core::{Vocabulary, Word};

use super::*;

fn text(lines: usize, seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut line = || {
        let words = (0..random.usize(1..9)).map(|_| format!("w{}", (500f32.powf(random.f32().powi(2))) as usize));
        words.collect::<Vec<_>>().join(" ")
    };
    (0..lines).map(|_| line()).collect()
}

fn settings(order: usize, smoothing: Smoothing) -> Settings {
    Settings { order, smoothing, prune: Vec::new(), quantize: None, memory: 1 << 26 }
}

fn file(text: &[String], settings: Settings) -> Vec<u8> {
    let mut trainer = Trainer::new(settings);
    let mut file = Vec::new();
    text.iter().for_each(|line| trainer.add(line).unwrap());
    trainer.finish(&mut file).unwrap();
    file
}

fn train(text: &[String], settings: Settings) -> NgramModel {
    NgramModel::new(file(text, settings)).unwrap()
}

fn ids(model: &NgramModel, line: &str) -> Vec<Word> {
    let words = &model.vocabulary;
    Vocabulary::split(line).map(|text| words.inner(text).unwrap_or(words.unknown)).chain([words.end]).collect()
}

fn scores(model: &NgramModel, lines: &[String]) -> Vec<f32> {
    let text: Vec<Word> = lines.iter().flat_map(|line| ids(model, line)).collect();
    model.score(&text).into_iter().map(|found| found.log_prob).collect()
}

/// Every n-gram of a text, with its count.
struct Textbook {
    counts: std::collections::BTreeMap<Vec<Word>, f64>,
    start: Word,
    order: usize,
    words: f64,
}

impl Textbook {
    fn new(model: &NgramModel, text: &[String], order: usize) -> Self {
        let start = model.vocabulary.start;
        let mut counts = std::collections::BTreeMap::new();
        for sentence in text.iter().map(|line| [vec![start], ids(model, line)].concat()) {
            for ngram in (1..=order).flat_map(|n| sentence.windows(n)).filter(|ngram| *ngram != [start]) {
                *counts.entry(ngram.to_vec()).or_default() += 1.0;
            }
        }
        Self { counts, start, order, words: model.vocabulary.texts().len() as f64 - 1.0 }
    }

    fn with_continuation_counts(mut self) -> Self {
        let ngrams: Vec<_> = self.counts.keys().cloned().collect();
        self.counts.retain(|ngram, _| ngram.len() == self.order || ngram[0] == self.start);
        for ngram in ngrams.iter().filter(|ngram| ngram.len() > 1) {
            *self.counts.entry(ngram[1..].to_vec()).or_default() += 1.0;
        }
        self
    }

    fn probability(&self, smoothing: Smoothing, context: &[Word], word: Word) -> f64 {
        let peers = || self.counts.iter().filter(|entry| entry.0.len() == context.len() + 1);
        let after: Vec<f64> = peers().filter(|entry| entry.0.starts_with(context)).map(|entry| *entry.1).collect();
        let count = *self.counts.get(&[context, &[word]].concat()).unwrap_or(&0.0);
        let total = after.iter().sum::<f64>();
        let lower = context.get(1..).map_or(1.0 / self.words, |shorter| self.probability(smoothing, shorter, word));
        match smoothing {
            Smoothing::AddK(k) => (count + k) / (total + k * self.words),
            Smoothing::None => count / total.max(1.0),
            _ if after.is_empty() => lower,
            Smoothing::WittenBell => (count + after.len() as f64 * lower) / (total + after.len() as f64),
            Smoothing::KneserNey => {
                let n = [0, 1, 2, 3, 4].map(|k| peers().filter(|entry| *entry.1 == f64::from(k)).count() as f64);
                let discount = |count: f64| match count.min(3.0) as usize {
                    0 => 0.0,
                    k => k as f64 - (k + 1) as f64 * n[1] / (n[1] + 2.0 * n[2]) * n[k + 1] / n[k],
                };
                assert!([1.0, 2.0, 3.0].iter().all(|&count| discount(count) > 0.0), "the text is too small");
                (count - discount(count) + after.iter().map(|&count| discount(count)).sum::<f64>() * lower) / total
            }
        }
    }
}

#[test]
fn each_smoothing_gives_the_textbooks_probabilities() {
    let train_text = text(200, 1);
    let test = text(8, 2);
    let others = (1..=HIGHEST_ORDER)
        .flat_map(|order| [Smoothing::WittenBell, Smoothing::AddK(0.3), Smoothing::None].map(|way| (order, way)));
    for (order, smoothing) in others.chain((1..=3).map(|order| (order, Smoothing::KneserNey))) {
        let model = train(&train_text, settings(order, smoothing));
        let mut book = Textbook::new(&model, &train_text, order);
        if smoothing == Smoothing::KneserNey {
            book = book.with_continuation_counts();
        }
        let lines = [&test[..], &train_text[..3]].concat();
        let mut found = scores(&model, &lines).into_iter();
        for sentence in lines.iter().map(|line| [vec![book.start], ids(&model, line)].concat()) {
            for (at, &word) in sentence.iter().enumerate().skip(1) {
                let expected = book.probability(smoothing, &sentence[at.saturating_sub(order - 1)..at], word).ln();
                let found = f64::from(found.next().unwrap());
                assert!(
                    found == expected || (found - expected).abs() < 1e-4,
                    "{order} {smoothing:?}: {found} is not {expected}"
                );
            }
        }
    }
}

#[test]
fn every_model_is_a_scorer_even_pruned_or_from_tiny_text() {
    let texts = [text(200, 3), vec!["a".to_owned()], vec!["a a <s> <unk> a".to_owned(); 50]];
    for (text, order) in texts.iter().flat_map(|text| [1, 2, 4, 7].map(|order| (text, order))) {
        for smoothing in [Smoothing::KneserNey, Smoothing::WittenBell, Smoothing::AddK(1.0)] {
            for prune in [vec![], vec![0, 1, 2]] {
                let model = train(text, Settings { prune, ..settings(order, smoothing) });
                let cases = [&text[0], "w1 new w2 a a"].map(|line| (&[][..], ids(&model, line)));
                check_scorer(&model, &cases, &(0..model.vocabulary.texts().len() as u32).map(Word).collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn spilling_changes_nothing_and_pruning_drops_just_the_rare() {
    let text = text(3000, 4);
    let usual = settings(4, Smoothing::KneserNey);
    assert!(file(&text, Settings { memory: 1000, ..usual.clone() }) == file(&text, usual.clone()));
    let pruned = train(&text, Settings { prune: vec![0, 0, 1], ..usual });
    let counts = Textbook::new(&pruned, &text, 4).counts;
    let often = |order, least| counts.iter().filter(|entry| entry.0.len() == order && *entry.1 >= least).count();
    assert_eq!(pruned.sizes()[1..], [often(2, 1.0), often(3, 2.0), often(4, 2.0)]);
}

#[test]
fn an_ngram_list_and_quantising_keep_the_scores() {
    let train_text = text(2000, 5);
    let test = text(300, 6);
    let usual = settings(5, Smoothing::KneserNey);
    let model = train(&train_text, usual);
    let mut list = NgramList::default();
    for order in 1..=5 {
        let add = |ngram: &[Word], log_prob, backoff| {
            let texts: Vec<&str> = ngram.iter().map(|word| &*model.vocabulary.texts()[word.index()]).collect();
            list.add(&texts, log_prob, backoff).map_err(std::io::Error::other)
        };
        model.list_ngrams(order, add).unwrap();
    }
    list.complete().unwrap();
    for (bits, tolerance) in [(None, 0.0), (Some(8), 0.06)] {
        let mut file = Vec::new();
        assert_eq!(list.write(bits, &mut file).unwrap(), model.sizes());
        let found = scores(&NgramModel::new(file).unwrap(), &test);
        let expected = scores(&model, &test);
        let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(worst <= tolerance, "{worst}");
    }
}

#[test]
fn any_damage_is_noticed() {
    let file = file(&text(5, 7), settings(3, Smoothing::KneserNey));
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 4;
        assert!(NgramModel::new(flipped).is_err() && NgramModel::new(file[..at].to_vec()).is_err());
    }
}

#[test]
fn damage_under_a_right_checksum_is_refused_or_harmless() {
    let file = file(&text(5, 7), settings(3, Smoothing::KneserNey));
    let mut refused = 0;
    for bit in 0..8 * (file.len() - 4) {
        let mut body = file[..file.len() - 4].to_vec();
        body[bit / 8] ^= 1 << (bit % 8);
        body.extend(crc32fast::hash(&body).to_le_bytes());
        let Ok(model) = NgramModel::new(body) else {
            refused += 1;
            continue;
        };
        let words = model.vocabulary.texts().len();
        assert_eq!(model.score(&Vec::from_iter((0..words as u32).map(Word))).len(), words);
        for order in 1..=model.order() {
            let visit = |ngram: &[Word], _, _| {
                assert!(ngram.iter().all(|word| word.index() < words));
                Ok(())
            };
            model.list_ngrams(order, visit).unwrap();
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_model_whose_word_has_a_line_break_still_opens() {
    let lines = [text(20, 1), vec!["the\nend".to_owned()]].concat();
    let model = train(&lines, settings(3, Smoothing::KneserNey));
    assert!(scores(&model, &lines).iter().all(|score| score.is_finite()));
}
