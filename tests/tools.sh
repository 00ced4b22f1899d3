# Sourced from the project's root. Installs what the tests and benchmarks run, if it is missing:
# the programs from the system's packages, and the Python tools into target/venv.

install_programs() {
    local missing=()
    for program in verilator iverilog yosys yosys-smtbmc z3 make cc c++ clang clang++ avr-gcc riscv64-unknown-elf-gcc tclsh python3; do
        command -v "$program" >/dev/null || missing+=("$program")
    done
    [[ $OSTYPE != linux* ]] || compgen -G '/usr/share/vulkan/icd.d/lvp_icd*.json' >/dev/null || missing+=(lavapipe)
    python3 -c 'import ensurepip' 2>/dev/null || missing+=("Python's venv")
    ((${#missing[@]})) || return 0

    echo "installing: ${missing[*]}" >&2
    if command -v apt-get >/dev/null; then
        local root=()
        ((EUID == 0)) || root=(sudo)
        "${root[@]}" apt-get update -qq
        "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
            verilator iverilog yosys z3 make g++ clang gcc-avr avr-libc gcc-riscv64-unknown-elf tcl \
            libvulkan1 mesa-vulkan-drivers python3 python3-venv python3-dev
    elif command -v brew >/dev/null; then
        brew install verilator icarus-verilog yosys z3 python osx-cross/avr/avr-gcc riscv-software-src/riscv/riscv-gnu-toolchain
    else
        echo "install them with your package manager, then run this again" >&2
        return 1
    fi
}

# install_python FILE: the packages that a requirements file lists, unless they are already there.
install_python() {
    local stamp="target/venv/installed-${1//\//-}"
    [[ -x target/venv/bin/python3 ]] || python3 -m venv target/venv
    cmp -s "$1" "$stamp" || { target/venv/bin/python3 -m pip install -q --no-compile -r "$1" && cp "$1" "$stamp"; }
}

install_programs
install_python tests/requirements.txt
export PATH="$PWD/target/venv/bin:$PATH"
export RELM_HW_CACHE="${RELM_HW_CACHE:-$PWD/target/verilated}"
