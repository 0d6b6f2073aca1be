"""One input file: opened, unpacked, kept within limits, and carrying what the readers find out about it."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from quakebench.data.arrays import Mask
from quakebench.data.source import Source
from quakebench.errors import UserError, unknown
from quakebench.readers.options import Options

MIB, GIB = 2**20, 2**30
MAX_UNPACKED_BYTES = 8 * GIB
MAX_EXPANSION = 200
"""Real data shrink 5 to 50 times. The limit applies once a file has unpacked to 64 MiB."""
MAX_DOCUMENT_BYTES = GIB
"""For the formats that are parsed whole, and not in blocks."""
HEAD_BYTES = 2**16

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def printable(text: str) -> str:
    """Text from a file with its control characters spelt out, so that no terminal obeys them."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


class Parsed:
    """A user's file that a library parses."""

    def error(self, problem: str) -> UserError:
        """The message for a fault in it."""
        raise NotImplementedError

    @contextmanager
    def parsing(self, what: str) -> Iterator[None]:
        """Turn whatever a library raises on damaged content into a message."""
        try:
            yield
        except (UserError, MemoryError):
            raise
        except Exception as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or repr(error)
            raise self.error(f"it cannot be read as {what}: {cause[:200]}") from error


@dataclass(eq=False)
class File(Parsed):
    """A file being read. Readers add to its notes and facts, which `inspect` and the report show."""

    path: Path
    options: Options
    stream: IO[bytes]
    name: str
    """The name of the content, without an archive's ending."""
    sha256: str = ""
    kind: str = ""
    format: str = ""
    rows: int = 0
    timezone: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """What each column that was used was taken for."""
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def source(self) -> Source:
        """The record of this file that a run keeps."""
        return Source(str(self.path), self.sha256, notes=tuple(map(printable, dict.fromkeys(self.notes))))

    @property
    def size(self) -> int:
        """Bytes, once unpacked."""
        return self.stream.seek(0, io.SEEK_END)

    def rewound(self) -> IO[bytes]:
        """The content from its start."""
        self.stream.seek(0)
        return self.stream

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[IO[str]]:
        """The content as text, with every line ending as a newline."""
        encoding = self.options.encoding
        wrapper = io.TextIOWrapper(self.rewound(), encoding=encoding, errors=errors)
        try:
            yield wrapper
        except UnicodeError as error:
            near = getattr(error, "object", b"")[: getattr(error, "end", 0)][-30:]
            raise self.ask(
                f"it is not {encoding.removesuffix('-sig')} text, near {near!r}. Save it as UTF-8, or "
                "name its encoding, such as cp1252, cp1254, gb18030 or utf-16",
                "encoding=NAME",
            ) from None
        finally:
            wrapper.detach()

    def limit(self, max_bytes: int, what: str) -> None:
        """Refuse a file that is too large for its format."""
        if self.size > max_bytes:
            raise self.error(
                f"it holds {self.size / MIB:,.0f} MiB, and the limit for {what} is {max_bytes // MIB:,} MiB. "
                "Split it into several files"
            )

    def error(self, problem: str, row: int | None = None) -> UserError:
        """An error that names the file and the row."""
        where = self.path if row is None else f"{self.path}, row {row}"
        return UserError(printable(f"{where}: {problem.rstrip('.')}."))

    def ask(self, problem: str, setting: str, row: int | None = None) -> UserError:
        """An error that an option answers."""
        if self.kind == "map":
            return self.error(f"{problem}. Set {setting} (in a study, as {{path:FILE,OPTION:VALUE}})", row)
        where = f"dataset.{self.kind}_options" if self.kind else "dataset.catalog_options or signal_options"
        return self.error(f"{problem}. Set {setting} (in a study, under {where})", row)

    def note(self, count: int, what: str, row: int | None = None) -> None:
        """Record how many times something was found, if it was."""
        if count:
            self.notes.append(f"{what}: {count:,}{'' if row is None else f' (first at row {row})'}.")

    def note_rows(self, found: Mask, what: str, rows: NDArray[np.int32]) -> None:
        """Record in how many rows something was found, and the first of them."""
        self.note(int(np.count_nonzero(found)), what, rows[found.argmax()])


