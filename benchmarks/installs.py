"""A wheel, a read-only wheel and a git checkout, each installed afresh and run from another folder.

python -m benchmarks.installs DATA
"""

import os
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import span, timed

ROOT = Path(__file__).resolve().parent.parent


def try_install(name, requirement, folder, data, *, read_only=False):
    home = folder.with_name(f"{folder.name}-home")
    environment = os.environ | {"XDG_CACHE_HOME": str(home)}
    # The superuser can write anywhere, unless it gives that up.
    limits = ["setpriv", "--bounding-set=-dac_override"] if read_only and os.getuid() == 0 else []

    def run(program, *arguments):
        command = [*limits, folder / "bin" / program, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)

    def time_demos(label):
        first, later = (timed(lambda: run("oxibelief", "demo"))[0] for _ in range(2))
        print(f"{label}: the first demo took {span(first)}, and the next {span(later)}", flush=True)

    venv.create(folder, with_pip=True)
    pip = [folder / "bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", requirement]
    subprocess.run(pip, check=True)
    if read_only:
        home.mkdir(mode=0o555)
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        time_demos(f"{name}, and a read-only home")
        home.chmod(0o755)
    time_demos(name)
    assert any(home.rglob("*.nbi")) == read_only
    run("python", "-P", ROOT / "benchmarks/dbpedia.py", data)


def main():
    data = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT], check=True
        )
        try_install("wheel", next(scratch.glob("*.whl")), scratch / "wheel", data)
        try_install("read-only", next(scratch.glob("*.whl")), scratch / "read-only", data, read_only=True)
        try_install("git", f"git+{ROOT.as_uri()}", scratch / "git", data)


if __name__ == "__main__":
    main()
