//! One language model as engines share it: its client, its cache, its choosers and its counts.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};

use lichen_core::{Error, Reporter, Result, Task, checkpoint, counted};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::cache::Cache;
use crate::chooser::Chooser;
use crate::client::Client;
use crate::protocol::{Chat, Reply};
use crate::settings::LlmSettings;

const MOST_PARALLEL: usize = 64;

/// A language model behind an OpenAI-compatible server. Any number of engines and threads may share it.
pub struct Llm {
    pub(crate) client: Client,
    pub(crate) cache: Cache,
    pub(crate) reporter: Reporter,
    pub(crate) tally: Tally,
    /// The choosers that trials have given, by the engine's identity. Each is locked while its trial runs.
    pub(crate) choosers: Mutex<FxHashMap<String, Arc<Mutex<Option<Chooser>>>>>,
}

/// The running [`LlmCounts`].
#[derive(Default)]
pub(crate) struct Tally {
    pub taken: AtomicUsize,
    pub outranked: AtomicUsize,
    pub invalid: AtomicUsize,
    pub unanswered: AtomicUsize,
    requests: AtomicUsize,
    cached: AtomicUsize,
}

/// What has come of the texts that were not known without a search, and of the requests for them.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LlmCounts {
    /// The drafts that are the model's.
    pub taken: usize,
    /// The drafts that are the engine's own, because they ranked above the model's answer.
    pub outranked: usize,
    /// The drafts that are the engine's own, because the model's answers were not valid.
    pub invalid: usize,
    /// The drafts that are the engine's own, because the request failed or the text could not be sent.
    pub unanswered: usize,
    /// The requests that the cache could not answer, those of trials included. Retries are not counted.
    pub requests: usize,
    /// The requests that failed in the end, or were not sent since the server was down.
    pub failed: usize,
    /// The requests that the cache answered.
    pub cached: usize,
}

impl Llm {
    /// Checks the settings and reads the key from the environment. Nothing is sent yet.
    pub fn new(settings: &LlmSettings, reporter: &Reporter) -> Result<Self> {
        if settings.model.trim().is_empty() {
            return Err(Error::new("the language model has no name; give the one that its server lists"));
        }
        if !(1..=MOST_PARALLEL).contains(&settings.parallel) || !(1..=86_400).contains(&settings.timeout.as_secs()) {
            let remedy =
                format!("ask for 1 to {MOST_PARALLEL} requests at once, and a time-out from a second to a day");
            return Err(Error::new(format_args!("a setting of the language model is out of range; {remedy}")));
        }
        let client = Client::new(settings, reporter)?;
        let cache = Cache::new(&client.endpoint.url, &client.model);
        Ok(Self { client, cache, reporter: reporter.clone(), tally: Tally::default(), choosers: Mutex::default() })
    }

    /// The name by which the server knows the model.
    pub fn name(&self) -> &str {
        &self.client.model
    }

    /// From now on, a server that refuses the key or the model causes a warning and no error, as one that is down does.
    pub fn tolerate_refusals(&self) {
        self.client.establish();
    }

    /// The counts since the model was made.
    pub fn counts(&self) -> LlmCounts {
        let Tally { taken, outranked, invalid, unanswered, requests, cached } = &self.tally;
        LlmCounts {
            taken: taken.load(Relaxed),
            outranked: outranked.load(Relaxed),
            invalid: invalid.load(Relaxed),
            unanswered: unanswered.load(Relaxed),
            requests: requests.load(Relaxed),
            failed: self.client.failed.load(Relaxed),
            cached: cached.load(Relaxed),
        }
    }

    /// Reports the counts in a line, unless no text has come to the model. It is a warning if a request has failed.
    pub fn report(&self) {
        let LlmCounts { taken, outranked, invalid, unanswered, requests, failed, cached } = self.counts();
        let own = outranked + invalid + unanswered;
        let line = format!(
            "{}: {} by the model and {own} by Lichen ({outranked} ranked higher, {invalid} after invalid answers, \
             {unanswered} with no answer). {failed} of {} failed, and {cached} more came from the cache",
            self.name(),
            counted(taken, "draft"),
            counted(requests, "request"),
        );
        if let Some(failure) = self.client.untold_failure() {
            self.reporter.warn(format_args!("Warning: {failure}"));
        }
        match failed {
            0 if taken + own == 0 => {}
            0 => self.reporter.notice(line),
            _ => self.reporter.warn(line),
        }
    }

    /// The reply to each conversation, from the cache or the server. One that comes twice is asked once.
    pub(crate) fn replies(&self, chats: &[Chat], task: &Task) -> Result<Vec<Option<Reply>>> {
        let mut known: FxHashMap<&Chat, Option<Reply>> = FxHashMap::default();
        let mut open = Vec::new();
        for chat in chats {
            known.entry(chat).or_insert_with(|| {
                let reply = self.cache.get(&chat.turns);
                open.extend(reply.is_none().then_some(chat));
                reply
            });
        }
        self.tally.cached.fetch_add(known.len() - open.len(), Relaxed);
        self.tally.requests.fetch_add(open.len(), Relaxed);
        task.extend(open.len());
        let next = AtomicUsize::new(0);
        // These threads only wait for the server, so they are apart from the pool that does the work.
        std::thread::scope(|scope| {
            let (sender, arriving) = channel();
            for sender in std::iter::repeat_n(sender, self.client.parallel.min(open.len())) {
                let open = &open;
                let next = &next;
                scope.spawn(move || {
                    while let Some(&chat) = open.get(next.fetch_add(1, Relaxed)) {
                        let reply = self.client.ask(chat).inspect(|reply| self.cache.put(&chat.turns, reply));
                        if sender.send((chat, reply)).is_err() {
                            break;
                        }
                    }
                });
            }
            for (chat, reply) in arriving {
                checkpoint();
                task.advance(1);
                known.insert(chat, reply);
            }
        });
        self.client.check()?;
        Ok(chats.iter().map(|chat| known[chat].clone()).collect())
    }
}
