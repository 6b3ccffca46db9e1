#!/usr/bin/env bash
# archive.sh BUILD NAME OUT
# Makes OUT/NAME.tar.xz: one folder with bin/wick, its plugins, every library that they need but
# glibc's and NVIDIA's, and the licences. It runs wherever it is unpacked.
set -euo pipefail
export LC_ALL=C

build=$(readlink -f "$1")
name=$2
archive=$(readlink -f "$3")/$name.tar.xz
source=$(dirname "$(dirname "$(readlink -f "$0")")")
most_bytes=30000000

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
top=$work/$name
mkdir -p "$top"/{bin,lib/wick,licences}
cp "$build/bin/wick" "$top/bin"
cp "$build"/lib/wick/wick-*.so "$top/lib/wick"
cp -r "$source"/{README.md,CONTRIBUTING.md,LICENSE,docs} "$top"
ours=("$top/bin/wick" "$top"/lib/wick/*)

# Debian records a file under /lib or under /usr/lib, which are one folder.
package_of() {
  local path
  path=$(readlink -f "$1")
  { dpkg-query --search "$path" 2>/dev/null || dpkg-query --search "${path#/usr}"; } |
    sed -n '1s/[:,].*//p'
}

# These are compiled in, so no binary names them.
packages=(libcli11-dev nlohmann-json3-dev)
while read -r soname path; do
  [[ ! $soname =~ ^lib(cuda|cudart|cublas|cudnn|nvrtc) ]] || continue
  package=$(package_of "$path")
  [[ $package != libc6 ]] || continue
  packages+=("$package")
  install -m 644 "$path" "$top/lib/$soname"
  [[ -z $(patchelf --print-rpath "$path") ]] || patchelf --remove-rpath "$top/lib/$soname"
done < <(env -u LD_LIBRARY_PATH ldd "${ours[@]}" | awk '$2 == "=>" { print $1, $3 }' | sort -u)

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
strip "${ours[@]}"
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$top/bin/wick"
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/..' "$top"/lib/wick/*

for package in "${packages[@]}"; do
  cp "/usr/share/doc/$package/copyright" "$top/licences/$package"
done
cp -rL /usr/share/common-licenses "$top/licences"
{
  # shellcheck source=/dev/null
  echo "The libraries come from these packages of $(. /etc/os-release && echo "$PRETTY_NAME")."
  echo "\`apt-get source NAME=VERSION\` gives the source of each."
  [[ ! -f $top/lib/wick/wick-cuda.so ]] ||
    echo "wick-cuda.so holds code of NVIDIA's Thrust, under common-licenses/Apache-2.0, and of CUB."
  echo
  dpkg-query --show -f '${Package}\t${source:Package}=${source:Version}\n' "${packages[@]}" | sort -u
} >"$top/licences/README"

XZ_OPT="--x86 --lzma2=preset=4,dict=32MiB -T0" \
  tar --create --xz --sort=name --owner=0 --group=0 -C "$work" -f "$work/out" "$name"
bytes=$(stat -c %s "$work/out")
if ((bytes > most_bytes)); then
  echo "$name.tar.xz would have $bytes bytes, and may have $most_bytes" >&2
  exit 1
fi
mv "$work/out" "$archive"
glibc=$(find "$top/bin" "$top/lib" -type f -exec readelf --version-info {} + |
  grep -o 'GLIBC_[0-9][0-9.]*' | sort -uV | tail -n 1)
echo "$archive: $bytes bytes, for glibc ${glibc#GLIBC_} or later"
