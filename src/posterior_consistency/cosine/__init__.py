r"""The cosine model :math:`f_\theta(x) \propto 1 + \cos\theta x` on [0, 1]."""

from ._distances import hellinger, kl, l1
from ._likelihood import log_likelihood
from ._model import cdf, density, sample
from ._posterior import Posterior, posterior

__all__ = [
    "Posterior",
    "cdf",
    "density",
    "hellinger",
    "kl",
    "l1",
    "log_likelihood",
    "posterior",
    "sample",
]
