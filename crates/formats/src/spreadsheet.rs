//! Recognises what a spreadsheet shows in a cell whose formula failed.

/// Excel's errors in English. A spreadsheet in any language may write these.
const ENGLISH: [&str; 9] =
    ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#GETTING_DATA"];
/// The localised errors that have no `!`, `?` or `/` to be known by.
const UNMARKED: [&str; 6] = ["#NV", "#YOK", "#HIÁNYZIK", "#NENÍ_K_DISPOZICI", "#NEDOSTUPNÝ", "#NEDOSTUPNÉ"];
const MISSING: [&str; 7] = ["NULL", "null", "nan", "undefined", "N/A", "n/a", "#n/a"];
/// LibreOffice writes one of these before a three-digit code, as in `Err:502`.
const CODE_PREFIXES: [&str; 4] = ["Err", "Fehler", "Fout", "Ошибка"];

/// Whether a side of a pair is a spreadsheet's error, where text was meant to be.
///
/// A spreadsheet program's own catalogue translates `#REF!` as `#BEZUG!`, and that pair is sound.
pub fn has_spreadsheet_error(source: &str, target: &str) -> bool {
    let source = source.trim();
    let target = target.trim();
    match (is_error(source), is_error(target)) {
        // A lookup that finds an empty cell gives 0.
        (false, false) => target == "0" && source.contains(' ') && !source.contains('0') || is_missing(source, target),
        (true, true) => source == target || ENGLISH.contains(&target),
        (true, false) => !is_like(target, source),
        (false, true) => !is_like(source, target),
    }
}

/// Whether a sentence's translation is what a database or a script writes for a missing value.
fn is_missing(source: &str, target: &str) -> bool {
    let is_meant =
        || ["null", "nan", "n/a", "avail", "appli", "defin"].iter().any(|word| source.to_lowercase().contains(word));
    MISSING.contains(&target) && source.split_whitespace().count() >= 3 && !is_meant()
}

/// Whether `text` is a hashtag or a formula, and so may rightly stand beside one that looks like an error.
fn is_like(text: &str, error: &str) -> bool {
    let begins_alike = ['#', '='].iter().any(|&mark| text.starts_with(mark) && error.starts_with(mark));
    begins_alike && !text.contains(' ') && !ENGLISH.contains(&error)
}

fn is_error(cell: &str) -> bool {
    if let Some(name) = cell.strip_prefix('#') {
        let is_too_narrow = name.len() >= 4 && name.bytes().all(|byte| byte == b'#');
        return is_too_narrow || ENGLISH.contains(&cell) || UNMARKED.contains(&cell) || is_error_name(name);
    }
    if let Some(formula) = cell.strip_prefix('=') {
        // A formula that was exported without its value.
        return formula.split_once('(').is_some_and(|(function, _)| is_in_capitals(function)) && cell.ends_with(')');
    }
    cell.split_once(':').is_some_and(|(prefix, code)| {
        let code = code.trim_start();
        CODE_PREFIXES.contains(&prefix.trim_end())
            && code.len() == 3
            && code.starts_with('5')
            && code.parse::<u16>().is_ok()
    })
}

/// Errors have the same shape in every language: `¡VALOR!`, `NOM ?`, `ДЕЛ/0!`, `N/D`.
fn is_error_name(name: &str) -> bool {
    let unmarked = name.trim_end_matches(['!', '?', '！', '？']);
    let is_marked = unmarked.len() < name.len() || name.contains('/') && name.chars().count() == 3;
    is_marked && is_in_capitals(unmarked.trim_start_matches(['¡', '¿']).trim_end())
}

fn is_in_capitals(name: &str) -> bool {
    let is_allowed = |character: char| {
        character.is_alphanumeric() && !character.is_lowercase() || matches!(character, '/' | '_' | '.' | '-')
    };
    name.starts_with(char::is_alphabetic) && name.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::has_spreadsheet_error;

    #[test]
    fn errors_are_known_in_any_language_and_on_either_side() {
        let errors = "#N/A #REF! #VALUE! #NAME? #DIV/0! #ERROR! #NV #BEZUG! #¡VALOR! #¿NOMBRE? #N/D #N/B #Н/Д #ЗНАЧ! #YOK \
                      #SAKNAS! #N/D! Err:502 Fehler:508 ####### =VLOOKUP(A2,B:C,2)";
        for error in errors.split(' ').chain(["#VALEUR !", " #N/A "]) {
            assert!(has_spreadsheet_error("Feed the goats", error), "{error}");
            assert!(has_spreadsheet_error(error, "Ziegen füttern"), "{error}");
            assert!(has_spreadsheet_error(error, error), "{error}");
        }
        assert!(["0", "NULL", "nan", "N/A"].iter().all(|cell| has_spreadsheet_error("Feed the goats", cell)));
        assert!(has_spreadsheet_error("# of goats", "#NV") && has_spreadsheet_error("#goats", "#N/A"));
    }

    #[test]
    fn text_that_begins_with_a_hash_is_no_error() {
        for (source, target) in [
            ("#REF!", "#BEZUG!"),
            ("#TODO", "#TODO"),
            ("#FF0000", "#FF0000"),
            ("#1!", "Nr. 1!"),
            ("#Win!", "#SIEG!"),
            ("Number", "#"),
            ("Zero", "0"),
            ("Not available", "N/A"),
            ("Error: 404", "Fehler: 404"),
            ("=SUM(A1:A3)", "=SUMME(A1:A3)"),
            ("The cell shows #N/A", "Die Zelle zeigt #NV"),
        ] {
            assert!(!has_spreadsheet_error(source, target), "{source}");
        }
    }
}
