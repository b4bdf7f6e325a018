"""PNG files have the samples that Pillow finds in them, in both directions."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from common import Array, gpuarr, noise, saved
from PIL import Image


def png(width: int, height: int, depth: int, colour: int, rows: bytes, interlace: int = 0) -> bytes:
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlace)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)


def reads(image: Image.Image, mode: str, **options: Any) -> None:
    file = io.BytesIO()
    image.save(file, "png", **options)
    assert gpuarr("copy", "-", stdin=file.getvalue()) == saved(np.asarray(Image.open(file).convert(mode))), (image.mode, options)


def unfiltered(a: Array) -> bytes:
    return b"".join(b"\0" + row.astype(">u2").tobytes() for row in a if row.size)


colours = Image.fromarray(noise((9, 13, 4), "u1"))
for mode, result in {"1": "L", "L": "L", "LA": "RGBA", "P": "RGB", "RGB": "RGB", "RGBA": "RGBA"}.items():
    reads((colours.convert("RGB") if mode == "P" else colours).convert(mode), result)
reads(colours.convert("RGB").quantize(4), "RGB", bits=2)
reads(colours.convert("RGB").quantize(9), "RGBA", transparency=bytes([0, 7, 200]))
reads(colours.convert("L"), "L", transparency=int(np.asarray(colours.convert("L"))[0, 0]))
reads(colours.convert("RGB"), "RGB", transparency=tuple(np.asarray(colours)[0, 0, :3].tolist()))

# Pillow has no colours of 16 bits, and writes no interlaced files.
for channels, colour in ((), 0), ((3,), 2), ((4,), 6):
    a = noise((9, 13, *channels), "u2")
    passes = [a[::8, ::8], a[::8, 4::8], a[4::8, ::4], a[::4, 2::4], a[2::4, ::2], a[::2, 1::2], a[1::2]]
    assert gpuarr("copy", "-", stdin=png(13, 9, 16, colour, unfiltered(a))) == saved(a)
    assert gpuarr("copy", "-", stdin=png(13, 9, 16, colour, b"".join(map(unfiltered, passes)), 1)) == saved(a)
    gpuarr("copy", "-", "o.png", stdin=saved(a.astype(">u2")))
    assert gpuarr("copy", "o.png") == saved(a) and np.array_equal(np.asarray(Image.open("o.png")), a >> 8 if channels else a)

for channels in (), (3,), (4,):
    a = noise((300, 131, *channels), "u1")
    for written in a, np.full_like(a, 255), a > 99:
        gpuarr("copy", "-", "o.png", "--memory", "64K", stdin=saved(written))
        want = written * np.uint8(255) if written.dtype == bool and channels else written
        got = np.asarray(Image.open("o.png"))
        assert got.dtype == want.dtype and np.array_equal(got, want), (channels, written.dtype)

good = png(2, 1, 8, 0, b"\0ab")
for content, cause in {
    png(2, 1, 8, 0, bytes(10**6)): b"too much pixel data",
    png(2, 9, 8, 0, b"\0ab"): b"not enough pixel data",
    png(10**5, 10**5, 8, 0, b"\0ab"): b"cannot hold",
    good[:-14] + bytes(2) + good[-12:]: b"checksum",
    good[:-6]: b"truncated",
}.items():
    assert cause in gpuarr("copy", "-", stdin=content, status=1), cause
Path("large.png").write_bytes(png(6000, 6000, 8, 0, bytes(6001 * 6000)))
assert b"--memory" in gpuarr("copy", "large.png", "o.npy", "--memory", "1M", status=1)

a = np.array([[-1, 0, 0.25], [0.5, 1, np.inf]])
gpuarr("show", "-", "--png", "o.png", "--grey", "--range", "0,1", stdin=saved(a))
assert np.asarray(Image.open("o.png")).tolist() == [[0, 0, 64], [128, 255, 255]]
gpuarr("show", "-", "--png", "o.png", "--grey", stdin=saved(a[:1]))
assert np.asarray(Image.open("o.png")).tolist() == [[0, 204, 255]]
