//! Puts the judgement of a pair's meaning into words.

use lichen_memory::Memory;
use lichen_quality::{Judgement, Suspicion};

use super::{FindingKind, Problem};

pub fn problem(memory: &Memory, judgement: Judgement) -> Problem {
    let Judgement { score, suspicion, missing, unexplained, twin, features } = judgement;
    let (kind, mut message) = match (suspicion, twin) {
        (Suspicion::OtherMessage, Some(twin)) => (
            FindingKind::OtherMessage,
            format!("it is also the translation of \"{}\", which it suits better", memory.entry(twin).source),
        ),
        (Suspicion::OtherMessage, None) => {
            (FindingKind::OtherMessage, "it seems to translate something else".to_owned())
        }
        (Suspicion::Omission, _) => (FindingKind::Omission, "it seems to leave out a part of the source".to_owned()),
        (Suspicion::Addition, _) => (FindingKind::Addition, "it seems to say more than the source".to_owned()),
        (Suspicion::Negation, _) => (FindingKind::Negation, "it seems to have lost a negation".to_owned()),
        (Suspicion::Term, _) => (FindingKind::Term, "it seems to have a wrong word".to_owned()),
    };
    let mut words = Vec::new();
    if let Some([word, usual]) = missing.filter(|_| kind != FindingKind::Addition) {
        message += &format!("; elsewhere \"{word}\" is \"{usual}\"");
        words.push(word);
    }
    if let Some(word) = unexplained.filter(|_| ![FindingKind::Omission, FindingKind::Negation].contains(&kind)) {
        message += &format!("; the source has nothing for \"{word}\"");
        words.push(word);
    }
    Problem { words, features: Some(features), ..Problem::doubt(kind, score, message) }
}
