//! All the reviews that a server keeps, and which of them are open.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::http::StatusCode;
use lichen_core::{Error, Result};

use super::project::{LanguageReview, Project};
use super::review::{Review, Sheet};
use super::uploads::{About, Upload};
use crate::engines::Engines;
use crate::failure::{Answer, Failure};
use crate::{Settings, locked};

/// Past this many segments in all the open reviews, those that nobody is using are closed.
const MOST_OPEN_SEGMENTS: usize = 200_000;
const MOST_OPEN: usize = 32;
const MOST_UPLOADS: usize = 500;
/// The most uploads of one key that may only read.
const MOST_OF_A_READER: usize = 20;

pub struct Reviews {
    /// The project, in `lichen review`. Such a server has no uploads.
    pub project: Option<Arc<Project>>,
    uploads: PathBuf,
    engines: Arc<Engines>,
    /// The open reviews, the most recently used last.
    open: Mutex<VecDeque<Arc<Open>>>,
    /// It is held while a review is opened, stored or removed.
    opening: Mutex<()>,
}

pub struct Open {
    pub id: String,
    pub review: Review,
    pub kind: Kind,
    size: usize,
}

pub enum Kind {
    Upload(Arc<Upload>),
    Language(Arc<LanguageReview>),
}

impl Reviews {
    /// Opens the reviews, and writes whatever a killed server has left confirmed and unwritten.
    pub fn open(settings: &Settings, engines: Arc<Engines>, uploads: PathBuf) -> Result<Arc<Self>> {
        let project = settings.project.clone().map(Project::open).transpose()?;
        let own = Arc::new(Self { project, uploads, engines, open: Mutex::default(), opening: Mutex::default() });
        if let Some(project) = &own.project {
            for language in
                project.languages().iter().filter(|one| Sheet::has_confirmed_work(&project.work_folder(one)))
            {
                if let Err(failure) = own.get(&language.tag(), None) {
                    settings.reporter.warn(format_args!("Warning: {language}: {}", failure.message));
                }
            }
        }
        own.finish_writing();
        Ok(own)
    }

    /// Returns when every confirmed text that can be written is in its file.
    pub fn finish_writing(&self) {
        let all = locked(&self.open).clone();
        all.iter().for_each(|open| open.finish_writing());
    }

    /// A review by its id. `owner` is that of a key that may only read. This blocks if the review has to be opened.
    pub fn get(&self, id: &str, owner: Option<&str>) -> Answer<Arc<Open>> {
        if let Some(open) = self.if_open(id, owner)? {
            return Ok(open);
        }
        let _turn = locked(&self.opening);
        if let Some(open) = self.if_open(id, owner)? {
            return Ok(open);
        }
        let (review, kind) = match &self.project {
            Some(project) => {
                LanguageReview::open(project, &project.language(id)?).map(|(one, own)| (one, Kind::Language(own)))
            }
            None => Upload::open(&self.folder(id, owner)?, &self.engines).map(|(one, own)| (one, Kind::Upload(own))),
        }?;
        let size = locked(&review.sheet).segments.len();
        let open = Arc::new(Open { id: id.to_owned(), review, kind, size });
        let mut all = locked(&self.open);
        all.push_back(open.clone());
        let mut closed = Vec::new();
        while (all.len() > MOST_OPEN || all.iter().map(|open| open.size).sum::<usize>() > MOST_OPEN_SEGMENTS)
            && let Some(unused) = all.iter().position(|open| Arc::strong_count(open) == 1)
        {
            closed.extend(all.remove(unused));
        }
        drop(all);
        closed.iter().for_each(|open| open.finish_writing());
        Ok(open)
    }

    fn if_open(&self, id: &str, owner: Option<&str>) -> Answer<Option<Arc<Open>>> {
        let mut all = locked(&self.open);
        let found = all.iter().position(|open| open.id == id).and_then(|at| all.remove(at));
        all.extend(found.clone());
        match found.as_ref().map(|open| &open.kind) {
            Some(Kind::Upload(upload)) if !is_visible(&upload.about, owner) => Err(unknown()),
            _ => Ok(found),
        }
    }

    /// The folder of an upload that exists, and that this owner may see.
    fn folder(&self, id: &str, owner: Option<&str>) -> Answer<PathBuf> {
        let folder = Some(self.uploads.join(id)).filter(|folder| is_id(id) && folder.exists()).ok_or_else(unknown)?;
        is_visible(&About::read(&folder)?, owner).then_some(folder).ok_or_else(unknown)
    }

    /// The uploads that an owner may see, each with its id and the time of its last change.
    pub fn uploads(&self, owner: Option<&str>) -> Vec<(String, About, Option<SystemTime>)> {
        let entries = std::fs::read_dir(&self.uploads).into_iter().flatten().flatten();
        let described = |entry: std::fs::DirEntry| {
            let about = About::read(&entry.path()).ok().filter(|about| is_visible(about, owner))?;
            Some((entry.file_name().into_string().ok()?, about, Sheet::last_change(&entry.path())))
        };
        entries.filter_map(described).collect()
    }

    /// Keeps an upload, unless one has this id already.
    pub fn add(&self, id: &str, about: About, bytes: &[u8]) -> Answer<()> {
        if self.project.is_some() || !is_id(id) {
            return Err(Failure::bad("this file cannot be kept here; upload it to `lichen serve`"));
        }
        let _turn = locked(&self.opening);
        let (folder, owner) = (self.uploads.join(id), about.owner.as_deref());
        if folder.exists() {
            return self.folder(id, owner).map(drop);
        }
        let most = if owner.is_some() { MOST_OF_A_READER } else { MOST_UPLOADS };
        if self.uploads(owner).len() >= most {
            let problem = format_args!("{most} files are under review; remove one that is finished");
            return Err(Failure::new(StatusCode::INSUFFICIENT_STORAGE, problem));
        }
        Upload::store(&folder, about, bytes, &self.engines)
    }

    pub fn remove(&self, id: &str, owner: Option<&str>) -> Answer<()> {
        let _turn = locked(&self.opening);
        let folder = self.folder(id, owner)?;
        locked(&self.open).retain(|open| open.id != id);
        Ok(std::fs::remove_dir_all(&folder).map_err(|cause| Error::writing(&folder, cause))?)
    }
}

impl Open {
    fn finish_writing(&self) {
        if let Kind::Language(language) = &self.kind {
            language.synchronize_now();
        }
    }
}

/// Whether a text has the form of [`random_id`](crate::random_id), and so is safe as a folder's name.
fn is_id(id: &str) -> bool {
    id.len() == 36 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn is_visible(about: &About, owner: Option<&str>) -> bool {
    owner.is_none() || about.owner.as_deref() == owner
}

fn unknown() -> Failure {
    Failure::not_found("the server has no such review; choose one from its list")
}
