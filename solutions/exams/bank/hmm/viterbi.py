from pathlib import Path
from runpy import run_path

import numpy as np

two_states = run_path(str(Path(__file__).with_name("two_states.py")))["two_states"]


def numbers(draw):
    pi, A, B, x, model = two_states(draw)
    delta, offers = [pi * B[:, x[0]]], []
    for symbol in x[1:]:
        offers.append(delta[-1][:, None] * A)
        delta.append(offers[-1].max(axis=0) * B[:, symbol])
    for rivals in [*delta, *offers[0].T, *offers[1].T]:
        draw.apart(np.log(rivals), by=0.05)
    path, greedy = list(model.predict([x])[0]), [int(each.argmax()) for each in delta]
    draw.require(path != greedy)
    best = np.exp(model.log_likelihood([x], [path])[0])
    return locals()
