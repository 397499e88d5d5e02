"""Run the tests with the oldest or the newest libraries that pyproject.toml allows.

python3.11 -m benchmarks.versions oldest FOLDER [pytest arguments]
python3.15 -m benchmarks.versions newest FOLDER [pytest arguments]

FOLDER becomes a virtual environment of the Python that runs this.
"""

import argparse
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def lower_bounds():
    """Each declared lower bound as an exact version, so that one that cannot be installed is an error."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["plot"], *extras["pandas"], *extras["cluster"]]
    return [
        "==".join(re.match(r"([\w-]+)(?:\[\w+\])?>=([\d.]+)", requirement).groups())
        for requirement in declared
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("libraries", choices=["oldest", "newest"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("pytest", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    venv.create(folder, with_pip=True, symlinks=True)
    python = folder / "bin/python"
    versions = lower_bounds() if arguments.libraries == "oldest" else ["--upgrade-strategy=eager"]
    install = ["-m", "pip", "install", "--quiet", "--upgrade", "--only-binary=:all:", "--editable", ".[dev]"]
    subprocess.run([python, *install, *versions], cwd=ROOT, check=True)
    sys.exit(subprocess.call([python, "-m", "pytest", *arguments.pytest], cwd=ROOT))


if __name__ == "__main__":
    main()
