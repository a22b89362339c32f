# SPDX-License-Identifier: Apache-2.0
"""Builds the manual, the Python reference and the C++ reference into build/site/. Start it through `tools/dev docs`."""

import json
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "docs"
PAGES = WORK / "pages"
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)(?=[)#])")


def gather(file: Path) -> None:
    """Copies a file to its place among the pages, and everything that it links to."""
    copy = PAGES / file.relative_to(ROOT)
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, copy)
    if file.suffix == ".md":
        copy.write_text(LINK.sub(lambda link: "](" + page_for(file.parent, link[1]), file.read_text()))


def page_for(folder: Path, link: str) -> str:
    """Gathers the target of a link, and returns the link on the site. Source files and folders get a page each."""
    target = (folder / link).resolve()
    if target.suffix in (".md", ".jpg", ".png"):
        gather(target)
        return link
    page = PAGES / f"{target.relative_to(ROOT)}.md"
    page.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        files = sorted(str(file.relative_to(target)) for file in target.rglob("*") if file.is_file())
        body = "".join(f"- [{name}]({page_for(target.parent, f'{target.name}/{name}')})\n" for name in files)
    else:
        language = {".h": "cpp", ".cuh": "cpp", ".cu": "cpp", ".cpp": "cpp", ".py": "python"}.get(target.suffix, "text")
        body = f"`````{language}\n{target.read_text()}`````\n"
    page.write_text(f"---\nsearch:\n  exclude: true\n---\n# `{target.relative_to(ROOT)}`\n\n{body}")
    return f"{link.rstrip('/')}.md"


def menu() -> list[object]:
    """The README's table of the manual, with a section for each row, and then the references."""
    table = (ROOT / "README.md").read_text().partition("## Manual")[2]
    rows = re.findall(r"^\| (\w[^|]*) \|(.*\]\(.*)$", table, re.MULTILINE)
    sections = [{title: LINK.findall(links)} for title, links in rows]
    return ["README.md", *sections, {"Python reference": "python/cudaseg.html"}, {"C++ reference": "cpp/index.html"}]


if __name__ == "__main__":
    shutil.rmtree(PAGES, ignore_errors=True)
    gather(ROOT / "README.md")
    subprocess.run(["doxygen", "tools/docs/Doxyfile"], cwd=ROOT, check=True)
    modules = ["cudaseg", "cudaseg.filters", "cudaseg.dask"]
    subprocess.run(["pdoc", "--docformat", "numpy", "--no-show-source", "-o", PAGES / "python", *modules], check=True)
    settings = (ROOT / "tools" / "docs" / "mkdocs.yml").read_text()
    (WORK / "mkdocs.yml").write_text(f"{settings}nav: {json.dumps(menu())}\n")
    subprocess.run(["mkdocs", "build", "--site-dir", ROOT / "build" / "site"], cwd=WORK, check=True)
    print("The site starts at", ROOT / "build" / "site" / "index.html")
