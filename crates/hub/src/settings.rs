//! The `HF_*` variables, with the meanings that Python's `huggingface_hub` gives them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use ureq::Proxy;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_TIMEOUT_SECONDS: u32 = 30;

/// How to reach the hub and its cache. It does not derive `Debug`, since it holds the token.
pub(super) struct Settings {
    pub cache: PathBuf,
    pub endpoint: String,
    pub offline: bool,
    /// Whether a download reports its progress. Its notices are reported either way.
    pub show_progress: bool,
    /// The longest silence on a connection.
    pub timeout: Duration,
    pub proxy: Option<Proxy>,
    /// Waits between tries. Tests put a function here that only records the time.
    pub sleep: fn(Duration),
    sends_token: bool,
    token: Option<String>,
    token_file: PathBuf,
}

impl Settings {
    pub fn from_environment() -> Self {
        let settings = Self::read(env::home_dir().unwrap_or_default(), |name| env::var_os(name));
        Self { proxy: Proxy::try_from_env(), ..settings }
    }

    pub fn read(user_home: PathBuf, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let text = |name| variable(name)?.into_string().ok();
        let is_on =
            |name| text(name).is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "on" | "yes" | "true"));
        let path = |name| {
            let path = PathBuf::from(variable(name)?);
            Some(path.strip_prefix("~").map(|rest| user_home.join(rest)).unwrap_or(path))
        };
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user_home.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let seconds = text("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse().ok()).filter(|&value| value > 0);
        Self {
            cache: path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).unwrap_or_else(|| home.join("hub")),
            endpoint: text("HF_ENDPOINT").as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/').to_owned(),
            offline: is_on("HF_HUB_OFFLINE") || is_on("TRANSFORMERS_OFFLINE"),
            show_progress: !is_on("HF_HUB_DISABLE_PROGRESS_BARS"),
            timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
            proxy: None,
            sleep: std::thread::sleep,
            sends_token: !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"),
            token: text("HF_TOKEN").or_else(|| text("HUGGING_FACE_HUB_TOKEN")),
            token_file: path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token")),
        }
    }

    /// `HF_TOKEN`, else the one that `hf auth login` saved. `HF_HUB_DISABLE_IMPLICIT_TOKEN` withholds both.
    pub fn token(&self) -> Option<String> {
        if !self.sends_token {
            return None;
        }
        let token = self.token.clone().or_else(|| fs::read_to_string(&self.token_file).ok())?;
        Some(token.trim().to_owned()).filter(|token| !token.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Settings {
        Settings::read("/me".into(), |name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }

    #[test]
    fn the_most_specific_variable_places_the_cache() {
        let variables = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "~/b"), ("XDG_CACHE_HOME", "/c")];
        let places = ["/a", "/me/b/hub", "/c/huggingface/hub", "/me/.cache/huggingface/hub"];
        for (skipped, place) in places.into_iter().enumerate() {
            assert_eq!(read(&variables[skipped..]).cache, PathBuf::from(place));
        }
    }

    #[test]
    fn an_empty_or_false_variable_is_unset() {
        let settings = read(&[("HF_HUB_OFFLINE", "0"), ("HF_ENDPOINT", ""), ("HF_TOKEN", "")]);
        assert_eq!((settings.offline, settings.token(), &*settings.endpoint), (false, None, DEFAULT_ENDPOINT));
        assert!(read(&[("HF_HUB_OFFLINE", "True")]).offline);
    }
}
