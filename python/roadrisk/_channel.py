"""Messages to and from roadrisk: a line of JSON, and then as many bytes as its `size` says."""

from __future__ import annotations

import io
import json
import socket
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow

Message = dict[str, Any]


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._reader = connection.makefile("rb")
        self._turn = threading.Lock()

    def send(self, message: Message, payload: bytes = b"") -> None:
        self._connection.sendall(json.dumps({**message, "size": len(payload)}).encode() + b"\n" + payload)

    def receive(self) -> tuple[Message, bytearray]:
        line = self._reader.readline()
        if not line:
            raise SystemExit
        message: Message = json.loads(line)
        payload = bytearray(message["size"])
        self._reader.readinto(payload)
        return message, payload

    def ask(self, kind: str, payload: bytes = b"", **arguments: object) -> tuple[Message, bytearray]:
        with self._turn:
            self.send({"kind": kind, **arguments}, payload)
            answer, data = self.receive()
        if "refusal" in answer:
            raise ValueError(answer["refusal"])
        return answer, data

    def array(self, kind: str, **arguments: object) -> NDArray[Any]:
        answer, data = self.ask(kind, b"", **arguments)
        return np.frombuffer(data, answer["dtype"]).reshape(answer["shape"])

    def table(self, kind: str, **arguments: object) -> pyarrow.Table:
        import pyarrow.parquet

        return pyarrow.parquet.read_table(io.BytesIO(self.ask(kind, b"", **arguments)[1]))
