"""Zarr stores go both ways between gpuarr and each of zarr-python and TensorStore."""

import json
import shutil
from pathlib import Path
from typing import Any

import ml_dtypes
import numcodecs
import numpy as np
import tensorstore
import zarr
from common import Array, gpuarr, noise, rng, saved
from zarr import codecs

SHAPE = (21, 37, 10)
TYPES = ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16"]
EXTENSIONS = ["M8[ms]", "m8[5s]", "U3", "S5", "V3"]


def sample(shape: tuple[int, ...], dtype: Any) -> Array:
    """Returns few distinct values, so that compressors find matches."""
    kind = np.dtype(dtype).kind
    numbers = rng.integers(0, 2 if kind == "b" else 9, shape)
    return np.asarray(noise(9, dtype)[numbers] if kind == "V" else numbers.astype(dtype))


def reads(want: Array, name: str = "a.zarr") -> None:
    assert gpuarr("copy", name) == saved(want), Path(
        name, "zarr.json" if Path(name, "zarr.json").exists() else ".zarray"
    ).read_text()


def from_zarr(dtype: Any = "f4", shape: tuple[int, ...] = SHAPE, **options: Any) -> None:
    options.setdefault("chunks", (4, 8, 5))
    z = zarr.create_array("a.zarr", shape=shape, dtype=dtype, overwrite=True, **options)
    z[:-6, 9:] = sample(shape, dtype)[:-6, 9:]  # some chunks are missing
    reads(np.asarray(z[:]))


def spec(version: int = 3, **metadata: Any) -> dict[str, Any]:
    return {"driver": "zarr3" if version == 3 else "zarr", "kvstore": {"driver": "file", "path": "a.zarr"}, "metadata": metadata}


def from_tensorstore(version: int = 3, **metadata: Any) -> None:
    shutil.rmtree("a.zarr")
    z = tensorstore.open(spec(version, **metadata), create=True, dtype=np.dtype("u2"), shape=SHAPE).result()
    z[:15, 9:] = sample(SHAPE, "u2")[:15, 9:]
    reads(z.read().result())


def named(name: str, **configuration: Any) -> dict[str, Any]:
    return {"name": name, "configuration": configuration}


def check_codecs() -> None:
    for name in "lz4", "lz4hc", "zstd", "zlib", "blosclz":
        for shuffle in range(3):
            # Blocks are split into streams, the last is short, and the second time they are no multiple of eight elements.
            for dtype, chunks in ("f4", (20, 40, 10)), ("u2", (13, 37, 7)):
                from_zarr(dtype, zarr_format=2, chunks=chunks, compressors=numcodecs.Blosc(name, 5, shuffle, blocksize=3000))
    for compressor in None, numcodecs.Blosc(clevel=0), numcodecs.GZip(), numcodecs.Zlib(), numcodecs.LZ4(), numcodecs.Zstd():
        from_zarr(">i4", zarr_format=2, compressors=compressor, order="F", fill_value=-7)
    from_zarr(zarr_format=2, filters=[numcodecs.CRC32C()], chunk_key_encoding={"name": "v2", "separator": "/"}, fill_value=None)
    from_zarr(compressors=[codecs.Crc32cCodec(), codecs.GzipCodec(), codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()])
    from_zarr(
        "c8", filters=[codecs.TransposeCodec(order=(1, 2, 0))] * 2, serializer=codecs.BytesCodec(endian="big"), fill_value=1 - 2j
    )
    from_zarr(chunk_key_encoding={"name": "v2", "separator": "."}, fill_value=np.nan)
    from_zarr(chunk_key_encoding={"name": "default", "separator": "."}, fill_value=-np.inf)
    from_zarr(shards={"shape": (8, 16, 10), "index_location": "start"}, fill_value=0.1)
    from_zarr(chunks=(8, 16, 10), serializer=codecs.ShardingCodec(chunk_shape=(4, 8, 5)), fill_value=3)  # zstd around a whole shard

    # Only a match from far back has BloscLZ's long distances.
    far = np.tile(noise(9000, "u1"), 8)
    zarr.create_array("a.zarr", data=far, zarr_format=2, compressors=numcodecs.Blosc("blosclz", 9, 0), overwrite=True)
    reads(far)

    turn, big = named("transpose", order=[2, 0, 1]), named("bytes", endian="big")
    inner = named("sharding_indexed", chunk_shape=[2, 4, 5], codecs=[turn, big, named("gzip", level=1)], index_codecs=[big])
    index = [named("transpose", order=[3, 1, 0, 2]), named("bytes", endian="little"), {"name": "crc32c"}]
    outer = named("sharding_indexed", chunk_shape=[4, 8, 5], codecs=[inner], index_codecs=index, index_location="start")
    from_tensorstore(chunk_grid=named("regular", chunk_shape=[8, 24, 10]), codecs=[outer], data_type="uint16", fill_value=5)
    sharding = codecs.ShardingCodec(chunk_shape=(2, 4, 2))
    from_zarr(chunks=(8, 16, 10), filters=[codecs.TransposeCodec(order=(2, 0, 1))], serializer=sharding, compressors=None)
    from_tensorstore(2, chunks=[5, 5, 5], order="F", dimension_separator="/")
    from_tensorstore(2, chunks=[21, 5, 5], compressor={"id": "zstd", "level": 3})


