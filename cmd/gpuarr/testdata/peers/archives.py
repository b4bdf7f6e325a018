"""What gpuarr writes, NumPy and safetensors read, and the other way round."""

import io
import json
import subprocess
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy
from common import Array, gpuarr, noise, saved


def members(path: str) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}  # which checks each CRC


def as_members(arrays: dict[str, Array]) -> dict[str, bytes]:
    return {f"{name}.npy": saved(a) for name, a in arrays.items()}


# Large enough to be mapped and to span several deflated blocks, with neighbours that share its pages.
arrays = {"odd": noise(7, "u1"), "é/w:0": noise((700, 1001), "f4"), "0-d": noise((), "i8"), "empty": noise((0, 3), "f2")}
arrays |= {"zeros": np.zeros((900, 1001), "i2"), "flags": noise(9, "u1") > 99}
metadata = {"note": "kept <&>"}
safetensors.numpy.save_file(arrays, "in.safetensors", metadata)
np.savez("stored.npz", allow_pickle=False, **arrays)
np.savez_compressed("deflated.npz", allow_pickle=False, **arrays)

for budget in "64K", "1G":
    for source in "in.safetensors", "stored.npz", "deflated.npz":
        content = Path(source).read_bytes()
        for flags in [], ["--compress"]:
            gpuarr("copy", "-", "out.npz", "--memory", budget, *flags, stdin=content)
            assert members("out.npz") == as_members(arrays), (source, flags)
            gpuarr("copy", "out.npz", "out.safetensors", "--memory", budget)
            want = safetensors.numpy.save(arrays, metadata if source == "in.safetensors" else None)
            assert Path("out.safetensors").read_bytes() == want, (source, flags)
        assert gpuarr("transpose", f"{source}:é/w:0", "--memory", budget) == saved(arrays["é/w:0"].T)
        assert gpuarr("index", "-:é/w:0", "5:9", "--memory", budget, stdin=content) == saved(arrays["é/w:0"][5:9])
        assert gpuarr("show", f"{source}:é/w:0", "::-1, 3:").decode() == f"{arrays['é/w:0'][::-1, 3:]}\n"
        gpuarr("compare", f"{source}:é/w:0", "deflated.npz:é/w:0", "--memory", budget)
        gpuarr("compare", source, "stored.npz")

# A member is added or replaced, even from the same archive, and the others stay.
changed = arrays | {"odd": arrays["é/w:0"].T.copy(), "new": np.arange(3.0)}
for target, flags in ("in.safetensors", []), ("stored.npz", []), ("deflated.npz", ["--compress"]):
    gpuarr("transpose", f"{target}:é/w:0", "-o", f"{target}:odd", *flags)
    gpuarr("copy", "-", f"{target}:new", stdin=saved(np.arange(3.0)))
assert list(members("stored.npz").items()) == list(members("deflated.npz").items()) == list(as_members(changed).items())
assert Path("in.safetensors").read_bytes() == safetensors.numpy.save(changed, metadata)

# Runs that add to one archive at the same time lose nothing.
np.save("a.npy", arrays["odd"])
for target in "many.npz", "many.safetensors":
    runs = [subprocess.Popen(["gpuarr", "copy", "a.npy", f"{target}:{i}"]) for i in range(12)]
    assert not any(run.wait() for run in runs)
many = {str(i): arrays["odd"] for i in range(12)}
assert members("many.npz") == as_members(many) and Path("many.safetensors").read_bytes() == safetensors.numpy.save(many)

# Pieces go into one archive, and safetensors gets its own byte order and storage order.
big = np.asfortranarray(noise((4, 6), ">i4"))
np.save("big.npy", big)
gpuarr("split", "big.npy", "--sections", 2, "--order", "A", "-o", "pieces.safetensors:p{}")
assert Path("pieces.safetensors").read_bytes() == safetensors.numpy.save(
    {f"p{i}": big[2 * i :][:2].astype("i4", "C") for i in (0, 1)}
)

# astype casts only the floats, and bfloat16 keeps its name through a .npz.
weights = {"w": np.linspace(-3, 3, 50, dtype="f4"), "steps": np.arange(4), "z": np.ones(2, "c8")}
safetensors.numpy.save_file(weights, "w.safetensors", metadata)
gpuarr("astype", "w.safetensors", "bfloat16", "-o", "w.npz")
weights["w"] = weights["w"].astype(ml_dtypes.bfloat16)
assert members("w.npz") == as_members(weights)
gpuarr("copy", "w.npz", "w.safetensors")
assert Path("w.safetensors").read_bytes() == safetensors.numpy.save(weights, metadata)

# What gpuarr cannot read it still carries along.
np.savez("mixed.npz", a=np.ones(2), pickled=np.array([{}], object))
with zipfile.ZipFile("mixed.npz", "a", zipfile.ZIP_LZMA) as archive:
    archive.writestr("README", "hello")
gpuarr("copy", "mixed.npz", "again.npz")
assert members("again.npz") == members("mixed.npz")
assert b"mixed.npz:pickled" in gpuarr("copy", "mixed.npz", "mixed.safetensors", status=1)
assert [m["dtype"] for m in json.loads(gpuarr("info", "mixed.npz", "--json"))] == ["float64", "object", "not an array"]

# An archive can go into a pipe.
Path("pipe.npz").symlink_to("/dev/stdout")
assert np.array_equal(np.load(io.BytesIO(gpuarr("copy", "a.npy", "pipe.npz:x")))["x"], arrays["odd"])
