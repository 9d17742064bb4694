"""Formulas: arithmetic in Python's syntax, which is parsed and walked but never run.

Beside numbers, names and `+ - * / %` there are the functions below, `mean(x)` over a kernel's
launches, and `a or b`, which is `b` where a capture has all that `b` names and not all of `a`.
"""

import ast
from collections.abc import Callable, Container, Mapping
from typing import Any

import numpy as np

_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: lambda top, bottom: top / np.where(bottom == 0, np.nan, bottom),
    ast.Mod: np.mod,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "floor": np.floor,
    "round": np.round,
    "only_zero": lambda value: np.where(value == 0, 0.0, np.nan),
}


def parse(text: str, meaning_of: Callable[[str], str | None] | None = None) -> ast.expr:
    """Words that stand for other formulas are replaced by them."""

    def expand(node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name) and meaning_of and (meaning := meaning_of(node.id)):
            return parse(meaning, meaning_of)
        return _with_operands(node, expand)

    parsed = ast.parse(text, mode="eval").body
    return expand(parsed) if meaning_of else parsed


def unknown_part(node: ast.expr) -> str | None:
    """The first piece of a parsed text that is no part of a formula."""
    match node:
        case ast.Name() | ast.BoolOp(op=ast.Or()) | ast.UnaryOp(op=ast.USub()):
            known = True
        case ast.Constant(value=number):
            known = type(number) in (int, float) and abs(number) < 1e300  # type: ignore[arg-type]
        case ast.BinOp(op=operator):
            known = type(operator) in _OPERATORS
        case ast.Call(func=ast.Name(id=name), args=given, keywords=[]):
            known = name in (*_FUNCTIONS, "mean") and len(given) == 1 + (name in ("min", "max"))
        case _:
            known = False
    inner = filter(None, map(unknown_part, _operands(node)))
    return next(inner, None) if known else ast.unparse(node)


def names_outside_means(node: ast.expr) -> tuple[str, ...]:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "mean":
        return ()
    inner = tuple(name for operand in _operands(node) for name in names_outside_means(operand))
    return (node.id,) if isinstance(node, ast.Name) else inner


def has_nested_means(node: ast.expr) -> bool:
    calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
    return any(ast.unparse(call.func) == "mean" and takes_mean(call.args[0]) for call in calls)


def choose(node: ast.expr, known: Container[str] = ()) -> ast.expr:
    """Settle each `or`, by the names that are `known`."""
    if isinstance(node, ast.BoolOp):
        options = [choose(option, known) for option in node.values]
        usable = (option for option in options if all(name in known for name in names(option)))
        return next(usable, options[0])
    return _with_operands(node, lambda operand: choose(operand, known))


def names(node: ast.expr) -> tuple[str, ...]:
    """In order of appearance."""
    if isinstance(node, ast.Name):
        return (node.id,)
    return tuple(dict.fromkeys(name for operand in _operands(node) for name in names(operand)))


def takes_mean(node: ast.expr) -> bool:
    """Whether a formula is about a whole kernel, and not about one launch."""
    return any(isinstance(part, ast.Name) and part.id == "mean" for part in ast.walk(node))


def evaluate(
    node: ast.expr, values: Mapping[str, Any], mean: Callable[[Any], Any] = np.mean
) -> Any:
    """Values are numbers or arrays. What is undefined, such as a division by zero, is NaN."""
    operands = [evaluate(operand, values, mean) for operand in _operands(node)]
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return np.float64(number)
        case ast.Name(id=name):
            return values[name]
        case ast.BinOp(op=operator):
            return _OPERATORS[type(operator)](*operands)
        case ast.UnaryOp():
            return -operands[0]
        case ast.Call(func=ast.Name(id=function)):
            return (mean if function == "mean" else _FUNCTIONS[function])(*operands)
    raise ValueError(f"not a formula: {ast.unparse(node)}")


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.UnaryOp():
            return [node.operand]
        case ast.Call():
            return node.args
        case ast.BoolOp():
            return node.values
    return []


def _with_operands(node: ast.expr, change: Callable[[ast.expr], ast.expr]) -> ast.expr:
    operands = [change(operand) for operand in _operands(node)]
    match node:
        case ast.BinOp():
            return ast.BinOp(operands[0], node.op, operands[1])
        case ast.UnaryOp():
            return ast.UnaryOp(node.op, operands[0])
        case ast.Call():
            return ast.Call(node.func, operands, [])
        case ast.BoolOp():
            return ast.BoolOp(node.op, operands)
    return node
