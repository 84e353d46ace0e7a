//! Pages as units: how their blocks are paired, and how single blocks are written and removed.

use lichen_formats::{Change, Changes, FileFormat, Form, FormSource, Input, Known, Translatable, Unit, Units};

use crate::units::Files;
use crate::{assert_refused, damaged, languages};

/// A page's blocks, each with its translation.
const GUIDE: [[&str; 2]; 8] = [
    ["# Keeping goats", "# Ziegen halten"],
    [
        "Goats are curious animals. They test every fence, and they remember each gap that they have ever found in it.",
        "Ziegen sind neugierige Tiere. Sie prüfen jeden Zaun und merken sich jede Lücke, die sie je darin \
         gefunden haben.",
    ],
    ["Never keep one alone, since it will pine.", "Halte nie eine allein, denn sie verkümmert."],
    [
        "A shelter must be dry and out of the wind. Put straw on the floor, change it every week, and leave a bench or \
         a crate in a corner, since they like to sleep above the ground. Air it well in summer.",
        "Ein Unterstand muss trocken und windgeschützt sein. Streue Stroh auf den Boden, wechsle es jede \
         Woche, und lass \
         eine Bank oder Kiste in einer Ecke stehen, denn sie schlafen gern erhöht. Lüfte im Sommer gut.",
    ],
    ["## Feeding", "## Fütterung"],
    ["Give each 2 kg of [hay](hay.md) a day.", "Gib jeder täglich 2 kg [Heu](hay.md)."],
    [
        "Is the water clean? They would rather go thirsty than drink from a dirty bucket.",
        "Ist das Wasser sauber? Lieber bleiben sie durstig, als aus einem schmutzigen Eimer zu trinken.",
    ],
    ["Ask a vet.", "Frag den Tierarzt."],
];

fn page(blocks: &[&str]) -> String {
    blocks.join("\n\n") + "\n"
}

fn english() -> Vec<&'static str> {
    GUIDE.iter().map(|block| block[0]).collect()
}

fn german() -> Vec<&'static str> {
    GUIDE.iter().map(|block| block[1]).collect()
}

/// A page and its German translation, with what an earlier sync knew of them.
struct Pages {
    name: &'static str,
    source: String,
    target: String,
    known: Known,
}

fn markdown(source: &str, target: &str) -> Pages {
    Pages { name: "a.md", source: source.into(), target: target.into(), known: Known::default() }
}

fn html(source: &str, target: &str) -> Pages {
    Pages { name: "a.html", ..markdown(source, target) }
}

fn source_of(form: &Form) -> &str {
    let FormSource::Passage(passage) = &form.source else { panic!("a page has passages") };
    passage.source()
}

impl Pages {
    fn read(&self, text: &str) -> Translatable {
        let input = Input::Bytes { name: self.name, bytes: text.as_bytes() };
        Translatable::read(input, FileFormat::of_path(self.name.as_ref()).unwrap()).unwrap().unwrap()
    }

    fn units(&self) -> Units {
        self.read(&self.source).units_with(Some(&self.read(&self.target)), &languages("en", "de"), &self.known).unwrap()
    }

    /// Each form's pair as `source = target`, or its source after `+` if it is missing and after `?` if it is neither.
    fn shown(&self) -> Vec<String> {
        let shown = |form: &Form| match &form.pair {
            Some(pair) => format!("{} = {}", pair.source, pair.target),
            None => format!("{} {}", if form.is_missing { '+' } else { '?' }, source_of(form)),
        };
        self.units().units.iter().flat_map(|unit| &unit.forms).map(shown).collect()
    }

    /// One character for each form: `=`, `+` or `?`.
    fn states(&self) -> String {
        self.shown().iter().map(|one| one.chars().next().filter(|first| "+?".contains(*first)).unwrap_or('=')).collect()
    }

