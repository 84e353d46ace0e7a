//! Who may do what: keys, and the checks that keep other sites' pages out.

use std::net::{IpAddr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use lichen_core::{Error, Result};
use subtle::ConstantTimeEq;

use crate::Settings;
use crate::failure::{Answer, Failure};

/// What a key allows. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Access {
    Read,
    /// The right to change anything that the server keeps.
    Learn,
}

pub struct Guard {
    keys: Vec<(String, Access)>,
    /// The host names that the server goes by, in lower case.
    hosts: Vec<String>,
    /// Whether any `Host` is accepted, as it is beyond loopback with a key. Another site's page cannot know the key,
    /// and such a server cannot guess the names by which it is reached.
    takes_any_host: bool,
}

impl Guard {
    pub fn new(settings: &Settings, address: SocketAddr) -> Result<Self> {
        let with = |keys: &[String], access| keys.iter().map(|key| (key.clone(), access)).collect::<Vec<_>>();
        let keys = [with(&settings.keys, Access::Learn), with(&settings.read_keys, Access::Read)].concat();
        // OmegaT puts its key into the address as it is.
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"&#%".contains(&byte);
        if keys.iter().any(|(key, _)| key.is_empty() || !key.bytes().all(is_plain)) {
            return Err(Error::new("a key is empty, or has a space, &, #, % or more than ASCII; choose another"));
        }
        let is_local = address.ip().to_canonical().is_loopback();
        if !is_local && keys.is_empty() && !settings.allows_anyone {
            return Err(Error::new(format_args!(
                "anyone who can reach {} could read the engines and teach them; set --key, or add --allow-anyone",
                settings.host
            )));
        }
        let named = |name: &String| {
            let unfit = || Error::new(format_args!("{name:?} is not a host's name; write one such as mt.example.org"));
            host_of(name).ok_or_else(unfit)
        };
        let mut hosts = settings.allowed_hosts.iter().map(named).collect::<Result<Vec<_>>>()?;
        hosts.extend(host_of(&settings.host).filter(|host| !is_always_ours(host)));
        Ok(Self { takes_any_host: !is_local && !keys.is_empty(), keys, hosts })
    }

    /// Checks that a client's key allows what it wants to do. If the server has no keys, anyone may do everything.
    pub fn admit(&self, key: Option<&str>, wanted: Access) -> Answer<()> {
        let is_offered = |own: &str| key.is_some_and(|key| key.as_bytes().ct_eq(own.as_bytes()).into());
        let (status, problem) = match self.keys.iter().find(|(own, _)| is_offered(own)) {
            _ if self.keys.is_empty() => return Ok(()),
            Some((_, access)) if *access >= wanted => return Ok(()),
            Some(_) => (StatusCode::FORBIDDEN, "this key may only read; use one that was set with --key"),
            None if key.is_some() => (StatusCode::UNAUTHORIZED, "the key is wrong; use one that the server was given"),
            None => (StatusCode::UNAUTHORIZED, "this server needs a key; send one that it was given"),
        };
        Err(Failure::new(status, problem))
    }

    /// Refuses what a browser sends for another site's page, even one whose name now points at this machine.
    pub fn check_site(&self, method: &Method, headers: &HeaderMap) -> Answer<()> {
        let value = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let is_listed = |authority: &str| host_of(authority).is_some_and(|host| self.hosts.contains(&host));
        let is_ours = |host: &str| is_listed(host) || host_of(host).is_some_and(|host| is_always_ours(&host));
        let refuse = |problem| Err(Failure::new(StatusCode::FORBIDDEN, problem));
        if !self.takes_any_host && !value("host").is_none_or(is_ours) {
            return refuse("the server does not go by this name; start it with --allow-host NAME, or use its address");
        }
        let is_own_page = match (value("origin"), value("sec-fetch-site")) {
            (_, Some("same-origin")) => true,
            // A proxy may have changed the host.
            (Some(origin), None) => origin.split_once("://").is_some_and(|(_, authority)| {
                value("host").is_some_and(|host| host.eq_ignore_ascii_case(authority)) || is_listed(authority)
            }),
            (Some(_), Some(_)) => false,
            (None, None | Some("none")) => true,
            // A link may be followed from anywhere.
            (None, Some(_)) => method == Method::GET && value("sec-fetch-dest") == Some("document"),
        };
        if is_own_page { Ok(()) } else { refuse("another site's page may not use this server; call it from a program") }
    }
}

/// The key in `Authorization: Bearer KEY`, or in DeepL's form of that header.
pub fn key_in(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    ["Bearer", "DeepL-Auth-Key"].iter().any(|known| known.eq_ignore_ascii_case(scheme)).then(|| key.trim())
}

fn host_of(authority: &str) -> Option<String> {
    let parsed = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?;
    Some(parsed.host().trim_end_matches('.').to_ascii_lowercase())
}

/// Whether a host is `localhost` or an IP address, which nobody's DNS can point elsewhere.
fn is_always_ours(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
