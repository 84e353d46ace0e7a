//! The two routes of Apertium's APy that OmegaT and Weblate call.

use axum::routing::get;
use axum::{Json, Router};
use lichen_core::Language;
use serde_json::{Value, json};

use crate::failure::Answer;
use crate::guard::Access;
use crate::languages::codes;
use crate::markup::{self, Markup};
use crate::options::RequestOptions;
use crate::params::{Params, missing, unfit};
use crate::server::Shared;

pub fn routes() -> Router<Shared> {
    Router::new().route("/translate", get(translate)).route("/listPairs", get(list_pairs).post(list_pairs))
}

fn success(data: Value) -> Json<Value> {
    Json(json!({"responseData": data, "responseDetails": null, "responseStatus": 200}))
}

pub async fn translate(params: Params) -> Answer<Json<Value>> {
    params.admit(Access::Read)?;
    let (from, to) =
        params.needed("langpair")?.split_once('|').ok_or_else(|| unfit("langpair", "one such as en|de"))?;
    let from: Language = from.parse()?;
    let to: Language = to.parse()?;
    params.value("q").ok_or_else(|| missing("q"))?;
    let texts = [params.text("q")?.unwrap_or_default().to_owned()];
    let work = &params.server.work;
    let offered = params.engines()?;
    let options = |_: &_| Ok(RequestOptions::default());
    let is_html = params.text("format")?.or(params.text("deformat")?).is_some_and(|format| format.starts_with("html"));
    let kind = if is_html { Markup::Html } else { Markup::Plain };
    let found = markup::translate_each(work, &offered, (Some(&from), &to), &texts, kind, options).await?;
    Ok(success(json!({"translatedText": found[0].1[0]})))
}

/// Lists the language pairs. APy's codes have three letters, but Weblate knows those of only some languages, so the
/// short codes are listed too.
async fn list_pairs(params: Params) -> Answer<Json<Value>> {
    let mut pairs = Vec::new();
    for served in params.engines()?.0 {
        // An engine reads the language of any region, so its source is listed by the most general code.
        let source = codes(&served.from).pop().unwrap_or_default();
        for has_three_letters in [true, false] {
            let spelled = |code: &str, language: &Language| {
                let rest = code.trim_start_matches(char::is_alphabetic);
                let first = if has_three_letters { language.three_letters() } else { &code[..code.len() - rest.len()] };
                format!("{first}{}", rest.replace('-', "_"))
            };
            for target in codes(&served.to) {
                let pair = json!({"sourceLanguage": spelled(&source, &served.from), "targetLanguage": spelled(&target, &served.to)});
                pairs.extend((!pairs.contains(&pair)).then_some(pair));
            }
        }
    }
    Ok(success(pairs.into()))
}
