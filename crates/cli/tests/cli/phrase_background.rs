//! A phrase engine with other projects' translations. The pairs are model-written.

use serde_json::Value;

use crate::Desk;
use crate::learning::holds;
use crate::phrase_quality::{COMMANDS, NOUNS, framed, write_pairs};

const BUILD: &str = "build engine --from en --to es --background others.tsv";

/// The background has "directorio" for "folder" over a hundred times, and is alone in knowing "ruler" and "print".
fn with_background() -> Desk {
    let desk = Desk::new();
    let words = [&NOUNS[..], &[["folder", "directorio"], ["ruler", "regla"]]].concat();
    let mut pairs = framed(&[&COMMANDS[..], &[["Print _", "Imprimir _"]]].concat(), &words);
    for number in 0..40 {
        pairs.extend(framed(&COMMANDS, &[[&format!("folder {number}"), &format!("directorio {number}")]]));
    }
    let rows: String = pairs.iter().map(|[source, target]| format!("{source}\t{target}\n")).collect();
    desk.write("others.tsv", format!("en\tes\n{rows}"));
    desk
}

#[test]
fn the_background_fills_in_and_one_pair_of_the_team_outranks_it() {
    let desk = with_background();
    let once = framed(&COMMANDS[..1], &[["folder", "carpeta"]]);
    write_pairs(&desk, "own", &[framed(&COMMANDS, &NOUNS), once].concat());
    desk.run(&format!("{BUILD} --parallel own.en own.out"));
    let input = "Delete folder 7\nPrint folder\nClose ruler\nFolder\n";
    assert_eq!(
        desk.translate("--engine engine", input),
        "Eliminar carpeta 7\nImprimir carpeta\nCerrar regla\nCarpeta\n"
    );
    let draft: Value = serde_json::from_str(&desk.translate("--engine engine --json", "Close ruler\n")).unwrap();
    assert!(draft["origin"] == "phrase" && draft["words"][1]["confidence"].as_f64() > Some(0.1), "{draft}");
}

#[test]
fn without_a_memory_the_background_serves_until_the_team_says_otherwise() {
    let desk = with_background();
    desk.run(BUILD);
    let input = "Delete folder 7\nPrint ruler\n";
    let before = "Eliminar directorio 7\nImprimir regla\n";
    assert_eq!(desk.translate("--engine engine", input), before);
    desk.run("learn engine --pair Open·folder Abrir·carpeta");
    for step in ["info engine", "learn engine --merge"] {
        desk.run(step);
        assert_eq!(desk.translate("--engine engine", input), before.replace("directorio", "carpeta"), "{step}");
    }
    desk.run("export engine --memory all.tmx");
    desk.run("export engine --phrase-table table");
    assert!(
        ["all.tmx", "table"]
            .iter()
            .all(|file| desk.read(file).contains("carpeta") && !desk.read(file).contains("regla"))
    );
    desk.run("forget engine --source Open·folder");
    assert_eq!(desk.translate("--engine engine", input), before);
    assert!(!holds(&desk, "carpeta") && desk.json("info engine --json")["pairs"] == 0);
}
