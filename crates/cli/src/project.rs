//! `lichen init`, `sync`, `status` and `approve`.

use lichen_engine::Formality;
use std::path::PathBuf;

use clap::Args;
use lichen_core::{Error, Language, Reporter, Result, counted};
use lichen_formats::Output;
use lichen_project::{Project, SyncOptions};

use crate::llm::LlmOptions;
use crate::{print, send_all};

#[derive(Args)]
pub struct Init {
    /// The language of the source files [default: what the files suggest]
    #[arg(long, value_name = "L")]
    from: Option<Language>,
}

#[derive(Args)]
pub struct Sync {
    /// Do only this language, or start it if the project lacks it. It may be given several times
    #[arg(long, value_name = "L", value_delimiter = ',')]
    language: Vec<Language>,
    /// Write the drafts under the threshold too
    #[arg(long)]
    all: bool,
    /// Show the changes as a diff, and write none
    #[arg(long)]
    dry_run: bool,
    /// Draft nothing, and exit with 1 if there is work
    #[arg(long, conflicts_with_all = ["dry_run", "report", "redraft", "llm"])]
    check: bool,
    /// Remove the translations of keys that the source has lost
    #[arg(long)]
    prune: bool,
    /// Make the drafts that nobody has touched again, with what has been learned since
    #[arg(long)]
    redraft: bool,
    /// Other projects' translations, besides those of lichen.toml [default: $LICHEN_BACKGROUND]
    #[arg(long, value_name = "FILE|FOLDER")]
    background: Vec<PathBuf>,
    /// How drafts address the reader [default: as the translations do, unless lichen.toml says]
    #[arg(long, value_name = "formal|informal")]
    formality: Option<Formality>,
    /// Describe the drafts in Markdown for a pull request, the most useful to review first
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    llm: LlmOptions,
}

#[derive(Args)]
pub struct Status {
    /// Count only this language. It may be given several times
    #[arg(long, value_name = "L", value_delimiter = ',')]
    language: Vec<Language>,
    /// Write JSON, and exit with 1 if a sync has work
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Approve {
    /// The keys to approve, each alone or as FILE:KEY [default: all of Lichen's drafts]
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Approve only in this language. It may be given several times
    #[arg(long, value_name = "L", value_delimiter = ',')]
    language: Vec<Language>,
    /// Approve stale translations as they stand, and drop their drafts
    #[arg(long)]
    keep: bool,
}

pub fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|cause| Error::reading(".".as_ref(), cause))
}

/// The project that the working folder is in. Only `sync` may start a language.
fn open(languages: &[Language], backgrounds: &[PathBuf], may_start: bool) -> Result<Project> {
    let mut project = Project::open(&working_folder()?, languages)?;
    project.settings.backgrounds.extend(lichen_engine::background_paths(backgrounds.to_vec()));
    let is_known = |language: &Language| {
        let project = Project::open(&project.root, std::slice::from_ref(language));
        project.is_ok_and(|one| {
            one.files.iter().flat_map(|file| &file.targets).any(|target| one.root.join(&target.1).exists())
        })
    };
    match languages.iter().find(|language| !may_start && !is_known(language)) {
        Some(new) => {
            Err(Error::new(format_args!("the project has no {new}; start it with lichen sync --language {new}")))
        }
        None => Ok(project),
    }
}

pub fn init(arguments: &Init, reporter: &Reporter) -> Result<()> {
    let folder = working_folder()?;
    print(lichen_project::init(&folder, arguments.from.as_ref())?.trim_end())?;
    let errors = lichen_project::start_lock(&Project::open(&folder, &[])?, reporter)?;
    errors.iter().for_each(|error| reporter.warn(format_args!("Warning: {error}")));
    Ok(())
}

pub fn sync(arguments: &Sync, reporter: &Reporter) -> Result<()> {
    let mut project = open(&arguments.language, &arguments.background, true)?;
    project.settings.formality = arguments.formality.or(project.settings.formality);
    let llm = arguments.llm.open(reporter)?;
    let options = SyncOptions {
        llm: llm.as_ref(),
        writes_all: arguments.all,
        prunes: arguments.prune,
        redrafts: arguments.redraft,
        names_languages: !arguments.language.is_empty(),
        is_dry_run: arguments.dry_run,
    };
    if arguments.check {
        let status = lichen_project::status(&project, options)?;
        for language in status.languages.iter().filter(|language| language.work > 0) {
            reporter.notice(format_args!("{}: {} to sync", language.language, counted(language.work, "message")));
        }
        return conclude(status.errors, reporter).and_then(|()| refuse_work(status.has_work));
    }
    arguments.report.iter().try_for_each(|path| lichen_project::check_report_path(path))?;
    let report = Output::optional(&arguments.report)?;
    let synced = lichen_project::sync(&project, options, reporter)?;
    send_all(Output::create(None)?, synced.diff.as_bytes())?;
    synced.summary.iter().for_each(|line| reporter.notice(line));
    llm.iter().for_each(|llm| llm.report());
    if synced.summary.is_empty() && synced.errors.is_empty() {
        reporter.notice("Nothing to draft");
    } else if arguments.dry_run {
        reporter.notice("This was a dry run, so no file has changed");
    }
    report.map_or(Ok(()), |output| send_all(output, synced.report.as_bytes()))?;
    conclude(synced.errors, reporter)
}

pub fn status(arguments: &Status, reporter: &Reporter) -> Result<()> {
    let status = lichen_project::status(&open(&arguments.language, &[], false)?, SyncOptions::default())?;
    print(&if arguments.json {
        serde_json::to_string_pretty(&status).expect("plain data")
    } else {
        status.to_string()
    })?;
    conclude(status.errors, reporter).and_then(|()| refuse_work(arguments.json && status.has_work))
}

pub fn approve(arguments: &Approve, reporter: &Reporter) -> Result<()> {
    let project = open(&arguments.language, &[], false)?;
    let approved = lichen_project::approve(&project, &arguments.keys, arguments.keep, reporter)?;
    approved.summary.iter().for_each(|line| reporter.notice(line));
    if approved.summary.is_empty() && approved.errors.is_empty() {
        reporter.notice("Nothing to approve");
    }
    conclude(approved.errors, reporter)
}

/// Shows every error, and fails with the last.
fn conclude(mut errors: Vec<Error>, reporter: &Reporter) -> Result<()> {
    let last = errors.pop();
    errors.iter().for_each(|error| reporter.warn(format_args!("error: {error}")));
    last.map_or(Ok(()), Err)
}

fn refuse_work(has_work: bool) -> Result<()> {
    if has_work { Err(Error::new("the translations are not up to date; run lichen sync")) } else { Ok(()) }
}
