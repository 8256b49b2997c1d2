"""Asks a language model for the next move."""

import json
import os
import re
import subprocess


def ask(prompt):
    command = os.environ.get("HARNESS_CMD", "claude -p")
    return subprocess.run(command, shell=True, input=prompt, capture_output=True, text=True).stdout


def decide(limit, talk, otherwise):
    found = re.search(r"\{[^{}]*\}", ask("\n".join([limit, *talk, "Answer with one JSON object."])))
    return json.loads(found[0]) if found else otherwise
