//! The whole pipeline, on tiny networks with random weights.

use std::path::Path;

use lichen_core::text::{Format, same_directives};
use lichen_core::{LanguagePair, Reporter};
use lichen_decoding::{Method, Options};
use lichen_hub::BaseRequest;
use lichen_memory::Request;
use lichen_neural::Precision;

use crate::build::BuildConfig;
use crate::engine::Engine;

fn engine(base: Option<&str>) -> Engine {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = BuildConfig::new(LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() });
    config.base = base.map(|base| BaseRequest::Named(format!("{}/../neural/tests/fixtures/{base}", root.display())));
    config.memories = vec![root.join("../../example/old.po")];
    crate::build(&config, None, Precision::Int8, Reporter::silent()).unwrap()
}

fn texts(fragments: &str, count: usize) -> Vec<String> {
    let fragments: Vec<_> = fragments.split('|').collect();
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|_| (0..random.usize(1..12)).map(|_| *random.choice(&fragments).unwrap()).collect()).collect()
}

#[test]
fn drafts_keep_directives_edges_and_unwritable_characters() {
    let format = Format::from_po_flags(&["c-format".to_owned()]);
    let texts = texts("the vault |is full|file|%s|%d|%5.2f|%%|<b>|</b>| --all | |\n|\t|. |^|~|水|\"|￭", 120);
    let requests: Vec<_> = texts.iter().map(|text| Request { format, ..Request::new(text) }).collect();
    for (base, method) in [(Some("t5"), Method::Neural), (Some("t5"), Method::Guided), (None, Method::Phrase)] {
        let options = Options { method, beam: Some(2), ..Options::default() };
        for (text, found) in
            texts.iter().zip(engine(base).answer(&requests, options, &Reporter::silent().task("", 0)).unwrap())
        {
            let draft = found.text();
            let edges = |text: &str| [text.len() - text.trim_start().len(), text.len() - text.trim_end().len()];
            assert!(same_directives(text, draft, format, false) && edges(text) == edges(draft), "{text:?} {draft:?}");
            for kept in ["<b>", "</b>", "--all", "^", "~", "水", "%"] {
                assert_eq!(draft.matches(kept).count(), text.matches(kept).count(), "{text:?} {draft:?}");
            }
        }
    }
}
