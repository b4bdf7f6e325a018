"""Check the drivers' bindings against the vendors' headers.

Usage: python3 scripts/check_bindings.py CUDA_INCLUDE_DIR

It needs a C compiler, the headers of CUDA, NVRTC, cuBLAS and cuFFT in that folder, and OpenCL's headers. Every constant, every
function's symbol and the size of each of its parameters, and the structs become assertions for the compiler.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BACKEND = Path(__file__).resolve().parents[1] / "internal" / "backend"
PRELUDE = """#define CL_TARGET_OPENCL_VERSION 300
#include <stddef.h>
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <cuda.h>
#include <nvrtc.h>
#include <cublas_v2.h>
#include <cufft.h>
"""

# Each constant of a file, and what the headers call it. An "|" lists those that follow it in order.
CONSTANTS = {
    "cuda/user_api.go": """attrClock @CLOCK_RATE attrMemoryClock @MEMORY_CLOCK_RATE attrBusWidth @GLOBAL_MEMORY_BUS_WIDTH
        attrThreadsPerUnit @MAX_THREADS_PER_MULTIPROCESSOR funcLargeClusters CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED
        launchCooperative CU_LAUNCH_ATTRIBUTE_COOPERATIVE launchCluster CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        memoryDevice CU_MEMORYTYPE_DEVICE memoryArray CU_MEMORYTYPE_ARRAY resourceArray CU_RESOURCE_TYPE_ARRAY
        resourceLinear CU_RESOURCE_TYPE_LINEAR arrayLayered CUDA_ARRAY3D_LAYERED arraySurface CUDA_ARRAY3D_SURFACE_LDST
        textureReadAsInteger CU_TRSF_READ_AS_INTEGER textureNormalized CU_TRSF_NORMALIZED_COORDINATES
        filterLinear CU_TR_FILTER_MODE_LINEAR addressWrap CU_TR_ADDRESS_MODE_WRAP addressClamp CU_TR_ADDRESS_MODE_CLAMP
        addressMirror CU_TR_ADDRESS_MODE_MIRROR addressBorder CU_TR_ADDRESS_MODE_BORDER
        formatUint8 %UNSIGNED_INT8|%UNSIGNED_INT16|%UNSIGNED_INT32 formatInt8 %SIGNED_INT8|%SIGNED_INT16|%SIGNED_INT32
        formatHalf %HALF formatFloat %FLOAT waitUntilAtLeast CU_STREAM_WAIT_VALUE_GEQ
        tensorMapUint8 #UINT8|#UINT16|#UINT32|#INT32|#UINT64|#INT64|#FLOAT16|#FLOAT32|#FLOAT64|#BFLOAT16
        tensorMapSwizzleNone &NONE|&32B|&64B|&128B tensorMapPromoteLines CU_TENSOR_MAP_L2_PROMOTION_L2_128B""".replace(
        "@", "CU_DEVICE_ATTRIBUTE_"
    )
    .replace("%", "CU_AD_FORMAT_")
    .replace("#", "CU_TENSOR_MAP_DATA_TYPE_")
    .replace("&", "CU_TENSOR_MAP_SWIZZLE_"),
    "cuda/api.go": """success CUDA_SUCCESS errUnsupportedPTX CUDA_ERROR_UNSUPPORTED_PTX_VERSION
        errInvalidImage CUDA_ERROR_INVALID_IMAGE
        errNoBinary CUDA_ERROR_NO_BINARY_FOR_GPU flagStreamNonBlocking CU_STREAM_NON_BLOCKING attrMaxThreads @MAX_THREADS_PER_BLOCK
        attrSharedPerBlock @MAX_SHARED_MEMORY_PER_BLOCK attrMultiprocessors @MULTIPROCESSOR_COUNT attrWarpSize @WARP_SIZE
        attrMaxBlockX @MAX_BLOCK_DIM_X|@MAX_BLOCK_DIM_Y|@MAX_BLOCK_DIM_Z attrConstantMemory @TOTAL_CONSTANT_MEMORY
        attrMaxGridX @MAX_GRID_DIM_X|@MAX_GRID_DIM_Y|@MAX_GRID_DIM_Z attrPCIBus @PCI_BUS_ID attrPCIDevice @PCI_DEVICE_ID
        attrPCIDomain @PCI_DOMAIN_ID attrMajor @COMPUTE_CAPABILITY_MAJOR attrMinor @COMPUTE_CAPABILITY_MINOR
        attrSharedOptIn @MAX_SHARED_MEMORY_PER_BLOCK_OPTIN funcMaxThreads CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        funcSharedBytes CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES funcLocalBytes CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
        funcRegisters CU_FUNC_ATTRIBUTE_NUM_REGS funcMaxDynamicShared CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        jitErrorLog CU_JIT_ERROR_LOG_BUFFER jitErrorLogSize CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES jitInputCubin CU_JIT_INPUT_CUBIN
        errLaunchTimeout CUDA_ERROR_LAUNCH_TIMEOUT attrIntegrated @INTEGRATED
        jitInputPTX CU_JIT_INPUT_PTX""".replace("@", "CU_DEVICE_ATTRIBUTE_"),
    "cuda/cublas.go": """blasAsItIs CUBLAS_OP_N blasTransposed CUBLAS_OP_T
        blasDefaultMath CUBLAS_DEFAULT_MATH blasPedanticMath CUBLAS_PEDANTIC_MATH""",
    "cuda/cufft.go": "fftR2C @R2C fftC2C @C2C fftD2Z @D2Z fftZ2Z @Z2Z fftForward @FORWARD fftInverse @INVERSE".replace(
        "@", "CUFFT_"
    ),
    "opencl/api.go": """success CL_SUCCESS errDeviceNotFound @NOT_FOUND errPlatformNotFound CL_PLATFORM_NOT_FOUND_KHR
        deviceTypeCPU @TYPE_CPU deviceTypeAll @TYPE_ALL deviceType @TYPE deviceMaxComputeUnits @MAX_COMPUTE_UNITS deviceName @NAME
        deviceMaxWorkGroupSize @MAX_WORK_GROUP_SIZE deviceGlobalMemSize @GLOBAL_MEM_SIZE deviceLocalMemSize @LOCAL_MEM_SIZE
        deviceMaxParameterSize @MAX_PARAMETER_SIZE
        programBuildLog CL_PROGRAM_BUILD_LOG profilingCommandStart CL_PROFILING_COMMAND_START platformName CL_PLATFORM_NAME
        profilingCommandEnd CL_PROFILING_COMMAND_END deviceMaxWorkItemSizes @MAX_WORK_ITEM_SIZES deviceVersion @VERSION
        deviceMaxAllocation @MAX_MEM_ALLOC_SIZE deviceImage2DMaxWidth @IMAGE2D_MAX_WIDTH|@IMAGE2D_MAX_HEIGHT
        deviceImage3DMaxWidth @IMAGE3D_MAX_WIDTH|@IMAGE3D_MAX_HEIGHT|@IMAGE3D_MAX_DEPTH deviceImageSupport @IMAGE_SUPPORT
        deviceSingleFPConfig @SINGLE_FP_CONFIG deviceMaxConstantBuffer @MAX_CONSTANT_BUFFER_SIZE driverVersion CL_DRIVER_VERSION
        deviceExtensions @EXTENSIONS devicePlatform @PLATFORM deviceCVersion @OPENCL_C_VERSION deviceILVersion @IL_VERSION
        deviceMaxSubDevices @PARTITION_MAX_SUB_DEVICES deviceUUID @UUID_KHR deviceWarpSizeNV @WARP_SIZE_NV
        deviceFreeMemoryAMD @GLOBAL_FREE_MEMORY_AMD deviceWavefrontAMD @WAVEFRONT_WIDTH_AMD devicePCIBusInfo @PCI_BUS_INFO_KHR
        fpSubnormals CL_FP_DENORM fpCorrectlyRounded CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT partitionByCounts @PARTITION_BY_COUNTS
        programBinarySizes CL_PROGRAM_BINARY_SIZES programBinaries CL_PROGRAM_BINARIES programKernelNames CL_PROGRAM_KERNEL_NAMES
        kernelNumArgs #NUM_ARGS kernelWorkGroupSize #WORK_GROUP_SIZE kernelCompileWorkGroupSize #COMPILE_WORK_GROUP_SIZE
        kernelLocalMemSize #LOCAL_MEM_SIZE kernelPreferredMultiple #PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        kernelPrivateMemSize #PRIVATE_MEM_SIZE argAddress #ARG_ADDRESS_QUALIFIER argAccess #ARG_ACCESS_QUALIFIER argName #ARG_NAME
        argTypeName #ARG_TYPE_NAME argTypeQualifier #ARG_TYPE_QUALIFIER addressLocal #ARG_ADDRESS_LOCAL
        addressConstant #ARG_ADDRESS_CONSTANT addressPrivate #ARG_ADDRESS_PRIVATE accessReadOnly #ARG_ACCESS_READ_ONLY
        qualifierConst #ARG_TYPE_CONST bufferRegion CL_BUFFER_CREATE_TYPE_REGION memImage2D CL_MEM_OBJECT_IMAGE2D
        memImage3D CL_MEM_OBJECT_IMAGE3D filterNearest CL_FILTER_NEAREST filterLinear CL_FILTER_LINEAR
        addressingNone CL_ADDRESS_NONE|CL_ADDRESS_CLAMP_TO_EDGE|CL_ADDRESS_CLAMP|CL_ADDRESS_REPEAT|CL_ADDRESS_MIRRORED_REPEAT
        queueProfilingEnable CL_QUEUE_PROFILING_ENABLE memReadWrite CL_MEM_READ_WRITE memAllocHostPtr CL_MEM_ALLOC_HOST_PTR
        deviceHostUnifiedMemory @HOST_UNIFIED_MEMORY deviceTimeoutNV @KERNEL_EXEC_TIMEOUT_NV
        eventStatus CL_EVENT_COMMAND_EXECUTION_STATUS
        mapReadWrite CL_MAP_READ+CL_MAP_WRITE nonBlocking CL_NON_BLOCKING blocking CL_BLOCKING""".replace(
        "@", "CL_DEVICE_"
    ).replace("#", "CL_KERNEL_"),
}
CHANNELS = """R RG RGBA SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32
    UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT"""
SIZES = {"uint8": 1} | dict.fromkeys(
    ["int32", "uint32", "result", "status", "nvrtcResult", "blasStatus", "fftStatus", "fftHandle"], 4
)  # any other has 8 bytes
# The size of each of CUDA's structs in user_api.go, and the offsets of some of its fields.
STRUCTS = {
    "CUlaunchConfig": (56, {"blockDimX": 12, "sharedMemBytes": 24, "hStream": 32, "attrs": 40, "numAttrs": 48}),
    "CUlaunchAttribute": (72, {"value": 8}),
    "CUDA_ARRAY3D_DESCRIPTOR": (40, {"Format": 24, "NumChannels": 28, "Flags": 32}),
    "CUDA_MEMCPY3D": (200, {"srcMemoryType": 32, "srcDevice": 48, "srcArray": 56, "srcPitch": 72, "dstXInBytes": 88, "Depth": 192}),
    "CUDA_RESOURCE_DESC": (144, {"res.linear.devPtr": 8, "res.linear.format": 16, "res.linear.sizeInBytes": 24}),
    "CUDA_TEXTURE_DESC": (104, {"filterMode": 12, "flags": 16}),
}

Claim = tuple[str, str]  # a condition in C, and what it is about


def constants(file: str) -> Iterator[Claim]:
    words = CONSTANTS[file].split()
    names = dict(zip(words[::2], words[1::2], strict=True))
    blocks = "".join(re.findall(r"^const \(.*?^\)", (BACKEND / file).read_text(), re.MULTILINE | re.DOTALL))
    for name, value in re.findall(r"^\t(\w+) +(?:\w+ +)?= ([-\w<| ]+)", blocks, re.MULTILINE):
        for i, theirs in enumerate(names.pop(name).split("|")):
            yield f"({value}) + {i} == {theirs}", name
    if names:
        sys.exit(f"{file} no longer has {list(names)}")


def functions(headers: str, source: Path) -> Iterator[Claim]:
    for parameters, result, symbol in re.findall(r'func\(([^)]*)\) (\S+) +`sym:"(\w+)"', source.read_text()):
        # The preprocessor has renamed each function to its current version, so an outdated symbol is not found.
        found = re.search(rf"(?:^|;|}})\s*(?:extern\s)?([\w\s*]+?)\b{symbol}\s*\(((?:[^()]|\([^()]*\))*)\)", headers)
        if not found:
            sys.exit(f"no header declares {symbol}")
        theirs = [
            re.sub(r"\b\w+\s*$", "", p) for p in re.sub(r"\w+ *\(\s*\*\s*(\w+)\)\s*\([^()]*\)", r"void *\1", found[2]).split(",")
        ]
        ours: list[str] = []
        pending = 0
        for parameter in parameters.split(","):
            pending += 1
            if len(words := parameter.split()) == 2:
                ours, pending = ours + [words[1]] * pending, 0
        yield f"{len(ours)} == {len(theirs)}", f"the number of parameters of {symbol}"
        for i, (go, c) in enumerate(zip([result, *ours], [found[1], *theirs], strict=False)):
            yield f"sizeof({c}) == {SIZES.get(go, 8)}", f"the size of item {i} of {symbol}"


def images() -> Iterator[Claim]:
    codes = re.findall(r": (0x10\w\w)", (BACKEND / "opencl" / "image.go").read_text())
    yield from ((f"{code} == CL_{name}", name) for code, name in zip(codes, CHANNELS.split(), strict=True))
    yield "sizeof(cl_image_format) == 8 && offsetof(cl_image_format, image_channel_data_type) == 4", "imageFormat"
    yield "sizeof(cl_image_desc) == 72 && offsetof(cl_image_desc, image_width) == 8", "imageDesc"
    yield "sizeof(cl_buffer_region) == 16 && sizeof(CUuuid) == 16 && sizeof(cl_device_pci_bus_info_khr) == 16", "small structs"


def structs() -> Iterator[Claim]:
    for name, (size, offsets) in STRUCTS.items():
        yield f"sizeof({name}) == {size}", name
        yield from ((f"offsetof({name}, {field}) == {offset}", f"{name}.{field}") for field, offset in offsets.items())


def main() -> None:
    def compiler(source: str, *flags: str) -> str:
        command = ["cc", "-x", "c", "-", "-I", sys.argv[1], *flags]
        return subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.PIPE).stdout

    headers = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|#pragma.*", "", compiler(PRELUDE, "-E", "-P"))
    claims = [*images(), *structs()]
    for file in CONSTANTS:
        claims += constants(file)
    for source in *CONSTANTS, "cuda/nvrtc.go":
        claims += functions(headers, BACKEND / source)
    compiler(PRELUDE + "".join(f'_Static_assert({condition}, "{what}");\n' for condition, what in claims), "-fsyntax-only")
    print(f"{len(claims)} facts agree with the headers")


if __name__ == "__main__":
    main()
