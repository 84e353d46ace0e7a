//! DeepL's glossaries. One of version 2 has a single pair of languages, and one of version 3 a dictionary for each.

use std::collections::HashSet;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, put};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::entries::{Entries, LONGEST_TERM, as_tsv};
use crate::failure::{Answer, Failure};
use crate::glossaries::{Dictionary, Glossaries, Glossary};
use crate::params::{BodyLimit, Params, Reader, Writer, missing, unfit};
use crate::server::Shared;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v2/glossaries", get(list_single).post(create_single))
        .route("/v2/glossaries/{id}", get(show_single).delete(delete))
        .route("/v2/glossaries/{id}/entries", get(single_entries))
        .route("/v3/glossaries", get(list).post(create))
        .route("/v3/glossaries/{id}", get(show).patch(update).delete(delete))
        .route("/v3/glossaries/{id}/entries", get(entries))
        .route("/v3/glossaries/{id}/dictionaries", put(replace_dictionary).delete(delete_dictionary))
        .layer(Extension(BodyLimit::FILES))
}

fn described(dictionary: &Dictionary) -> Value {
    let [from, to] = &dictionary.languages;
    json!({"source_lang": from, "target_lang": to, "entry_count": dictionary.terms.len()})
}

fn as_multilingual(Glossary { id, name, created, dictionaries }: &Glossary) -> Value {
    let dictionaries = Vec::from_iter(dictionaries.iter().map(described));
    json!({"glossary_id": id, "name": name, "creation_time": created, "dictionaries": dictionaries})
}

fn only_dictionary(glossary: &Glossary) -> Answer<&Dictionary> {
    match &glossary.dictionaries[..] {
        [only] => Ok(only),
        _ => Err(Failure::bad("this glossary does not have just one pair of languages; use /v3/glossaries")),
    }
}

fn as_single(glossary: &Glossary) -> Answer<Value> {
    let mut shown = described(only_dictionary(glossary)?);
    shown["glossary_id"] = json!(glossary.id);
    shown["name"] = json!(glossary.name);
    shown["creation_time"] = json!(glossary.created);
    shown["ready"] = json!(true);
    Ok(shown)
}

fn named(params: &Params) -> Answer<Glossary> {
    params.server.glossaries.get(params.needed("id")?)
}

fn new_name(params: &Params) -> Answer<Option<String>> {
    match params.text("name")? {
        Some(name) if name.len() > LONGEST_TERM => Err(unfit("name", "at most 1 KiB")),
        name => Ok(name.map(str::to_owned)),
    }
}

fn new_dictionaries(params: &Params) -> Answer<Vec<Dictionary>> {
    params.parsed::<Vec<Entries>>("dictionaries")?.iter().flatten().map(Entries::read).collect()
}

/// The place of the dictionary that the request's languages name.
fn asked_for(params: &Params, glossary: &Glossary) -> Answer<usize> {
    let from = params.language("source_lang")?;
    let to = params.language("target_lang")?;
    let lacking = || Failure::not_found(format_args!("the glossary has no terms from {from} to {to}; check the codes"));
    glossary.dictionaries.iter().position(|one| one.is_for(from.code(), to.code())).ok_or_else(lacking)
}

/// Adds a dictionary to a glossary's. Its terms replace those that `all` has for the same languages and source.
fn merge(all: &mut Vec<Dictionary>, new: Dictionary) {
    let Some(old) = all.iter_mut().find(|old| old.is_for(&new.languages[0], &new.languages[1])) else {
        return all.push(new);
    };
    let replaced: HashSet<&String> = new.terms.iter().map(|term| &term.0).collect();
    old.terms = old.terms.iter().filter(|term| !replaced.contains(&term.0)).chain(&*new.terms).cloned().collect();
}

/// Runs a change to the glossaries off the network thread, since it parses entries and waits for the disk.
async fn writing<T: Send + 'static>(
    params: Params,
    job: impl FnOnce(&Params, &Glossaries) -> Answer<T> + Send + 'static,
) -> Answer<T> {
    params.server.work.clone().quick(move || job(&params, &params.server.glossaries)).await
}

