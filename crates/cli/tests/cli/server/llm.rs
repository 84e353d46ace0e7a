//! A server whose operator has named a language model.

use serde_json::json;

use super::{Running, with_engines};
use crate::llm::mock::{Mock, complaint, completion};

#[test]
fn only_the_operator_names_the_model_and_its_refusal_fails_no_client() {
    let desk = with_engines();
    let expired = complaint("401 Unauthorized", "expired");
    let mock =
        Mock::new(move |request| if request.number == 0 { completion("Das Bild drehen") } else { expired.clone() });
    let clients_own = Mock::translating(|_| String::new());
    let server = Running::start(&desk, &format!("vault {}", mock.options()));
    let translate = |text| {
        let request = json!({"q": text, "source": "en", "target": "de", "llm": clients_own.url, "llm_model": "mine"});
        server.post("/translate", request).json()["translatedText"].take()
    };
    assert_eq!(translate("Rotate the picture"), "Das Bild drehen");
    assert_eq!(translate("Delete the vault"), desk.translate("--engine vault", "Delete the vault\n").trim());
    assert!(mock.received().len() == 2 && clients_own.received().is_empty());
}
