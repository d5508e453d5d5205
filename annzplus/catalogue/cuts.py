"""Applying a cut to a table, by walking its tree with NumPy.

As in SQL, a comparison with a missing value is unknown, and a row passes only if the cut is true.
"""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue.expressions import Cut
from annzplus.catalogue.expressions import parse as parse_form
from annzplus.errors import UserError, suggest
from annzplus.io.fields import is_text
from annzplus.io.tables import as_numbers, select


class _Value(NamedTuple):
    """An array or a constant, and which of its rows are missing."""

    data: Any
    missing: Any = np.False_


_COMPARISONS = {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt}
_COMPARISONS |= {ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_ARITHMETIC: dict[type, Any] = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply}
_ARITHMETIC |= {ast.Div: np.divide, ast.Pow: np.power, ast.Mod: np.mod}
_ARITHMETIC |= {ast.FloorDiv: np.floor_divide}
_BITS: dict[type, Any] = {ast.BitAnd: np.bitwise_and, ast.BitOr: np.bitwise_or}
_BITS |= {ast.LShift: np.left_shift, ast.RShift: np.right_shift}
_MATHS: dict[str, Any] = {"min": np.minimum, "max": np.maximum, "pow": np.power}
_MATHS |= {name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "hypot")}
_MATHS |= {name: getattr(np, name) for name in ("floor", "sin", "cos", "radians", "isfinite")}
_SEARCHES: dict[str, Callable[[str, str], bool]] = {"contains": operator.contains}
_SEARCHES |= {"startswith": str.startswith, "endswith": str.endswith}
# Each function's count of arguments.
FUNCTIONS = {name: function.nin for name, function in _MATHS.items()}
FUNCTIONS |= {"missing": 1, "isnan": 1} | dict.fromkeys(_SEARCHES, 2)


def parse(text: str) -> Cut:
    """Check a cut, and find the columns that it reads."""
    cut = parse_form(text)
    for node in ast.walk(cut.tree):
        if isinstance(node, ast.Call):
            name = _function(node)
            if name not in FUNCTIONS:
                advice = suggest(name, FUNCTIONS) or f" There are {', '.join(sorted(FUNCTIONS))}."
                raise cut.refusal(f"has an unknown function {name!r}.{advice}")
            if len(node.args) != FUNCTIONS[name]:
                raise cut.refusal(f"must give {name} {FUNCTIONS[name]} argument(s).")
    return cut


def passes(cut: Cut, table: pa.Table) -> Array:
    """Which of a table's rows pass."""
    table = select(table, list(cut.columns))
    try:
        with np.errstate(all="ignore"):
            result = _Walk(table).condition(cut.tree)
    except UserError as error:
        raise cut.refusal(f"cannot be applied: {error}") from None
    except OverflowError:
        raise cut.refusal("has a number that is too large.") from None
    return np.broadcast_to(result.data & ~result.missing, table.num_rows)


def _function(node: ast.Call) -> str:
    return str(getattr(node.func, "id", "")).removeprefix("f_")


def _kind(value: _Value) -> str:
    """NumPy's letter: b, i, u or f for numbers, and O for text."""
    if type(value.data) in (int, str):
        return "i" if type(value.data) is int else "O"
    return np.asarray(value.data).dtype.kind


def _decimal(single: Array) -> Array:
    """float32 as the shortest decimals that stand for it, which are what a CSV would hold."""
    exact = single.astype(np.float64)
    unit, result = 10 ** -np.floor(np.log10(np.abs(exact))), exact
    for digits in (8, 7, 6, 5):
        scale = unit * 10**digits
        scale = np.where(scale >= 1, np.rint(scale), scale)
        rounded = np.rint(exact * scale) / scale
        result = np.where(rounded.astype(np.float32) == single, rounded, result)
    return result


def _real(value: _Value) -> Any:
    data = value.data
    return _decimal(data) if getattr(data, "dtype", None) == np.float32 else np.float64(data)


def _whole(value: _Value) -> Any:
    """The 64 bits of an integer."""
    if type(value.data) is int:
        return np.uint64(value.data % 2**64)
    if _kind(value) == "f" and np.any((value.data % 1 != 0) & ~value.missing):
        raise UserError("bit masks need whole numbers. To join conditions, write `and` or `or`.")
    data = np.asarray(value.data)
    return (data.astype(np.int64) if _kind(value) == "f" else data).astype(np.uint64)


def _either(first: Any, second: Any) -> Any:
    """Where one of two values is missing. NumPy takes 40 times as long over a lone False."""
    return first if second is np.False_ else second if first is np.False_ else first | second


def _combine(conditions: list[_Value], decisive: bool) -> _Value:
    """`or` if one true condition decides, `and` if one false one does."""
    as_decisive: Any = np.asarray if decisive else np.logical_not
    decided = reduce(operator.or_, (as_decisive(c.data) & ~c.missing for c in conditions))
    missing = reduce(_either, (c.missing for c in conditions)) & ~decided
    return _Value(as_decisive(decided), missing)


