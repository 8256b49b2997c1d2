"""The code map's claim about imports is true."""

import re

from conftest import ROOT


def test_a_module_imports_only_from_the_rows_above_it():
    rows = re.findall(r"^\| `(\w+)` \|", (ROOT / "ARCHITECTURE.md").read_text(encoding="utf-8"), re.MULTILINE)
    declared = re.findall(r"^pub mod (\w+);", (ROOT / "src/lib.rs").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(rows) == sorted(declared)
    for place, module in enumerate(rows):
        for path in [*ROOT.glob(f"src/{module}.rs"), *ROOT.glob(f"src/{module}/**/*.rs")]:
            code = path.read_text(encoding="utf-8").split("#[cfg(test)]\nmod tests {")[0]
            imported = set(re.findall(r"crate::(\w+)", code))
            allowed = rows[: place + 1] + ["system"] * ("http" in path.parent.name)
            assert imported <= set(allowed), path
