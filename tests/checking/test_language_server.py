"""`rescorer lsp` in a process of its own, as pygls' client sees it."""

import asyncio
import sys
from functools import partial
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from rescorer.checking import checker
from rescorer.checking.desk import MAX_OPEN_CHARACTERS, Desk
from rescorer.spelling import gate, propose

WAIT = 300  # seconds, for a first run that compiles
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("editor", "1")
        self.published, self.messages, self.version = asyncio.Queue(), [], 0
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))

    async def server_exit(self, server):
        notices = (await server.stderr.read()).splitlines()
        self.ending = server.returncode, b"".join(line for line in notices if b"compiling" not in line)

    async def diagnostics(self, uri):
        while True:
            params = await asyncio.wait_for(self.published.get(), WAIT)
            if params.uri == uri and params.version in (self.version, None):
                return list(params.diagnostics)

    def open(self, uri, text, language=""):
        item = types.TextDocumentItem(uri, language, self.version, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return self.diagnostics(uri)

    def type(self, uri, text):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def actions(self, uri):
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), EVERYWHERE, types.CodeActionContext([]))
        return self.text_document_code_action_async(params)


def session(script, encoding="utf-16"):
    async def run():
        editor = Editor()
        await editor.start_io(sys.executable, "-m", "rescorer", "lsp", "--fast", "--stdio")
        try:
            general = types.GeneralClientCapabilities(position_encodings=[encoding])
            params = types.InitializeParams(types.ClientCapabilities(general=general), root_uri=Path.cwd().as_uri())
            await editor.initialize_async(params)
            editor.initialized(types.InitializedParams())
            await script(editor)
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()
        assert editor.ending == (0, b"")

    asyncio.run(run())


def uri_of(name):
    return Path(name).absolute().as_uri()


def places(things):
    return [(one.range.start.line, one.range.start.character, one.range.end.character) for one in things]


@pytest.mark.parametrize(("encoding", "start"), [("utf-16", 8), ("utf-8", 11), ("utf-32", 7)])
def test_positions_after_emoji_and_form_feeds(tree, encoding, start):
    async def script(editor):
        found = await editor.open(uri_of("a é.py"), "\f\r\n#😀é We recieved it.\r\n")
        assert places(found) == [(1, start, start + 8)]

    session(script, encoding)


def test_typing_fixing_accepting_and_settings(tree):
    tree({"rescorer.toml": 'exclude = ["old"]', "b.md": "[See](a.md#what-we-recieved)"})

    async def script(editor):
        uri = uri_of("a.rst")
        assert await editor.open(uri, "") == []
        for text in ("The", "The gover", "The goverment\n=============\n"):
            editor.type(uri, text)
        assert [one.message for one in await editor.diagnostics(uri)] == ["goverment -> government"]
        fix, *_, accept = await editor.actions(uri)
        changes = fix.edit.changes[uri]
        assert fix.is_preferred and places(changes) == [(0, 4, 13), (1, 0, 13)]
        assert [change.new_text for change in changes] == ["government", "=" * 14]

        assert "rescorer.accept" in str(accept.command)  # this client takes the whole action for a bare command
        command = types.ExecuteCommandParams("rescorer.accept", [uri, "goverment"])
        await editor.workspace_execute_command_async(command)
        assert await editor.diagnostics(uri) == [] and Path(".rescorer-words").read_text() == "goverment\n"

        # No fix is offered that would break a link.
        assert len(await editor.open(uri_of("a.md"), "# What we recieved")) == 1
        assert [action.title for action in await editor.actions(uri_of("a.md"))] == [
            'Accept "recieved" in this project'
        ]
        assert await editor.open(uri_of("old/a.md"), "We recieved it.") == []
        assert await editor.open(uri_of("a.json"), "We recieved it.", "json") == []
        assert len(await editor.open("untitled:Untitled-1", "We recieved it.", "plaintext")) == 1

        tree({"rescorer.toml": "fast = 1"})
        editor.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
        assert await editor.diagnostics("untitled:Untitled-1") == []
        assert len(editor.messages) == 1 and "fast must be true or false" in editor.messages[0]

    session(script)


def test_a_profile_counts_and_is_read_again_and_a_long_text_is_refused(tree):
    rule = 'version = 1\nalways = [{ from = "e mail", to = "%s" }]\n'
    tree({"rescorer.toml": 'profile = "house.toml"', "house.toml": rule % "email"})

    async def script(editor):
        uri = uri_of("a.md")
        assert [one.message for one in await editor.open(uri, "Send an e mail.")] == ["e mail -> email"]
        tree({"house.toml": rule % "e-mail"})
        editor.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(uri)))
        assert [one.message for one in await editor.diagnostics(uri)] == ["e mail -> e-mail"]

        assert await editor.open(uri_of("long.txt"), "a" * (MAX_OPEN_CHARACTERS + 1)) == []
        assert len(editor.messages) == 1 and "long.txt: a file in an editor may have at most" in editor.messages[0]

    session(script)


def test_an_edit_asks_the_neural_model_nothing_twice(tree, two_pass, monkeypatch):
    monkeypatch.setattr(checker, "_BEYOND_DOUBT", 1.0)
    monkeypatch.setattr(gate, "_CERTAIN_ODDS", 99.0)
    monkeypatch.setattr(propose, "worth_asking", partial(gate.worth_asking, least=-99.0))

    class Counting:
        asked = 0

        def score(self, texts, context=None, end=True):
            self.asked += len(texts)
            return two_pass.neural.score(texts, context, end=end)

    model, path = Counting(), str(Path("a.md").absolute())
    desk, text = (
        Desk({}, lambda: model, 1),
        "The later form, which we would like do discuss, might be to large.\n\nWe stop here",
    )
    first = desk.check(path, "markdown", text + ".\n\nThat is all that there is to say about it").alerts
    asked = model.asked
    again = desk.check(path, "markdown", text + ".\n\nThat is all that there is to say about it today.").alerts
    assert [alert.message for alert in again] == [alert.message for alert in first] and model.asked == asked > 0