class _Walk:
    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def value(self, node: ast.expr) -> _Value:
        if (method := getattr(self, f"_{type(node).__name__.lower()}", None)) is None:
            raise UserError("a list may only follow `in`. Write decimals with a point.")
        return method(node)  # type: ignore[no-any-return]

    def condition(self, node: ast.expr) -> _Value:
        value = self.value(node)
        inverted = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert)
        if _kind(value) != "b" and (inverted or _kind(value) in "fO"):
            raise UserError("it needs a comparison, such as `> 0`.")
        return _Value(np.asarray(value.data, bool), value.missing)

    def number(self, node: ast.expr) -> _Value:
        if isinstance(node, ast.Name):
            return self._numbers(as_numbers(self._table, self._column(node)))
        if _kind(value := self.value(node)) == "O":
            raise UserError(f"the text {value.data!r} stands where a number is needed.")
        return value

    def _column(self, node: ast.Name) -> str:
        return str(self._table.column_names[int(node.id[1:])])

    def _numbers(self, column: Any) -> _Value:
        missing = np.asarray(column.is_null()) if column.null_count else np.False_
        data = np.asarray(
            column.fill_null(pa.scalar(0).cast(column.type)) if missing.any() else column
        )
        return _Value(data, _either(missing, np.isnan(data)) if data.dtype.kind == "f" else missing)

    def _name(self, node: ast.Name) -> _Value:
        column = self._table[self._column(node)]
        if not is_text(column.type):
            return self.number(node)
        # FITS pads text, and cannot tell a null from an empty string.
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        words = [(word or "").strip() for word in coded.dictionary.to_pylist()]
        return _Value(np.array(words, object)[np.asarray(coded.indices)])

    def _constant(self, node: ast.Constant) -> _Value:
        return _Value(node.value.strip() if isinstance(node.value, str) else node.value)

    def _boolop(self, node: ast.BoolOp) -> _Value:
        return _combine(list(map(self.condition, node.values)), isinstance(node.op, ast.Or))

    def _unaryop(self, node: ast.UnaryOp) -> _Value:
        negation = isinstance(node.op, ast.Not)
        value = self.condition(node.operand) if negation else self.number(node.operand)
        if negation or isinstance(node.op, ast.Invert):
            inverse = np.logical_not(value.data) if _kind(value) == "b" else ~_whole(value)
            return _Value(inverse, value.missing)
        if isinstance(node.op, ast.UAdd):
            return value
        constant = type(value.data) in (int, float)
        return _Value(-(value.data if constant else _real(value)), value.missing)

    def _binop(self, node: ast.BinOp) -> _Value:
        left, right, sign = self.number(node.left), self.number(node.right), type(node.op)
        kinds, missing = _kind(left) + _kind(right), _either(left.missing, right.missing)
        if sign in (ast.BitAnd, ast.BitOr) and kinds == "bb":
            return _combine([left, right], sign is ast.BitOr)
        if sign in _BITS:
            return _Value(_BITS[sign](_whole(left), _whole(right)), missing)
        if sign not in _ARITHMETIC:
            raise UserError("it has an operator that cuts do not know.")
        if sign in (ast.Mod, ast.FloorDiv) and set(kinds) <= {"i", "u"}:
            # Exactly, so that `id % 10` means something for an ID of 19 digits.
            dtype = np.uint64 if getattr(left.data, "dtype", None) == np.uint64 else np.int64
            whole = _ARITHMETIC[sign](np.asarray(left.data, dtype), np.asarray(right.data, dtype))
            return _Value(whole, missing | (right.data == 0))
        result = _ARITHMETIC[sign](_real(left), _real(right))
        return _Value(result, missing | np.isnan(result))

    def _call(self, node: ast.Call) -> _Value:
        name = _function(node)
        if name in _MATHS:
            given = [self.number(argument) for argument in node.args]
            result = _MATHS[name](*map(_real, given))
            missing = reduce(operator.or_, (value.missing for value in given))
            if name == "isfinite":
                return _Value(result & ~missing)
            return _Value(result, missing | np.isnan(result))
        first, *others = map(self.value, node.args)
        if name not in _SEARCHES:
            return _Value(np.equal(first.data, "") if _kind(first) == "O" else first.missing)
        if _kind(first) + _kind(others[0]) != "OO":
            raise UserError(f"{name} needs text.")
        return _Value(np.vectorize(_SEARCHES[name], [bool])(first.data, others[0].data))

    def _compare(self, node: ast.Compare) -> _Value:
        results = []
        for sign, (left, right) in zip(
            node.ops, pairwise([node.left, *node.comparators]), strict=True
        ):
            value = self.value(left)
            if isinstance(sign, ast.In | ast.NotIn):
                items = getattr(right, "elts", [right])
                equal = _Value(np.False_)
                for item in items:
                    equal = _combine([equal, self._pair(operator.eq, value, left, item)], True)
                results.append(_Value(equal.data == isinstance(sign, ast.In), equal.missing))
            else:
                results.append(self._pair(_COMPARISONS[type(sign)], value, left, right))
        return _combine(results, False)

    def _pair(self, compare: Any, left: _Value, first: ast.expr, second: ast.expr) -> _Value:
        right = self.value(second)
        if (_kind(left) == "O") != (_kind(right) == "O"):
            if np.all(left.missing):  # an empty column has no type
                left = _Value("")
            else:
                left, right = self.number(first), self.number(second)
        a, b = left.data, right.data
        # Beside a float32 column, a Python number is rounded as that column was.
        if "f" in _kind(left) + _kind(right) and not {type(a), type(b)} & {int, float}:
            a, b = _real(left), _real(right)
        return _Value(np.asarray(compare(a, b), bool), _either(left.missing, right.missing))
