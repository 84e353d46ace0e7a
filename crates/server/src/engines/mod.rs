//! The engines that are served, and which of them a request means.

mod served;
mod upkeep;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use lichen_core::{Error, Language, Reporter, Result};
use lichen_engine::{Info, Llm};

pub use self::served::Served;
use crate::batcher::Executor;
use crate::failure::{Answer, Failure};
use crate::languages::{closeness_as_target, detect};
use crate::metrics::Metrics;
use crate::work::Work;
use crate::{Settings, locked};

/// All the engines in service.
pub struct Engines {
    /// The folder in which new engines are built, if the server has one. It is created at start-up.
    pub dir: Option<PathBuf>,
    all: Arc<Mutex<Vec<Arc<Served>>>>,
    executor: Executor,
    llm: Option<Arc<Llm>>,
    work: Arc<Work>,
    metrics: Arc<Metrics>,
    /// Where the server tells its operator what happens.
    pub reporter: Reporter,
}

impl Engines {
    pub fn open(settings: &Settings, work: &Arc<Work>, metrics: &Arc<Metrics>) -> Result<Self> {
        let engines = Self {
            dir: settings.dir.clone(),
            all: Arc::default(),
            executor: Executor::start(),
            llm: settings.llm.clone(),
            work: work.clone(),
            metrics: metrics.clone(),
            reporter: settings.reporter.clone(),
        };
        settings.engines.iter().try_for_each(|folder| engines.add(folder).map(drop))?;
        for folder in engines.dir.as_deref().map_or(Ok(Vec::new()), engines_in)? {
            // One that is damaged must not keep the others from being served.
            if let Err(error) = engines.add(&folder) {
                engines.reporter.warn(format_args!("Not served: {error}"));
            }
        }
        if let Some(llm) = &engines.llm {
            // No client is to wait for a trial, or to be refused because the model's key has since expired.
            engines.all().iter().try_for_each(|served| served.try_llm(&engines.reporter))?;
            llm.tolerate_refusals();
        }
        upkeep::watch(Arc::downgrade(&engines.all), metrics.clone(), engines.reporter.clone());
        Ok(engines)
    }

    /// Serves the engine in `folder` from now on, under the folder's name. This blocks while the engine opens.
    pub fn add(&self, folder: &Path) -> Result<Arc<Served>> {
        let new = Served::open(folder, self)?;
        let mut all = locked(&self.all);
        match all.iter().find(|other| other.name == new.name) {
            Some(same) if same.path == new.path => Ok(same.clone()),
            Some(_) => Err(Error::in_file(folder, "another engine has this name; rename one of the two folders")),
            None => {
                self.reporter.notice(format_args!("Serving {}, from {} to {}", new.name, new.from, new.to));
                all.push(new.clone());
                Ok(new)
            }
        }
    }

    /// Deletes an engine that is in the server's folder for engines. Any other is its operator's.
    pub fn delete(&self, served: &Served) -> Answer<()> {
        if self.dir.as_ref().and_then(|dir| dir.canonicalize().ok()).as_deref() != served.path.parent() {
            return Err(Failure::bad(
                "this engine is not under --dir; stop the server, and delete its folder yourself",
            ));
        }
        served.folder().delete()?;
        locked(&self.all).retain(|other| other.name != served.name);
        self.reporter.notice(format_args!("Deleted {}", served.name));
        Ok(())
    }

    /// All the engines, in the order of preference.
    pub fn all(&self) -> Vec<Arc<Served>> {
        locked(&self.all).clone()
    }

    pub fn named(&self, name: &str) -> Answer<Arc<Served>> {
        let unknown = || Failure::not_found(format_args!("there is no engine {name:?}; /api/engines lists them"));
        self.all().into_iter().find(|served| served.name == name).ok_or_else(unknown)
    }

    /// The engine of this name, or all the engines if no name is given.
    pub fn offered(&self, name: Option<&str>) -> Answer<Offered> {
        Ok(Offered(name.map_or_else(|| Ok(self.all()), |name| self.named(name).map(|served| vec![served]))?))
    }
}

/// The engines that a request may choose from.
pub struct Offered(pub Vec<Arc<Served>>);

impl Offered {
    /// The engine whose languages are closest, and the first of those that are equally close. With no `from`, the text
    /// decides among those that write `to`.
    pub fn choose(&self, from: Option<&Language>, to: &Language, text: &str) -> Answer<Arc<Served>> {
        let writing = self.0.iter().filter_map(|served| Some((closeness_as_target(&served.to, to)?, served)));
        let writing = Vec::from_iter(writing);
        let sources: Vec<&Language> = writing.iter().map(|(_, served)| &served.from).collect();
        let source = from.or_else(|| detect(text, &sources).map(|found| found.0));
        let ranked =
            writing.iter().filter_map(|&(target, served)| Some(((target, served.from.closeness(source?)?), served)));
        ranked.rev().max_by_key(|&(rank, _)| rank).map(|(_, served)| served.clone()).ok_or_else(|| {
            let pairs: Vec<String> = self.0.iter().map(|served| format!("{} to {}", served.from, served.to)).collect();
            let asked = from.map_or(format!("into {to}"), |from| format!("{from} to {to}"));
            let known = if pairs.is_empty() { "none".to_owned() } else { pairs.join(", ") };
            Failure::bad(format_args!("no engine here translates {asked}; choose a pair that is served: {known}"))
        })
    }
}

fn engines_in(dir: &Path) -> Result<Vec<PathBuf>> {
    if Info::is_in(dir) {
        return Err(Error::in_file(dir, "this is an engine; give it without --dir, or give the folder above it"));
    }
    std::fs::create_dir_all(dir).map_err(|cause| Error::writing(dir, cause))?;
    let listing = std::fs::read_dir(dir).map_err(|cause| Error::reading(dir, cause))?;
    let mut folders: Vec<PathBuf> = listing.flatten().map(|entry| entry.path()).collect();
    folders.retain(|folder| Info::is_in(folder));
    folders.sort();
    Ok(folders)
}
