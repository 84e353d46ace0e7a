//! Encodes sentences, unpadded, into the keys and values that the decoder attends to.

use lichen_core::Piece;
use lichen_tensor::{Epilogue, PackedKv, Strided, StridedMut};

use super::Network;
use super::config::Config;
use super::layers::{ForwardPass, Stack};

pub struct Encoded {
    /// The cross-attention keys and values for each decoder layer, which all of a sentence's hypotheses share.
    pub keys: Vec<PackedKv>,
    /// The number of positions, with the prefix and the end.
    pub len: usize,
}

/// Rows in a pass: enough to keep the kernels busy, and few enough to stay in the cache.
pub const ROWS: usize = 192;

pub fn encode(network: &Network, pass: &mut ForwardPass, mut sources: &[&[Piece]]) -> Vec<Encoded> {
    let mut encoded = Vec::with_capacity(sources.len());
    while !sources.is_empty() {
        let mut rows = Vec::new();
        let mut spans = Vec::new();
        while rows.len() < ROWS
            && let Some(source) = sources.split_off_first()
        {
            let first = rows.len();
            rows.extend(network.source_prefix.iter().chain(*source).chain([&network.end]).copied().zip(0..));
            assert!(rows.len() - first <= network.config.positions, "callers split sources at `longest`");
            spans.push((first, rows.len() - first));
        }
        run_layers(&network.config, &network.encoder, usize::MAX, pass, &rows, &spans);
        let first_new = encoded.len();
        encoded.extend(spans.iter().map(|&(_, len)| Encoded { keys: Vec::new(), len }));
        for projection in network.decoder.layers.iter().filter_map(|layer| layer.cross.as_ref()?.source.as_ref()) {
            projection.apply(&pass.stream, &mut pass.projected, Epilogue::Store, &mut pass.scratch);
            for (sentence, &(first, len)) in encoded[first_new..].iter_mut().zip(&spans) {
                let mut keys = PackedKv::default();
                keys.fill(network.decoder.heads, pass.projected.tail(first, 0), pass.projected.stride(), len);
                sentence.keys.push(keys);
            }
        }
    }
    encoded
}

/// Leaves the output of the encoder's first `depth` layers in `pass.stream`. `spans` gives each sentence's first row and length.
pub fn run_layers(
    config: &Config,
    stack: &Stack,
    depth: usize,
    pass: &mut ForwardPass,
    rows: &[(Piece, usize)],
    spans: &[(usize, usize)],
) {
    let heads = stack.heads;
    let mut keys = PackedKv::default();
    pass.embed(config, stack, rows);
    for layer in stack.layers.iter().take(depth) {
        pass.begin_attention(config, &layer.self_attention);
        let stride = pass.projected.stride();
        let row_step = pass.attended.stride();
        for &(first, len) in spans {
            keys.fill(heads, pass.projected.tail(first, heads.width()), stride, len);
            for head in 0..heads.count {
                let queries = Strided::rows(pass.projected.tail(first, head * heads.size), stride);
                let out = StridedMut { values: pass.attended.tail_mut(first, head * heads.size), row_step };
                let bias = |query, scores: &mut [f32]| stack.bias.add(head, query, scores);
                keys.attend(head, queries, len, out, &mut pass.weights, bias);
            }
        }
        pass.end_attention(config, &layer.self_attention);
        pass.feed_forward(config, &layer.feed_forward);
    }
    pass.finish(stack);
}
