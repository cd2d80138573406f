#!/bin/sh
# Print the path of a Python that is new enough for this project, or say what is missing.
pyenv_root=$(pyenv root 2>/dev/null)
for python in python3.12 python3.13 python3.14 python3 "${pyenv_root:-/nonexistent}"/versions/*/bin/python; do
  "$python" -c 'import ensurepip, sys; assert sys.version_info >= (3, 12); print(sys.executable)' \
    2>/dev/null && exit 0
done
if command -v uv >/dev/null && uv python install 3.12 >&2; then
  exec uv python find --system 3.12
fi
echo "Stan IRT Tutor needs Python 3.12 or later with its venv module, and found none." >&2
echo "Install it from python.org, or with 'uv python install 3.12' or 'pyenv install 3.12'." >&2
echo "On Debian and Ubuntu, also install python3-venv. Then run make again." >&2
exit 1
