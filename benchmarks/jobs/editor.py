"""`python editor.py FILE SERVER...` opens a file in a language server and types in it, waiting for each answer.

It speaks the protocol by itself, since a client library would take longer to load than the server takes to answer.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

_TYPED = "\n\nWe recieved it."
_EDITS = 4


def versions(text: str) -> list[str]:
    return [text + _TYPED * edits for edits in range(_EDITS + 1)]


def _answer(stream: IO[bytes]) -> dict[str, Any]:
    headers = dict(line.split(b": ") for line in iter(lambda: stream.readline().strip(), b""))
    return json.loads(stream.read(int(headers[b"Content-Length"])))


def main() -> None:
    path = Path(sys.argv[1])
    with subprocess.Popen(sys.argv[2:], bufsize=-1, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method: str, params: object = None, **more: int) -> None:
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()

        send("initialize", {"capabilities": {}}, id=1)
        _answer(server.stdout)
        for version, text in enumerate(versions(path.read_text("utf-8"))):
            document = {"uri": path.as_uri(), "version": version}
            if version:
                send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
            else:
                send("textDocument/didOpen", {"textDocument": {**document, "languageId": "markdown", "text": text}})
            found = _answer(server.stdout)["params"]["diagnostics"]
        send("shutdown", id=2)
        _answer(server.stdout)
        send("exit")
    sys.exit(server.returncode if found else "the server found none of the typos")


if __name__ == "__main__":
    main()
