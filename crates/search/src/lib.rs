//! Searches for the best output of any scorer.
