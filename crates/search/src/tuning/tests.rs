use lichen_core::metrics::Tokenize;

use super::*;

/// Feature 0 counts a candidate's wrong words, roughly. The others are noise.
fn lists(metric: Metric, random: &mut fastrand::Rng) -> Vec<Candidates> {
    let mut list = |_| {
        let mut list = Candidates::default();
        for _ in 0..12 {
            let words: Vec<_> =
                "a b c d e f g h".split(' ').map(|word| if random.u8(..4) == 0 { "x" } else { word }).collect();
            let wrong = words.iter().filter(|&&word| word == "x").count() as f32;
            let features = [wrong + random.f32(), 4.0 * random.f32(), 4.0 * random.f32()];
            list.push(&features, metric.statistics(&words.join(" "), &["a b c d e f g h"]));
        }
        list
    };
    (0..60).map(&mut list).collect()
}

#[test]
fn a_line_search_is_as_good_as_a_fine_grid() {
    let metric = Metric::Bleu(Tokenize::None);
    let mut random = fastrand::Rng::with_seed(1);
    let lists = lists(metric, &mut random);
    let weights = [0.3, 1.0, -0.5];
    let direction = [-0.2, -1.0, 0.4];
    let at = |step: f32| metric.value(&one_best(&lists, &[0, 1, 2].map(|one| weights[one] + step * direction[one])));
    let (value, step) = mert::line_search(&lists, metric, &weights, &direction);
    assert_eq!(at(step), value);
    assert!((-500..500).all(|step| at(step as f32 / 100.0) <= value));
}

#[test]
fn each_tuner_finds_the_telling_feature_for_each_metric() {
    for metric in [Metric::Bleu(Tokenize::None), Metric::Chrf] {
        for tuner in [Tuner::Mira, Tuner::Mert] {
            let mut random = fastrand::Rng::with_seed(2);
            let dev = lists(metric, &mut random);
            let test = lists(metric, &mut random);
            let tuned = || tuner.tune(&dev, metric, &[0.2, 0.2, -0.2], &mut fastrand::Rng::with_seed(3));
            let value = |weights: &[f32]| metric.value(&one_best(&test, weights));
            let blind = value(&[0.0, 1.0, -1.0]);
            let ideal = value(&[-1.0, 0.0, 0.0]);
            assert!(value(&tuned()) > blind + 0.8 * (ideal - blind), "{tuner:?} {metric:?} {:?}", tuned());
            assert_eq!(tuned(), tuned());
        }
    }
}
