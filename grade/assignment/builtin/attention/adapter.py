"""Scaled dot-product attention: softmax(Q·Kᵀ/√d)·V.

The usual form is a forward function that returns (out, cache), and a backward
function of (dout, cache) that returns dQ, dK and dV. The variations are methods
of a class, a forward pass that returns the weights too, a backward pass that
takes Q, K, V and the weights by name, and the meanings of a mask.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, Callable

import numpy as np

from nabla import Answer, Case, Function, Student, Unfit

# From where a query may attend, to a mask in each convention.
MASKS: list[Callable[[Any], Any]] = [
    lambda allowed: allowed,
    lambda allowed: ~allowed,
    lambda allowed: np.where(allowed, 0, -1e9),
]
WEIGHTS = r"a|p|w|.*(att|weight|prob|softmax).*"


def attention(student: Student, case: Case) -> Answer:
    backward, forward = student.target, _forward(student)
    if backward.blank:
        raise NotImplementedError
    Q, K, V = case.inputs.values()
    allowed = case.given["mask"] == 1 if "mask" in case.given else None
    if case.options["mask"] == "causal":
        allowed = np.tri(Q.shape[-2], dtype=bool)
    extra = _masking(student, forward, allowed, case.options["mask"] == "causal", Q.shape[:-2])
    scores = Q @ K.swapaxes(-1, -2) / np.sqrt(Q.shape[-1])
    scores = scores if allowed is None else np.where(allowed, scores, -np.inf)
    weights = np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
    known = {"q(uer(y|ies))?": Q, "k(eys?)?": K, "v(alues?)?": V, WEIGHTS: weights}
    known["(d|grad|g|upstream|delta)_?(out(put)?|o|y|z|grad|context)?"] = case.upstream["dout"]
    known |= extra
    bound, outputs = _instance(student, Q.shape[-1]), {}
    if forward is not None:
        results = _results(forward, *bound, Q, K, V, **extra)
        outputs = Answer({"out": results[0]}).outputs
        known |= {"out(put)?|o": results[0], "cache|ctx|saved|memory": results[-1]}
    args = {}
    for i, name in enumerate(backward.params):
        values = [v for pattern, v in known.items() if re.fullmatch(pattern, name, re.IGNORECASE)]
        if values:
            args[name] = values[-1]
        elif i == 0:
            args[name] = case.upstream["dout"]
        elif "mask" in name:
            args[name] = None
        elif i < backward.required and forward is None:
            raise Unfit(f"unfinished: its {name} comes from a forward pass, which is missing")
        elif i < backward.required:
            raise Unfit(f"nabla cannot tell what to pass as {name}")
    return Answer(outputs, _gradients(backward(*bound, **args)))


def shapes(student: Student, _argument: object) -> dict[str, Any]:
    """Find the batch axes and the masks that the code is written for."""
    forward = _forward(student)
    ranks = [rank for rank in (0, 1, 2) if _runs(student, forward, (2, 5)[:rank])]
    taken = (forward or student.target).params
    masks = ["none"]
    if any("mask" in name for name in taken):
        masks += ["causal", "shared", "per_sample"]
    elif any("causal" in name for name in taken):
        masks += ["causal"]
    return {"options": {"rank": ranks or [0, 1], "mask": masks}}


def _runs(student: Student, forward: Function | None, batch: tuple[int, ...]) -> bool:
    """Tell whether the forward pass takes these batch axes; one of a single axis may use .T."""
    if forward is None:
        return bool(batch) != ("T" in student.target.value.__code__.co_names) and len(batch) < 2
    x = np.ones((*batch, 3, 4))
    with suppress(Exception):
        out = _results(forward, *_instance(student, 4), x, x.copy(), x.copy())[0]
        return np.shape(out) == x.shape and bool(np.allclose(out, 1))
    return False


def _forward(student: Student) -> Function | None:
    backward = student.target
    stem = re.sub("_?(backward|bwd|grad)_?", "", backward.name)
    names = [f"{stem}_forward", f"forward_{stem}", f"{stem}_fwd", stem, "forward", "__call__"]
    candidates = student.methods() if backward.class_name else student.functions()
    for name in names:
        for function in candidates:
            if function.name == name:
                if function.blank:
                    raise Unfit(f"unfinished: its forward pass, {name}, is still blank")
                if len(function.params) < 3 or function.params[0][0] not in "qQ":
                    raise Unfit(f"{name} does not take Q, K and V")
                return function
    return None


def _instance(student: Student, depth: int) -> list[Any]:
    """Return the object that a method is called on, or nothing for a function."""
    if not student.target.class_name:
        return []
    made = [method for method in student.methods() if method.name == "__init__"]
    return [student.target.owner(*[depth] * (made[0].required if made else 0))]


def _results(forward: Function, *args: Any, **extra: Any) -> list[Any]:
    for name in forward.params[3 : forward.required]:
        extra.setdefault(name, None)
    result = forward(*args, **extra)
    results = list(result) if isinstance(result, tuple) else [result]
    if results[0] is None:
        raise Unfit(f"unfinished: its forward pass, {forward.name}, is still blank")
    return results


def _masking(
    student: Student, forward: Function | None, allowed: Any, causal: bool, batch: tuple[int, ...]
) -> dict[str, Any]:
    """Return the argument that makes the code attend only where it is allowed to."""
    taken = (forward or student.target).params
    flags, masks = ([name for name in taken if word in name] for word in ("causal", "mask"))
    if allowed is None:
        return {}
    if causal and flags and "mask" not in flags[0]:
        return {flags[0]: True}
    if not masks:
        raise Unfit("unfinished: it takes no mask yet")
    # With equal scores and V = I, the output is the weights.
    sample = np.tri(2, dtype=bool)
    V = np.broadcast_to(np.eye(2), (*batch, 2, 2))
    for convert in MASKS if forward else []:
        with suppress(Exception):
            assert forward
            mask = {masks[0]: convert(sample)}
            out = _results(forward, *_instance(student, 2), 0 * V, 0 * V, V.copy(), **mask)[0]
            if np.allclose(out, [[1, 0], [0.5, 0.5]]):
                return {masks[0]: convert(allowed)}
    return {masks[0]: allowed}


def _gradients(result: Any) -> dict[str, Any]:
    if result is None:
        raise NotImplementedError
    if isinstance(result, dict):
        by_letter = {re.sub("^(d|grad)_?", "", key)[:1].upper(): v for key, v in result.items()}
        result = [by_letter[name] for name in "QKV" if name in by_letter]
    if not isinstance(result, (tuple, list)) or len(result) != 3:
        raise Unfit("it does not return dQ, dK and dV")
    return dict(zip("QKV", result))
