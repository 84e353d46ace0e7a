//! Files that are uploaded for review. Each has a folder, with the file as it came and the work on it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use lichen_core::{Error, Language, LanguagePair, Reporter, Result, read_file, replace_file};
use lichen_engine::{Checker, DEFAULT_THRESHOLD, Engine, Translated};
use lichen_formats::{Input, Target};
use serde::{Deserialize, Serialize};

use super::review::{Finding, Lesson, Review, Sheet, Subject, Work};
use crate::engines::{Engines, Served};
use crate::failure::{Answer, Failure};
use crate::locked;

const ABOUT: &str = "review.json";
const FILE: &str = "file";
const MOST_SEGMENTS: usize = 100_000;

/// What is known of an upload without opening it.
#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    pub name: String,
    pub engine: String,
    pub from: Language,
    pub to: Language,
    /// The hash of the key that uploaded the file, if that key may only read. Such a key sees no other reviews.
    pub owner: Option<String>,
    pub total: usize,
    pub confirmed: usize,
}

pub struct Upload {
    pub about: About,
    folder: PathBuf,
    file: lichen_engine::Review,
    sheet: Arc<Mutex<Sheet>>,
    engines: Arc<Engines>,
}

impl About {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(ABOUT);
        let damaged = |_| Error::in_file(&path, "this is damaged; restore it from a backup, or delete its folder");
        serde_json::from_slice(&read_file(&path)?).map_err(damaged)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        write(folder, ABOUT, &serde_json::to_vec(self).expect("plain data"))
    }

    fn languages(&self) -> LanguagePair {
        LanguagePair { from: self.from.clone(), to: self.to.clone() }
    }

    fn served(&self, engines: &Engines) -> Answer<Arc<Served>> {
        let found = engines.named(&self.engine).ok().filter(|one| (&one.from, &one.to) == (&self.from, &self.to));
        found
            .ok_or_else(|| Failure::no_engine(format_args!("the engine {} is not served; serve it again", self.engine)))
    }

    /// The work on a file is not lost with its engine.
    fn engine_or_empty(&self, engines: &Engines) -> Arc<Engine> {
        let engine = self.served(engines).and_then(|served| served.engine());
        engine.unwrap_or_else(|_| Engine::empty(&self.languages()).into())
    }

    fn parse(&self, bytes: &[u8], engines: &Engines) -> Answer<lichen_engine::Review> {
        Ok(lichen_engine::Review::open(Input::Bytes { name: &self.name, bytes }, &self.engine_or_empty(engines))?)
    }
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let write = |file: &mut File| file.write_all(bytes).and_then(|()| file.sync_all());
    replace_file(&folder.join(name), folder, write).map_err(|cause| Error::writing(&folder.join(name), cause))
}

impl Upload {
    /// Keeps a file in a new folder. The folder counts as a review only once its description is there.
    pub fn store(folder: &Path, mut about: About, bytes: &[u8], engines: &Engines) -> Answer<()> {
        let segments = about.parse(bytes, engines)?.segments;
        about.total = segments.len();
        about.confirmed = segments.iter().filter(|one| one.target.is_confirmed).count();
        match about.total {
            0 => {
                return Err(
                    Error::in_file(about.name.as_ref(), "it has no segment to translate; choose another").into()
                );
            }
            1..=MOST_SEGMENTS => {}
            _ => return Err(Failure::too_large(format_args!("the file has over {MOST_SEGMENTS} segments; split it"))),
        }
        let stored =
            create_private(folder).and_then(|()| write(folder, FILE, bytes)).and_then(|()| about.write(folder));
        Ok(stored.inspect_err(|_| _ = fs::remove_dir_all(folder))?)
    }

    pub fn open(folder: &Path, engines: &Arc<Engines>) -> Answer<(Review, Arc<Self>)> {
        let about = About::read(folder)?;
        let file = about.parse(&read_file(&folder.join(FILE))?, engines)?;
        let sheet = Arc::new(Mutex::new(Sheet::open(folder, file.segments.clone())?));
        let own =
            Arc::new(Self { about, folder: folder.to_owned(), file, sheet: sheet.clone(), engines: engines.clone() });
        Ok((Review::new(sheet, own.clone()), own))
    }

