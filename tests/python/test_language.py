"""All that a person reads in the terminal comes in Korean too. JSON stays English."""

import json
import re

import pytest

HANGUL = re.compile("[가-힣]")
KOREAN = {"TRUSTMARKET_LANG": "ko"}


def commands(tm):
    listed = tm("--help").stdout.split("Commands:")[1].split("Options:")[0]
    return [name for name in re.findall(r"^  (\w+)", listed, re.MULTILINE) if name != "help"]


def test_every_line_of_help_is_in_the_chosen_language(tm):
    names = commands(tm)
    assert len(names) >= 15
    for command in [[], *([name] for name in names)]:
        english = tm(*command, "--help").stdout
        assert not HANGUL.search(english) and "ko:" not in english, english
        korean = tm(*command, "--help", "--lang", "ko").stdout
        assert "ko:" not in korean
        # A flag or an argument may stand on a line of its own.
        words = [re.sub(r"--?[\w-]+,?|[<\[][\w=.]+[>\]]\.*", "", line).strip() for line in korean.splitlines()]
        assert [line for line in words if line and not HANGUL.search(line)] == [], command


def test_the_catalog_is_in_korean_and_its_json_is_not(tm):
    catalog = json.loads(tm("list", "--json", env=KOREAN).stdout)
    assert not HANGUL.search(
        json.dumps([entry["about"] for part in catalog.values() for entry in part], ensure_ascii=False)
    )
    for section in catalog:
        lines = tm("list", section, env=KOREAN).stdout.strip().splitlines()
        assert len(lines) > 1 and [line for line in lines if line and not HANGUL.search(line)] == []


def test_a_parameter_lists_the_range_that_a_config_is_held_to(tm):
    schema = json.loads(tm("list", "honest", "--json").stdout)["shops"][0]["params"]["open"]["schema"]
    refusal = tm("run", "--set", f"shops.pine.params.open={schema['maximum'] + 1}", status=2).stderr
    assert f"from {schema['minimum']} to {schema['maximum']}" in refusal


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("scroe", "score"),
        ("run --sede 3", "--seed"),
        ("run --seed x", "'x'"),
        ("run --seed", "--seed"),
        ("verify", "<PATH>"),
        ("new a --shop --study", "--study"),
        ("sweep --seeds 0", "--seeds"),
        ("run --threads 0", "256"),
        ("run nowhere.toml", "nowhere.toml"),
        ("run --set shops.pine.cost=cheap", "cheap"),
        ("run --buyer nobody", "nobody"),
        ("list nothing", "nothing"),
        ("verify nothing", "nothing"),
        ("study nothing", "nothing"),
        ("check nothing", "nothing"),
    ],
)
def test_an_error_is_in_korean_and_names_its_cause(tm, arguments, named):
    said = tm(*arguments.split(), status=2, env=KOREAN).stderr
    assert said.startswith("오류: ") and HANGUL.search(said.removeprefix("오류")) and named in said, said
    assert not HANGUL.search(tm(*arguments.split(), "--lang=en", status=2, env=KOREAN).stderr)


def test_an_unknown_language_is_refused(tm):
    assert "en or ko" in tm("list", "--lang", "fr", status=2).stderr
    assert "TRUSTMARKET_LANG" in tm("list", status=2, env={"TRUSTMARKET_LANG": "fr"}).stderr
