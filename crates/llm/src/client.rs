//! Asks a server: a few requests at a time, with retries, and not at all while it is down.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lichen_core::text::visible;
use lichen_core::{Error, Reporter, Result};
use ureq::{Agent, Proxy};

use crate::endpoint::Endpoint;
use crate::failure::{Failure, Kind};
use crate::protocol::{self, Chat, Dialect, Reply};
use crate::settings::LlmSettings;

const MOST_BYTES: u64 = 1 << 20;
/// The longest wait that is granted to a server which asks for one.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// A server is taken to be down once this many requests in a row have failed. A time-out counts as several.
const MOST_FAILURES: usize = 8;
/// How long a server that is down is left alone.
const PAUSE: Duration = Duration::from_secs(60);
/// How many times more tokens a sound answer gets after it was cut. Some scripts take several for each character.
const MORE_TOKENS: usize = 8;

/// A connection to one model, which threads share.
pub struct Client {
    pub endpoint: Endpoint,
    pub model: String,
    /// The most requests under way at once.
    pub parallel: usize,
    /// The requests that failed in the end, and those that were not sent since the server was down.
    pub failed: AtomicUsize,
    agent: Agent,
    reporter: Reporter,
    state: Mutex<State>,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    dialect: Dialect,
    under_way: usize,
    /// Whether the settings are taken to be right, so that a refusal is an outage like any other.
    is_established: bool,
    /// The error of a server that has refused before it ever answered.
    refusal: Option<Error>,
    failures_in_a_row: usize,
    paused_until: Option<Instant>,
    /// The cause and the remedy of the last failure, unless a warning has given them.
    untold_failure: Option<String>,
}

impl State {
    fn is_paused(&self) -> bool {
        self.paused_until.is_some_and(|end| Instant::now() < end)
    }
}

impl Client {
    pub fn new(settings: &LlmSettings, reporter: &Reporter) -> Result<Self> {
        let endpoint = Endpoint::new(&settings.url, |name| std::env::var(name).ok())?;
        if endpoint.exposes_key() {
            reporter.warn(format_args!("Warning: the key goes to {} unencrypted; use https", endpoint.url));
        }
        let proxy = Proxy::try_from_env().filter(|_| !endpoint.is_local);
        Ok(Self {
            agent: lichen_http::agent_config(proxy).timeout_global(Some(settings.timeout)).build().into(),
            endpoint,
            model: settings.model.clone(),
            parallel: settings.parallel,
            failed: 0.into(),
            reporter: reporter.clone(),
            state: Mutex::default(),
            has_room: Condvar::new(),
        })
    }

    /// From now on, a refusal is no error.
    pub fn establish(&self) {
        self.state().is_established = true;
    }

    /// Whether the server is down, and is being left alone.
    pub fn is_paused(&self) -> bool {
        self.state().is_paused()
    }

    /// The cause and the remedy of the last failure, unless a warning has given them.
    pub fn untold_failure(&self) -> Option<String> {
        self.state().untold_failure.clone()
    }

    /// Fails if the server has refused the settings. The next request may then try them again.
    pub fn check(&self) -> Result<()> {
        let state = self.state();
        state.refusal.clone().filter(|_| state.is_paused()).map_or(Ok(()), Err)
    }

