"""An installed tree: it can be moved, built against, read about and completed."""

import re
import subprocess
import sys

import pytest
from rig import BIN, ROOT, Terminal, commands, environment, run, sanitizers

EXAMPLE = ROOT / "examples/toy_compiler.c"
FLAGS = [f"-fsanitize={sanitizers()}"] if sanitizers() else []


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    base = tmp_path_factory.mktemp("moved")
    run("cmake", "--install", BIN.parent, "--prefix", base / "first")
    return (base / "first").rename(base / "second")


def check_example(program, moved, collector, **variables):
    env = collector.env(PATH="/usr/bin:/bin", **variables)
    run(moved / "bin/compilog", "run", program, EXAMPLE, env=env)
    lines = collector.value("SELECT data ->> 'lines' FROM events WHERE kind = 'parsed'")
    assert lines == EXAMPLE.read_text().count("\n")
    assert collector.rows("SELECT name, detail FROM spans") == [("parse", str(EXAMPLE))]


def test_the_example_builds_with_pkg_config(moved, new_collector, tmp_path):
    [description] = moved.rglob("compilog.pc")
    env = environment(PKG_CONFIG_PATH=description.parent)
    flags = run("pkg-config", "--cflags", "--libs", "compilog", env=env).stdout.split()
    run("gcc", EXAMPLE, *FLAGS, *flags, "-o", tmp_path / "toy")
    check_example(tmp_path / "toy", moved, new_collector(), LD_LIBRARY_PATH=description.parents[1])


def test_the_example_builds_with_cmake(moved, new_collector, tmp_path):
    settings = [f"-DCMAKE_PREFIX_PATH={moved}", f"-DCMAKE_C_FLAGS={' '.join(FLAGS)}"]
    run("cmake", "-S", EXAMPLE.parent, "-B", tmp_path, *settings, env=environment(CC="gcc"))
    run("cmake", "--build", tmp_path)
    for program in ("toy_compiler", "toy_compiler_static"):
        check_example(tmp_path / program, moved, new_collector())


@pytest.mark.skipif(bool(sanitizers()), reason="Python cannot load a sanitized library")
def test_python_finds_the_moved_package_and_library(moved, collector):
    script = "import compilog; compilog.emit('note'); print(compilog.__file__)"
    done = run(moved / "bin/compilog", "run", sys.executable, "-c", script, env=collector.env())
    assert done.stdout.startswith(str(moved))
    assert collector.rows("SELECT kind FROM events") == [("note",)]


def manual(moved, name):
    [page] = moved.glob(f"share/man/man?/{name}.?")
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n", page)
    assert shown.stderr == ""
    return " ".join(shown.stdout.split())


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) - {"--help", "--version"}


def test_the_manual_has_each_commands_usage_options_and_example(moved):
    page = manual(moved, "compilog")
    for command in commands():
        shown = run(BIN / "compilog", command, "--help").stdout.replace("Usage: ", "")
        for line in shown.splitlines()[1:]:
            if not line.endswith(("Options:", "Example:", "COMPILOG_DIR)", "this help")):
                assert " ".join(line.split()) in page


def test_each_other_program_has_a_manual_with_its_options(moved):
    for program in set((moved / "bin").iterdir()) - {moved / "bin/compilog"}:
        usage = run(program, "--help").stdout.partition("Example")[0]
        assert options_in(usage) <= options_in(manual(moved, program.name))


def test_the_manuals_name_every_function_and_variable(moved):
    header = (moved / "include/compilog.h").read_text()
    library = manual(moved, "libcompilog")
    assert [f for f in re.findall(r"(compilog_\w+)\(", header) if f"{f}()" not in library] == []

    pages = " ".join(manual(moved, page.stem) for page in moved.glob("share/man/man?/*"))
    sources = "".join(
        path.read_text() for path in ROOT.glob("client/**/*.[cp]*") if path.suffix in (".c", ".py")
    )
    assert {
        name for name in re.findall(r'"(COMPILOG_[A-Z_]+)"', sources) if name not in pages
    } == set()


def test_the_sample_and_the_manual_agree_on_every_setting(moved, tmp_path):
    sample = (moved / "share/doc/compilog/compilogd.conf").read_text()
    settings = re.findall(r"^#(\w+ = \w+)$", sample, re.MULTILINE)
    known = re.findall(r'\{"[a-z]+\.(\w+)", &', (ROOT / "daemon/base/config.c").read_text())
    assert [setting.split()[0] for setting in settings] == known
    [page] = moved.glob("share/man/man5/compilogd.conf.5")
    assert re.findall(r"^\.TP\n\.B (.*)", page.read_text(), re.MULTILINE) == settings

    (tmp_path / "all.conf").write_text(re.sub(r"^#(?=\w)", "", sample, flags=re.MULTILINE))
    run(BIN / "compilogd", "--config", tmp_path / "all.conf", "--check-config")


COMPLETIONS = [
    ("sch", "schema"),
    ("--dir /tmp rebu", "rebuild"),
    ("prune --old", "--older-than"),
    ("status --format pro", "prometheus"),
    ("report --format bo", "both>"),
    ("schema graph_b", "graph_breaks"),
]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_options_and_values(moved, shell, tmp_path):
    argv, setup = {
        "bash": (["bash", "--norc", "-i"], f". {moved}/share/bash-completion/completions/compilog"),
        "zsh": (
            ["zsh", "-f", "-i"],
            f"fpath+=({moved}/share/zsh/site-functions); autoload compinit; compinit -u -D",
        ),
    }[shell]
    # Under zsh the leak checker can wait for ever for the program to stop.
    env = environment(TERM="xterm", HOME=tmp_path, ASAN_OPTIONS="detect_leaks=0")
    with Terminal(*argv, env=env) as terminal:
        terminal.type(f"PS1='ready$?'; setopt prompt_subst; {setup}\n")
        terminal.read(until="ready0")
        for typed, completed in COMPLETIONS:
            terminal.shown = ""
            # Ctrl-A and Ctrl-E turn the completed line into one that prints its last word.
            terminal.type(f"compilog {typed}\t\x01printf '<%s>' \x05\n")
            terminal.read(until="<compilog>")
            assert f"<{completed}" in terminal.read(until="ready0")


CONTAINER = """
mount -t tmpfs none /mnt && mkdir /mnt/socket /mnt/spool
mount --bind "$1" /mnt/socket && mount --bind "$1/spool" /mnt/spool && mount -t tmpfs none "$1"
export COMPILOG_SOCKET=/mnt/socket/ingest.sock COMPILOG_SPOOL=/mnt/spool COMPILOG_RUN=contained
while read -r unit; do
    echo 'int x;' | compilog-cc gcc -x c -c - -o "/mnt/$unit.o" && echo done
done
compilog sync
"""


def test_a_container_reports_through_two_mounts_across_a_restart(collector):
    namespaces = ["unshare", "--map-root-user", "--mount"]
    if run(*namespaces, "true", status=None).returncode:
        pytest.skip("this user may not make user namespaces")
    argv = [*namespaces, "sh", "-ec", CONTAINER, "-", collector.dir]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, env=environment(), bufsize=0, **pipes) as container:
        for step in (collector.stop, collector.start, collector.sync):
            container.stdin.write(b"unit\n")
            assert container.stdout.readline() == b"done\n"
            step()
        container.stdin.close()
    assert container.returncode == 0
    statement = "SELECT r.name, r.uid, count(*) FROM compiles JOIN runs AS r ON r.id = run_id"
    assert collector.rows(statement) == [("contained", collector.dir.stat().st_uid, 3)]
