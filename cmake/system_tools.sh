# shellcheck shell=bash
# Keeps a build to the system's own tools and libraries. ./run sources this.

# Conda and its kin bring their own compilers, fmt, protobuf and Qt, which do not mix with the
# system's. They reach a build through these variables.
use_system_tools() {
  local nvcc folder kept=() folders=()
  nvcc=$(command -v nvcc || true)
  if [[ -z ${CUDAToolkit_ROOT:-} && -n $nvcc && $nvcc != /usr/bin/* ]] && ! in_conda "$nvcc"; then
    # What stands on PATH may be a script that starts the compiler, so ask that where it lives.
    folder=$("$(readlink -f "$nvcc")" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^#\$ _HERE_=//p') || true
    [[ -z $folder ]] || export CUDAToolkit_ROOT=${folder%/*}
  fi
  # CMake may take one thing from the user's Python: pip's cuDNN.
  WICK_PYTHON_PREFIX=$(python3 -I -c 'import sys; print(sys.prefix)' 2>/dev/null || true)
  export WICK_PYTHON_PREFIX
  [[ -z ${WICK_TORCH7:-} ]] || WICK_TORCH7=$(command -v "$WICK_TORCH7" || echo "$WICK_TORCH7")
  [[ -z ${WICK_PYTORCH:-} ]] || WICK_PYTORCH=$(command -v "$WICK_PYTORCH" || echo "$WICK_PYTORCH")
  # A GPU's driver may be on the loader's path, so that keeps its other folders.
  IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
  for folder in "${folders[@]}"; do
    [[ $folder != /* ]] || in_conda "$folder" || kept+=("$folder")
  done
  unset LD_LIBRARY_PATH
  for folder in "${kept[@]}"; do export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder; done
  export PATH=/usr/sbin:/usr/bin:/sbin:/bin
  unset "${!CONDA@}" CC CXX CPP AR AS LD NM RANLIB STRIP CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH \
    C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH NVCC_PREPEND_FLAGS CUDAHOSTCXX \
    CMAKE_PREFIX_PATH CMAKE_INCLUDE_PATH CMAKE_LIBRARY_PATH CMAKE_TOOLCHAIN_FILE HDF5_ROOT \
    PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR PYTHONHOME PYTHONPATH QT_PLUGIN_PATH \
    QT_QPA_PLATFORM_PLUGIN_PATH
}

in_conda() {
  local folder=$1
  while [[ $folder == /?* ]]; do
    [[ -d $folder/conda-meta ]] && return
    folder=${folder%/*}
  done
  return 1
}

# forget_foreign_cache BUILD SOURCE
# CMake keeps what it once found. Forgets it all if a tool or a library lies outside the system's
# folders; NVIDIA's may lie anywhere.
forget_foreign_cache() {
  local cache=$1/CMakeCache.txt path
  [[ -f $cache ]] || return 0
  while read -r path; do
    [[ $path =~ ^/(usr|etc|s?bin|lib(64)?)(/|$) ]] && ! in_conda "$path" && continue
    echo "run: configuring anew, since the last build took $path" >&2
    rm -rf "$cache" "$1/CMakeFiles" "$1/build.ninja"
    return
  done < <(grep -iEv '^(//|#|[^=]*(cuda|cudnn|install_|wick_python))' "$cache" |
    grep -vF -e "=$1" -e "=$2" | grep -oP '(?<==|[ ;]|-I|-L)/[^ ;,]*' | sort -u)
}
