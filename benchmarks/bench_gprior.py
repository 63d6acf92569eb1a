"""The g-prior library beside SciPy, NumPy and, if Rscript is on the PATH, R."""

import math
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import integrate, optimize, special, stats

from benchmarks.harness import Row, best_time
from posterior_consistency import gprior

TITLE = "Regression under g-priors"

HYPERPRIORS = {"hyper-g": gprior.HyperG(), "Zellner-Siow": gprior.ZellnerSiow()}
QUAD = "mode-centred scipy quad"
quick_time = partial(best_time, budget=0.2)


def rows() -> Iterator[Row]:
    yield from evidence_rows()
    yield from g_posterior_rows()
    yield from fit_rows()
    yield ill_conditioned_row()
    yield from summary_rows(442, 10)
    yield from summary_rows(2000, 500)
    yield from prob_outside_rows(100, counts=(5, 2, 0.5, 0.05, 1e-6))
    yield from prob_outside_rows(100, counts=(2, 0.05), neighbours=0.7)
    yield from prob_outside_rows(1000, counts=(2, 0.5, 0.05))
    yield from mixed_prob_outside_rows()


def run_r(job, table, *numbers):
    """(seconds, results) from an R peer, or None if R or its package is absent."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table"
        np.asarray(table, float).T.tofile(file)
        script = Path(__file__).with_name("gprior_peers.R")
        command = ["Rscript", script, job, file, str(len(table)), *map(str, numbers)]
        done = subprocess.run(command, capture_output=True, text=True)
    if "there is no package" in done.stderr:
        return None
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, *results = map(float, done.stdout.split())
    return seconds, np.array(results)


def regression(n, p, neighbours=0):
    """Normal columns, with this correlation between each and the next."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n, p))
    for j in range(1, p) if neighbours else ():
        X[:, j] = neighbours * X[:, j - 1] + math.sqrt(1 - neighbours**2) * X[:, j]
    return X, X @ random.normal(size=p) / math.sqrt(p) + random.normal(size=n)


def log_integrand(n, p, r2, prior):
    """Prior times likelihood in t = log g, as one would write it for SciPy."""

    def log_height(t):
        g = np.exp(t)
        log_factor = (n - 1 - p) * np.log1p(g) - (n - 1) * np.log1p(g * (1 - r2))
        if isinstance(prior, gprior.HyperG):
            return log_factor / 2 + t - 1.5 * np.log1p(g) - math.log(2)
        return (log_factor - t - n / g + math.log(n / (2 * math.pi))) / 2

    return log_height


def by_quad(n, p, r2, prior):
    """The log Bayes factor and the shrinkage: a mode search and two integrals."""
    log_height = log_integrand(n, p, r2, prior)
    best = optimize.minimize_scalar(lambda t: -log_height(t), bounds=(-30, 50))
    options = {"a": best.x - 50, "b": best.x + 50, "points": [best.x], "limit": 200}
    mass = integrate.quad(lambda t: np.exp(log_height(t) + best.fun), **options)[0]
    moment = integrate.quad(
        lambda t: np.exp(log_height(t) + best.fun) / (1 + np.exp(-t)), **options
    )[0]
    return math.log(mass) - best.fun, moment / mass


def evidence_rows():
    random = np.random.default_rng(0)
    n = np.round(10 ** random.uniform(1.5, 4, 20_000))
    p = np.round((n / 2) ** random.random(n.size))
    r2 = random.uniform(0, 0.99, n.size)
    some = np.column_stack([n, p, r2])[:200]
    for name, prior in HYPERPRIORS.items():
        batch = partial(gprior.evidence, n, p, r2, 1 - r2, prior)

        def peer(prior=prior):
            return np.array([by_quad(*case, prior) for case in some.tolist()])

        ours, seconds = batch().log_bayes_factor[:200], best_time(batch)
        job = f"evidence, {name}, 20,000 cases"
        gap = np.abs(ours - peer()[:, 0]).max()
        note = f"log Bayes factors agree to {gap:.0e}; peer timed on 200 cases"
        yield Row(job, seconds, QUAD, 100 * best_time(peer), 1000, note)
        if name == "Zellner-Siow" and (result := run_r("bayes_factor", some)):
            gap = np.abs(ours - result[1]).max()
            note = f"peer differs by {gap:.0e}; timed on 200 cases"
            yield Row(job, seconds, "R BayesFactor", 100 * result[0], 2, note)
        one = partial(gprior.evidence, 442, 10, 0.5, 0.5, prior)
        peer_one = partial(by_quad, 442, 10, 0.5, prior)
        note = f"agree to {abs(one().log_bayes_factor - peer_one()[0]):.0e}"
        job = f"evidence, {name}, one case"
        yield Row(job, quick_time(one), QUAD, quick_time(peer_one), 2, note)


