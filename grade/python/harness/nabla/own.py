"""For adapters to a network that follows no course: its globals, and one turn of its loop."""

from __future__ import annotations

import ast
import copy
import inspect
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from types import CodeType
from typing import Any, Callable

import numpy as np

from .budget import Budget, TooCostly
from .case import Unfit
from .compiler import Compiled, compile_tree
from .namespace import Namespace
from .standins import StandIn, Unavailable
from .steps import Module, Step
from .student import Student
from .syntax import NAMED, Facts, last_name, root

_REPORTING = re.compile(r"print|append|write|accura|evaluat|test|valid|score|plot|save")
_UNLOADED = (Unavailable, OSError, NameError)


class Own:
    """The student's globals as attributes. One that is set lasts until the case ends."""

    _student: Student

    def __init__(self, student: Student) -> None:
        self.__dict__["_student"] = student

    def __getattr__(self, name: str) -> Any:
        return self._student.find(name)

    def __setattr__(self, name: str, value: object) -> None:
        self._student.set(name, value)


class Loop(Own):
    """The training loop at a line, in the target or at the top level, paused before it begins.

    The statements that lead up to it have run, but the given names keep the given
    values. Its variables are attributes, and turn() runs its body once. Where the
    body cannot load its data, the given values stand in. Any other statement can
    be paused at too.
    """

    _turn: Callable[[], None]
    _failures: list[BaseException]

    def __init__(self, student: Student, line: int, given: dict[str, Any], cell: int = 0) -> None:
        super().__init__(student)
        home = student._home[0]
        data = frozenset(
            name for name, value in given.items() if isinstance(value, (np.ndarray, list))
        )
        split = _split(home.module, cell, line, frozenset(given), data)
        self.__dict__.update(_turn=split.turn(home), _failures=[])
        for name in split.stores:  # so that they are put back when the case ends
            student.set(name, None)
            del home.globals[name]

        def keep() -> None:
            home.globals.update(
                {name: given[name] for name in data if isinstance(home.globals[name], StandIn)}
            )

        hooks = {
            "_nabla_first": _first,
            "_nabla_items": _items,
            "_nabla_keep": keep,
            "_nabla_missing": Unavailable,
            "_nabla_unloaded": _UNLOADED,
        }
        for name, value in {
            **(_defaults(student) if split.inside else {}),
            **hooks,
            **given,
        }.items():
            student.set(name, value)
        for code, cheap in list(split.before):
            try:
                with Budget(cheap):
                    exec(code, home.globals)
            except TooCostly:
                split.before.remove((code, cheap))
            except (Exception, Unavailable) as error:
                self._failures.append(error)  # the loop may not need it
            home.globals.update(given)

    def turn(self) -> None:
        try:
            self._turn()
        except NameError as error:
            raise next(iter(self._failures), error) from None


def _first(items: Iterable[object]) -> Iterable[object]:
    # The number of epochs may have been set too low for a loop that stops one short.
    return (items.start,) if isinstance(items, range) else islice(items, 1)


def _items(items: Callable[[], Iterable[object]], spare: Callable[[], object]) -> Iterator[object]:
    """Go through the items, or if not even one can be loaded, through the spare one."""
    try:
        rest = iter(items())
        first = list(islice(rest, 1))
    except _UNLOADED:
        return iter([spare()])
    return chain(first, rest)


def _defaults(student: Student) -> dict[str, Any]:
    params = inspect.signature(student.target.value).parameters.values()
    empty: dict[object, object] = {
        inspect.Parameter.VAR_POSITIONAL: (),
        inspect.Parameter.VAR_KEYWORD: {},
    }
    return {
        p.name: empty.get(p.kind, p.default)
        for p in params
        if p.default is not p.empty or p.kind in empty
    }


class _Split:
    """A loop's body, and the statements before it that it depends on, compiled."""

    def __init__(
        self,
        step: Step,
        loop: ast.stmt,
        before: list[tuple[Step, ast.stmt]],
        data: frozenset[str],
        inside: bool,
    ) -> None:
        self.inside = inside
        self.stores = set().union(*(Facts(node).stores for _, node in [*before, (step, loop)]))
        # An earlier loop at the top level may fill a table, or may be training too.
        self.before = [(_compile(at, copy.deepcopy(node)), not at.runs) for at, node in before]
        # As a function it can be traced like any other, to find a faulty line.
        names = ", ".join(sorted({*Facts(loop).stores, "_nabla_turn"}))
        function: Any = ast.parse(f"def loop(): global {names}").body[0]
        fed = _Fed(data).generic_visit(_once(copy.deepcopy(loop)))
        function.body.append(_Lifted(step, returns=True).visit(fed))
        lifted = copy.copy(step)
        lifted.node = ast.fix_missing_locations(function)
        self._code = Compiled(lifted).code
        self._made: dict[Namespace, Callable[[], None]] = {}

    def turn(self, home: Namespace) -> Callable[[], None]:
        if home not in self._made:
            scope: dict[str, Any] = {}
            exec(self._code, home.globals, scope)
            self._made[home] = scope["loop"]
        return self._made[home]


