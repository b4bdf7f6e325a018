// Stands in for texture references, which CUDA 12 no longer has. Each is a variable that holds a texture object.

namespace gpuarr {
template <class T, int Axes = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct TextureReference {
  cudaTextureObject_t object;
};
template <int Bytes> struct Floats { typedef float type; };
template <> struct Floats<2> { typedef float2 type; };
template <> struct Floats<4> { typedef float4 type; };
template <class T> constexpr auto channels(T *p) -> decltype(p->x, 0) { return sizeof(T) / sizeof(p->x); }
constexpr int channels(void *) { return 1; }
template <class T, cudaTextureReadMode Mode> struct Texel { typedef T type; };
template <class T> struct Texel<T, cudaReadModeNormalizedFloat> { typedef typename Floats<channels((T *)0)>::type type; };
}

template <class T, int Axes = 1, cudaTextureReadMode Mode = cudaReadModeElementType> using texture = gpuarr::TextureReference<T, Axes, Mode>;

template <class T, cudaTextureReadMode M> __forceinline__ typename gpuarr::Texel<T, M>::type tex1Dfetch(const texture<T, 1, M> &t, int i) {
  return tex1Dfetch<typename gpuarr::Texel<T, M>::type>(t.object, i);
}
template <class T, cudaTextureReadMode M> __forceinline__ typename gpuarr::Texel<T, M>::type tex1D(const texture<T, 1, M> &t, float x) {
  return tex1D<typename gpuarr::Texel<T, M>::type>(t.object, x);
}
template <class T, cudaTextureReadMode M> __forceinline__ typename gpuarr::Texel<T, M>::type tex2D(const texture<T, 2, M> &t, float x, float y) {
  return tex2D<typename gpuarr::Texel<T, M>::type>(t.object, x, y);
}
template <class T, cudaTextureReadMode M> __forceinline__ typename gpuarr::Texel<T, M>::type tex3D(const texture<T, 3, M> &t, float x, float y, float z) {
  return tex3D<typename gpuarr::Texel<T, M>::type>(t.object, x, y, z);
}
