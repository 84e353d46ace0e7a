//! Rewrites German from "Sie" to "du". A network that was trained on news and parliament hardly knows "du": with "Sie"
//! banned, t5-small writes "sie". But the verb after "Sie" is its own infinitive, so rules can do the rest.

pub mod commands;
mod source;
mod verbs;
mod words;

use lichen_core::text::spliced;
use lichen_decoding::morphology::capitalized;

use self::source::Reader;
use self::verbs::{Mood, is_auxiliary, is_plural_verb, singular};
use self::words::{Word, words};

/// The words that may stand before a command's verb.
const OPENERS: &str = "bitte und oder aber sondern dann anschließend danach";
/// The prepositions after which "Sie" is an object.
const PREPOSITIONS: &str = "an auf durch für gegen ohne über um";
/// The words that send a clause's verb to its end.
const SUBORDINATORS: &str = "als bevor bis da damit das dass dem den denen deren dessen der die falls indem nachdem ob \
    obwohl sobald sodass sofern solange wann warum was weil welche welchem welchen welcher welches wem wen wenn wie wo \
    wofür womit während";
/// The verbs whose "sich" is a dative.
const DATIVE_VERBS: &str = "sehen ansehen schauen anschauen hören anhören merken holen notieren vorstellen sparen";

/// What a "Sie" has turned out to be.
enum Role {
    /// The subject of the verb at this place in its clause.
    Subject(usize),
    /// The word after a clause's opening verb, as in a command.
    AfterLeadingVerb,
    Object,
    /// The word for "she" or "it".
    Other,
}

/// A draft of `source` with "du" in place of "Sie", or `None` if the role of some "Sie" is in doubt.
pub fn informal(source: &str, draft: &str) -> Option<String> {
    let reader = Reader::of(source);
    let mut all = words(draft);
    let mut unplaced = reader.subjects;
    let mut undecided = Vec::new();
    let mut start = 0;
    for len in Vec::from_iter(all.chunk_by(|_, next| !next.opens_clause).map(<[Word]>::len)) {
        let clause = &mut all[start..start + len];
        for at in 0..len {
            let word = &clause[at];
            match word.text {
                _ if word.opens_sentence && !reader.may_come_first => {}
                "Ihnen" => clause[at].new = Some("dir".into()),
                "Ihr" | "Ihre" | "Ihrem" | "Ihren" | "Ihrer" | "Ihres" => {
                    clause[at].new = Some(word.text.replace("Ihr", "dein"))
                }
                "Sie" => match role(clause, at, &reader)? {
                    Role::Subject(verb) => {
                        rewrite_subject(clause, at, verb);
                        unplaced = unplaced.saturating_sub(1);
                    }
                    Role::AfterLeadingVerb => {
                        rewrite_reflexive(clause, at);
                        undecided.push((start + at, start + len));
                    }
                    Role::Object => clause[at].new = Some("dich".into()),
                    Role::Other => {}
                },
                _ => {}
            }
        }
        start += len;
    }
    for (at, end) in undecided {
        let verb = &all[at - 1];
        let is_question = all.get(end).map_or(draft.trim_end().ends_with('?'), |next| next.gap.contains('?'));
        // "Wenn ..., verlieren Sie" and "Wissen Sie, ob" are no commands if the source has a "you" for them.
        let may_be_no_command = verb.gap.contains(',') || is_auxiliary(&verb.lower) || draft.trim_end().ends_with('?');
        let is_command = !(is_question || unplaced > 0 && may_be_no_command);
        unplaced = unplaced.saturating_sub(usize::from(!is_command));
        all[at - 1].new = Some(singular(&verb.lower, if is_command { Mood::Imperative } else { Mood::Indicative }));
        all[at].new = Some(if is_command { "" } else { "du" }.into());
    }
    let change = |word: Word| {
        let new = word.new.as_ref()?;
        let is_pronoun = word.text == "Sie" || word.text.starts_with("Ih");
        let has_capital = word.text != word.lower && (!is_pronoun || word.opens_sentence);
        let space = usize::from(new.is_empty() && draft[..word.range.start].ends_with(' '));
        Some((
            word.range.start - space..word.range.end,
            if has_capital { capitalized(new).into() } else { new.clone() },
        ))
    };
    Some(spliced(draft, all.into_iter().filter_map(change)))
}

