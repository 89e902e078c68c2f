"""Keywords as the options of the command line."""

import difflib
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._results import BadInput

SCOPES: dict[str, str] = {name.replace("-", "_"): each["scope"] for name, each in json.loads(_core.options).items()}


def check_keywords(options: Mapping[str, Any], *, at_launch: bool) -> None:
    for name in options:
        if name not in SCOPES:
            near = difflib.get_close_matches(name, SCOPES, 1)
            hint = f"did you mean '{near[0]}'?" if near else f"the keywords are {', '.join(SCOPES)}"
            raise BadInput(f"there is no keyword '{name}'; {hint}")
        if at_launch and SCOPES[name] == "load":
            raise BadInput(f"'{name}' says how code is loaded, so give it to load(), not to a launch")


def _items(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def with_list(options: Mapping[str, Any], name: str, more: Sequence[str]) -> dict[str, Any]:
    """Adds to a repeated option. A lone string is one item, not its letters."""
    return {**options, name: [*_items(options.get(name)), *([more] if isinstance(more, str) else more)]}


def option_words(options: Mapping[str, Any]) -> list[bytes]:
    """`max_instructions=9` is --max-instructions=9, and a list repeats its option. None and False leave it out."""
    words = []
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if name == "check" and value is not None and not isinstance(value, str):
            value = "all" if value is True else ",".join(value or ["none"])
        if value is True:
            words.append(option)
        elif value is not False:
            words += [f"{option}={os.fsdecode(each) if isinstance(each, bytes) else each}" for each in _items(value)]
    return [os.fsencode(word) for word in words]
