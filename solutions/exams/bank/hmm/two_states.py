"""The model and the three symbols that the calculations of this folder start from."""

import numpy as np

import pgmcourse as pgm


def two_states(draw):
    (p,), (stay_0, stay_1) = draw.tenths(1), np.array(draw.sample([6, 7, 8, 9], 2)) / 10
    right = np.array(draw.sample([6, 7, 8, 9], 2)) / 10
    pi, A = np.array([1 - p, p]), np.array([[stay_0, 1 - stay_0], [1 - stay_1, stay_1]])
    B = np.array([[right[0], 1 - right[0]], [1 - right[1], right[1]]])
    x = draw.choice([[0, 0, 1], [0, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 1], [1, 1, 0]])
    return pi, A, B, x, pgm.hmm.HiddenMarkovModel((0, 1), (0, 1), pi, A, B)
