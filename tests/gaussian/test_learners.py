"""The Gaussian learners against scikit-learn, SciPy and their conditions of optimality, and on awkward tables."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

import pgmcourse as pgm
from pgmcourse.gaussian import (
    GaussianMarkovNetwork,
    GaussianMixture,
    LinearGaussianNetwork,
    fit_mixture,
    fit_mle,
    graphical_lasso,
)

PENGUINS = pgm.datasets.penguins()
NAMES = ["bill_length", "bill_depth", "flipper_length", "body_mass"]
SIZES = PENGUINS[NAMES].dropna()
M = len(SIZES)
ARCS = [("flipper_length", "bill_depth"), ("body_mass", "flipper_length"), ("body_mass", "bill_depth")]
LEARNERS = {
    "network": partial(fit_mle, [*ARCS, ("bill_length",)]),
    "mixture": partial(fit_mixture, components=3, rng=0, tol=1e-12),
    "lasso": partial(graphical_lasso, penalty=100, standardise=True, tol=1e-9),
}
each = pytest.mark.parametrize("learn", LEARNERS.values(), ids=LEARNERS)


def test_a_network_is_a_regression_for_each_variable():
    fit, expected = LEARNERS["network"](SIZES), 0
    for j, child in enumerate(fit.model.variables):
        parents = [u for u, v in ARCS if v == child]
        design = np.column_stack([np.ones(M), SIZES[parents]])
        b = np.linalg.lstsq(design, SIZES[child])[0]
        found = fit.model.coefficients[[fit.model.variables.index(u) for u in parents], j]
        np.testing.assert_allclose([fit.model.intercepts[j], *found], b)
        residual = SIZES[child] - design @ b
        expected += norm.logpdf(residual, scale=residual.std(ddof=0))
    np.testing.assert_allclose(fit.model.log_likelihood(SIZES), expected)
    assert fit.trace[-1] == pytest.approx(expected.sum())
    assert set(fit.model.edges) == set(ARCS)
    assert fit_mle(fit.model, SIZES).trace == pytest.approx(fit.trace)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("rows", "n", "K"), [(200, 1, 2), (9000, 5, 3), (1500, 30, 2)])
def test_the_steps_of_a_mixture_are_scikit_learns(rows, n, K):
    mixture, rng = pytest.importorskip("sklearn.mixture"), np.random.default_rng(n)
    x = rng.normal(size=(K, n))[rng.integers(K, size=rows)] + rng.normal(size=(rows, n))
    pi, Sigma = np.full(K, 1 / K), np.tile(np.eye(n), (K, 1, 1))
    peer = mixture.GaussianMixture(
        K, max_iter=6, tol=0, reg_covar=0, weights_init=pi, means_init=x[:K] / 3, precisions_init=Sigma
    ).fit(x)
    fit = fit_mixture(pd.DataFrame(x), start=GaussianMixture(range(n), pi, x[:K] / 3, Sigma), max_iter=6, tol=0)
    np.testing.assert_allclose(fit.model.covariances, peer.covariances_, atol=1e-9)
    np.testing.assert_allclose(fit.model.predict_proba(pd.DataFrame(x)), peer.predict_proba(x), atol=1e-9)
    assert fit.trace[-1] == pytest.approx(peer.score_samples(x).sum())


def assert_one_step_is_by_the_book(x, w, start):
    """Compare in units of each component's own spread, however small that is."""
    parts = zip(start.proportions, start.means, start.covariances)
    log_joint = np.array([np.log(pi) + multivariate_normal.logpdf(x, mu, Sigma) for pi, mu, Sigma in parts])
    log_p = logsumexp(log_joint, axis=0)
    with pytest.warns(pgm.ConvergenceWarning):
        fit = fit_mixture(pd.DataFrame(x), start=start, max_iter=1, tol=0, weights=w)
    assert fit.trace[0] == pytest.approx(w @ log_p, rel=1e-9)
    model = fit.model
    for r, pi, mu, Sigma in zip(w * np.exp(log_joint - log_p), model.proportions, model.means, model.covariances):
        expected = np.atleast_2d(np.cov(x.T, aweights=r, ddof=0))
        spread = np.sqrt(expected.diagonal())
        assert pi == pytest.approx(r.sum() / w.sum(), rel=1e-8, abs=0)
        np.testing.assert_allclose((mu - r @ x / r.sum()) / spread, 0, atol=1e-8)
        np.testing.assert_allclose((Sigma - expected) / np.outer(spread, spread), 0, atol=1e-8)