def g_posterior_rows():
    prior = gprior.HyperG()
    log_height = log_integrand(442, 10, 0.5, prior)

    def ours():
        return gprior.g_posterior(442, 10, 0.5, 0.5, prior)

    def peer_cdf(points):
        log_mass = by_quad(442, 10, 0.5, prior)[0]
        return integrate_to(log_mass, points)

    def integrate_to(log_mass, points):
        def density(t):
            return np.exp(log_height(t) - log_mass)

        return np.array([integrate.quad(density, -30, np.log(g))[0] for g in points])

    def peer_median():
        log_mass = by_quad(442, 10, 0.5, prior)[0]
        return optimize.brentq(lambda g: integrate_to(log_mass, [g])[0] - 0.5, 1, 1e4)

    for size in (1, 1000):
        points = np.geomspace(20, 200, size)
        gap = np.abs(np.exp(ours().log_cdf(points)) - peer_cdf(points)).max()
        yield Row(
            f"g_posterior and log_cdf at {size:,} g",
            quick_time(lambda points=points: ours().log_cdf(points)),
            QUAD,
            quick_time(partial(peer_cdf, points)),
            note=f"agree to {gap:.0e}",
        )
    yield Row(
        "g_posterior and its median",
        quick_time(lambda: ours().quantile(0.5)),
        "brentq on scipy quad",
        quick_time(peer_median),
        note=f"agree to {abs(ours().quantile(0.5) / peer_median() - 1):.0e}",
    )


def by_lstsq_and_quad(X, y):
    """The ingredients of a posterior mean and sd, from NumPy and SciPy."""
    X, y = X - X.mean(axis=0), y - y.mean()
    ols, residual = np.linalg.lstsq(X, y)[:2]
    r2 = 1 - residual[0] / (y @ y)
    return ols, np.linalg.inv(X.T @ X), by_quad(*X.shape, r2, gprior.HyperG())


def fit_rows():
    for n, p in ((442, 10), (10**6, 10), (4000, 2000)):
        X, y = regression(n, p)
        name, peer, target = (
            "lstsq, inv and quad",
            partial(by_lstsq_and_quad, X, y),
            None,
        )
        if p > 10:
            name, target = "numpy.linalg.lstsq alone", 4
            peer = partial(np.linalg.lstsq, X - X.mean(axis=0), y - y.mean())
        tracemalloc.start()
        posterior = gprior.fit(X, y)
        memory = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        gap = np.abs((posterior.ols - peer()[0]) / posterior.coef_sd).max()
        job = f"fit with sds, n = {n:,}, p = {p:,}"
        seconds = best_time(lambda X=X, y=y: gprior.fit(X, y).coef_sd, 1.5)
        note = f"least squares agree to {gap:.0e} sd; working memory {memory:.1f} X"
        yield Row(job, seconds, name, best_time(peer), target, note)
        if n < 10**6 and (result := run_r("zlm", np.column_stack([y, X]))):
            gap = np.abs(result[1][p:] / posterior.coef_sd - 1).max()
            note = f"the peer's sds differ by {gap:.0e}"
            yield Row(job, seconds, "R BMS::zlm", result[0], 2, note)


def ill_conditioned_row():
    X, y = regression(4000, 2000)
    X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    return Row(
        "fit with sds, n = 4,000, p = 2,000, twin columns",
        best_time(lambda: gprior.fit(X, y).coef_sd),
        "numpy.linalg.lstsq alone",
        best_time(partial(np.linalg.lstsq, X - X.mean(axis=0), y - y.mean())),
        note="ours is refined in extended precision",
    )


