//! The wait that a server asks for before the next request.

use std::time::{Duration, SystemTime};

use ureq::http::HeaderMap;

/// The wait that a response asks for: by `Retry-After` in seconds or as a date, or by the hub's `RateLimit`.
pub fn asked_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let retry_after = header("retry-after").and_then(|value| match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(now).ok(),
    });
    retry_after.max(header("ratelimit").and_then(quota_reset))
}

/// The wait that a `RateLimit` header implies. `"resolvers";r=0;t=55` means that no requests remain, and that the quota
/// is renewed in 55 seconds.
fn quota_reset(rate_limit: &str) -> Option<Duration> {
    let parameter = |name: &str| {
        let mut parameters = rate_limit.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        parameters.find(|(key, _)| key.trim() == name)?.1.trim().parse::<u64>().ok()
    };
    // The seconds are rounded down, so one more is waited.
    (parameter("r")? == 0).then_some(Duration::from_secs(parameter("t")?.saturating_add(1)))
}

#[test]
fn each_way_of_asking_for_a_wait_is_read() {
    let now = httpdate::parse_http_date("Tue, 03 Mar 2026 10:00:00 GMT").unwrap();
    for (name, value, seconds) in [
        ("retry-after", "17", Some(17)),
        ("retry-after", "Tue, 03 Mar 2026 10:01:30 GMT", Some(90)),
        ("retry-after", "Tue, 03 Mar 2026 09:00:00 GMT", None),
        ("retry-after", "soon", None),
        ("ratelimit", "\"resolvers\";r=0;t=55", Some(56)),
        ("ratelimit", "\"resolvers\";r=12;t=55", None),
    ] {
        let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
        assert_eq!(asked_wait(&headers, now), seconds.map(Duration::from_secs), "{name}: {value}");
    }
}