    /// The file with each segment's text or draft, and the number of those that were left out for their inline codes.
    pub fn written(&self) -> Answer<(Vec<u8>, usize)> {
        let sheet = locked(&self.sheet);
        let target = |segment: &lichen_engine::Segment| {
            let state = sheet.state(segment);
            let draft = || Some(sheet.drafts.get(&segment.id)?.draft["text"].as_str()?.to_owned());
            Target { text: state.text.or_else(draft).unwrap_or_default(), is_confirmed: state.is_confirmed }
        };
        let targets = Vec::from_iter(sheet.segments.iter().map(target));
        drop(sheet);
        Ok(self.file.write(&targets).map(|(bytes, left_out)| (bytes, left_out.len()))?)
    }

    /// Brings the count in the list of reviews up to date.
    pub fn recount(&self) {
        let sheet = locked(&self.sheet);
        let about = About { confirmed: sheet.confirmed_count(), ..self.about.clone() };
        if About::read(&self.folder).is_ok_and(|old| old.confirmed != about.confirmed) {
            _ = about.write(&self.folder);
        }
    }

    fn served(&self) -> Answer<Arc<Served>> {
        self.about.served(&self.engines)
    }
}

/// Creates a folder that only its owner can read, since it will hold users' text.
pub fn create_private(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|cause| Error::writing(folder, cause))
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Subject for Upload {
    fn languages(&self) -> LanguagePair {
        self.about.languages()
    }

    fn engine(&self) -> Answer<Arc<Engine>> {
        self.served()?.engine()
    }

    fn checker(&self) -> Answer<Arc<Engine>> {
        Ok(self.about.engine_or_empty(&self.engines))
    }

    fn learn(&self, lesson: &mut Lesson) -> Answer<()> {
        let began = now();
        let learned = self.served()?.folder().correct(&lesson.corrections)?;
        lesson.time = began..=now();
        let new = std::collections::HashSet::<String>::from_iter(learned.corrected);
        lesson.corrections.retain(|correction| new.contains(&correction.source));
        Ok(())
    }

    fn unlearn(&self, Lesson { corrections, time, .. }: &Lesson) -> Answer<()> {
        if *time.end() > 0 && !corrections.is_empty() {
            self.served()?.folder().take_back(corrections, time.clone()).map_err(Failure::opening)?;
        }
        Ok(())
    }

    fn restore(&self, _: u64, work: Vec<(String, Option<Work>)>) -> Answer<()> {
        Ok(locked(&self.sheet).record(work)?)
    }

    fn add_term(&self, source: &str, target: &str) -> Answer<Option<String>> {
        Ok(self.served()?.folder().learn_term(source, target).map(|()| None)?)
    }

    fn take_back_term(&self, source: &str, target: &str, _: Option<&str>) -> Answer<()> {
        Ok(self.served()?.folder().unlearn_term(source, target)?)
    }

    fn findings(&self) -> Answer<Vec<Finding>> {
        let given = Vec::from_iter(self.file.segments.iter().filter(|one| one.target.is_confirmed));
        let all = Vec::from_iter(
            given.iter().map(|one| Translated { request: one.request(), translation: &one.target.text }),
        );
        let checker = Checker::new(None, Vec::new(), None, Reporter::silent())?;
        let found = given.iter().zip(checker.problems(&self.languages(), &all, Reporter::silent())?);
        let findings = found.flat_map(|(segment, problems)| {
            let sure = problems.into_iter().filter(|problem| problem.is_error || problem.score >= DEFAULT_THRESHOLD);
            sure.map(|problem| Finding { id: segment.id.clone(), text: segment.target.text.clone(), problem })
        });
        Ok(findings.collect())
    }
}
