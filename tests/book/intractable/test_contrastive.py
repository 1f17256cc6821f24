import warnings

import numpy as np
import pytest

from pgmcourse.crf import ChainCRF, GraphCRF


def test_the_margin_by_hand():
    scores = {(a, b): 0.2 * (a + b) + 0.5 * (a == b) for a, b in np.ndindex(2, 2)}
    tagger = ChainCRF([0, 1], [[0, 0.2]], 0.5 * np.eye(2))
    inputs = np.ones((4, 2, 1))
    found = tagger.log_likelihood(inputs, list(scores)) + tagger.log_partition(inputs)
    assert found == pytest.approx(list(scores.values()))
    assert max(s + 2 - sum(y) for y, s in zip(scores, found)) - found[-1] == pytest.approx(1.6)


@pytest.mark.slow
def test_the_numpy_learners_are_the_librarys(chapter):
    page = chapter("contrastive")
    assert np.abs(page.ours - page.library).mean() < np.abs(page.library).mean() / 20
    np.testing.assert_allclose(page.by_hand, page.svm.model.theta, atol=0.02)


@pytest.mark.slow
def test_longer_walks_come_nearer_the_likelihood(chapter):
    shortfall = chapter("contrastive").shortfall
    assert shortfall[:4].is_monotonic_decreasing and shortfall["persistent"] < shortfall["CD-1"] / 5


@pytest.mark.slow
def test_the_margin_decides_well_and_gives_poor_probabilities(chapter):
    assert chapter("contrastive").tagging.idxmax(axis=1).tolist() == ["margin", "likelihood"]


@pytest.mark.slow
def test_the_methods_separate_in_every_trial(chapter):
    page = chapter("contrastive")
    errors = page.results.pivot(index="seed", columns="method", values="error")
    good, local = errors[["persistent", "CRF, BP", "margin"]], errors[["pseudo-likelihood", "CD-1"]]
    assert good.max(axis=None) < local.min(axis=None) and good.max(axis=None) < 0.65 * errors["the scan"].min()
    assert page.summary.J[["pseudo-likelihood", "CD-1"]].min() > 1.5 * page.summary.J["persistent"]


@pytest.mark.slow
def test_the_joint_model_by_bp_never_matches_the_ink_and_its_error_is_luck(chapter):
    page = chapter("contrastive")
    stops, errors = page.stops, page.results.pivot(index="seed", columns="method", values="error")
    assert not stops.converged.any()
    assert stops["ink in data"].between(0.25, 0.75).all() and not stops["ink by BP"].between(0.1, 0.9).any()
    assert stops.error.max() > 2 * stops.error.min()
    assert errors["joint, BP"].max() < min(stops.error.mean(), errors["the scan"].min())


@pytest.mark.slow
def test_the_coupling_of_pseudolikelihood_wipes_out_strokes(chapter):
    page = chapter("contrastive")
    x, y = page.scans(0, 0.25)
    lost = {}
    for name in ("pseudo-likelihood", "persistent"):
        model = GraphCRF(page.binary, page.conditional, page.summary.loc[name, list("hwJ")].to_numpy())
        with warnings.catch_warnings(action="ignore"):
            beliefs = model.marginals(x, inference=page.bp)
        lost[name] = np.mean(np.column_stack([beliefs[v][:, 1] for v in y])[y == 1] < 0.5)
    assert lost["pseudo-likelihood"] > 2 * lost["persistent"]


@pytest.mark.slow
def test_a_better_scanner_closes_the_gap(chapter):
    easy = chapter("contrastive").easy
    assert easy.error["pseudo-likelihood"] < easy.error["persistent"] + 0.005 < easy.error["the scan"]
    assert easy.w.dropna().to_numpy() == pytest.approx(1.47, abs=0.1)
