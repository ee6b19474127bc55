"""The machines that can be simulated. To add one, add a row to MODELS."""

from dataclasses import dataclass

GENERIC_GOVERNORS = "conservative ondemand userspace powersave performance schedutil"
DRIVER_GOVERNORS = "performance powersave"  # of a driver that scales by itself

# Idle states, as (name, exit latency in microseconds).
IdleStates = tuple[tuple[str, int], ...]
XEON_IDLE = (("POLL", 0), ("C1", 2), ("C1E", 10), ("C6", 133))
CORE_IDLE = (("POLL", 0), ("C1E", 2), ("C6", 170), ("C8", 200), ("C10", 230))
ACPI_IDLE = (("POLL", 0), ("C1", 1), ("C2", 100))


@dataclass(frozen=True)
class Cores:
    """CPUs of one type."""

    cpus: str
    mhz: tuple[int, ...] = ()  # the range, or with more than two entries a frequency table
    idle: IdleStates = ()
    one_policy: bool = False


@dataclass(frozen=True)
class Model:
    cores: tuple[Cores, ...]
    vendor: str = "GenuineIntel"
    packages: tuple[int, ...] = (0,)  # CPUs are dealt to them in turn
    offline: str = ""
    driver: str = ""  # empty without cpufreq
    governors: str = GENERIC_GOVERNORS
    governor: str = "schedutil"
    epp: str = ""  # empty without the file
    turbo: tuple[str, ...] = ()  # any of no_turbo, boost and policy_boost
    uncore: str = ""  # legacy, tpmi or msr
    uncore_mhz: tuple[int, int] = (1200, 2400)


INTEL_PSTATE = {"driver": "intel_pstate", "governors": DRIVER_GOVERNORS, "governor": "powersave",
                "turbo": ("no_turbo",)}
INTEL_HWP = {**INTEL_PSTATE, "epp": "balance_performance"}

MODELS = {
    "xeon": Model((Cores("0-111", (1000, 4000), XEON_IDLE),),
                  packages=(0, 1), uncore="legacy", **INTEL_HWP),
    "xeon-small": Model((Cores("0-15", (1000, 4000), XEON_IDLE),),
                        packages=(0, 1), uncore="legacy", **INTEL_HWP),
    "xeon-fitted": Model((Cores("0-15", (1200, 3300), XEON_IDLE),),  # for server.py
                         packages=(0, 1), **INTEL_HWP),
    "xeon-passive": Model((Cores("0-15", (1000, 3700), XEON_IDLE),),
                          packages=(0, 1), driver="intel_cpufreq", turbo=("no_turbo",)),
    "xeon-tpmi": Model((Cores("0-15", (800, 3900), XEON_IDLE),),
                       packages=(0, 1), uncore="tpmi", **INTEL_HWP),
    "xeon-msr": Model((Cores("0-15", (1000, 3700), XEON_IDLE),),
                      packages=(0, 1), uncore="msr", **INTEL_PSTATE),
    "hybrid": Model((Cores("0-7", (400, 4800), CORE_IDLE), Cores("8-15", (400, 3500), CORE_IDLE)),
                    uncore="legacy", uncore_mhz=(400, 4000), **INTEL_HWP),
    "sparse": Model((Cores("0-7,88-95,250-251", (1000, 4000), XEON_IDLE),),
                    packages=(0, 8), offline="0,6-7,90", **INTEL_HWP),
    "amd-pstate": Model((Cores("0-15", (400, 3700), ACPI_IDLE),),
                        vendor="AuthenticAMD", driver="amd-pstate", turbo=("boost",)),
    "amd-pstate-epp": Model((Cores("0-15", (400, 3700), ACPI_IDLE),),
                            vendor="AuthenticAMD", driver="amd-pstate-epp",
                            governors=DRIVER_GOVERNORS, governor="powersave",
                            epp="balance_performance", turbo=("boost", "policy_boost")),
    "acpi-cpufreq": Model((Cores("0-15", (2300, 1800, 1200), ACPI_IDLE),),
                          vendor="AuthenticAMD", packages=(0, 1), driver="acpi-cpufreq",
                          governor="performance", turbo=("boost",)),
    "cppc": Model((Cores("0-15", (1000, 3000), (("LPI-0", 1), ("LPI-1", 400))),),
                  vendor="", packages=(36,), driver="cppc_cpufreq", governor="performance",
                  turbo=("boost", "policy_boost")),
    "shared-policies": Model(
        (Cores("0-3", (600, 1200, 1800, 2000), (("WFI", 1), ("little-off", 1300)), True),
         Cores("4-7", (600, 1200, 1800, 2400, 2800), (("WFI", 1), ("big-off", 1900)), True)),
        vendor="", driver="scmi"),
    "no-cpufreq": Model((Cores("0-7"),)),
}
