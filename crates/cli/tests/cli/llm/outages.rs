//! Servers that fail, refuse or speak a dialect, and what becomes of the key.

use std::time::{Duration, Instant};

use serde_json::json;

use super::mock::{Mock, complaint, completion, response};
use super::{VAULT, run, translate};
use crate::Desk;

const SOURCE: &str = "Rotate the picture\n";
const ANSWER: &str = "Das Bild drehen";

fn many_lines() -> String {
    (0..60).map(|number| format!("Rotate picture {number}\n")).collect()
}

#[test]
fn a_rate_limit_a_cut_response_and_a_time_out_are_retried() {
    let desk = Desk::new();
    let faults: [fn() -> String; 3] = [
        || complaint("429 Too Many Requests\r\nRetry-After: 2", "slow down"),
        || completion(ANSWER).split_at(90).0.to_owned(),
        || {
            std::thread::sleep(Duration::from_secs(4));
            completion("Zu spät gekommen")
        },
    ];
    for (fault, least_wait) in faults.into_iter().zip([2, 1, 3]) {
        let mock = Mock::new(move |request| if request.number == 0 { fault() } else { completion(ANSWER) });
        let began = Instant::now();
        assert_eq!(desk.translate(&format!("{VAULT} {} --llm-timeout 2", mock.options()), SOURCE).trim(), ANSWER);
        assert!(began.elapsed().as_secs() >= least_wait && mock.received().len() == 2);
    }
}

#[test]
fn a_server_that_is_down_is_soon_left_alone_and_the_drafts_are_lichens() {
    let desk = Desk::new();
    let own = desk.translate(VAULT, &many_lines());
    let failing = Mock::new(|_| complaint("503 Service Unavailable", "loading"));
    let silent = Mock::new(|_| {
        std::thread::sleep(Duration::from_secs(3));
        String::new()
    });
    for (mock, cause) in [(failing, "answered HTTP 503"), (silent, "did not answer in time")] {
        let options = format!("{VAULT} {} --llm-timeout 1 --llm-parallel 8", mock.options());
        let written = translate(&desk, &options, &many_lines());
        assert!(written.is_success && written.output == own);
        assert!(
            written.messages.contains(cause) && written.messages.contains("60 of 60 requests failed"),
            "{}",
            written.messages
        );
        assert!(mock.received().len() < 60);
    }
}

#[test]
fn a_wrong_key_a_wrong_model_and_a_redirect_stop_the_run_and_the_key_goes_nowhere_else() {
    let desk = Desk::new();
    desk.write("input", many_lines());
    let elsewhere = Mock::translating(|_| ANSWER.into());
    let redirect = format!("307 Temporary Redirect\r\nLocation: {}/chat/completions", elsewhere.url);
    for (status, message, remedy) in [
        ("401 Unauthorized", "wrong key s3cr***", "LICHEN_LLM_KEY"),
        ("404 Not Found", "model \"mock\" not found for s3cret", "--llm-model"),
        (&redirect, "", "a redirect is not followed"),
    ] {
        let reply = complaint(status, message);
        let mock = Mock::new(move |_| reply.clone());
        let written =
            run(&desk, &format!("translate -vvv {VAULT} {} input", mock.options()), &[("LICHEN_LLM_KEY", "s3cret")]);
        assert!(!written.is_success && written.output.is_empty());
        assert!(written.messages.contains(remedy) && !written.messages.contains("s3cr"), "{}", written.messages);
        assert!(mock.received().len() <= 4 && mock.received()[0].head.contains("Bearer s3cret"));
    }
    assert!(elsewhere.received().is_empty());

    run(&desk, &format!("translate {VAULT} {} input", elsewhere.options()), &[("OPENAI_API_KEY", "s3cret")]);
    assert!(!elsewhere.received()[0].head.contains("s3cret"));
}

#[test]
fn a_reasoning_model_that_refuses_the_usual_parameters_is_asked_its_way() {
    let desk = Desk::new();
    let mock = Mock::new(|request| match &request.body {
        body if body.get("max_tokens").is_some() => complaint("400 Bad Request", "'max_tokens' is not supported here"),
        body if body.get("temperature").is_some() => complaint("400 Bad Request", "'temperature' cannot be 0"),
        body if body["messages"][0]["role"] == "system" => complaint("400 Bad Request", "System role not supported"),
        body if body["max_completion_tokens"].as_u64() < Some(1000) => {
            response("200 OK", json!({"choices": [{"message": {"content": "<think>Hm"}, "finish_reason": "length"}]}))
        }
        _ => completion(&format!("<think>Hm, a verb.</think>\n\n{ANSWER}")),
    });
    assert_eq!(desk.translate(&format!("{VAULT} {}", mock.options()), SOURCE).trim(), ANSWER);
}

#[test]
fn an_answer_that_is_cut_off_or_has_no_end_is_not_used() {
    let desk = Desk::new();
    let own = desk.translate(VAULT, SOURCE);
    let cut =
        response("200 OK", json!({"choices": [{"message": {"content": "Das Bild dre"}, "finish_reason": "length"}]}));
    for reply in [cut, completion(&format!("{ANSWER}{}", " ".repeat(2 << 20)))] {
        let mock = Mock::new(move |_| reply.clone());
        assert_eq!(translate(&desk, &format!("{VAULT} {}", mock.options()), SOURCE).output, own);
    }
}