class ByHand:
    """The same posterior in NumPy and SciPy. All that can be stored is, untimed."""

    def __init__(self, X, y, prior):
        self.n, p = X.shape
        self.x_mean, self.y_mean, self.dof = X.mean(axis=0), y.mean(), self.n - 1
        X, y = X - self.x_mean, y - self.y_mean
        covariance = np.linalg.inv(X.T @ X)
        self.factor, self.diagonal = np.linalg.cholesky(covariance), np.diag(covariance)
        self.ols = covariance @ (X.T @ y)
        self.total, self.r2 = y @ y, y @ X @ self.ols / (y @ y)
        log_height = log_integrand(self.n, p, self.r2, prior)
        t = np.arange(-10, 30, 0.001)
        self.t = t[log_height(t) > log_height(t).max() - 20]
        self.cdf = special.softmax(log_height(self.t)).cumsum()
        nodes = np.linspace(self.t[0], self.t[-1], 30)
        self.shrinkage, self.weights = (
            special.expit(nodes),
            special.softmax(log_height(nodes)),
        )
        self.spread = self.total * (1 - self.shrinkage * self.r2) / self.dof

    def sample(self, size):
        random = np.random.default_rng(0)
        g = np.exp(np.interp(random.random(size), self.cdf, self.t))
        shrinkage = g / (1 + g)
        sigma2 = (
            self.total * (1 - shrinkage * self.r2) / random.chisquare(self.dof, size)
        )
        coef = random.standard_normal((size, len(self.ols))) @ self.factor.T
        coef *= np.sqrt(shrinkage * sigma2)[:, None]
        coef += shrinkage[:, None] * self.ols
        return coef, sigma2, g

    def slopes(self):
        """The centre and scale of each slope's t law, at each node in g."""
        variance = np.outer(self.diagonal, self.shrinkage * self.spread)
        return np.outer(self.ols, self.shrinkage), np.sqrt(variance)

    def predictions(self, rows, noise=1):
        rows = rows - self.x_mean
        leverage = ((rows @ self.factor) ** 2).sum(axis=1)
        variance = (
            np.outer(leverage, self.shrinkage) + 1 / self.n + noise
        ) * self.spread
        return self.y_mean + np.outer(rows @ self.ols, self.shrinkage), np.sqrt(
            variance
        )

    def moments(self, centre, scale):
        mean, inflation = centre @ self.weights, self.dof / (self.dof - 2)
        variance = inflation * scale**2 + (centre - mean[:, None]) ** 2
        return mean, np.sqrt(variance @ self.weights)

    def rough_interval(self, centre, scale):
        """From the one t law that has the right mean and standard deviation."""
        mean, sd = self.moments(centre, scale)
        half = special.stdtrit(self.dof, 0.975) * math.sqrt(1 - 2 / self.dof) * sd
        return np.array([mean - half, mean + half])

    def interval(self, centre, scale):
        """Two Newton steps from there, on the cdf of the mixture."""
        ends, dof = self.rough_interval(centre, scale), self.dof
        peak = self.weights / (math.sqrt(dof) * special.beta(0.5, dof / 2))
        for _ in range(2):
            z = (ends[..., None] - centre) / scale
            excess = special.stdtr(dof, z) @ self.weights - [[0.025], [0.975]]
            ends -= excess / ((1 + z**2 / dof) ** (-(dof + 1) / 2) / scale @ peak)
        return ends

    def summary(self):
        origin = self.predictions(np.zeros((1, len(self.ols))), noise=0)
        laws = [np.vstack(pair) for pair in zip(origin, self.slopes(), strict=True)]
        return np.vstack([*self.moments(*laws), self.interval(*laws)])


