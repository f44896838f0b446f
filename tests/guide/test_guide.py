"""Follows each section of the guide and of the page on pytest, on the real PyTorch.

A block of Python is saved under the name in its first line, and a diff edits the last such file.
In a console block, `...` stands for any text, and a command that shows no output must succeed.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from rig import BUILD, ROOT, run

if "TORCH_PYTHON" not in os.environ:
    pytest.skip("run these with ./dev test --suite guide", allow_module_level=True)

SECTIONS = {
    section.partition("\n")[0].strip("# "): section
    for page in ("docs/guide.md", "docs/how-to/pytest.md")
    for section in (ROOT / page).read_text().split("\n## ")
    if "```console" in section
}
VARYING = (
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
    r"[-+]?\b(\d+m \d+s|[\d.]+ ?(us|ms|s))\b",
    r"(?<=compilog show )\d+",
    r"(?<=fxgraph/)\S+|(?<=aotautograd/)\S+",
    r"A compiled step is [\d.]+ times faster: .*? paid back after [\d,]+ calls\.",
    # The times are sometimes too close, and `verify` then says this in place of the above.
    r"The noise in the times allows no verdict on speed\. .*? uncompiled\.",
)


def steady(text):
    """The text without its wrapping, and without what differs from one run to the next."""
    return re.sub("|".join(VARYING), "N", " ".join(text.split()))


def edit(path, diff):
    old, new = (re.sub(rf"(?m)^(\{other}.*\n|[-+ ])", "", diff) for other in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(section, folder, env):
    """Yields each command, what the page shows under it, and its outcome."""
    exports = ""
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", section):
        if language == "python":
            program = folder / text.split()[1]
            program.write_text(text)
        elif language == "diff":
            edit(program, text)
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text):
            exports += f"{command}\n" if command.startswith("export ") else ""
            options = {"status": None, "timeout": 1800, "stderr": subprocess.STDOUT}
            yield command, shown, run("sh", "-c", exports + command, cwd=folder, env=env, **options)


def reader_environment(collector, folder):
    env = collector.env(
        TORCHINDUCTOR_CACHE_DIR=folder / "inductor",
        TORCHINDUCTOR_COMPILE_THREADS=1,
        OMP_NUM_THREADS=1,
        PYTHONPATH=BUILD / "lib/compilog/python",
        PYTEST_PLUGINS="compilog.pytest_plugin",
        COLUMNS=100,
    )
    env["PATH"] = f"{Path(os.environ['TORCH_PYTHON']).parent}{os.pathsep}{env['PATH']}"
    return env


@pytest.mark.parametrize("title", SECTIONS)
def test_the_commands_print_what_the_page_shows(title, new_collector, tmp_path):
    env = reader_environment(new_collector(), tmp_path)
    for command, shown, done in follow(SECTIONS[title], tmp_path, env):
        printed = done.stdout.replace(str(tmp_path), "/home/dev")
        if shown:
            parts = (re.escape(steady(part)) for part in re.split(r"(?m)^\.\.\.$", shown))
            assert re.fullmatch(".*".join(parts), steady(printed)), f"$ {command}\n{printed}"
        else:
            assert done.returncode == 0, f"$ {command}\n{printed}"
