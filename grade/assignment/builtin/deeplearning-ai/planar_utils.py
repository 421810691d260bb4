"""Stands in for the course's module of this name, as far as the maths needs it."""

from typing import Any

import numpy as np


def sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))
