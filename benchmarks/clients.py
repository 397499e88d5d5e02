"""Runs the recipes of docs/clients.md against a real server. docs/checks.md says what to install.

python -m benchmarks.clients NODE_MODULES
"""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.server import recipes
from tests.server.harness import Server

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def use_yasgui(url, site, origin):
    (_, html), *requests = recipes.blocks("YASGUI", url)
    (site / "index.html").write_text(html)
    shown = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.route(lambda address: not address.startswith((url, origin)), lambda route: route.abort())
        page.goto(origin)
        for path, (_, text) in zip(("/sparql", "/above/0.9/sparql", "/sparql"), requests, strict=True):
            page.evaluate(
                "([url, text]) => { const t = yasgui.addTab(true); t.setEndpoint(url); t.setQuery(text) }",
                [url + path, text],
            )
            with page.expect_response(url + path) as response:
                page.click(".tabPanel.active .yasqe_queryButton")
            assert response.value.ok, response.value.text()
            if "SELECT" in text:
                shown.append(page.inner_text(".tabPanel.active .yasr_results table:has(a.iri)"))
    return "\n".join(shown)


def main(modules):
    failures = 0
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        recipes.run("Clients", folder=folder)
        site = shutil.copytree(modules / "@zazuko/yasgui/build", folder / "site")
        pages = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=site))
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{pages.server_port}"
        with Server(folder / "kb", "--allow-origin", origin) as server:
            for name in ("curl", "SPARQLWrapper", "rdflib over HTTP", "Comunica", "YASGUI"):
                script = partial(recipes.run, name, server.url, programs=modules / ".bin")
                try:
                    recipes.check(
                        server, partial(use_yasgui, server.url, site, origin) if name == "YASGUI" else script
                    )
                    print(f"{name:18}ranked, read a view and voted")
                except AssertionError as error:
                    failures += 1
                    print(f"{name:18}FAILED: {error}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
