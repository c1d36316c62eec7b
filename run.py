"""Run a command in this checkout's own environment, `.venv`, which is set up on first use.

python run.py mfs --help
python run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def set_up(extras: str) -> None:
    project, installed = (ROOT / "pyproject.toml").read_bytes(), PROGRAMS.parent / f"installed{extras}.toml"
    if installed.exists() and installed.read_bytes() == project:
        return
    print(f"Installing mfsknn{extras} in {PROGRAMS.parent}", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(PROGRAMS.parent, with_pip=True)
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The installation failed.")
    installed.write_bytes(project)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program, *arguments = sys.argv[1:]
    set_up("" if program in ("mfs", "cveval", "python") else "[test]")
    environment = os.environ | {"PATH": os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])}
    sys.exit(subprocess.run([PROGRAMS / program, *arguments], env=environment).returncode)
