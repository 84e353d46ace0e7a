//! The page's files, from inside the binary.

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::routing::{MethodRouter, get};

use crate::server::Shared;

/// The page's Content Security Policy. It allows no policy for trusted types, so a browser refuses any string that a
/// script offers as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../web/page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files!(
    "affected.js",
    "api.js",
    "base.css",
    "building.js",
    "commands.js",
    "dialogs.css",
    "dom.js",
    "drafting.js",
    "editor.js",
    "engine.js",
    "handover.js",
    "home.css",
    "home.js",
    "icon.svg",
    "inspector.js",
    "job.js",
    "languages.js",
    "list.js",
    "main.js",
    "marks.js",
    "order.js",
    "outbox.js",
    "pairs.js",
    "project.js",
    "replacing.js",
    "review.css",
    "review.js",
    "row.js",
    "segment.js",
    "surroundings.js",
    "toolbar.js",
    "typing.js",
    "words.css"
);

pub fn routes() -> Router<Shared> {
    let home = Router::new().route("/", file("index.html", include_str!("../../../web/page/index.html")));
    FILES.iter().fold(home, |routes, (name, text)| routes.route(&format!("/workbench/{name}"), file(name, text)))
}

fn file(name: &str, text: &'static str) -> MethodRouter<Shared> {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    get(async move || {
        ([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "no-referrer")], text)
    })
}
