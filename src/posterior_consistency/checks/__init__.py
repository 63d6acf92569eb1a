"""The book's checks. Each shows a tick that says what it checked, or raises.

A claim that is shown to be false raises :class:`FalseClaim`. One that is neither
proved nor refuted raises :class:`UndecidedClaim`: it never passes by default. One
whose two sides are the same expression is refused.

The symbolic checks read arithmetic, powers, ``exp``, ``log``, ``sin``, ``cos``,
``tan`` and their inverses, ``sinh``, ``cosh``, ``tanh``, ``erf``, ``erfc``, the gamma
function and its kin, ``Abs``, ``Max``, ``Min`` and :class:`Sinc`. They carry out an
unevaluated ``Derivative``, ``Subs``, ``Integral`` or finite ``Sum``. Anything else is
undecided. A symbol is real, and may be assumed whole, nonzero or of one sign.
"""

from ._certified import Supremum, bounded, supremum
from ._expressions import Sinc, define
from ._numeric import close, exact, illustrate, observed
from ._symbolic import identity, inequality, limit, summable
from ._ticks import FalseClaim, UndecidedClaim, refuted

__all__ = [
    "FalseClaim",
    "Sinc",
    "Supremum",
    "UndecidedClaim",
    "bounded",
    "close",
    "define",
    "exact",
    "identity",
    "illustrate",
    "inequality",
    "limit",
    "observed",
    "refuted",
    "summable",
    "supremum",
]
