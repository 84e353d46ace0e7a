//! How a language is spelled in a path, and which names that look like a language's code are none.

use std::cell::RefCell;
use std::collections::HashMap;

use lichen_core::Language;

/// Three-letter codes of ISO 639 that are far more often words or abbreviations in a path.
const WORDS: &str = "abc acl act add ads all alt api app apt arc art aws bad bak ban bin bio biz bot box bug buy car \
    cdn cfg cli cmd com con cms crm css csv dao day def dep des dev dir div doc dom dto end env err esm etc exp ext \
    faq fix foo gen geo git gui hub ids img inc int ios job jpa key kit lab lib log mac map max min mis mod msg mul \
    nav net new nls npm old one ops opt org out pay pdf pkg pod pre pro pub pwa raw ref res run sdk sec seo set sms \
    sql src srv sso ssr sub svg sys tab tag tax tip tmp top tos tpl two txt uat umd und url use usr val var vue web \
    win www xml zip zxx";
/// The scripts that tags name. Any other four letters, as in `de-land` and `my-page`, are a word.
const SCRIPTS: &str = "adlm arab aran beng cans cyrl deva ethi geor grek guru hang hans hant hebr hira jpan kana kore \
    latn mong mtei olck orya qaag rohg shaw syrc taml tfng thai tibt";
/// The variants that tags name without an `@` or an `x` before them.
const VARIANTS: &str =
    "chs cht cyrillic formal ijekavian informal latin polyton simplified tarask traditional valencia";
/// Tags of text that a program makes from the source: pseudo-locales, and gettext's English with curly quotes.
const GENERATED: &str = "ar-xb en-xa en-xb en-xc en-quot en-boldquot";
/// Regions in lower case that are not their language's likeliest. Others, as in `to-do`, are taken for words.
const LOWER_CASE_TAGS: &str = "ar-ae ar-dz ar-ma ar-sa bn-in de-at de-ch en-au en-ca en-gb en-ie en-in en-nz en-za \
    es-ar es-cl es-co es-la es-mx es-pe es-us es-ve fr-be fr-ca fr-ch it-ch nl-be pt-pt sv-fi zh-hk zh-mo zh-sg zh-tw";

/// Whether a list of words with spaces between them has this one.
pub(super) fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A framework's way to spell a language in a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Convention {
    /// BCP 47: `pt-BR`, `sr-Latn`.
    Tag,
    /// BCP 47 in lower case: `pt-br`.
    LowerCase,
    /// Java's, Qt's, Flutter's and Chrome's: `pt_BR`, `sr_Latn`.
    Locale,
    /// `pt_BR`, `sr@latin`, `zh_CN`.
    Gettext,
    /// `pt-rBR`, `b+sr+Latn`, `iw`.
    Android,
    /// `pt-BR`, `zh-Hans`.
    Apple,
}

impl Convention {
    pub const ALL: [Self; 6] = [Self::Tag, Self::LowerCase, Self::Locale, Self::Gettext, Self::Android, Self::Apple];

    /// What stands for the language in a pattern.
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Tag => "{language}",
            Self::LowerCase => "{lowercase}",
            Self::Locale => "{locale}",
            Self::Gettext => "{gettext}",
            Self::Android => "{android}",
            Self::Apple => "{apple}",
        }
    }

    /// A language as the name of a new file has it.
    pub fn spell(self, language: &Language) -> String {
        let tag = language.tag();
        match (self, tag.as_str()) {
            (Self::Apple, "zh" | "zh-CN") => "zh-Hans".into(),
            (Self::Apple, "zh-TW") => "zh-Hant".into(),
            (Self::Tag | Self::Apple, _) => tag,
            (Self::LowerCase, _) => tag.to_ascii_lowercase(),
            (Self::Locale, _) => tag.replace('-', "_"),
            (Self::Gettext, _) => gettext_name(language, &tag),
            (Self::Android, _) => android_qualifier(language, &tag),
        }
    }
}

