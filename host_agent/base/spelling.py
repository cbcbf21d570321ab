"""The names that someone may have meant by one that doesn't exist."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(word: str, known: Iterable[str], most: int = 1) -> list[str]:
    """The closest names, best first. It is empty when none is close."""
    return get_close_matches(word, set(known), most)


def did_you_mean(word: str, known: Iterable[str], otherwise: str, most: int = 1) -> str:
    """A sentence for the end of an error."""
    near = nearest(word, known, most)
    return f"Did you mean {' or '.join(near)}?" if near else otherwise