async fn list_single(Reader(params): Reader) -> Json<Value> {
    let all = params.server.glossaries.all();
    Json(json!({"glossaries": Vec::from_iter(all.iter().filter_map(|glossary| as_single(glossary).ok()))}))
}

async fn show_single(Reader(params): Reader) -> Answer<Json<Value>> {
    as_single(&named(&params)?).map(Json)
}

async fn single_entries(Reader(params): Reader) -> Answer<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "text/tab-separated-values; charset=utf-8")], as_tsv(only_dictionary(&named(&params)?)?)))
}

async fn create_single(Writer(params): Writer) -> Answer<(StatusCode, Json<Value>)> {
    let name = new_name(&params)?.ok_or_else(|| missing("name"))?;
    let made = writing(params, |params, all| all.create(name, vec![Entries::of(params)?.read()?])).await?;
    Ok((StatusCode::CREATED, Json(as_single(&made)?)))
}

async fn list(Reader(params): Reader) -> Json<Value> {
    Json(json!({"glossaries": Vec::from_iter(params.server.glossaries.all().iter().map(as_multilingual))}))
}

async fn show(Reader(params): Reader) -> Answer<Json<Value>> {
    Ok(Json(as_multilingual(&named(&params)?)))
}

async fn entries(Reader(params): Reader) -> Answer<Json<Value>> {
    let glossary = named(&params)?;
    let dictionary = &glossary.dictionaries[asked_for(&params, &glossary)?];
    let [from, to] = &dictionary.languages;
    let entries = as_tsv(dictionary);
    Ok(Json(
        json!({"dictionaries": [{"source_lang": from, "target_lang": to, "entries": entries, "entries_format": "tsv"}]}),
    ))
}

async fn create(Writer(params): Writer) -> Answer<(StatusCode, Json<Value>)> {
    let name = new_name(&params)?.ok_or_else(|| missing("name"))?;
    let create = |params: &Params, all: &Glossaries| {
        let mut dictionaries = Vec::new();
        new_dictionaries(params)?.into_iter().for_each(|new| merge(&mut dictionaries, new));
        if dictionaries.is_empty() { Err(missing("dictionaries")) } else { all.create(name, dictionaries) }
    };
    Ok((StatusCode::CREATED, Json(as_multilingual(&writing(params, create).await?))))
}

async fn update(Writer(params): Writer) -> Answer<Json<Value>> {
    let update = |params: &Params, all: &Glossaries| {
        all.change(params.needed("id")?, |glossary| {
            new_dictionaries(params)?.into_iter().for_each(|new| merge(&mut glossary.dictionaries, new));
            glossary.name = new_name(params)?.unwrap_or_else(|| glossary.name.clone());
            Ok(())
        })
    };
    Ok(Json(as_multilingual(&writing(params, update).await?)))
}

async fn delete(Writer(params): Writer) -> Answer<StatusCode> {
    writing(params, |params, all| all.delete(params.needed("id")?)).await.map(|()| StatusCode::NO_CONTENT)
}

async fn replace_dictionary(Writer(params): Writer) -> Answer<Json<Value>> {
    let replace = |params: &Params, all: &Glossaries| {
        let new = Entries::of(params)?.read()?;
        let shown = described(&new);
        let change = |glossary: &mut Glossary| {
            glossary.dictionaries.retain(|old| !old.is_for(&new.languages[0], &new.languages[1]));
            glossary.dictionaries.push(new);
            Ok(())
        };
        all.change(params.needed("id")?, change).map(|_| Json(shown))
    };
    writing(params, replace).await
}

async fn delete_dictionary(Writer(params): Writer) -> Answer<StatusCode> {
    let delete = |params: &Params, all: &Glossaries| {
        all.change(params.needed("id")?, |glossary| {
            asked_for(params, glossary).map(|at| _ = glossary.dictionaries.remove(at))
        })
    };
    writing(params, delete).await.map(|_| StatusCode::NO_CONTENT)
}
