//! Builds engines from uploads, and says how far each has come.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::routing::get;
use axum::{Extension, Json, Router};
use lichen_core::Error;
use lichen_engine::{BaseRequest, Console, Destination, Engine, Existing, Precision, Progress, Recipe};
use serde_json::{Value, json};

use crate::failure::{Answer, Failure};
use crate::params::{BodyLimit, Reader, Teacher, Upload};
use crate::server::Shared;

const LONGEST_NAME: usize = 64;

/// Those under way, by name.
#[derive(Clone, Default)]
struct Builds(Arc<Mutex<BTreeMap<String, Progress>>>);

/// A name among the builds, until this is dropped.
struct Claim {
    builds: Builds,
    name: String,
    progress: Progress,
}

pub fn routes() -> Router<Shared> {
    let methods = get(list).post(build).layer(Extension(BodyLimit::FILES));
    Router::new().route("/workbench/builds", methods).layer(Extension(Builds::default()))
}

impl Builds {
    fn all(&self) -> MutexGuard<'_, BTreeMap<String, Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn claim(&self, name: &str) -> Option<Claim> {
        let mut all = self.all();
        let progress = Progress::default();
        (!all.contains_key(name)).then(|| {
            all.insert(name.to_owned(), progress.clone());
            Claim { builds: self.clone(), name: name.to_owned(), progress }
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.builds.all().remove(&self.name);
    }
}

async fn list(Extension(builds): Extension<Builds>, _: Reader) -> Json<Value> {
    let describe = |(name, progress): (&String, &Progress)| json!({"name": name, "step": progress.step()});
    Json(builds.all().iter().map(describe).collect())
}

/// It answers when the engine is served. The build goes on if the page is closed.
async fn build(Extension(builds): Extension<Builds>, Teacher(params): Teacher) -> Answer<Json<Value>> {
    let no_dir = || Failure::bad("the server has no folder for new engines; start it with --dir FOLDER");
    let server = params.server.clone();
    let name = params.needed("name")?.trim();
    let folder = server.engines.dir.as_ref().ok_or_else(no_dir)?.join(checked(name)?);
    let taken = || Failure::bad(format_args!("the name {name} is taken; choose another"));
    let claim =
        builds.claim(name).filter(|_| server.engines.named(name).is_err() && !folder.exists()).ok_or_else(taken)?;
    let mut recipe = Recipe::new(params.language("from")?, params.language("to")?);
    recipe.base = params.flag("base")?.then_some(BaseRequest::Auto);
    let uploads = ["memory", "glossary"].map(|name| Vec::from_iter(params.uploads(name)));
    if recipe.from == recipe.to {
        return Err(Failure::bad("the two languages are the same; choose the language to translate into"));
    }
    if recipe.base.is_none() && uploads.iter().all(Vec::is_empty) {
        return Err(Failure::bad("there is nothing to learn from; add a memory, or start from a pretrained model"));
    }
    let job = move || {
        let notices = make(recipe, &uploads, &folder, &claim.progress)?;
        server.engines.add(&folder).map_err(Failure::internal)?;
        Ok(Json(json!({"name": claim.name, "notices": notices})))
    };
    params.server.work.lasting(job).await
}

/// It becomes the name of a folder, and a part of addresses.
fn checked(name: &str) -> Answer<&str> {
    let is_fit = name.len() <= LONGEST_NAME
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    let problem =
        format_args!("a name has up to {LONGEST_NAME} letters, digits, - and _; choose one such as manual-de");
    is_fit.then_some(name).ok_or_else(|| Failure::bad(problem))
}

/// Returns its notices, with files under the names that the client knows.
fn make(mut recipe: Recipe, uploads: &[Vec<Upload>; 2], folder: &Path, progress: &Progress) -> Answer<Vec<String>> {
    let saved = uploads.iter().flatten().map(Upload::save).collect::<Answer<Vec<_>>>()?;
    recipe.memories = saved.iter().map(|file| file.path.clone()).collect();
    recipe.glossaries = recipe.memories.split_off(uploads[0].len());
    let renamed = |text: String| saved.iter().fold(text, |text, file| file.blame(Error::new(text)).message);
    let destination =
        Destination::claim(folder, Existing::Refuse, Console { quiet: true }).map_err(Failure::internal)?;
    let built = progress.watch(|| Engine::build(&recipe, None, Precision::Int8, Console { quiet: true }));
    built.map_err(|error| Failure::bad(renamed(error.to_string())))?.save(destination).map_err(Failure::internal)?;
    Ok(progress.notices().into_iter().map(renamed).collect())
}
