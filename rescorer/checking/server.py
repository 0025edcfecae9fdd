"""The language server: alerts as diagnostics, and their suggestions as quick fixes."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from rescorer import __version__
from rescorer.checking.alerts import Alert, Report
from rescorer.checking.desk import Desk
from rescorer.errors import RescorerError, printable
from rescorer.markup.kinds import markup_called, markup_of_file
from rescorer.text.edits import Edit

ACCEPT = "rescorer.accept"
MOST_DIAGNOSTICS = 1_000  # in one file; editors slow down under more

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}  # codecs, and bytes to a unit

Result = TypeVar("Result")


class Server(LanguageServer):
    """One thread does the checking, so that typing is never kept waiting and only the latest text is checked."""

    def __init__(self, desk: Desk) -> None:
        # Whole texts are sent, since pygls would splice changes into lines that also end at form feeds.
        super().__init__("rescorer", __version__, types.TextDocumentSyncKind.Full)
        self._desk, self._worker = desk, ThreadPoolExecutor(1)
        self._reports: dict[str, Report] = {}
        self._is_due: dict[str, bool] = {}  # for each file that is being checked, whether it needs another turn
        self._told = set[str]()

        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        async def changed(params: types.DidChangeTextDocumentParams) -> None:
            await self._refresh(params.text_document.uri)

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        async def opened(params: types.DidOpenTextDocumentParams) -> None:
            await self._refresh(params.text_document.uri)

        @self.feature(types.TEXT_DOCUMENT_DID_SAVE)
        async def saved(params: types.DidSaveTextDocumentParams) -> None:
            await self._ask(desk.read_settings_again)
            await self._refresh_all()

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        async def closed(params: types.DidCloseTextDocumentParams) -> None:
            self._publish(params.text_document.uri, None, None)
            await self._ask(desk.close, self._path(params.text_document.uri))

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        async def actions(params: types.CodeActionParams) -> list[types.CodeAction]:
            return await self._actions(params.text_document.uri, params.range)

        @self.command(ACCEPT)
        async def accept(uri: str, words: str) -> None:
            await self._ask(desk.accept, self._path(uri), words)
            await self._refresh_all()

    async def _ask(self, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """None if it fails. A problem is told once, and not again at every key."""
        try:
            return await asyncio.wrap_future(self._worker.submit(work, *arguments))
        except (RescorerError, OSError) as error:
            if (message := f"rescorer: {printable(str(error))}") not in self._told:
                self._told.add(message)
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
            return None

    def _document(self, uri: str) -> TextDocument | None:
        document = self.workspace.get_text_document(uri)
        return None if document.version is None else document

    def _path(self, uri: str) -> str:
        """A text that has no file yet counts as one at the top of the workspace."""
        name = uri.replace("/", "_")
        return os.path.abspath(to_fs_path(uri) or os.path.join(self.workspace.root_path or os.curdir, name))

    async def _refresh_all(self) -> None:
        for document in list(self.workspace.text_documents.values()):
            await self._refresh(document.uri)

    async def _refresh(self, uri: str) -> None:
        is_running, self._is_due[uri] = uri in self._is_due, True
        if is_running:
            return
        try:
            while self._is_due[uri] and (document := self._document(uri)):
                self._is_due[uri], path, text = False, self._path(uri), document.source
                markup = markup_of_file(path, text) or markup_called(document.language_id or "")
                report = await self._ask(self._desk.check, path, markup, text) if markup else None
                if not self._is_due[uri] and self._document(uri):
                    self._publish(uri, report, document.version)
        finally:
            del self._is_due[uri]

    def _publish(self, uri: str, report: Report | None, version: int | None) -> None:
        self._reports.pop(uri, None)
        diagnostics = []
        if report:
            self._reports[uri] = report = Report(report.page, report.alerts[:MOST_DIAGNOSTICS])
            diagnostics = [self._diagnostic(report, alert) for alert in report.alerts]
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def _diagnostic(self, report: Report, alert: Alert) -> types.Diagnostic:
        severity = types.DiagnosticSeverity.Information
        place = self._range(report, alert.edit)
        return types.Diagnostic(place, alert.message, severity, code=alert.edit.kind, source="rescorer")

    def _range(self, report: Report, edit: Edit) -> types.Range:
        """In the units that the editor counts in, of which an emoji may take several."""
        line, column = report.place(edit.start)
        codec, width = _UNITS[self.workspace.position_encoding or types.PositionEncodingKind.Utf16]

        def units(text: str) -> int:  # pygls counts character by character, which takes seconds on a long line
            return len(text.encode(codec, "surrogatepass")) // width

        start = units(report.page.prose.source[edit.start - column + 1 : edit.start])
        return types.Range(types.Position(line - 1, start), types.Position(line - 1, start + units(edit.original)))

    async def _actions(self, uri: str, asked: types.Range) -> list[types.CodeAction]:
        if not (report := self._reports.get(uri)):
            return []
        places = ((alert, self._range(report, alert.edit)) for alert in report.alerts)
        touched = [alert for alert, place in places if place.start <= asked.end and asked.start <= place.end]
        report = await self._ask(self._desk.heeding_links, Report(report.page, touched))
        document = self._document(uri)
        if not (report and document) or document.source != report.page.prose.source:  # its places are out of date
            return []
        return [action for alert in report.alerts for action in self._remedies(uri, report, alert)]

    def _remedies(self, uri: str, report: Report, alert: Alert) -> Iterator[types.CodeAction]:
        kind, about = types.CodeActionKind.QuickFix, [self._diagnostic(report, alert)]
        for suggestion in alert.offered:
            if edits := report.with_layout([replace(alert.edit, replacement=suggestion)]):
                changes = [types.TextEdit(self._range(report, edit), edit.replacement) for edit in edits]
                is_sure = alert.by_hand is None and suggestion == alert.edit.replacement
                title, change = f'Change to "{suggestion}"', types.WorkspaceEdit({uri: changes})
                yield types.CodeAction(title, kind, about, is_preferred=is_sure, edit=change)
        title = f'Accept "{alert.edit.original}" in this project'
        command = types.Command(title=title, command=ACCEPT, arguments=[uri, alert.edit.original])
        yield types.CodeAction(title, kind, about, command=command)
