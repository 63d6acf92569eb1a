"""Finite alphabets, random histograms and Barron's example, in NumPy and SciPy."""

import math

import numpy as np
from scipy import special


def log_sum(logs):
    top = logs.max()
    return top + math.log(np.exp(logs - top).sum())


def alphabet_types(n, truth, atoms, far, rate):
    """Three log sums over the samples of three letters, under equal prior weights.

    They are the mean integrated likelihood ratio of the far atoms; the part of that
    mean from samples that give them posterior mass below exp(-rate n); and the
    probability of the other samples.
    """
    low, high = np.triu_indices(n + 1)
    counts = np.array([low, high - low, n - high])
    factorials = special.gammaln(np.arange(n + 1) + 1)
    log_truth = factorials[n] - factorials[counts].sum(axis=0) + np.log(truth) @ counts
    ratios, sums = np.log(atoms / truth), []
    for start in range(0, len(low), 1000):  # blocks that stay in the processor's cache
        block = counts[:, start : start + 1000].astype(float)
        logs = [ratios[part] @ block for part in (far, ~far)]
        tops = [each.max(axis=0) for each in logs]
        pairs = zip(logs, tops, strict=True)
        sums.append([top + np.log(np.exp(each - top).sum(0)) for each, top in pairs])
    inside, outside = np.hstack(sums) - math.log(len(atoms))
    slow = inside - np.logaddexp(inside, outside) > -rate * n
    moments = inside + log_truth
    return log_sum(moments), log_sum(moments[~slow]), log_sum(log_truth[slow])


def coin_tails(n, low):
    """The log posterior mass outside (low, 1 - low), for each number of heads.

    A tail of a beta law is a tail of a binomial law, so one running sum gives all.
    """
    k = np.arange(n + 2)
    factorials = special.gammaln(k + 1)
    logs = factorials[-1] - factorials - factorials[::-1]
    logs += k * math.log(low) + k[::-1] * math.log1p(-low)
    at_least = np.logaddexp.accumulate(logs[::-1])[:-1]
    return np.logaddexp(at_least, at_least[::-1])


def histogram_log_bayes_factors(x, bins):
    """Against the uniform density, for increasing powers of two as numbers of bins."""
    x, n, logs, crowding = np.sort(x), len(x), [], math.inf
    for k in bins:
        if crowding:  # once every point has a bin to itself, it keeps one
            cells = np.floor(x * k)
            ends = np.flatnonzero(cells[1:] != cells[:-1])
            tally = np.bincount(np.diff(ends, prepend=-1, append=n - 1))
            crowding = tally @ special.gammaln(np.arange(len(tally)) + 1)
        if k < 1000 * n:
            rising = math.lgamma(n + k) - math.lgamma(k) - n * math.log(k)
        else:  # the log-gammas would cancel
            rising = n * (n - 1) / (2 * k) * (1 - (2 * n - 1) / (6 * k))
            rising += (n * (n - 1)) ** 2 / (12 * k**3)
        logs.append(crowding - rising)
    return np.array(logs)


def barron_steps(x):
    """The log mean likelihood of Barron's step densities, and their median level."""
    x, n = np.sort(x), len(x)
    order = np.argsort(np.diff(x))
    left, right = x[:-1][order], x[1:][order]
    last = max(int((2 * (right[0] - left[0])) ** -0.5), 10 * n)
    levels = np.arange(math.isqrt(n // 2) + 1, last + 1)
    half = levels.astype(float) ** 2
    # Only neighbours nearer than a cell's width can share a cell.
    near, occupied = np.searchsorted(right - left, 0.5 / half), np.full(len(half), n)
    for i in np.flatnonzero(near).tolist():
        cells, m = 2 * half[i], near[i]
        occupied[i] -= np.count_nonzero(np.floor(cells * right[:m]) <= cells * left[:m])
    possible = occupied <= half
    levels, half, K = levels[possible], half[possible], occupied[possible].astype(float)
    # The log of the product of (half - i) / (half - i / 2) over i < K.
    pairs = K * (K - 1) / (2 * half)
    logs = -pairs / 2 - pairs * (2 * K - 1) / (8 * half) - 7 * pairs**2 / (24 * half)
    coarse = half < 1000 * K  # elsewhere the log-gammas would cancel
    h, k, lgamma = half[coarse], K[coarse], special.gammaln
    logs[coarse] = lgamma(h + 1) - lgamma(h - k + 1) + k * math.log(2)
    logs[coarse] -= lgamma(2 * h + 1) - lgamma(2 * h - k + 1)
    terms = np.exp(logs + (n - K) * math.log(2)) / half
    root = math.sqrt(n * (n - 1)) / 2
    total = terms.sum() + math.sqrt(math.pi) / (2 * root) * math.erf(
        root / (last + 0.5)
    )
    median = levels[np.searchsorted(terms.cumsum(), total / 2)]
    return math.log(6 / math.pi**2 * total), median
