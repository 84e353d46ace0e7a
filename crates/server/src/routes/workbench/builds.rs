//! Builds engines from uploads, and says how far each has come.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::routing::get;
use axum::{Extension, Json, Router};
use lichen_core::{Error, Event, LanguagePair, Reporter};
use lichen_engine::{BaseRequest, BuildConfig, Destination, Existing, Precision};
use serde_json::{Value, json};

use crate::failure::{Answer, Failure};
use crate::locked;
use crate::params::{BodyLimit, Reader, Writer};
use crate::server::Shared;
use crate::upload::Upload;

const LONGEST_NAME: usize = 64;

/// The logs of the builds that are under way, by the engine's name.
#[derive(Clone, Default)]
struct Builds(Arc<Mutex<BTreeMap<String, Log>>>);

/// What one build has reported so far. A clone sees the same.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Reported>>);

#[derive(Default)]
struct Reported {
    notices: Vec<String>,
    /// The task that is under way, as the page is sent it.
    step: Value,
}

impl Log {
    /// A reporter that records a build's events. Warnings go to `server` too, since the page may have been closed.
    fn reporter(&self, server: Reporter) -> Reporter {
        let log = self.clone();
        Reporter::new(move |event| match event {
            Event::Notice(line) => locked(&log.0).notices.push(line.to_owned()),
            Event::Warning(line) => {
                server.warn(line);
                locked(&log.0).notices.push(line.to_owned());
            }
            Event::Progress(name, progress) => {
                locked(&log.0).step = json!({"name": name, "done": progress.done, "total": progress.total})
            }
            Event::Finished => locked(&log.0).step = Value::Null,
        })
    }
}

/// A build's hold on its engine's name, which lasts until this is dropped.
struct Claim {
    builds: Builds,
    name: String,
    log: Log,
}

pub fn routes() -> Router<Shared> {
    let methods = get(list).post(build).layer(Extension(BodyLimit::FILES));
    Router::new().route("/workbench/builds", methods).layer(Extension(Builds::default()))
}

impl Builds {
    fn claim(&self, name: &str) -> Option<Claim> {
        let mut all = locked(&self.0);
        let log = Log::default();
        (!all.contains_key(name)).then(|| {
            all.insert(name.to_owned(), log.clone());
            Claim { builds: self.clone(), name: name.to_owned(), log }
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        locked(&self.builds.0).remove(&self.name);
    }
}

async fn list(Extension(builds): Extension<Builds>, _: Reader) -> Json<Value> {
    let describe = |(name, log): (&String, &Log)| json!({"name": name, "step": locked(&log.0).step});
    Json(locked(&builds.0).iter().map(describe).collect())
}

/// Builds an engine, and answers when it is being served. The build goes on if the page is closed.
async fn build(Extension(builds): Extension<Builds>, Writer(params): Writer) -> Answer<Json<Value>> {
    let no_dir = || Failure::bad("the server has no folder for new engines; start it with --dir FOLDER");
    let server = params.server.clone();
    let name = params.needed("name")?.trim();
    let folder = server.engines.dir.as_ref().ok_or_else(no_dir)?.join(checked(name)?);
    let taken = || Failure::bad(format_args!("the name {name} is taken; choose another"));
    let claim =
        builds.claim(name).filter(|_| server.engines.named(name).is_err() && !folder.exists()).ok_or_else(taken)?;
    let mut config = BuildConfig::new(LanguagePair { from: params.language("from")?, to: params.language("to")? });
    config.base = (!params.flag("phrases")?).then_some(BaseRequest::Auto);
    config.backgrounds = lichen_engine::background_paths(Vec::new());
    let mut uploads = Vec::from_iter(params.uploads("memory"));
    let memories = uploads.len();
    uploads.extend(params.uploads("glossary"));
    if config.languages.from == config.languages.to {
        return Err(Failure::bad("the two languages are the same; choose the language to translate into"));
    }
    if config.base.is_none() && uploads.is_empty() {
        return Err(Failure::bad("there is nothing to learn from; add a memory, or allow a pretrained model"));
    }
    let job = move || {
        let saved = uploads.iter().map(Upload::save).collect::<Answer<Vec<_>>>()?;
        config.memories = saved.iter().map(|file| file.path.clone()).collect();
        config.glossaries = config.memories.split_off(memories);
        // Messages name the files as the client knows them.
        let renamed = |text: String| saved.iter().fold(text, |text, file| file.blame(Error::new(text)).message);
        let destination = Destination::claim(&folder, Existing::Refuse, Reporter::silent())?;
        let reporter = claim.log.reporter(server.engines.reporter.clone());
        let mut built = lichen_engine::build(&config, None, Precision::Int8, &reporter);
        if let (Err(error @ Error::Download { .. }), true) = (&built, memories > 0) {
            // The error's remedy is for the command line.
            let cause = error.to_string().split(';').next().unwrap_or_default().to_owned();
            reporter.warn(format_args!("Base: none, so the engine is phrase-based. The cause: {cause}"));
            built = lichen_engine::build(&BuildConfig { base: None, ..config }, None, Precision::Int8, &reporter);
        }
        built.map_err(|error| error.map_message(renamed))?.save(destination)?;
        server.engines.add(&folder).map_err(Failure::opening)?;
        let notices = Vec::from_iter(locked(&claim.log.0).notices.iter().cloned().map(renamed));
        Ok(Json(json!({"name": claim.name, "notices": notices})))
    };
    params.server.work.uncancellable(job).await
}

/// Checks a new engine's name, which becomes the name of a folder and a part of addresses.
fn checked(name: &str) -> Answer<&str> {
    let is_fit = name.len() <= LONGEST_NAME
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    let problem =
        format_args!("a name has up to {LONGEST_NAME} letters, digits, - and _; choose one such as manual-de");
    is_fit.then_some(name).ok_or_else(|| Failure::bad(problem))
}

#[test]
fn a_warning_reaches_the_page_and_the_operator_and_a_notice_only_the_page() {
    let page = Log::default();
    let operator = Log::default();
    let reporter = page.reporter(operator.reporter(Reporter::silent().clone()));
    reporter.notice("Read 3 pairs");
    reporter.warn("the base is another");
    assert_eq!(locked(&page.0).notices, ["Read 3 pairs", "the base is another"]);
    assert_eq!(locked(&operator.0).notices, ["the base is another"]);
}