def summary_rows(n, p):
    """Draws, intervals and predictions, beside a posterior written by hand."""
    X, y = regression(n, p)
    posterior, peer = gprior.fit(X, y), ByHand(X, y, gprior.HyperG())
    gap = np.abs(peer.sample(10_000)[0].std(axis=0) / posterior.coef_sd - 1).max()
    for count in (1, 10_000):
        yield Row(
            f"sample, {count:,} of (β, σ², g), p = {p}",
            quick_time(partial(posterior.sample, count, rng=0)),
            "NumPy, stored factor and cdf of g",
            quick_time(partial(peer.sample, count)),
            note=f"the sds of 10,000 peer draws are within {gap:.0%}",
        )

    def row(job, ours, theirs, name="Newton, stored factor and grid in g"):
        low, high = ends = np.array(ours())[-2:]
        gap = (np.abs(theirs()[-2:] - ends) / (high - low)).max()
        note = f"ends agree to {gap:.0e} of the width"
        return Row(
            f"{job}, p = {p}", quick_time(ours), name, quick_time(theirs), note=note
        )

    def summary():
        return np.transpose([line[1:] for line in posterior.summary().rows])

    yield row("summary", summary, peer.summary)
    yield row("interval", posterior.interval, lambda: peer.interval(*peer.slopes()))
    yield row(
        "interval",
        posterior.interval,
        lambda: peer.rough_interval(*peer.slopes()),
        "one t law with the right mean and sd",
    )
    for label, new in (("one row", X[:1]), ("400 rows", X[:400])):
        yield row(
            f"predict with intervals, {label}",
            lambda new=new: posterior.predict(new).interval(),
            lambda new=new: peer.interval(*peer.predictions(new)),
        )


def prob_outside_rows(p, counts, neighbours=0):
    """Boxes that about ``counts`` slopes leave. We match or beat each error."""
    n = 4 * p
    X, y = regression(n, p, neighbours)
    posterior = gprior.fit(X, y, gprior.FixedG(n), intercept=False)
    inverse = np.linalg.inv(X.T @ X)
    lengths = np.sqrt(np.diag(inverse))
    correlation = (inverse + inverse.T) / 2 / np.outer(lengths, lengths)
    scales = posterior.coef_sd * math.sqrt((n - 2) / n)
    design = ", correlated columns" if neighbours else ""
    for count in counts:
        eps = stats.t.isf(count / (2 * p), n) * scales.mean()
        ours = partial(posterior.prob_outside, posterior.coef, eps, rng=0)
        value = ours().value
        job = f"prob_outside, p = {p:,}{design}, probability {value:.2g}"
        for peer, seconds, estimate, error in box_peers(correlation, n, eps / scales):
            matched = partial(ours, rtol=min(error / value, 0.0025))
            found = matched()
            note = (
                f"{found.value:.5g} ± {found.error:.1e}; "
                f"peer {estimate:.5g} ± {error:.1e}"
            )
            yield Row(job, best_time(matched, 0.3), peer, seconds, 10, note)


def box_peers(correlation, dof, half):
    """Each peer's name, seconds a call, first estimate and standard error.

    The error is the spread of repeated calls. At p = 1000, where a call takes many
    seconds, pmvt runs once and is taken at its word.
    """
    small = len(half) <= 100
    # SciPy's default of 1000 p points would take minutes a call at p = 1000.
    calls, points = (3, 100_000) if small else (2, 2000)
    law = stats.multivariate_t(shape=correlation, df=dof)
    start = time.perf_counter()
    outside = [
        1 - law.cdf(half, lower_limit=-half, maxpts=points, random_state=seed)
        for seed in range(calls)
    ]
    seconds = (time.perf_counter() - start) / calls
    name = f"scipy multivariate_t.cdf, {points:,} points"
    yield name, seconds, outside[0], np.std(outside, ddof=1)
    calls = 12 if small else 1
    if result := run_r("pmvt", correlation, calls, dof, *half):
        seconds, (claimed, *outside) = result
        error = np.std(outside, ddof=1) if small else claimed
        yield "R mvtnorm::pmvt", seconds / calls, outside[0], error


def mixed_prob_outside_rows():
    for name, prior in HYPERPRIORS.items():
        data = regression(442, 10)
        posterior, by_hand = gprior.fit(*data, prior), ByHand(*data, prior)
        eps = 3 * posterior.coef_sd.max()
        ours = partial(posterior.prob_outside, posterior.coef, eps, rng=0)

        def peer(by_hand=by_hand, centre=posterior.coef, eps=eps):
            errors = by_hand.sample(10**6)[0] - centre
            return np.mean(np.abs(errors).max(axis=1) > eps)

        share = peer()
        note = f"{ours()!r}; peer {share:.4g} ± {math.sqrt(share / 1e6):.1g}"
        job, baseline = (
            f"prob_outside, {name}, p = 10",
            "share of a million NumPy draws",
        )
        yield Row(job, quick_time(ours), baseline, quick_time(peer), note=note)
