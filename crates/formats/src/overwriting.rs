//! Refuses an output whose writing would destroy something that people have made.

use std::io::Read;
use std::path::{Path, PathBuf};

use lichen_core::{Error, LanguagePair, Result, counted};

use crate::document::FormatKind;
use crate::file_format::Named;
use crate::xml::Xml;
use crate::{FileFormat, MemoryFile, Pair, input, read_memory};

/// How much of a file is read to recognise what it holds.
const START_BYTES: u64 = 64 << 10;

/// The names that an engine's folder holds, beside which a user's own files may lie.
const ENGINE_PARTS: [&str; 6] = ["manifest.json", "manifest.next", "lock", "lock.merge", "segments", "models"];

/// What a command is about to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A translated file of this format.
    Translation(FileFormat),
    /// A JSON object for each translated line.
    JsonLines,
    /// A translation memory in TMX.
    Tmx,
    /// The page that compares an engine's methods.
    Report,
    /// An aligner's table of words and their translations.
    Lexicon,
    /// A model, word links, a picture or the like.
    Other,
}

/// Whether both paths lead to one existing file, through links, `.` and `..` too. `-` as `input` is standard input.
pub fn is_same_file(output: &Path, input: &Path) -> bool {
    // Opening a pipe to look at it could block, or end its reader's input.
    if !output.is_file() {
        return false;
    }
    let handle = match input {
        _ if input == Path::new("-") => same_file::Handle::stdin(),
        _ if input.is_file() => same_file::Handle::from_path(input),
        _ => return false,
    };
    handle.is_ok_and(|handle| same_file::Handle::from_path(output).is_ok_and(|other| other == handle))
}

/// Whether `path` is a file that holds more than white space. A pipe or a terminal does not.
pub fn holds_something(path: &Path) -> Result<bool> {
    if is_stream(path) || !path.is_file() {
        return Ok(false);
    }
    Ok(!start_of(path)?.is_empty())
}

/// Refuses a read-only file and a part of an engine. No command may write those, whatever it writes.
pub fn check_writable(path: &Path) -> Result<()> {
    // The mode is looked at because renaming onto a file needs no permission for it, and root needs none at all.
    if path.metadata().is_ok_and(|found| found.is_file() && found.permissions().readonly()) {
        return Err(Error::in_file(path, "this file is read-only; make it writable, or choose another name"));
    }
    let in_real_folder = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    let Some(real) = path.canonicalize().ok().or_else(in_real_folder) else { return Ok(()) };
    let is_engine = |folder: &Path| folder.join("manifest.json").is_file() && folder.join("segments").is_dir();
    for part in real.ancestors().filter(|part| ENGINE_PARTS.iter().any(|name| part.ends_with(name))) {
        if let Some(engine) = part.parent().filter(|folder| is_engine(folder)) {
            let problem = format_args!("this is a part of the engine {}; choose another name", engine.display());
            return Err(Error::in_file(path, problem));
        }
    }
    Ok(())
}

/// Refuses an output that is named as a file of another format than `content`, or that holds one. Whether an existing
/// file of the same format may be replaced is for the caller to say.
pub fn check_format(path: &Path, content: Content) -> Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    // A link's own name may say nothing of the file that it leads to.
    for name in [Some(path.to_owned()), path.canonicalize().ok()].into_iter().flatten() {
        let named = Named::of(&name);
        let Some(description) = named.description().filter(|_| !content.may_be_named(&name)) else { continue };
        // A model may have any name that takes nothing away.
        if content != Content::Other || holds_something(path)? {
            let problem = format_args!(
                "this name is that of {description}, but what would be written is {}; choose another name",
                content.description()
            );
            return Err(Error::in_file(path, problem));
        }
    }
    if !holds_something(path)? {
        return Ok(());
    }
    let start = start_of(path)?;
    let is_plain_name = Named::of(path).description().is_none();
    let may_replace = match content {
        Content::Translation(FileFormat::TEXT) | Content::Other => !is_structured(&start),
        Content::Translation(format) if format.kind() == FormatKind::Page => !is_plain_name || !is_structured(&start),
        // These are read whole before they are replaced, and any fault is then found with its line.
        Content::Translation(_) | Content::Tmx => true,
        Content::JsonLines => is_translated_line(&start) || is_plain_name && !is_structured(&start),
        Content::Lexicon => is_lexicon_line(&start) || is_plain_name && !is_structured(&start),
        Content::Report => start.contains("<title>Lichen, ") || is_plain_name && !is_structured(&start),
    };
    if !may_replace {
        let problem = format_args!(
            "this file holds something other than {}, which would be lost; choose another name",
            content.description()
        );
        return Err(Error::in_file(path, problem));
    }
    Ok(())
}

