"""Parses a cell so that a syntax error costs one top-level statement."""

from __future__ import annotations

import ast
import re
from typing import Any

_MAX_PROBLEMS = 50  # for one cell


def parse(cell: dict[str, Any]) -> tuple[list[ast.stmt], list[dict[str, Any]]]:
    """Return the statements that parse, and a problem for each that does not."""
    try:
        return ast.parse(cell["code"]).body, []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    lines = cell["code"].split("\n")
    starts = cell.get("statements") or [1]
    statements: list[ast.stmt] = []
    problems: list[dict[str, Any]] = []
    for start, end in zip(starts, [*starts[1:], len(lines) + 1]):
        text = "\n".join(lines[start - 1 : end - 1])
        try:
            statements += ast.increment_lineno(ast.parse(text), start - 1).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if len(problems) < _MAX_PROBLEMS:
                problems.append(_problem(error, text, start, cell["number"]))
    return statements, problems


def _problem(error: Exception, text: str, start: int, cell: int) -> dict[str, Any]:
    line, message = 1, "the statement is too deeply nested, or is not text"
    if isinstance(error, SyntaxError):
        line = min(error.lineno or 1, text.rstrip().count("\n") + 1)
        # Python counts the lines that its message mentions from the statement's first.
        message = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + start - 1), error.msg)
    return {
        "cell": cell,
        "line": start + line - 1,
        "message": message,
        "names": re.findall(r"(?m)^\s*(?:def|class)\s+([^\s(:]+)", text)[:_MAX_PROBLEMS],
    }
