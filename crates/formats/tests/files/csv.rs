//! Tables of strings with a column for each language.

use lichen_formats::Change;

use crate::assert_refused;
use crate::units::Files;

fn table<'a>(text: &'a str, to: &'a str) -> Files<'a> {
    let name = if text.contains('\t') { "a.tsv" } else { "a.csv" };
    Files { name, to, source: text, target: Some(text) }
}

const BARN: &str = "Strings of the barn\n\nKey,Comment,Max length,en,de\nopen,A verb,12,Open,\n\
                    feed,,,\"Feed, then\nmilk\",Füttern\nshut,,,Shut";

#[test]
fn empty_cells_are_filled_under_any_separator_and_line_end() {
    let unit = table(BARN, "de").unit("open");
    assert_eq!((unit.comment.as_deref(), unit.max_length, unit.line), (Some("A verb"), Some(12), 4));
    assert_eq!(table(BARN, "de").pairs(), ["Feed, then\nmilk = Füttern"]);
    let expected = BARN.replace("Open,", "Open,ÜOpen") + ",ÜShut";
    for (separator, newline) in [(",", "\n"), (";", "\r\n"), ("\t", "\n"), ("|", "\r\n")] {
        let restyled = |text: &str| text.replace(',', separator).replace('\n', newline);
        assert_eq!(table(&restyled(BARN), "de").drafted(&["open", "shut"]), restyled(&expected));
        assert_eq!(table(&restyled(BARN), "de").translated(), restyled(&expected));
    }
}

#[test]
fn a_new_language_adds_a_column_that_is_headed_as_the_others_are() {
    for (header, to, heading) in [
        ("id,en,pt_PT", "pt-BR", "pt_BR"),
        ("Key,English,Deutsch", "fr", "French"),
        ("Key,English(en),German(de)", "fr", "French(fr)"),
        ("key,en,de", "id", "id"),
    ] {
        let text = format!("{header}\na,Open,Auf\nb,Shut,Zu\n");
        let written = table(&text, to).drafted(&["b"]);
        assert_eq!(written, format!("{header},{heading}\na,Open,Auf,\nb,Shut,Zu,ÜShut\n"));
        assert_eq!(table(&written, to).missing(), ["a"]);
        assert_eq!(table(&text, to).drafted(&[]), text);
    }
    let text = "ref,German,English (US),Portuguese (Brazil)\n1,,Open,Abrir\n2,Zu,Shut,";
    assert_eq!(table(text, "de").named_languages(), "en-US: de pt-BR");
}

#[test]
fn a_row_with_no_key_is_known_by_its_context_and_source() {
    let text = "context,en,de\ngate,Open,\n,Open,\n,Open,\n";
    assert_eq!(table(text, "de").missing(), ["gate|Open", "Open", "Open (2)"]);
}

#[test]
fn a_draft_is_one_cell_and_never_a_formula() {
    for (text, draft, cell) in [
        ("en,de\nAdd,", "=1+1", "\" =1+1\""),
        ("en,de\nAdd,", "-5 \"Heu\"", "\" -5 \"\"Heu\"\"\""),
        ("en;de\nAdd;", "a, b", "a, b"),
        ("en;de\nAdd;", "a; b", "\"a; b\""),
        ("en,de\n\"Add\",", "@Ada", "\" @Ada\""),
        ("en\tde\nAdd\t", "+5 \"Heu\"", " +5 \"Heu\""),
        ("en\tde\nAdd\t", "a\tb", "\"a\tb\""),
        ("en\tde\n\"a\" b\tc\nAdd\t", "=a b", " =a b"),
    ] {
        let written = table(text, "de").changed("Add", Change { forms: vec![Some(draft.into())], ..Change::default() });
        assert_eq!(written, [text, cell].concat());
        assert_eq!(table(&written, "de").unit("Add").translation.texts, [draft]);
    }
}

#[test]
fn an_icu_message_is_drafted_branch_by_branch() {
    let text = "key;en;ja\na;{n, plural, other {# \"goats\"}};";
    assert_eq!(table(text, "ja").translated(), format!("{text}\"{{n, plural, other {{Ü# \"\"goats\"\"}}}}\""));
}

#[test]
fn an_existing_output_gains_the_rows_that_it_lacks() {
    let source = "en,key\nOpen,a\n\"Feed; milk\",b\nShut it,c\n";
    let target = "key;en;de\r\na;Open;Auf\r\nc;Shut;\r\nx;Old;\r\n";
    let expected = "key;en;de\r\na;Open;Auf\r\nb;\"Feed; milk\";\"ÜFeed; milk\"\r\nc;Shut it;ÜShut it\r\nx;Old;\r\n";
    assert_eq!(Files { source, ..table(target, "de") }.translated(), expected);
}

#[test]
fn an_unclear_table_is_refused() {
    for (text, words) in [
        ("Open,Auf\nShut,Zu", "a.csv:1: no row names a language"),
        ("key,fr,de\na,Ouvrir,", "a.csv:1: no column is headed en"),
        ("en,de,German\nOpen,,", "a.csv:1: two columns are headed"),
        ("en,German (old)\nOpen,", "a.csv:1: cannot tell whether \"German (old)\" is de"),
        ("key,en,de\na,Open,\na,Shut,", "a.csv:3: line 2 has this key too"),
        ("en,de\nFeed, milk,Füttern", "a.csv:2: this row has 3 cells"),
        ("en,de\nOpen,\n\"Shut,\n", "a.csv:3: a cell here begins with a quotation mark"),
        ("en,de\n<<<<<<< a\n=======\n>>>>>>> b\n", "a.csv:2: this is the marker of a merge conflict"),
    ] {
        assert_refused(table(text, "de").units(), words);
    }
    table(BARN, "de").check_damaged();
    table(BARN, "fr").check_damaged();
}
