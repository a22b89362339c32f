# SPDX-License-Identifier: Apache-2.0
"""The fenced blocks of the manual. A comment on the line above a block may say one of two things about it:

<!-- not run: the reason -->
<!-- tested as: a-name -->      a test elsewhere asks for it with block_named("a-name")
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LANGUAGES = {"bash": "sh", "shell": "sh", "c++": "cpp", "py": "python", "": "text"}


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    excuse: str | None
    name: str | None

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def read_page(page):
    lines = page.read_text().splitlines(keepends=True)
    opening = None
    for number, line in enumerate(lines):
        fence = re.fullmatch(r"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*", line)
        if opening is None and fence:
            opening, mark, language = number, fence[1], fence[2].lower()
        elif fence and fence[1].startswith(mark) and not fence[2]:
            notes = dict(re.findall(r"<!-- (not run|tested as): (\S.*?) -->", lines[opening - 1] if opening else ""))
            text = textwrap.dedent("".join(lines[opening + 1 : number]))
            language = LANGUAGES.get(language, language)
            yield Block(page, opening + 2, language, text, notes.get("not run"), notes.get("tested as"))
            opening = None
    assert opening is None, f"{page.name}:{opening + 1} opens a block that never ends"


def all_blocks():
    return [block for page in PAGES for block in read_page(page)]


def blocks_to_run(language):
    return [block for block in all_blocks() if block.language == language and not (block.excuse or block.name)]


def header_examples():
    """What the ITK classes' comments show between Doxygen's marks for code."""
    for header in sorted(ROOT.glob("include/*.h")):
        text = header.read_text()
        for found in re.finditer(r"\\code\n(.*?) \* \\endcode", text, re.DOTALL):
            code = re.sub(r"(?m)^ \* ?", "", found[1])
            yield Block(header, text.count("\n", 0, found.start(1)) + 1, "cpp", code, None, None)


def block_named(name):
    (block,) = (block for block in all_blocks() if block.name == name)
    return block
