# "goreleaser release --snapshot --clean" builds everything into build/dist; see docs/install.md.
version: 2
project_name: gpuarr
dist: build/dist
env: [CGO_ENABLED=0]

before:
  hooks:
    - scripts/make_manuals.sh build/share

builds:
  - &standard
    id: gpuarr
    main: ./cmd/gpuarr
    goos: [linux]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X gpuarr/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *standard
    id: cpuonly
    tags: [cpuonly]

archives:
  - &archive
    id: gpuarr
    ids: [gpuarr]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs
      - examples
      - { src: build/share, dst: share }
  - <<: *archive
    id: cpuonly
    ids: [cpuonly]
    name_template: "gpuarr-cpu_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

nfpms:
  - ids: [gpuarr]
    formats: [deb]
    maintainer: The gpuarr authors
    license: MIT
    section: science
    description: |-
      NumPy arrays from the shell, on the CPU, CUDA or OpenCL
      Looks into, rearranges and computes with .npy, .npz and .safetensors files,
      and runs GPU kernels over them, with NumPy's results and without Python.
    dependencies: [libc6]
    suggests: [bash-completion, ocl-icd-libopencl1]
    contents:
      - { src: build/share/man/man1/*, dst: /usr/share/man/man1/ }
      - { src: build/share/completions/gpuarr.bash, dst: /usr/share/bash-completion/completions/gpuarr }
      - { src: build/share/completions/gpuarr.zsh, dst: /usr/share/zsh/vendor-completions/_gpuarr }
      - { src: build/share/completions/gpuarr.fish, dst: /usr/share/fish/vendor_completions.d/gpuarr.fish }
      - { src: LICENSE, dst: /usr/share/doc/gpuarr/copyright }
      - { src: docs/*, dst: /usr/share/doc/gpuarr/docs/ }
      - { src: examples/*, dst: /usr/share/doc/gpuarr/examples/ }

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot"
release:
  disable: true
changelog:
  disable: true