    /// These pages after a sync, once the source has become another.
    fn then(&self, source: &str) -> Self {
        let checksum = |unit: &Unit| (!unit.translation.is_empty()).then(|| unit.translation.checksum());
        let known = Known::new(self.units().units.iter().map(|unit| (unit.key.clone(), checksum(unit))));
        Self { name: self.name, source: source.into(), target: self.target.clone(), known }
    }

    /// The pages with a draft for each chosen unit. A draft is its source with `Ü` before it.
    fn written(&self, is_chosen: impl Fn(&Unit) -> bool, prunes: bool) -> Self {
        let mut changes = Changes { prunes, known: self.known.clone(), ..Changes::default() };
        let mut known = self.then("").known;
        let units = self.units().units;
        for (place, unit) in units.iter().enumerate().filter(|(_, unit)| is_chosen(unit)) {
            let drafts = Vec::from_iter(unit.forms.iter().map(|form| format!("Ü{}", source_of(form))));
            known.add_draft(&unit.key, drafts.iter().map(String::as_str));
            changes.units.insert(place, Change { forms: drafts.into_iter().map(Some).collect(), ..Change::default() });
        }
        let bytes = self.read(&self.source).written(Some(&self.read(&self.target)), &languages("en", "de"), &changes);
        let target = String::from_utf8(bytes.unwrap()).unwrap();
        let after = Self { name: self.name, source: self.source.clone(), target, known };
        for (place, unit) in after.units().units.iter().enumerate().filter(|one| changes.units.contains_key(&one.0)) {
            let expected = Vec::from_iter(units[place].source.texts.iter().map(|text| format!("Ü{text}")));
            assert_eq!(unit.translation.texts, expected, "{}", after.target);
        }
        after
    }

    fn completed(&self) -> String {
        self.written(|unit| unit.forms[0].is_missing, false).target
    }

    /// The translation with drafts for the units whose keys begin with some words.
    fn drafted(&self, starts: &[&str]) -> String {
        self.after_drafting(starts).target
    }

    fn after_drafting(&self, starts: &[&str]) -> Self {
        self.written(|unit| starts.iter().any(|start| unit.key.starts_with(start)), false)
    }

    fn pruned(&self) -> String {
        self.written(|_| false, true).target
    }
}

#[test]
fn a_key_depends_only_on_its_blocks_text() {
    let keys = |source: &str| Vec::from_iter(markdown(source, "").units().units.into_iter().map(|unit| unit.key));
    let plain = keys("Milk the *goat* at six, every day.\n\nRest.\n\nRest.\n");
    assert!(plain[0].starts_with("milk-the-goat-at-"), "{plain:?}");
    assert_eq!(plain[2], format!("{}.2", plain[1]));
    assert_eq!(keys("- Milk the _goat_ at six,\r\n  every day\\.\r\n")[0], plain[0]);
    assert_ne!(keys("Milk the *goat* at ten, every day.")[0], plain[0]);
    assert_ne!(keys("See [this](a.md) and `b`."), keys("See [this](c.md) and `b`."));
    assert_ne!(keys("See [this](a.md) and `b`."), keys("See [this](a.md) and `c`."));
}

#[test]
fn a_block_is_one_unit_with_the_passages_in_it() {
    let source = "Run `a` before `b`. ![A pail](p.png)\n\n| Goat | Age |\n|---|---|\n| Nanny | 4 |\n";
    let target = "Vor `b` kommt `a`. ![Ein Eimer](p.png)\n\n| Ziege | Alter |\n|-|-|\n| Geiß | 4 |\n";
    let pages = markdown(source, target);
    let sizes = Vec::from_iter(pages.units().units.iter().map(|unit| (unit.line, unit.forms.len())));
    assert_eq!(sizes, [(1, 2), (3, 2), (5, 1)]);
    let first = "Run <x1/> before <x2/>. = Vor <x2/> kommt <x1/>.";
    assert_eq!(pages.shown(), [first, "A pail = Ein Eimer", "Goat = Ziege", "Age = Alter", "Nanny = Geiß"]);
}

