"""Finds the relative links of Markdown pages that lead to no file or heading."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
INLINE_CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]\n]+\]: +(\S+)", re.MULTILINE)
HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)


def broken_links(pages: Iterable[Path], root: Path) -> list[str]:
    """A link that leaves the root counts as broken, whatever lies there."""
    return [
        f"{page.relative_to(root)}: {link}"
        for page in sorted(pages)
        for link in links(page)
        if not resolves(link, page, root)
    ]


def links(page: Path) -> list[str]:
    text = INLINE_CODE.sub("", prose(page))
    return [inline or defined for inline, defined in LINK.findall(text)]


def resolves(link: str, page: Path, root: Path) -> bool:
    url = urlsplit(link)
    if url.scheme:
        return True
    target = (page.parent / unquote(url.path) if url.path else page).resolve()
    if not target.exists() or not target.is_relative_to(root.resolve()):
        return False
    return not url.fragment or target.suffix != ".md" or unquote(url.fragment) in anchors(target)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them, which numbers a heading from its second use on."""
    names = Counter(
        re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        for heading in HEADING.findall(prose(page))
    )
    return {f"{name}-{use}" if use else name for name in names for use in range(names[name])}


def prose(page: Path) -> str:
    return FENCED_CODE.sub("", page.read_text(encoding="utf-8"))
