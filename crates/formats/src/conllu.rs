//! Sentences of tagged words: CoNLL-U, or a word to a line with its tag after it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use lichen_core::{Error, Result, counted};

use crate::Lines;

const FIELDS: usize = 10;
const NO_SPACE: &str = "SpaceAfter=No";
/// Bounds the memory that a file with no blank lines can take.
const MOST_LINES: usize = 100_000;

/// A column of CoNLL-U that holds tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// The universal part of speech.
    Upos = 3,
    /// The treebank's own part of speech.
    Xpos = 4,
}

/// A sentence of tagged words. It is displayed as CoNLL-U, with every line and column that was read.
#[derive(Default)]
pub struct Sentence {
    lines: Vec<String>,
    /// Each word's place in `lines`, and its line in the file. Multiword tokens and empty nodes are not words.
    words: Vec<[usize; 2]>,
    has_one_tag: bool,
}

/// A stretch of the running text, and the words that a treebank makes of it.
#[derive(Debug, PartialEq)]
pub struct Token {
    /// The token as the text spells it.
    pub text: String,
    /// Its one word, or the several of a multiword token.
    pub words: Vec<String>,
    /// Whether a space follows it.
    pub has_space_after: bool,
}

impl Sentence {
    /// Adds a token's untagged words, under a line for the whole if there are several.
    pub fn push_token(&mut self, Token { text, words, has_space_after }: &Token) {
        if words.len() > 1 {
            let (first, last) = (self.words.len() + 1, self.words.len() + words.len());
            self.lines.push(format!("{first}-{last}\t{text}\t_\t_\t_\t_\t_\t_\t_\t{}", misc(*has_space_after)));
        }
        words.iter().for_each(|word| self.push(word, "_", *has_space_after || words.len() > 1, 0));
    }

    /// The tokens that the sentence's text was made of.
    pub fn tokens(&self) -> Vec<Token> {
        let mut tokens = Vec::<Token>::new();
        let mut last_covered = 0;
        for line in &self.lines {
            let [id, text, .., misc] = Vec::from_iter(line.split('\t'))[..] else { continue };
            let has_space_after = !misc.split('|').any(|field| field == NO_SPACE);
            let token = |words| Token { text: text.into(), words, has_space_after };
            match (id.parse::<usize>(), id.split_once('-').and_then(|range| range.1.parse().ok())) {
                (Ok(id), _) if id > last_covered => tokens.push(token(vec![text.into()])),
                (Ok(_), _) => tokens.last_mut().into_iter().for_each(|whole| whole.words.push(text.into())),
                (_, Some(last)) if !line.starts_with('#') => {
                    last_covered = last;
                    tokens.push(token(Vec::new()));
                }
                _ => {}
            }
        }
        tokens
    }
    /// Adds a comment line.
    pub fn comment(&mut self, text: &str) {
        self.lines.push(format!("# {text}"));
    }

    /// Adds a word that stands on `line` of its file. Neither the word nor its tag may hold a tab.
    pub fn push(&mut self, word: &str, tag: &str, has_space_after: bool, line: usize) {
        let id = self.words.len() + 1;
        let misc = misc(has_space_after);
        self.words.push([self.lines.len(), line]);
        self.lines.push(format!("{id}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}"));
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.words.iter().map(move |word| self.lines[word[0]].split('\t').nth(column).unwrap_or_default())
    }

    /// The sentence's words, without multiword tokens and empty nodes.
    pub fn words(&self) -> Vec<&str> {
        self.column(1).collect()
    }

    /// Each word's tag. A file of two columns has the same tags for either column. The error is the line of a word that
    /// has no tag.
    pub fn tags(&self, column: Column) -> std::result::Result<Vec<&str>, usize> {
        let tags = self.column(if self.has_one_tag { Column::Upos } else { column } as usize).zip(&self.words);
        tags.map(|(tag, word)| if tag == "_" || tag.is_empty() { Err(word[1]) } else { Ok(tag) }).collect()
    }

    /// Puts a tag for each word, in order, into `column`.
    pub fn set_tags(&mut self, column: Column, tags: &[&str]) {
        for (word, tag) in self.words.iter().zip(tags) {
            let mut fields: Vec<&str> = self.lines[word[0]].split('\t').collect();
            fields[column as usize] = tag;
            self.lines[word[0]] = fields.join("\t");
        }
    }
}

fn misc(has_space_after: bool) -> &'static str {
    if has_space_after { "_" } else { NO_SPACE }
}

impl Display for Sentence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(formatter, "{line}"))?;
        writeln!(formatter)
    }
}

