//! A comparison as one page of HTML, with no script and nothing to fetch.

use lichen_decoding::{Method, Options};
use lichen_formats::svg;
use lichen_formats::svg::escaped;
use lichen_quality::sentence_chrf;
use lichen_smt::draw_derivation;

use super::{Comparison, HEADINGS, Row, percent};
use crate::engine::Engine;

/// The number of sentences that are shown in every method's translation.
const DIFFERING: usize = 12;
/// The sentence that is drawn is the nearest to this length, in bytes.
const DRAWN_LENGTH: usize = 50;

impl Comparison {
    /// The comparison as a page of HTML. Any `engine` that was compared first draws the pictures.
    pub fn report(&self, engine: Option<&Engine>) -> String {
        let languages = engine
            .map_or(String::new(), |engine| format!("{} to {}: ", engine.languages().from, engine.languages().to));
        let title = escaped(&format!("{languages}{} systems on {} sentences", self.methods.len(), self.sentences));
        let warning = match self.in_memory {
            0 => String::new(),
            count => format!(
                "<p class=\"warning\">{count} of the test sentences are in the training data, which flatters the scores.</p>"
            ),
        };
        let scores = table(&HEADINGS.map(String::from), self.methods.iter().map(|one| self.cells(one).into()));
        let points = self
            .methods
            .iter()
            .filter_map(|one| Some((one.name.clone(), [1000.0 * one.seconds? / self.sentences as f64, one.bleu])));
        let of_engines = |engine| {
            let plot = svg::scatter(&points.collect::<Vec<_>>(), "milliseconds a sentence", "BLEU");
            format!(
                "<h2>Quality against time</h2>\n<div class=\"wide\">{plot}</div>\n\
                 <h2>Words found, by how often they were seen in training</h2>\n{}\n<h2>Where the words come from</h2>\n{}",
                self.words(),
                self.pictures(engine)
            )
        };
        format!(
            include_str!("report.html"),
            title = title,
            warning = warning,
            scores = scores,
            signatures = escaped(&self.signatures.join("  ")),
            of_engines = engine.map(of_engines).unwrap_or_default(),
            differences = self.differences(),
        )
    }

    /// A table of each method's recall of words, by their frequency in the training data.
    fn words(&self) -> String {
        let bands = &self.methods[0].words;
        let heading = |at: usize| match (bands[at].seen, bands.get(at + 1).map(|next| next.seen - 1)) {
            (least, Some(most)) if least == most => least.to_string(),
            (least, Some(most)) => format!("{least} to {most}"),
            (least, None) => format!("{least} or more"),
        };
        let headings: Vec<_> = std::iter::once("times seen".into()).chain((0..bands.len()).map(heading)).collect();
        let counts = std::iter::once("words in the references".into())
            .chain(bands.iter().map(|band| band.words.to_string()))
            .collect();
        let row = |one: &Row| {
            std::iter::once(one.name.clone())
                .chain(one.words.iter().map(|band| percent(band.found, band.words)))
                .collect()
        };
        table(&headings, self.methods.iter().map(row).chain([counts]))
    }

    /// The attention, the word links and the derivation of one sentence, as far as the engine has them.
    fn pictures(&self, engine: &Engine) -> String {
        let fit = (0..self.sentences).filter(|&at| (1..=4 * DRAWN_LENGTH).contains(&self.pairs[at].0.trim().len()));
        let Some(at) = fit.min_by_key(|&at| self.pairs[at].0.len().abs_diff(DRAWN_LENGTH)) else {
            return String::new();
        };
        let source = self.pairs[at].0.trim();
        let best = self.methods.iter().find(|one| one.name == self.best).expect("a system");
        let attention = engine.models.network().and_then(|model| Some(model.force(source, &best.texts[at])?.draw()));
        let links = engine.models.phrases.as_ref().and_then(|system| system.draw_links(source));
        let options = Options { method: Method::Phrase, ..Options::default() };
        let by_phrases = engine.translate(&[source], options).unwrap_or_default();
        let derivation =
            by_phrases.first().and_then(|one| one.alternatives[0].derivations.first()).map(draw_derivation);
        let captions = [
            format!("The network's attention, along the translation by {}", escaped(&self.best)),
            "The links in the phrase decoder's translation".into(),
            "Its phrases and rules, in the order written. Under a rule is what fills its gaps".into(),
        ];
        let figures = [attention, links, derivation].into_iter().zip(captions);
        figures
            .filter_map(|(picture, caption)| {
                Some(format!("<figure>{}<figcaption>{caption}</figcaption></figure>\n", picture?))
            })
            .collect()
    }

    /// The sentences on which the methods' chrF differs most.
    fn differences(&self) -> String {
        let scores = |at: usize| self.methods.iter().map(move |one| sentence_chrf(&one.texts[at], &self.pairs[at].1));
        // In characters, so that one word of a short sentence does not come first.
        let spread = |at: usize| {
            (scores(at).fold(0.0, f64::max) - scores(at).fold(100.0, f64::min))
                * (self.pairs[at].1.len().min(100) as f64).sqrt()
        };
        let mut order: Vec<_> = (0..self.sentences).map(|at| (spread(at), at)).filter(|one| one.0 > 0.0).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let show = |&(_, at): &(f64, usize)| {
            let line = |name: &str, score: &str, text: &str| {
                format!(
                    "<tr><th>{name}</th><td>{score}</td><td dir=\"auto\">{}</td></tr>\n",
                    escaped(text),
                    name = escaped(name)
                )
            };
            let own = self
                .methods
                .iter()
                .zip(scores(at))
                .map(|(one, score)| line(&one.name, &format!("{score:.0}"), &one.texts[at]));
            let source = line(&format!("line {}", at + 1), "", &self.pairs[at].0);
            let reference = line("reference", "", &self.pairs[at].1);
            format!("<table class=\"texts\">\n{source}{reference}{}</table>\n", own.collect::<String>())
        };
        order.iter().take(DIFFERING).map(show).collect()
    }
}

fn table(headings: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |tag: &str, cells: &[String]| {
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect::<String>()
        )
    };
    format!(
        "<div class=\"wide\"><table>\n{}{}</table></div>",
        row("th", headings),
        rows.map(|cells| row("td", &cells)).collect::<String>()
    )
}
