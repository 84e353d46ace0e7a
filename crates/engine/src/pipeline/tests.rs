//! The repair loop, on a decoder whose drafts are scripted.

use std::sync::Mutex;

use lichen_core::text::Format;
use lichen_core::{LanguagePair, Reporter};
use lichen_decoding::{Alternative, Enforcement, Origin, Trust};
use lichen_memory::{Entry, ForcedDecoder, ForcedWord, Formality, WordPair};

use super::repair::MAX_SEARCHES;
use super::*;
use crate::Engine;
use crate::models::Models;

/// Answers each search with the next of its lists, whose drafts are separated by `|`, and records what it was asked.
struct Scripted<'a> {
    lists: &'a [&'a str],
    searches: Mutex<Vec<(Vec<Enforcement>, Trust)>>,
}

impl Translator for Scripted<'_> {
    fn has_words(&self, _: &str, _: Format) -> Option<bool> {
        Some(true)
    }

    fn translate(&self, sentences: &[&Sentence], options: Options, _: &Task) -> Vec<Drafts> {
        let [sentence] = sentences else { panic!("a sentence that comes twice is searched once") };
        let mut searches = self.searches.lock().unwrap();
        let list = self.lists[searches.len().min(self.lists.len() - 1)];
        searches.push((sentence.constraints.iter().map(|one| one.enforcement).collect(), options.trust));
        let alternatives =
            (0u8..).zip(list.split('|')).map(|(rank, text)| Alternative::new(text, -0.1 * f32::from(rank)));
        vec![Drafts { alternatives: alternatives.collect(), origin: Origin::Guided, lattice: None }]
    }

    fn supports(&self, _: Trust) -> bool {
        true
    }
}

fn run(source: &str, lists: &[&str]) -> (Translation, Vec<(Vec<Enforcement>, Trust)>) {
    run_request(Request::new(source), None, lists)
}

/// Translates a request twice over, with one stored pair and two terms.
fn run_request(
    request: Request,
    formality: Option<Formality>,
    lists: &[&str],
) -> (Translation, Vec<(Vec<Enforcement>, Trust)>) {
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let stored = Entry { source: "Close project".into(), target: "Projekt schließen".into(), ..Entry::default() };
    let terms = [("vault".into(), "Tresor".into()), ("key".into(), "Schlüssel".into())];
    let engine = Engine::new(Memory::new(&languages, false, vec![stored]), Models::default())
        .with_terms(&terms)
        .with_formality(formality);
    let translator = Scripted { lists, searches: Mutex::default() };
    let task = Reporter::silent().task("", 0);
    let found = engine.pipeline(&translator, Scope::Everything, Options::default(), &task).run(&[request; 2]);
    (found.unwrap().swap_remove(1), translator.searches.into_inner().unwrap())
}

#[test]
fn a_match_takes_no_search_and_a_valid_draft_one() {
    for (source, origin, count) in
        [("Close project", Origin::Memory, 0), ("Vault", Origin::Glossary, 0), ("a vault", Origin::Guided, 1)]
    {
        let (found, searches) = run(source, &["ein Tresor"]);
        assert_eq!((found.origin, searches.len()), (origin, count), "{source}");
    }
}

#[test]
fn only_a_missing_term_is_hinted_and_only_a_hinted_or_missing_one_is_protected() {
    use Enforcement::*;
    let (found, searches) = run("the vault has a key", &["Gruft Schlüssel", "Tresor Taste", "Tresor Schlüssel"]);
    let asked = Vec::from_iter(searches.into_iter().map(|search| search.0));
    assert_eq!(asked, [[Checked, Checked], [Hinted, Checked], [Protected, Protected]]);
    assert_eq!((found.text(), found.notes.len()), ("Tresor Schlüssel", 0));
    let (_, searches) = run("the vault has a key", &["Gruft Schlüssel"]);
    assert_eq!(searches[2].0, [Protected, Checked]);
}

#[test]
fn a_draft_that_no_search_mends_is_flagged_when_the_budget_is_spent() {
    for (source, note) in [("Close 3 project vaults", "the glossary has"), ("Close project and quit", "it repeats")] {
        let (found, searches) = run(source, &["Projekt schließen"; 2]);
        assert!((2..=MAX_SEARCHES).contains(&searches.len()), "{source}: {searches:?}");
        assert!(found.notes.iter().any(|one| one.starts_with(note)), "{source}: {:?}", found.notes);
    }
}

#[test]
fn an_overcopied_draft_gives_way_to_a_close_runner_up_unless_the_network_alone_agrees_with_it() {
    let (found, searches) =
        run("Open project", &["Projekt schließen", "Vorhaben öffnen", "Projekt schließen|Projekt öffnen"]);
    assert_eq!((found.text(), searches.len()), ("Projekt öffnen", 3));
    let (found, searches) = run("Shut project", &["Projekt schließen"]);
    assert_eq!((found.text(), found.is_faulty, searches[1].1), ("Projekt schließen", false, Trust::None));
}

