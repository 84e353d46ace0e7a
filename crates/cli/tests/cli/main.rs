//! The command line, run as a user runs it. The bases are tiny networks with random weights, so whatever comes out
//! right is the work of the memory and the rules.

mod address;
mod alignment;
mod background;
mod bad_pairs;
mod bases;
mod catalogues;
mod check;
mod engines;
mod files;
mod glossaries;
mod guarantees;
mod hybrids;
mod jobs;
mod known_answers;
mod labels;
mod language_models;
mod learning;
mod llm;
mod logs;
mod mistakes;
mod moses;
mod networks;
mod outputs;
mod phrase_background;
mod phrase_quality;
mod phrases;
mod plain_versions;
mod pretrained_tools;
mod reasons;
mod rebuilding;
mod records;
mod research;
mod rules;
mod safety;
mod server;
mod sync;
mod syntax;
mod terminal;
mod text;
mod transducers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const BUILD_OPTIONS: &str = "--from en --to de --base t5";

/// A folder to work in, with the bases `t5`, `marian` and `nllb`, and the example's `old.po` and `new.po`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for base in ["t5", "marian", "nllb"] {
            desk.copy(&format!("crates/neural/tests/fixtures/{base}"), base);
        }
        desk.copy("example", "");
        desk
    }

    fn copy(&self, folder: &str, to: &str) {
        fs::create_dir_all(self.path(to)).unwrap();
        for entry in fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            match entry.path().is_dir() {
                true => self.copy(&format!("{folder}/{name}"), Path::new(to).join(name).to_str().unwrap()),
                false => drop(fs::copy(entry.path(), self.path(to).join(name)).unwrap()),
            }
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Translates some lines.
    #[track_caller]
    fn translate(&self, options: &str, lines: &str) -> String {
        self.write("input", lines);
        self.run(&format!("translate {options} input"))
    }

    /// A `·` stands for a space within an argument.
    fn command(&self, line: &str) -> Command {
        let mut command = self.command_with_notices(line);
        command.arg("--quiet");
        command
    }

    /// The notices of a command that must succeed.
    #[track_caller]
    fn notices(&self, line: &str) -> String {
        let Output { status, stderr, .. } = self.command_with_notices(line).output().unwrap();
        let notices = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{line}: {notices}");
        notices
    }

    fn command_with_notices(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lichen"));
        command.args(line.split(' ').map(|word| word.replace('·', " "))).current_dir(self.0.path());
        command.env("LICHEN_DEVICE", "cpu").env("HF_HUB_OFFLINE", "1").env("HF_HUB_CACHE", self.path("hub"));
        command.env("XDG_CACHE_HOME", self.path("cache")).env_remove("RUST_LOG").env_remove("LICHEN_BACKGROUND");
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success() && stderr.is_empty(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(line)).unwrap()
    }

    /// The command must fail with one line that has these words.
    #[track_caller]
    fn refuses(&self, line: &str, words: &str) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && message.lines().count() == 1, "{line}: {message}");
        assert!(message.contains(words), "{line}: {message}");
    }
}
