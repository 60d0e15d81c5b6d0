# shellcheck shell=bash
# Sourced by scripts/demo and scripts/test, which set `checkout`, and `yes` if --yes was given.
: "${checkout:?}" "${yes=}"
venv=$checkout/.venv

stop() {
    printf 'Error: %s\n' "$1" >&2
    printf '%s\n' "$2" >&2
    exit 2
}

python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null ||
    stop "ctbench needs Python 3.11 or later as python3." "Debian 12 and Ubuntu 24.04 have it."

# Each of these prints the Debian packages that are missing, one a line.
missing_for_python() {
    python3 -c 'import ensurepip' 2> /dev/null || echo python3-venv
}

missing_for_demo() {
    PYTHONPATH=$checkout/src python3 -B -c '
from contextlib import suppress
from ctbench.targets.demo import host
from ctbench.formats.errors import InputError
with suppress(InputError):  # An unfit system: the demo itself will say so.
    print(*host.missing_packages(), sep="\n")'
}

# Takes PROGRAM:PACKAGE pairs.
missing_programs() {
    local pair
    for pair; do
        PATH=$PATH:/usr/sbin:/sbin command -v "${pair%:*}" > /dev/null || echo "${pair#*:}"
    done
}

# Takes the packages as one list, and asks first.
install_packages() {
    local packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get) answer
    mapfile -t packages < <(sort -u <<< "$1" | grep .)
    ((${#packages[@]})) || return 0
    echo "These packages are needed: ${packages[*]}" >&2
    local by_hand="As root, run: apt-get install --no-install-recommends ${packages[*]}"

    command -v apt-get > /dev/null ||
        stop "This system has no apt-get." "Install their counterparts, then run this again."
    if ((EUID)); then
        command -v sudo > /dev/null || stop "This system has no sudo." "$by_hand"
        apt=(sudo "${apt[@]}")
    fi
    if [[ -z $yes ]]; then
        printf 'Install them with apt-get? [y/N] ' >&2
        read -r answer || echo >&2
        [[ $answer == [yY]* ]] || stop "Nothing was installed." "Add --yes to go ahead unasked."
    fi
    echo "Installing them, which may take a few minutes." >&2
    # One unreachable third-party source fails the update, but need not stop the install.
    "${apt[@]}" -qq update >&2 || true
    if ! answer=$("${apt[@]}" -qq install --no-install-recommends "${packages[@]}" 2>&1); then
        echo "$answer" >&2
        stop "apt-get failed; its reason is above." "Check the network and the free space. $by_hand"
    fi
}

# Installs the checkout into .venv, again whenever pyproject.toml changes. Takes the extras.
install_ctbench() {
    local stamp=$venv/installed$1.toml
    cmp -s "$checkout/pyproject.toml" "$stamp" && return
    echo "Installing ctbench and its Python packages into $venv" >&2
    { python3 -m venv "$venv" && "$venv/bin/python" -m pip install --quiet \
        --disable-pip-version-check --editable "$checkout$1"; } >&2 ||
        stop "pip failed; its reason is above." \
            "Check the free space and the network; behind a proxy, set https_proxy."
    cp "$checkout/pyproject.toml" "$stamp"
}
