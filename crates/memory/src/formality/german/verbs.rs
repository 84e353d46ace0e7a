//! The forms that a German verb takes with "du".

/// The auxiliary and modal verbs, each with its form for "du".
const AUXILIARIES: &str = "sind:bist waren:warst wären:wärst haben:hast hatten:hattest hätten:hättest werden:wirst \
    wurden:wurdest würden:würdest können:kannst konnten:konntest könnten:könntest müssen:musst mussten:musstest \
    müssten:müsstest dürfen:darfst dürften:dürftest sollen:sollst sollten:solltest wollen:willst wollten:wolltest \
    möchten:möchtest mögen:magst wissen:weißt";

/// The verbs that change their vowel, with or without a prefix. Where it becomes "i", so does the command's.
const STRONG: &str = "geben:gibst nehmen:nimmst sehen:siehst lesen:liest helfen:hilfst sprechen:sprichst \
    brechen:brichst treffen:triffst werfen:wirfst werben:wirbst treten:trittst vergessen:vergisst messen:misst \
    empfehlen:empfiehlst bergen:birgst fahren:fährst laden:lädst schalten:schaltest gestalten:gestaltest \
    halten:hältst veranlassen:veranlasst lassen:lässt beantragen:beantragst beauftragen:beauftragst tragen:trägst \
    schlagen:schlägst fangen:fängst laufen:läufst fallen:fällst schlafen:schläfst stoßen:stößt tun:tust";

/// The common words that end as a verb does and are none.
const NOT_VERBS: &str = "allen anderen beiden dessen den denen deren diesen eigenen einen gegen gestern ihnen ihren \
    jeden keinen morgen neben oben seinen sofern sondern unten unseren wegen welchen wen zusammen zwischen";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    Indicative,
    Imperative,
}

fn forms(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.split(' ').filter_map(|pair| pair.split_once(':'))
}

pub fn is_auxiliary(word: &str) -> bool {
    forms(AUXILIARIES).any(|(plural, _)| plural == word)
}

/// Whether a word in lower case can be the verb of "Sie".
pub fn is_plural_verb(word: &str) -> bool {
    let has_ending = ["en", "ern", "eln", "tun"].iter().any(|ending| word.ends_with(ending));
    word == "sind" || has_ending && !NOT_VERBS.split(' ').any(|other| other == word)
}

/// The form for "du" of a word that [`is_plural_verb`].
pub fn singular(verb: &str, mood: Mood) -> String {
    if let Some((_, form)) = forms(AUXILIARIES).find(|(plural, _)| *plural == verb && mood == Mood::Indicative) {
        return form.to_owned();
    }
    let stem = verb.strip_suffix("en").unwrap_or(&verb[..verb.len() - 1]);
    let strong = forms(STRONG).find_map(|(plural, form)| Some((verb.strip_suffix(plural)?, form)));
    match (mood, strong) {
        (Mood::Indicative, Some((prefix, form))) => [prefix, form].concat(),
        (Mood::Indicative, None) if stem.ends_with(['s', 'ß', 'x', 'z']) => format!("{stem}t"),
        (Mood::Indicative, None) if needs_vowel(stem) => format!("{stem}est"),
        (Mood::Indicative, None) => format!("{stem}st"),
        (Mood::Imperative, Some((prefix, form))) if form.contains('i') || form == "tust" => {
            let ending = if stem.ends_with('s') { "t" } else { "st" };
            [prefix, form.strip_suffix(ending).unwrap_or(form)].concat()
        }
        (Mood::Imperative, _) if ["seien", "lassen"].contains(&verb) => stem.to_owned(),
        (Mood::Imperative, _) => verb.strip_suffix("eln").map_or(format!("{stem}e"), |root| format!("{root}le")),
    }
}

/// Whether "st" cannot follow a stem, as in "findest" and "öffnest", but not "lernst" and "wohnst".
fn needs_vowel(stem: &str) -> bool {
    let before_nasal = stem.strip_suffix(['m', 'n']);
    stem.ends_with(['d', 't'])
        || before_nasal.is_some_and(|rest| rest.ends_with(['b', 'd', 'f', 'g', 'k', 'p', 't']) || rest.ends_with("ch"))
}