fn gettext_name(language: &Language, tag: &str) -> String {
    let code = tag.split('-').next().unwrap_or(tag);
    let script = language.script().filter(|_| language.states_script());
    let region = language.region().or(match script {
        Some("Hans") => Some("CN"),
        Some("Hant") => Some("TW"),
        _ => None,
    });
    let script = script.filter(|script| !script.starts_with("Han")).map(|script| match script {
        "Latn" => "latin",
        "Cyrl" => "cyrillic",
        other => other,
    });
    let modifiers = Vec::from_iter(language.variants().iter().map(String::as_str).chain(script)).join("_");
    let mut name = code.to_owned();
    name.extend(region.into_iter().flat_map(|region| ["_", region]));
    if !modifiers.is_empty() {
        name.extend(["@", &modifiers]);
    }
    name
}

fn android_qualifier(language: &Language, tag: &str) -> String {
    let (code, rest) = tag.split_once('-').unwrap_or((tag, ""));
    // Android looks for these three under the codes that ISO has withdrawn.
    let code = match code {
        "he" => "iw",
        "id" => "in",
        "yi" => "ji",
        other => other,
    };
    match rest {
        "" => code.to_owned(),
        _ if rest.len() == 2 && language.region() == Some(rest) => format!("{code}-r{rest}"),
        _ => format!("b+{code}+{}", rest.replace('-', "+")),
    }
}

/// Reads the language in a name, and remembers it, since many files share few names.
pub(super) struct LanguageReader {
    /// Whether the names are those of pages, among which any short word is a likely name for a folder.
    is_for_pages: bool,
    seen: RefCell<HashMap<String, Option<Language>>>,
}

impl LanguageReader {
    pub fn new(is_for_pages: bool) -> Self {
        Self { is_for_pages, seen: RefCell::default() }
    }

    /// The language that `name` stands for, in the spelling of any convention.
    pub fn read(&self, name: &str) -> Option<Language> {
        if let Some(known) = self.seen.borrow().get(name) {
            return known.clone();
        }
        let language = self.read_anew(name);
        self.seen.borrow_mut().insert(name.to_owned(), language.clone());
        language
    }

    fn read_anew(&self, name: &str) -> Option<Language> {
        let (locale, modifier) = name.split_once('@').unwrap_or((name, ""));
        let mut parts = Vec::from_iter(locale.strip_prefix("b+").unwrap_or(locale).split(['-', '_', '+']));
        // Crowdin makes up a region for a language that has none, as in `kab-KAB`.
        if matches!(parts[..], [code, region] if code.len() == 3 && region == code.to_ascii_uppercase()) {
            parts.pop();
        }
        let code = parts[0];
        let is_capital = code.contains(|letter: char| letter.is_ascii_uppercase());
        if !(2..=3).contains(&code.len()) || name.contains('.') || is_capital && (self.is_for_pages || code.len() > 2) {
            return None;
        }
        let whole = parts.join("-") + if modifier.is_empty() { "" } else { "@" } + modifier;
        let language: Language = whole.parse().ok().filter(|_| !whole.contains(char::is_whitespace))?;
        language.english_name()?;
        let mut subtags = parts[1..].iter().take_while(|subtag| **subtag != "x");
        if lists(GENERATED, &language.to_string().to_ascii_lowercase())
            || !subtags.all(|subtag| is_subtag(subtag, code, &language))
        {
            return None;
        }
        // CLDR has the letters of the languages that software is commonly translated into.
        let is_word = || lists(WORDS, code) || self.is_for_pages && language.letters().is_empty();
        (parts.len() > 1 || !is_word()).then_some(language)
    }
}

/// Whether `subtag`, which follows `code` in a name that parses as `language`, is a region, a script or a variant.
fn is_subtag(subtag: &str, code: &str, language: &Language) -> bool {
    let is_region = |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let lower = subtag.to_ascii_lowercase();
    let is_likeliest = || {
        let bare = code.parse::<Language>().ok();
        bare.and_then(|bare| bare.maximized().region).is_some_and(|region| Some(region.as_str()) == language.region())
    };
    is_region(subtag.strip_prefix('r').unwrap_or(subtag))
        || subtag.len() == 3 && subtag.starts_with(['0', '1', '4']) && subtag.bytes().all(|byte| byte.is_ascii_digit())
        || lists(SCRIPTS, &lower)
        || lists(VARIANTS, &lower)
        || subtag.len() == 2 && (lists(LOWER_CASE_TAGS, &format!("{code}-{lower}")) || is_likeliest())
}
