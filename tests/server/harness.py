"""A real server in its own process, and a plain HTTP client for it."""

import base64
import json
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

COMMAND = [sys.executable, "-c", "from oxibelief.cli import main; main()"]
FLEET = """
PREFIX : <http://example.org/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:Skiff rdfs:subClassOf :Boat .
:wren a :Skiff ; :berths 3 ; :tows :tern .
:tern :tows :auk .
"""
# Over 500 triples this never ends.
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


class Answer(NamedTuple):
    status: int
    headers: object
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    def json(self):
        assert self.status == 200, self.text
        return json.loads(self.content)


class Client:
    """One connection, kept alive."""

    def __init__(self, url, headers=None):
        self.prefix = urlsplit(url).path
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=300)
        self.headers = headers or {}

    def send(self, method, path, body=None, content_type=None, **headers):
        named = {name.replace("_", "-").title(): value for name, value in headers.items()}
        named |= {"Content-Type": content_type} if content_type else {}
        content = body.encode() if isinstance(body, str) else body
        self.connection.request(method, self.prefix + path, content, self.headers | named)
        response = self.connection.getresponse()
        return Answer(response.status, response.headers, response.read())

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def query(self, text, path="/sparql", **headers):
        return self.send("POST", path, text, "application/sparql-query", **headers)

    def update(self, text, path="/update", **headers):
        return self.send("POST", path, text, "application/sparql-update", **headers)

    def vote(self, content, **headers):
        return self.send("POST", "/votes", json.dumps(content), "application/json", **headers)

    def ask(self, pattern, path="/sparql"):
        return self.query(f"ASK {{ {pattern} }}", path).json()["boolean"]

    def rows(self, text, path="/sparql"):
        answer = self.query(text, path).json()
        names = answer["head"]["vars"]
        return [
            tuple(row.get(name, {}).get("value") for name in names) for row in answer["results"]["bindings"]
        ]

    def close(self):
        self.connection.close()


class Server:
    def __init__(self, folder, *options, **process_options):
        self.folder = Path(folder)
        command = [*COMMAND, "serve", str(folder), "--port", "0", *map(str, options)]
        self.process = subprocess.Popen(command, **process_options)
        while self.process.poll() is None:
            with suppress(FileNotFoundError):
                address = json.loads((self.folder / "server.json").read_text())
                if address["pid"] == self.process.pid:
                    self.url = address["url"]
                    return
            time.sleep(0.02)
        raise ChildProcessError(f"The server exited with status {self.process.returncode}")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.wait()

    def client(self, headers=None):
        return closing(Client(self.url, headers))

    def kill(self):
        self.process.kill()
        self.process.wait()


def basic(name, secret):
    return "Basic " + base64.b64encode(f"{name}:{secret}".encode()).decode()


def ballot(subject=":wren", predicate="a", object=":Skiff", **fields):
    return {"subject": subject, "predicate": predicate, "object": object, **fields}


def eventually(condition):
    """Wait for something that another process does in its own time."""
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
