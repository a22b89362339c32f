# SPDX-License-Identifier: Apache-2.0
"""The C++ of the manual and of the headers' comments builds against the installed package, and runs.

A block that has includes of its own is a program, and is compiled by itself; `main` may be left out. The others are
fragments, which share one translation unit and given.h. In a fragment, a comment such as `// blend.h` starts a
file of that name, until `// main.cpp`.
"""

import re
from pathlib import Path

import pytest
from blocks import block_named, blocks_to_run, header_examples
from projects import SOURCE, build, install, succeed
from sample_files import lacks_ray_tracing

BLOCKS = [block for block in [*blocks_to_run("cpp"), *header_examples()] if not lacks_ray_tracing(block)]


def files_of(block):
    """Each file's text, with a #line so that the compiler's errors name the page."""
    files, name = {}, "main.cpp"
    for number, line in enumerate(block.text.splitlines(keepends=True), block.line):
        if start := re.match(r"// (\w+\.(h|cu|cpp))\b", line):
            name = start[1]
        files[name] = files.get(name, f'#line {number} "{block.page}"\n') + line
    return files


PROGRAMS = [block for block in BLOCKS if "#include" in files_of(block)["main.cpp"]]
FRAGMENTS = [block for block in BLOCKS if block not in PROGRAMS]


def as_program(block):
    text = files_of(block)["main.cpp"]
    if re.search(r"\bmain\s*\(", text):
        return text
    end = text.index("\n", text.rindex("#include")) + 1
    return f"{text[:end]}int main() {{ {text[end:]}}}\n"


def write_fragments(project, package):
    headers = {path.name for path in (package / "include").glob("*.h")}
    includes, bodies, sources = ['#include "given.h"\n'], [], []
    for index, block in enumerate(FRAGMENTS):
        files = files_of(block)
        body = files.pop("main.cpp")
        for name, text in files.items():
            (project / name).write_text("#pragma once\n" * name.endswith(".h") + text)
        sources += [name for name in files if not name.endswith(".h")]
        used = {f"itk{name}.h" for name in re.findall(r"itk::(\w+)", body)} & headers
        includes += [f'#include "{name}"\n' for name in sorted(used) + [name for name in files if name.endswith(".h")]]
        run = f"struct : Given {{ void Run() {{\n{body}}} }} fragment; fragment.Run(); return 0;"
        bodies.append(f'if (argv[1] == std::string("{index}")) {{ {run} }}\n')
    (project / "main.cpp").write_text(
        f"{''.join(includes)}int main(int, char ** argv) {{\n{''.join(bodies)}return 1; }}\n"
    )
    return sources


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    package = install(tmp_path_factory.mktemp("package"))
    project = tmp_path_factory.mktemp("project")
    sources = write_fragments(project, package)
    lines = [
        block_named("find-package").text,
        "if(CudaSegmentation_HAS_CUDA)\n  enable_language(CUDA)\nendif()",
        f"cudaseg_add_kernels(segment {' '.join(sources)})",
        "target_link_libraries(segment PRIVATE ${ITKConvolution_LIBRARIES})",
        f'target_include_directories(segment PRIVATE "{SOURCE}/test/docs")',
    ]
    for index, block in enumerate(PROGRAMS):
        (project / f"program{index}.cpp").write_text(as_program(block))
        lines.append(f"add_executable(program{index} program{index}.cpp)")
        lines.append(f"target_link_libraries(program{index} PRIVATE CudaSegmentation ${{ITK_LIBRARIES}})")
    (project / "CMakeLists.txt").write_text("\n".join(lines))
    return build(project, package)


@pytest.mark.parametrize("block", FRAGMENTS, ids=str)
def test_a_fragment_runs(block, programs, among_samples):
    succeed(programs / "segment", FRAGMENTS.index(block))


@pytest.mark.parametrize("block", PROGRAMS, ids=str)
def test_a_program_runs_and_writes_the_files_that_it_names(block, programs, among_samples):
    succeed(programs / f"program{PROGRAMS.index(block)}")
    assert all(Path(name).exists() for name in re.findall(r'"(\w+\.(?:nii\.gz|mha|nrrd|png))"', block.text))
