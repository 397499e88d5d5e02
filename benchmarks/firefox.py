"""The workbench's tests in the system's Firefox: `python -m benchmarks.firefox [PYTEST OPTIONS]`.

On Debian, `apt-get install firefox-esr` gives one.
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

# 1.66 sends a WebDriver BiDi command, emulation.setMediaFeaturesOverride, that Firefox ESR 153 does not know.
PLAYWRIGHT = "playwright==1.62.0"


def main():
    with TemporaryDirectory() as packages:
        install = ["pip", "install", "--quiet", "--target", packages, PLAYWRIGHT]
        subprocess.run([sys.executable, "-m", *install], check=True)
        path = os.pathsep.join([packages, *filter(None, [os.environ.get("PYTHONPATH")])])
        environment = os.environ | {"PYTHONPATH": path, "OXIBELIEF_BROWSER": "firefox"}
        tests = [sys.executable, "-m", "pytest", "tests/workbench", *sys.argv[1:]]
        sys.exit(subprocess.run(tests, env=environment, check=False).returncode)


if __name__ == "__main__":
    main()