/// The role of the "Sie" at a place in its clause, if it is clear.
fn role(clause: &[Word], at: usize, reader: &Reader) -> Option<Role> {
    let before = clause[..at].last();
    let is_after = |list| before.is_some_and(|word| word.is_among(list));
    // Any noun before it may be the subject, as in "Diese Schritte führen Sie".
    let has_noun_before = clause[..at].iter().any(|word| word.text != word.lower && !word.opens_clause);
    if is_after(PREPOSITIONS) || clause.iter().any(|word| word.is_among("wir")) {
        return Some(Role::Object).filter(|_| reader.is_object || is_after(PREPOSITIONS));
    }
    if reader.is_object && (has_noun_before || reader.subjects == 0 && before.is_some_and(|word| !is_verb(word))) {
        return Some(Role::Object).filter(|_| {
            reader.subjects == 0
                || clause[0].is_among(SUBORDINATORS) && !is_after(SUBORDINATORS) && !before.is_some_and(is_verb)
        });
    }
    if let Some(verb) = before.filter(|word| is_verb(word)) {
        let leads = at == 1 || clause[at - 2].is_among(OPENERS);
        let can_command = !is_auxiliary(&verb.lower) || verb.is_among("haben werden");
        return Some(if leads && can_command { Role::AfterLeadingVerb } else { Role::Subject(at - 1) });
    }
    if (at == 0 || is_after("und oder aber denn")) && clause.get(at + 1).is_some_and(is_verb) {
        return Some(Role::Subject(at + 1));
    }
    if clause[at].opens_sentence
        && clause.get(at + 1).is_some_and(|next| next.lower.ends_with(['t', 'e']) || next.is_among("kann muss wird"))
    {
        return Some(Role::Other);
    }
    final_verb(clause, at).filter(|_| clause[..at].iter().any(|word| word.is_among(SUBORDINATORS))).map(Role::Subject)
}

/// A noun has a capital, so only the first word of a clause may be a verb and have one.
fn is_verb(word: &Word) -> bool {
    (word.text == word.lower || word.opens_clause) && is_plural_verb(&word.lower)
}

/// The verb that ends the subordinate clause whose subject is at a place.
fn final_verb(clause: &[Word], subject: usize) -> Option<usize> {
    let ends = |&at: &usize| {
        let is_new_clause = |rest: &[Word]| rest.iter().take(3).any(|word| word.text == "Sie");
        clause
            .get(at + 1)
            .is_none_or(|next| next.gap.contains(')') || next.is_among("und oder") && is_new_clause(&clause[at + 2..]))
    };
    (subject + 1..clause.len()).filter(ends).find(|&at| is_verb(&clause[at]) && clause[at - 1].text != "zu")
}

fn rewrite_subject(clause: &mut [Word], at: usize, verb: usize) {
    rewrite_reflexive(clause, at);
    clause[at].new = Some("du".into());
    // Two verbs may share the subject of a subordinate clause, unless they hang on an auxiliary.
    let joints = (at + 2..verb).filter(|&joint| clause[joint].is_among("und oder") && is_verb(&clause[joint - 1]));
    let others = joints.filter(|_| !is_auxiliary(&clause[verb].lower)).map(|joint| joint - 1);
    for verb in Vec::from_iter(others.chain([verb])) {
        clause[verb].new = Some(singular(&clause[verb].lower, Mood::Indicative));
    }
}

/// Rewrites any "sich" that closely follows the subject at a place.
fn rewrite_reflexive(clause: &mut [Word], at: usize) {
    if let Some(distance) = clause[at..].iter().take(4).position(|word| word.text == "sich") {
        let is_dative = clause.iter().any(|word| word.is_among(DATIVE_VERBS));
        clause[at + distance].new = Some(if is_dative { "dir" } else { "dich" }.into());
    }
}

#[test]
fn commands_questions_and_clauses_take_du_or_stay_whole() {
    for case in include_str!("german/examples.tsv").lines() {
        let [source, formal, expected] = Vec::from_iter(case.split('\t'))[..] else { panic!("{case}") };
        assert_eq!(informal(source, formal).as_deref(), Some(expected).filter(|text| *text != "in doubt"), "{formal}");
    }
}
