//! Plans the passages of a YAML file, and the edits that make it a file of the target language.

use lichen_core::{Language, Notation, Result};

use super::items::{Item, Items};
use super::roles::{self, Role};
use crate::codes::{Fragment, Part};
use crate::document::{PassageInfo, Plan, Syntax, choices, icu};
use crate::yaml::{self, Kind, Member, Node, Position, ScalarStyle, Writer};

/// The scripts that are written from right to left.
const RIGHT_TO_LEFT: [&str; 7] = ["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"];

/// The writers of a block scalar for each even indentation. A [`Syntax`] takes a plain function, which can hold none.
const LITERALS: [fn(&str) -> String; 10] = [
    literal::<2>,
    literal::<4>,
    literal::<6>,
    literal::<8>,
    literal::<10>,
    literal::<12>,
    literal::<14>,
    literal::<16>,
    literal::<18>,
    literal::<20>,
];

fn literal<const INDENT: usize>(text: &str) -> String {
    yaml::literal(text, INDENT)
}

pub(super) fn read(plan: &mut Plan, tree: &Node, has_root: bool) -> Result<()> {
    let items = Items::of(plan.document, tree, has_root)?;
    let roles = match plan.source {
        Some(source) => {
            let tree = yaml::parse(&source.path, &source.text)?;
            roles::of_translation(&items, &Items::of(source, &tree, has_root)?)
        }
        None => roles::of_source(&items),
    };
    let writer = Writer::new(plan.text, plan.text, tree);
    Strings { plan, items: &items, roles, writer }.add_all()
}

struct Strings<'a, 'b> {
    plan: &'a mut Plan<'b>,
    items: &'a Items<'a>,
    roles: Vec<Role>,
    writer: Writer<'a>,
}

