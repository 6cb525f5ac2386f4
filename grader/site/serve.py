"""Shows a site on this machine."""

from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from grader.errors import InputError


class SiteServer(ThreadingHTTPServer):
    """It serves `folder` under `path`. A browser keeps each path's work apart."""

    def __init__(self, folder: Path, port: int, path: str) -> None:
        try:
            super().__init__(("127.0.0.1", port), partial(_Handler, path, directory=str(folder)))
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used: {error.strerror}. Choose one with --port."
            ) from None
        self.url = f"http://127.0.0.1:{self.server_port}{path}"


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".css": "text/css"}  # Windows may have other types for them

    def __init__(self, site_path: str, *arguments: Any, **options: Any) -> None:
        self._site_path = site_path
        super().__init__(*arguments, **options)

    def do_GET(self) -> None:
        if self.path.startswith(self._site_path):
            super().do_GET()
        else:
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", self._site_path)
            self.end_headers()

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.removeprefix(self._site_path))

    def log_message(self, format: str, *arguments: Any) -> None:
        """Stay quiet."""
