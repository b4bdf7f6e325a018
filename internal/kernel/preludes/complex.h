/* The functions of complex numbers, for a namespace that has taken libcu++'s complex. */
template <class T> T abs(const complex<T> &z) { return ::cuda::std::abs(z); }
template <class T> T arg(const complex<T> &z) { return ::cuda::std::arg(z); }
template <class T> T norm(const complex<T> &z) { return ::cuda::std::norm(z); }
template <class T> T real(const complex<T> &z) { return z.real(); }
template <class T> T imag(const complex<T> &z) { return z.imag(); }
template <class T> complex<T> conj(const complex<T> &z) { return ::cuda::std::conj(z); }
template <class T> complex<T> exp(const complex<T> &z) { return ::cuda::std::exp(z); }
template <class T> complex<T> log(const complex<T> &z) { return ::cuda::std::log(z); }
template <class T> complex<T> sqrt(const complex<T> &z) { return ::cuda::std::sqrt(z); }
template <class T> complex<T> sin(const complex<T> &z) { return ::cuda::std::sin(z); }
template <class T> complex<T> cos(const complex<T> &z) { return ::cuda::std::cos(z); }
template <class T> complex<T> tanh(const complex<T> &z) { return ::cuda::std::tanh(z); }
template <class T, class U> complex<T> pow(const complex<T> &z, const U &p) { return ::cuda::std::pow(z, complex<T>(p)); }
template <class T> complex<T> polar(const T &length, const T &angle) { return ::cuda::std::polar(length, angle); }
