# All that the build needs, apart from CUDA and MPI, for those without root:
#   micromamba create --file environment.yml && micromamba activate orchestrate
name: orchestrate
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - meson >=1.0
  - ninja
  - pkg-config
  - cmocka
  - fftw
  - hdf5
  - jansson >=2.14
  - libconfig
  - libhwloc
  - libpng
  - libtiff
  - libxml2-devel  # hwloc's pkg-config file asks for it
  - mpfr
  - muparser
  - openblas
  - opencl-headers
  - xxhash
  - zlib
