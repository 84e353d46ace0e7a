//! Translates texts that have a client's own codes in them, and gives each code back byte for byte.

mod marked;
mod xml;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use lichen_core::{Error, Language, LanguagePair};
use lichen_formats::{Document, FileFormat, Input, Passage, Suggestion};

pub use self::marked::Marked;
pub use self::xml::TagRules;
use crate::batcher::BATCH;
use crate::engines::{Offered, Served};
use crate::failure::{Answer, Failure};
use crate::options::RequestOptions;
use crate::work::Work;

const MOST_TEXTS: usize = 5000;

#[derive(Clone)]
pub enum Markup {
    /// With Weblate's `[X12X]` and OmegaT's `<f0>`.
    Plain,
    Xml(TagRules),
    Html,
}

enum Prepared {
    Stretches(Vec<Marked>),
    Page(Document),
}

/// The engine's translations so far, and the sources that it has still to be asked for.
#[derive(Default)]
pub struct Drafts {
    known: HashMap<String, Vec<String>>,
    wanted: BTreeSet<String>,
    /// Which alternative is given, where there are so many.
    rank: usize,
}

impl Drafts {
    fn of(&mut self, source: &str) -> Option<String> {
        let found = self.known.get(source).map(|all| all.get(self.rank).unwrap_or(&all[0]).clone());
        self.wanted.extend(found.is_none().then(|| source.to_owned()));
        found
    }
}

/// Each text's engine, and its distinct translations, best first. With no source language, each text has its own.
pub async fn translate_each(
    work: &Work,
    offered: &Offered,
    (from, to): (Option<&Language>, &Language),
    texts: &[String],
    markup: Markup,
    options: impl Fn(&Served) -> Answer<RequestOptions>,
) -> Answer<Vec<(Arc<Served>, Vec<String>)>> {
    if texts.len() > MOST_TEXTS {
        return Err(Failure::too_large(format_args!("there are over {MOST_TEXTS} texts; send fewer at a time")));
    }
    let choose = |text: &String| Ok((offered.choose(from, to, text)?, Vec::new()));
    let mut found = texts.iter().map(choose).collect::<Answer<Vec<_>>>()?;
    for served in &offered.0 {
        let places: Vec<usize> = (0..texts.len()).filter(|&at| Arc::ptr_eq(&found[at].0, served)).collect();
        if !places.is_empty() {
            let own = places.iter().map(|&at| texts[at].clone()).collect();
            let translations = translate(work, served, own, markup.clone(), options(served)?).await?;
            places.into_iter().zip(translations).for_each(|(at, all)| found[at].1 = all);
        }
    }
    Ok(found)
}

async fn translate(
    work: &Work,
    served: &Arc<Served>,
    texts: Vec<String>,
    markup: Markup,
    options: RequestOptions,
) -> Answer<Vec<Vec<String>>> {
    // Another thread would cost a short text more than it saves.
    let is_light = !matches!(markup, Markup::Html) && texts.iter().map(String::len).sum::<usize>() <= BATCH;
    let prepare = move || texts.iter().map(|text| Prepared::new(text, &markup)).collect::<Answer<Vec<_>>>();
    let prepared = Arc::new(if is_light { prepare() } else { work.quick(prepare).await }?);
    let mut drafts = Drafts::default();
    let ranks = options.n_best.max(1);
    // Writing finds out which drafts it needs. It asks again if one has broken its codes.
    loop {
        let prepared = prepared.clone();
        let own = served.clone();
        let write = move || {
            let written = prepared.iter().map(|text| text.alternatives(&own, &mut drafts, ranks));
            Ok((written.collect::<Answer<Vec<_>>>()?, drafts))
        };
        let written;
        (written, drafts) = if is_light { write() } else { work.quick(write).await }?;
        let sources = Vec::from_iter(std::mem::take(&mut drafts.wanted));
        if sources.is_empty() {
            return Ok(written);
        }
        let translations = served.translate(sources.clone(), options.clone()).await?.translations;
        let texts = translations.into_iter().map(|one| one.alternatives.into_iter().map(|one| one.text).collect());
        drafts.known.extend(sources.into_iter().zip(texts));
    }
}

impl Prepared {
    fn new(text: &str, markup: &Markup) -> Answer<Self> {
        Ok(match markup {
            Markup::Plain => Self::Stretches(vec![Marked::plain(text)]),
            Markup::Xml(rules) => Self::Stretches(xml::stretches(text, rules)),
            Markup::Html => {
                Self::Page(FileFormat::HTML.read_document(Input::Bytes { name: "text.html", bytes: text.as_bytes() })?)
            }
        })
    }

    /// They are incomplete for as long as `drafts` wants more.
    fn alternatives(&self, served: &Served, drafts: &mut Drafts, ranks: usize) -> Answer<Vec<String>> {
        let mut all = Vec::new();
        for rank in 0..ranks {
            drafts.rank = rank;
            let written = match self {
                Self::Stretches(stretches) => stretches.iter().filter_map(|one| one.write(drafts)).collect(),
                Self::Page(page) => write_page(page, served, drafts)?,
            };
            if !all.contains(&written) {
                all.push(written);
            }
        }
        Ok(all)
    }
}

fn write_page(page: &Document, served: &Served, drafts: &mut Drafts) -> Answer<String> {
    let look_up = |passages: &[&Passage]| {
        let found: Vec<_> = passages.iter().map(|passage| drafts.of(passage.source())).collect();
        let suggestions = found.into_iter().map(|text| Some(Suggestion { text: text?, note: None }));
        suggestions.collect::<Option<_>>().ok_or_else(|| Error::new("a draft has yet to be made"))
    };
    match page.draft(&LanguagePair { from: served.from.clone(), to: served.to.clone() }, look_up) {
        Ok(draft) => Ok(String::from_utf8_lossy(&draft.bytes).into_owned()),
        Err(_) if !drafts.wanted.is_empty() => Ok(String::new()),
        Err(error) => Err(error.into()),
    }
}
