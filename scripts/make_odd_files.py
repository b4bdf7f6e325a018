#!/usr/bin/env python3
"""Write files in the odd forms that other programs produce, and wrong files, with what gpuarr must make of each.

Usage: make_odd_files.py [DIR]. Needs NumPy 2 and safetensors.

Each line of expected.tsv has the name of an input, and then either NumPy's dtype and the digest of
what NumPy saves for its transposition, or "refused" and some words of the message.
"""

import gzip
import hashlib
import io
import pickle
import struct
import sys
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

MATRIX = np.arange(6, dtype="f4").reshape(2, 3)


def saved(a: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, a)
    return file.getvalue()


def npy(header: str, size: int = 24, version: int = 1) -> bytes:
    text = header.encode("utf-8" if version == 3 else "latin-1")
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([version, 0]) + length + text + bytes(i % 251 for i in range(size))


def plain(descr: str, shape: str = "(2, 3)", order: bool = False) -> str:
    return f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n"


class Pipe(io.BytesIO):
    """A zip archive that is written to something that cannot seek has its sizes after each entry."""

    def seek(self, *_: int) -> int:
        raise OSError


def archive(entries: list[tuple[str, bytes]], method: int = zipfile.ZIP_STORED, wide: bool = False, piped: bool = False) -> bytes:
    file = Pipe() if piped else io.BytesIO()
    with zipfile.ZipFile(file, "w") as z:
        for name, content in entries:
            info = zipfile.ZipInfo(name)
            info.compress_type = method
            with z.open(info, "w", force_zip64=wide) as entry:
                entry.write(content)
    return file.getvalue()


def odd_files() -> Iterator[tuple[str, bytes]]:
    yield "python2.npy", npy("{u'shape':(2L,3L),u'fortran_order':True,u'descr':'>i4'}")
    yield "double-quotes.npy", npy('  {"shape": (2, 3,), # why not\n "descr": "float32", "fortran_order": False}  ')
    yield "python-syntax.npy", npy("{'shape': (9,), 'de' \"scr\": r'=f4', '''fortran_order''': (False), 'shape': (0x2, +3)}")
    yield "version-2.npy", npy(plain("'|f4'"), version=2)
    yield "version-3.npy", npy(plain("[('温度', '<f4')]"), version=3)
    yield "latin-1.npy", npy(plain("[('température', '<f4')]"))
    yield "fortran-vector.npy", npy(plain("'<u1'", "(24,)", order=True))
    yield "odd-bools.npy", npy(plain("'?'", "(4, 6)"))
    yield "trailing-bytes.npy", npy(plain("'<f4'"), 31)
    yield "comma-string.npy", npy(plain("'u1,>i2,S1'"))
    yield "lists-for-fields.npy", npy(plain("[['a', 'h'], ['b', 'B', [2]]]"))
    yield "titles.npy", npy(plain("[(('Height', 'h'), '<f4')]"))
    yield "nested.npy", npy(plain("[('p', [('x', '>f2', (2, 2))], (2,)), ('t', 'M8[10ms]')]"), 144)
    yield "padded.npy", npy(plain("[('', '|V1'), ('', '|V2'), ('a', '<i2'), ('', '|V3')]", "(3,)"))
    yield "no-fields.npy", npy(plain("[]"), 0)
    yield "empty-strings.npy", npy(plain("'<U0'"), 0)
    yield "long-double.npy", npy(plain("'>f16'", "(3,)"), 48)
    yield "long-complex.npy", npy(plain("'<c32'", "(2,)"), 64)
    yield "generic-time.npy", npy(plain("'timedelta64'", "(3,)"))
    yield "opaque.npy", npy(plain("'<V2'", "(3, 4)"))
    one = [("a.npy", saved(MATRIX))]
    yield "zip64.npz", archive(one, wide=True)
    yield "descriptors.npz", archive(one, zipfile.ZIP_DEFLATED, piped=True)
    yield "bzip2.npz", archive(one, zipfile.ZIP_BZIP2)
    yield "no-suffix.npz", archive([("a", saved(MATRIX))])
    yield "from-finder.npz", archive([("folder/", b""), *one, ("__MACOSX/._a.npy", b"\0\5\26\7"), ("README.txt", b"hello")])
    yield "twice.npz", archive([("a.npy", saved(MATRIX[0])), *one])
    yield "tensor.safetensors", safetensors.numpy.save({"a": MATRIX})