#[test]
fn any_one_block_that_a_translation_lacks_is_written_at_its_place() {
    let whole = markdown(&page(&english()), &page(&german()));
    assert_eq!(whole.states(), "========");
    for gone in 0..GUIDE.len() {
        let mut blocks = german();
        blocks.remove(gone);
        let mut earlier = english();
        earlier.remove(gone);
        let synced = markdown(&page(&earlier), &page(&blocks)).then(&whole.source);
        let written = synced.completed();
        let mut written = Vec::from_iter(written.trim_end().split("\n\n"));
        assert!(written.remove(gone).contains('Ü'), "{gone}");
        assert_eq!(written, blocks);
        // With no history, a very short paragraph might also have been joined to its neighbour.
        let states = markdown(&whole.source, &page(&blocks)).states();
        assert!(states == synced.states() || gone == 7 && !states.contains('+'), "{gone}: {states}");
    }
}

#[test]
fn joined_and_split_paragraphs_are_neither_paired_nor_missing() {
    let source = page(&english());
    let target = page(&german());
    assert_eq!(markdown(&source, &target.replace("haben.\n\n", "haben. ")).states(), "=??=====");
    assert_eq!(
        markdown(&source, &target.replace("sein. ", "sein.\n\n").replace("erhöht. ", "erhöht.\n\n")).states(),
        "===?===="
    );
}

#[test]
fn a_quotation_of_the_original_is_not_taken_for_the_translation() {
    let quotation = format!("_{}_", GUIDE[1][0]);
    let mut blocks = german();
    blocks[2] = &quotation;
    let pages = markdown(&page(&english()), &page(&blocks));
    assert!(pages.shown()[1].ends_with(GUIDE[1][1]));
    assert!(pages.completed().contains(&format!("{quotation}\n\nÜNever keep")));
    blocks.remove(1);
    assert_eq!(markdown(&page(&english()), &page(&blocks)).states(), "=?+=====");
}

#[test]
fn a_page_about_something_else_is_neither_paired_nor_completed() {
    let other = [
        "Diese Seite wird gerade neu geschrieben, weil sich unser Hof verändert hat und vieles nicht mehr stimmt.",
        "Bis bald!",
        "- Montags ist zu",
        "- Sonntags auch",
        "### Anfahrt",
        "Der Bus hält gleich hinter der Kirche.",
        "> Hunde bleiben draußen",
        "Parken kannst du am Weiher, solange dort kein Markt ist.",
    ];
    assert_eq!(markdown(&page(&english()), &page(&other)).states(), "????????");
}

#[test]
fn a_block_that_has_moved_is_not_missing() {
    let mut blocks = english();
    let moved = blocks.remove(5);
    blocks.insert(1, moved);
    assert_eq!(markdown(&page(&blocks), &page(&german())).states(), "=?======");
    let synced = markdown(&page(&english()), &page(&german())).then(&page(&blocks));
    assert_eq!(synced.states(), "========");
    assert!(synced.shown()[1].ends_with("2 kg <g1>Heu</g1>."));
}

#[test]
fn a_reworded_block_keeps_its_old_translation_until_it_is_replaced() {
    let source = page(&english());
    let reworded =
        source.replace(GUIDE[2][0], "Trim their hooves.\n\nNever keep one by itself, or it will pine all day.");
    let pages = markdown(&source, &page(&german())).then(&reworded);
    assert_eq!(pages.states(), "==+======");
    assert!(pages.shown()[3].ends_with(GUIDE[2][1]) && pages.units().obsolete.is_empty());
    let expected = pages.target.replace(GUIDE[2][1], "ÜNever keep one by itself, or it will pine all day.");
    assert_eq!(pages.drafted(&["never"]), expected);
    let pages = markdown("## Hay\n\nDry it.\n", "## Heu {#heu}\n\nTrockne es.\n");
    assert_eq!(pages.drafted(&["hay"]), "## ÜHay<a id=\"hay\"></a> {#heu}\n\nTrockne es.\n");
}