@contextmanager
def opened(path: Path, options: Options) -> Iterator[File]:
    """Open a file, unpacking it to a temporary one if need be, and hash it meanwhile."""
    with ExitStack() as stack:
        try:
            file = File(path, options, stack.enter_context(path.open("rb")), path.name)
            if not path.is_file():
                raise file.error("it is not a regular file. Save the data to a file first")
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot open {path}: {getattr(error, 'strerror', error)}.") from None
        try:
            _unpack(file, stack)
        except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise file.error(f"it cannot be unpacked, and may be damaged or cut off: {error}") from None
        if not file.size:
            raise file.error("the file is empty")
        pool = stack.enter_context(ThreadPoolExecutor(1))
        abandoned: list[bool] = []
        stack.callback(abandoned.append, True)
        hashed = pool.submit(_sha256, path, abandoned)
        yield file
        file.sha256 = hashed.result()


def _sha256(path: Path, abandoned: list[bool]) -> str:
    state = hashlib.sha256()
    with path.open("rb") as stream:
        while not abandoned and (piece := stream.read(8 * MIB)):
            state.update(piece)
    return state.hexdigest()


def _unpack(file: File, stack: ExitStack) -> None:
    for _ in range(2):  # a zip archive may hold gzip files
        source, size = file.stream, file.size
        magic = file.rewound().read(6)
        unpacker = next((each for start, each in _UNPACKERS.items() if magic.startswith(start)), None)
        if unpacker:
            packed, file.name = unpacker(file.rewound()), Path(file.name).stem
        elif magic.startswith(b"PK\x03\x04") and not is_workbook(file):
            archive = zipfile.ZipFile(file.rewound())
            member = archive.getinfo(_member(file, archive.namelist()))
            _check_expansion(file, member.file_size, member.compress_size, member.compress_size)
            packed, file.name = archive.open(member), PurePosixPath(member.filename).name
        else:
            return
        file.stream = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        while piece := packed.read(4 * MIB):
            file.stream.write(piece)
            if unpacker:  # a zip archive has stated its size, and is held to it
                _check_expansion(file, file.stream.tell(), source.tell(), size)


def _check_expansion(file: File, unpacked: int, consumed: int, packed: int) -> None:
    """Refuse a file as soon as the part unpacked so far shows that the whole is well past a limit."""
    ratio = unpacked / max(consumed, 1)
    too_large = max(unpacked, ratio * packed / 1.5) > MAX_UNPACKED_BYTES
    if unpacked > 64 * MIB and (ratio > MAX_EXPANSION or too_large):
        raise file.error(
            f"it unpacks to about {ratio * packed / MIB:,.0f} MiB. The limit is {MAX_EXPANSION} times the "
            f"packed size, and {MAX_UNPACKED_BYTES // GIB} GiB. Unpack it yourself if it really is data"
        )


def is_workbook(file: File) -> bool:
    """Whether the content is a spreadsheet of the kind that is itself a zip archive."""
    zipped = file.rewound().read(4) == b"PK\x03\x04"
    return zipped and bool(_WORKBOOK_MEMBERS.intersection(zipfile.ZipFile(file.rewound()).namelist()))


def _member(file: File, names: list[str]) -> str:
    if file.options.member is not None:
        if file.options.member not in names:
            raise file.error(str(unknown("member", file.options.member, names[:200])))
        return file.options.member
    data = [
        name
        for name in names
        if not name.endswith("/")
        and not PurePosixPath(name).name.lower().startswith((".", "readme", "licen"))
    ]
    if len(data) != 1:
        raise file.ask(f"the archive holds {len(data)} files ({', '.join(data[:10])})", "member=NAME")
    return data[0]