@pytest.mark.parametrize("apart", [0.3, 10, 1e4])
@pytest.mark.parametrize("guess", ["broad", "close"])
@pytest.mark.parametrize(("n", "K"), [(1, 2), (4, 3), (9, 1), (9, 2), (25, 4), (70, 3)])
def test_a_step_keeps_its_digits_however_far_apart_the_clusters_are(n, K, guess, apart):
    rng = np.random.default_rng(n)
    centres = apart * (rng.normal(size=(K, n)) + 5 * np.arange(K)[:, None])
    x = centres[rng.integers(K, size=2500)] + rng.normal(size=(2500, n)) @ (np.eye(n) + np.tri(n) / n)
    Sigma = np.tile(np.eye(n) * (1 + apart / 20 if guess == "broad" else 1) ** 2, (K, 1, 1))
    start = GaussianMixture(range(n), rng.dirichlet([5] * K), centres + 0.1, Sigma)
    assert_one_step_is_by_the_book(x, rng.uniform(0.1, 3, len(x)), start)


def test_a_step_keeps_its_digits_when_the_largest_component_loses_its_rows():
    x = np.random.default_rng(0).uniform(-1, 1, size=(2000, 8))
    start = GaussianMixture(range(8), [0.9, 0.1], np.zeros((2, 8)), [1e3 * np.eye(8), np.eye(8)])
    assert_one_step_is_by_the_book(x, np.ones(len(x)), start)