def check_types() -> None:
    record = np.dtype([("a", "<i2"), ("b", "<f8")])
    for version in 2, 3:
        for dtype in [*TYPES, *EXTENSIONS, record]:
            from_zarr(dtype, zarr_format=version, fill_value=sample((), dtype)[()])
            if dtype is record and version == 3:
                continue
            a = sample((5, 7), dtype)
            gpuarr("copy", "-", "o.zarr", "--zarr-format", version, "--chunks", "2,4", stdin=saved(a))
            assert saved(np.asarray(zarr.open_array("o.zarr")[:])) == saved(a), (version, dtype)
        for shape in (), (0, 3), (1,):
            a = sample(shape, "f8") + 1
            zarr.create_array("a.zarr", data=a, zarr_format=2 if version == 2 else 3, overwrite=True)
            reads(a)
            gpuarr("copy", "a.zarr", "o.zarr", "--zarr-format", version)
            assert saved(np.asarray(zarr.open_array("o.zarr")[...])) == saved(a), (version, shape)
    from_zarr("u8", fill_value=2**64 - 1)
    from_zarr("M8[s]", fill_value=np.datetime64("NaT", "s"))
    a = sample((5, 7), "f4")
    gpuarr("astype", "-", "bfloat16", "-o", "a.zarr", stdin=saved(a))
    back = tensorstore.open(spec()).result().read().result()
    assert back.dtype.name == "bfloat16" and back.tobytes() == a.astype(ml_dtypes.bfloat16).tobytes()


def check_writing() -> None:
    a = sample(SHAPE, "u2")
    a[8:16] = 0
    Path("a.npy").write_bytes(saved(a))
    for flags in "", "--chunks 4 --shards 8,16,-1 --codec zstd:19", "--shards 8", "--codec none --chunks 30,1,-1", "--codec gzip":
        for version in [3] if "--shards" in flags else [2, 3]:
            gpuarr("copy", "a.npy", "a.zarr", "--zarr-format", version, "--memory", "64K", *flags.split())
            assert np.array_equal(zarr.open_array("a.zarr")[:], a), (flags, version)
            assert np.array_equal(tensorstore.open(spec(version)).result().read().result(), a), (flags, version)
    # Noise is written without matches: in coded, raw and repeated blocks, and a short last one.
    for a in rng.integers(0, 100, 700_001, "u1"), rng.integers(0, 256, 700_001, "u1"):
        a[2 << 17 : 3 << 17] = 7
        gpuarr("copy", "-", "a.zarr", stdin=saved(a))
        assert np.array_equal(zarr.open_array("a.zarr")[:], a) and np.array_equal(
            tensorstore.open(spec()).result().read().result(), a
        )


def check_groups() -> None:
    attributes: dict[str, Any] = {"unit": "µm", "scale": [1, 2.5], "nested": {"a": None}}
    for version in 2, 3:
        g = zarr.open_group("g.zarr", mode="w", zarr_format=2 if version == 2 else 3, attributes=attributes)
        names = ["y", "x"] if version == 3 else None
        x = g.create_array("raw/x", data=sample((5, 7), "f4"), attributes={"n": 1}, fill_value=np.nan, dimension_names=names)
        g.create_group("notes", attributes={"by": "me"})
        g.create_array("y", data=np.arange(4))
        zarr.consolidate_metadata("g.zarr")
        gpuarr("arange", 9, "-o", "g.zarr:y")
        gpuarr("arange", 3, "-o", "g.zarr:new/deep/z")
        again: Any = zarr.open_consolidated("g.zarr", mode="r")
        assert again["y"][:].tolist() == list(range(9)) and again["new/deep/z"][:].tolist() == [0, 1, 2]
        listed = json.loads(gpuarr("info", "g.zarr", "--json"))
        assert [m["member"] for m in listed] == ["new/deep/z", "raw/x", "y"], listed
        assert listed[0]["metadata"] == {"unit": "µm", "scale": "[1,2.5]", "nested": '{"a":null}'} and listed[1]["metadata"] == {
            "n": "1"
        }

        gpuarr("copy", "g.zarr", "h.zarr", "--chunks", 2, "--zarr-format", version)
        h: Any = zarr.open_group("h.zarr", mode="r")
        assert dict(h.attrs) == attributes and dict(h["notes"].attrs) == {"by": "me"} and dict(h["raw/x"].attrs) == {"n": 1}
        assert np.isnan(h["raw/x"].fill_value) and h["raw/x"].chunks == (2, 2) and np.array_equal(h["raw/x"][:], x[:])
        assert version == 2 or h["raw/x"].metadata.dimension_names == ("y", "x")
        gpuarr("copy", "g.zarr", "g.npz")
        gpuarr("copy", "g.npz", "h.zarr")
        gpuarr("compare", "g.zarr", "h.zarr")


def check_refusals() -> None:
    for options, name in ({"compressors": numcodecs.BZ2()}, b"bz2"), ({"filters": [numcodecs.Delta("f4")]}, b"delta"):
        zarr.create_array("a.zarr", shape=3, dtype="f4", zarr_format=2, overwrite=True, **options)
        assert name in gpuarr("copy", "a.zarr", status=1)
    zarr.create_array("a.zarr", shape=3, dtype=str, overwrite=True)
    assert b'"string" is not supported' in gpuarr("copy", "a.zarr", status=1)


check_codecs()
check_types()
check_writing()
check_groups()
check_refusals()
