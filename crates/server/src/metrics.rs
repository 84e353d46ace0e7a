//! Counts for Prometheus. No label holds anything that a client wrote.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
    batches: Counter,
    texts: Counter,
    pub characters: Counter,
    pub learned: Counter,
    pub merges: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("lichen");
        let requests = Family::default();
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let seconds = Family::new_with_constructor(histogram);
        registry.register("requests", "Requests that were answered", requests.clone());
        registry.register("request_duration_seconds", "Time to answer a request", seconds.clone());
        let mut counter = |name: &str, help: &str| {
            let counter = Counter::default();
            registry.register(name, help, counter.clone());
            counter
        };
        Self {
            batches: counter("batches", "Batches of texts that were translated"),
            texts: counter("texts", "Texts in those batches"),
            characters: counter("characters", "Characters in those texts"),
            learned: counter("learned_pairs", "Pairs that were learned through the server"),
            merges: counter("merges", "Merges that the server has run"),
            registry,
            requests,
            seconds,
        }
    }
}

impl Metrics {
    /// Counts an answered request. `route` is a pattern, such as `/v2/glossaries/{id}`.
    pub fn count_request(&self, route: &str, status: StatusCode, time: Duration) {
        self.requests.get_or_create(&[("route", route.to_owned()), ("status", status.as_str().to_owned())]).inc();
        self.seconds.get_or_create(&[("route", route.to_owned())]).observe(time.as_secs_f64());
    }

    pub fn count_batch(&self, texts: &[&str]) {
        self.batches.inc();
        self.texts.inc_by(texts.len() as u64);
        self.characters.inc_by(texts.iter().map(|text| text.chars().count() as u64).sum());
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
