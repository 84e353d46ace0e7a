//! Where DeepL's protocol names languages in its own way.

use lichen_core::Language;
use lichen_engine::Formality;

use crate::engines::Offered;
use crate::failure::Answer;
use crate::languages::{closeness_as_target, codes};
use crate::params::Params;

/// The form of address that a request asks for.
pub fn formality(params: &Params) -> Answer<Option<Formality>> {
    Ok(match params.text("formality")? {
        Some("more" | "prefer_more") => Some(Formality::Formal),
        Some("less" | "prefer_less") => Some(Formality::Informal),
        _ => None,
    })
}

/// The target language. `formality` makes it a variant such as `de@formal`, if an engine can answer for that.
pub fn target(params: &Params, offered: &Offered) -> Answer<Language> {
    let plain = params.language("target_lang")?;
    let Some(variant) = formality(params)? else { return Ok(plain) };
    let asked: Language = format!("{plain}@{variant}").parse()?;
    let is_served = offered.0.iter().any(|served| closeness_as_target(&served.to, &asked).is_some());
    Ok(if is_served { asked } else { plain })
}

/// The source language that a request means. DeepL's codes for a source have no script, so `ZH` stands for Traditional
/// Chinese where no engine reads Simplified.
pub fn source(asked: Language, to: &Language, offered: &Offered) -> Language {
    if offered.choose(Some(&asked), to, "").is_ok() {
        return asked;
    }
    let mut writing = offered.0.iter().filter(|served| closeness_as_target(&served.to, to).is_some());
    let other_script = writing.find(|served| asked.subtags().is_empty() && asked.nearness(&served.from).is_some());
    other_script.map_or(asked, |served| served.from.clone())
}

/// The codes to list a target by. DeepL has no variants, and its `ZH` is Simplified Chinese.
pub fn target_codes(language: &Language) -> Vec<String> {
    let mut all = codes(language);
    all.retain(|code| !code.contains('@'));
    if all.iter().any(|code| code == "zh-Hans") {
        all.push("zh".to_owned());
    }
    all
}
