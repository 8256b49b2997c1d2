"""Serves the built site on loopback."""

from http.server import SimpleHTTPRequestHandler

from tools import ROOT

SITE = ROOT / "target/site"


class Handler(SimpleHTTPRequestHandler):
    # Windows would take these from its registry, where they are often wrong.
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}

    def log_message(self, format: str, *args: object) -> None:
        pass
