//! OpenAI's chat completions, as Ollama, llama.cpp, vLLM and the paid servers speak them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The tokens that a model may spend on reasoning, which servers count towards the answer's limit.
const REASONING_TOKENS: usize = 8192;

/// One turn of a conversation.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Turn {
    /// `system`, `user` or `assistant`.
    pub role: &'static str,
    pub content: String,
}

/// A conversation for the model to go on with. Its first turn is the system's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Chat {
    pub turns: Vec<Turn>,
    /// The most characters that a sound answer may have.
    pub longest: usize,
}

/// What the model has answered, without its reasoning.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Whether the limit of tokens or the server's filter ended the answer, and not the model.
    pub is_cut: bool,
}

/// How a server or its model departs from the usual request. Each is learned from an answer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Dialect {
    refuses_temperature: bool,
    refuses_max_tokens: bool,
    /// Whether the instructions must be a part of the user's first turn.
    refuses_system: bool,
    pub reasons: bool,
}

impl Dialect {
    /// The body of a request that allows `tokens` for the answer itself.
    pub fn request(self, model: &str, chat: &Chat, tokens: usize) -> String {
        let mut turns = chat.turns.clone();
        if self.refuses_system {
            let system = turns.remove(0);
            turns[0].content = format!("{}\n\n{}", system.content, turns[0].content);
        }
        let mut body = json!({"model": model, "messages": turns, "stream": false});
        // Ollama and older servers ignore the newer name, and so would not bound the answer.
        let limit = if self.refuses_max_tokens { "max_completion_tokens" } else { "max_tokens" };
        body[limit] = json!(tokens + if self.reasons { REASONING_TOKENS } else { 0 });
        if !self.refuses_temperature {
            body["temperature"] = json!(0);
        }
        body.to_string()
    }

    /// The dialect that avoids what a server has complained of.
    pub fn avoiding(self, complaint: &str) -> Self {
        let complaint = complaint.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        let is_unsupported = has(&["support", "not enabled", "not allowed"]);
        self.with(Self {
            refuses_temperature: has(&["temperature"]),
            refuses_max_tokens: has(&["max_tokens"]) && is_unsupported,
            refuses_system: has(&["system", "developer instruction"]) && is_unsupported || has(&["must alternate"]),
            // OpenAI answers so if the limit is spent before the reasoning ends.
            reasons: has(&["output limit was reached"]),
        })
    }

    /// All that either dialect has learned.
    pub fn with(self, other: Self) -> Self {
        Self {
            refuses_temperature: self.refuses_temperature || other.refuses_temperature,
            refuses_max_tokens: self.refuses_max_tokens || other.refuses_max_tokens,
            refuses_system: self.refuses_system || other.refuses_system,
            reasons: self.reasons || other.reasons,
        }
    }

    /// The dialect of a model that reasons before it answers.
    pub fn of_reasoning() -> Self {
        Self { reasons: true, ..Self::default() }
    }
}

/// The reply in a successful response, and whether reasoning came before it. `None` if it is no chat completion.
pub fn reply(response: &Value) -> Option<(Reply, bool)> {
    let choice = &response["choices"][0];
    let message = choice.get("message").filter(|message| message.is_object())?;
    let content = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let is_cut = ["length", "content_filter"].iter().any(|reason| choice["finish_reason"] == *reason);
    // A template may open the block itself, so that only its end is in the answer.
    let text = match content.split_once("</think>").or_else(|| content.split_once("</thinking>")) {
        Some((_, after)) => after,
        None if content.trim_start().starts_with("<think") => "",
        None => &content,
    };
    let has_reasoned = text.len() < content.len()
        || ["reasoning_content", "reasoning"]
            .iter()
            .any(|name| message[name].as_str().is_some_and(|one| !one.is_empty()))
        || response["usage"]["completion_tokens_details"]["reasoning_tokens"].as_u64() > Some(0)
        || choice["finish_reason"] == "length" && text.trim().is_empty();
    Some((Reply { text: text.to_owned(), is_cut }, has_reasoned))
}

/// What a response's body says is wrong, with its code. Servers put that in several places.
pub fn complaint(response: &Value) -> String {
    let response = response.get(0).unwrap_or(response);
    let error = &response["error"];
    let message =
        [&error["message"], error, &response["message"], &response["detail"]].into_iter().find_map(Value::as_str);
    let code = error["code"].as_str().map(|code| format!(" [{code}]"));
    message.unwrap_or_default().to_owned() + &code.unwrap_or_default()
}

#[test]
fn reasoning_is_taken_out_wherever_a_server_puts_it() {
    for (message, finish, text, has_reasoned) in [
        (json!({"content": "Datei"}), "stop", "Datei", false),
        (json!({"content": "<think>A noun.</think>\nDatei"}), "stop", "\nDatei", true),
        (json!({"content": "A noun.</think>Datei"}), "stop", "Datei", true),
        (json!({"content": "<think>A noun, or"}), "length", "", true),
        (json!({"content": null, "reasoning_content": "A noun, or"}), "length", "", true),
        (json!({"content": [{"type": "thinking"}, {"type": "text", "text": "Datei"}]}), "stop", "Datei", false),
    ] {
        let found = reply(&json!({"choices": [{"message": message, "finish_reason": finish}]})).unwrap();
        assert_eq!((&*found.0.text, found.0.is_cut, found.1), (text, finish == "length", has_reasoned), "{message}");
    }
    assert!(reply(&json!({"choices": []})).is_none());
}