#[test]
fn a_message_is_faulty_if_one_of_its_branches_is() {
    let (found, _) = run("{n, select, other {Close project and quit}}", &["Projekt schließen"]);
    assert!(found.is_faulty && found.estimate.unwrap().0 <= 0.2);
}

#[test]
fn a_draft_that_adds_a_number_gives_way_to_one_that_does_not_or_is_marked() {
    let (found, searches) = run("Wait a moment", &["5 Sekunden warten", "7 Sekunden warten|Nicht warten|Kurz warten"]);
    assert_eq!((found.text(), found.is_faulty, searches.len()), ("Kurz warten", false, 2));
    let (found, searches) = run("Wait a moment", &["5 Sekunden warten"]);
    assert_eq!((&*found.notes, searches[2].1), (&["it seems to add \"5\"".to_owned()][..], Trust::None));
    assert!(found.estimate.unwrap().0 <= 0.2);
}

#[test]
fn a_length_limit_counts_the_whole_message_and_is_kept_where_a_draft_can() {
    let request = |most| Request { max_length: Some(most), ..Request::new("Options ") };
    let lists = ["Einstellungen", "Einstellungen|Optionen"];
    assert_eq!(run_request(request(14), None, &lists).0.text(), "Einstellungen ");
    assert_eq!(run_request(request(13), None, &lists).0.text(), "Optionen ");
    let (found, _) = run_request(request(5), None, &lists);
    assert_eq!((found.text(), &*found.notes[0]), ("Einstellungen ", "it is over the limit of 5 characters"));
}

#[test]
fn the_form_of_address_is_imposed_by_rule_or_else_sought_among_the_drafts() {
    let request = Request::new("Check your name");
    let (found, searches) = run_request(request, Some(Formality::Informal), &["Prüfen Sie Ihren Namen"]);
    assert_eq!((found.text(), searches.len()), ("Prüfe deinen Namen", 1));
    let lists = ["Prüfe deinen Namen", "Prüfe deinen Namen|Prüfen Sie Ihren Namen"];
    assert_eq!(run_request(request, Some(Formality::Formal), &lists).0.text(), "Prüfen Sie Ihren Namen");
    assert_eq!(run_request(request, None, &lists).0.text(), "Prüfe deinen Namen");
}

/// Has a word of its own for "snapshot" in each sentence, and takes one that it is offered at a cost in nats.
struct Fickle(f32);

impl ForcedDecoder for Fickle {
    fn force_decode(&self, _: &WordPair) -> Option<Vec<ForcedWord>> {
        None
    }

    fn log_probs(&self, pairs: &[[&str; 2]]) -> Option<Vec<f32>> {
        let cost = |[source, draft]: &[&str; 2]| {
            -self.0 * f32::from(*draft == "Momentaufnahme umbenennen") - 5.0 * f32::from(!source.contains("snapshot"))
        };
        Some(pairs.iter().map(cost).collect())
    }
}

impl Translator for Fickle {
    fn has_words(&self, _: &str, _: Format) -> Option<bool> {
        Some(true)
    }

    fn translate(&self, sentences: &[&Sentence], _: Options, _: &Task) -> Vec<Drafts> {
        let draft = |sentence: &&Sentence| {
            let (own, verb) = match sentence.text.split(' ').next() {
                Some("Rename") => ("Schnappschuss", "umbenennen"),
                Some("Copy") => ("Momentaufnahme", "kopieren"),
                _ => ("Momentaufnahme", "löschen"),
            };
            let noun = sentence.enforced().first().map_or(own, |term| &term.targets[0]);
            Drafts {
                alternatives: vec![Alternative::new(format!("{noun} {verb}"), 0.0)],
                origin: Origin::Guided,
                lattice: None,
            }
        };
        sentences.iter().map(draft).collect()
    }
}

#[test]
fn in_a_job_a_new_word_gets_its_usual_translation_unless_that_fits_much_worse() {
    let languages = LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let entry =
        |(source, target): (&str, &str)| Entry { source: source.into(), target: target.into(), ..Entry::default() };
    let pairs = [("Delete", "Löschen"), ("Rename", "Umbenennen"), ("Copy", "Kopieren")].map(entry);
    let engine = Engine::new(Memory::new(&languages, false, pairs), Models::default());
    let requests = ["Rename snapshot", "Delete snapshot", "Copy snapshot"].map(Request::new);
    for (is_job, cost, noun) in
        [(true, 1.0, "Momentaufnahme"), (true, 9.0, "Schnappschuss"), (false, 1.0, "Schnappschuss")]
    {
        let options = Options { is_job, method: Method::Guided, ..Options::default() };
        let (decoder, task) = (Fickle(cost), Reporter::silent().task("", 0));
        let mut pipeline = engine.pipeline(&decoder, Scope::Everything, options, &task);
        pipeline.validator.preferences.as_mut().unwrap().network = Some(&decoder);
        let found = pipeline.run(&requests).unwrap();
        assert_eq!([found[0].text(), found[1].text()], [&format!("{noun} umbenennen"), "Momentaufnahme löschen"]);
    }
}
