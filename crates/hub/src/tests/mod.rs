//! Choosing, downloading and reopening a base, against a mock hub.

mod faults;
mod mock;
mod table;

use std::cell::RefCell;
use std::fs;
use std::fs::File;
use std::ops::Range;
use std::time::SystemTime;

use mock::{COMMIT, Fault, MockHub};
use tempfile::TempDir;

use super::absence::{ABSENCE_LIFE, Absence};
use super::settings::Settings;
use super::*;

const T5: &str = "google-t5/t5-small";
const OPUS: &str = "Helsinki-NLP/opus-mt-en-de";
const WEIGHTS: &str = "forty bytes that stand in for a network.";

const MARIAN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../neural/tests/fixtures/marian");

thread_local! {
    /// The seconds that this test would have waited before each retry.
    static WAITS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// A mock hub that has t5-small, and an empty cache.
struct World {
    server: MockHub,
    home: TempDir,
}

impl World {
    fn new() -> Self {
        let server = MockHub::start();
        server.publish(T5, &[("config.json", r#"{"model_type": "t5"}"#), ("spiece.model", "pieces")]);
        server.publish(T5, &[("model.safetensors", WEIGHTS), ("pytorch_model.bin", "pickle"), ("tf_model.h5", "h5")]);
        Self { server, home: TempDir::new().unwrap() }
    }

    fn publish_opus(&self, name: &str) {
        self.server.publish(name, &[("config.json", r#"{"model_type": "marian"}"#), ("pytorch_model.bin", WEIGHTS)]);
        for file in ["source.spm", "target.spm", "vocab.json"] {
            self.server.publish(name, &[(file, fs::read(Path::new(MARIAN).join(file)).unwrap())]);
        }
    }

    fn hub_with(&self, extra: &[(&str, &str)]) -> Hub {
        let usual = [("HF_ENDPOINT", &*self.server.endpoint), ("HF_HUB_DISABLE_PROGRESS_BARS", "1")];
        let variable = |name: &str| extra.iter().chain(&usual).find(|pair| pair.0 == name).map(|pair| pair.1.into());
        let mut settings = Settings::read(self.home.path().into(), variable);
        settings.sleep = |wait| WAITS.with_borrow_mut(|waits| waits.push(wait.as_secs()));
        Hub { settings, reporter: Reporter::silent().clone(), purpose: crate::contents::Purpose::Translation }
    }

    fn hub(&self) -> Hub {
        self.hub_with(&[])
    }

    fn auto(&self, to: &str) -> Result<Base> {
        choose(&self.hub(), to)?.required()
    }

    fn error(&self, name: &str) -> String {
        named(&self.hub(), name).unwrap_err().to_string()
    }

    fn fail(&self, fault: Option<Fault>) {
        self.server.state().fault = fault.map(|fault| (fault, 0..usize::MAX));
    }

    fn fail_during(&self, fault: Fault, requests: Range<usize>) {
        self.server.state().fault = Some((fault, requests));
    }
}

fn choose(hub: &Hub, to: &str) -> Result<Found> {
    auto::choose(hub, &BaseRequest::Auto, &"en".parse()?, &to.parse()?)
}

fn listing(folder: &Path) -> String {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.sort();
    names.iter().map(|name| name.to_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_the_needed_files_are_downloaded_and_only_once() {
    let world = World::new();
    let base = named(&world.hub(), T5).unwrap();
    let root = world.home.path().join(".cache/huggingface/hub/models--google-t5--t5-small");
    assert_eq!((&base.folder, base.revision.as_deref()), (&root.join("snapshots").join(COMMIT), Some(COMMIT)));
    assert_eq!(listing(&base.folder), "config.json model.safetensors spiece.model");
    assert_eq!(fs::read_to_string(base.folder.join("model.safetensors")).unwrap(), WEIGHTS);
    assert_eq!(fs::read_to_string(root.join("refs/main")).unwrap(), COMMIT);
    world.server.take_requests();
    let again = named(&world.hub(), T5).unwrap();
    assert!(again.folder == base.folder && again.reason.contains("from the cache"));
    assert_eq!(recorded(&world.hub(), T5, Some(COMMIT)).unwrap(), base.folder);
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn auto_prefers_opus_mt() {
    let world = World::new();
    world.publish_opus(OPUS);
    let base = world.auto("de-AT").unwrap();
    assert_eq!(base.name, OPUS);
    assert_eq!(listing(&base.folder), "config.json pytorch_model.bin source.spm target.spm vocab.json");
    world.server.take_requests();
    assert_eq!(world.auto("de").unwrap().folder, base.folder);
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn auto_takes_the_large_opus_mt_where_there_is_no_other() {
    let world = World::new();
    let large = "Helsinki-NLP/opus-mt-tc-big-en-tr";
    world.publish_opus(large);
    assert_eq!(world.auto("tr").unwrap().name, large);
    world.server.take_requests();
    assert_eq!(world.auto("tr").unwrap().name, large);
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn an_absence_is_remembered_for_a_while() {
    let world = World::new();
    let base = world.auto("de").unwrap();
    assert!(base.name == T5 && base.reason.contains(OPUS) && base.reason.contains("401"), "{base:?}");
    world.publish_opus(OPUS);
    world.server.take_requests();
    assert_eq!(world.auto("de").unwrap().name, T5);
    assert!(world.server.take_requests().is_empty());
    let note = File::options().write(true).open(Absence::of(&world.hub(), OPUS, T5).path).unwrap();
    note.set_modified(SystemTime::now() - 2 * ABSENCE_LIFE).unwrap();
    assert_eq!(world.auto("de").unwrap().name, OPUS);
}

#[test]
fn auto_passes_over_a_model_whose_vocabulary_does_not_fit() {
    let world = World::new();
    let large = "Helsinki-NLP/opus-mt-tc-big-en-rw";
    for model in [OPUS, large] {
        world.publish_opus(model);
        world.server.publish(model, &[("vocab.json", r#"{"</s>": 0, "<unk>": 1, "▁파일": 2, "e": 3}"#)]);
    }
    let has_no_model = || matches!(choose(&world.hub(), "rw"), Ok(Found::NoModel(error)) if error.to_string().contains("vocab.json lacks"));
    assert!(has_no_model() && world.error(large).contains("vocab.json lacks"));
    assert!(!world.server.take_requests().concat().contains("pytorch_model.bin"));
    let base = world.auto("de").unwrap();
    assert!(base.name == T5 && base.reason.contains("vocab.json lacks"), "{base:?}");

    // As another program, or an earlier Lichen, would have left it in the cache.
    let cache = world.hub().cache(large);
    fs::write(cache.snapshot(COMMIT).join("pytorch_model.bin"), WEIGHTS).unwrap();
    cache.set_main_commit(COMMIT).unwrap();
    assert!(world.hub().cached(large, None).is_some() && has_no_model());
    world.publish_opus("Helsinki-NLP/opus-mt-en-rw");
    assert_eq!(world.auto("rw").unwrap().name, "Helsinki-NLP/opus-mt-en-rw");
}

#[test]
fn offline_makes_no_request() {
    let world = World::new();
    let offline = world.hub_with(&[("HF_HUB_OFFLINE", "1")]);
    let auto = || choose(&offline, "fr")?.required();
    assert!(auto().unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
    assert!(world.server.take_requests().is_empty());
    named(&world.hub(), T5).unwrap();
    world.server.take_requests();
    assert_eq!(auto().unwrap().name, T5);
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn a_missing_model_is_an_error_with_a_remedy() {
    let world = World::new();
    assert!(world.auto("ja").unwrap_err().to_string().contains("give --base a hub id or folder"));
    assert!(world.error(OPUS).contains("check the name, or set HF_TOKEN"));
    world.server.take_requests();
    for name in ["./absent", "../absent", "a/b/c", "a b"] {
        assert!(world.error(name).contains("no such folder"), "{name}");
    }
    assert!(world.server.take_requests().is_empty());
}

#[test]
fn an_unusable_model_is_refused_before_its_weights_are_fetched() {
    let world = World::new();
    world.server.publish("a/bert", &[("config.json", r#"{"model_type": "bert"}"#), ("model.safetensors", WEIGHTS)]);
    world.server.publish("a/bare", &[("config.json", r#"{"model_type": "t5"}"#), ("model.safetensors", WEIGHTS)]);
    assert!(world.error("a/bert").contains("\"bert\" are not supported"));
    assert!(world.error("a/bare").contains("it has no spiece.model"));
    assert!(!world.server.take_requests().concat().contains("safetensors"));
}

#[test]
fn shards_are_fetched_unless_they_lie_outside_the_folder() {
    let world = World::new();
    for (model, shard) in [("a/sound", "one.bin"), ("a/stray", "../one.bin")] {
        let index = format!(r#"{{"weight_map": {{"x": "{shard}", "y": "two.bin"}}}}"#);
        world.server.publish(model, &[("config.json", r#"{"model_type": "m2m_100"}"#), ("tokenizer.json", "{}")]);
        world.server.publish(model, &[("sentencepiece.bpe.model", "s"), ("pytorch_model.bin.index.json", &index)]);
        world.server.publish(model, &[(shard, "1"), ("two.bin", "2")]);
    }
    let files = "config.json one.bin pytorch_model.bin.index.json sentencepiece.bpe.model tokenizer.json two.bin";
    assert_eq!(listing(&named(&world.hub(), "a/sound").unwrap().folder), files);
    assert!(world.error("a/stray").contains("does not list files beside it"));
}

#[test]
fn a_transfer_that_gains_nothing_is_given_up() {
    let world = World::new();
    world.fail(Some(Fault::CutWeights(0)));
    assert!(world.error(T5).contains("the transfer broke off"));
    assert!(world.hub().cached(T5, Some(COMMIT)).is_none());
    world.fail(None);
    let base = named(&world.hub(), T5).unwrap();
    assert_eq!(fs::read_to_string(base.folder.join("model.safetensors")).unwrap(), WEIGHTS);
}

#[test]
fn damaged_weights_never_enter_the_cache() {
    let world = World::new();
    world.fail(Some(Fault::DamageWeights));
    assert!(world.error(T5).contains("model.safetensors arrived damaged"));
    assert!(world.hub().cached(T5, Some(COMMIT)).is_none());
    world.fail(None);
    named(&world.hub(), T5).unwrap();
}

#[test]
fn two_downloads_at_once_share_the_work() {
    let world = World::new();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| named(&world.hub(), T5).unwrap());
        }
    });
    assert_eq!(world.server.take_requests().iter().filter(|request| request.starts_with("get /storage")).count(), 1);
}

#[test]
fn the_token_is_sent_and_a_renamed_model_is_followed() {
    let world = World::new();
    named(&world.hub_with(&[("HF_TOKEN", "made-up")]), "old-name").unwrap();
    assert!(world.server.take_requests().iter().all(|request| request.contains("authorization: bearer made-up")));
}

#[test]
fn a_recorded_revision_is_downloaded_again_and_never_swapped() {
    let world = World::new();
    let folder = recorded(&world.hub(), T5, Some(COMMIT)).unwrap();
    fs::remove_file(folder.join("spiece.model").canonicalize().unwrap()).unwrap();
    assert_eq!(recorded(&world.hub(), T5, Some(COMMIT)).unwrap(), folder);
    assert!(folder.join("spiece.model").is_file());
    assert!(recorded(&world.hub(), T5, Some("fedcba")).unwrap_err().to_string().contains("404"));
}

#[test]
fn a_folder_is_recorded_by_its_absolute_path() {
    let world = World::new();
    let base = named(&world.hub(), "src").unwrap();
    assert!(Path::new(&base.name).is_absolute() && base.revision.is_none());
    assert_eq!(recorded(&world.hub(), &base.name, None).unwrap(), base.folder);
    assert!(recorded(&world.hub(), &format!("{}/absent", base.name), None).unwrap_err().to_string().contains("gone"));
    assert!(world.error("Cargo.toml").contains("is a file"));
    assert!(world.server.take_requests().is_empty());
}
