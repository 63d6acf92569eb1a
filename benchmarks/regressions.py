"""The priors and the simulated data that the regression jobs share."""

import math

import numpy as np

from posterior_consistency import gprior

HYPERPRIORS = {"hyper-g": gprior.HyperG(), "Zellner-Siow": gprior.ZellnerSiow()}


def regression(n, p, neighbours=0):
    """Normal columns, with this correlation between each and the next."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n, p))
    for j in range(1, p) if neighbours else ():
        X[:, j] = neighbours * X[:, j - 1] + math.sqrt(1 - neighbours**2) * X[:, j]
    return X, X @ random.normal(size=p) / math.sqrt(p) + random.normal(size=n)
