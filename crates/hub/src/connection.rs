//! Single requests to the hub: who is sent the token, where a redirect leads, and what an error status means.

use std::cell::Cell;
use std::time::SystemTime;

use lichen_http::{agent_config, asked_wait, is_unreachable, origin};
use ureq::http::{HeaderMap, Method, Request, Response, Uri};
use ureq::{Agent, Body};

use super::failure::{Failure, Outcome};
use super::settings::Settings;

pub(super) struct Connection<'a> {
    endpoint: &'a str,
    agent: Agent,
    token: Option<String>,
    /// Whether the hub has answered yet. After that, a failure to connect is an outage and does not mean that this
    /// machine is offline.
    has_answered: Cell<bool>,
}

impl<'a> Connection<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let config = agent_config(settings.proxy.clone()).timeout_per_read(Some(settings.timeout));
        Self {
            endpoint: &settings.endpoint,
            agent: config.build().into(),
            token: settings.token(),
            has_answered: Cell::new(false),
        }
    }

    /// Sends one request, and returns its response if that is a success or a redirect. `first_byte` asks for the rest
    /// of a file.
    pub fn send(&self, method: Method, url: &str, first_byte: Option<u64>) -> Outcome<Response<Body>> {
        let origin = origin(url).ok_or_else(|| Failure::Rejected(format!("{url} is not an HTTP address")))?;
        let token = self.token.as_ref().filter(|_| self::origin(self.endpoint).as_ref() == Some(&origin));
        let mut request = Request::builder().method(method).uri(url);
        if let Some(token) = token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if let Some(first_byte) = first_byte {
            request = request.header("Range", format!("bytes={first_byte}-"));
        }
        let request =
            request.body(()).map_err(|cause| Failure::Rejected(format!("the token is malformed ({cause})")))?;
        let response = self.agent.run(request).map_err(|cause| {
            if is_unreachable(&cause) && !self.has_answered.get() {
                Failure::Unreachable(format!("{origin} cannot be reached ({cause})"))
            } else {
                Failure::transient(format!("the connection to {origin} failed ({cause})"))
            }
        })?;
        self.has_answered.set(true);
        match response.status().as_u16() {
            ..400 => Ok(response),
            status => Err(failure_of(status, response.headers(), &origin, token.is_some())),
        }
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn failure_of(status: u16, headers: &HeaderMap, origin: &str, had_token: bool) -> Failure {
    let code = header(headers, "x-error-code");
    let message = header(headers, "x-error-message");
    // A mirror answers 403 for what it does not hold. The hub's own 403 gives a reason, such as a gated model, a
    // spent allowance or a token that may not read it.
    let is_denial = code.map_or(had_token && message.is_some(), |code| !code.ends_with("NotFound"));
    let cause = match message.or(code) {
        Some(reason) => format!("{origin} answered HTTP {status} ({reason})"),
        None => format!("{origin} answered HTTP {status}"),
    };
    match status {
        401 if had_token => Failure::InvalidToken,
        // Without a token, the hub answers 401 for a model that does not exist, so as not to reveal private ones.
        401 | 404 => Failure::Absent(status),
        403 if !is_denial => Failure::Absent(status),
        408 | 429 | 500.. => Failure::Transient { cause, retry_after: asked_wait(headers, SystemTime::now()) },
        _ => Failure::Rejected(cause),
    }
}

/// Where the response to a request for `url` redirects, if it does.
pub(super) fn redirect_target(url: &str, response: &Response<Body>) -> Option<String> {
    let location = header(response.headers(), "location").filter(|_| response.status().is_redirection())?;
    resolve_location(url, location)
}

fn resolve_location(url: &str, location: &str) -> Option<String> {
    let base: Uri = url.parse().ok()?;
    let scheme = base.scheme_str()?;
    let authority = base.authority()?;
    let has_scheme = location.split(['/', '?']).next()?.contains(':');
    Some(if has_scheme {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{authority}{location}")
    } else {
        format!("{scheme}://{authority}{}/{location}", base.path().rsplit_once('/')?.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_resolved_against_the_request() {
        for (location, target) in [
            ("http://cdn.example/blob?key=1", "http://cdn.example/blob?key=1"),
            ("//cdn.example/blob", "https://cdn.example/blob"),
            ("/new?from=https://old", "https://hub.example:8443/new?from=https://old"),
            ("other", "https://hub.example:8443/model/other"),
        ] {
            assert_eq!(resolve_location("https://hub.example:8443/model/file?a=b", location).unwrap(), target);
        }
    }
}
