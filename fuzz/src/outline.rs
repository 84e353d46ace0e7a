//! A model file without its weights' values, so that mutations fall on the parts that decide what a reader does.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const DESCRIPTION: &str = "description.json";
/// The most weights that an outline may ask for. It is above what any seed has.
const MOST_WEIGHTS: usize = 200_000;

#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub kind: String,
    pub description: Value,
    /// The rows and columns of each tensor of weights.
    pub shapes: BTreeMap<String, [usize; 2]>,
}

impl Outline {
    /// The outline of a sound model file.
    pub fn of(kind: &str, file: &[u8]) -> Self {
        let tensors = SafeTensors::deserialize(file).unwrap();
        let weights = tensors.iter().filter(|(_, view)| view.dtype() == Dtype::F32);
        Self {
            kind: kind.to_owned(),
            description: serde_json::from_slice(tensors.tensor(DESCRIPTION).unwrap().data()).unwrap(),
            shapes: weights.map(|(name, view)| (name.to_owned(), view.shape().try_into().unwrap())).collect(),
        }
    }

    /// A model file with a correct checksum, whose weights are all the same. `None` if it would be too large.
    pub fn to_file(&self) -> Option<Vec<u8>> {
        let description = self.description.to_string();
        let mut room = MOST_WEIGHTS;
        let mut data = BTreeMap::new();
        for (name, &[rows, columns]) in &self.shapes {
            let count = rows.checked_mul(columns)?;
            room = room.checked_sub(count)?;
            data.insert(&name[..], (Dtype::F32, vec![rows, columns], 0.01_f32.to_le_bytes().repeat(count)));
        }
        data.insert(DESCRIPTION, (Dtype::U8, vec![description.len()], description.into_bytes()));
        let mut hasher = crc32fast::Hasher::new();
        let mut views = Vec::new();
        for (name, (number, shape, bytes)) in &data {
            hasher.update(bytes);
            views.push((name, TensorView::new(*number, shape.clone(), bytes).ok()?));
        }
        let header = json!({ "format": 1, "kind": self.kind, "crc32": hasher.finalize() });
        safetensors::serialize(views, Some(HashMap::from([("lichen".to_owned(), header.to_string())]))).ok()
    }

    /// Changes one value in the description. If that is a number, the dimensions that equal it may change with it, since
    /// a reader stops at the first shape that disagrees with the description.
    pub fn mutate(&mut self, random: &mut Rng) {
        match descend(&mut self.description, random) {
            Value::Number(number) => {
                let old = number.as_u64().unwrap_or(0);
                let edge = u64::MAX >> random.u32(..64);
                let new = random.choice([0, 1, old.wrapping_add(1), old.saturating_sub(1), edge]).unwrap();
                *number = new.into();
                if random.bool() {
                    let sizes = self.shapes.values_mut().flatten();
                    sizes.filter(|size| **size as u64 == old).for_each(|size| *size = new as usize);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                let at = random.usize(..items.len());
                match random.u8(..4) {
                    0 => items.truncate(at),
                    1 => items.push(items[at].clone()),
                    2 => items.swap(0, at),
                    _ => items.clear(),
                }
            }
            Value::Bool(flag) => *flag = !*flag,
            other => *other = Value::Null,
        }
    }
}

fn descend<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let count = match value {
        Value::Array(items) if random.u8(..4) > 0 => items.len(),
        Value::Object(fields) => fields.len(),
        _ => 0,
    };
    if count == 0 {
        return value;
    }
    let at = random.usize(..count);
    let child = match value {
        Value::Object(fields) => fields.values_mut().nth(at).unwrap(),
        items => &mut items[at],
    };
    descend(child, random)
}
