"""Write diabetes.json: posteriors for the diabetes data, without the library.

Usage: python -m tests.gprior.make_diabetes
"""

import json
from pathlib import Path

from sklearn.datasets import load_diabetes

from tests.gprior.make_evidence import mp, posterior_of_g

SOURCE = (
    "Computed in 60 digits by make_diabetes.py. The data are those of Efron, Hastie, "
    "Johnstone and Tibshirani (2004), Least Angle Regression, Annals of Statistics, "
    "unscaled, as scikit-learn ships them."
)
PRIORS = {
    "fixed_g_n": ("fixed_g_n", None),
    "local_eb": ("local_eb", None),
    "hyper_g_3": ("hyper_g", 3),
    "zellner_siow": ("zellner_siow", None),
}


def centred(column):
    mean = mp.fsum(column) / len(column)
    return [value - mean for value in column]


def rounded(value):
    return float(mp.nstr(value, 15))


def reference():
    frame, response = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    n, p = frame.shape
    X = mp.matrix([centred(frame[name].tolist()) for name in frame]).T
    y = mp.matrix(centred(response.tolist()))
    inverse = (X.T * X) ** -1
    ols = inverse * (X.T * y)
    total = mp.norm(y) ** 2
    w = mp.norm(y - X * ols) ** 2 / total
    results = {}
    for key, prior in PRIORS.items():
        log_bayes_factor, law = posterior_of_g(n, p, w, *prior)
        # Given s = g / (1 + g), the slopes have mean s ols and covariance
        # s E(σ² | s) inverse, where E(σ² | s) = total (1 - s R²) / (n - 3).
        mean = mp.fdot(law)
        between = mp.fsum(weight * (s - mean) ** 2 for s, weight in law)
        within = mp.fsum(weight * s * (1 - s * (1 - w)) for s, weight in law)
        within *= total / (n - 3)
        results[key] = {
            "log_bf": rounded(log_bayes_factor),
            "shrinkage": rounded(mean),
            "coef": [rounded(mean * slope) for slope in ols],
            "coef_sd": [
                rounded(mp.sqrt(within * inverse[j, j] + between * ols[j] ** 2))
                for j in range(p)
            ],
        }
    return {"source": SOURCE, "names": list(frame), "priors": results}


if __name__ == "__main__":
    text = json.dumps(reference(), indent=1)
    Path(__file__).with_name("diabetes.json").write_text(text + "\n")
