# shellcheck shell=bash
# The set-up that the scripts share: packages, configuration and building. Source it.
# It writes only to standard error, nothing when all is up to date, and never reads standard input.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$(cd "$root" && realpath -m "${ORCHESTRATE_BUILD_DIR:-build}")

# A need is DEBIAN-PACKAGE:KIND:NAME. It is met by the command, pkg-config module, Python module or
# file of that name, wherever that came from, so a conda environment needs no root.
build_needs=(
    gcc:command:cc g++:command:c++ meson:command:meson ninja-build:command:ninja
    pkg-config:command:pkg-config
    libcmocka-dev:module:cmocka libconfig-dev:module:libconfig libfftw3-dev:module:fftw3
    libhdf5-dev:module:hdf5 libhwloc-dev:module:hwloc libjansson-dev:module:jansson
    libmpfr-dev:module:mpfr libmuparser-dev:module:muparser libopenblas-dev:module:openblas
    opencl-c-headers:file:/usr/include/CL/cl.h libtiff-dev:module:libtiff-4
    libpng-dev:module:libpng libxxhash-dev:module:libxxhash
)

test_needs=(
    python3-{pytest:python:pytest,numpy:python:numpy,h5py:python:h5py,ase:python:ase}
    python3-{tifffile:python:tifffile,pil:python:PIL}
    libopenmpi-dev:module:ompi-c openmpi-bin:command:mpirun
)

say() {
    echo "$(basename "$0"): $*" >&2
}

give_up() {
    say "$@"
    exit 4
}

is_met() {
    local kind name
    IFS=: read -r _ kind name <<<"$1"
    case $kind in
    command) command -v "$name" ;;
    module) pkg-config --exists "$name" ;;
    python) "$(PATH=/usr/bin:$PATH command -v python3)" -c \
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$name'))" ;;
    file) compgen -G "$name" ;;
    esac >/dev/null 2>&1
}

missing_packages() {
    local need
    for need; do
        is_met "$need" || printf '%s ' "${need%%:*}"
    done
}

install_packages() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive) log
    command -v apt-get >/dev/null ||
        give_up "install this system's equivalents of these Debian packages, then try again: $*"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || give_up "ask an administrator for these packages: $*"
        as_root=(sudo "${as_root[@]}")
    fi
    say "installing with apt-get: $*"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update </dev/null >/dev/null || true
    log=$("${as_root[@]}" apt-get -o DPkg::Lock::Timeout=300 install --yes \
        --no-install-recommends "$@" </dev/null 2>&1) ||
        give_up "$(tail -n 20 <<<"$log")"$'\n'"could not install: $*"
}

# Runs a command while no other script works in the build folder.
exclusively() {
    mkdir -p "$build" || give_up "cannot make $build; name another folder in ORCHESTRATE_BUILD_DIR"
    local lock
    exec {lock}<"$build"
    flock "$lock"
    "$@" {lock}<&-
    exec {lock}<&-
}

meet_needs() {
    local missing
    read -ra missing <<<"$(missing_packages "$@")"
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

# Shows the command's output only if it fails, or if somebody is watching a terminal.
quietly() {
    if [[ -t 2 ]]; then
        "$@" </dev/null >&2
    else
        local log
        log=$("$@" </dev/null 2>&1) || { echo "$log" >&2 && return 1; }
        grep '^.*WARNING: ' <<<"$log" >&2 || true
    fi
}

# A build folder is tied to the checkout's place and to the CUDA compiler that it found. It can take
# new options, and an MPI that was installed later, without starting afresh.
configure() {
    local options nvcc ties wishes stamp=$build/configured-for
    read -ra options <<<"${ORCHESTRATE_MESON_OPTIONS-}"
    nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc) && nvcc=$(realpath "$nvcc")
    ties="$root, nvcc: $nvcc"
    wishes="mpi: $(command -v mpicc || true) $(missing_packages absent:module:ompi-c), options: ${options[*]}"
    if [[ -f $stamp && $(head -n 1 "$stamp") != "$ties" ]]; then
        options+=(--wipe)
    elif [[ -f $stamp && $(tail -n 1 "$stamp") == "$wishes" ]]; then
        return
    elif [[ -f $build/build.ninja ]]; then
        # Meson 1.0's --reconfigure passes over options such as b_sanitize.
        ((${#options[@]} == 0)) || quietly meson configure "${options[@]}" "$build" ||
            give_up "could not configure $build"
        options+=(--reconfigure)
    fi
    say "configuring $build"
    quietly meson setup "${options[@]}" "$build" "$root" || give_up "could not configure $build"
    printf '%s\n' "$ties" "$wishes" >"$stamp"
}

compile() {
    [[ $(ninja -C "$build" -n "$@" 2>&1) != *"no work to do"* ]] || return 0
    say "building; the first time takes a few minutes"
    grep -q -e -DHAVE_CUDA=1 "$build/build.ninja" ||
        say "this build is CPU-only. For GPUs it needs nvcc, from CUDA 12 or later, on the PATH."
    quietly ninja -C "$build" "$@" || give_up "the build failed"
}

# The helper's path within the build folder.
probe_target() {
    sed -n '/^build \([^ ]*orchestrate-probe\): .*/{s//\1/p;q}' "$build/build.ninja"
}

build_program() {
    meet_needs "${build_needs[@]}"
    configure
    compile orchestrate "$(probe_target)"
}

build_everything() {
    meet_needs "${build_needs[@]}" "${test_needs[@]}"
    configure
    compile all meson-test-prereq
}
