//! Where requests go, and which key may go with them.

use std::net::IpAddr;

use lichen_core::{Error, Result};
use lichen_http::origin;
use ureq::http::{HeaderValue, Uri};

const OPENAI: &str = "https://api.openai.com";

/// A server's address with its key. It does not derive `Debug`, so that the key cannot reach a log.
pub struct Endpoint {
    /// The address that the user gave, without a closing slash.
    pub url: String,
    pub key: Option<String>,
    /// Whether the server is on this machine, so that no proxy is to see its requests.
    pub is_local: bool,
}

impl Endpoint {
    /// Checks an address, and finds its key among the variables of the environment.
    pub fn new(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        // The address is not quoted, as it may hold a password.
        let unfit = |problem: &str| Error::new(format_args!("the language model's URL {problem}"));
        let url = url.trim().trim_end_matches('/');
        let (Some(own), Ok(uri)) = (origin(url), url.parse::<Uri>()) else {
            return Err(unfit("is not an HTTP address; give one such as http://localhost:11434/v1"));
        };
        if uri.authority().is_some_and(|authority| authority.as_str().contains('@')) || url.contains(['?', '#']) {
            return Err(unfit("has a password or a query; leave that out, and put the key in LICHEN_LLM_KEY"));
        }
        if url.ends_with("/completions") {
            return Err(unfit("names a route; end it before /chat/completions"));
        }
        let variable = |name| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        // Other programs keep this key in the environment, for the one host that they send it to.
        let openai = origin(variable("OPENAI_BASE_URL").as_deref().unwrap_or(OPENAI));
        let key = variable("LICHEN_LLM_KEY").or_else(|| variable("OPENAI_API_KEY").filter(|_| openai == Some(own)));
        if key.as_ref().is_some_and(|key| HeaderValue::from_str(key).is_err()) {
            return Err(Error::new("the language model's key has a control character; set LICHEN_LLM_KEY again"));
        }
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified());
        Ok(Self { url: url.to_owned(), key, is_local })
    }

    /// Whether the key crosses a network unencrypted.
    pub fn exposes_key(&self) -> bool {
        self.key.is_some() && !self.is_local && !self.url.to_ascii_lowercase().starts_with("https:")
    }

    /// A server's own words without the key, which some quote.
    pub fn redacted(&self, text: &str) -> String {
        self.key.as_ref().map_or(text.to_owned(), |key| text.replace(key, "[the key]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(url: &str, variables: &[(&str, &str)]) -> Result<Endpoint> {
        Endpoint::new(url, |name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }

    #[test]
    fn a_providers_key_goes_to_that_provider_alone() {
        let key = |url, variables: &[_]| endpoint(url, variables).unwrap().key;
        let openai = ("OPENAI_API_KEY", "theirs");
        let elsewhere = ("OPENAI_BASE_URL", "https://gateway.example/v1");
        assert_eq!(key("https://API.openai.com/v1/", &[openai]).unwrap(), "theirs");
        assert_eq!(key("https://gateway.example/v1", &[openai, elsewhere]).unwrap(), "theirs");
        assert_eq!(key("https://api.openai.com/v1", &[openai, elsewhere]), None);
        for other in ["http://api.openai.com/v1", "https://api.openai.com.example/v1", "http://localhost:8080/v1"] {
            assert_eq!(key(other, &[openai]), None, "{other}");
        }
        assert_eq!(key("http://localhost/v1", &[openai, ("LICHEN_LLM_KEY", "ours\n")]).unwrap(), "ours");
    }

    #[test]
    fn an_unfit_address_is_refused_and_not_quoted() {
        for url in
            ["secret.example/v1", "ftp://secret.example", "https://me:secret@a.example", "http://a.example?secret"]
        {
            assert!(!endpoint(url, &[]).err().expect(url).to_string().contains("secret"));
        }
    }
}
