"""The lecture's convention: backward(weights, X, y), with samples as rows.

Weights are a dict W1, b1, W2, b2. A deep network may instead take a list of
(W, b) pairs or of dicts; which one is found by trial.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Callable

import numpy as np

from nabla import Answer, Case, Function, Student, Unfit

Layers = list[tuple[Any, Any]]
Form = Callable[[Layers], Any]


def as_dict(layers: Layers) -> dict[str, Any]:
    return {f"{key}{i}": a for i, layer in enumerate(layers, 1) for key, a in zip("Wb", layer)}


FORMS: list[Form] = [
    as_dict,
    lambda layers: [{"W": W, "b": b} for W, b in layers],
    lambda layers: [[W, b] for W, b in layers],
    lambda layers: [{"w": W, "b": b} for W, b in layers],
    lambda layers: [{"weights": W, "bias": b} for W, b in layers],
]
_forms: dict[int, Form] = {}


def gradients(student: Student, case: Case) -> Answer:
    layers, form = _layers(case), _form(student, case)
    outputs = forward(student, case).outputs
    result = _call(student.target, form(layers), case.given["x"], case.given["y"][:, 0])
    if result is None:
        return Answer(grads={"W1": None})
    grads = _gradients(result, len(layers))
    if grads is None or (len(layers) > 2 and f"W{len(layers)}" not in grads):
        raise Unfit(f"it does not return the gradients of {len(layers)} layers")
    return Answer(outputs, grads)


def forward(student: Student, case: Case) -> Answer:
    """Run the forward pass that the backward pass calls, and the loss that was written for it."""
    form, x, y = _form(student, case), case.given["x"].copy(), case.given["y"][:, 0].copy()
    outputs: dict[str, object] = {}
    for function in _forward_passes(student):
        try:
            result = _call(function, form(_copied(_layers(case))), x)
        except Exception:
            continue  # if it matters, the backward pass will raise it too
        last = f"A{len(case.inputs) // 2}"
        if isinstance(result, dict) and np.size(result.get(last, ())) == len(x):
            outputs["prediction"] = np.reshape(result[last], (-1, 1))
        else:  # some of these is the prediction, or its logit
            for i, a in enumerate(a for a in _arrays(result) if a.size == len(x)):
                outputs[f"prediction?{i}"] = a.reshape(-1, 1)
                outputs[f"prediction?logit{i}"] = 0.5 + 0.5 * np.tanh(a.reshape(-1, 1) / 2)
        for loss in student.functions():
            if (
                outputs
                and loss.name == "крос_ентропія"
                and function.name in loss.calls
                and loss.id >= function.id
            ):
                with suppress(Exception):  # no part asks for the loss
                    outputs["loss"] = float(
                        np.asarray(_call(loss, form(_copied(_layers(case))), x, y)).item()
                    )
        if outputs:
            break
    return Answer(outputs)


def _layers(case: Case) -> Layers:
    arrays = list(case.inputs.values())
    return list(zip(arrays[::2], arrays[1::2]))


def _copied(layers: Layers) -> Layers:
    return [(W.copy(), b.copy()) for W, b in layers]


def _call(function: Function, weights: Any, *data: Any) -> Any:
    data_first = function.params[:1] in (["X"], ["x"], ["inputs"])
    return function(*data, weights) if data_first else function(weights, *data)


def _forward_passes(student: Student) -> list[Function]:
    called = student.target.calls
    return [f for f in student.functions() if f.name in called and f.accepts(2) and not f.is_class]


def _form(student: Student, case: Case) -> Form:
    """Find how the target takes its weights, and whether it can take this many."""
    target, deep = student.target, case.settings.get("deep", False)
    if target.id not in _forms:
        _forms[target.id] = _first_that_runs(student, 2) or _first_that_runs(student, 3) or as_dict
    form = _forms[target.id]
    if form is not as_dict and not deep:
        raise Unfit("it takes a list of layers, as the deep network does")
    return form


def _first_that_runs(student: Student, depth: int) -> Form | None:
    """Try the backward pass or, as that may be broken, its forward pass, on a small network."""
    x, y = np.full((2, 2), 0.5), np.ones(2)
    for function, data in [(student.target, (x, y))] + [
        (f, (x,)) for f in _forward_passes(student)
    ]:
        for form in FORMS:
            widths = [2] * depth + [1]
            layers = [(np.full((m, n), 0.5), np.zeros(n)) for m, n in zip(widths, widths[1:])]
            try:
                _call(function, form(layers), *data)
            except Exception:
                continue
            return form
    return None


def _arrays(value: object) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays(item)


def _gradients(result: Any, depth: int) -> dict[str, object] | None:
    """Name the gradients in a dict, a list of layers, or a tuple that holds one of those."""
    if isinstance(result, dict):
        named = {
            str(key).lower().removeprefix("d").removeprefix("grad_"): g for key, g in result.items()
        }
        names = [f"{key}{i}" for i in range(1, depth + 1) for key in "Wb"]
        grads = {name: named[name.lower()] for name in names if name.lower() in named}
        return grads if grads or result else dict.fromkeys(names)
    if not isinstance(result, (list, tuple)):
        return None
    layers = [_layer(item) for item in result]
    if len(layers) == depth and None not in layers:
        return as_dict([layer for layer in layers if layer])
    held = (_gradients(item, depth) for item in result if isinstance(item, (dict, list)))
    return next(filter(None, held), None) if result else {"W1": None}


def _layer(item: Any) -> tuple[Any, Any] | None:
    if isinstance(item, dict):
        named = {str(key).lower().removeprefix("d")[:1]: g for key, g in item.items()}
        return (named["w"], named["b"]) if len(item) == 2 and set(named) == {"w", "b"} else None
    if item is None:
        return None, None
    return (item[0], item[1]) if isinstance(item, (list, tuple)) and len(item) == 2 else None
