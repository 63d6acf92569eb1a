"""Finite alphabets, random histograms and Barron's example.

No package offers these models. Exact values come from mpmath.
"""

from collections import Counter
from functools import partial

import mpmath
import numpy as np

from benchmarks.by_hand import nonparametric as by_hand
from benchmarks.harness import Race, cases
from benchmarks.notes import agree, agree_as_logs, correct, memory
from posterior_consistency import nonparametric
from posterior_consistency.nonparametric import barron

TITLE = "Finite alphabets, random histograms and Barron's example"

mp = mpmath.mp.clone()
mp.dps = 50
DYADIC = [2**k for k in range(51)]
FORMULA = "The formula in NumPy"


def correct_logs(exact, ours, theirs):
    exact = np.array(exact, float)
    return correct(exact, ours, theirs, np.maximum(np.abs(exact), 1))


def affinity(size):
    truth = np.array([0.5, 0.25, 0.25])
    f = np.random.default_rng(0).dirichlet([5, 5, 5], size)
    f[0] = truth + [2**-20, -(2**-20), 0]

    def note(ours, theirs):
        pairs = zip(map(mp.mpf, f[0]), map(mp.mpf, truth), strict=True)
        exact = mp.log(mp.fsum(a**0.25 * b**0.75 for a, b in pairs))
        return f"{correct(exact, ours[0], theirs[0])[:-1]}, for two nearly equal laws."

    return Race(
        f"Log affinity of {size:,} pair{'s' * (size > 1)} of laws on three letters",
        partial(nonparametric.log_affinity, f, truth, 0.25),
        FORMULA,
        lambda: np.log(f**0.25 @ truth**0.75),
        note,
    )


def atoms(size, letters):
    random = np.random.default_rng(0)
    laws = random.dirichlet([1] * letters, size)
    prior, log_laws = nonparametric.AtomPrior(laws), np.log(laws)
    counts = random.multinomial(10_000, laws[0])

    def theirs():
        logs = log_laws @ counts
        return logs - by_hand.log_sum(logs)

    return Race(
        f"Posterior over {size:,} laws on {letters} letters",
        lambda: prior.posterior(counts).log_weights,
        f"{FORMULA}, with the logarithms stored",
        theirs,
        agree_as_logs,
    )


def alphabet(n):
    grid = [(i, j, 12 - i - j) for i in range(1, 11) for j in range(1, 12 - i)]
    laws, truth, rate = np.array(grid) / 12, np.array([6, 4, 2]) / 12, 0.04
    prior, far = nonparametric.AtomPrior(laws), laws[:, 0] < 0.3

    def ours():
        table = nonparametric.alphabet_types(n, truth, prior, far)
        slow = table.exceptional(rate)
        return table.log_moment(1), table.log_missed(slow), table.log_probability(slow)

    return Race(
        f"Sum over every sample of {n} from three letters, with {len(laws)} laws",
        ours,
        FORMULA,
        partial(by_hand.alphabet_types, n, truth, laws, far, rate),
        agree_as_logs,
    )


