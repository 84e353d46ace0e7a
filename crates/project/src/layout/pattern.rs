//! Paths with wildcards and a place for the language, such as `locales/{language}/*.json`.

use std::fs;

use super::naming::{Convention, LanguageReader};
use super::root::{Problem, Root, check_spelling};

/// The most bytes of a pattern, which is Linux's limit for a path.
const MAX_BYTES: usize = 4096;

/// A path in `lichen.toml`. It has at most one `**`, and each name in it has at most one `*` and one placeholder.
pub(super) struct Pattern {
    pub text: String,
    /// The convention that the placeholder names, if there is one.
    pub convention: Option<Convention>,
    names: Vec<Vec<Token>>,
}

#[derive(Clone, PartialEq)]
enum Token {
    Text(String),
    /// `*`, which is a part of one name.
    Star,
    /// `**`, which is any number of folders. It is alone in its name.
    Folders,
    Language,
}

/// One way in which a path fits a pattern.
#[derive(Clone, Default)]
pub(super) struct Match {
    /// What each `*` and `**` stands for, in order.
    pub wildcards: Vec<String>,
    /// The language as the path spells it. It is empty if the pattern has no placeholder.
    pub spelling: String,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches("./");
        if text.len() > MAX_BYTES {
            return Err(format!("this path has over {MAX_BYTES} bytes; give a shorter one"));
        }
        check_spelling(text)?;
        let mut pattern = Self { text: text.to_owned(), convention: None, names: Vec::new() };
        for name in text.split('/') {
            let tokens = if name == "**" { vec![Token::Folders] } else { pattern.tokens(name)? };
            pattern.names.push(tokens);
        }
        if text.ends_with("**") || text.matches("**").count() > 1 {
            return Err(format!("{text:?} has ** twice or at its end; write it once, as in docs/**/*.md"));
        }
        Ok(pattern)
    }

    fn tokens(&mut self, name: &str) -> Result<Vec<Token>, Problem> {
        if name.matches('*').count() > 1 || name.matches('{').count() > 1 {
            return Err(format!("{name:?} has two wildcards or two placeholders; give a name one of each at most"));
        }
        let mut tokens = Vec::new();
        let mut rest = name;
        while let Some(at) = rest.find(['*', '{']) {
            tokens.push(Token::Text(rest[..at].to_owned()));
            rest = &rest[at..];
            if let Some(after) = rest.strip_prefix('*') {
                tokens.push(Token::Star);
                rest = after;
                continue;
            }
            let named = Convention::ALL.into_iter().find(|convention| rest.starts_with(convention.placeholder()));
            let Some(convention) = named else {
                let known = Convention::ALL.map(Convention::placeholder).join(", ");
                return Err(format!("{name:?} has an unknown placeholder; write one of {known}"));
            };
            if *self.convention.get_or_insert(convention) != convention {
                return Err(format!("{:?} has two kinds of placeholder; write the same one in each place", self.text));
            }
            tokens.push(Token::Language);
            rest = &rest[convention.placeholder().len()..];
        }
        tokens.push(Token::Text(rest.to_owned()));
        Ok(tokens)
    }

    /// Whether the two patterns have the same wildcards, in the same order.
    pub fn has_wildcards_of(&self, other: &Self) -> bool {
        self.wildcards().eq(other.wildcards())
    }

    fn wildcards(&self) -> impl Iterator<Item = &Token> {
        self.names.iter().flatten().filter(|token| matches!(token, Token::Star | Token::Folders))
    }

    /// The path that has these values for the pattern's wildcards and for its placeholder.
    pub fn fill(&self, wildcards: &[String], spelling: &str) -> String {
        let mut wildcards = wildcards.iter();
        let mut names = Vec::new();
        for tokens in &self.names {
            names.push(String::from_iter(tokens.iter().map(|token| match token {
                Token::Text(text) => text.as_str(),
                Token::Star | Token::Folders => wildcards.next().map_or("", String::as_str),
                Token::Language => spelling,
            })));
        }
        names.retain(|name| !name.is_empty());
        names.join("/")
    }

    /// Each way in which `path` fits, with the longest language first: `a_pt_BR` fits `*_{locale}` in two.
    pub fn matches(&self, path: &str, reader: &LanguageReader) -> Vec<Match> {
        let names = Vec::from_iter(path.split('/'));
        let mut rest = &names[..];
        let mut matches = vec![Match::default()];
        for (place, tokens) in self.names.iter().enumerate() {
            if tokens[0] == Token::Folders {
                let Some(depth) = rest.len().checked_sub(self.names.len() - place - 1) else { return Vec::new() };
                matches.iter_mut().for_each(|found| found.wildcards.push(rest[..depth].join("/")));
                rest = &rest[depth..];
            } else {
                let Some((name, after)) = rest.split_first() else { return Vec::new() };
                matches = matches.into_iter().flat_map(|found| match_name(tokens, name, found, reader)).collect();
                rest = after;
            }
        }
        if rest.is_empty() { matches } else { Vec::new() }
    }

    /// The files that fit, sorted, each with its matches. Only the folders that the pattern can reach are read.
    pub fn find(&self, root: &Root, reader: &LanguageReader) -> Vec<(String, Vec<Match>)> {
        let mut paths = vec![String::new()];
        for tokens in &self.names {
            let inside = |folder: &String| match &tokens[..] {
                [Token::Folders] => root.walk(folder, |_| false),
                [Token::Text(name)] => vec![joined(folder, name)],
                _ => {
                    // A link that leads outside is not listed, and one that fits is refused by the caller.
                    let is_inside = folder.is_empty() || root.resolve(folder).is_ok();
                    let entries = is_inside.then(|| fs::read_dir(root.path.join(folder)).ok()).flatten();
                    let names =
                        entries.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
                    let fits = |name: &String| !match_name(tokens, name, Match::default(), reader).is_empty();
                    names.filter(|name| !name.starts_with('.')).filter(fits).map(|name| joined(folder, &name)).collect()
                }
            };
            paths = paths.iter().flat_map(inside).collect();
            if tokens[0] == Token::Folders {
                break;
            }
        }
        paths.sort();
        let files = paths.into_iter().map(|path| (self.matches(&path, reader), path));
        let files = files.filter(|(matches, path)| !matches.is_empty() && root.path.join(path).is_file());
        files.map(|(matches, path)| (path, matches)).collect()
    }

    /// The folders before the first wildcard or placeholder, or the whole path if it has none.
    pub fn fixed_part(&self) -> &str {
        match self.text.find(['*', '{']) {
            Some(at) => self.text[..at].rsplit_once('/').map_or("", |(folder, _)| folder),
            None => &self.text,
        }
    }
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Each way in which one name fits its tokens, added to what the names before it have `found`.
fn match_name(tokens: &[Token], name: &str, found: Match, reader: &LanguageReader) -> Vec<Match> {
    let Some((token, rest)) = tokens.split_first() else {
        return if name.is_empty() { vec![found] } else { Vec::new() };
    };
    if let Token::Text(text) = token {
        return name.strip_prefix(text.as_str()).map_or_else(Vec::new, |name| match_name(rest, name, found, reader));
    }
    // A text follows every wildcard and placeholder, though it may be empty.
    let ends: Vec<usize> = match rest {
        [Token::Text(last)] => Vec::from_iter(name.strip_suffix(last.as_str()).map(str::len)),
        [Token::Text(next), ..] => name.match_indices(next.as_str()).map(|(at, _)| at).collect(),
        _ => Vec::new(),
    };
    let mut matches = Vec::new();
    for (taken, after) in ends.into_iter().filter(|&end| end > 0).map(|end| name.split_at(end)) {
        let mut found = found.clone();
        if *token == Token::Star {
            found.wildcards.push(taken.to_owned());
        } else if (found.spelling.is_empty() || found.spelling == taken) && reader.read(taken).is_some() {
            found.spelling = taken.to_owned();
        } else {
            continue;
        }
        matches.extend(match_name(rest, after, found, reader));
    }
    matches
}
