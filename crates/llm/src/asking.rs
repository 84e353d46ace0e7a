//! Gets a valid answer for each text: asks, validates, and asks once more with the faults named.

use lichen_core::{Result, Task};
use lichen_decoding::{Origin, Translation};
use lichen_memory::Request;
use lichen_quality::Validator;
use rayon::prelude::*;

use crate::answer::{Asked, translation};
use crate::chooser::Comparison;
use crate::evidence::Evidence;
use crate::faults::Checker;
use crate::model::Llm;
use crate::prompt::{Prompt, Rejected, instructions};
use crate::protocol::Reply;

/// A text for the model.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub request: Request<'a>,
    /// The engine's own translation, unless the engine has no model to make one.
    pub own: Option<&'a Translation>,
}

/// What has come of a question.
pub enum Outcome {
    /// A valid answer, and how it compares with the draft if there is one.
    Valid(String, Option<Comparison>),
    /// An answer with its faults.
    Invalid(String, Vec<String>),
    /// The request failed, or the text could not be sent.
    Unanswered,
}

/// The outcome of each question.
pub fn ask(llm: &Llm, validator: Validator, questions: &[Question], task: &Task) -> Result<Vec<Outcome>> {
    let instructions = instructions(validator.memory);
    let prompt = |one: &Question| Prompt::new(validator, one.request, one.own.map(Translation::text));
    let prompts: Vec<_> = questions.par_iter().map(prompt).collect();
    let mut outcomes = Vec::from_iter(questions.iter().map(|_| Outcome::Unanswered));
    for is_first in [true, false] {
        let chat = |(at, outcome): (usize, &Outcome)| {
            let rejected = match outcome {
                Outcome::Invalid(answer, faults) => Some(Rejected { answer, faults }),
                _ if is_first => None,
                _ => return None,
            };
            Some((at, prompts[at].as_ref()?.chat(&instructions, rejected)))
        };
        let (places, chats): (Vec<_>, Vec<_>) = outcomes.iter().enumerate().filter_map(chat).unzip();
        let replies = places.into_par_iter().zip(llm.replies(&chats, task)?);
        let judged: Vec<_> =
            replies.filter_map(|(at, reply)| Some((at, judge(validator, questions[at], reply?)))).collect();
        judged.into_iter().for_each(|(at, outcome)| outcomes[at] = outcome);
    }
    Ok(outcomes)
}

fn judge(validator: Validator, Question { request, own }: Question, reply: Reply) -> Outcome {
    let source = request.text;
    let draft = own.map(Translation::text);
    let Some(answer) = translation(&reply, Asked { source, draft }, validator.memory) else {
        tracing::debug!(target: "lichen_text", source, reply.text, "the language model's answer was cut off");
        return Outcome::Invalid(reply.text, vec!["it runs on; give nothing but the translation".to_owned()]);
    };
    let evidence = Evidence::new(validator.memory, source);
    let is_from_network = own.is_some_and(|own| matches!(own.origin, Origin::Guided | Origin::Neural));
    let faults = Checker { validator, request, evidence: &evidence, draft, is_from_network }.faults(&answer);
    let comparison = draft.filter(|_| faults.is_empty()).map(|draft| Comparison::new(&evidence, &answer, draft));
    tracing::debug!(
        target: "lichen_text",
        "the language model answered {}",
        serde_json::json!({
            "source": source, "context": request.context, "draft": draft, "answer": answer, "faults": faults,
            "features": comparison.as_ref().map(Comparison::named),
        })
    );
    if faults.is_empty() { Outcome::Valid(answer, comparison) } else { Outcome::Invalid(answer, faults) }
}
