//! Which site generator a page is for, and the ids that it makes from headings.

use std::collections::HashMap;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Document;

/// The programs that make different ids from the same heading.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Generator {
    /// GitHub, with which Jekyll and Docusaurus agree.
    GitHub,
    Hugo,
    MkDocs,
    VitePress,
}

impl Generator {
    /// A page's generator, by the nearest configuration file above the page, or else by the syntax in it.
    pub fn of(document: &Document) -> Self {
        let page = &document.text;
        let is_readme = document.path.file_stem().is_some_and(|stem| stem == "README");
        let configured = |path: &Path| path.ancestors().skip(1).find_map(|folder| Self::configured_in(folder, path));
        match document.location.as_deref().and_then(configured) {
            Some(generator) => generator,
            // A README may only be describing a generator's syntax.
            None if is_readme => Self::GitHub,
            None if page.starts_with("+++") || page.contains("{{<") || page.contains("{{%") => Self::Hugo,
            None if page.contains("\n!!! ") || page.contains("\n=== \"") => Self::MkDocs,
            None => Self::GitHub,
        }
    }

    /// The generator of the page at `path`, if `folder` has a configuration file.
    fn configured_in(folder: &Path, path: &Path) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        // Hugo and MkDocs keep their pages in folders, so a page beside their configuration is read on GitHub.
        let in_folders = |generator| if path.parent() == Some(folder) { Self::GitHub } else { generator };
        let is_content = path.starts_with(folder.join("content"));
        if has(&["hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json"])
            || is_content && has(&["config.toml", "config.yaml", "config/_default"])
        {
            Some(in_folders(Self::Hugo))
        } else if has(&["mkdocs.yml", "mkdocs.yaml"]) {
            Some(in_folders(Self::MkDocs))
        } else if has(&[".vitepress", ".vuepress"]) {
            Some(Self::VitePress)
        } else {
            has(&["_config.yml"]).then_some(Self::GitHub)
        }
    }

    /// The id of each heading. One that repeats an earlier id is numbered.
    pub fn unique_slugs<'a>(self, headings: impl Iterator<Item = &'a str>) -> Vec<String> {
        let separator = if self == Self::MkDocs { '_' } else { '-' };
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let unique_slug = |heading: &str| {
            let base = self.slug(heading);
            let mut slug = base.clone();
            while repeats.contains_key(&slug) {
                let count = repeats.entry(base.clone()).or_default();
                *count += 1;
                slug = format!("{base}{separator}{count}");
            }
            repeats.insert(slug.clone(), 0);
            slug
        };
        headings.map(unique_slug).collect()
    }

    fn slug(self, heading: &str) -> String {
        let heading = heading.to_lowercase();
        let is_emoji = |word: &&str| word.len() > 2 && word.starts_with(':') && word.ends_with(':');
        let words = heading.split_whitespace().filter(|word| !is_emoji(word)).collect::<Vec<_>>().join(" ");
        let hyphenated = |text: &str, is_separator: fn(char) -> bool| {
            text.split(is_separator).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
        };
        match self {
            Self::GitHub | Self::Hugo => {
                let heading = if self == Self::Hugo { heading.trim() } else { &heading };
                let is_kept = |&c: &char| c.is_alphanumeric() || is_combining_mark(c) || " -_".contains(c);
                heading.chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
            }
            Self::MkDocs => {
                let ascii: String = words.nfkd().filter(|&c| c.is_ascii_alphanumeric() || " -_".contains(c)).collect();
                // Hyphens at the edges stay, so that `--help` is `-help`.
                let mut slug: Vec<char> = ascii.trim().replace(' ', "-").chars().collect();
                slug.dedup_by(|a, b| *a == '-' && *b == '-');
                slug.into_iter().collect()
            }
            Self::VitePress => {
                let plain: String = words.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect();
                let slug = hyphenated(&plain, |c| c.is_ascii_punctuation() || " “”‘’".contains(c));
                if slug.starts_with(|c: char| c.is_ascii_digit()) { format!("_{slug}") } else { slug }
            }
        }
    }
}
