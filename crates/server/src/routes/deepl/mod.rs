//! DeepL's API for text, and the routes of its other parts.

mod documents;
mod entries;
mod glossaries;
mod languages;

use lichen_engine::Formality;
use std::collections::BTreeMap;
use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::weblate_probe;
use crate::engines::Served;
use crate::failure::Answer;
use crate::glossaries::Glossary;
use crate::guard::Access;
use crate::languages::{is_formal, name};
use crate::markup::{self, Markup, TagRules};
use crate::options::RequestOptions;
use crate::params::{Params, Reader, missing, unfit};
use crate::server::Shared;

/// What DeepL reports for an account with no limit.
const NO_LIMIT: u64 = 1_000_000_000_000;

pub fn routes() -> Router<Shared> {
    let text = Router::new()
        .route("/translate", get(translate).post(translate))
        .route("/languages", get(languages).post(languages))
        .route("/usage", get(usage).post(usage));
    Router::new()
        // Connectors for translators' tools still call version 1.
        .nest("/v1", text.clone())
        .nest("/v2", text)
        .route("/v2/glossary-language-pairs", get(glossary_pairs))
        .route("/v3/languages", get(languages_by_resource))
        .merge(glossaries::routes())
        .merge(documents::routes())
}

fn markup(params: &Params) -> Answer<Markup> {
    Ok(match params.text("tag_handling")?.map(str::to_ascii_lowercase).as_deref() {
        None => Markup::Plain,
        Some("html") => Markup::Html,
        Some("xml") => Markup::Xml(TagRules {
            ignored: params.list("ignore_tags")?,
            splitting: params.list("splitting_tags")?,
            non_splitting: params.list("non_splitting_tags")?,
            detects_outline: params.value("outline_detection").is_none() || params.flag("outline_detection")?,
        }),
        Some(_) => return Err(unfit("tag_handling", "xml or html")),
    })
}

fn named_glossaries(params: &Params) -> Answer<Vec<Glossary>> {
    let ids = [params.list("glossary_id")?, params.list("glossary_ids")?].concat();
    if ids.len() > 5 {
        return Err(unfit("glossary_ids", "at most five"));
    }
    ids.iter().map(|id| params.server.glossaries.get(id)).collect()
}

async fn translate(Reader(params): Reader) -> Answer<Json<Value>> {
    let texts = params.texts("text")?;
    let markup = markup(&params)?;
    let offered = params.engines()?;
    let to = languages::target(&params, &offered)?;
    let from = params.source_language("source_lang")?.map(|from| languages::source(from, &to, &offered));
    if texts.is_empty() {
        return Err(missing("text"));
    }
    if weblate_probe(&offered, &texts, from.as_ref(), &to) {
        return Ok(Json(
            json!({"translations": [{"detected_source_language": "EN", "text": texts[0], "billed_characters": 0}]}),
        ));
    }
    let glossaries = named_glossaries(&params)?;
    let formality = languages::formality(&params)?;
    let options = |served: &Served| {
        let glossaries = glossaries.iter().map(|glossary| glossary.terms_for(served)).collect::<Answer<_>>()?;
        Ok(RequestOptions { glossaries, formality, ..RequestOptions::default() })
    };
    let found =
        markup::translate_each(&params.server.work, &offered, (from.as_ref(), &to), &texts, markup, options).await?;
    let show = |(source, (served, all)): (&String, (Arc<Served>, Vec<String>))| {
        let detected = served.from.current_code().to_ascii_uppercase();
        json!({"detected_source_language": detected, "text": all[0], "billed_characters": source.chars().count()})
    };
    Ok(Json(json!({"translations": Vec::from_iter(texts.iter().zip(found).map(show))})))
}

/// Whether the engines translate from a language, and whether into it.
#[derive(Default)]
struct Roles {
    is_source: bool,
    is_target: bool,
}

/// The roles of each language code that the engines have. A source has no region.
fn roles(params: &Params) -> Answer<BTreeMap<String, Roles>> {
    let mut roles = BTreeMap::<String, Roles>::new();
    for served in params.engines()?.0 {
        roles.entry(served.from.current_code().to_owned()).or_default().is_source = true;
        languages::target_codes(&served.to)
            .into_iter()
            .for_each(|code| roles.entry(code).or_default().is_target = true);
    }
    Ok(roles)
}

async fn languages(Reader(params): Reader) -> Answer<Json<Value>> {
    let is_listed: fn(&Roles) -> bool = match params.text("type")? {
        None | Some("source") => |roles| roles.is_source,
        Some("target") => |roles| roles.is_target,
        Some(_) => return Err(unfit("type", "source or target")),
    };
    let engines = params.engines()?.0;
    let with_formality = engines
        .iter()
        .filter(|served| is_formal(&served.to).is_some() || Formality::Formal.pronoun(&served.to).is_some());
    let with_formality = Vec::from_iter(with_formality.flat_map(|served| languages::target_codes(&served.to)));
    let show = |code: String| {
        let supports_formality = with_formality.contains(&code);
        json!({"language": code.to_ascii_uppercase(), "name": name(&code), "supports_formality": supports_formality})
    };
    Ok(Json(roles(&params)?.into_iter().filter(|found| is_listed(&found.1)).map(|found| show(found.0)).collect()))
}

/// Whether to tell this client of glossaries. Weblate makes one wherever they are offered, and gives up for half an
/// hour if that is forbidden.
fn offers_glossaries(params: &Params) -> bool {
    params.admit(Access::Learn).is_ok()
}

async fn languages_by_resource(Reader(params): Reader) -> Answer<Json<Value>> {
    let stable = json!({"status": "stable"});
    let features = match params.needed("resource")? {
        "translate_text" => json!({"tag_handling": stable, "glossary": stable, "auto_detection": stable}),
        "translate_document" => json!({"glossary": stable, "auto_detection": stable}),
        "glossary" if offers_glossaries(&params) => json!({}),
        _ => return Ok(Json(json!([]))),
    };
    let show = |(code, Roles { is_source, is_target }): (String, Roles)| {
        json!({
            "lang": code, "name": name(&code), "usable_as_source": is_source, "usable_as_target": is_target,
            "status": "stable", "features": features,
        })
    };
    Ok(Json(roles(&params)?.into_iter().map(show).collect()))
}

async fn glossary_pairs(Reader(params): Reader) -> Answer<Json<Value>> {
    let mut pairs = Vec::new();
    for served in params.engines()?.0.iter().filter(|_| offers_glossaries(&params)) {
        let pair = json!({"source_lang": served.from.current_code(), "target_lang": served.to.current_code()});
        pairs.extend((!pairs.contains(&pair)).then_some(pair));
    }
    Ok(Json(json!({"supported_languages": pairs})))
}

async fn usage(Reader(params): Reader) -> Json<Value> {
    Json(json!({"character_count": params.server.metrics.characters.get(), "character_limit": NO_LIMIT}))
}
