use lichen_core::text::Format;
use lichen_decoding::Constraint;

use super::*;

/// A line is `source=target`, with `!` before a forbidden target and `*` before a preferred one.
fn glossary(from: &str, to: &str, files: &[&str]) -> Glossary {
    let entry = |line: &str| {
        let (source, target) = line.split_once('=').unwrap();
        let target = match target.split_at_checked(1) {
            Some(("!", rest)) => (rest.into(), Status::Forbidden),
            Some(("*", rest)) => (rest.into(), Status::Preferred),
            _ => (target.into(), Status::Admitted),
        };
        GlossaryEntry::of(Concept { sources: vec![source.into()], targets: vec![target] })
    };
    let files = files.iter().map(|file| file.split('|').map(entry).collect()).collect();
    Glossary::new(files, &LanguagePair { from: from.parse().unwrap(), to: to.parse().unwrap() })
}

fn found(glossary: &Glossary, text: &str) -> String {
    let show = |term: Constraint| format!("{}={}", &text[term.range], term.targets.join("/"));
    glossary.find(text, Format::default()).into_iter().map(show).collect::<Vec<_>>().join("|")
}

#[test]
fn a_term_is_found_inflected_capitalised_and_longest_first() {
    let terms = "vault=Tresor|key=Taste|vault key=Schlüssel|key ring holder=Haken|copy=Kopie|stop=Halt|cover=Deckel|\
                 IT=EDV|Turkey=Türkei|Lichen=Lichen|rate=100 %s";
    let glossary = glossary("en", "de", &[terms]);
    for (text, wanted) in [
        ("Vaults, the vault's keys", "Vaults=Tresor|vault=Tresor|keys=Taste"),
        ("two vault-keys in a VAULT", "vault-keys=Schlüssel|VAULT=TRESOR"),
        ("vault key ring holders", "vault=Tresor|key ring holders=Haken"),
        ("copies stopped, with no coverage or keyboard", "copies=Kopie|stopped=Halt"),
        ("vault %s key, {vault} --key /etc/vault vault_key <a title=\"key\">", "vault=Tresor|key=Taste"),
        ("It is IT, and its turkey from Turkey", "IT=EDV|Turkey=Türkei"),
        ("Lichen is no lichen at any rate", "Lichen=Lichen|rate="),
    ] {
        assert_eq!(found(&glossary, text), wanted);
    }
}

#[test]
fn terms_are_found_in_other_languages() {
    for (language, terms, text, wanted) in [
        ("en", "Vault=a|Snapshot=b", "snapshots of a vault", "snapshots=b|vault=a"),
        ("en", "units=a|saved=b", "United States saving units", "units=a"),
        ("de", "Haus=a|rote Karte=b", "Häuser mit roten Karten", "Häuser=a|roten Karten=b"),
        ("ru", "книга=a", "Книги и книжка", "Книги=a"),
        ("pl", "kopia=a|plik=b", "kopie plików i plisa", "kopie=a|plików=b"),
        ("ja", "保管庫=a", "この保管庫を開く", "保管庫=a"),
    ] {
        assert_eq!(found(&glossary(language, "fr", &[terms]), text), wanted);
    }
}

#[test]
fn status_and_later_files_choose_among_targets() {
    let first = "vault=Gewölbe|vault=*Tresor|key=Taste|key=Schlüssel|lock=Schloss|door=Tür|door=!Pforte";
    let glossary = glossary("en", "de", &[first, "key=!Taste|Lock=Sperre|door=Pforte"]);
    assert_eq!(found(&glossary, "vault key Lock door"), "vault=Tresor|key=Schlüssel|Lock=Sperre|door=Pforte");
}
