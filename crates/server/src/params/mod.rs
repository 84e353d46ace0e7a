//! A request's parameters, whether they came in its path, its query, JSON, a form or an upload.

mod body;

use axum::extract::{FromRequest, FromRequestParts, Multipart, RawPathParams, Request};
use axum::http::{StatusCode, header};
use lichen_core::Language;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::OwnedSemaphorePermit;

pub use self::body::{BodyLimit, discard};
use crate::engines::Offered;
use crate::failure::{Answer, Failure};
use crate::guard::{Access, key_in};
use crate::languages;
use crate::server::Shared;
use crate::upload::Upload;

/// The parameters in which DeepL, LibreTranslate and Apertium put a key.
const KEYS: [&str; 3] = ["auth_key", "api_key", "key"];
/// The most MiB of JSON or of a form, which take many times their size once parsed.
const MOST_PARSED: usize = 10;

/// The parameters of any client's request. A route that needs a key takes a [`Reader`] or a [`Writer`] instead.
pub struct Params {
    pub server: Shared,
    /// The values by name. A name that a form repeats has an array.
    values: Map<String, Value>,
    uploads: Vec<(String, Upload)>,
    key: Option<String>,
    _room: Option<OwnedSemaphorePermit>,
}

/// The parameters of a request whose key may read.
pub struct Reader(pub Params);

/// The parameters of a request whose key may change what the server keeps.
pub struct Writer(pub Params);

impl Params {
    pub fn admit(&self, wanted: Access) -> Answer<()> {
        self.server.guard.admit(self.key.as_deref(), wanted)
    }

