//! Writes aliases out in full where an edit to one entry would otherwise show in another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use lichen_core::text::spliced;

use super::items::{Item, Items};
use crate::document::{Key, PLURAL_CATEGORIES};
use crate::yaml::{Member, Node, Writer};

/// The entries that are to be written or removed, and all that hold them.
#[derive(Default)]
pub(super) struct Touched {
    /// Each such entry, with the names of the others that it holds directly.
    entries: HashMap<Key, HashSet<String>>,
    removed: HashSet<Key>,
}

impl Touched {
    /// What is touched when the `changed` entries of a source are written.
    pub fn by_drafts(source: &Items, changed: &HashSet<Key>) -> Self {
        let mut touched = Self::default();
        for (place, item) in source.all.iter().enumerate() {
            // The target language may have plural forms that the source lacks.
            for form in PLURAL_CATEGORIES.into_iter().filter(|&form| changed.contains(&item.key.child(form))) {
                touched.add(source, place);
                touched.entries.entry(item.key).or_default().insert(form.to_owned());
                touched.entries.entry(item.key.child(form)).or_default();
            }
            if changed.contains(&item.key) {
                touched.add(source, place);
            }
        }
        touched
    }

    /// Adds the messages of a translation that are to be removed, and the groups that have no other texts.
    pub fn add_pruned(&mut self, items: &Items, paths: &HashSet<&str>, is_text: impl Fn(usize) -> bool) {
        let mut losing = HashSet::new();
        let mut staying = HashSet::new();
        for place in (0..items.all.len()).filter(|&place| is_text(place)) {
            let is_pruned = items.ancestry(place).any(|outer| paths.contains(&*items.all[outer].path));
            (if is_pruned { &mut losing } else { &mut staying }).extend(items.ancestry(place));
        }
        for (place, item) in items.all.iter().enumerate() {
            if items.ancestry(place).any(|outer| losing.contains(&outer) && !staying.contains(&outer)) {
                self.add(items, place);
                self.removed.insert(item.key);
            }
        }
    }

    fn add(&mut self, items: &Items, place: usize) {
        let mut inner: Option<&Item> = None;
        for item in items.ancestry(place).map(|place| &items.all[place]) {
            self.entries.entry(item.key).or_default().extend(inner.map(|inner| inner.member.name.clone()));
            inner = Some(item);
        }
    }

    pub fn has(&self, key: Key) -> bool {
        self.entries.contains_key(&key)
    }
}

/// The file's text with every alias and merge key written out.
pub(super) fn all_written_out(items: &Items) -> String {
    with_sites(items, sites(items, |_| true, |_, _| true))
}

/// The file's text with those aliases and merge keys written out that lead to a touched entry, or through which a
/// touched entry would show in another.
pub(super) fn written_out(items: &Items, touched: &Touched) -> String {
    let edited = items.all.iter().filter(|item| !item.is_aliased && touched.has(item.key));
    let edited: HashMap<*const Node, Key> = edited.map(|item| (Rc::as_ptr(&item.member.node), item.key)).collect();
    let is_shared = |item: &Item| touched.has(item.key) || edited.contains_key(&Rc::as_ptr(&item.member.node));
    // What a merged mapping gains does no harm to one that has, or is to get, its own entry of that name.
    let would_inherit = |item: &Item, merge: &Member| {
        let members = &item.member.node.members;
        let gained = touched.entries.get(&item.key);
        // Ruby lets a merge key override the keys before it.
        let own: HashSet<&str> =
            members.iter().filter(|own| own.span.start > merge.span.start).map(|own| &*own.name).collect();
        let is_first = std::ptr::eq(&members[0], merge);
        let is_hidden =
            |name: &String| own.contains(&**name) || is_first && gained.is_some_and(|all| all.contains(name));
        let shows = |key: &Key| touched.removed.contains(key) || !touched.entries[key].iter().all(is_hidden);
        let mut waiting = Vec::from_iter(merge.merged());
        while let Some(merged) = waiting.pop() {
            if edited.get(&Rc::as_ptr(&merged.node)).is_some_and(shows) {
                return true;
            }
            waiting.extend(merged.node.members.iter().filter(|one| one.is_merge).flat_map(Member::merged));
        }
        false
    };
    let sites = sites(items, is_shared, would_inherit);
    // In `<<: &name {…}` the anchor goes with the merge key, and other aliases may need it.
    let has_anchor = sites.values().any(|site| site.is_merge && items.text[site.span.clone()].contains('&'));
    if has_anchor { all_written_out(items) } else { with_sites(items, sites) }
}

/// The aliases and merge keys that lead to a chosen item, and the chosen merge keys of each item, by where they start.
fn sites<'a>(
    items: &Items<'a>,
    is_chosen: impl Fn(&Item) -> bool,
    is_chosen_merge: impl Fn(&Item, &Member) -> bool,
) -> BTreeMap<usize, &'a Member> {
    let mut sites = BTreeMap::new();
    for item in &items.all {
        let merges = item.member.node.members.iter().filter(|member| member.is_merge && is_chosen_merge(item, member));
        let chosen = merges.map(|merge| item.site.unwrap_or(merge)).chain(item.site.filter(|_| is_chosen(item)));
        sites.extend(chosen.map(|site| (site.span.start, site)));
    }
    sites
}

/// The file's text with some aliases and merge keys written out.
fn with_sites(items: &Items, sites: BTreeMap<usize, &Member>) -> String {
    // For each merge key, the members that its mapping has through it.
    let mut inherited = HashMap::<usize, Vec<&Member>>::new();
    for item in items.all.iter().filter(|item| item.parent.is_none_or(|parent| items.all[parent].site.is_none())) {
        if let Some(merge) = item.site.filter(|site| site.is_merge) {
            inherited.entry(merge.span.start).or_default().push(item.member);
        }
    }
    let writer = Writer::new(items.text, items.text, items.tree);
    let edit = |site: &Member| {
        let writer = writer.ending_at(site.span.end, site.position);
        match inherited.remove(&site.span.start) {
            Some(members) => (site.span.clone(), writer.members(members, site.position)),
            None if site.is_merge => (site.value.clone(), " {}".to_owned()),
            None => (site.value.clone(), writer.value(site, site.position)),
        }
    };
    spliced(items.text, sites.into_values().map(edit))
}
