"""Reading a reply: past any interim ones, and no more of its body than the limit."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse, IncompleteRead, LineTooLong

from probes.deadline import Deadline
from probes.faults import Fault, OurFault, Unreachable
from probes.guest.streams import Stream
from probes.steps.connections import DeadlineReader
from probes.steps.http.body import MAX_BYTES, Body

_ERROR_BODY_SECONDS = 1.0
REDIRECTS = (301, 302, 303, 307, 308)


class Patience:
    """The attempt's deadline, or an earlier one."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadlines = [deadline]

    def at_most(self, seconds: float) -> None:
        self._deadlines.append(Deadline(seconds))

    def remaining(self) -> float:
        return min(each.remaining() for each in self._deadlines)


class Reply(HTTPResponse):
    """The standard library's parser, which forgives the sloppy headers that clients forgive."""

    def __init__(self, stream: Stream, patience: Patience, method: str) -> None:
        super().__init__(DeadlineReader(stream, patience), method=method)  # type: ignore[arg-type]
        self._patience = patience
        with _protocol_faults():
            self.begin()
            while 101 < self.status < 200:  # `begin` skips only 100, and 101 is final
                self.headers = None  # type: ignore[assignment]
                self.begin()
        if self.getheader("Transfer-Encoding", "").strip().lower() == "chunked":
            self.chunked, self.chunk_left, self.length = True, None, None  # even with a stray space

    @property
    def location(self) -> str | None:
        return self.headers["Location"] if self.status in REDIRECTS else None

    def body(self) -> Body:
        received = bytearray()
        with _protocol_faults():
            self._read_into(received)
        return Body.decoded(bytes(received), self.headers)

    def start_of_body(self) -> Body:
        """What comes promptly. The status has decided already, and a slow body must not undo it."""
        received = bytearray()
        self._patience.at_most(_ERROR_BODY_SECONDS)
        with suppress(Fault, OSError, HTTPException):
            self._read_into(received)
        return Body.decoded(bytes(received), self.headers)

    def _read_into(self, received: bytearray) -> None:
        while len(received) < MAX_BYTES and (more := self.read1(MAX_BYTES - len(received))):
            received += more
        if self.length and len(received) < MAX_BYTES:
            raise IncompleteRead(b"")


@contextmanager
def _protocol_faults() -> Iterator[None]:
    try:
        yield
    except IncompleteRead:
        raise Unreachable("the connection closed before the reply ended") from None
    except HTTPException as error:
        # The parser raises the base class only for too many headers.
        if type(error) in (LineTooLong, HTTPException):
            raise OurFault(f"the reply is past a limit of ours: {error}") from None
        raise Unreachable(f"no valid HTTP reply ({type(error).__name__})") from None
