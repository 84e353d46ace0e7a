use super::*;

fn language(tag: &str) -> Language {
    tag.parse().unwrap()
}

#[test]
fn each_tool_s_spelling_gives_the_standard_tag() {
    for (tag, spellings) in [
        ("de", "de DE deu ger de@euro de-u-co-phonebk"),
        ("de-DE", "de_de.UTF-8 de_DE.ISO-8859-15@euro de-rDE"),
        ("de-formal", "de@formal DE@FORMAL de-x-formal"),
        ("he", "iw heb"),
        ("id-ID", "in_ID in-rID"),
        ("fil", "tl tgl fil"),
        ("nn-NO", "no_NO_NY nn_NO"),
        ("pt-BR", "pt_BR pt-rBR PT-BR b+pt+BR pt-rbr"),
        ("es-419", "ES-419 es_419 b+es+419"),
        ("sr-Latn", "sr@latin sr@Latn sr_Latn b+sr+Latn sr__#Latn sh sr-latin"),
        ("sr-Latn-RS", "sr_RS_#Latn sr_RS@latin b+sr+Latn+RS sr-RS-Latn"),
        ("sr-Latn-x-ijekavia", "sr@ijekavianlatin sr@ijekavian_Latn"),
        ("tt-Latn-iqtelif", "tt@iqtelif"),
        ("zh-Hant", "zh_Hant ZH-HANT zh-CHT cmn_Hant zh-cmn-Hant"),
        ("yue-HK", "zh-yue-HK"),
        ("en-x-quot", "en@quot en-Quot"),
        ("ca-ES-valencia", "ca_ES@valencia ca-ES-VALENCIA"),
    ] {
        for written in spellings.split(' ') {
            let read = language(written);
            assert_eq!(read.tag(), tag, "{written}");
            assert!(read.tag().parse::<icu_locale::Locale>().is_ok(), "{written}");
            // An engine's manifest holds this form.
            assert_eq!(language(&read.to_string()), read, "{written}");
        }
    }
}

#[test]
fn gettext_gets_its_own_spelling() {
    for name in ["de", "pt_BR", "zh_Hant", "sr_RS@latin", "en@quot", "de@formal", "iw"] {
        assert_eq!(language(name).locale_name(), name);
    }
    assert_eq!(language("pt-rBR").locale_name(), "pt_BR");
}

#[test]
fn a_name_is_not_a_code() {
    for written in ["German", "", "d", "de_", "../x", "de+nl", "b+", "de#", "dé", "de-é"] {
        assert!(written.parse::<Language>().is_err(), "{written}");
    }
}

#[test]
fn a_withdrawn_code_names_its_language() {
    assert_eq!(language("iw").english_name(), Some("Hebrew"));
    assert_eq!(language("in").three_letters(), "ind");
    assert_eq!(language("qq").english_name(), None);
    let models = ["iw", "in", "nb_NO", "fil", "nn", "swc"].map(|tag| language(tag).model_code().to_owned());
    assert_eq!(models, ["he", "id", "no", "tl", "nn", "swc"]);
}

#[test]
fn tags_that_mean_the_same_are_equivalent() {
    let groups =
        ["zh zh-CN zh_Hans", "zh-TW zh_Hant zh_TW_#Hant", "zh-HK zh_Hant_HK", "no nb nb_NO", "nn", "sr sr-Cyrl"];
    for (group, tags) in groups.iter().enumerate() {
        for (other_group, others) in groups.iter().enumerate() {
            for (tag, other) in tags.split(' ').flat_map(|tag| others.split(' ').map(move |other| (tag, other))) {
                assert_eq!(language(tag).is_equivalent(&language(other)), group == other_group, "{tag} {other}");
            }
        }
    }
}

#[test]
fn the_closest_tag_is_never_in_another_script() {
    for (wanted, offered, expected) in [
        ("zh", "zh_Hant zh-TW zh-HK", None),
        ("zh-TW", "zh zh-Hans zh-SG", None),
        ("sr", "sr_Latn sr@latin sr-ME", None),
        ("sr_RS_#Latn", "sr sr-RS", None),
        ("nn", "no nb", None),
        ("zh", "zh_Hant zh-SG zh-CN", Some("zh-CN")),
        ("zh-HK", "zh zh-TW", Some("zh-TW")),
        ("zh-MO", "zh-CN zh-HK", Some("zh-HK")),
        ("sr_RS_#Latn", "sr sr@latin", Some("sr@latin")),
        ("no", "nn nb_NO", Some("nb_NO")),
        ("iw", "yi he", Some("he")),
        ("tl", "fil tl", Some("tl")),
        ("de", "de-CH de@formal de-DE", Some("de-DE")),
        ("de-AT", "de-CH de-DE de", Some("de")),
        ("de-AT", "de@informal de-DE", Some("de-DE")),
        ("de_DE@formal", "de-DE de@informal de@formal", Some("de@formal")),
        ("de@formal", "de@informal de", Some("de")),
        ("es-MX", "es es-ES es-AR es-419", Some("es-419")),
        ("es-MX", "es-ES es-AR", Some("es-AR")),
        ("en-AU", "en-US en en-GB", Some("en-GB")),
        ("pt-AO", "pt-BR pt pt-PT", Some("pt-PT")),
        ("ko", "kor_Hang", Some("kor_Hang")),
    ] {
        let ranked = offered.split(' ').filter_map(|tag| Some((language(tag).closeness(&language(wanted))?, tag)));
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort();
        assert_eq!(ranked.last().map(|best| best.1), expected, "{wanted}");
        assert!(!matches!(ranked[..], [.., second, first] if second.0 == first.0), "{wanted}");
    }
}

#[test]
fn a_vague_label_admits_what_a_precise_one_rules_out() {
    let admits = |label, text| language(label).admits(&language(text));
    assert!(admits("sr", "sr@latin") && admits("zh", "zh-TW") && admits("no", "nn") && admits("de_CH", "de"));
    assert!(!admits("sr@latin", "sr") && !admits("zh_TW", "zh") && !admits("nn", "nb") && !admits("nl", "de"));
}