def wrong_files() -> Iterator[tuple[str, bytes, str]]:
    whole, zipped, tensors = saved(MATRIX), archive([("a.npy", saved(MATRIX))]), safetensors.numpy.save({"a": MATRIX})
    yield "empty", b"", "it is empty"
    yield "lfs", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"
    yield "pickle", pickle.dumps([1.5], 4), "Python pickle"
    yield "text-pickle", pickle.dumps({"a": 1}, 0), "Python pickle"
    yield "old-torch", pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch checkpoint"
    yield "torch", archive([("model/data.pkl", pickle.dumps({}, 2)), ("model/data/0", bytes(8))]), "PyTorch checkpoint"
    yield "hdf5", b"\x89HDF\r\n\x1a\n" + bytes(8), "HDF5"
    yield "matlab", b"MATLAB 7.3 MAT-file".ljust(128), "MATLAB 7.3"
    yield "gzip", gzip.compress(whole, mtime=0), "gzip"
    yield "json", b'{"a": [1, 2]}', "JSON"
    yield "utf-16", "1\t2\n3\t4\n".encode("utf-16-le"), "text in UTF-16"
    yield "web-page", b"\n<!DOCTYPE html><title>404</title>", "web page"
    yield "mangled", whole.decode("latin-1").encode(), "treated as text"
    yield "raw", MATRIX.tobytes(), "fromfile"
    yield "other-zip", archive([("notes.txt", b"hello")]), 'such as "notes.txt"'
    yield "objects", npy(plain("'|O'")), "object arrays"
    yield "object-field", archive([("a.npy", npy(plain("[('a', '|O')]")))]), "object arrays"
    yield "cut-header", whole[:50], "needs 128 bytes where there are 50"
    yield "cut-data", whole[:-5], "promises 24 bytes of data, but there are 19"
    yield "cut-zip", zipped[:100], "needs at least 209 bytes, but there are 100"
    yield "cut-member", archive([("a.npy", whole[:-5])], zipfile.ZIP_DEFLATED), "promises 24 bytes of data, but there are 19"
    yield "cut-tensors", tensors[:-5], "promises 24 bytes of data, but there are 19"
    yield "flipped-bit", zipped.replace(MATRIX.tobytes(), (MATRIX + 1).tobytes()), "checksum"
    yield "lzma", archive([("a.npy", whole)], zipfile.ZIP_LZMA), "LZMA"
    yield "no-members", archive([]), "holds no array"
    yield "huge-header", b"\x93NUMPY\2\0\xff\xff\xff\x7f", "limit of 16 MiB"
    small = archive([("a.npy", npy(plain("'<f4'", "(1000000000,)")))], zipfile.ZIP_DEFLATED)
    at = small.rindex(b"PK\1\2") + 24
    yield "false-size", small[:at] + b"\xf0\xff\xff\xff" + small[at + 4 :], "cannot hold"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "cmd/gpuarr/testdata/odd"
    folder.mkdir(exist_ok=True)
    warnings.simplefilter("ignore")
    lines = []
    for name, content in odd_files():
        path = folder / name
        path.write_bytes(content)
        if path.suffix == ".npy":
            a = np.load(path)
        else:
            a = (np.load(path) if path.suffix == ".npz" else safetensors.numpy.load(content))["a"]
        lines.append(f"{name}\t{a.dtype}\t{hashlib.sha256(saved(np.asarray(a.T, order='C'))).hexdigest()[:16]}\n")
    for name, content, words in wrong_files():
        (folder / name).write_bytes(content)
        lines.append(f"{name}\trefused\t{words}\n")
    (folder / "expected.tsv").write_text("".join(lines))


if __name__ == "__main__":
    main()
