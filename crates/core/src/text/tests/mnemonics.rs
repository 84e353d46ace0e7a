use super::super::Mnemonics;

fn learn(pairs: &[(&str, &str)]) -> Mnemonics {
    Mnemonics::default().learn(pairs.iter().copied())
}

fn underscores() -> Mnemonics {
    learn(&[("_Boil", "_Kochen"), ("Pour _Out", "Aus_gießen")])
}

fn carry(mnemonics: &Mnemonics, source: &str, translation: &str) -> String {
    mnemonics.restore(translation, &mnemonics.strip(source).1.unwrap())
}

#[test]
fn without_a_memory_only_plain_cases_count() {
    let none = Mnemonics::default();
    for (label, stripped) in [("_File", "File"), ("Save _As…", "Save As…"), ("E&xit", "Exit"), ("開く(_O)", "開く")]
    {
        assert_eq!(none.strip(label).0, stripped);
    }
    for text in ["Fore_ground", "call to _exit failed", "Tea & milk", "AT&T", "&amp; more", "An _emphasised_ word"] {
        assert_eq!(none.strip(text), (text.into(), None));
    }
}

#[test]
fn copied_identifiers_teach_no_marker() {
    let label = "Fore_ground";
    assert_eq!(
        learn(&[("Set max_heat", "Setze max_heat"), ("Call _start", "Rufe _start")]).strip(label),
        (label.into(), None)
    );
    assert_eq!(underscores().strip(label).0, "Foreground");
}

#[test]
fn a_known_marker_is_told_from_identifiers() {
    let mnemonics = underscores();
    assert_eq!(mnemonics.strip("Fore_ground color").0, "Foreground color");
    assert_eq!(mnemonics.strip("_Run kettle_set_heat").0, "Run kettle_set_heat");
    assert_eq!(mnemonics.strip("E&xit").0, "Exit");
    for text in ["kettle_set_heat", "Bad 'run_mode'", "Set MAX_HEAT", "Open my_notes.txt", "No run_mode in %s", "AT&T"]
    {
        assert_eq!(mnemonics.strip(text), (text.into(), None));
    }
}

#[test]
fn targets_lose_their_marker_in_either_style() {
    let mnemonics = underscores();
    let mnemonic = mnemonics.strip("_Open").1.unwrap();
    for (target, stripped) in [("Ö_ffnen", "Öffnen"), ("開く (_O)...", "開く..."), ("run_mode _an", "run_mode an")]
    {
        assert_eq!(mnemonics.strip_target(target, &mnemonic), stripped);
    }
}

#[test]
fn the_marker_returns_to_the_likeliest_letter() {
    let mnemonics = underscores();
    assert_eq!(carry(&mnemonics, "New _Tea", "Bitterer Tee"), "Bitterer _Tee");
    assert_eq!(carry(&mnemonics, "Ke_ttle", "Wassertopf"), "Wasser_topf");
    assert_eq!(carry(&mnemonics, "_Edit", "Bearbeiten"), "_Bearbeiten");
    assert_eq!(carry(&mnemonics, "_Open", "Öffnen"), "Ö_ffnen");
    assert_eq!(carry(&mnemonics, "_Show %s", "%s zeigen"), "%s _zeigen");
    assert_eq!(carry(&Mnemonics::default(), "&Open", "Открыть"), "&Открыть");
}

#[test]
fn the_key_is_appended_where_teams_or_scripts_need_it() {
    assert_eq!(carry(&learn(&[("_Boil", "끓이기(_B)")]), "Save _as:", "PDF 저장:"), "PDF 저장(_A):");
    assert_eq!(carry(&Mnemonics::default(), "_Open...", "開く..."), "開く(_O)...");
}
