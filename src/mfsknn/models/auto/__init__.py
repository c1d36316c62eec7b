"""The learned ensemble: families of nearest-neighbour members on derived columns, blended. See docs/auto.md."""

from mfsknn.models.auto.derivation import Derivation
from mfsknn.models.auto.mode import Auto
from mfsknn.models.auto.recoding import Recoding
from mfsknn.models.auto.terms import Terms
from mfsknn.models.auto.voter import Blend, Family

# The mode, its voter (Blend), and the records that a model file holds inside that.
__all__ = ["Auto", "Blend", "Derivation", "Family", "Recoding", "Terms"]
