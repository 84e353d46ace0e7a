//! One text to translate, and what a draft of it must keep.

use std::collections::HashSet;
use std::sync::Arc;

use lichen_core::text::{Format, sequence};

use super::{Braces, Key, Library, Syntax};
use crate::PluralForm;
use crate::codes::{self, Code, Fragment, Hidden, Role, StandIn, stand_ins};

/// The most codes of a passage that are shown by their aliases. Each takes a pass over the text.
const MAX_ALIASES: usize = 10;

/// What a file says about a text.
#[derive(Clone, Default)]
pub(crate) struct PassageInfo {
    /// Where the text starts in the file.
    pub at: usize,
    /// How a draft is escaped. The default is XML's way.
    pub syntax: Syntax,
    /// What braces mean. By default they are text.
    pub braces: Braces,
    /// The program library that reads the string. By default it has no syntax of its own.
    pub library: Library,
    /// Whether the text is inside one of ICU's plurals, where `#` is the number.
    pub is_counted: bool,
    /// Which kinds of placeholder the text has. By default only unmistakable directives count.
    pub format: Format,
    /// The text's key or name, by which a memory tells it from others.
    pub context: Option<String>,
    /// The name of the message that the text is one form of, if that is not its `context`.
    pub unit: Option<String>,
    /// The developer's comment on the text.
    pub comment: Option<String>,
    /// The most characters that a translation may have.
    pub max_length: Option<usize>,
    /// The entry that the text belongs to, in a file of strings.
    pub entry: Key,
    /// Tells apart the passages of one entry, such as the branches of an ICU message.
    pub branch: Key,
    /// The whole of the ICU message that the text is a part of.
    pub message: Option<Arc<str>>,
    pub plural_form: Option<PluralForm>,
}

/// One text of a document that is translated by itself, such as a string, a paragraph or a branch of a plural.
pub struct Passage {
    /// The text, with a stand-in for each inline code.
    pub(crate) text: String,
    /// The text that the engine sees, which has each of `aliases` in the place of its stand-in.
    shown: String,
    aliases: Vec<[String; 2]>,
    pub(crate) info: PassageInfo,
    pub(crate) has_words: bool,
    /// Sorted by stand-in. A map would take a kilobyte for a single code.
    codes: Box<[(StandIn, Code)]>,
    first_code: usize,
    keeps_order: bool,
    /// The stand-ins of the codes that hide a directive such as `%s`.
    sequential: HashSet<String>,
    /// The format in `info`, with the codes bound to their order if a search must keep it.
    format: Format,
}

impl Passage {
    pub(crate) fn new(pieces: Vec<Fragment>, info: PassageInfo) -> Self {
        let first_code = codes::first_free(&pieces);
        let (text, marks) = codes::marked(&pieces, first_code);
        let has_words = pieces.iter().filter_map(Fragment::text).any(|text| text.contains(char::is_alphabetic));
        let coded = pieces.into_iter().zip(marks).filter_map(|found| match found {
            (Fragment::Code(code), Some(mark)) => Some((mark, code)),
            _ => None,
        });
        let mut codes: Box<[_]> = coded.collect();
        codes.sort_by_key(|(mark, _)| *mark);
        // Half of a pair must pass no other half.
        let halves = codes.iter().filter(|(_, code)| code.role != Role::Alone).count();
        let keeps_order = codes.iter().any(|(mark, code)| code.is_fixed || mark.role != code.role && halves > 1);
        let mut shown = text.clone();
        let mut aliases = Vec::new();
        for (mark, alias) in
            codes.iter().filter_map(|(mark, code)| Some((mark, code.alias.as_ref()?))).take(MAX_ALIASES)
        {
            if !shown.contains(alias) {
                shown = shown.replace(&mark.to_string(), alias);
                aliases.push([alias.clone(), mark.to_string()]);
            }
        }
        let hiding =
            |hidden| codes.iter().filter(move |(_, code)| code.hides == hidden).map(|(mark, _)| mark.to_string());
        let sequential: HashSet<String> = hiding(Hidden::Sequential).collect();
        let at_risk = sequential.len() + hiding(Hidden::Unknown).count();
        let orders_codes = at_risk > 0 && at_risk + sequence(&text, info.format, |_| false).len() > 1;
        let format = if orders_codes { info.format.with_ordered_codes() } else { info.format };
        Self { text, shown, aliases, info, has_words, codes, first_code, keeps_order, sequential, format }
    }

    /// The text to translate, with `<g1>`, `</g1>` and `<x2/>` standing for its inline codes.
    pub fn source(&self) -> &str {
        &self.shown
    }

