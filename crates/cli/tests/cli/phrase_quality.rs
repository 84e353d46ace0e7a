//! What a phrase engine makes of words and orders that its pairs lack, how it sets Chinese, and how sure it is. The
//! pairs are model-written.

use serde_json::Value;

use crate::Desk;

/// Writes some pairs as `NAME.en` and `NAME.out`.
pub fn write_pairs(desk: &Desk, name: &str, pairs: &[[String; 2]]) {
    for (side, ending) in ["en", "out"].into_iter().enumerate() {
        desk.write(
            &format!("{name}.{ending}"),
            pairs.iter().map(|pair| format!("{}\n", pair[side])).collect::<String>(),
        );
    }
}

/// Each frame with each word in place of its `_`, on both sides.
pub fn framed(frames: &[[&str; 2]], words: &[[&str; 2]]) -> Vec<[String; 2]> {
    let filled = |frame: &[&str; 2], word: &[&str; 2]| [0, 1].map(|side| frame[side].replace('_', word[side]));
    frames.iter().flat_map(|frame| words.iter().map(move |word| filled(frame, word))).collect()
}

pub const NOUNS: [[&str; 2]; 6] = [
    ["window", "ventana"],
    ["page", "página"],
    ["table", "tabla"],
    ["row", "fila"],
    ["label", "etiqueta"],
    ["card", "tarjeta"],
];
pub const COMMANDS: [[&str; 2]; 3] = [["Open _", "Abrir _"], ["Close _", "Cerrar _"], ["Delete _", "Eliminar _"]];

fn translated(language: &str, pairs: &[[String; 2]], options: &str, input: &str) -> String {
    let desk = Desk::new();
    write_pairs(&desk, "own", pairs);
    desk.translate(&format!("--from en --to {language} --parallel own.en own.out{options}"), input)
}

#[test]
fn a_plural_that_the_memory_lacks_is_formed_as_its_others_are() {
    let plurals = [["Open _s", "Abrir _s"], ["Close _s", "Cerrar _s"]];
    let pairs =
        [framed(&COMMANDS, &NOUNS), framed(&plurals, &NOUNS), framed(&COMMANDS, &[["folder", "carpeta"]])].concat();
    assert_eq!(translated("es", &pairs, "", "Delete folders\n"), "Eliminar carpetas\n");
}

#[test]
fn title_case_is_the_same_words_and_its_capitals_stay_behind() {
    let pairs = [framed(&COMMANDS, &NOUNS), framed(&[["_", "_"]], &[["Ruler", "Regla"]])].concat();
    assert_eq!(translated("es", &pairs, "", "Close Ruler\nDelete ruler\n"), "Cerrar regla\nEliminar regla\n");
}

#[test]
fn an_article_is_left_out_before_a_word_that_never_had_one() {
    let nouns = [["window", "okno"], ["page", "stronę"], ["table", "tabelę"], ["row", "wiersz"], ["file", "plik"]];
    let frames =
        [["open the _", "otwórz _"], ["close the _", "zamknij _"], ["copy the _", "kopiuj _"], ["save _", "zapisz _"]];
    let bare = [["open _", "otwórz _"], ["close _", "zamknij _"], ["copy _", "kopiuj _"]];
    let pairs = [framed(&frames, &nouns), framed(&bare, &nouns), framed(&bare, &[["link", "łącze"]])].concat();
    assert_eq!(translated("pl", &pairs, "", "save the link\n"), "zapisz łącze\n");
}

#[test]
fn chinese_is_set_as_most_of_the_memory_is() {
    let nouns = [["window", "窗口"], ["page", "页面"], ["table", "表格"], ["file", "文件"]];
    let input = "open PDF file (page)\nclose window: table?\n";
    let spaced =
        [["open _", "打开_"], ["close _", "关闭_"], ["open XML _", "打开 XML _"], ["close SVG _", "关闭 SVG _"]];
    assert_eq!(translated("zh", &framed(&spaced, &nouns), "", input), "打开 PDF 文件（页面）\n关闭窗口：表格？\n");
    let tight = [["open _", "打开_"], ["close _", "关闭_"], ["open XML _", "打开XML_"], ["close (_)", "关闭(_)"]];
    assert_eq!(translated("zh", &framed(&tight, &nouns), "", "open PDF file (page)\n"), "打开PDF文件(页面)\n");
}

#[test]
fn a_word_that_is_left_in_lowers_the_confidence_and_a_name_does_not() {
    let pairs = [framed(&COMMANDS, &NOUNS), framed(&COMMANDS[..1], &[["plugin", "plugin"]])].concat();
    let input = "Close outside window\nWhite\nClose window Zorg\nClose PDF\nClose plugin\nClose 'zorg'\n";
    let output = translated("es", &pairs, " --json", input);
    let drafts: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let confidence = |one: &Value| one["confidence"].as_f64().unwrap();
    assert!(confidence(&drafts[0]) < 0.35 && confidence(&drafts[1]) == 0.0, "{output}");
    assert!(drafts[2..].iter().all(|draft| confidence(draft) > 0.5), "{output}");
    for word in drafts[0]["words"].as_array().unwrap() {
        assert_eq!(confidence(word) <= 0.1, word["text"] == "outside", "{word}");
    }
}
