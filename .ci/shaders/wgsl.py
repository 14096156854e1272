"""Compiles each pipeline with Tint, Chromium's WGSL compiler, under WebGPU's default limits.

The device is SwiftShader, which needs no GPU. The work is done in wgsl.html.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import HERE, TIMEOUT, Fault, Pipeline, SetupError

CHROMIUM = [
    "chromium",
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--disable-gpu-watchdog",  # On a busy machine it mistakes a slow compile for a hang.
    "--disable-dev-shm-usage",  # A container has little shared memory.
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Chromium's sandbox does not start as root.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def fault(label: str, declarations: str, statement: str, message: str) -> Fault:
    source = f"""
        override FLAG: bool = false;
        {declarations}
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) index: u32) {{ {statement} }}
    """
    return Fault(Pipeline(label, source, {"FLAG": 1}), message)


FAULTS = [
    fault("undeclared name", "", "_ = missing;", "unresolved value 'missing'"),
    fault(
        "barrier that only some threads reach",
        "",
        "if index == 0u { workgroupBarrier(); }",
        "must only be called from uniform control flow",
    ),
    # It is over the limit only if the constants reach the compiler.
    fault(
        "too much workgroup memory",
        "var<workgroup> words: array<u32, 4096u + u32(FLAG)>;",
        "words[index] = 1u;",
        "bytes of workgroup memory exceed the limit of 16384",
    ),
    fault(
        "nine storage buffers",
        "".join(f"@group(0) @binding({n}) var<storage> buffer{n}: u32;" for n in range(9)),
        "".join(f"_ = buffer{n};" for n in range(9)),
        "number of storage buffers (9)",
    ),
]


class Server(ThreadingHTTPServer):
    """Serves wgsl.html and the pipelines on a free local port, and keeps the page's reply."""

    def __init__(self, pipelines: Sequence[Pipeline]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        sources = list(dict.fromkeys(pipeline.source for pipeline in pipelines))
        entries = [
            {
                "label": pipeline.label,
                "source": sources.index(pipeline.source),
                "constants": pipeline.constants,
            }
            for pipeline in pipelines
        ]
        self.pipelines = json.dumps({"sources": sources, "pipelines": entries}).encode()
        self.reply: bytes | None = None
        self.timeout = 0.1


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        if self.path == "/":
            self.respond("text/html", (HERE / "wgsl.html").read_bytes())
        elif self.path == "/pipelines":
            self.respond("application/json", self.server.pipelines)
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        reply = self.rfile.read(int(self.headers["Content-Length"]))
        self.respond("text/plain", b"")
        self.server.reply = reply

    def respond(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def compile_all(pipelines: Sequence[Pipeline]) -> list[str | None]:
    with (
        Server(pipelines) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        log = Path(scratch, "log")
        url = f"http://127.0.0.1:{server.server_port}/"
        with log.open("wb") as output:
            browser = subprocess.Popen(
                [*CHROMIUM, f"--user-data-dir={scratch}/profile", url],
                stdout=output,
                stderr=output,
            )
        try:
            deadline = time.monotonic() + TIMEOUT
            while server.reply is None:
                if browser.poll() is not None or time.monotonic() > deadline:
                    raise SetupError(f"Chromium did not reply\n{log.read_text(errors='replace')}")
                server.handle_request()
        finally:
            browser.terminate()
            browser.wait()

    reply = json.loads(server.reply)
    if "failure" in reply:
        raise SetupError(reply["failure"])
    errors: list[str | None] = reply["errors"]
    return errors
