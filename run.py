"""Sets up .venv with the tested versions of every library, then runs the demo or the tests.

python3 run.py demo
python3 run.py test [pytest arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
TASKS = {
    "demo": (".", ["oxibelief", "demo"]),
    "test": (".[dev]", ["pytest", "--numprocesses", "auto"]),
}


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, (program, *arguments) = TASKS[sys.argv[1]]
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ROOT / ".venv", with_pip=True)
    print("Installing into .venv ...", file=sys.stderr)
    pip = [PROGRAMS / "python", "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    install = [*pip, "--constraint", "constraints.txt", "--editable", requirement]
    for command in (install, [PROGRAMS / program, *arguments, *sys.argv[2:]]):
        if status := subprocess.call(command, cwd=ROOT):
            sys.exit(status)


if __name__ == "__main__":
    main()
