//! A line's translation, in the form that was asked for.

use lichen_engine::{Alternative, Engine, Translation};
use lichen_formats::moses::escaped;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Form {
    Text,
    List,
    MosesList,
    Json { with_list: bool, with_lattices: bool, with_inputs: bool },
}

impl Form {
    /// The output for one line of the input. `number` is the line's, from 0.
    pub fn show(self, engine: &Engine, number: usize, source: &str, translation: &Translation) -> String {
        let all = &translation.alternatives;
        let best = &translation.alternatives[0];
        let text = |one: &Alternative| lichen_core::text::on_one_line(&one.text);
        match self {
            Self::Text => text(best) + "\n",
            Self::List => all.iter().map(|one| format!("{number} ||| {} ||| {:.4}\n", text(one), one.score)).collect(),
            Self::MosesList => {
                let line = |one: &Alternative| {
                    let values =
                        |values: &[f32]| values.iter().map(|value| format!(" {}", value + 0.0)).collect::<String>();
                    let features = engine.named_features(&one.features).into_iter();
                    let features: String = features.map(|(name, own)| format!(" {name}={}", values(own))).collect();
                    format!("{number} ||| {}  |||{features} ||| {}\n", escaped(&text(one)), one.score)
                };
                all.iter().map(line).collect()
            }
            Self::Json { with_list, with_lattices, with_inputs } => {
                let object = |one: &Alternative| {
                    let mut object = json!({"translation": one.text, "score": one.score});
                    let features = engine.named_features(&one.features).into_iter();
                    if !one.features.is_empty() {
                        object["features"] = features.map(|(name, values)| (name, json!(values))).collect::<Value>();
                    }
                    if !one.derivations.is_empty() {
                        object["derivations"] = json!(one.derivations);
                    }
                    object
                };
                let mut whole = object(best);
                whole["source"] = json!(source);
                whole["origin"] = json!(translation.origin);
                if !translation.notes.is_empty() {
                    whole["notes"] = json!(translation.notes);
                }
                let estimate = engine.explain(source, translation);
                if with_inputs {
                    whole["confidence_inputs"] = json!(estimate.inputs);
                }
                if let Value::Object(fields) = json!(estimate) {
                    fields.into_iter().for_each(|(name, value)| whole[name] = value);
                }
                whole["alternatives"] = all[1..].iter().map(|one| one.text.clone()).collect();
                if with_list {
                    whole["n_best"] = all.iter().map(object).collect();
                }
                if with_lattices {
                    whole["lattices"] = json!(translation.lattices);
                }
                format!("{whole}\n")
            }
        }
    }
}
