"""Check termwise where `make test` does not: on other dependencies, and on other platforms.

    python scripts/platforms.py                 # all four checks
    python scripts/platforms.py oldest wine     # some of them

"oldest" and "newest" run the test suite. "wine" (Windows on x86-64) and "qemu" (Linux on Arm) run
`main_job.py` and compare its results with this machine's. docs/platforms.md lists the programs that
must be installed. Environments are kept in build/platforms, and used again.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "platforms"
MAIN_JOB = ROOT / "scripts" / "main_job.py"
EMULATED_PYTHON = "3.12"
TOLERANCE = 1e-6
"""For weights and probabilities, whose last bits depend on the platform's `log` and `exp`."""


def run(*command: object, **variables: str) -> None:
    """Run a program on this checkout's source. Its output is piped, as Wine's Python needs."""
    words = list(map(str, command))
    print("+", *words, flush=True)
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "src"), **variables}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, cwd=ROOT, env=environment, **pipes) as process:
        while output := process.stdout.read1():
            os.write(sys.stdout.fileno(), output)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)


def native_python(name: str, *options: str) -> Path:
    """Install the project in an environment of its own, and return that environment's Python."""
    python = BUILD / name / "bin" / "python"
    run("uv", "venv", "--quiet", "--allow-existing", "--python", sys.executable, BUILD / name)
    run(
        "uv",
        "pip",
        "install",
        "--quiet",
        "--upgrade",
        "--python",
        python,
        *options,
        "-r",
        "pyproject.toml",
    )
    run("uv", "pip", "install", "--quiet", "--no-deps", "--python", python, "--editable", ".")
    return python


def run_suite(name: str, resolution: str, pytest_options: Sequence[str]) -> None:
    options = "--resolution", resolution, "--only-binary", ":all:", "--extra", "dev"
    python = native_python(name, *options)
    run("uv", "pip", "list", "--python", python)
    kernels = str(BUILD / name / "kernels")
    run(python, "-m", "pytest", "-q", *pytest_options, NUMBA_CACHE_DIR=kernels)


def foreign_python(folder: Path, conda_platform: str, wheel_platform: str, packages: str) -> None:
    """Install another platform's Python from conda-forge, and the dependencies' wheels for it."""
    if not folder.exists():
        source = "--platform", conda_platform, "--channel", "conda-forge"
        run("micromamba", "create", "-qy", "-p", folder, *source, f"python={EMULATED_PYTHON}")
    wheels = "--python-platform", wheel_platform, "--python-version", EMULATED_PYTHON
    target = "--python", sys.executable, "--target", folder / packages
    run(
        "uv",
        "pip",
        "install",
        "-q",
        "--only-binary",
        ":all:",
        *wheels,
        *target,
        "-r",
        "pyproject.toml",
    )


def results_on_wine(output: Path) -> None:
    folder, prefix = BUILD / "windows", BUILD / "wine"
    foreign_python(folder, "win-64", "x86_64-pc-windows-msvc", "Lib/site-packages")
    wine = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    if not prefix.exists():
        # Wine 8 lacks a function that _wmi needs, and a library that wheels built from Rust import.
        (folder / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
        exports = folder / "bcryptprimitives.def"
        forward = "ProcessPrng=advapi32.SystemFunction036"
        exports.write_text(f"LIBRARY bcryptprimitives.dll\nEXPORTS\n{forward}\n")
        run(
            "ld", "-m", "i386pep", "--shared", "-e", "0", "-o", exports.with_suffix(".dll"), exports
        )
        run("wine", "wineboot", "--init", **wine)
        run("wine", "winecfg", "-v", "win10", **wine)
    wine["WINEDLLOVERRIDES"] += ";ucrtbase=n,b;winedbg.exe=d"
    wine["WINEPATH"] = f"Z:{folder};Z:{folder}/Library/bin".replace("/", "\\")
    wine["PYTHONPATH"], wine["NUMBA_CACHE_DIR"] = f"Z:{ROOT}/src", f"Z:{folder}/kernels"
    job = f"Z:{MAIN_JOB}", f"Z:{output}"
    run("wine", folder / "python.exe", "-u", *job, OPENBLAS_NUM_THREADS="1", **wine)


def results_on_qemu(output: Path) -> None:
    folder, python = BUILD / "arm", f"python{EMULATED_PYTHON}"
    foreign_python(folder, "linux-aarch64", "aarch64-manylinux_2_28", f"lib/{python}/site-packages")
    qemu = "qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"
    kernels = str(folder / "kernels")
    run(*qemu, folder / "bin" / python, "-u", MAIN_JOB, output, NUMBA_CACHE_DIR=kernels)


@cache
def native_results() -> dict:
    python, output = native_python("native"), BUILD / "native.json"
    run(python, "-u", MAIN_JOB, output, NUMBA_CACHE_DIR=str(BUILD / "native" / "kernels"))
    return json.loads(output.read_text())


def are_alike(ours: object, theirs: object) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(are_alike, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return abs(ours - theirs) <= TOLERANCE
    return ours == theirs


def run_emulated(name: str) -> None:
    output = BUILD / f"{name}.json"
    output.unlink(missing_ok=True)
    {"wine": results_on_wine, "qemu": results_on_qemu}[name](output)
    found, expected = json.loads(output.read_text()), native_results()
    if unlike := [key for key in expected if not are_alike(found.get(key), expected[key])]:
        raise ValueError(f"These results differ from this machine's: {', '.join(unlike)}")


def main() -> int:
    resolutions = {"oldest": "lowest-direct", "newest": "highest"}
    known = [*resolutions, "wine", "qemu"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "checks", nargs="*", metavar="CHECK", help=f"{', '.join(known)}; all if none"
    )
    parser.add_argument("--pytest", default="", metavar="OPTIONS", help="passed on to pytest")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(known):
        parser.error(f"There is no check {unknown.pop()}: choose from {', '.join(known)}.")

    BUILD.mkdir(parents=True, exist_ok=True)
    outcomes = {}
    for name in arguments.checks or known:
        try:
            if name in resolutions:
                run_suite(name, resolutions[name], arguments.pytest.split())
            else:
                run_emulated(name)
            outcomes[name] = "passed"
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            outcomes[name] = f"FAILED: {error}"
    print(*(f"{name}: {outcome}" for name, outcome in outcomes.items()), sep="\n")
    return int(set(outcomes.values()) != {"passed"})


if __name__ == "__main__":
    sys.exit(main())
