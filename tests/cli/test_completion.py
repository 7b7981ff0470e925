"""The completion scripts, in real shells: each test presses Tab and looks at what happens."""

import re
import shlex
import subprocess

import pexpect
import pytest
from command import environment
from help_text import commands, options

pytestmark = pytest.mark.slow

# Ctrl-T prints the line as the editor holds it. The quotes keep an echo of the set-up from matching.
SETUP = {
    "bash": """source {script}; bind -x '"\\C-t": echo "<""<$READLINE_LINE>"">"'""",
    "zsh": """fpath=({script.parent} $fpath); autoload compinit; compinit -u -D; bindkey -e; """
           """show() {{ print -r "<""<$BUFFER>"">" }}; zle -N show; bindkey '^T' show""",
    "fish": """source {script}; bind \\ct 'echo "<""<"(commandline)">"">"'""",
}
START = {"bash": "bash --norc", "zsh": "zsh -f", "fish": "fish --no-config"}


@pytest.fixture(scope="module", params=SETUP)
def shell(request):
    return request.param


@pytest.fixture(scope="module")
def script(shell, run, tmp_path_factory):
    path = tmp_path_factory.mktemp(shell) / "_stackmill"
    path.write_bytes(run("--generate", shell, status=0).raw)
    return path


@pytest.fixture(scope="module")
def tab(shell, script, tmp_path_factory):
    """Types arguments and a Tab, and returns the arguments that the shell then shows."""
    folder = tmp_path_factory.mktemp("files")
    (folder / "my trace.xt").touch()
    (folder / "sources.txt").touch()
    (folder / "sources").mkdir()
    env = environment({"HOME": script.parent, "INPUTRC": "/dev/null"})
    child = pexpect.spawn(START[shell], cwd=folder, env=env, encoding="utf-8", dimensions=(50, 500))
    child.delaybeforesend = None
    child.sendline(SETUP[shell].format(script=script) + "; echo 'set'' up'")
    child.expect_exact("set up")

    def press(typed):
        child.send(f"stackmill {typed}\t\x14")
        child.expect("<<stackmill (.*?)>>")
        shown = child.match[1]
        child.send("\x15")
        return shown

    yield press
    child.close(force=True)


@pytest.mark.parametrize("typed, completed", [
    ("fla", "flame "),
    ("--vers", "--version "),
    ("--generate z", "--generate zsh "),
    ("help cal", "help callers "),
    ("top --foc", "top --focus "),
    ("top a.xt --stri", "top a.xt --strict "),
    ("top --format mar", "top --format markdown "),
    ("top --format=mar", "top --format=markdown "),
    ("top --by lab", "top --by label:"),
    ("heap --by st", "heap --by stack "),
    ("top my", "top my\\ trace.xt "),
    ("top --strict my", "top --strict my\\ trace.xt "),
    ("top top --from=fol", "top top --from=folded "),
    ("fold -o my", "fold -o my\\ trace.xt "),
    ("list --source sou", "list --source sources/"),
    ("record --clock c", "record --clock cpu "),
    ("store in", "store init "),
    ("store -q li", "store -q list "),
    ("store --store sources dr", "store --store sources drop "),
    ("store list --store sou", "store list --store sources/"),
    ("store list -o my", "store list -o my\\ trace.xt "),
])
def test_tab_completes(tab, typed, completed):
    # zsh ends an option with = where the others put a space.
    assert re.sub("=$", " ", tab(typed)) == completed


@pytest.mark.parametrize("typed", [
    "top --flamech", "top --by sta", "top --focus my", "help my", "store my", "store list dr"])
def test_tab_offers_nothing_that_the_command_would_refuse(tab, typed):
    assert tab(typed) == typed


def test_every_command_and_long_option_is_known(run, tab):
    for command in commands(run):
        names = [name for name in options(run, command) if name.startswith("--")]
        # Only a whole word that starts no other is closed by Tab.
        for name in [name for name in names if sum(other.startswith(name) for other in names) == 1]:
            assert tab(f"{command} {name}") in (f"{command} {name} ", f"{command} {name}=")


@pytest.mark.parametrize("command, option", [
    ("top", "--format"), ("top", "--by"), ("heap", "--by"), ("top", "--from"), ("convert", "--to"),
    ("flame", "--colors"),
])
def test_choices_are_those_that_the_command_accepts(run, command, option):
    error = run(command, option, "?", status=2).stderr
    accepted = re.findall(r"[\w:-]+(?=,)|(?<=, )[\w:-]+", error.replace("KEY", ""))
    ask = "complete -C " + shlex.quote(f"stackmill {command} {option} ")
    offered = subprocess.run(["fish", "--no-config", "-c", f"source; {ask}"], check=True, capture_output=True,
                             input=run("--generate", "fish").raw).stdout.decode()
    assert sorted(line.split("\t")[0] for line in offered.splitlines()) == sorted(accepted)


@pytest.mark.parametrize("args", [[], ["csh"], ["bash", "zsh"]])
def test_wrong_usage(run, args):
    assert "man, bash, zsh or fish" in run("--generate", *args, status=2).stderr
