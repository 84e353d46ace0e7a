//! One language of a project, as the subject of a review.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use lichen_core::{Language, LanguagePair};
use lichen_engine::{Engine, Segment};
use lichen_project::ProjectReview;

use super::Project;
use super::engine::LanguageEngine;
use super::files::Files;
use crate::failure::Answer;
use crate::locked;
use crate::work::in_own_pool;
use crate::workbench::review::{Finding, Lesson, Review, Sheet, Subject, Work};
use crate::workbench::uploads::create_private;

/// A request waits this long for the files to be written. A large project's are finished after it has been answered.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct LanguageReview {
    project: ProjectReview,
    languages: LanguagePair,
    sheet: Arc<Mutex<Sheet>>,
    engine: Arc<LanguageEngine>,
    files: Mutex<Files>,
    /// Whether a thread is waiting for its turn to synchronize.
    is_due: AtomicBool,
    errors: Mutex<Vec<String>>,
}

impl LanguageReview {
    pub fn open(project: &Project, language: &Language) -> Answer<(Review, Arc<Self>)> {
        let (folder, project) = (project.work_folder(language), project.review.clone());
        let queue = project.queue(language)?;
        create_private(&folder)?;
        let sheet = Arc::new(Mutex::new(Sheet::open(&folder, queue.segments.clone())?));
        let languages = queue.languages.clone();
        let engine = LanguageEngine::new(project.clone(), languages.clone());
        let errors = Mutex::new(queue.errors.iter().map(ToString::to_string).collect());
        let files = Files::new(project.clone(), sheet.clone(), engine.clone(), queue).into();
        let own =
            Arc::new(Self { project, languages, sheet: sheet.clone(), engine, files, is_due: false.into(), errors });
        Ok((Review::new(sheet, own.clone()), own))
    }

    /// Writes what is confirmed, and returns when that is done.
    pub fn synchronize_now(&self) {
        let mut files = locked(&self.files);
        self.is_due.store(false, SeqCst);
        let files = &mut *files;
        let failure = in_own_pool(rayon::current_num_threads(), || Ok(files.synchronize()?)).err();
        let errors = files.queue.errors.iter().map(ToString::to_string);
        *locked(&self.errors) = errors.chain(failure.map(|failure| failure.message)).collect();
    }
}

impl Subject for LanguageReview {
    fn languages(&self) -> LanguagePair {
        self.languages.clone()
    }

    fn engine(&self) -> Answer<Arc<Engine>> {
        self.engine.get()
    }

    fn checker(&self) -> Answer<Arc<Engine>> {
        self.engine.checker()
    }

    fn learn(&self, lesson: &mut Lesson) -> Answer<()> {
        self.engine.learn(lesson.clone());
        Ok(())
    }

    fn unlearn(&self, lesson: &Lesson) -> Answer<()> {
        self.engine.unlearn(lesson);
        Ok(())
    }

    fn synchronize(self: Arc<Self>) {
        let is_busy = self.files.try_lock().is_err();
        if !self.is_due.swap(true, SeqCst) {
            let (done, finished) = mpsc::channel();
            std::thread::spawn(move || {
                self.synchronize_now();
                done.send(())
            });
            _ = finished.recv_timeout(if is_busy { Duration::ZERO } else { PATIENCE });
        }
    }

    fn restore(&self, serial: u64, work: Vec<(String, Option<Work>)>) -> Answer<()> {
        Ok(locked(&self.files).restore(serial, work)?)
    }

    fn add_term(&self, source: &str, target: &str) -> Answer<Option<String>> {
        Ok(self.project.set_term(&self.languages, source, Some(target)).inspect(|_| self.engine.unload())?)
    }

    fn take_back_term(&self, source: &str, _: &str, replaced: Option<&str>) -> Answer<()> {
        Ok(self.project.set_term(&self.languages, source, replaced).map(|_| self.engine.unload())?)
    }

    fn findings(&self) -> Answer<Vec<Finding>> {
        let found = self.project.findings(&self.languages.to)?;
        let segments = locked(&self.sheet).segments.clone();
        let identity = |one: &Segment| (one.file.clone(), one.key.clone(), one.source().to_owned());
        let mut places = HashMap::<_, Vec<&Segment>>::new();
        segments.iter().for_each(|segment| places.entry(identity(segment)).or_default().push(segment));
        let placed = |finding: lichen_project::Finding| {
            let file = finding.file.to_string_lossy().replace('\\', "/");
            let forms = places.get(&(Some(file), Some(finding.key), finding.source))?;
            let segment = forms.iter().find(|form| form.target.text == finding.translation).or(forms.first())?;
            Some(Finding { id: segment.id.clone(), text: finding.translation, problem: finding.problem })
        };
        Ok(found.into_iter().filter_map(placed).collect())
    }

    fn errors(&self) -> Vec<String> {
        locked(&self.errors).clone()
    }
}
