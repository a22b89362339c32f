# SPDX-License-Identifier: Apache-2.0
"""The manual's links and paths lead somewhere, and so do the references to it in the source."""

import re

import pytest
from blocks import PAGES, ROOT

FOLDERS = ["apps", "benchmark", "cmake", "cuda", "docs", "examples", "include", "python", "src", "test", "tools"]
FOLDERS += ["wrapping", ".ci", ".github"]
SOURCES = [path for top in FOLDERS for path in (ROOT / top).rglob("*") if path.is_file() and path.suffix != ".pyc"]
MARKDOWN = sorted({*ROOT.glob("*.md"), *(path for path in SOURCES if path.suffix == ".md")})


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """The anchors that GitHub gives to the headings."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchors.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    return {f"{name}-{count}" if (count := anchors[:index].count(name)) else name for index, name in enumerate(anchors)}


def links_of(page):
    """Each relative link, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    links = links_of(page)
    return [link for link, path, anchor in links if not path.exists() or (anchor and anchor not in anchors_of(path))]


def missing_paths(page):
    """A path in backquotes starts at the root, or at cuda/ or cuda/include/. One with <name> in it is a pattern."""
    starts = "|".join(map(re.escape, [*FOLDERS, "cudaseg", *(path.name for path in ROOT.glob("cuda/*/"))]))
    paths = re.findall(rf"`((?:{starts})/[\w./-]*)[` ]", prose_of(page))
    return [path for path in paths if not any((ROOT / base / path).exists() for base in ("", "cuda", "cuda/include"))]


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert broken_links(page) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_source_path_exists(page):
    assert missing_paths(page) == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {path for _, path, _ in links_of(ROOT / "README.md")} == {ROOT / "README.md"}


def test_every_page_that_the_source_names_exists():
    named = {name.decode() for path in SOURCES for name in re.findall(rb"\bdocs/[\w/-]+\.md", path.read_bytes())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_checks_themselves(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c\n## Twice\n## Twice\n```sh\n# Comment\n```\n"
        "[1](#a-b-c) [2](page.md#twice-1) [3](https://itk.org) [4](#comment) [5](#twice-2) ![6](absent.png)\n"
        "`tools/dev test` `cudaseg/runtime/shape.h` `cuda/<name>/` `cuda/absent.h`\n"
    )
    assert broken_links(page) == ["#comment", "#twice-2", "absent.png"]
    assert missing_paths(page) == ["cuda/absent.h"]