    /// The model's reply, or `None` if there is none after all retries. It blocks until there is room for a request.
    pub fn ask(&self, chat: &Chat) -> Option<Reply> {
        let is_full = |state: &mut State| state.under_way >= self.parallel;
        self.has_room.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner).under_way += 1;
        let reply = self.ask_with_retries(chat);
        self.state().under_way -= 1;
        self.has_room.notify_one();
        self.failed.fetch_add(usize::from(reply.is_none()), Relaxed);
        reply
    }

    fn ask_with_retries(&self, chat: &Chat) -> Option<Reply> {
        let usual_tokens = chat.longest / 2;
        let mut tokens = usual_tokens;
        let mut retries = 0;
        while !self.is_paused() {
            let dialect = self.state().dialect;
            match self.send(dialect.request(&self.model, chat, tokens)) {
                Ok((reply, has_reasoned)) => {
                    self.record_answer(has_reasoned);
                    let needs_room = reply.is_cut && has_reasoned && !dialect.reasons;
                    let is_cut_early = tokens == usual_tokens && is_cut_early(&reply, chat);
                    match (needs_room, is_cut_early) {
                        (true, _) => {}
                        (false, true) => tokens *= MORE_TOKENS,
                        (false, false) => return Some(reply),
                    }
                }
                Err(failure) => {
                    tracing::debug!(failure.cause, retries, "a request to the language model failed");
                    let other = dialect.avoiding(&failure.complaint);
                    if other != dialect && failure.kind != Kind::Refused {
                        let mut state = self.state();
                        state.dialect = state.dialect.with(other);
                        continue;
                    }
                    let Some(&wait) = failure.back_off().get(retries).filter(|_| failure.asked_wait <= LONGEST_WAIT)
                    else {
                        self.record_failure(&failure);
                        return None;
                    };
                    retries += 1;
                    std::thread::sleep(failure.asked_wait.max(Duration::from_secs(wait)));
                }
            }
        }
        None
    }

    fn send(&self, body: String) -> std::result::Result<(Reply, bool), Failure> {
        let mut request = self.agent.post(format!("{}/chat/completions", self.endpoint.url));
        if let Some(key) = &self.endpoint.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let sent = request.header("Content-Type", "application/json").send(body);
        let mut response = sent.map_err(|error| Failure::of_transport(&error))?;
        let is_success = response.status().is_success();
        let bytes = match response.body_mut().with_config().limit(MOST_BYTES).read_to_vec() {
            Err(error) if is_success => return Err(Failure::of_transport(&error)),
            read => read.unwrap_or_default(),
        };
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        let failure = || Failure::of_response(&response, &self.endpoint.redacted(&protocol::complaint(&body)));
        protocol::reply(&body).filter(|_| is_success).ok_or_else(failure)
    }

    fn record_answer(&self, has_reasoned: bool) {
        let mut state = self.state();
        state.is_established = true;
        state.failures_in_a_row = 0;
        state.refusal = None;
        if has_reasoned {
            state.dialect = state.dialect.with(Dialect::of_reasoning());
        }
    }

    /// Counts a request that has failed for good, and stops asking if the server seems to be down.
    fn record_failure(&self, failure: &Failure) {
        let mut state = self.state();
        state.failures_in_a_row += match failure.kind {
            Kind::Refused | Kind::Unreachable => MOST_FAILURES,
            _ if failure.asked_wait > LONGEST_WAIT => MOST_FAILURES,
            Kind::TimedOut => MOST_FAILURES.div_ceil(self.parallel.max(2)),
            Kind::Rejected if state.is_established => 0,
            Kind::Limited | Kind::Transient | Kind::Rejected => 1,
        };
        if state.is_paused() {
            return;
        }
        let Failure { cause, complaint, remedy, .. } = failure;
        // A complaint may quote the text, which must stay out of the log of Lichen's own server.
        let is_quoted = !state.is_established && !complaint.is_empty();
        let quotation = if is_quoted { format!(" ({})", visible(complaint)) } else { String::new() };
        let message = format!("{} {cause}{quotation}; {remedy}", self.endpoint.url);
        state.untold_failure = (state.failures_in_a_row < MOST_FAILURES).then(|| message.clone());
        if state.untold_failure.is_some() {
            return;
        }
        state.paused_until = Some(Instant::now() + PAUSE.max(failure.asked_wait.min(60 * PAUSE)));
        if !state.is_established && matches!(failure.kind, Kind::Refused | Kind::Rejected) {
            state.refusal = Some(Error::new(message));
            return;
        }
        drop(state);
        self.reporter.warn(format_args!("Warning: {message}. Until it answers, the drafts are Lichen's own"));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a reply was cut because its script takes many tokens, and not because the model has run on.
fn is_cut_early(reply: &Reply, chat: &Chat) -> bool {
    let characters = reply.text.chars().count();
    let is_dense = 2 * reply.text.len() > 3 * characters;
    reply.is_cut && characters < if is_dense { chat.longest } else { chat.longest / 4 }
}
