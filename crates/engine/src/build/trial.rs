//! Tries a base that Lichen has never been run with on the user's own pairs, before `auto` may take it.

use lichen_core::metrics::Metric;
use lichen_core::text::{Format, protected_spans};
use lichen_core::{Deadline, Error, Language, LanguagePair, Reporter, Result};
use lichen_decoding::{Method, Options};
use lichen_formats::identify::{are_close, other_language};
use lichen_hub::Base;
use lichen_memory::{Entry, Memory, SentencePair, TrainingJob, unusual_entries};
use lichen_neural::Precision;
use lichen_nmt::{Guided, TranslationModel, shipped_gate};
use lichen_smt::{PhraseOptions, PhraseTrainer, Tuning};
use rustc_hash::FxHashSet;

use crate::engine::Engine;
use crate::models::Models;

/// The most pairs that are set aside, and the fewest on which two scores are worth comparing.
const MOST_HELD: usize = 40;
const FEWEST_HELD: usize = 20;
/// The most text, in both languages, that the two engines are counted from, so that a trial takes no longer with a large
/// memory or with long pairs.
const MOST_COUNTED_BYTES: usize = 160_000;
/// A longer entry is left out, so that a few of them cannot be the whole sample.
const MOST_ENTRY_BYTES: usize = 2000;
/// The most source text that is set aside, which bounds the network's work.
const MOST_HELD_BYTES: usize = 1600;
/// The number of sources that the network translates alone.
const PROBED: usize = 8;

/// Sources for an engine from English that has too few of its own. They are model-written.
const ENGLISH: [&str; PROBED] = [
    "The file could not be opened.",
    "Do you want to save your changes before you leave?",
    "There is not enough room on the disk.",
    "Please enter your name and your password.",
    "We will send you a message when the work is done.",
    "This picture is too large for the page.",
    "Choose the day and the time of the meeting.",
    "Nobody has answered your question yet.",
];

/// What a trial has shown.
pub struct Verdict {
    pub is_passed: bool,
    /// The reason, with any figures.
    pub reason: String,
}

/// Checks what the base writes by itself. With enough pairs, it must then also beat phrases on some that are set aside.
pub fn try_base(base: &Base, languages: &LanguagePair, memory: &Memory, precision: Precision) -> Result<Verdict> {
    let sample = sample(memory);
    let texts = &Memory::new(languages, false, Vec::new()).sentences(&sample);
    let all = memory_of(texts, languages);
    let held = held_out(&all);
    let compares = held.len() >= FEWEST_HELD && texts.len() >= 2 * held.len();
    let hidden: FxHashSet<&str> = held.iter().map(|pair| &*pair.source).collect();
    let counted = Vec::from_iter(texts.iter().filter(|pair| compares && !hidden.contains(&*pair.source)).cloned());
    let memory = memory_of(&counted, languages);
    let job = TrainingJob::new(languages, false, &counted, Reporter::silent());
    let model = match TranslationModel::of_base(base, languages, precision) {
        // Its own files say that it is for other languages, or it is of no kind that can be run.
        Err(Error::InvalidFile { message, .. }) => return Ok(Verdict { is_passed: false, reason: message }),
        opened => opened?,
    };
    let guided = Some(Guided::of_base(model, Some(shipped_gate()), false, job)?);
    let mut engine = Engine::new(memory, Models { guided, ..Models::default() });

    let sources = Vec::from_iter(held.iter().map(|pair| &*pair.source));
    let is_english = languages.from.current_code() == "en";
    let probes = if is_english { &ENGLISH[..] } else { &sources[..sources.len().min(PROBED)] };
    if let Some(fault) = fault(probes, &translations(&engine, probes, Method::Neural)?, languages) {
        return Ok(Verdict { is_passed: false, reason: fault });
    }
    if !compares {
        let checked =
            if probes.is_empty() { "it could not be tried" } else { "only its script and language were checked" };
        return Ok(Verdict { is_passed: true, reason: format!("with so few pairs, {checked}") });
    }

    let options = PhraseOptions { tuning: Tuning::None, no_transliteration: true, ..PhraseOptions::default() };
    engine.models.phrases = Some(PhraseTrainer::new(job, &options, Deadline::default())?.finish()?);
    let chrf = |method| -> Result<f64> {
        let drafts = translations(&engine, &sources, method)?;
        let statistics = drafts.iter().zip(&held).map(|(draft, pair)| Metric::Chrf.statistics(draft, &[&pair.target]));
        Ok(Metric::Chrf.value(&statistics.sum()))
    };
    let guided = chrf(Method::Guided)?;
    let phrase = chrf(Method::Phrase)?;
    let reason = format!("on {} of your pairs it has chrF {guided:.1}, and phrases have {phrase:.1}", held.len());
    Ok(Verdict { is_passed: guided > phrase, reason })
}

/// The newest entries, up to a fixed amount of text, oldest first.
fn sample(memory: &Memory) -> Vec<Entry> {
    let size = |entry: &Entry| entry.source.len() + entry.target.len();
    let mut total = 0;
    let fits = |entry: &&Entry| {
        total += size(entry);
        total <= MOST_COUNTED_BYTES
    };
    let usual = memory.entries().rev().filter(|entry| size(entry) <= MOST_ENTRY_BYTES);
    let mut newest = Vec::from_iter(usual.take_while(fits).cloned());
    newest.reverse();
    newest
}

