"""Forward-backward, Viterbi and sampling for a batch of chains, of any lengths, that share their transition weights.

Throughout, the labels y of one chain have the score Σ_t s[t, y_t] + Σ_t A[y_{t-1}, y_t]. Weights for starting and
ending are added to s at `Batch.first` and `Batch.last`. In a hidden Markov model, s and A are log-probabilities and
Z is the likelihood. A weight may be -∞, so long as each chain has some labelling that is possible.

| Module | Job |
|---|---|
| `batch` | An order for the positions, in which one step advances many chains, or many pieces of a long one |
| `posterior` | Forward-backward, in plain numbers where they are safe and in logarithms elsewhere |
| `sweeps` | The two recursions in plain numbers |
| `cuts` | The messages between the pieces of a long chain |
| `paths` | Single labellings: their score, the best one, and a random one |
"""

from .batch import Batch
from .paths import sample, score, viterbi
from .posterior import Posterior, forward_backward
from .sweeps import SAFE

__all__ = ["SAFE", "Batch", "Posterior", "forward_backward", "sample", "score", "viterbi"]
