//! `--base auto` and `--base best`: takes the first candidate that the cache or the hub has.

use lichen_core::{Error, Language, LanguagePair, Result};

use super::absence::Absence;
use super::candidates::{M2M_100, candidates};
use super::failure::{Failure, Outcome};
use super::hub::{Hub, Snapshot};
use super::table::Candidate;
use super::{Base, BaseRequest, Found, contents};

/// How a search through the candidates ended.
enum Search<'a> {
    Found(Base),
    /// No candidate can serve, for these causes.
    Exhausted(Vec<String>),
    /// This candidate may exist, so no later one may be downloaded in its place.
    Undecided(&'a str, Failure),
}

/// Chooses the base for a pair of languages.
pub(super) fn choose(hub: &Hub, request: &BaseRequest, from: &Language, to: &Language) -> Result<Found> {
    let models = candidates(request, from, to);
    match search(hub, &models, &format!("the first choice for {from} to {to}")) {
        Search::Found(base) => Ok(Found::Base(base)),
        Search::Undecided(model, failure) => Err(undecided(&failure, model)),
        Search::Exhausted(causes) => {
            let has_more = candidates(&BaseRequest::Best, from, to).iter().any(|model| !models.contains(model));
            let more = if has_more { ", or try --base best" } else { "" };
            Ok(Found::NoModel(Error::new(format_args!(
                "no model for {from} to {to} ({}); give --base a hub id or folder that covers the pair{more}",
                causes.join(". ")
            ))))
        }
    }
}

/// Chooses among the candidates after one that has failed its trial. With no network, only a cached one serves.
pub(super) fn choose_after(
    hub: &Hub,
    request: &BaseRequest,
    refused: &str,
    LanguagePair { from, to }: &LanguagePair,
) -> Result<Option<Base>> {
    let later = candidates(request, from, to).into_iter().skip_while(|model| model.name != refused).skip(1);
    // Where a better model has lost, M2M-100 is seldom worth its download to someone who did not ask for the best.
    let is_worthwhile = |model: &Candidate| {
        *request == BaseRequest::Best || model.name != M2M_100 || hub.cached(M2M_100, None).is_some()
    };
    match search(hub, &Vec::from_iter(later.filter(is_worthwhile)), "in place of a model that failed its trial") {
        Search::Found(base) => Ok(Some(base)),
        Search::Exhausted(_) | Search::Undecided(_, Failure::Offline | Failure::Unreachable(_)) => Ok(None),
        Search::Undecided(model, failure) => Err(undecided(&failure, model)),
    }
}

/// Takes the first of `models` that can be had. One is passed over only if it definitely cannot serve, or if this
/// machine is offline and has a later one cached. `why_first` is the reason to give if the very first is taken.
fn search<'a>(hub: &Hub, models: &'a [Candidate], why_first: &str) -> Search<'a> {
    let mut causes = Vec::new();
    let mut absent = Vec::new();
    let reason = |causes: &[String], is_cached| {
        let why = if causes.is_empty() { why_first.to_owned() } else { format!("in place of {}", causes.join(". ")) };
        if is_cached { format!("from the cache, {why}") } else { why }
    };
    for (place, Candidate { name, .. }) in models.iter().enumerate() {
        let is_cached = hub.cached(name, None).is_some();
        let mut stand_ins =
            models[place + 1..].iter().filter_map(|later| Some((later, hub.cached(&later.name, None)?)));
        if !is_cached && stand_ins.clone().any(|(later, _)| Absence::of(hub, name, &later.name).is_remembered()) {
            causes.push(format!("{name}: the hub did not offer it when last asked"));
            continue;
        }
        let failure = match hub.get(name, None).and_then(usable) {
            Ok(snapshot) => {
                absent.into_iter().for_each(|model| Absence::of(hub, model, name).remember());
                return Search::Found(snapshot.into_base(name, &reason(&causes, is_cached)));
            }
            Err(failure) => failure,
        };
        causes.push(format!("{name}: {failure}"));
        if matches!(failure, Failure::Offline | Failure::Unreachable(_))
            && let Some((later, snapshot)) = stand_ins.find_map(|(later, cached)| Some((later, usable(cached).ok()?)))
        {
            let base = snapshot.into_base(&later.name, &reason(&causes, true));
            // The user did not ask to work offline and may get another base tomorrow, so even a quiet run says so.
            if !hub.settings.offline {
                hub.reporter.warn(format_args!("Warning: the base is {}", base.reason));
            }
            return Search::Found(base);
        }
        match failure {
            Failure::Absent(_) => absent.push(name.as_str()),
            _ if failure.is_definite() => {}
            _ => return Search::Undecided(name, failure),
        }
    }
    Search::Exhausted(causes)
}

/// Checks a cached model's vocabulary. The cache is shared with other programs, so it may hold a model that Lichen
/// would not have downloaded.
fn usable(snapshot: Snapshot) -> Outcome<Snapshot> {
    contents::check_vocabulary(&snapshot.folder).map(|()| snapshot)
}

fn undecided(failure: &Failure, model: &str) -> Error {
    failure.explain(model).map_message(|message| message + ". For a phrase-based engine, leave out --base")
}
