"""From a design matrix and a response to their posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterior_consistency._inputs import read_only, real_scalar
from posterior_consistency.gprior._data import regression_data, slope_vector
from posterior_consistency.gprior._evidence import evidence_from
from posterior_consistency.gprior._g_posterior import g_posterior_from
from posterior_consistency.gprior._least_squares import least_squares
from posterior_consistency.gprior._marginals import Mixture
from posterior_consistency.gprior._posterior import Posterior
from posterior_consistency.gprior._priors import HyperG, Prior
from posterior_consistency.gprior._statistics import degrees_of_freedom, statistics


def fit(
    X: ArrayLike | Mapping[Any, ArrayLike],
    y: ArrayLike,
    prior: Prior = HyperG(),  # noqa: B008 (priors are immutable)
    *,
    prior_mean: ArrayLike = 0,
    a: float = 0,
    b: float = 0,
    intercept: bool = True,
) -> Posterior:
    r"""The exact posterior of a linear regression under a g-prior.

    The errors are :math:`N(0, \sigma^2)` and the slopes have the prior

    .. math:: \beta \mid \sigma^2, g \sim N(\gamma,\, g \sigma^2 (X^\top X)^{-1}).

    By default there is an intercept with a flat prior, X in this formula is centred,
    and :math:`\sigma^2` has the prior :math:`1/\sigma^2`. The slopes' means and
    standard deviations are good to 1e-9, however ill-conditioned the design, up to
    the point where other columns reproduce one to twelve digits: it is then refused
    as dependent. If they reproduce y that closely, the residual counts as zero.

    Parameters
    ----------
    X : array_like, DataFrame or dict of columns, of shape (n, p)
        The regressors, with no column of ones; a 1-D input is one column. At most
        10,000 columns and 5e8 cells, on a scale between 1e-50 and 1e50. Turn a factor
        into dummies first, as ``pandas.get_dummies(X, drop_first=True)`` does.
    y : array_like or Series of length n
        The response. If X and y both have an index, it must be the same.
    prior : FixedG, EmpiricalBayes, HyperG or ZellnerSiow
        How g is treated.
    prior_mean : array_like
        The paper's :math:`\gamma`: one number for each slope, or one for all.
    a, b, intercept
        As in :func:`evidence`. The paper's model has ``intercept=False``.

    Raises
    ------
    ValueError
        If the posterior is improper, a column depends on others, y is constant, a
        column is categorical or a cell is not a finite number. The message says which.

    Examples
    --------
    >>> X = [[1, 1], [2, 0], [3, 0], [4, 1], [5, 1], [6, 0], [7, 1], [8, 0]]
    >>> posterior = fit(X, [2, 1, 4, 3, 7, 5, 8, 9])
    >>> posterior.summary()
    HyperG(c=3.0), n = 8, p = 2
    log Bayes factor 2.09201, shrinkage 0.825191
                  mean       sd     2.5%   97.5%
    ---------  -------  -------  -------  ------
    intercept  0.45078   1.7505  -2.6079  4.4865
    x0          0.9097  0.31784  0.15015  1.4511
    x1         0.66115    1.132  -1.6262  2.9074
    >>> print(posterior.predict([9, 1]).mean.round(3))
    [9.299]
    >>> print(f"{posterior.prob_outside(0, 3, rng=0).value:.3f}")
    0.025
    """
    design, response, labels = regression_data(X, y)
    n, p = design.shape
    # Refuse what we can before the costly step.
    dof = float(degrees_of_freedom(np.array(n), np.array(p), prior, a, intercept))
    b = real_scalar("b", b, 0, 1e120)
    names = labels or tuple(f"x{j}" for j in range(p))
    gamma = slope_vector("prior_mean", prior_mean, p, labels)
    (ols, root, explained, residual), means, remainders = least_squares(
        design, response, gamma, intercept, names
    )
    data = statistics(n, p, explained, residual, prior, a, b, intercept)
    g = g_posterior_from(data, prior)
    return Posterior(
        prior=prior,
        n=n,
        names=names,
        ols=read_only(ols),
        prior_mean=read_only(gamma),
        explained=explained,
        residual=residual,
        g=g,
        _evidence=evidence_from(data, prior),
        _mixture=Mixture(g, dof, residual + b, explained),
        _root=root,
        _means=means,
        _remainders=remainders,
        _has_intercept=bool(intercept),
        _labels=labels,
    )
