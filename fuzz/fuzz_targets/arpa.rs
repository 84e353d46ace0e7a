//! ARPA files, read into a model that is then used.

#![no_main]

use libfuzzer_sys::fuzz_target;
use lichen_formats::arpa;
use lichen_fuzz::{file_with, use_ngrams};
use lichen_symbolic::lm::{NgramList, NgramModel};

fuzz_target!(|bytes: &[u8]| {
    let mut listing = NgramList::default();
    let read = arpa::read(&file_with("input.arpa", bytes), |ngram, log_prob, log_backoff| {
        listing.add(ngram, log_prob, log_backoff)
    });
    if read.is_err() || listing.complete().is_err() {
        return;
    }
    let quantize = bytes.len().is_multiple_of(2).then_some(8);
    let mut file = Vec::new();
    let sizes = listing.write(quantize, &mut file).unwrap();
    let model = NgramModel::new(file).expect("a model that was just written opens");
    assert_eq!(model.sizes(), sizes);
    use_ngrams(&model);
});
