"""Machine translation that writes in the wording of your translation memory."""

from lichen._align import Aligner, Alignment
from lichen._check import Finding, check
from lichen._command import set_threads
from lichen._engine import Engine
from lichen._explanation import Derivation, Explanation, Match, Word
from lichen._labels import Classifier, Tagger, Tree, Verdict
from lichen._lichen import VERSION as _VERSION
from lichen._lichen import (
    DownloadError,
    EngineError,
    Error,
    FileError,
    ReadError,
    RequestError,
    TrainingError,
    WriteError,
)
from lichen._lm import Automaton, LanguageModel
from lichen._score import Score, aer, bleu, chrf
from lichen._transducer import Transducer, Transduction

__version__ = _VERSION
__all__ = [
    "Aligner",
    "Alignment",
    "Automaton",
    "Classifier",
    "Derivation",
    "DownloadError",
    "Engine",
    "EngineError",
    "Error",
    "Explanation",
    "FileError",
    "Finding",
    "LanguageModel",
    "Match",
    "ReadError",
    "RequestError",
    "Score",
    "Tagger",
    "TrainingError",
    "Transducer",
    "Transduction",
    "Tree",
    "Verdict",
    "Word",
    "WriteError",
    "aer",
    "bleu",
    "check",
    "chrf",
    "set_threads",
]

# Pickles then name the public place, and outlast a change to the private ones.
for _name in __all__:
    globals()[_name].__module__ = __name__