def test_the_likelihood_keeps_its_digits_when_columns_are_nearly_collinear():
    noise = np.random.default_rng(0).normal(size=(500, 3))
    x = noise[:, :1] + 2e-5 * noise
    spreads = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) / len(x) ** 0.5
    expected = -len(x) * norm.entropy(scale=spreads).sum()
    assert fit_mixture(pd.DataFrame(x), 1, rng=0).trace[-1] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("pseudo_rows", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_mixture_climbs_and_finds_the_species(pseudo_rows, seed):
    fit = fit_mixture(SIZES, 3, pseudo_rows=pseudo_rows, rng=seed)
    assert all((np.diff(trace) > -1e-9).all() for trace in fit.details["traces"])
    assert pd.crosstab(fit.model.predict(SIZES), PENGUINS.species).max(axis=1).sum() > 0.95 * M


def test_a_collapse_is_never_returned_and_a_prior_prevents_it():
    data = pd.DataFrame({"x": [*[0.0] * 50, *np.random.default_rng(0).normal(8, 1, 50)]})
    with pytest.raises(ValueError, match=r"collapsed.*pseudo_rows=1"):
        fit_mixture(data, 2, rng=0)
    model = fit_mixture(data, 2, pseudo_rows=1, rng=0).model
    assert model.covariances.min() == pytest.approx(data.x.var(ddof=0) / 51, rel=1e-3)
    with pytest.raises(ValueError, match="only 2 different rows"):
        fit_mixture(pd.DataFrame({"x": [0, 1, 1, 0]}), 3)


def test_tight_clusters_far_apart_are_no_collapse():
    noise = np.random.default_rng(0).normal(size=(2, 100))
    model = fit_mixture(pd.DataFrame({"x": np.append(noise[0], noise[1] + 1e7)}), 2, rng=0).model
    np.testing.assert_allclose(np.sort(model.covariances.ravel()), np.sort(noise.var(axis=1)), rtol=1e-6)


def test_the_penalty_is_m_times_scikit_learns_alpha():
    covariance, data = pytest.importorskip("sklearn.covariance"), SIZES / SIZES.std() * [1, 2, 0.5, 1]
    peer = covariance.GraphicalLasso(0.3, tol=1e-9, enet_tol=1e-12).fit(data)
    fit = graphical_lasso(data, 0.3 * M)
    np.testing.assert_allclose(fit.model.precision, peer.precision_, atol=1e-4)
    assert ((fit.model.precision == 0) == (peer.precision_ == 0)).all()
    assert 0 < len(fit.model.edges) < 6
    penalty = 0.3 * M * np.abs(np.triu(fit.model.precision, 1)).sum()
    assert fit.trace[-1] == pytest.approx(fit.model.log_likelihood(data).sum() - penalty)


PIXELS = pd.DataFrame(pgm.datasets.digits()[0].reshape(-1, 64)[:40]).loc[:, lambda table: table.std() > 0]
HARD = {
    "mixed units": SIZES * [1e-4, 1, 1e3, 1e6],
    "collinear": SIZES.assign(twice=2 * SIZES.bill_depth, total=SIZES.bill_depth + SIZES.bill_length),
    "more columns than rows": PIXELS,
    "one column": SIZES[["body_mass"]],
    "a random walk": pd.DataFrame(np.random.default_rng(0).normal(size=(10, 30)).cumsum(axis=1)),
}


@pytest.mark.parametrize("alpha", [0.01, 0.3, 30])
@pytest.mark.parametrize("data", HARD.values(), ids=HARD)
def test_the_lasso_meets_its_conditions_of_optimality(data, alpha):
    fit, units = graphical_lasso(data, alpha * len(data)), np.outer(data.std(), data.std())
    slack, signs = fit.model.covariance - data.cov(ddof=0).to_numpy(), np.sign(fit.model.precision)
    np.fill_diagonal(signs, 0)
    error = np.where(fit.model.precision == 0, np.abs(slack) - alpha, np.abs(slack - alpha * signs))
    assert fit.converged
    assert (error / units).max() < 1e-3


def test_the_lasso_on_a_long_chain_takes_few_steps():
    x = np.random.default_rng(0).normal(size=(1000, 100))
    for j in range(1, 100):
        x[:, j] += 0.7 * x[:, j - 1]
    fit = graphical_lasso(pd.DataFrame(x), 100, standardise=True, max_iter=50)
    assert fit.converged
    assert {(j, j + 1) for j in range(99)} <= set(fit.model.edges)


def test_the_two_ends_of_the_lassos_path():
    np.testing.assert_allclose(graphical_lasso(SIZES, 0).model.covariance, SIZES.cov(ddof=0))
    empty = graphical_lasso(SIZES, M, standardise=True).model
    np.testing.assert_allclose(empty.covariance, np.diag(SIZES.var(ddof=0)))
    assert empty.edge_strengths().empty
    with pytest.warns(pgm.ConvergenceWarning):
        assert not graphical_lasso(PIXELS, 1, max_iter=2).converged


def test_an_edges_strength_is_the_correlation_of_two_residuals():
    edge = graphical_lasso(SIZES, 0).model.edge_strengths().iloc[0]
    pair = [edge.source, edge.target]
    rest = np.column_stack([np.ones(M), SIZES.drop(columns=pair)])
    residuals = SIZES[pair] - rest @ np.linalg.lstsq(rest, SIZES[pair])[0]
    assert edge.partial_correlation == pytest.approx(residuals.corr().iloc[0, 1])


@each
def test_units_order_and_types_do_not_matter(learn):
    expected, units = learn(SIZES).model.log_likelihood(SIZES), np.array([1e-9, 1, 1e12, 1e3])
    rescaled = (SIZES + 1e4) * units
    found = learn(rescaled).model.log_likelihood(rescaled[NAMES[::-1]].assign(note="text"))
    np.testing.assert_allclose(found + np.log(units).sum(), expected, atol=1e-4)
    typed = SIZES.astype(dict(zip(NAMES, ["Float64", object, "category", "Int64"])))
    np.testing.assert_allclose(learn(typed).model.log_likelihood(typed), expected, atol=1e-4)


@each
def test_a_weight_is_so_many_copies(learn):
    copies = np.random.default_rng(0).integers(3, size=M)
    weighted, repeated = learn(SIZES, weights=copies), learn(SIZES.loc[SIZES.index.repeat(copies)])
    np.testing.assert_allclose(weighted.model.log_likelihood(SIZES), repeated.model.log_likelihood(SIZES), atol=1e-3)
    assert weighted.trace[-1] == pytest.approx(repeated.trace[-1])


@each
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (PENGUINS[NAMES], "blanks: .*'body_mass': 2"),
        (PENGUINS[NAMES].convert_dtypes(), "blanks: .*'body_mass': 2"),
        (SIZES.assign(body_mass=PENGUINS.species), r"something else: \['body_mass'\]"),
        (SIZES.assign(body_mass=pd.Timestamp(0)), r"something else: \['body_mass'\]"),
        (SIZES.assign(body_mass=0.1), r"constant.*\['body_mass'\]"),
        (SIZES.assign(body_mass=0), r"constant.*\['body_mass'\]"),
        (SIZES.replace(3750, np.inf), "'body_mass' has inf in row 0"),
        (SIZES[:0], "empty"),
    ],
)
def test_a_bad_column_is_named(learn, data, message):
    with pytest.raises(ValueError, match=message):
        learn(data)


