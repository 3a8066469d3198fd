"""Why a goal holds, and why it does not.

Nothing is recorded for this while the engines work, beyond a stamp on each derived fact and the
firing behind each written one. A proof is rebuilt from those when it is asked for.
"""

from thusly.explain.explainer import Explainer, named_production

__all__ = ["Explainer", "named_production"]
