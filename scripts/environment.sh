# Sourced by the scripts here: goes to the repository's root, and defines `prepare`.
cd "$(dirname "$0")/.."

# prepare demo | lint | test | core VERSION: install what that needs under .tools/, and put it on PATH.
prepare() {
    for python in python3 python3.11 python3.12 python3.13 python3.14 python ""; do
        if [ -z "$python" ]; then
            echo "Longwire needs Python 3.11 or later. Install it, then run this again." >&2
            exit 1
        fi
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    PATH="$PWD/.tools/venv/bin:$PWD/.tools/bin:$PATH"
    export PATH
    unset PYTHONDONTWRITEBYTECODE # the tests start thousands of processes from this source
    "$python" -I scripts/prepare.py "$@" >&2
}
