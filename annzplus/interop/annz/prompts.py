"""ANNz's questions, answered at a terminal or through a pipe."""

import sys
from collections import deque

from annzplus.errors import UserError

MAX_LINE = 10_000


class Answers:
    """Whole numbers from standard input. As in C++, blanks and line breaks both part them."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque()

    def ask(self, question: str, low: int, high: int, at_end: int | None = None) -> int:
        """A number from `low` to `high`. `at_end` is the answer once the input has run out."""
        print(f"{question}: ", end="", flush=True)
        while not self._waiting and (line := sys.stdin.readline(MAX_LINE)):
            self._waiting += line.split()
        word = self._waiting.popleft() if self._waiting else None
        if word is None or not sys.stdin.isatty():
            print(word or "")
        if word is None:
            if at_end is None:
                raise UserError(f"the input ended before the answer to {question!r}.")
            return at_end
        digits = word.removeprefix("+")
        if digits.isdecimal() and len(digits) < 20 and low <= int(digits) <= high:
            return int(digits)
        mistake = f"{question!r} takes a whole number from {low} to {high:,}, not {word[:40]!r}."
        if not sys.stdin.isatty():
            raise UserError(mistake)
        # A slip of the finger must not cost the training so far.
        print(mistake, file=sys.stderr)
        self._waiting.clear()
        return self.ask(question, low, high, at_end)
