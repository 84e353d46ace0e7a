//! Decides which of the pairs that are offered to an engine it should store.
//!
//! A file may be fed back every day. What the file has not changed since the last time must then neither be stored again
//! nor undo a correction that was made in between.

use std::borrow::Cow;

use lichen_memory::{Entry, Memory, key};
use rustc_hash::{FxHashMap, FxHashSet};

/// A pair that is offered to an engine.
pub(super) struct Offer {
    pub entry: Entry,
    pub kind: OfferKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OfferKind {
    /// Somebody has just typed the pair, so it always wins.
    Typed,
    FromFile,
    /// An export marks the pair as a correction, so an equal import does not stand in for it.
    ExportedCorrection,
}

/// How an offered pair relates to what the engine has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OfferStatus {
    New,
    /// The engine gives this translation already.
    Known,
    /// The engine gives this translation already, but the file has come round to it from another. It is stored so that
    /// the file's next edit is noticed.
    Agreed,
    /// The engine has had this translation, and has learned a better one since.
    Superseded,
}

/// What a translation is stored for. Two entries with the same message compete.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Message<'a> {
    source: Cow<'a, str>,
    context: Option<&'a str>,
    plural_form: Option<usize>,
}

impl<'a> Message<'a> {
    pub fn of(entry: &'a Entry) -> Self {
        Self { source: key(&entry.source), context: entry.context.as_deref(), plural_form: entry.plural_form }
    }
}

/// The form in which an entry remembers a translation that it superseded.
pub(super) fn target_checksum(entry: &Entry) -> u32 {
    crc32fast::hash(entry.target.as_bytes())
}

/// The status of each offer, in order.
pub(super) fn statuses(memory: &Memory, offers: &[Offer]) -> Vec<OfferStatus> {
    let last_offers: FxHashMap<Message, usize> =
        offers.iter().map(|offer| Message::of(&offer.entry)).zip(0..).collect();

    let mut histories: FxHashMap<Cow<str>, Vec<&Entry>> = FxHashMap::default();
    for offer in offers {
        histories.entry(key(&offer.entry.source)).or_insert_with(|| memory.with_source(&offer.entry.source));
    }
    let mut changed = FxHashSet::default();
    let mut all = Vec::with_capacity(offers.len());
    for (at, offer) in offers.iter().enumerate() {
        let message = Message::of(&offer.entry);
        let history = &histories[&*message.source];
        // Of several translations of one message, the last is to come first afterwards.
        let status = if last_offers[&message] != at {
            if has_had(history, &offer.entry) { OfferStatus::Known } else { OfferStatus::New }
        } else if changed.contains(&message) {
            OfferStatus::New
        } else {
            status_of(offer, memory, history)
        };
        if status == OfferStatus::New {
            changed.insert(message);
        }
        all.push(status);
    }
    all
}

/// The status of one offer. `history` has the engine's entries with the offer's source, oldest first.
fn status_of(Offer { entry, kind }: &Offer, memory: &Memory, history: &[&Entry]) -> OfferStatus {
    let is_rival = |other: &&Entry| entry.is_correction() || !other.is_correction();
    let Some(best) = memory.ranked(entry.request()).into_iter().find(is_rival) else { return OfferStatus::New };
    let is_same_correction = best.is_correction() && Message::of(best) == Message::of(entry);
    let last_fed = last_from_same_file(history, entry);
    if best.target == entry.target {
        return match kind {
            OfferKind::Typed | OfferKind::ExportedCorrection if !is_same_correction => OfferStatus::New,
            OfferKind::FromFile if best.is_correction() && is_change_of_mind(history, entry) => OfferStatus::Agreed,
            _ => OfferStatus::Known,
        };
    }
    let is_superseded = match last_fed {
        _ if *kind == OfferKind::Typed => false,
        Some(last) if last.target != entry.target => false,
        Some(_) if !entry.is_correction() => true,
        Some(last) if last.is_correction() => true,
        // A pair that changed nothing was not stored, so this file may have been fed before and left no trace.
        _ => {
            let until_best = history.iter().position(|&other| std::ptr::eq(other, best)).map_or(0, |at| at + 1);
            best.is_correction() && applies_to(best, entry) && has_had(&history[..until_best], entry)
        }
    };
    if is_superseded { OfferStatus::Superseded } else { OfferStatus::New }
}

fn has_had(history: &[&Entry], entry: &Entry) -> bool {
    let checksum = target_checksum(entry);
    history.iter().any(|other| other.target == entry.target || other.superseded.contains(&checksum))
}

/// Whether a correction was meant for the entry's message, and not for the same text in another context.
fn applies_to(correction: &Entry, entry: &Entry) -> bool {
    (correction.context.is_none() || correction.context == entry.context)
        && (correction.plural_form.is_none() || correction.plural_form == entry.plural_form)
}

/// What the entry's file gave for its message the last time, if that is known.
fn last_from_same_file<'a>(history: &[&'a Entry], entry: &Entry) -> Option<&'a Entry> {
    let is_same_folder = |other: &Entry| other.folder.zip(entry.folder).is_none_or(|(one, other)| one == other);
    let last = from_same_name(history, entry).find(|other| is_same_folder(other))?;
    // A build does not record folders, so its pair may come from another file of this name.
    (last.learned.is_some() || last.target == entry.target).then_some(last)
}

/// Whether the entry's file may have given another translation the last time.
fn is_change_of_mind(history: &[&Entry], entry: &Entry) -> bool {
    match last_from_same_file(history, entry).or_else(|| from_same_name(history, entry).next()) {
        Some(last) => last.target != entry.target,
        None => history.iter().any(|other| other.target != entry.target && applies_to(other, entry)),
    }
}

/// The entries for the same message from files of the same name, newest first.
fn from_same_name<'a>(history: &[&'a Entry], entry: &Entry) -> impl Iterator<Item = &'a Entry> {
    history.iter().rev().copied().filter(move |other| {
        other.origin == entry.origin && other.context == entry.context && other.plural_form == entry.plural_form
    })
}
