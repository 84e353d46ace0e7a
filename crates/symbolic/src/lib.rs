//! Models made of counts: n-grams, lexicons and the memory's index.
