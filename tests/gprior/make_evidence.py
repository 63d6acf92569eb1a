"""Write evidence.csv: log Bayes factors and shrinkages, without the library.

Usage: python -m tests.gprior.make_evidence

The model has an intercept with a flat prior, and the prior 1/σ² on the variance.
"""

from pathlib import Path

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60
STEPS_PER_WIDTH = 20  # tuned: enough for the 25 digits that are written
DEPTH = 80  # the sums stop where the integrand is exp(-DEPTH) of its peak

TINY = "0.000000000001"
# n, p, and the values of 1 - R², which are exact decimals.
CASES = [
    (5, 1, ["1", "0.75", TINY]),
    (5, 2, [TINY]),
    (5, 3, ["0.25", TINY]),
    (10, 2, ["0.35"]),
    (20, 18, ["0.05"]),
    (30, 5, ["0.5"]),
    (100, 1, ["1", "0.6"]),
    (100, 10, ["0.9"]),
    (100, 90, ["0.1"]),
    (100, 98, ["0.5", TINY]),
    (1000, 3, ["0.997"]),
    (1000, 500, ["1", "0.25"]),
    (1000, 900, [TINY]),
    (10**4, 100, ["0.8"]),
    (10**4, 9998, [TINY]),
    (10**6, 1, ["0.999999"]),
    (10**6, 1000, ["0.999"]),
    (10**6, 500_000, ["0.6", "0.25"]),
    (10**9, 1, ["1", "0.999999998", TINY]),
    (10**9, 5 * 10**8, ["0.5"]),
    (10**9, 9 * 10**8, ["1", "0.05"]),
]
PRIORS = [("hyper_g", 3), ("hyper_g", 4), ("zellner_siow", ""), ("local_eb", "")]


def log_bayes_factor_given(g, n, p, w):
    return ((n - 1 - p) * mp.log1p(g) - (n - 1) * mp.log1p(g * w)) / 2


def trapezoid_rule(log_height):
    """Pairs (t, mass) that integrate exp(log_height), which has one mode."""
    low, high = mp.mpf(-60), mp.mpf(100)
    while high - low > 1e-9:
        middle = (low + high) / 2
        rising = log_height(middle + 1e-15) > log_height(middle)
        low, high = (middle, high) if rising else (low, middle)
    width = 1 / mp.sqrt(max(1, -mp.diff(log_height, low, 2)))
    step, top = width / STEPS_PER_WIDTH, log_height(low)
    for t, stride in (low, step), (low - step, -step):
        while (height := log_height(t)) > top - DEPTH:
            yield t, step * mp.exp(height)
            t += stride


def posterior_of_g(n, p, w, prior, c):
    """The log Bayes factor, and pairs (g / (1 + g), posterior weight)."""
    if prior in ("fixed_g_n", "local_eb"):
        f_ratio = (1 - w) * (n - 1 - p) / (w * p)
        g = mp.mpf(n if prior == "fixed_g_n" else max(f_ratio - 1, 0))
        return log_bayes_factor_given(g, n, p, w), [(g / (1 + g), 1)]

    def log_height(t):
        g = mp.exp(t)
        if prior == "hyper_g":
            log_prior = mp.log(mp.mpf(c - 2) / 2) - c * mp.log1p(g) / 2
        else:
            log_prior = (mp.log(n / (2 * mp.pi)) - 3 * t - n / g) / 2
        return log_bayes_factor_given(g, n, p, w) + log_prior + t

    rule = list(trapezoid_rule(log_height))
    total = mp.fsum(mass for _, mass in rule)
    return mp.log(total), [(mp.sigmoid(t), mass / total) for t, mass in rule]


def lines():
    yield "n,p,one_minus_r2,prior,c,log_bf,shrinkage"
    for n, p, decimals in CASES:
        for w in decimals:
            for prior, c in PRIORS:
                log_bayes_factor, law = posterior_of_g(n, p, mp.mpf(w), prior, c)
                results = [
                    mp.nstr(value, 25, strip_zeros=False) if value else 0
                    for value in (log_bayes_factor, mp.fdot(law))
                ]
                yield ",".join(map(str, [n, p, w, prior, c, *results]))


if __name__ == "__main__":
    Path(__file__).with_name("evidence.csv").write_text("\n".join(lines()) + "\n")
