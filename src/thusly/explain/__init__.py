"""Explanations: the provenance of a goal that holds, and the why-not provenance of one that does
not.

Nothing is recorded for this while the engines work, beyond a stamp on each derived fact and the
firing behind each written one. A proof is rebuilt from those when it is asked for, as in Soufflé
(Zhao, Subotić and Scholz, 2020).
"""

from thusly.explain.explainer import Explainer, named_production

__all__ = ["Explainer", "named_production"]
