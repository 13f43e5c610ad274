"""The JSON members of a ZIP archive, within bounds. Before Python 3.14, `zipfile` cannot unpack Zstandard."""

import io
import json
import struct
import zipfile
import zlib
from typing import IO, Any

import zstandard

from overact_scoring.transcripts.shapes import Unreadable

MAX_MEMBER_BYTES = 512 * 2**20
MAX_RATIO = 500
_ALWAYS_ALLOWED = 32 * 2**20
_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_DAMAGE = (zipfile.BadZipFile, zstandard.ZstdError, zlib.error, struct.error, EOFError, ValueError, NotImplementedError)


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise Unreadable("The ZIP archive is damaged or cut short.") from None
        self.members = {member.filename: member for member in self._zip.infolist()}
        """Of members that share a name, the last one stands."""
        unpacked = sum(member.file_size for member in self.members.values())
        if unpacked > _ALWAYS_ALLOWED + MAX_RATIO * file.seek(0, io.SEEK_END):
            raise Unreadable(f"The archive would unpack to {unpacked:,} bytes, more than {MAX_RATIO} times its size.")

    def read(self, name: str) -> Any:
        member = self.members[name]
        if member.file_size > MAX_MEMBER_BYTES:
            raise Unreadable(f"It would unpack to {member.file_size:,} bytes; the limit is {MAX_MEMBER_BYTES:,}.")
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD):
            raise Unreadable("It is encrypted, or packed by a method other than Deflate or Zstandard.")
        try:
            with self._open(member) as unpacking:
                data = unpacking.read(member.file_size)  # No more than it declares, whatever it holds.
            if zlib.crc32(data) == member.CRC:
                return json.loads(data)
        except _DAMAGE:
            pass
        raise Unreadable("It is damaged, or is not JSON.")

    def _open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if member.compress_type != _ZSTANDARD:
            return self._zip.open(member)
        self._file.seek(member.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        return zstandard.ZstdDecompressor().stream_reader(self._file, read_across_frames=True, closefd=False)
