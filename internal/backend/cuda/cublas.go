package cuda

import (
	"fmt"
	"math"
	"os"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/expr"
)

// BLASVariable names the cuBLAS to use, or its folder, and ends the search. Where there is none, gpuarr's own kernels serve.
const BLASVariable = "GPUARR_CUBLAS"

type (
	blasStatus int32
	blasHandle uintptr
)

const blasSuccess blasStatus = 0

const (
	blasAsItIs       = 0
	blasTransposed   = 1
	blasDefaultMath  = 0
	blasPedanticMath = 2
)

// cublas is the library, with one handle for a device.
type cublas struct {
	api struct {
		Create      func(h *blasHandle) blasStatus            `sym:"cublasCreate_v2"`
		Destroy     func(h blasHandle) blasStatus             `sym:"cublasDestroy_v2"`
		SetStream   func(h blasHandle, s stream) blasStatus   `sym:"cublasSetStream_v2"`
		SetMathMode func(h blasHandle, mode int32) blasStatus `sym:"cublasSetMathMode"`

		Sgemm func(h blasHandle, opA, opB, m, n, k int32, alpha *float32, a devicePtr, lda int32, strideA int, b devicePtr, ldb int32, strideB int,
			beta *float32, c devicePtr, ldc int32, strideC int, count int32) blasStatus `sym:"cublasSgemmStridedBatched"`
		Dgemm func(h blasHandle, opA, opB, m, n, k int32, alpha *float64, a devicePtr, lda int32, strideA int, b devicePtr, ldb int32, strideB int,
			beta *float64, c devicePtr, ldc int32, strideC int, count int32) blasStatus `sym:"cublasDgemmStridedBatched"`
	}
	mu     sync.Mutex
	handle blasHandle
}

// BLAS implements gpu.Vendor.
func (d *driver) BLAS() gpu.BLAS {
	d.vendor.findBLAS.Do(func() {
		b := &cublas{}
		if d.loadLibrary("libcublas", BLASVariable, &b.api, func() bool { return b.api.Create(&b.handle) == blasSuccess }) {
			d.vendor.blas = b
		}
	})
	if d.vendor.blas == nil {
		return nil
	}
	return d.vendor.blas
}

// columnMajor describes a matrix as cuBLAS takes it, if it can be: whether it is transposed, and the elements from column to column.
func columnMajor(m backend.Matrix, rows, columns, size int) (op, pitch int32, ok bool) {
	op = blasAsItIs
	if m.RowStride != size {
		op, m, rows = blasTransposed, m.T(), columns
	}
	elements := m.ColumnStride / size
	return op, int32(elements), m.RowStride == size && elements >= rows && elements <= math.MaxInt32
}

// mathMode returns the default one, which keeps every bit, unless the environment could override that. The pedantic one is slower.
func mathMode() int32 {
	for _, variable := range []string{"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"} {
		if value := os.Getenv(variable); value != "" && value != "0" {
			return blasPedanticMath
		}
	}
	return blasDefaultMath
}

// MatMul implements gpu.BLAS.
func (l *cublas) MatMul(on gpu.Queue, c, a, b gpu.Memory, f backend.Factors, p backend.Product) (bool, error) {
	size, count := p.Type.Size(), f.Batch[0].Shape[0]
	if f.C.RowStride != size {
		f, a, b = f.Transposed(), b, a
	}
	opC, ldc, okC := columnMajor(f.C, f.M, f.N, size)
	opA, lda, okA := columnMajor(f.A, f.M, f.K, size)
	opB, ldb, okB := columnMajor(f.B, f.K, f.N, size)
	strideC, strideA, strideB := f.Batch[0].Strides[0]/size, f.Batch[1].Strides[0]/size, f.Batch[2].Strides[0]/size
	if !okA || !okB || !okC || opC != blasAsItIs || max(f.M, f.N, f.K, count) > math.MaxInt32 || min(strideA, strideB, strideC) < 0 {
		return false, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	q, status := on.(*queue), blasSuccess
	m, n, k := int32(f.M), int32(f.N), int32(f.K)
	toA, toB, toC := address(a, f.A.Offset), address(b, f.B.Offset), address(c, f.C.Offset)
	beta := 0.0
	if p.Accumulate {
		beta = 1
	}
	err := q.do("multiplying", func() result {
		status = max(l.api.SetStream(l.handle, q.stream), l.api.SetMathMode(l.handle, mathMode()))
		switch {
		case status != blasSuccess:
		case p.Type == expr.F32:
			status = l.api.Sgemm(l.handle, opA, opB, m, n, k, new(float32(1)), toA, lda, strideA, toB, ldb, strideB, new(float32(beta)), toC, ldc, strideC, int32(count))
		default:
			status = l.api.Dgemm(l.handle, opA, opB, m, n, k, new(1.0), toA, lda, strideA, toB, ldb, strideB, &beta, toC, ldc, strideC, int32(count))
		}
		return success
	})
	if err == nil && status != blasSuccess {
		err = libraryError(fmt.Errorf("multiplying: cuBLAS failed with status %d", status), BLASVariable)
	}
	return true, err
}
