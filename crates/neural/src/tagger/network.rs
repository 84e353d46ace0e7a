//! A tagger's layers: what the words say of each tag, and what the tags before it add.

use lichen_tensor::autodiff::{Cell, Nonlinearity, Segments, Tape, Var};

use super::lexicon::KEYS;
use super::{Description, Kind};
use crate::embedder::{StackedBiLstm, WordEmbedder};
use crate::layers::{Builder, Dense, Recurrent, RnnOptions};
use crate::{Size, Token, Vectors};

const COUNTS: usize = 48;
const TAG: usize = 32;

pub(super) struct Network {
    embedder: WordEmbedder,
    counts: Option<Var>,
    context: Context,
    pub history: Option<History>,
    output: Dense,
}

enum Context {
    /// A layer over the words at these distances.
    Window([isize; 3], Dense),
    Recurrent(Vec<Recurrent>, Dense),
    Bidirectional(StackedBiLstm),
}

pub(super) struct History {
    /// The tags' embeddings. The last row stands before a sentence.
    tags: Var,
    /// The layer over all earlier tags. Without it, the last two tags are read side by side.
    pub recurrent: Option<Recurrent>,
    projection: Dense,
}

impl Network {
    pub fn new(builder: &mut Builder, description: &Description, vectors: Option<&Vectors>) -> Self {
        let Size { hidden, layers, .. } = description.size;
        let tags = description.tags.texts().len();
        let embedder = WordEmbedder::new(builder, &description.inventory, vectors);
        let counts =
            (!description.inventory.is_words_only).then(|| builder.table("counts", [tags * KEYS, COUNTS], 0.15));
        let width = embedder.width + counts.map_or(0, |_| COUNTS);
        let context = match description.kind {
            Kind::Feedforward => Context::Window([-2, -1, 0], builder.dense("window", 3 * width, 2 * hidden)),
            Kind::Window => Context::Window([-1, 0, 1], builder.dense("window", 3 * width, 2 * hidden)),
            Kind::Recurrent => {
                let layer = |at| {
                    builder.recurrent(
                        &format!("encoder.{at}"),
                        Cell::Lstm,
                        if at == 0 { width } else { hidden },
                        hidden,
                    )
                };
                Context::Recurrent((0..layers).map(layer).collect(), builder.dense("context", hidden, 2 * hidden))
            }
            Kind::Bidirectional => {
                Context::Bidirectional(StackedBiLstm::new(builder, "encoder", width, description.size))
            }
        };
        let history = (description.kind != Kind::Bidirectional).then(|| History {
            tags: builder.table("tags", [tags + 1, TAG], 0.3),
            recurrent: (description.kind == Kind::Recurrent)
                .then(|| builder.recurrent("history", Cell::Gru, TAG, 2 * TAG)),
            projection: builder.dense("history.projection", 2 * TAG, 2 * hidden),
        });
        Self { embedder, counts, context, history, output: builder.dense("output", 2 * hidden, tags) }
    }

    /// Each word's context, `[words, 2 × hidden]`. Words of the training text come with their `tags`.
    pub fn forward(
        &self,
        tape: &mut Tape,
        model: &Description,
        words: &[&Token],
        sentences: &Segments,
        tags: &[u32],
        dropout: f32,
    ) -> Var {
        let counts = self.counts.map(|table| {
            let features: Vec<_> =
                (0..words.len()).map(|at| model.lexicon.features(&words[at].text, tags.get(at).copied())).collect();
            tape.embedding_bag(table, features.iter().flatten().copied(), &features.iter().map(Vec::len).collect())
        });
        let spelled = self.embedder.embed(tape, &model.inventory, words);
        let x = counts.map_or(spelled, |counts| tape.concat(&[spelled, counts]));
        match &self.context {
            Context::Bidirectional(encoder) => encoder.encode(tape, x, sentences, dropout),
            Context::Window(shifts, dense) => {
                let window = shifts.map(|shift| tape.gather_rows(x, sentences.neighbours(shift).collect()));
                let x = tape.concat(&window);
                let x = tape.dropout(x, dropout);
                dense.apply(tape, x)
            }
            Context::Recurrent(layers, dense) => {
                let x = layers.iter().fold(tape.dropout(x, dropout), |x, layer| {
                    let [y, _] = layer.apply(tape, x, sentences, RnnOptions::default());
                    tape.dropout(y, dropout)
                });
                dense.apply(tape, x)
            }
        }
    }

    /// The tags' logits, and the state of any recurrent layer over tags. `earlier` has the last tag and the one before
    /// it for each row of `context`.
    pub fn logits(
        &self,
        tape: &mut Tape,
        context: Var,
        earlier: &[[u32; 2]],
        sequences: &Segments,
        from: Option<Var>,
    ) -> (Var, Option<Var>) {
        let Some(History { tags, recurrent, projection }) = &self.history else {
            return (self.output.apply(tape, context), None);
        };
        let both = [0, 1].map(|back| tape.gather_rows(*tags, earlier.iter().map(|two| two[back]).collect()));
        let state = recurrent
            .as_ref()
            .map(|layer| layer.apply(tape, both[0], sequences, RnnOptions { from, ..RnnOptions::default() })[1]);
        let x = state.unwrap_or_else(|| tape.concat(&both));
        let x = projection.apply(tape, x);
        let x = tape.add(x, context);
        let x = tape.activate(x, Nonlinearity::Tanh);
        (self.output.apply(tape, x), state)
    }
}
