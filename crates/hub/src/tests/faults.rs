//! Whatever goes wrong with the hub, `auto` gives the right base or an error, and never another base.

use std::net::TcpListener;

use super::*;

const FAULTS: [Fault; 6] =
    [Fault::Status(429), Fault::Status(500), Fault::Status(503), Fault::Status(408), Fault::HangUp, Fault::CutBody];

/// The hub has OPUS-MT, and the cache has t5-small, which must not be taken in its place.
fn tempting_world() -> World {
    let world = World::new();
    world.publish_opus(OPUS);
    named(&world.hub(), T5).unwrap();
    world.server.take_requests();
    world
}

fn requests_of_a_download() -> usize {
    let world = tempting_world();
    world.auto("de").unwrap();
    world.server.take_requests().len()
}

#[test]
fn a_passing_fault_at_any_request_is_outlasted() {
    for request in 0..requests_of_a_download() {
        for fault in FAULTS {
            let world = tempting_world();
            world.fail_during(fault, request..request + 3);
            let base = world.auto("de").unwrap();
            assert_eq!(base.name, OPUS, "{fault:?} at {request}");
            assert_eq!(fs::read_to_string(base.folder.join("pytorch_model.bin")).unwrap(), WEIGHTS);
        }
    }
}

#[test]
fn a_lasting_fault_from_any_request_on_is_an_error_and_is_not_remembered() {
    let refusals = [Fault::Status(401), Fault::Status(400), Fault::Answer(403, "X-Error-Code: EgressLimitReached")];
    for request in 0..requests_of_a_download() {
        for fault in FAULTS.into_iter().chain(refusals) {
            let world = tempting_world();
            let hub = world.hub_with(&[("HF_TOKEN", "made-up")]);
            world.fail_during(fault, request..usize::MAX);
            let error = choose(&hub, "de").unwrap_err().to_string();
            assert!(error.starts_with(&format!("cannot download {OPUS}")), "{fault:?} at {request}: {error}");
            world.fail(None);
            assert_eq!(choose(&hub, "de").unwrap().required().unwrap().name, OPUS);
        }
    }
}

#[test]
fn the_waits_grow_and_heed_the_hub_within_a_limit() {
    for (fault, waits, words) in [
        (Fault::Status(500), &[1, 2, 4, 8, 8][..], "answered HTTP 500"),
        (Fault::Answer(429, "Retry-After: 3"), &[3, 3, 4, 8, 8], "answered HTTP 429"),
        (Fault::Answer(429, "RateLimit: \"resolvers\";r=0;t=150"), &[151, 151], "a wait of 151 s"),
        (Fault::Answer(503, "Retry-After: 86400"), &[], "a wait of 86400 s"),
    ] {
        let world = World::new();
        world.fail(Some(fault));
        assert!(world.error(T5).contains(words), "{fault:?}");
        assert_eq!(WAITS.take(), waits, "{fault:?}");
    }
}

#[test]
fn only_a_definite_absence_brings_the_fallback() {
    for (fault, token, is_absent) in [
        (Fault::Status(404), "made-up", true),
        (Fault::Status(403), "made-up", true),
        (Fault::Status(403), "", true),
        (Fault::Status(401), "", true),
        (Fault::Status(401), "made-up", false),
        (Fault::Answer(403, "X-Error-Code: GatedRepo"), "made-up", false),
        (Fault::Answer(403, "X-Error-Message: the token lacks a permission"), "made-up", false),
    ] {
        let world = tempting_world();
        let hub = world.hub_with(&[("HF_TOKEN", token)]);
        world.fail(Some(fault));
        let name = choose(&hub, "de").ok().map(|found| found.required().unwrap().name);
        assert_eq!(name.as_deref(), is_absent.then_some(T5), "{fault:?} {token}");
        assert_eq!(Absence::of(&hub, OPUS, T5).path.exists(), is_absent);
        assert_eq!(matches!(choose(&hub, "ja"), Ok(Found::NoModel(_))), is_absent);
    }
}

#[test]
fn a_refused_file_of_a_model_that_exists_is_no_absence() {
    for request in 1..requests_of_a_download() {
        let world = tempting_world();
        world.fail_during(Fault::Status(403), request..usize::MAX);
        assert!(choose(&world.hub(), "de").unwrap_err().to_string().contains("HTTP 403"), "{request}");
    }
}

#[test]
fn a_refusal_that_the_first_release_recorded_is_not_believed() {
    let world = tempting_world();
    let marker = world.hub().cache(T5).root.join(".lichen-refused--Helsinki-NLP--opus-mt-en-de");
    fs::write(marker, &world.server.endpoint).unwrap();
    assert_eq!(world.auto("de").unwrap().name, OPUS);
}

#[test]
fn an_absence_without_a_token_is_asked_about_again_with_one() {
    let world = World::new();
    assert_eq!(world.auto("de").unwrap().name, T5);
    world.publish_opus(OPUS);
    assert_eq!(choose(&world.hub_with(&[("HF_TOKEN", "made-up")]), "de").unwrap().required().unwrap().name, OPUS);
}

#[test]
fn with_no_connection_only_a_cached_base_serves() {
    let world = World::new();
    // The port of a connection's client end is held while the connection lasts, and nothing listens on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let hub = world.hub_with(&[("HF_ENDPOINT", &format!("http://{}", client.local_addr().unwrap()))]);
    assert!(choose(&hub, "de").unwrap_err().to_string().contains("cannot be reached"));
    named(&world.hub(), T5).unwrap();
    let base = choose(&hub, "de").unwrap().required().unwrap();
    assert!(base.name == T5 && base.reason.contains("from the cache") && base.reason.contains("cannot be reached"));
    assert!(choose(&hub, "ja").is_err() && !Absence::of(&hub, OPUS, T5).path.exists());
}

#[test]
fn a_redirect_to_another_server_is_followed_without_the_token() {
    let world = World::new();
    world.publish_opus(OPUS);
    let front = MockHub::start();
    front.state().moved_to = Some(world.server.endpoint.clone());
    let hub = world.hub_with(&[("HF_ENDPOINT", &front.endpoint), ("HF_TOKEN", "made-up")]);
    assert_eq!(choose(&hub, "de").unwrap().required().unwrap().name, OPUS);
    assert!(front.take_requests().iter().all(|request| request.contains("made-up")));
    let behind = world.server.take_requests().concat();
    assert!(behind.contains("get /storage") && !behind.contains("made-up"), "{behind}");
}

#[test]
fn a_loop_of_redirects_is_an_error() {
    let world = tempting_world();
    world.server.state().moved_to = Some(world.server.endpoint.clone());
    assert!(choose(&world.hub(), "de").unwrap_err().to_string().contains("does not answer like"));
}

#[test]
fn the_token_can_be_withheld() {
    let world = World::new();
    named(&world.hub_with(&[("HF_TOKEN", "made-up"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]), T5).unwrap();
    assert!(!world.server.take_requests().concat().contains("authorization"));
}

#[test]
fn a_transfer_that_is_cut_again_and_again_carries_on_where_it_stopped() {
    let world = World::new();
    world.fail(Some(Fault::CutWeights(4)));
    let base = named(&world.hub(), T5).unwrap();
    assert_eq!(fs::read_to_string(base.folder.join("model.safetensors")).unwrap(), WEIGHTS);
    assert!(world.server.take_requests().concat().contains("range: bytes=36-"));
}
