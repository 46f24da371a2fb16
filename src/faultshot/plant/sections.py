"""The text of plant.toml, cut at its headings so that one machine can be read or changed alone."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

_QUOTED = r"""'[^'\n]*'|"(?:[^"\\\n]++|\\.)*+\""""
_NAME = rf"[\w-]+|{_QUOTED}"
_HEADING = re.compile(
    rf"\n([ \t]*\[[ \t]*(?:machines[ \t]*\.[ \t]*({_NAME}))?(?:[^\]\"'\n]++|{_QUOTED})*+\])"
)


@dataclass(frozen=True, eq=False)
class Sections:
    """A cut may be wrong, as in an array of arrays. The pieces are then no valid TOML."""

    blocks: tuple[str, ...]
    """Each heading with the lines up to the next. The first block has no heading."""
    owners: tuple[str | None, ...]
    """Each block's machine, spelled as its heading has it."""

    @cached_property
    def texts(self) -> dict[str | None, str]:
        """The blocks of each machine, and under None all others."""
        texts: dict[str | None, str] = {}
        for owner, block in zip(self.owners, self.blocks, strict=True):
            texts[owner] = texts.get(owner, "") + block
        return texts

    def excerpt(self, owners: Collection[str]) -> str:
        """The file without any other machines."""
        return "".join(self.blocks[index] for index in self._indices(owners))

    def with_excerpt(self, owners: Collection[str], changed: str) -> str:
        """The file with each block of a `changed` excerpt in its place, and new ones at the end."""
        first, *others = sections_of(changed).blocks
        new = {_heading(block): block for block in others}
        blocks = [first, *self.blocks[1:]]
        for index in self._indices(owners)[1:]:
            blocks[index] = new.pop(_heading(blocks[index]), "")
        if new and not blocks[-1].endswith("\n\n"):
            blocks.append("\n")
        return "".join([*blocks, *new.values()])

    def _indices(self, owners: Collection[str]) -> list[int]:
        return [n for n, owner in enumerate(self.owners) if owner is None or owner in owners]


@lru_cache(maxsize=4)
def sections_of(text: str) -> Sections:
    """A text with a string of several lines is not cut, because that may hold anything."""
    if '"""' in text or "'''" in text:
        return Sections((text,), (None,))
    headings, owners, bodies = cut(text)
    return Sections(tuple(map(str.__add__, headings, bodies)), tuple(owners))


def cut(text: str) -> tuple[list[str], list[str | None], list[str]]:
    """Each block's heading, its machine, and its lines up to the next. The first has no heading."""
    first, *rest = _HEADING.split(f"\n{text}")
    bodies = [f"{first}\n"[1:], *(f"{body}\n" for body in rest[2::3])]
    bodies[-1] = bodies[-1][:-1]
    return ["", *rest[::3]], [None, *rest[1::3]], bodies


def _heading(block: str) -> str:
    return block.partition("\n")[0].strip()