/// How a file is to be translated into an output.
pub struct TranslationOutput<'a> {
    /// The file to translate, where `-` is standard input.
    pub source: &'a Path,
    /// What would be written.
    pub content: Content,
    /// Whether the user has named the format, so that the names of the files need not.
    pub is_format_named: bool,
    /// Whether an existing page may be replaced.
    pub overwrites: bool,
}

impl TranslationOutput<'_> {
    /// Refuses an `output` whose writing would lose anything. Returns whether it is an existing translation with keys,
    /// which is to be brought up to date.
    pub fn check(&self, output: &Path) -> Result<bool> {
        let format = if let Content::Translation(format) = self.content { format } else { FileFormat::TEXT };
        if !is_stream(output) && is_same_file(output, self.source) {
            if format.is_bilingual() {
                return Ok(false);
            }
            let problem = "this is the file to translate, and its text would be lost; choose another output";
            return Err(Error::in_file(output, problem));
        }
        let exists = holds_something(output)?;
        let is_misnamed = !self.content.may_be_named(output) && Named::of(output).description().is_some();
        let is_named_alike = input::extension(output) == input::extension(self.source);
        let is_unsupported = matches!(Named::of(output), Named::Unsupported(_));
        // With --format, a name may be anything that the source's is. An existing file must still lose nothing.
        let is_meant = self.is_format_named
            && is_misnamed
            && (is_named_alike || is_unsupported)
            && (!exists || is_unsupported || format.has_keys());
        if !is_meant {
            check_format(output, self.content)?;
        }
        let is_plain_text = format == FileFormat::TEXT && !is_meant;
        let is_data = || Ok::<_, Error>(self.content != Content::JsonLines && may_be_data(&start_of(output)?));
        if exists && !format.has_keys() && !self.overwrites && (!is_plain_text || is_data()?) {
            let problem = "this file exists, and people may have worked on it; add --overwrite to replace it";
            return Err(Error::in_file(output, problem));
        }
        Ok(exists && format.has_keys())
    }

    /// Refuses to add another table's rows to an existing `output` that is one of `memories`, or lies in one. A table
    /// has no mark for a draft, so the next build would take the drafts for people's translations.
    pub fn check_is_no_memory(&self, output: &Path, memories: &[PathBuf]) -> Result<()> {
        let holds_output = |memory: &PathBuf| {
            let real = output.canonicalize().ok().zip(memory.canonicalize().ok());
            is_same_file(output, memory) || real.is_some_and(|(output, folder)| output.starts_with(folder))
        };
        if self.content == Content::Translation(FileFormat::TABLE) && memories.iter().any(holds_output) {
            let problem = "the command reads this table as a memory, in which drafts would pass for people's \
                           translations; choose another output";
            return Err(Error::in_file(output, problem));
        }
        Ok(())
    }
}

/// Refuses to replace a memory that has any pair besides those for which `is_kept` holds.
pub fn check_memory(path: &Path, languages: &LanguagePair, is_kept: impl Fn(&Pair) -> bool) -> Result<()> {
    if !holds_something(path)? {
        return Ok(());
    }
    let LanguagePair { from, to } = languages;
    let problem = match count_lost(path, languages, is_kept) {
        Some(0) => return Ok(()),
        Some(count) => format!("this memory has {} that would be lost", counted(count, "translation")),
        None => format!("this file exists, and is no TMX memory from {from} to {to}"),
    };
    Err(Error::in_file(path, format_args!("{problem}; choose another name, or delete it first")))
}

