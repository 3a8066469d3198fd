"""A knowledge base's open streams: the user's three, files, and text being captured."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TextIO

from thusly.core.source import Source
from thusly.core.terms import Term, Var, deref
from thusly.core.thrown import (
    PrologError,
    domain_error,
    existence_error,
    instantiation_error,
    permission_error,
    standard_error,
)
from thusly.prolog.protocol import Tracer

_TAB_WIDTH = 8


def column_after(column: int, text: str) -> int:
    """Where the cursor is once `text` is written from `column`."""
    if "\n" in text:
        column, text = 0, text[text.rindex("\n") + 1 :]
    if "\t" in text:
        return len((" " * column + text).expandtabs(_TAB_WIDTH))
    return column + len(text)


class Stream:
    """An open stream, for input or output."""

    def __init__(self, mode: str, file_name: str | None = None, binary: bool = False) -> None:
        self.mode = mode
        self.file_name = file_name
        self.binary = binary
        self.number = -1

    @property
    def term(self) -> Term:
        return ("$stream", self.number)

    def close(self) -> None:
        pass

    def failure(self, error: Exception) -> PrologError:
        reason = getattr(error, "strerror", None) or str(error)
        message = f"cannot {self.mode} {self.file_name or 'the stream'}: {reason}"
        return standard_error(("io_error", self.mode, self.term), message)


class Output(Stream):
    """An output stream. `file` is asked for at each use, since `sys.stdout` may be replaced."""

    def __init__(
        self,
        file: Callable[[], TextIO],
        mode: str = "append",
        file_name: str | None = None,
        binary: bool = False,
    ) -> None:
        super().__init__(mode, file_name, binary)
        self.file = file
        self.column = 0

    def write(self, text: str) -> None:
        file = self.file()
        try:
            file.write(text)
        except UnicodeEncodeError as error:
            file.write(text.encode(error.encoding, "backslashreplace").decode(error.encoding))
        except OSError as error:
            if self.file_name is None:
                raise
            raise self.failure(error) from None
        self.column = column_after(self.column, text)

    def flush(self) -> None:
        self._attempt(self.file().flush)

    def close(self) -> None:
        self._attempt(self.file().close)

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OSError as error:
            if self.file_name is None:
                raise
            raise self.failure(error) from None


class Input(Stream):
    """An input stream: text read from `offset` on. `next_line` gives more, or "" at the end."""

    def __init__(
        self,
        text: str = "",
        next_line: Callable[[], str] = str,
        file_name: str | None = None,
        binary: bool = False,
    ) -> None:
        super().__init__("read", file_name, binary)
        self.source = Source(file_name or "<input>", text)
        if binary:
            self.source.text = text
        self.offset = 0
        self.next_line = next_line
        self.is_past_end = False
        self.eof_action = "eof_code"

    def refill(self) -> bool:
        try:
            line = self.next_line()
        except (OSError, ValueError) as error:
            raise self.failure(error) from None
        if line:
            self.source = Source(self.source.name, self.source.text[self.offset :] + line)
            self.offset = 0
        return bool(line)

    def peek(self) -> str:
        """The next character, or "" at the end."""
        while self.offset >= len(self.source.text):
            if not self.refill():
                return ""
        return self.source.text[self.offset]

    def take(self) -> str:
        if char := self.peek():
            self.offset += 1
        else:
            self.pass_end()
        return char

    def take_line(self) -> str:
        """The rest of the line with its end, or "" at the end of the stream."""
        if not self.peek():
            self.pass_end()
            return ""
        text, start = self.source.text, self.offset
        self.offset = text.find("\n", start) + 1 or len(text)
        return text[start : self.offset]

    def drop_blank_rest(self) -> None:
        """Pass what is left of a line that has been begun, if it is only layout."""
        text, start = self.source.text, self.offset
        end = text.find("\n", start) + 1 or len(text)
        if start and text[start - 1] != "\n" and text[start:end].lstrip()[:1] in ("", "%"):
            self.offset = end

    def pass_end(self) -> None:
        if self.is_past_end and self.eof_action == "error":
            raise permission_error("input", "past_end_of_stream", self.term)
        self.is_past_end = True


class Streams:
    """The table of open streams, their aliases, and the current input and output."""

    def __init__(self) -> None:
        self._attached_input: TextIO | None = None
        self._attached_output: TextIO | None = None
        self.prompt = "|: "
        self.tracer: Tracer | None = None
        """What `trace/0` reports to, where a top level has a better way than to print."""
        self.user_input = Input(next_line=self._line_from_user)
        self.user_output = Output(lambda: self._attached_output or sys.stdout)
        self.user_error = Output(lambda: sys.stderr)
        self.open: dict[int, Stream] = {}
        self.aliases: dict[str, Stream] = {}
        self._opened = 0
        self.add(self.user_input, "user_input")
        self.add(self.user_output, "user_output")
        self.add(self.user_error, "user_error")
        self.input = self.user_input
        self.output = self.user_output

    def attach(self, input: TextIO | None = None, output: TextIO | None = None) -> None:
        """Set what `user_input` and `user_output` stand for. None is the process's own."""
        if input is not self._attached_input:
            self.user_input.offset = len(self.user_input.source.text)
        if output is not self._attached_output:
            self.user_output.column = 0
        self._attached_input, self._attached_output = input, output

    def _line_from_user(self) -> str:
        file = self._attached_input or sys.stdin
        if file is None:
            return ""
        is_typed = file.isatty()
        if is_typed and not self.user_output.column and self.user_output.file().isatty():
            self.user_output.write(self.prompt)
        self.user_output.flush()
        line = file.readline()
        if is_typed and line:
            self.user_output.column = 0
        return line

    def add(self, stream: Stream, alias: str | None = None) -> None:
        stream.number = self._opened
        self._opened += 1
        self.open[stream.number] = stream
        if alias is not None:
            self.aliases[alias] = stream

    def close(self, stream: Stream) -> None:
        if stream in (self.user_input, self.user_output, self.user_error):
            return
        del self.open[stream.number]
        self.aliases = {alias: each for alias, each in self.aliases.items() if each is not stream}
        if stream is self.input:
            self.input = self.user_input
        if stream is self.output:
            self.output = self.user_output
        stream.close()

    def find(self, term: Term) -> Stream:
        term = deref(term)
        if type(term) is Var:
            raise instantiation_error()
        if type(term) is str:
            stream = self.aliases.get(term)
        elif type(term) is tuple and term[0] == "$stream" and type(at := deref(term[-1])) is int:
            stream = self.open.get(at)
        else:
            raise domain_error("stream_or_alias", term)
        if stream is None:
            raise existence_error("stream", term)
        return stream

    def reader(self, term: Term | None = None) -> Input:
        """The input stream that a term names, by default the current one."""
        if term is None:
            return self.input
        stream = self.user_input if term == "user" else self.find(term)
        if not isinstance(stream, Input):
            raise permission_error("input", "stream", term)
        return stream

    def writer(self, term: Term | None = None) -> Output:
        """The output stream that a term names, by default the current one."""
        if term is None:
            return self.output
        stream = self.user_output if term == "user" else self.find(term)
        if not isinstance(stream, Output):
            raise permission_error("output", "stream", term)
        return stream
