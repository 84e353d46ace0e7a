//! Whether a project's translations begin in lower case where their sources do. A near match often begins otherwise,
//! and a draft would take its capital.

/// Lower case is a convention once there are this many pairs, and at most one in this many has a capital.
const MIN_PAIRS: usize = 50;

/// How the translations begin whose sources begin in lower case.
#[derive(Clone, Copy, Default)]
pub struct InitialCase {
    /// The number that begin in lower case too.
    small: usize,
    /// The number that begin with a capital.
    capital: usize,
}

impl InitialCase {
    pub fn learn<'a>(mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        for (_, target) in pairs.filter(|(source, _)| source.starts_with(char::is_lowercase)) {
            self.small += usize::from(target.starts_with(char::is_lowercase));
            self.capital += usize::from(target.starts_with(char::is_uppercase));
        }
        self
    }

    /// A `draft` without its first capital, if the convention asks for that. An acronym keeps its capitals, and so does
    /// a name from the source.
    pub fn follow(self, source: &str, draft: String) -> String {
        let word = draft.split(|one: char| !one.is_alphanumeric()).next().unwrap_or_default();
        let Some(first) = word.chars().next().filter(|first| first.is_uppercase()) else { return draft };
        let is_name = word.chars().skip(1).any(char::is_uppercase)
            || source.split(|one: char| !one.is_alphanumeric()).any(|own| own == word);
        let stay_small = self.small + self.capital >= MIN_PAIRS * self.capital.max(1);
        match stay_small && source.starts_with(char::is_lowercase) && !is_name {
            true => first.to_lowercase().chain(draft.chars().skip(1)).collect(),
            false => draft,
        }
    }
}

#[test]
fn a_draft_loses_its_capital_only_where_the_project_writes_so() {
    let learn = |pairs: &[(&str, &str)], times| InitialCase::default().learn(pairs.repeat(times).into_iter());
    let small = ("no file", "aucun fichier");
    let noun = ("file lost", "Datei verloren");
    let follow = |initials: InitialCase, source, draft: &str| initials.follow(source, draft.to_owned());
    assert_eq!(follow(learn(&[small], 50), "failed", "Échec total"), "échec total");
    for initials in [learn(&[small], 49), learn(&[small, small, noun], 50)] {
        assert_eq!(follow(initials, "failed", "Échec total"), "Échec total");
    }
    for (source, draft) in [("Failed", "Échec"), ("bad url", "URL fausse"), ("old Git", "Git ancien"), ("a", "")] {
        assert_eq!(follow(learn(&[small], 50), source, draft), draft);
    }
}