    /// If the request's key may only read, a name for that key, which does not give it away.
    pub fn reader_id(&self) -> Option<String> {
        let key = self.key.as_deref().filter(|_| self.admit(Access::Learn).is_err())?;
        let digest = ring::digest::digest(&ring::digest::SHA256, key.as_bytes());
        Some(digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.get(name).filter(|value| !value.is_null())
    }

    /// A string parameter. An empty string counts as missing.
    pub fn text(&self, name: &str) -> Answer<Option<&str>> {
        let text = |value| Value::as_str(value).ok_or_else(|| unfit(name, "one string"));
        Ok(self.value(name).map(text).transpose()?.filter(|text| !text.is_empty()))
    }

    pub fn needed(&self, name: &str) -> Answer<&str> {
        self.text(name)?.ok_or_else(|| missing(name))
    }

    /// A required parameter that is one string or several.
    pub fn texts(&self, name: &str) -> Answer<Vec<String>> {
        let value = self.value(name).ok_or_else(|| missing(name))?;
        let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let text = |value: &Value| value.as_str().map(str::to_owned).ok_or_else(|| unfit(name, "strings"));
        all.iter().map(text).collect()
    }

    /// The items of an optional parameter that is several strings, or one string with commas.
    pub fn list(&self, name: &str) -> Answer<Vec<String>> {
        let texts = self.value(name).map_or(Ok(Vec::new()), |_| self.texts(name))?;
        let items = texts.iter().flat_map(|text| text.split(',')).map(str::trim);
        Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    pub fn number(&self, name: &str, most: usize) -> Answer<Option<usize>> {
        let number = |value: &Value| {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let number = number.filter(|number| number.fract() == 0.0 && (0.0..=most as f64).contains(number));
            number.map(|number| number as usize).ok_or_else(|| unfit(name, &format!("a number from 0 to {most}")))
        };
        self.value(name).map(number).transpose()
    }

    pub fn flag(&self, name: &str) -> Answer<bool> {
        self.value(name).map_or(Ok(false), |value| match (value.as_bool(), value.as_str()) {
            (Some(true), _) | (_, Some("1" | "true" | "True")) => Ok(true),
            (Some(false), _) | (_, Some("0" | "false" | "False")) => Ok(false),
            _ => Err(unfit(name, "true or false")),
        })
    }

    /// A source language, or `None` if the parameter is missing or is `auto`.
    pub fn source_language(&self, name: &str) -> Answer<Option<Language>> {
        Ok(self.text(name)?.filter(|code| !code.eq_ignore_ascii_case("auto")).map(languages::parse).transpose()?)
    }

    pub fn language(&self, name: &str) -> Answer<Language> {
        Ok(languages::parse(self.needed(name)?)?)
    }

    pub fn parsed<T: DeserializeOwned>(&self, name: &str) -> Answer<Option<T>> {
        let wrong = |cause| Failure::bad(format_args!("{name} is not as expected: {cause}; correct it"));
        self.value(name).map(|value| T::deserialize(value).map_err(wrong)).transpose()
    }

    /// The files that were uploaded under this name.
    pub fn uploads(&self, name: &str) -> impl Iterator<Item = Upload> {
        self.uploads.iter().filter(move |upload| upload.0 == name).map(|upload| upload.1.clone())
    }

    /// The engine that the path or a parameter names, or else all.
    pub fn engines(&self) -> Answer<Offered> {
        self.server.engines.offered(self.text("engine")?)
    }

    fn add(&mut self, name: &str, text: String) {
        match self.values.get_mut(name) {
            None => _ = self.values.insert(name.to_owned(), text.into()),
            Some(Value::Array(all)) => all.push(text.into()),
            Some(one) => *one = vec![one.take(), text.into()].into(),
        }
    }

    fn add_form(&mut self, form: &[u8]) -> Answer<()> {
        // The form's parser would replace such bytes in silence.
        percent_encoding::percent_decode(form).decode_utf8().map_err(|_| not_utf8())?;
        form_urlencoded::parse(form).for_each(|(name, text)| self.add(name.trim_end_matches("[]"), text.into_owned()));
        Ok(())
    }

    fn add_json(&mut self, bytes: &[u8]) -> Answer<()> {
        let wrong = |cause| Failure::bad(format_args!("the body is not a JSON object in UTF-8: {cause}; correct it"));
        self.values.extend(serde_json::from_slice::<Map<String, Value>>(bytes).map_err(wrong)?);
        Ok(())
    }

    async fn add_parts(&mut self, mut request: Request) -> Answer<()> {
        let wrong = |cause: String| Failure::bad(format_args!("the upload cannot be read: {cause}; send it again"));
        axum::extract::DefaultBodyLimit::disable().apply(&mut request);
        let mut parts = Multipart::from_request(request, &()).await.map_err(|cause| wrong(cause.body_text()))?;
        while let Some(part) = parts.next_field().await.map_err(|cause| wrong(cause.body_text()))? {
            let name = part.name().unwrap_or_default().to_owned();
            // DeepL lets a parameter give the file's name instead.
            let file = part.file_name().or((name == "file").then_some("")).map(str::to_owned);
            let bytes = part.bytes().await.map_err(|cause| wrong(cause.body_text()))?;
            match file {
                Some(file) => self.uploads.push((name, Upload::new(&file, bytes))),
                None => self.add(&name, String::from_utf8(bytes.into()).map_err(|_| not_utf8())?),
            }
        }
        Ok(())
    }
}

pub fn missing(name: &str) -> Failure {
    Failure::bad(format_args!("the parameter {name} is missing or empty; give it"))
}

pub fn unfit(name: &str, wanted: &str) -> Failure {
    Failure::bad(format_args!("the parameter {name} has a value that it cannot take; give {wanted}"))
}

fn not_utf8() -> Failure {
    Failure::bad("a parameter is not valid UTF-8; encode the text as UTF-8")
}

impl FromRequest<Shared> for Params {
    type Rejection = Failure;

    async fn from_request(request: Request, server: &Shared) -> Answer<Self> {
        let (mut head, body) = request.into_parts();
        let (bytes, room) = body::read(&head, body, server).await?;
        let key = key_in(&head.headers).map(str::to_owned);
        let mut params = Self { server: server.clone(), values: Map::new(), uploads: Vec::new(), key, _room: room };
        let path = RawPathParams::from_request_parts(&mut head, &()).await.map_err(|_| not_utf8())?;
        params.add_form(head.uri.query().unwrap_or_default().as_bytes())?;
        let declared = head.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let kind = declared.unwrap_or_default().split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        match kind.as_str() {
            _ if text.is_empty() => {}
            "multipart/form-data" => params.add_parts(Request::from_parts(head, bytes.clone().into())).await?,
            _ if text.len() > MOST_PARSED << 20 => {
                return Err(Failure::too_large(format_args!(
                    "the body is over {MOST_PARSED} MiB; send less at a time"
                )));
            }
            // curl calls JSON a form, unless it is told otherwise.
            _ if kind.ends_with("json") || text.trim_ascii_start().starts_with(b"{") => params.add_json(text)?,
            "" | "application/x-www-form-urlencoded" => params.add_form(text)?,
            _ => {
                let problem = "the body is of an unknown type; send JSON, a form or multipart/form-data";
                return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, problem));
            }
        }
        params.values.extend(path.iter().map(|(name, text)| (name.to_owned(), text.into())));
        // A key has no space, so one was a plus sign that the client did not escape.
        let given = KEYS.iter().find_map(|name| params.text(name).ok()?).map(|key| key.replace(' ', "+"));
        Ok(Self { key: params.key.or(given), ..params })
    }
}

impl FromRequest<Shared> for Reader {
    type Rejection = Failure;

    async fn from_request(request: Request, server: &Shared) -> Answer<Self> {
        let params = Params::from_request(request, server).await?;
        params.admit(Access::Read).map(|()| Self(params))
    }
}

impl FromRequest<Shared> for Writer {
    type Rejection = Failure;

    async fn from_request(request: Request, server: &Shared) -> Answer<Self> {
        let params = Params::from_request(request, server).await?;
        params.admit(Access::Learn).map(|()| Self(params))
    }
}
