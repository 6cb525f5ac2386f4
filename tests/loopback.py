"""A fake server on a real socket."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

from support.fake_server import FakeServerError


@contextlib.contextmanager
def serving(fake):
    """Yields the URL. `fake.keys` gets the key that came with each request. A complaint becomes a 400."""
    fake.keys = []
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # its chunked bodies let a client notice a stream that was cut

        def do_POST(self):
            self.close_connection = True
            fake.keys.append(self.headers["authorization"] or self.headers["x-api-key"])
            content = self.rfile.read(int(self.headers["content-length"] or 0))
            try:
                self.send(answer(fake, httpx2.Request(self.command, self.path, content=content)))
            except httpx2.TimeoutException:
                closing.wait()
            except (httpx2.TransportError, ConnectionError):
                pass  # the turn drops the connection, or the client has left

        do_GET = do_POST

        def send(self, response):
            self.send_response(response.status_code)
            headers = {**response.headers, "set-cookie": "made-up-cookie", "connection": "close"}
            headers.pop("content-length", None)
            for name, value in {**headers, "transfer-encoding": "chunked"}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in filter(None, response.stream):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            closing.set()
            server.shutdown()


def answer(fake, request):
    try:
        return fake.handle(request)
    except FakeServerError as complaint:
        return httpx2.Response(400, json=fake.api.error(str(complaint), None))