@cache
def _split(
    module: Module, cell: int, line: int, given: frozenset[str], data: frozenset[str]
) -> _Split:
    for step in (step for step in module.steps if step.cell == cell):
        if not step.defines and step.node.lineno == line:
            earlier = [
                (s, s.node) for s in module.steps[: step.index] if not (s.defines or s.imports)
            ]
            return _Split(
                step,
                step.node,
                _needed(module, step.node, earlier, given, data),
                data,
                inside=False,
            )
        for function in ast.walk(step.node):
            body = function.body if isinstance(function, ast.FunctionDef) else []
            for i, node in enumerate(body):
                if node.lineno == line:
                    earlier = [(step, statement) for statement in body[:i]]
                    return _Split(
                        step, node, _needed(module, node, earlier, given, data), data, inside=True
                    )
    raise Unfit(f"there is no loop at line {line}")


def _needed(
    module: Module,
    loop: ast.stmt,
    earlier: list[tuple[Step, ast.stmt]],
    given: frozenset[str],
    data: frozenset[str],
) -> list[tuple[Step, ast.stmt]]:
    """Keep the statements that set or change what the loop reads, other than the given names."""
    wanted, kept = reached(module, Facts(loop).loads), []
    for step, node in reversed(earlier):
        facts = Facts(node)
        sets = facts.stores | ({node.name} if isinstance(node, NAMED) else set())
        changes = set(facts.amends)
        for call in (n.value for n in ast.walk(node) if isinstance(n, ast.Expr)):
            if isinstance(call, ast.Call) and last_name(call.func) not in ("fit", "train"):
                changes.add(root(call.func))
                for function in module.bindings.get(last_name(call.func), []):
                    changes |= function.facts.globals | function.facts.amends
        if isinstance(node, (ast.Import, ast.ImportFrom)) or wanted & (
            sets - given | changes - data
        ):
            wanted |= reached(module, facts.loads)
            kept.append((step, node))
    return kept[::-1]


def reached(module: Module, names: Iterable[str]) -> set[str]:
    """Return the names, with the globals that the definitions among them read in turn."""
    seen = set(names)
    pending = list(seen)
    while pending:
        for step in module.bindings.get(pending.pop(), []):
            if step.defines:
                pending += step.facts.reads - seen
                seen |= step.facts.reads
    return seen


def _once(loop: Any) -> ast.stmt:
    """Rewrite a loop to take one turn, and to do without the reports that it cannot make."""
    if not isinstance(loop, ast.For):
        once: Any = ast.parse("for _nabla_turn in (0,): pass").body[0]
        once.body = loop.body if isinstance(loop, ast.While) else [loop]
        loop = ast.copy_location(once, loop)
    loop.iter, loop.orelse = ast.Call(ast.Name("_nabla_first", ast.Load()), [loop.iter], []), []
    for i, node in enumerate(loop.body):
        called = last_name(getattr(getattr(node, "value", None), "func", node))
        reports = isinstance(node, ast.If) or _REPORTING.search(called)
        caught = "(Exception, _nabla_missing)" if reports else "_nabla_missing"
        if reports or isinstance(node, ast.Assign):
            loop.body[i] = _attempt(node, f"except {caught}: pass")
    result: ast.stmt = loop
    return result


def _attempt(node: ast.stmt, clauses: str) -> ast.Try:
    attempt: Any = ast.parse(f"try: pass\n{clauses}").body[0]
    for part in ast.walk(attempt):
        ast.copy_location(part, node)
    attempt.body = [node]
    result: ast.Try = attempt
    return result


class _Fed(ast.NodeTransformer):
    """Makes the statements in a loop do with the given data where they cannot load their own."""

    def __init__(self, data: frozenset[str]) -> None:
        self._data = data

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        stores = Facts(node).stores
        if stores and stores <= self._data:
            return _attempt(node, "except _nabla_unloaded: pass\nfinally: _nabla_keep()")
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        if Facts(node).stores & self._data:
            spare = re.sub(
                r"\w+", lambda m: m[0] if m[0] in self._data else "0", ast.unparse(node.target)
            )
            call: Any = ast.parse(f"_nabla_items(lambda: 0, lambda: ({spare}))", mode="eval").body
            for part in ast.walk(call):
                ast.copy_location(part, node.iter)
            call.args[0].body, node.iter = node.iter, call
        return self.generic_visit(node)


def _compile(step: Step, node: ast.stmt) -> CodeType:
    return compile_tree(ast.Module([_Lifted(step, returns=False).visit(node)], []), step)


class _Lifted(ast.NodeTransformer):
    """Makes a function's statement mean the same outside it."""

    def __init__(self, step: Step, returns: bool) -> None:
        self._owner = step.node.name.lstrip("_") if isinstance(step.node, ast.ClassDef) else ""
        self._returns = returns

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node

    def visit_Global(self, node: ast.Global) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node)

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        leave = ast.Return() if self._returns else ast.Pass()
        return ast.copy_location(leave, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._owner and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._owner}{node.attr}"
        return self.generic_visit(node)