#[test]
fn pruning_takes_only_what_translated_a_vanished_block() {
    let source = "# Hay\n\n- Cut 1\n- Dry 2\n\n> [!NOTE]\n> Keep 3 bales.\n\nSell 4.\n";
    let target =
        "# Heu\n\n- Mähe 1\n- Trockne 2\n\n> [!NOTE]\n> Behalte 3 Ballen.\n\nVerkaufe 4.\n\n## Zur Übersetzung\n";
    let later = "# Hay\n\n- Cut 1\n\nSell 4.\n";
    assert_eq!(markdown(later, target).pruned(), target);
    let pages = markdown(source, target).then(later);
    let obsolete = pages.units().obsolete;
    assert!(obsolete.len() == 2 && obsolete[0].key.starts_with("dry-2-"));
    assert_eq!(pages.pruned(), "# Heu\n\n- Mähe 1\n\nVerkaufe 4.\n\n## Zur Übersetzung\n");
    let pages =
        html("<p>Cut 1</p>\n<ul>\n  <li>Dry 2</li>\n</ul>\n", "<p>Mähe 1</p>\n<ul>\n  <li>Trockne 2</li>\n</ul>\n");
    assert_eq!(
        pages.then("<h1>Hay</h1>\n<p>Cut 1</p>").written(|unit| unit.forms[0].is_missing, true).target,
        "<h1>ÜHay</h1>\n<p>Mähe 1</p>\n"
    );
}

#[test]
fn a_new_item_takes_the_marker_the_indentation_and_the_line_ends_of_its_list() {
    let source = "- Cut 1\n\n- Dry 2\n\n  - Turn 3\n  - Rake 4\n\n- Stack 5\n\n- Sell 6\n\nRest 7.\n";
    let target = "*   Trockne 2\r\n    * Wende 3\r\n*   Staple 5\r\n\r\nRuhe 7.";
    let expected = "* ÜCut 1\n*   Trockne 2\n    * Wende 3\n    * ÜRake 4\n*   Staple 5\n* ÜSell 6\n\nRuhe 7.";
    assert_eq!(markdown(source, target).completed(), expected.replace('\n', "\r\n"));
    let pages = markdown("1. Cut 10\n\nWait 20 days.\n\n1. Dry 30\n", "1) Mähe 10\n1) Trockne 30\n");
    assert_eq!(pages.completed(), "1) Mähe 10\n\nÜWait 20 days.\n\n1) Trockne 30\n");
    let pages = markdown("> Cut 10.\n>\n> Dry 20.\n>\n> - Sell 30\n", "> Mähe 10.\n");
    assert_eq!(pages.completed(), "> Mähe 10.\n>\n> ÜDry 20.\n>\n> - ÜSell 30\n");
}

#[test]
fn code_and_definitions_come_with_the_new_text_that_needs_them() {
    let source =
        "Cut 10.\n\nRun [it][mower] so:\n\n```sh\nmow\n```\n\nOr this:\n\n    rake\n\nSell 30.\n\n[mower]: m.md\n";
    let pages = markdown(source, "Mähe 10.\n\nVerkaufe 30.\n");
    let expected = "Mähe 10.\n\nÜRun [it][mower] so:\n\n```sh\nmow\n```\n\nVerkaufe 30.\n\n[mower]: m.md\n";
    assert_eq!(pages.drafted(&["run"]), expected);
    assert_eq!(pages.drafted(&["or"]), "Mähe 10.\n\nÜOr this:\n\n    rake\n\nVerkaufe 30.\n");
    assert_eq!(pages.drafted(&[]), pages.target);
    let pages = markdown("- Cut 10\n- Dry 20\n\n  [a]: a.md\n", "- Mähe 10\n\n  [a]: a.md\n");
    assert_eq!(pages.completed(), "- Mähe 10\n- ÜDry 20\n\n  [a]: a.md\n");
}