/// How many translations a TMX file has besides the kept ones. `None` if it cannot be read as a memory for the
/// languages.
fn count_lost(path: &Path, languages: &LanguagePair, is_kept: impl Fn(&Pair) -> bool) -> Option<usize> {
    let mut xml = Xml::open(path).ok()?;
    xml.root().ok().filter(|root| root.local_name() == "tmx")?;
    // A unit has its source once, and any number of other languages.
    let mut translations = 0isize;
    while let Some(element) = xml.start().ok()? {
        translations += isize::from(element.local_name() == "tuv") - isize::from(element.local_name() == "tu");
    }
    let (files, _) = read_memory(path, languages).ok()?;
    let kept = files.into_iter().flat_map(MemoryFile::into_pairs).filter(is_kept).count();
    Some(usize::try_from(translations).unwrap_or(0).saturating_sub(kept))
}

impl Content {
    fn may_be_named(self, path: &Path) -> bool {
        let extension = input::extension(path);
        match (self, Named::of(path)) {
            (Self::Translation(format), Named::Format(named)) => format.may_be_named(named),
            (Self::Translation(_), _) => false,
            (Self::JsonLines, _) => ["json", "jsonl", "ndjson"].contains(&&*extension),
            (Self::Tmx, _) => ["tmx", "xml"].contains(&&*extension),
            (Self::Report, named) => named == Named::Format(FileFormat::HTML),
            (Self::Lexicon, _) => ["tsv", "tab", "csv"].contains(&&*extension),
            (Self::Other, _) => extension == "svg",
        }
    }

    fn description(self) -> String {
        match self {
            Self::Translation(format) => format.to_string(),
            Self::JsonLines => "lines of JSON".to_owned(),
            Self::Tmx => "a TMX memory".to_owned(),
            Self::Report => "a report in HTML".to_owned(),
            Self::Lexicon => "a lexicon".to_owned(),
            Self::Other => "this command's output".to_owned(),
        }
    }
}

/// Whether the name stands for an open stream. The shell may have sent that to a file, which is then only added to.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|one| path.starts_with(one))
}

/// The first text of a file, unpacked, from its first character that is not white space.
fn start_of(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    input::unpacked(input::open(path)?)
        .and_then(|reader| reader.take(START_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| input::read_error(path, cause))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let is_whole = (bytes.len() as u64) < START_BYTES;
    Ok(Some(text.trim_start()).filter(|rest| is_whole || !rest.is_empty()).unwrap_or(&text).to_owned())
}

/// Whether a file that begins so is a catalogue, a memory, a glossary or a file of strings, whatever its name.
fn is_structured(start: &str) -> bool {
    let has_line = |beginning: &str| start.lines().any(|line| line.starts_with(beginning));
    let roots = ["<tmx", "<xliff", "<resources", "<martif", "<tbx", "<TS", "<plist", "<resheader"];
    has_line("msgid \"") && has_line("msgstr")
        || start.starts_with('<') && roots.iter().any(|root| start.contains(root))
        || start.lines().next().is_some_and(|line| line.trim_end() == "{")
}

/// Whether a file begins as tab-separated pairs do, as JSON on one line, as subtitles or as an office document. An
/// earlier translation may look so too.
fn may_be_data(start: &str) -> bool {
    start.starts_with("{\"") && !is_translated_line(start)
        || ["PK\x03\x04", "WEBVTT"].iter().any(|signature| start.starts_with(signature))
        || start.lines().nth(1).is_some_and(|line| line.starts_with(char::is_numeric) && line.contains(" --> "))
        || start.lines().take(2).all(|line| line.trim().contains('\t'))
}

/// Whether a file begins as a lexicon does, with two words and three numbers.
fn is_lexicon_line(start: &str) -> bool {
    let fields = Vec::from_iter(start.lines().next().unwrap_or_default().split_whitespace());
    fields.len() == 5 && fields[2..].iter().all(|field| field.parse::<f64>().is_ok())
}

/// Whether a file begins with one of the objects that `translate --json` writes.
fn is_translated_line(start: &str) -> bool {
    let line = start.lines().next().unwrap_or_default();
    line.starts_with('{') && ["\"alternatives\":[", "\"confidence\":"].iter().all(|member| line.contains(member))
}
