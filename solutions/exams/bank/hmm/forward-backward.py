from pathlib import Path
from runpy import run_path

import numpy as np

two_states = run_path(str(Path(__file__).with_name("two_states.py")))["two_states"]


def numbers(draw):
    pi, A, B, x, model = two_states(draw)
    first = pi * B[:, x[0]]
    second, back = first @ A * B[:, x[1]], A @ B[:, x[2]]
    likelihood = np.exp(model.log_likelihood([x])[0])
    filtered, smoothed = (marginals[1, 1] for marginals in model.marginals([x[:2], x]))
    draw.apart([0, filtered, smoothed, 1], by=0.04)
    return locals()
