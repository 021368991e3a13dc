"""Resolves our dependencies for each Python and platform, and fails if a chosen release has no wheel there.

Source releases stay allowed, as they are for users: a resolver prefers a newer one to an older wheel.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

# Beyond any release, so that a range without an upper bound fails.
MINORS = range(8, 17)
SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}


@dataclass(frozen=True)
class Platform:
    name: str
    uv_name: str
    sys_platform: str
    machine: str
    wheel_tags: list[str]
    macos: int = 0
    newest_minor: int = MINORS[-1]

    def markers(self, minor):
        return {
            "python_version": f"3.{minor}",
            "python_full_version": f"3.{minor}.0",
            "os_name": "nt" if self.sys_platform == "win32" else "posix",
            "sys_platform": self.sys_platform,
            "platform_system": SYSTEMS[self.sys_platform],
            "platform_machine": self.machine,
            "platform_version": f"Darwin Kernel Version {self.macos + 9}.6.0" if self.macos else "",
        }

    def has_wheel(self, minor, package):
        usable = {
            *tags.cpython_tags((3, minor), [f"cp3{minor}"], self.wheel_tags),
            *tags.compatible_tags((3, minor), f"cp3{minor}", self.wheel_tags),
        }
        names = (wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
        return any(usable & parse_wheel_filename(name)[3] for name in names)


def platforms():
    for cpu in ("x86_64", "aarch64"):
        glibcs = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, 29))]
        wheel_tags = [f"manylinux{glibc}_{cpu}" for glibc in glibcs]
        yield Platform(f"Linux {cpu}", f"{cpu}-manylinux_2_28", "linux", cpu, wheel_tags)
    for cpu, machine in (("x86_64", "AMD64"), ("aarch64", "ARM64")):
        wheel_tags = [f"win_{machine.lower()}"]
        yield Platform(f"Windows {machine}", f"{cpu}-pc-windows-msvc", "win32", machine, wheel_tags)
    # Our markers treat every macOS from 14 on alike, and a later one takes an earlier one's wheels.
    for macos, newest_minor in ((12, 12), (13, MINORS[-1]), (14, MINORS[-1])):
        for cpu, machine in (("x86_64", "x86_64"), ("aarch64", "arm64")):
            name, wheel_tags = f"macOS {macos} {machine}", list(tags.mac_platforms((macos, 0), machine))
            yield Platform(name, f"{cpu}-apple-darwin", "darwin", machine, wheel_tags, macos, newest_minor)


def resolve(folder, requirements, *options, env=None):
    """The chosen releases, as the packages of a pylock.toml."""
    done = subprocess.run(
        ["uv", "pip", "compile", "-q", "--format=pylock.toml", f"--python={sys.executable}", *options, "-"],
        input="\n".join(map(str, requirements)),
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise LookupError(" ".join(done.stderr.split())[:200])
    return tomllib.loads(done.stdout)["packages"]


def for_one_machine(folder, requirements, platform, minor):
    """What `uv tool install` and `uvx` choose. uv knows no other system's version, so we read markers."""
    markers = platform.markers(minor)
    wanted = [each for each in requirements if not each.marker or each.marker.evaluate(markers)]
    return resolve(
        folder,
        [str(each).partition(";")[0] for each in wanted],
        f"--python-version=3.{minor}",
        f"--python-platform={platform.uv_name}",
        env={"MACOSX_DEPLOYMENT_TARGET": f"{platform.macos}.0"} if platform.macos else None,
    )


def without_wheel(folder, requirements, locked, platform, minor):
    try:
        chosen = for_one_machine(folder, requirements, platform, minor)
    except LookupError as error:
        return {f"a dependency ({error})"}
    markers = platform.markers(minor)
    chosen += [each for each in locked if "marker" not in each or Marker(each["marker"]).evaluate(markers)]
    return {f"{each['name']} {each['version']}" for each in chosen if not platform.has_wheel(minor, each)}


def check(pyproject, folder):
    project = pyproject["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    requirements = list(map(Requirement, project["dependencies"] + extras))
    development = map(Requirement, pyproject["dependency-groups"]["dev"])
    in_a_clone = requirements + [each for each in development if each.name != project["name"]]
    minors = [minor for minor in MINORS if f"3.{minor}.0" in SpecifierSet(project["requires-python"])]
    # `uv run`, in a clone or in the bundle, makes one choice for all machines.
    locked = resolve(folder, in_a_clone, "--universal", f"--python-version=3.{minors[0]}")
    is_whole = True
    for minor in minors:
        for platform in (each for each in platforms() if minor <= each.newest_minor):
            missing = without_wheel(folder, requirements, locked, platform, minor)
            outcome = f"NO WHEEL for {', '.join(sorted(missing))}" if missing else "ok"
            print(f"Python 3.{minor}, {platform.name}: {outcome}", flush=True)
            is_whole = is_whole and not missing
    return is_whole


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        sys.exit(0 if check(tomllib.loads(Path(sys.argv[1]).read_text()), empty) else 1)
