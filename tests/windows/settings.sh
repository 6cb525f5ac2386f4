# Shared by install.sh and python.sh.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
project=$(cd "$here/../.." && pwd)
export WINEPREFIX=${AGENTLAB_WINE:-$project/.venv/wine}
export WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree=;mshtml='  # or Wine offers to download Mono and Gecko
python=$WINEPREFIX/drive_c/venv/Scripts/python.exe

quietly() { "$@" </dev/null &>/dev/null; }

# Under Wine, Python accepts only pipes as its standard streams. Wine's own services are started
# beforehand, or they would inherit the pipe and keep it open.
windows() {
    quietly wine cmd /c exit
    true | env -u PYTHONDONTWRITEBYTECODE -u SSL_CERT_FILE wine "$@" 2>&1 | cat
}
