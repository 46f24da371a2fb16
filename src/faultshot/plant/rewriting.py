"""Giving plant.toml another content, while its comments and the order of its tables stay.

The tables of one machine may lie all over the file, so it is edited from heading to heading.
"""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from faultshot.errors import InputError
from faultshot.plant.editing import inline, with_line_ends_of
from faultshot.plant.sections import cut
from faultshot.plant.toml_keys import heading

Route = tuple[str, ...]
Content = dict[str, Any]

_OF_TABLES = ("machines", "points", "shafts")
"""The keys whose items get a heading each."""


@dataclass
class _Block:
    """A heading, and the lines up to the next. The first block of a file has no heading."""

    route: Route
    heading: str
    body: str


def rewritten(
    path: Path, text: str, content: Content, renames: Sequence[tuple[Route, Route]]
) -> str:
    """`text`, changed to hold `content`. The tables that are renamed take their comments along."""
    if tomllib.loads(text) == content:
        return text
    with suppress(tomllib.TOMLDecodeError, TOMLKitError):
        blocks = _renamed(list(_blocks(text.replace("\r\n", "\n"))), content, renames)
        bodies = {block.route: block.body for block in blocks}
        blocks += _new_blocks(content, (), bodies, _headed(blocks))
        headed = _headed(blocks)
        for block in blocks:
            _fill(block, content, headed)
        result = "".join(block.heading + block.body for block in blocks)
        if _without_empty_groups(tomllib.loads(result)) == _without_empty_groups(content):
            return with_line_ends_of(text, result if result.strip() else "# No machines.\n")
    raise InputError(
        f"{path} is laid out so that it cannot be changed for you. Nothing was moved. Give each "
        f"machine and each point a heading, such as {heading('machines', 'fan', 'points', 'DE')}."
    )


def table_at(content: Mapping[str, Any], route: Route) -> Content | None:
    table: Any = content
    for key in route:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def _blocks(text: str) -> Iterator[_Block]:
    lines, _, bodies = cut(text.removesuffix("\n") + "\n")
    for line, body in zip(lines, bodies, strict=True):
        route, table = [], tomllib.loads(line)
        while table:
            key, table = table.popitem()
            route.append(key)
        yield _Block(tuple(route), line, body)


def _renamed(
    blocks: list[_Block], content: Content, renames: Sequence[tuple[Route, Route]]
) -> list[_Block]:
    """The blocks that stay. One that goes leaves its comments to the one that it joins."""
    kept = {block.route: block for block in blocks if table_at(content, block.route) is not None}
    result: list[_Block] = []
    for block in blocks:
        if kept.get(block.route) is block:
            result.append(block)
            continue
        route = _new_route(block.route, renames)
        if route not in kept and table_at(content, route) is not None:
            kept[route] = _Block(route, heading(*route), block.body)
            result.append(kept[route])
        else:
            heir = kept.get(route, result[-1])
            heir.body = _with_lines(heir.body, _comments(block.body))
    return result


def _new_route(route: Route, renames: Sequence[tuple[Route, Route]]) -> Route:
    for old, new in sorted(renames, key=lambda pair: -len(pair[0])):
        if route[: len(old)] == old:
            return (*new, *route[len(old) :])
    return route


def _comments(body: str) -> str:
    """The lines that are comments, and those of keys that have one."""
    lines = [line.strip() for line in body.splitlines() if "#" in line]
    return "".join(f"{line}\n" if line[0] == "#" else f"# {line}\n" for line in lines)


def _with_lines(body: str, lines: str) -> str:
    """They go before the empty lines that part a block from the next."""
    text = body.rstrip("\n")
    return f"{text}\n{lines}{body[len(text) + 1 :]}" if lines else body


def _headed(blocks: Sequence[_Block]) -> set[Route]:
    """The tables that have a heading, or hold one that has."""
    return {block.route[: depth + 1] for block in blocks for depth in range(len(block.route))}


def _new_blocks(
    table: Content, route: Route, bodies: Mapping[Route, str], headed: set[Route]
) -> Iterator[_Block]:
    """A block for each machine, point and shaft whose keys have no place in the file yet."""
    is_group = len(route) in (1, 3) and route[-1] in _OF_TABLES
    inner = [
        key
        for key, value in table.items()
        if isinstance(value, dict) and (is_group or key in _OF_TABLES or (*route, key) in headed)
    ]
    if route not in bodies and not is_group and (len(inner) < len(table) or route not in headed):
        yield _Block(route, f"\n{heading(*route)}", "\n")
    written = tomllib.loads(bodies[route]) if inner and route in bodies else {}
    for key in inner:
        if key not in written:
            yield from _new_blocks(table[key], (*route, key), bodies, headed)


def _fill(block: _Block, content: Content, headed: set[Route]) -> None:
    """Make a block hold the keys of its table that no other block holds."""
    table = table_at(content, block.route) or {}
    wanted = {key: value for key, value in table.items() if (*block.route, key) not in headed}
    wanted = _without_empty_groups(wanted)
    written = tomllib.loads(block.body)
    if written == wanted:
        return
    document = tomlkit.parse(block.body)
    for key in written:
        if written[key] != wanted.get(key):
            del document[key]
    lines = "".join(
        f"{tomlkit.key(key).as_string()} = {tomlkit.item(inline(value)).as_string()}\n"
        for key, value in wanted.items()
        if written.get(key) != value
    )
    block.body = _with_lines(tomlkit.dumps(document), lines)


def _without_empty_groups(table: Content) -> Content:
    """An empty `points` means the same as none."""
    tidy = {k: _without_empty_groups(v) if isinstance(v, dict) else v for k, v in table.items()}
    return {key: value for key, value in tidy.items() if key not in _OF_TABLES or value != {}}
