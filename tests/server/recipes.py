"""The recipes of docs/clients.md, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "clients.md"
VOTES = "SELECT (ob:votes(?s, ?p, ?o) AS ?n) { ?s ?p ?o FILTER(?o = <http://example.org/Ulm>) }"


def blocks(heading, url):
    """The language and code of each block in a section."""
    section = re.split(r"^#+ ", PAGE.read_text().split(f"# {heading}\n")[1], flags=re.M)[0]
    return re.findall(r"```(\w+)\n(.*?)```", section.replace("http://127.0.0.1:7878", url), re.S)


def run(heading, url="", folder=None, programs=""):
    ((language, code),) = blocks(heading, url)
    path = os.pathsep.join(
        [str(Path(sys.executable).parent), *filter(None, [str(programs)]), os.environ["PATH"]]
    )
    command = [sys.executable, "-c", code] if language == "py" else ["sh", "-ec", code]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def check(server, recipe):
    """It must print the ranking and then the view, and leave one more vote."""
    with server.client() as client:
        ((before,),) = client.rows(VOTES)
        shown = recipe()
        assert re.findall("Ulm|Berlin", shown) == ["Ulm", "Berlin", "Ulm"] and re.search(r"0\.9\d", shown), (
            shown
        )
        assert client.rows(VOTES) == [(str(int(before) + 1),)]
