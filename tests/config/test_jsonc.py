import copy
import json
import random
import re
from contextlib import suppress

import pytest

from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.jsonc import parse, remove_value, set_value
from tests.support.random_json import random_object, random_value, untidy


def random_place(rng, data):
    """The path of an object in `data`, and that object."""
    path = []
    while (inner := [name for name in data if isinstance(data[name], dict)]) and rng.random() < 0.7:
        path.append(rng.choice(inner))
        data = data[path[-1]]
    return path, data


def documents(count=1500):
    for seed in range(count):
        rng = random.Random(seed)
        data = random_object(rng, 3)
        strict = seed % 4 == 0
        text = json.dumps(data, indent=rng.choice([None, 0, 2, 4, "\t"])) if strict else untidy(rng, data)
        yield rng, copy.deepcopy(data), text, json.loads if strict else parse


def test_adding_a_member_then_removing_it_restores_every_byte():
    for rng, data, text, read in documents():
        path, parent = random_place(rng, data)
        value = random_value(rng, 2)
        parent["new"] = {"inner": value}
        edited = set_value(text, [*path, "new", "inner"], value)
        assert read(edited) == data, text
        assert remove_value(edited, [*path, "new"]) == text, edited


def test_replacing_and_removing_touch_only_that_member():
    for rng, data, text, read in documents():
        path, parent = random_place(rng, data)
        if not parent:
            continue
        name = rng.choice(list(parent))
        parent[name] = "MARK"
        marked = set_value(text, [*path, name], "MARK")
        assert read(marked) == data, text
        before, after = marked.split('"MARK"')
        assert text.startswith(before) and text.endswith(after)

        del parent[name]
        removed = remove_value(marked, [*path, name])
        assert read(removed) == data, marked
        # Only comments between the member's name and its value may go with it.
        inside = before[max(before.rfind(json.dumps(name, ensure_ascii=a)) for a in (True, False)) :]
        assert marked.count("note") - removed.count("note") <= inside.count("note"), marked


def test_damaged_text_is_refused_or_edited_correctly():
    edited = 0
    for rng, _, text, _ in documents():
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *"{}[],:\"'/\\*x\x00\xa0\u2028"]) + text[at + rng.randrange(3) :]
        with suppress(ConfigError):
            result = set_value(text, ["new"], 1)
            edited += 1
            assert json.loads(json.dumps(parse(result))) == {**parse(text), "new": 1}, text
    assert edited > 100


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "b": {\n    "c": 2\n  }\n}\n'),
        ("// mine", '// mine\n{\n  "b": {\n    "c": 2\n  }\n}\n'),
        ('{"a": 1}', '{"a": 1, "b": {"c": 2}}'),
        ('{"b": null}', '{"b": {"c": 2}}'),
        ("{b: {'c': 1}}", "{b: {'c': 2}}"),
        ('{\r\n\t"a": 1 // one\r\n}', '{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}'),
        ('{\n    "b": {},\n}', '{\n    "b": {\n        "c": 2\n    },\n}'),
        ('{"b": {"c": 0, "c": 1}}', '{"b": {"c": 0, "c": 2}}'),
    ],
)
def test_a_new_value_follows_the_layout(before, after):
    assert set_value(before, ["b", "c"], 2) == after


def test_removal_takes_duplicates_and_ignores_what_is_absent():
    assert remove_value('{"a": 1, "b": 2, "a": 3}', ["a"]) == '{"b": 2}'
    assert remove_value('{"a": 1}', ["a", "b"]) == '{"a": 1}'
    assert remove_value("", ["a"]) == ""


@pytest.mark.parametrize("text", ['{"a": [1]}', "[]"])
def test_another_kind_of_value_is_not_overwritten_to_make_a_parent(text):
    with pytest.raises(ConfigError, match="object"):
        set_value(text, ["a", "b"], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\r\n"k": "s3cret"\r\n"b": 1}', "line 3: a comma"),
        ('{\n"k": "s3cret\n}', "line 2: a closing quote"),
        ('{\n"k": “s3cret”}', "line 2: curly quotes"),
        ('{\n# s3cret\n"k": 1}', "line 2: a comment must start with //"),
        ('{\n"k": "C:\\s3cret"}', "line 2: a backslash"),
        ('{\n"k": "C:\\users"}', "line 2: a backslash"),
        ('{\n"k": "C:\\Users\\s3cret"\n}', "line 2: a backslash"),
        ('{\n/* s3cret\n"k": 1\n}\n', "line 2: a bracket or comment"),
        ('{\n"k": [\n"s3cret"\n', "line 2: a bracket"),
        ('{\n"k": s3cret}', "line 2: this is not valid JSON"),
        ('{"k": "s3cret"', "line 1: a bracket"),
        ("{}\n\n}", "line 3: there is text after"),
        pytest.param("[" * 100_000, "line 1: values are nested", id="deep"),
    ],
)
def test_errors_name_file_line_and_cause_without_quoting(text, message):
    with pytest.raises(ConfigError, match=re.escape(f"my.json, {message}")) as error:
        parse(text, "my.json")
    assert "s3cret" not in str(error.value)