    /// Whether the text has anything to translate. If not, it is its own translation.
    pub fn has_words(&self) -> bool {
        self.has_words
    }

    /// The syntax of the text's placeholders.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The passage's key or name in the file.
    pub fn context(&self) -> Option<&str> {
        self.info.context.as_deref()
    }

    /// The developer's comment on the text.
    pub fn comment(&self) -> Option<&str> {
        self.info.comment.as_deref()
    }

    /// The whole of the ICU message that the passage is a part of, if it is one.
    pub fn message(&self) -> Option<&str> {
        self.info.message.as_deref()
    }

    /// The most characters that the translation may have.
    pub fn max_length(&self) -> Option<usize> {
        self.info.max_length
    }

    /// The form of a plural message that the passage is to be translated into.
    pub fn plural_form(&self) -> Option<&PluralForm> {
        self.info.plural_form.as_ref()
    }

    /// If the passage has inline codes, the number of the first stand-in.
    pub fn first_code(&self) -> Option<usize> {
        (!self.codes.is_empty()).then_some(self.first_code)
    }

    /// Whether a draft has each code once, each pair inside the same others, the same fields in braces, and any hidden
    /// directives in their order.
    pub fn fits(&self, draft: &str) -> bool {
        let draft = &self.without_aliases(draft);
        let has_fields = || self.info.braces == Braces::Text || fields(draft) == fields(&self.text);
        let is_text = !(draft.trim().is_empty() || self.info.is_counted && draft.contains('#'));
        let has_order = || self.sequential.is_empty() || self.sequence(draft) == self.sequence(&self.text);
        *draft == self.text || is_text && self.shape(draft) == self.shape(&self.text) && has_fields() && has_order()
    }

    /// The directives that take their arguments in turn, whether they are in plain sight or behind a stand-in.
    fn sequence<'a>(&self, text: &'a str) -> Vec<&'a str> {
        sequence(text, self.info.format, |spelling| self.sequential.contains(spelling))
    }

    pub(crate) fn without_aliases(&self, draft: &str) -> String {
        self.aliases.iter().fold(draft.to_owned(), |draft, [alias, mark]| draft.replace(alias, mark))
    }

    /// Each stand-in, and the pair that holds it if it is half of one. `None` if the pairs do not nest.
    fn shape(&self, text: &str) -> Option<Vec<(StandIn, Option<usize>)>> {
        let mut open = Vec::new();
        let mut shape = Vec::new();
        for (_, mark) in stand_ins(text, self.first_code) {
            if mark.role == Role::Closes {
                open.pop().filter(|&number| number == mark.number)?;
            }
            shape.push((mark, open.last().copied().filter(|_| mark.role != Role::Alone)));
            open.extend((mark.role == Role::Opens).then_some(mark.number));
        }
        if !self.keeps_order {
            shape.sort();
        }
        Some(shape)
    }

    /// The stretches of a draft that fits, each with the code after it.
    pub(crate) fn split<'a>(&'a self, draft: &'a str) -> Vec<(&'a str, Option<(StandIn, &'a Code)>)> {
        let mut all = Vec::new();
        let mut done = 0;
        for (range, mark) in stand_ins(draft, self.first_code) {
            let found = self.codes.binary_search_by_key(&mark, |(own, _)| *own).ok();
            all.push((&draft[done..range.start], found.map(|at| (mark, &self.codes[at].1))));
            done = range.end;
        }
        all.push((&draft[done..], None));
        all
    }

    /// The text before, between and after the codes, each stretch as a passage.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = Self> {
        let info = || PassageInfo { format: self.format, ..self.info.clone() };
        self.split(&self.text).into_iter().map(move |(text, _)| Self::new(vec![Fragment::Text(text.into())], info()))
    }

    /// A draft of the whole, made of the next of `drafts` for each stretch and of the codes between them.
    pub(crate) fn joined(&self, drafts: &mut impl Iterator<Item = String>) -> String {
        let marks = self.split(&self.text).into_iter().map(|(_, code)| code.map(|code| code.0.to_string()));
        marks.zip(drafts).map(|(mark, draft)| draft + &mark.unwrap_or_default()).collect()
    }
}

/// The names in `{name}` and `{{ name }}`, and the number of braces.
fn fields(text: &str) -> (Vec<&str>, [usize; 2]) {
    let insides = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.trim()));
    let mut names: Vec<&str> = insides.filter(|inside| !inside.contains(' ')).collect();
    names.sort_unstable();
    (names, ['{', '}'].map(|brace| text.matches(brace).count()))
}
