//! `lichen models`: the pretrained models that `--base auto` and `--base best` would try.

use lichen_core::{Language, LanguagePair, Result};
use lichen_engine::{Listing, list_bases, listed_pairs};
use serde_json::json;

const HEADINGS: [&str; 11] = ["from", "to", "auto", "best", "model", "token", "chrF", "MB", "licence", "cached", "run"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The source language [default: English, if --to is given]
    #[arg(long, value_name = "L")]
    from: Option<Language>,
    /// The target language [default: English, if --from is given]
    #[arg(long, value_name = "L")]
    to: Option<Language>,
    /// Write a JSON list, with an object for each model and pair of languages
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { from, to, json }: Arguments) -> Result<()> {
    let listings = Vec::from_iter(pairs(from, to)?.iter().flat_map(list_bases));
    if json {
        return crate::print(&json!(listings).to_string());
    }
    let mut text = table(&listings);
    text += "\nauto, best: the order in which --base tries the models. run: whether Lichen has been measured with it.";
    if listings.iter().any(|listing| listing.candidate.licence.is_none()) {
        text +=
            "\nThe table lacks this pair. An id without a licence only follows OPUS-MT's naming, and may not exist.";
    }
    crate::print(&text)
}

/// The pair that was asked for, or all the table's pairs that fit if no language but English is named.
fn pairs(from: Option<Language>, to: Option<Language>) -> Result<Vec<LanguagePair>> {
    let english: Language = "en".parse()?;
    let is_open = |side: &Option<Language>| side.as_ref().is_none_or(|language| language.current_code() == "en");
    if is_open(&from) && is_open(&to) && (from.is_none() || to.is_none()) {
        let fits =
            |pair: &LanguagePair| (from.is_none() || pair.from == english) && (to.is_none() || pair.to == english);
        return Ok(listed_pairs().into_iter().filter(fits).collect());
    }
    Ok(vec![LanguagePair { from: from.unwrap_or_else(|| english.clone()), to: to.unwrap_or(english) }])
}

fn table(listings: &[Listing]) -> String {
    let rows = Vec::from_iter([HEADINGS.map(str::to_owned)].into_iter().chain(listings.iter().map(cells)));
    let widths = Vec::from_iter((0..HEADINGS.len()).map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0)));
    let mut text = String::new();
    for row in &rows {
        let padded = Vec::from_iter(row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")));
        text += padded.join("  ").trim_end();
        text += "\n";
    }
    text
}

fn cells(listing: &Listing) -> [String; HEADINGS.len()] {
    fn or_dash(value: Option<impl ToString>) -> String {
        value.map_or("-".to_owned(), |value| value.to_string())
    }
    let yes_or_no = |is_so| if is_so { "yes" } else { "no" }.to_owned();
    let model = &listing.candidate;
    [
        listing.from.clone(),
        listing.to.clone(),
        or_dash(listing.auto),
        or_dash(listing.best),
        model.name.clone(),
        or_dash(model.token),
        or_dash(model.chrf.map(|chrf| format!("{chrf:.1}"))),
        or_dash(model.megabytes),
        or_dash(model.licence),
        yes_or_no(listing.cached),
        yes_or_no(listing.has_been_run),
    ]
}
