//! LibreTranslate's API for text.

use std::collections::{BTreeMap, BTreeSet};

use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use lichen_core::Language;
use lichen_engine::Correction;
use serde_json::{Value, json};

use super::own::{MOST_ALTERNATIVES, correct};
use super::{apertium, weblate_probe};
use crate::drafting;
use crate::engines::Offered;
use crate::failure::{Answer, Failure, Protocol};
use crate::guard::Access;
use crate::languages::{self, codes, name};
use crate::markup::{self, Marked, Markup};
use crate::options::RequestOptions;
use crate::params::{Params, Reader, Writer, unfit};
use crate::server::Shared;

/// How many milliseconds a client should wait after the last keystroke before it asks for a translation.
const FRONTEND_TIMEOUT: u32 = 500;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/translate", post(either_translate))
        .route("/languages", get(languages).post(languages))
        .route("/detect", post(detect))
        .route("/suggest", post(suggest))
        .route("/frontend/settings", get(settings))
}

/// Answers `POST /translate`, which Apertium has too. Its requests are known by the parameter `langpair`.
async fn either_translate(params: Params) -> Response {
    match params.value("langpair") {
        Some(_) => (Extension(Protocol::Apertium), apertium::translate(params).await).into_response(),
        None => translate(params).await.into_response(),
    }
}

async fn translate(params: Params) -> Answer<Json<Value>> {
    params.admit(Access::Read)?;
    let texts = params.texts("q")?;
    let offered = params.engines()?;
    let from = params.source_language("source")?;
    let to = params.language("target")?;
    let markup = match params.text("format")? {
        None | Some("text") => Markup::Plain,
        Some("html") => Markup::Html,
        Some(_) => return Err(unfit("format", "text or html")),
    };
    // One text gets one of everything, and a list gets lists.
    let is_list = params.value("q").is_some_and(Value::is_array);
    let shaped = |mut each: Vec<Value>| if is_list { Value::Array(each) } else { each.swap_remove(0) };
    if weblate_probe(&offered, &texts, from.as_ref(), &to) {
        return Ok(Json(json!({"translatedText": shaped(vec![json!(texts[0])])})));
    }
    let others = params.number("alternatives", MOST_ALTERNATIVES)?.unwrap_or(0);
    let options = |_: &_| Ok(RequestOptions { n_best: 1 + others, ..RequestOptions::default() });
    let found =
        markup::translate_each(&params.server.work, &offered, (from.as_ref(), &to), &texts, markup, options).await?;
    let mut shown = json!({"translatedText": shaped(found.iter().map(|(_, all)| json!(all[0])).collect())});
    if others > 0 {
        shown["alternatives"] = shaped(found.iter().map(|(_, all)| json!(all[1..])).collect());
    }
    if from.is_none() {
        let each = texts.iter().zip(&found).map(|(text, (served, _))| {
            let guess = guess(&offered, text).filter(|guess| guess.0.current_code() == served.from.current_code());
            detection(&served.from, guess.map_or(0.0, |guess| guess.1))
        });
        shown["detectedLanguage"] = shaped(each.collect());
    }
    Ok(Json(shown))
}

/// Lists the languages. It needs no key, since Weblate sends none.
async fn languages(params: Params) -> Answer<Json<Value>> {
    let mut targets = BTreeMap::<String, BTreeSet<String>>::new();
    for served in params.engines()?.0 {
        codes(&served.from).into_iter().for_each(|code| targets.entry(code).or_default().extend(codes(&served.to)));
        codes(&served.to).into_iter().for_each(|code| _ = targets.entry(code).or_default());
    }
    Ok(Json(
        targets.iter().map(|(code, targets)| json!({"code": code, "name": name(code), "targets": targets})).collect(),
    ))
}

/// Says what the server offers, such as the kinds of file. It needs no key, as it says whether one is needed.
async fn settings(params: Params) -> Answer<Json<Value>> {
    let needs_key = params.server.guard.admit(None, Access::Read).is_err();
    let show = |language: &Language| codes(language).last().map(|code| json!({"code": code, "name": name(code)}));
    let first =
        params.engines()?.0.first().map(|served| json!({"source": show(&served.from), "target": show(&served.to)}));
    Ok(Json(json!({
        "charLimit": -1, "frontendTimeout": FRONTEND_TIMEOUT, "apiKeys": needs_key, "keyRequired": needs_key,
        "suggestions": true, "filesTranslation": true, "supportedFilesFormat": drafting::endings(), "language": first,
    })))
}

/// Detects a text's language, among all those that the engines read or write.
fn guess<'a>(offered: &'a Offered, text: &str) -> Option<(&'a Language, f64)> {
    languages::detect(text, &Vec::from_iter(offered.0.iter().flat_map(|served| [&served.from, &served.to])))
}

fn detection(language: &Language, confidence: f64) -> Value {
    json!({"language": codes(language).last(), "confidence": (100.0 * confidence).round()})
}

async fn detect(Reader(params): Reader) -> Answer<Json<Value>> {
    let offered = params.engines()?;
    let text = params.texts("q")?.join("\n");
    let nothing = || Failure::bad("there is no engine whose languages it could be in; build one");
    let (language, confidence) = guess(&offered, &text).ok_or_else(nothing)?;
    Ok(Json(json!([detection(language, confidence)])))
}

async fn suggest(Writer(params): Writer) -> Answer<Json<Value>> {
    let text = params.needed("q")?;
    let translation = params.needed("s")?;
    let served =
        params.engines()?.choose(params.source_language("source")?.as_ref(), &params.language("target")?, text)?;
    // It is learned in the form that it will be looked up in.
    let source = Marked::plain(text);
    correct(&params, served, vec![Correction::new(&source.text, source.mark_translation(translation))]).await?;
    Ok(Json(json!({"success": true})))
}
