"""The files inside gzip, xz, bzip2, tar and zip, read as streams and never written to disk."""

from __future__ import annotations

import io
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from kschedctl.errors import InputError
from kschedctl.sources.documents import Contents
from kschedctl.sources.limits import ExpansionLimit

# Each group is named after its module, which is imported on demand: a Python may be built without one.
_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<lzma>\xfd7zXZ\0)|(?P<bz2>BZh\d1AY)")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MARK = slice(257, 262)
_STEP = 2**20
# A file's path, with forward slashes, and its contents. The path is empty for a single compressed file,
# and the contents are None for a link that leads out of the archive.
Member = tuple[str, Contents | None]
# Tells by its path how many bytes of a file to unpack. None is all.
Wanted = Callable[[str], int | None]


def is_archive(data: Contents) -> bool:
    return bool(_COMPRESSED.match(data)) or data[:4] in _ZIP or _is_tar(data)


def members(data: Contents, origin: str, limit: ExpansionLimit, wanted: Wanted) -> Iterator[Member]:
    """Yield the files of an archive, but for those of which nothing is wanted."""
    with _unpacking(origin):
        module = compressed.lastgroup if (compressed := _COMPRESSED.match(data)) else None
        if data[:4] in _ZIP:
            yield from _zip_members(data, limit, wanted)
        elif module is None:
            yield from _tar_members(io.BytesIO(data), limit, wanted)
        elif _is_tar(_Expanding(data, module, limit).read(tarfile.BLOCKSIZE)):
            yield from _tar_members(_Expanding(data, module, limit), limit, wanted)
        else:
            stream, text = _Expanding(data, module, limit), io.BytesIO()
            while chunk := stream.read(_STEP):
                limit.expand(text.write(chunk))
            yield "", text.getvalue()


def _is_tar(data: Contents) -> bool:
    # Text may have these letters there too, but no NUL.
    return data[_TAR_MARK] == b"ustar" and b"\0" in data[: _TAR_MARK.start]


class _Expanding(io.BufferedIOBase):
    def __init__(self, data: Contents, module: str, limit: ExpansionLimit) -> None:
        self._packed, self._limit, self._module = io.BytesIO(data), limit, import_module(module)
        self._file = self._module.open(self._packed)

    def read(self, size: int | None = -1) -> bytes:
        try:
            chunk: bytes = self._file.read(size)
        except getattr(self._module, "LZMAError", ()) as error:
            raise OSError(error) from None
        self._limit.check_ratio(self._file.tell(), self._packed.tell())
        return chunk


def _tar_members(stream: io.BufferedIOBase, limit: ExpansionLimit, wanted: Wanted) -> Iterator[Member]:
    names, links = [], {}
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
        for entry in archive:
            limit.count_member()
            names.append(entry.name)
            if entry.issym():
                links[entry.name] = entry.linkname
            elif entry.isreg() and (size := wanted(entry.name)) != 0 and (file := archive.extractfile(entry)):
                limit.expand(0 if size else entry.size)
                yield entry.name, file.read(size or -1)
        # tarfile takes a missing or damaged header for the end, which two empty blocks mark.
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
    while stream.read(_STEP):  # the checksum comes last
        pass
    yield from _leading_out(links, names)


def _zip_members(data: Contents, limit: ExpansionLimit, wanted: Wanted) -> Iterator[Member]:
    links = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            limit.count_member()
            path = entry.filename.replace("\\", "/")  # as PowerShell writes them
            if path.endswith("/") or (size := wanted(path)) == 0:
                continue
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError(f"{path} is not packed with deflate")
            if entry.flag_bits & 1:
                raise NotImplementedError(f"{path} has a password")
            if size is None:
                limit.check_ratio(entry.file_size, entry.compress_size)
                limit.expand(entry.file_size)
            with archive.open(entry) as file:
                content = file.read(size or entry.file_size + 1)
            if stat.S_ISLNK(entry.external_attr >> 16):
                links[path] = content.decode(errors="replace")
            else:
                yield path, content
        yield from _leading_out(links, archive.namelist())


def _leading_out(links: dict[str, str], names: list[str]) -> Iterator[Member]:
    """Yield the links whose target is not in the archive. The others' are read under their own names."""
    known = set(map(posixpath.normpath, names if links else ()))
    known |= set(map(posixpath.dirname, known))
    for path, target in links.items():
        if posixpath.normpath(posixpath.join(posixpath.dirname(path), target)) not in known:
            yield path, None


@contextmanager
def _unpacking(origin: str) -> Iterator[None]:
    try:
        yield
    except (NotImplementedError, ImportError) as error:
        raise InputError(f"{origin}: {error}: unpack the archive first") from None
    except (
        EOFError,
        OSError,
        OverflowError,
        RecursionError,
        ValueError,
        zlib.error,
        tarfile.TarError,
        zipfile.BadZipFile,
    ) as error:
        detail = f" ({error})" if str(error) else ""
        raise InputError(f"{origin}: the archive is damaged or cut short{detail}") from None
