//! Tests of `lichen.toml`, and of `lichen init`, which writes it.

#[path = "layout/config.rs"]
mod config;
#[path = "layout/init.rs"]
mod init;
#[path = "layout/languages.rs"]
mod languages;

use std::fs;
use std::path::PathBuf;

use lichen_core::{Language, Result};
use lichen_project::Project;
use tempfile::TempDir;

/// A repository in a temporary folder, which has room beside it for what is outside.
struct Repository {
    outside: TempDir,
    root: PathBuf,
}

impl Repository {
    /// A repository with these files, whose paths have white space between them. Each has one string in English.
    fn with(paths: &str) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().canonicalize().unwrap().join("repository");
        fs::create_dir(&root).unwrap();
        let repository = Self { outside, root };
        for path in paths.split_whitespace() {
            repository.write(path, sample(path));
        }
        repository
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Writes a `lichen.toml` for English, whose one entry begins on line 2.
    fn entry(&self, source: &str, target: &str) -> &Self {
        let line = |key, value: &str| if value.is_empty() { String::new() } else { format!("{key} = '{value}'\n") };
        let text = format!("source_language = 'en'\n[[files]]\n{}{}", line("source", source), line("target", target));
        self.write("lichen.toml", text)
    }

    fn open(&self, languages: &str) -> Result<Project> {
        let languages = Vec::from_iter(languages.split_whitespace().map(|tag| tag.parse::<Language>().unwrap()));
        Project::open(&self.root, &languages)
    }

    /// A line for each source file, such as `en.json: de=de.json fr=fr.json`.
    fn files(&self, languages: &str) -> Vec<String> {
        let files = self.open(languages).unwrap().files.into_iter();
        let target = |(language, path): &(Language, PathBuf)| format!(" {language}={}", path.display());
        files.map(|file| format!("{}:{}", file.name, String::from_iter(file.targets.iter().map(target)))).collect()
    }

    /// The message with which the project is refused, without the path of the root.
    fn refusal(&self, languages: &str) -> String {
        let error = self.open(languages).err().expect("a refusal");
        error.to_string().replace(&format!("{}/", self.root.display()), "")
    }
}

/// A small file in the format that `path` names.
fn sample(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap() {
        "json" | "arb" => r#"{"open": "Open the vault"}"#,
        "yml" | "yaml" => "open: Open the vault\n",
        "properties" | "ftl" => "open = Open the vault\n",
        "strings" => "\"open\" = \"Open the vault\";\n",
        "xml" => r#"<resources><string name="open">Open the vault</string></resources>"#,
        "resx" => r#"<root><data name="Open"><value>Open the vault</value></data></root>"#,
        "po" | "pot" => "msgid \"Open the vault\"\nmsgstr \"\"\n",
        "ts" => {
            "<TS version=\"2.1\"><context><name>Main</name><message><source>Open the vault</source>\
             <translation type=\"unfinished\"></translation></message></context></TS>"
        }
        "xlf" => {
            "<xliff version=\"1.2\"><file source-language=\"en\" datatype=\"plaintext\" original=\"app\"><body>\
             <trans-unit id=\"open\"><source>Open the vault</source></trans-unit></body></file></xliff>"
        }
        _ => "Open the vault.\n",
    }
}