impl Strings<'_, '_> {
    fn add_all(&mut self) -> Result<()> {
        let items = self.items;
        let to = self.plan.languages.map(|languages| &languages.to);
        if let (true, Some(to), Some(root)) = (items.has_root, to, items.all.first()) {
            self.set_root(root.member, to);
        }
        let mut done = 0;
        for (place, item) in items.all.iter().enumerate() {
            // An alias shows the draft of its anchor.
            if place < done || item.is_aliased && to.is_some() {
                continue;
            }
            let is_written_here = || items.all[place..item.end].iter().all(|one| one.site.is_none());
            match self.roles[place] {
                Role::Plural if to.is_some() && is_written_here() => {
                    self.add_plural(place)?;
                    done = item.end;
                }
                Role::Text => {
                    let parts = self.draft(&item.member.node.text, item.member, self.info(place))?;
                    self.plan.translate(item.member.node.span.clone(), parts);
                }
                // Another language's settings are its own to choose, so an existing translation is not given any.
                _ if !self.roles[place..item.end].contains(&Role::Text) => {
                    self.plan.optional.insert(item.key, None);
                    to.into_iter().for_each(|to| self.localize(item, to));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn set_root(&mut self, root: &Member, to: &Language) {
        let Some(key) = root.key.clone() else { return };
        let tag = to.to_string().replace('-', if root.name.contains('_') { "_" } else { "-" });
        // Norwegian's `no` would be a boolean without its quotes.
        let written = match self.plan.text.as_bytes()[key.start] {
            b'"' => yaml::double_quoted(&tag),
            b'\'' => yaml::single_quoted(&tag),
            b':' => format!(":{tag}"),
            _ => yaml::plain(&tag),
        };
        self.plan.replace(key, vec![Part::Written(written)]);
    }

    /// Gives a setting the target language's value, if CLDR has it.
    fn localize(&mut self, item: &Item, to: &Language) {
        let node = &item.member.node;
        let is_number_format = self.items.has_root && item.path.starts_with("number.") && !node.is_blank();
        let value = match (&*item.member.name, &*node.text) {
            ("direction" | "dir", "ltr" | "rtl") => {
                (if to.script().is_some_and(|script| RIGHT_TO_LEFT.contains(&script)) { "rtl" } else { "ltr" }).into()
            }
            ("separator", _) if is_number_format => Notation::of(to).decimal.to_string(),
            ("delimiter", _) if is_number_format => Notation::of(to).group.to_string(),
            _ if roles::is_locale(item) => to.to_string(),
            _ => return,
        };
        if node.is_scalar() && value != node.text {
            self.plan.replace(node.span.clone(), vec![Part::Written(yaml::plain(&value))]);
        }
    }

    fn add_plural(&mut self, place: usize) -> Result<()> {
        let items = self.items;
        let plural = items.all[place].key;
        let places = Vec::from_iter(items.children(Some(place)));
        let members = Vec::from_iter(places.iter().map(|&place| items.all[place].member));
        let given = Vec::from_iter(members.iter().map(|member| (&*member.name, &*member.node.text)));
        let forms = self.plan.plurals.forms(false, &given);
        let has_rare_other = forms.iter().any(|form| form.name == "other" && form.is_rare());
        for form in forms {
            if form.is_new && form.is_rare() {
                continue;
            }
            // Rails falls back on `other`, which is where Polish files have their `many`. But its built-in rule asks
            // for `one`, and in Russian only fractions take `other`.
            let entry = plural.child(form.name);
            let substitute = match form.name {
                "one" if form.plural_form.is_some() => None,
                "other" => form.is_rare().then_some("many"),
                _ if has_rare_other && form.plural_form.is_none() => Some("one"),
                _ => Some("other"),
            };
            self.plan.optional.extend(substitute.map(|name| (entry, Some(plural.child(name)))));

            let member = members[form.place];
            let info = PassageInfo {
                entry,
                context: Some(format!("{}.{}", items.all[place].path, form.name)),
                plural_form: form.plural_form,
                ..self.info(places[form.place])
            };
            let parts = self.draft(given[form.source].1, member, info)?;
            if form.is_new {
                let key = vec![Part::Written(format!("{}: ", form.name))];
                let separator = vec![Part::Written(self.writer.separator(member.position))];
                self.plan.replace(member.span.start..member.span.start, [key, parts, separator].concat());
            } else if form.source != form.place {
                self.plan.replace(member.node.span.clone(), parts);
            } else {
                self.plan.translate(member.node.span.clone(), parts);
            }
        }
        Ok(())
    }

    /// What the file says about the text at `place`.
    fn info(&self, place: usize) -> PassageInfo {
        let items = self.items;
        let item = &items.all[place];
        // A list or a plural is one message, under the name of the outermost.
        let is_message =
            |&outer: &usize| self.roles[outer] == Role::Plural || items.all[outer].member.node.kind == Kind::Sequence;
        let message = items.ancestry(place).filter(is_message).last().map(|outer| &items.all[outer]);
        let named = message.unwrap_or(item);
        PassageInfo {
            at: named.start(),
            context: Some(item.path.clone()),
            unit: message.map(|message| message.path.clone()),
            // A message has its comment once, however many texts it has.
            comment: self.comment(item).or_else(|| self.comment(message.filter(|_| self.is_first_in(place, named))?)),
            entry: item.key,
            ..PassageInfo::default()
        }
    }

    /// Whether the item at `place` is the first text that `message` holds.
    fn is_first_in(&self, place: usize, message: &Item) -> bool {
        let before = (0..place).rev().take_while(|&earlier| !std::ptr::eq(&self.items.all[earlier], message));
        before.into_iter().all(|earlier| self.roles[earlier] != Role::Text)
    }

    fn comment(&self, item: &Item) -> Option<String> {
        let text = self.items.text;
        let lines = text[item.member.lines_above(text).filter(|_| item.site.is_none())?].lines();
        let comment = Vec::from_iter(lines.map(|line| line.trim().trim_start_matches('#').trim())).join("\n");
        (!comment.trim().is_empty()).then_some(comment)
    }

    /// Plans a text whose draft is written in the style of `model`'s value, where that style can hold it.
    fn draft(&mut self, text: &str, model: &Member, info: PassageInfo) -> Result<Vec<Part>> {
        let pieces = vec![Fragment::Text(text.to_owned())];
        if icu::is_icu(text) || choices::has_choices(text) {
            let quote = || vec![Part::Written("\"".into())];
            let info = PassageInfo { syntax: Syntax::Custom(yaml::escaped), ..info };
            return Ok([quote(), icu::message(self.plan, pieces, info)?, quote()].concat());
        }
        let node = &model.node;
        let write = match (node.kind, model.position) {
            (Kind::Scalar(ScalarStyle::Plain), Position::Flow) => yaml::plain_in_flow,
            (Kind::Scalar(ScalarStyle::Plain), _) => yaml::plain,
            (Kind::Scalar(ScalarStyle::SingleQuoted), _) => yaml::single_quoted,
            _ if node.is_block_scalar() => {
                let mut lines = self.items.text[node.span.clone()].lines().skip(1);
                let indent = lines.find(|line| !line.trim_ascii().is_empty()).map_or(0, yaml::indentation);
                let literal = indent.checked_sub(1).and_then(|indent| LITERALS.get(indent / 2));
                literal.copied().unwrap_or(yaml::double_quoted)
            }
            _ => yaml::double_quoted,
        };
        Ok(vec![self.plan.passage(pieces, PassageInfo { syntax: Syntax::Custom(write), ..info })?])
    }
}
