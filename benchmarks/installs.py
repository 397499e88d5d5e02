"""A wheel and a git checkout, each installed in a new environment and run from another folder.

python -m benchmarks.installs DATA
"""

import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import span, timed

ROOT = Path(__file__).resolve().parent.parent


def try_install(name, requirement, folder, data):
    def run(program, *arguments):
        subprocess.run(
            [folder / "bin" / program, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )

    venv.create(folder, with_pip=True)
    run("pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", requirement)
    first, later = (timed(lambda: run("oxibelief", "demo"))[0] for _ in range(2))
    run("python", "-P", ROOT / "benchmarks/dbpedia.py", data)
    print(f"{name}: passed. The first demo took {span(first)}, and the next {span(later)}", flush=True)


def main():
    data = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT], check=True
        )
        try_install("wheel", next(scratch.glob("*.whl")), scratch / "wheel", data)
        try_install("git", f"git+{ROOT.as_uri()}", scratch / "git", data)


if __name__ == "__main__":
    main()
