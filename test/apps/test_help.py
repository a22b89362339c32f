# SPDX-License-Identifier: Apache-2.0
"""What the command says to a user who is looking for the right words, or waiting."""

import contextlib
import os
import pty
import re
import select
import subprocess
import time

import pytest
from image_files import noise, nrrd_bytes
from program import BIN, refusal, succeed


def test_options_are_listed_in_groups():
    text = succeed("watershed", "--help").stdout.partition("EXAMPLES:")[0]
    parts = re.split(r"^(OPTIONS|INPUT|OUTPUTS|RUNNING):$", text, flags=re.MULTILINE)
    groups = {
        flag: name
        for name, body in zip(parts[1::2], parts[2::2], strict=True)
        for flag in re.findall(r"^ {2,10}(--[\w-]+)", body, re.MULTILINE)
    }
    expected = {
        "--level": "OPTIONS",
        "--channel": "INPUT",
        "--mask": "INPUT",
        "--mean": "OUTPUTS",
        "--memory": "RUNNING",
    }
    assert {flag: groups[flag] for flag in expected} == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("watreshed a b", "no command 'watreshed' (did you mean 'watershed'?)"),
        ("Nuclei a b", "(did you mean 'nuclei'?)"),
        ("help", "(did you mean '--help'?)"),
        ("frobnicate", "no command 'frobnicate'; see"),
        ("--threads=2 watershed a b", "the command must come before '--threads'"),
        ("-q watershed a b", "the command must come before '-q'"),
        ("watershed a b --levle 2", "watershed has no option '--levle' (did you mean '--level'?)"),
        ("watershed --min_size=2", "(did you mean '--min-size'?)"),
        ("watershed a b --thresh otsu", "(did you mean '--threshold'?)"),
        ("watershed a b -level 2", "(did you mean '--level'?)"),
        ("watershed a b --scale 2", "(grow has it)"),
        ("watershed a b --zzz", "no option '--zzz'; see"),
        ("watershed a b --level -inf", "--level: '-inf' is not"),
    ],
)
def test_mistyped_word_gets_a_suggestion(words, message):
    command, *arguments = words.split()
    assert message in refusal(*arguments, command=command)


def test_progress_bar_shows_the_time_left():
    """The image comes through a pipe, which is slowed down until the estimate appears."""
    data = nrrd_bytes(noise(400, 200, 200))
    screen, terminal = pty.openpty()
    command = [BIN / "cudaseg", "watershed", "-", "out.mha", "--relief", "--memory", "16M"]
    shown = b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        for start in range(0, len(data), 100_000):
            process.stdin.write(data[start : start + 100_000])
            time.sleep(0.03)
            if select.select([screen], [], [], 0)[0]:
                shown += os.read(screen, 1 << 16)
            if b" left" in shown:
                break
        process.terminate()
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
    assert re.search(rb"% watershed, about \d+ (s|min) left", shown)