/// Whether a line can only be a row of columns, and not a sentence.
pub fn is_row(line: &str) -> bool {
    let fields: Vec<&str> = line.trim().split('\t').collect();
    match fields[..] {
        [word, tag] => !word.contains(' ') && !tag.contains(' '),
        [id, _, _, ..] => id == "1" || id.starts_with("1-") || id.starts_with("0."),
        _ => false,
    }
}

/// What is wrong with a line of tagged words.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("this sentence has over {MOST_LINES} lines; put a blank line after each sentence")]
    TooLong,
    #[error("this line has {}; give a word, a tab and its tag", counted(*.0, "field"))]
    NotTwoFields(usize),
    #[error("this line has {}; CoNLL-U has ten, parted by tabs, or else give just a word and its tag", counted(*.0, "field"))]
    NotTenFields(usize),
    #[error("a new sentence starts here; put a blank line before it and its comments")]
    NoBlankLine,
    #[error("word {id} comes where {expected} is due; number the words in order")]
    OutOfOrder { id: usize, expected: usize },
    #[error("\"{0:.20}\" is no ID; give one such as 3, 3-4 or 3.1, or begin a comment with #")]
    Id(String),
}

/// An iterator over the sentences in some lines of CoNLL-U, or of words with their tags.
pub struct Sentences<L = Lines> {
    lines: std::iter::Zip<std::ops::RangeFrom<usize>, L>,
    path: PathBuf,
    /// Whether the file is CoNLL-U, which its first word decides.
    is_conllu: Option<bool>,
}

impl<L: Iterator<Item = Result<String>>> Sentences<L> {
    /// Reads sentences from `lines`. `path` names their file in errors.
    pub fn new(lines: L, path: &Path) -> Self {
        Self { lines: (1..).zip(lines), path: path.to_owned(), is_conllu: None }
    }

    fn read(&mut self) -> Result<Option<Sentence>> {
        let mut sentence = Sentence::default();
        while let Some((number, line)) = self.lines.next() {
            let line = line?;
            if line.trim().is_empty() && !sentence.words.is_empty() {
                break;
            }
            self.add(&mut sentence, line, number).map_err(|message| Error::at_line(&self.path, number, message))?;
        }
        Ok((!sentence.lines.is_empty()).then_some(sentence))
    }

    fn add(&mut self, sentence: &mut Sentence, line: String, number: usize) -> std::result::Result<(), Problem> {
        let trimmed = line.trim_matches([' ', '\t']);
        let fields: Vec<&str> =
            trimmed.split(if trimmed.contains('\t') { '\t' } else { ' ' }).filter(|one| !one.is_empty()).collect();
        if sentence.lines.len() >= MOST_LINES {
            return Err(Problem::TooLong);
        }
        if trimmed.trim().is_empty() {
            return Ok(());
        }
        // In two columns, # can be a word.
        let is_word =
            fields.len() == 2 && self.is_conllu.map_or(trimmed.contains('\t') && !trimmed.contains(' '), |is| !is);
        if line.starts_with('#') && !is_word {
            sentence.lines.push(line);
            return Ok(());
        }
        if !*self.is_conllu.get_or_insert(fields.len() > 2) {
            let [word, tag] = fields[..] else {
                return Err(Problem::NotTwoFields(fields.len()));
            };
            sentence.has_one_tag = true;
            sentence.push(word.trim_matches(' '), tag.trim_matches(' '), true, number);
            return Ok(());
        }
        let fields: Vec<&str> = line.split('\t').collect();
        if fields.len() < FIELDS || fields[FIELDS..].iter().any(|extra| !extra.trim().is_empty()) {
            return Err(Problem::NotTenFields(fields.len()));
        }
        let is_number = |text: &str| text.parse::<usize>().is_ok();
        match (fields[0].parse::<usize>(), sentence.words.len() + 1) {
            (Ok(id), expected) if id == expected => sentence.words.push([sentence.lines.len(), number]),
            (Ok(1), _) => return Err(Problem::NoBlankLine),
            (Ok(id), expected) => return Err(Problem::OutOfOrder { id, expected }),
            _ if fields[0].split_once(['-', '.']).is_some_and(|(a, b)| is_number(a) && is_number(b)) => {}
            _ => return Err(Problem::Id(fields[0].into())),
        }
        sentence.lines.push(fields[..FIELDS].join("\t"));
        Ok(())
    }
}

impl<L: Iterator<Item = Result<String>>> Iterator for Sentences<L> {
    type Item = Result<Sentence>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
