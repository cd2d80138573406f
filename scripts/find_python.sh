#!/bin/sh
# Print the path of the Python that .python-version names, or say what is missing.
# A newer one will not do: h5py has no build for it yet.
read -r version <"${0%/*}/../.python-version"
check="import ensurepip, sys
assert '%d.%d' % sys.version_info[:2] == '$version'
print(sys.executable)"

# pyenv's shims run only the selected version, so look among those it has installed too.
pyenv_root=$(pyenv root 2>/dev/null)
for python in "python$version" python3 "${pyenv_root:-/nonexistent}/versions/$version"*/bin/python; do
  "$python" -I -c "$check" 2>/dev/null && exit 0
done
if command -v uv >/dev/null && uv python install --no-bin "$version" >&2; then
  exec uv python find --system --managed-python "$version"
fi
echo "Stan IRT Tutor needs Python $version with its venv module, and found none." >&2
echo "Install uv, which fetches it, or install it from python.org or with 'pyenv install $version'." >&2
echo "On Debian and Ubuntu, also install python$version-venv. Then run make again." >&2
exit 1
