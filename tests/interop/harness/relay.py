"""A loopback relay that keeps each request whole. The simulator's own log has no headers and no bodies."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness.process import PATIENCE_SECONDS


@dataclass(frozen=True)
class Request:
    method: str
    #: The path and the query, as sent.
    target: str
    #: By lower-case name.
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@contextmanager
def relay(upstream: str) -> Iterator[tuple[str, list[Request]]]:
    """Gives its own URL, and the list that it fills. `Host` passes unchanged, so signatures still hold."""
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def forward(self) -> None:
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            requests.append(Request(self.command, self.path, headers, body))
            with closing(HTTPConnection(urlsplit(upstream).netloc, timeout=PATIENCE_SECONDS)) as connection:
                connection.request(self.command, self.path, body or None, headers)
                reply = connection.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.read())

        do_GET = do_PUT = do_POST = do_DELETE = forward

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