@pytest.mark.parametrize("learn", [LEARNERS["network"], LEARNERS["mixture"], partial(graphical_lasso, penalty=0)])
def test_a_likelihood_with_no_maximum_is_refused(learn):
    with pytest.raises(ValueError, match=r"'body_mass' is a linear function of \['flipper_length'\]"):
        learn(SIZES.assign(body_mass=SIZES.flipper_length / 25.4 + 1))
    with pytest.raises(ValueError, match="3 rows are too few"):
        learn(SIZES[:3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_mle([*ARCS, ("bill_depth", "body_mass")], SIZES), "cycle"),
        (lambda: fit_mle([("mass", "bill_depth")], SIZES), "no column 'mass'"),
        (lambda: fit_mle(graphical_lasso(SIZES, 1).model, SIZES), "undirected"),
        (lambda: fit_mixture(SIZES, 0), "components"),
        (lambda: fit_mixture(SIZES, 2, restarts=0), "restarts"),
        (lambda: graphical_lasso(SIZES, -1), "penalty"),
        (lambda: GaussianMarkovNetwork("AB", [0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: GaussianMarkovNetwork("AB", [0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: GaussianMixture("A", [0.5], [[0]], [[[1]]]), "sum to 1"),
        (lambda: LinearGaussianNetwork("A", [0], [[0]], [0]), "positive"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_blanks_are_integrated_out():
    model = LEARNERS["mixture"](SIZES).model
    rows = SIZES[:40].mask(np.random.default_rng(0).random((40, 4)) < 0.5)
    for row, found in zip(rows.to_numpy(), model.log_likelihood(rows)):
        seen, parts = ~np.isnan(row), zip(model.means, model.covariances)
        p = [multivariate_normal.pdf(row[seen], m[seen], S[seen][:, seen]) if seen.any() else 1 for m, S in parts]
        assert found == pytest.approx(np.log(model.proportions @ p))


@each
def test_a_model_samples_draws_and_saves(learn, tmp_path):
    model = learn(SIZES).model
    rows = model.sample(20_000, rng=0)
    assert rows.equals(model.sample(20_000, rng=0))
    assert ((rows.mean() - SIZES.mean()) / SIZES.std()).abs().max() < 0.03
    assert (rows.std() / SIZES.std() - 1).abs().max() < 0.03
    assert rows.corr().loc["body_mass", "flipper_length"] > 0.5
    assert "body_mass" in model._repr_svg_()
    pgm.write_model(model, tmp_path / "model.json")
    assert pgm.read_model(tmp_path / "model.json") == model != learn(SIZES[1:]).model
    for other in ("bif", "uai"):
        with pytest.raises(ValueError, match=r"JSON|json"):
            pgm.write_model(model, tmp_path / f"model.{other}")


SAVED = {
    "linear-gaussian": LinearGaussianNetwork("AB", [1, 0], [[0, 2], [0, 0]], [1, 0.5]),
    "gaussian-markov": GaussianMarkovNetwork("AB", [1, 0], [[2, -1], [-1, 1]]),
    "gaussian-mixture": GaussianMixture("A", [0.25, 0.75], [[0], [4]], [[[1]], [[2]]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_version_1_still_opens(name):
    assert pgm.read_model(Path(__file__).parents[1] / "io" / "saved" / f"{name}-1.json") == SAVED[name]