def coin(n):
    def note(ours, theirs):
        a = mp.mpf(n // 2 + 1)
        tail = (3 / mp.mpf(16)) ** a / a * mp.hyp2f1(2 * a, 1, a + 1, 0.25)
        exact = mp.log(2 * tail / mp.beta(a, a))
        return correct_logs(exact, ours[n // 2], theirs[n // 2])

    return Race(
        f"Posterior tail mass for every outcome of {n:,} coin tosses",
        lambda: nonparametric.coin_types(n, 0.5, 0.25, 0.75).log_posterior,
        "A running sum of binomial terms in NumPy",
        partial(by_hand.coin_tails, n, 0.25),
        note,
    )


def dyadic_prior():
    return nonparametric.HistogramPrior(DYADIC, log_weights=-np.log(DYADIC))


def histogram(n):
    x, prior = np.random.default_rng(0).beta(2, 3, n), dyadic_prior()

    def ours():
        return prior.posterior(x).log_bayes_factors

    def exact(k):
        sizes = Counter(np.unique(np.floor(x * k), return_counts=True)[1].tolist())
        crowding = mp.fsum(m * mp.loggamma(size + 1) for size, m in sizes.items())
        return n * mp.log(k) + crowding + mp.loggamma(k) - mp.loggamma(n + k)

    return Race(
        f"Bayes factors of histograms with 1 to 2⁵⁰ bins, n = {n:,}",
        ours,
        "NumPy, sorting once and counting at each size",
        partial(by_hand.histogram_log_bayes_factors, x, DYADIC),
        lambda a, b: f"{correct_logs([*map(exact, DYADIC)], a, b)} {memory(ours)}",
    )


def fitted_histogram():
    """The library's posterior; and by hand, each size's weight and Dirichlet shapes."""
    x, bins = np.random.default_rng(0).beta(2, 3, 10_000), DYADIC[:13]
    logs = by_hand.histogram_log_bayes_factors(x, bins)
    shapes = [np.histogram(x, k, (0, 1))[0] + 1 for k in bins]
    weights = np.exp(logs - by_hand.log_sum(logs))
    return nonparametric.HistogramPrior(bins).posterior(x), weights, shapes


def histogram_density(size):
    posterior, weights, shapes = fitted_histogram()
    at, finest = np.random.default_rng(1).random(size), len(shapes[-1])
    table = weights @ [np.repeat(s / s.mean(), finest // len(s)) for s in shapes]
    return Race(
        f"Density of a fitted random histogram at {size:,} point{'s' * (size > 1)}",
        partial(posterior.density, at),
        "A stored table of the finest bins",
        lambda: table[(at * finest).astype(int)],
        agree,
    )


def histogram_draws(size):
    posterior, weights, shapes = fitted_histogram()
    random = np.random.default_rng(1)
    at = random.random(200)

    def theirs():
        blocks = [
            len(s) * random.dirichlet(s, count)[:, (at * len(s)).astype(int)]
            for s, count in zip(shapes, random.multinomial(size, weights), strict=True)
            if count
        ]
        return random.permutation(np.vstack(blocks))

    return Race(
        f"{size:,} draw{'s' * (size > 1)} of a fitted random histogram, at 200 points",
        partial(posterior.sample, at, size, rng=random),
        "NumPy's Dirichlet sampler, once for each number of bins",
        theirs,
        lambda a, b: "Both are exact.",
    )


def entropy():
    prior, bins = dyadic_prior(), np.array(DYADIC)
    log_weights = -np.log(bins) - np.log(np.sum(1 / bins))
    return Race(
        "Bounds on the entropy of the histograms with up to 100 bins",
        lambda: nonparametric.entropy_bounds(prior, 0.125, 0.5, 100).upper,
        f"{FORMULA}, for the upper bound alone",
        lambda: by_hand.log_sum((log_weights + bins * np.log(17))[bins <= 100] / 2),
        agree,
    )


def barron_levels(n):
    x = np.random.default_rng(0).random(n)

    def ours():
        posterior = barron.posterior(x)
        return posterior.log_steps, posterior.level_quantile(0.5)

    return Race(
        f"Barron's posterior and its median level, n = {n:,}",
        ours,
        "A loop over the levels, and an integral for the finest",
        partial(by_hand.barron_steps, x),
        agree,
    )


JOBS = [
    *cases(affinity, 1, 100_000),
    *cases(atoms, (10, 3), (10_000, 20)),
    *cases(alphabet, 10, 600),
    *cases(coin, 50, 100_000),
    *cases(histogram, 100, 10**6),
    *cases(histogram_density, 1, 100_000),
    *cases(histogram_draws, 1, 10_000),
    *cases(entropy),
    *cases(barron_levels, 1000, 100_000),
]
