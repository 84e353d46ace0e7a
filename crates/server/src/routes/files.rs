//! LibreTranslate's API for files: an upload is drafted, and kept for a while at an address that nobody can guess.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{FromRequest, Request, State};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, HOST};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use lichen_core::text::on_one_line;
use lichen_core::{Error, Reporter, Result};
use lichen_engine::{Engine, Options};
use lichen_formats::{FileFormat, Input, Lines, Translatable};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::failure::{Answer, Failure};
use crate::params::{BodyLimit, Params, Reader, Upload, missing};
use crate::server::Shared;
use crate::{locked, random_id};

const KEPT_FOR: Duration = Duration::from_secs(30 * 60);
const KEPT_BYTES: usize = 256 << 20;
const LINES_AT_ONCE: usize = 4096;

/// Drafted files by their ids, oldest first.
#[derive(Default)]
struct Downloads(Mutex<VecDeque<(String, Upload)>>);

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/translate_file", post(translate_file).layer(Extension(BodyLimit::FILES)))
        .route("/download_file/{name}", get(download))
        .layer(Extension(Arc::new(Downloads::default())))
}

impl Downloads {
    fn keep(self: &Arc<Self>, file: Upload) -> String {
        let id = random_id();
        let mut all = locked(&self.0);
        all.push_back((id.clone(), file));
        while all.len() > 1 && all.iter().map(|kept| kept.1.bytes.len()).sum::<usize>() > KEPT_BYTES {
            all.pop_front();
        }
        let own = self.clone();
        let expiring = id.clone();
        tokio::spawn(async move {
            tokio::time::sleep(KEPT_FOR).await;
            locked(&own.0).retain(|kept| kept.0 != expiring);
        });
        id
    }
}

async fn translate_file(
    State(server): State<Shared>,
    Extension(downloads): Extension<Arc<Downloads>>,
    request: Request,
) -> Answer<Json<Value>> {
    let site = site(request.headers());
    let Reader(params) = Reader::from_request(request, &server).await?;
    let file = params.uploads("file").next().ok_or_else(|| missing("file"))?;
    let from = params.source_language("source")?;
    let to = params.language("target")?;
    let served = params.engines()?.choose(
        from.as_ref(),
        &to,
        &String::from_utf8_lossy(&file.bytes[..file.bytes.len().min(4096)]),
    )?;
    let job = move || {
        let bytes = draft(&*served.engine()?, file.input())?;
        Ok(Upload::new(file.name.strip_suffix(".gz").unwrap_or(&file.name), bytes.into()))
    };
    let drafted = server.work.slow(job).await?;
    let plain_name = drafted.name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    let id = downloads.keep(drafted);
    Ok(Json(json!({"translatedFileUrl": format!("{site}/download_file/{id}.{plain_name}")})))
}

/// The server as the client reached it.
fn site(headers: &HeaderMap) -> String {
    let scheme =
        if headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "https" } else { "http" };
    headers.get(HOST).and_then(|host| host.to_str().ok()).map_or(String::new(), |host| format!("{scheme}://{host}"))
}

fn draft(engine: &Engine, input: Input) -> Result<Vec<u8>> {
    let path = input.name();
    let options = Options::default();
    let reporter = Reporter::silent();
    let format = FileFormat::named_by(path).ok_or_else(|| {
        let known = "PO, XLIFF, Android's strings, JSON, HTML, Markdown or .txt";
        Error::in_file(path, format_args!("this kind of file is not translated; send {known}"))
    })?;
    if let Some(file) = Translatable::read(input, format)? {
        file.check_languages(engine.languages())?;
        return Ok(lichen_engine::draft_file(engine, file, options, reporter)?.0);
    }
    let mut text = String::new();
    for lines in Lines::of_input(input)?.collect::<Result<Vec<_>>>()?.chunks(LINES_AT_ONCE) {
        text.extend(
            engine.translate(lines, options)?.iter().map(|line| on_one_line(&line.alternatives[0].text) + "\n"),
        );
    }
    Ok(text.into())
}

/// The address is as good as a key, since clients fetch it with none.
async fn download(Extension(downloads): Extension<Arc<Downloads>>, params: Params) -> Answer<impl IntoResponse> {
    let id = params.needed("name")?.split('.').next();
    let found = locked(&downloads.0).iter().find(|kept| Some(&*kept.0) == id).map(|kept| kept.1.clone());
    let file =
        found.ok_or_else(|| Failure::not_found("there is no such file, or it has expired; translate it again"))?;
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&file.name, NON_ALPHANUMERIC));
    // Under its own type, a page would run with the server's origin.
    Ok(([(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)], file.bytes))
}