#[test]
fn a_new_element_is_written_around_those_of_its_blocks_that_have_drafts() {
    for element in [
        ":::note\nDry it.\n\nTurn it.\n:::",
        "!!! note\n\n    Dry it.\n\n    Turn it.",
        "{{% note %}}\nDry it.\n\nTurn it.\n{{% /note %}}",
        "<details>\n\nDry it.\n\nTurn it.\n\n</details>",
        "> [!TIP]\n> Dry it.\n>\n> Turn it.",
    ] {
        let pages = markdown(&page(&["Cut 10.", element, "Sell 30."]), "Mähe 10.\n\nVerkaufe 30.\n");
        let whole = page(&["Mähe 10.", &element.replace("Dry", "ÜDry").replace("Turn", "ÜTurn"), "Verkaufe 30."]);
        assert_eq!(pages.completed(), whole);
        let half = pages.after_drafting(&["dry"]);
        assert!(!half.target.contains("Turn"), "{}", half.target);
        assert_eq!(half.completed(), whole);
    }
    let source = "Cut 10.\n\n| Goat |\n|---|\n| Nanny 1 |\n| Billy 2 |\n";
    let half = markdown(source, "Mähe 10.\n").drafted(&["billy"]);
    assert_eq!(half, "Mähe 10.\n\n| Goat |\n|---|\n| ÜBilly 2 |\n");
    assert_eq!(markdown(source, &half).completed(), "Mähe 10.\n\n| Goat |\n|---|\n| ÜNanny 1 |\n| ÜBilly 2 |\n");
}

#[test]
fn equal_texts_stay_with_their_own_elements() {
    let note = |title: &str, text: &str| format!("<aside>\n<h2>{title}</h2>\n<p>{text}</p>\n</aside>\n");
    let pages = html(&(note("Note", "Cut 10.") + &note("Note", "Dry 20.")), &note("Hinweis", "Trockne 20."));
    assert_eq!(pages.completed(), note("ÜNote", "ÜCut 10.") + &pages.target);
}

#[test]
fn html_is_updated_element_by_element() {
    let source = "<body>\n  <ul>\n    <li>Cut 10\n    <li>Dry <b>20</b>\n  </ul>\n  <a href=\"x\"><p>Rake \
                  25</p></a>\n  \
                  <table><tr><td>Nanny</td><td>30</td></tr><tr><td>Billy</td><td>40</td></tr></table>\n</body>";
    let target =
        "<body>\n\t<ul>\n\t\t<li>Mähe 10\n\t</ul>\n\t<table><tr><td>Bock</td><td>40</td></tr></table>\n</body>";
    let expected = "<body>\n\t<ul>\n\t\t<li>Mähe 10\n\t\t<li>ÜDry <b>20</b>\n\t</ul>\n\t<a href=\"x\"><p>ÜRake \
                    25</p></a>\n\t\
                    <table><tr><td>ÜNanny</td><td>30</td></tr><tr><td>Bock</td><td>40</td></tr></table>\n</body>";
    assert_eq!(html(source, target).completed(), expected);
    assert_eq!(html("<body><p>Cut it.</p></body>", "<body></body>").states(), "?");
    assert_eq!(html("<p>Cut 10</p><ul><li>Dry 20</li></ul>", "<p>Mähe 10</p><ul></ul>").states(), "=?");
    // Half of the link would come with the sentence.
    let pages = html("<a href=x><p>Cut 10</p>Dry 20</a> and sell 30", "<a href=x><p>Mähe 10</p></a>");
    assert_eq!(pages.states(), "=?");
}

