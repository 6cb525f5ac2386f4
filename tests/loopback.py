"""A model server on a real socket, which plays a transcript."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def serving(fake):
    """Yields the URL. `fake.keys` gets the key that came with each request."""
    fake.keys = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            fake.keys.append(self.headers["authorization"] or self.headers["x-api-key"])
            turn = fake.next_turn(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            body = json.dumps(turn["body"]).encode()
            self.send_response(turn["status"])
            self.send_header("content-type", "application/json")
            self.send_header("set-cookie", "made-up-cookie")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
