//! Each language's engine, which is cached outside the repository and brought up to date by difference.
//!
//! The cache is only a saving. It can be deleted at any time, and a run that cannot write it still works.

use std::collections::HashSet;
use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use lichen_core::{Error, Event, LanguagePair, Reporter, Result};
use lichen_engine::{BaseRequest, BuildConfig, Destination, Engine, Existing, Precision};
use lichen_hub::Found;
use lichen_memory::{Entry, Memory, read_backgrounds};

use crate::Project;

/// An engine is built again once more than one in this many of its pairs are new.
const REBUILT_AT_ONE_IN: usize = 10;

/// The engine for one language, with `entries` as its memory. `None` if there is no base, memory or background.
pub fn engine(
    project: &Project,
    languages: &LanguagePair,
    entries: Vec<Entry>,
    reporter: &Reporter,
) -> Result<Option<Engine>> {
    let settings = &project.settings;
    let request = settings.base.as_deref().map(str::parse::<BaseRequest>).transpose()?;
    let background = read_backgrounds(&settings.backgrounds, languages, false, Reporter::silent())?;
    let cached = |base: Option<&str>| updated(&folder(project, languages, base)?, &entries, &background);
    let mut setting = settings.base.as_deref();
    let engine = match cached(setting) {
        Some(engine) => engine,
        None => {
            let found = request.as_ref().map(|one| lichen_hub::resolve(one, &languages.from, &languages.to, reporter));
            let base = match found {
                // The build finds it again, in the cache, and tries it if `auto` or `best` chose it.
                Some(Ok(Found::Base(_))) => request.clone(),
                None | Some(Ok(Found::NoModel(_))) => None,
                // The engine is cached as one without a base, so the next run asks the hub again.
                Some(Err(Error::Download { .. })) if request.as_ref().is_some_and(BaseRequest::is_automatic) => {
                    reporter.notice(format_args!("{}: the model hub could not be asked for a base", languages.to));
                    setting = None;
                    None
                }
                Some(Err(error)) => return Err(error),
            };
            if base.is_none() && entries.is_empty() && background.is_empty() {
                return Ok(None);
            }
            match cached(setting).filter(|_| setting != settings.base.as_deref()) {
                Some(engine) => engine,
                None => {
                    let config = BuildConfig {
                        base,
                        own_entries: entries,
                        background_entries: background,
                        ..BuildConfig::new(languages.clone())
                    };
                    built(config, folder(project, languages, setting), reporter)?
                }
            }
        }
    };
    with_terms(engine, &settings.glossaries, reporter).map(Some)
}

/// A glossary need not have every language of the project.
pub fn with_terms(engine: Engine, glossaries: &[PathBuf], reporter: &Reporter) -> Result<Engine> {
    glossaries.iter().try_fold(engine, |engine, path| {
        match engine.with_glossaries(std::slice::from_ref(path), Reporter::silent()) {
            Err(error @ Error::OtherLanguages { .. }) => {
                reporter.notice(format_args!("{}: passed over {error}", engine.languages().to));
                Ok(engine)
            }
            outcome => outcome,
        }
    })
}

/// The cached engine with the entries that it lacks. `None` if it has to be built again: because much is new, because its
/// background is another, or because it has a pair that is gone and that no newer one outranks.
fn updated(folder: &Path, entries: &[Entry], background: &[Entry]) -> Option<Engine> {
    fn id(entry: &Entry) -> (&str, Option<&str>, Option<usize>) {
        (&entry.source, entry.context.as_deref(), entry.plural_form)
    }
    fn whole(entry: &Entry) -> ((&str, Option<&str>, Option<usize>), &str, bool) {
        (id(entry), &entry.target, entry.is_correction())
    }
    // Damage that was found only while drafting would fail the run.
    lichen_engine::verify_folder(folder).ok()?;
    let engine = Engine::open(folder, Precision::Int8, Reporter::silent()).ok()?;
    if !engine.memory.background().into_iter().flat_map(Memory::entries).eq(background) {
        return None;
    }
    let stored: HashSet<_> = engine.memory.entries().map(whole).collect();
    let wanted: HashSet<_> = entries.iter().map(whole).collect();
    let new = Vec::from_iter(entries.iter().filter(|entry| !stored.contains(&whole(entry))).cloned());
    let outranked: HashSet<_> = new.iter().map(id).collect();
    let is_sound = stored.difference(&wanted).all(|gone| !gone.2 && outranked.contains(&gone.0));
    if !is_sound || new.len() * REBUILT_AT_ONE_IN > stored.len() {
        return None;
    }
    tracing::info!(language = %engine.languages().to, new = new.len(), "took an engine from the cache");
    if new.is_empty() { Some(engine.clone()) } else { engine.with_more_entries(new).ok() }
}

fn built(mut config: BuildConfig, folder: Option<PathBuf>, reporter: &Reporter) -> Result<Engine> {
    // An app's unknown words are mostly ordinary ones, keys and brands, and none of those is to be spelled by its sound.
    config.phrase_options.no_transliteration = true;
    let reporter = reporter.clone();
    let of_warnings = Reporter::new(move |event| {
        if let Event::Warning(line) = event {
            reporter.warn(line);
        }
    });
    let engine = lichen_engine::build(&config, None, Precision::Int8, &of_warnings)?;
    let save = |folder: PathBuf| {
        let mut builder = DirBuilder::new();
        // The engines hold the project's text.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let parent = folder.parent().unwrap_or(&folder);
        builder.recursive(true).create(parent).map_err(|cause| Error::writing(parent, cause))?;
        engine.save(Destination::claim(&folder, Existing::Discard, Reporter::silent())?)
    };
    if let Some(Err(error)) = folder.map(save) {
        tracing::warn!(%error, "could not cache an engine");
    }
    Ok(engine)
}

/// Where the engine is cached that a project has for a language and a setting of `base`.
fn folder(project: &Project, languages: &LanguagePair, base: Option<&str>) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let identity = format!("{:?} {} {base:?} {}", project.root, languages.from, env!("CARGO_PKG_VERSION"));
    let name = format!("{:016x}", twox_hash::XxHash3_64::oneshot(identity.as_bytes()));
    Some(caches.join("lichen/engines").join(name).join(languages.to.tag()))
}