#[test]
fn front_matter_is_paired_by_its_keys() {
    let source = "---\ntitle: Hay\nsummary: Dry it\ndescription: Cut it\nlang: en\n---\nSell 30.\n";
    let pages = markdown(source, "---\ndescription: ''\ntitle: Heu # so\nlang: de\n---\n");
    assert_eq!(pages.shown(), ["Hay = Heu", "+ Dry it", "+ Cut it", "+ Sell 30."]);
    let expected = "---\ndescription: ÜCut it\ntitle: Heu # so\nsummary: ÜDry it\nlang: de\n---\n\nÜSell 30.\n";
    assert_eq!(pages.completed(), expected);
    assert_eq!(markdown(source, "+++\ntitle = 'Heu'\n+++\nVerkaufe 30.\n").states(), "=??=");
}

#[test]
fn a_new_page_has_the_source_where_it_has_no_draft() {
    let source = page(&english());
    let files = Files { name: "a.md", to: "de", source: &source, target: None };
    let keys = files.missing();
    assert_eq!(keys.len(), GUIDE.len());
    let written = files.drafted(&[&keys[7]]);
    assert_eq!(written, source.replace("Ask", "ÜAsk"));
    let pages = markdown(&source, &written);
    assert_eq!(pages.shown()[1], format!("{0} = {0}", GUIDE[1][0]));
    assert_eq!(pages.drafted(&["goats-are"]), written.replace("Goats are", "ÜGoats are"));
}

#[test]
fn what_cannot_be_done_is_refused() {
    let pages = markdown("Cut 10.\n\n```\nmow\n```\n\nSell 30.\n", "Mähe 10.\n\n```\nmow\n");
    let change = Change { forms: vec![Some("Verkaufe 30.".into())], ..Change::default() };
    let changes = Changes { units: [(1, change)].into(), ..Changes::default() };
    let written = pages.read(&pages.source).written(Some(&pages.read(&pages.target)), &languages("en", "de"), &changes);
    assert_refused(written, "a.md:4: a new block here or above would not be read as one; close any open fence");
    let long = "<hr>\n".repeat(20_001);
    assert_refused(
        Files { name: "a.html", to: "de", source: &long, target: None }.units(),
        "a.html:20001: the page has over",
    );
}

#[test]
fn a_damaged_translation_only_ever_gains_text() {
    let sample = "---\ntitle: Hä\n---\n# Hay 1\n\n> - Cut [it][a] 2\n>   1. Dry 3\n\n:::tip Rake 4\n<div \
                  title=\"Bä\">\n\nTurn 5\n\n\
                  </div>\n:::\n\n| Goat 6 |\n|-|\n| Kid 7 |\n\n{% if a %}\n<ul><li>Sell 8</ul>\n{% endif %}\n\n\
                  [a]: b \"Cé\"\n";
    let mut random = fastrand::Rng::with_seed(17);
    let mut grown = 0;
    for round in 0..200 {
        let name = ["a.md", "a.html"][round % 2];
        let format = FileFormat::of_path(name.as_ref()).unwrap();
        let texts = [(); 2].map(|()| damaged(sample.as_bytes(), &mut random));
        let mut old = texts[1].clone();
        let cut = random.usize(..old.len());
        old.drain(cut..old.len().min(cut + random.usize(..60)));
        let read = |bytes: &[u8]| Translatable::read(Input::Bytes { name, bytes }, format);
        let (Ok(Some(source)), Ok(target)) = (read(&texts[0]), read(&old)) else { continue };
        let units = source.units(target.as_ref(), &languages("en", "de")).unwrap().units;
        let draft = |form: &Form| form.is_missing.then(|| format!("Ü{}", source_of(form)));
        let change = |unit: &Unit| Change { forms: unit.forms.iter().map(draft).collect(), ..Change::default() };
        let changes = Changes { units: units.iter().map(change).enumerate().collect(), ..Changes::default() };
        let Ok(new) = source.written(target.as_ref(), &languages("en", "de"), &changes) else { continue };
        let mut rest = new.iter();
        assert!(old.iter().all(|byte| rest.any(|other| other == byte)), "{}", String::from_utf8_lossy(&new));
        grown += usize::from(new.len() > old.len());
    }
    assert!(grown > 10, "{grown}");
}