fn memory_of(texts: &[SentencePair], languages: &LanguagePair) -> Memory {
    let entry = |pair: &SentencePair| Entry {
        source: pair.source.to_string(),
        target: pair.target.to_string(),
        ..Entry::default()
    };
    Memory::new(languages, false, texts.iter().map(entry))
}

/// Unusual pairs, as many as the network can translate in its share of the time.
fn held_out(memory: &Memory) -> Vec<&Entry> {
    let mut total = 0;
    let is_wanted = |&(rank, entry): &(usize, &Entry)| {
        total += entry.source.len();
        rank < FEWEST_HELD || total <= MOST_HELD_BYTES
    };
    unusual_entries(memory, MOST_HELD).into_iter().enumerate().take_while(is_wanted).map(|(_, entry)| entry).collect()
}

fn translations(engine: &Engine, sources: &[&str], method: Method) -> Result<Vec<String>> {
    let found = engine.translate(sources, Options { method, ..Options::default() })?;
    Ok(found.iter().map(|one| one.text().to_owned()).collect())
}

/// What is plainly wrong with a network's translations, as far as that shows without references.
fn fault(sources: &[&str], drafts: &[String], languages: &LanguagePair) -> Option<String> {
    let to = &languages.to;
    let name = |language: &Language| language.english_name().map_or(language.to_string(), str::to_owned);
    let is_most = |count: usize| 2 * count > sources.len();
    let pairs = || sources.iter().zip(drafts);
    // Chinese takes a third of the characters of English, but three bytes for each.
    let is_noise = |(source, draft): &(&&str, &String)| {
        let characters = Vec::from_iter(draft.chars());
        let trigrams: FxHashSet<_> = characters.windows(3).collect();
        let is_repetitive = 3 * (trigrams.len() + 2) < 2 * characters.len();
        characters.len() > 3 * source.len() || 4 * draft.len() < source.chars().count() || is_repetitive
    };
    let distinct: FxHashSet<&String> = drafts.iter().collect();
    if is_most(pairs().filter(is_noise).count()) || 2 * distinct.len() < drafts.len() {
        return Some("it writes noise".to_owned());
    }
    if is_most(pairs().filter(|(source, draft)| **source == *draft).count()) && !are_close(&languages.from, to) {
        return Some("it only copies its source".to_owned());
    }
    let alphabet: FxHashSet<char> = to.letters().into_iter().collect();
    let is_foreign = |draft: &&String| {
        let kept = protected_spans(draft, Format::default());
        let own = draft.char_indices().filter(|(at, _)| !kept.iter().any(|span| span.range.contains(at)));
        let letters =
            Vec::from_iter(own.map(|found| found.1).filter(|one| one.is_alphabetic()).flat_map(char::to_lowercase));
        2 * letters.iter().filter(|letter| alphabet.contains(letter)).count() < letters.len()
    };
    if !alphabet.is_empty() && is_most(drafts.iter().filter(is_foreign).count()) {
        return Some(format!("it does not write in the script of {}", name(to)));
    }
    let found = other_language(&Vec::from_iter(drafts.iter().map(String::as_str)), to)?;
    Some(format!("it writes {}, not {}", name(&found), name(to)))
}

#[test]
fn noise_another_script_and_another_language_are_faults() {
    let spanish = [
        "No se pudo abrir el archivo.",
        "¿Quiere guardar los cambios antes de salir?",
        "No hay suficiente espacio en el disco.",
        "Por favor, escriba su nombre y su contraseña.",
    ];
    let chinese = ["无法打开文件。", "离开之前要保存更改吗？", "磁盘空间不足。", "请输入您的姓名和密码。"];
    let russian = ["Не удалось открыть файл.", "Сохранить изменения?", "На диске мало места.", "Введите имя и пароль."];
    let judged = |drafts: &[&str], to: &str| {
        let languages = LanguagePair { from: "en".parse().unwrap(), to: to.parse().unwrap() };
        fault(&ENGLISH[..4], &Vec::from_iter(drafts.iter().map(|&draft| draft.to_owned())), &languages)
    };
    for (drafts, to) in [(spanish, "es"), (chinese, "zh"), (russian, "ru")] {
        assert_eq!(judged(&drafts, to), None, "{to}");
    }
    assert_eq!(judged(&spanish, "de").unwrap(), "it writes Spanish, not German");
    assert_eq!(judged(&russian, "pl").unwrap(), "it does not write in the script of Polish");
    assert_eq!(judged(&ENGLISH[..4], "es").unwrap(), "it only copies its source");
    assert_eq!(
        judged(&["el el el el", "Elllllllllllll", "de de de de", "El disco."], "es").unwrap(),
        "it writes noise"
    );
}

#[test]
fn a_trial_is_bounded_by_its_text_and_not_by_its_pairs() {
    let entries = |count: usize, bytes: usize| {
        let entry =
            |at| Entry { source: format!("{at:a>bytes$}"), target: format!("{at:b>bytes$}"), ..Entry::default() };
        Vec::from_iter((0..count).map(entry))
    };
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "es".parse().unwrap() };
    for (bytes, counted, held) in [(20, 4000, 40), (50, 1600, 32), (100, 800, 20)] {
        let all = [entries(5000, bytes), entries(1, 10_000)].concat();
        let sample = sample(&Memory::new(&languages, false, all.clone()));
        assert_eq!(sample.len(), counted);
        assert_eq!(sample[counted - 1].source, all[4999].source);
        let texts = Memory::new(&languages, false, Vec::new()).sentences(&sample);
        assert_eq!(held_out(&memory_of(&texts, &languages)).len(), held);
    }
}
