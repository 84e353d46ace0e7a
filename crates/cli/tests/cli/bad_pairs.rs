//! Pairs and memories that are no translations into the target language. The texts are model-written.

use crate::Desk;
use crate::rebuilding::notices;

const ENGLISH: &str = "the barn is empty\nyou have not fed the goats\nplease choose another name for the herd\n\
                       the milk could not be weighed\nall of your changes were saved\n";
const FRENCH: &str = "la grange est vide\nvous n’avez pas nourri les chèvres\nveuillez choisir un autre nom pour le \
                      troupeau\nle lait n’a pas pu être pesé\ntoutes vos modifications ont été enregistrées\n";

fn table(header: &str, left: &str, right: &str) -> String {
    let rows = left.lines().zip(right.lines()).map(|(left, right)| format!("{left},{right}\n"));
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn copies_and_spreadsheet_errors_are_skipped_and_counted() {
    let desk = Desk::new();
    desk.write("good.csv", table("en,fr", ENGLISH, FRENCH) + "Save,Enregistrer\n");
    let rows = "the barn is empty,the barn is empty\nSave,Save\nyou have not fed the goats,#N/A\nOK,OK\nTux,Tux\n";
    desk.write("bad.csv", format!("en,fr\n{rows}"));
    let skipped =
        "Read 2 pairs from bad.csv; skipped 1 with a spreadsheet error, 2 with the source as their translation";
    for line in ["build engine --from en --to fr --memory good.csv --memory bad.csv", "learn engine --memory bad.csv"] {
        let said = notices(&desk, line);
        assert!(said.contains(skipped), "{said}");
        let output = desk.translate("--engine engine", "the barn is empty\nSave\nyou have not fed the goats\nOK\n");
        assert_eq!(output, "la grange est vide\nEnregistrer\nvous n’avez pas nourri les chèvres\nOK\n");
    }
    desk.run("learn engine --pair the·barn·is·empty the·barn·is·empty");
    assert_eq!(desk.translate("--engine engine", "the barn is empty\n"), "the barn is empty\n");
}

#[test]
fn a_memory_in_another_language_or_with_swapped_sides_is_refused() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("all")).unwrap();
    desk.write("all/french.csv", table("en,de", ENGLISH, FRENCH));
    desk.write("swapped.csv", table("en,fr", FRENCH, ENGLISH));
    desk.write("en", ENGLISH);
    desk.write("fr", FRENCH);
    for (options, words) in [
        ("--to de --memory all/french.csv", "french.csv: its translations are in French"),
        ("--to de --memory all", "french.csv: its translations are in French"),
        ("--to de --parallel en fr", "fr: its translations are in French"),
        ("--to fr --memory swapped.csv", "swapped.csv: its sides are swapped"),
        ("--to fr --parallel fr en", "its sides are swapped"),
    ] {
        desk.refuses(&format!("build engine --from en {options}"), words);
    }
    desk.write("all/old.po", desk.read("old.po"));
    assert!(notices(&desk, "build engine --from en --to de --memory all").contains("are in French"));
    desk.refuses("learn engine --memory all/french.csv", "are in French");
    assert_eq!(desk.json("info engine --json")["pairs"], 22);
}

#[test]
fn slipped_rows_teach_nothing_and_their_exact_matches_are_doubted() {
    let desk = Desk::new();
    let mut random = fastrand::Rng::with_seed(1);
    let rows = Vec::from_iter((0..300).map(|_| random.choose_multiple(0..100, 7)));
    // Each word of the two made-up languages is a number spelled in letters.
    let line = |row: usize, prefix: &str| {
        let word = |&word: &u8| format!("{prefix}{}{}o", char::from(b'a' + word / 10), char::from(b'k' + word % 10));
        Vec::from_iter(rows[row].iter().map(word)).join(" ") + "\n"
    };
    desk.write("en", String::from_iter((0..300).map(|row| line(row, "s"))));
    desk.write("fr", String::from_iter((0..300).map(|row| line(row + usize::from((100..140).contains(&row)), "t"))));
    let said = notices(&desk, "build engine --from en --to fr --parallel en fr --tune none");
    assert!(said.contains("pairs whose translation seems to be of something else"), "{said}");
    let found: serde_json::Value = desk.translate("--engine engine --json", &line(120, "s")).parse().unwrap();
    assert!(found["origin"] == "memory" && found["confidence"].as_f64() <= Some(0.2), "{found}");
    let shortened = |prefix| line(120, prefix).split_once(' ').unwrap().1.to_owned();
    assert_eq!(desk.translate("--engine engine", &shortened("s")), shortened("t"));
}

#[test]
fn a_correction_that_translates_something_else_is_stored_but_not_enforced() {
    let desk = crate::learning::with_engine();
    let said = notices(&desk, "learn engine --pair The·fox·sleeps. La·fenêtre·claque.");
    assert!(said.contains("Will enforce no word"), "{said}");
    let output = desk.translate("--engine engine", "The fox sleeps.\nThe shy fox sleeps.\n");
    assert_eq!(output, "La fenêtre claque.\nLe renard timide dort.\n");
}
