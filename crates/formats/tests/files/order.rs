//! Inline codes that hide directives, which must keep their order.

use crate::documents::written;

fn xliff(source: &str) -> String {
    let unit = format!("<trans-unit id='1'><source>{source}</source></trans-unit>");
    format!("<xliff version='1.2'><file source-language='en'><body>{unit}</body></file></xliff>")
}

fn xliff_2(data: [&str; 2]) -> String {
    let data = format!("<originalData><data id='a'>{}</data><data id='b'>{}</data></originalData>", data[0], data[1]);
    let segment = "<segment><source>Put <ph id='1' dataRef='a'/> in <ph id='2' dataRef='b'/> now</source></segment>";
    format!("<xliff version='2.0' srcLang='en'><file id='f'><unit id='1'>{data}{segment}</unit></file></xliff>")
}

fn android(text: &str) -> String {
    format!("<resources xmlns:xliff='urn:x'><string name='a'>{text}</string></resources>")
}

/// Whether a draft is accepted in which the two sides of " in " have changed places.
fn may_swap(name: &str, file: &str) -> bool {
    let swap = |source: &str| match source.strip_prefix("Put ").and_then(|rest| rest.strip_suffix(" now")) {
        Some(middle) => format!("Swapped {}", Vec::from_iter(middle.rsplit(" in ")).join(" with ")),
        None => source.to_owned(),
    };
    written(name, file, "de", swap).contains("Swapped")
}

#[test]
fn codes_change_places_unless_they_hide_arguments_that_are_taken_in_turn() {
    for (hidden, is_free) in [(["%s", "%d"], false), (["{}", "{:.1f}"], false), (["%1$s", "%2$d"], true)] {
        let [one, two] = hidden;
        for (name, file) in [
            ("a.xlf", xliff(&format!("Put <ph id='1'>{one}</ph> in <ph id='2'>{two}</ph> now"))),
            ("a.xlf", xliff(&format!("Put <x id='1' equiv-text='{one}'/> in <x id='2' equiv-text='{two}'/> now"))),
            ("a.xlf", xliff(&format!("Put <mrk mtype='protected'>{one}</mrk> in {two} now"))),
            ("a.xlf", xliff_2(hidden)),
            ("a.xml", android(&format!("Put <xliff:g>{one}</xliff:g> in <xliff:g>{two}</xliff:g> now"))),
            ("a.xml", android(&format!("Put <a href='{one}'>it</a> in {two} now"))),
            ("a.html", format!("<p>Put <span translate=no>{one}</span> in <var>{two}</var> now</p>")),
        ] {
            assert_eq!(may_swap(name, &file), is_free, "{file}");
        }
    }
}
