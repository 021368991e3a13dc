"""The shape of the package, beyond what import-linter holds."""

import ast
import re
import sys
import tomllib
from collections import Counter, defaultdict
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {path.relative_to(ROOT): ast.parse(path.read_bytes()) for path in ROOT.glob("honcho_mcp/**/*.py")}
NODES = [(path, node) for path, tree in MODULES.items() for node in ast.walk(tree)]
# Our libraries import the first two when they are there. The third is the standard library's from 3.14.
NOT_IMPORTED = {"sniffio", "tzdata", "backports-zstd", "pyspellchecker"}


def test_no_folder_holds_over_25_modules():
    sizes = Counter(path.parent for path in MODULES if path.name != "__init__.py")
    assert max(sizes.values()) <= 25, sizes.most_common(3)


def test_a_class_name_means_one_thing():
    places = defaultdict(list)
    for path, node in NODES:
        if isinstance(node, ast.ClassDef):
            places[node.name].append(str(path))
    assert places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_the_dependencies_are_what_the_code_imports():
    def distribution(requirement):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(map(distribution, project["dependencies"] + project["optional-dependencies"]["postgres"]))
    names = [alias.name for _, node in NODES if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for _, node in NODES if isinstance(node, ast.ImportFrom)]
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    libraries -= {"honcho_mcp", "backports", "compression"}
    providers = packages_distributions()
    assert {distribution(providers.get(name, [name])[0]) for name in libraries} == declared - NOT_IMPORTED


def repeats_a_plain_group_possessively(pattern):
    opened = []
    for piece in re.findall(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\(\?>|\)[*+?]\+|.", pattern):
        if piece[0] == "(":
            opened.append(piece)
        elif piece[0] == ")" and opened and opened.pop() == "(" and piece != ")":
            return True
    return False


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before 3.11.5, as in Debian 12, Python matches `(?:...)*+` wrongly. `(?>...)*+` means the same."""
    assert repeats_a_plain_group_possessively("(?:a(?>b)[(])*+")
    texts = [(path, node) for path, node in NODES if isinstance(node, ast.Constant | ast.JoinedStr)]
    found = []
    for path, node in texts:
        parts = [part for part in getattr(node, "values", [node]) if isinstance(part, ast.Constant)]
        if repeats_a_plain_group_possessively("".join(str(part.value) for part in parts)):
            found.append((str(path), node.lineno))
    assert found == []
