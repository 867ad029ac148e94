"""CPUs in plain words, for a reader who does not know rvjdk's profiles."""

from collections.abc import Collection

from rvjdk.base.ui import all_listed, counted
from rvjdk.riscv.profiles import Profile, extensions

_MOST_NAMED = 5


def describe_cpu(cpu: Profile) -> str:
    """It fits after "a CPU with". Only `spec` tells all CPUs apart."""
    names = [extensions.title(name) for name in extensions.essential(cpu.extensions) if name not in ("c", "v")]
    parts = [f"VLEN {cpu.vlen}"] if cpu.has_vector else []
    parts += names if len(names) <= _MOST_NAMED else [f"{len(names)} other extensions"]
    if "trap" in (cpu.misaligned_scalar, cpu.misaligned_vector):
        parts.append("misaligned traps")
    parts += [f"no {name.upper()}" for name in ("v", "c") if name not in cpu.extensions]
    return all_listed(parts)


def count_cpus(cpus: Collection[Profile]) -> str:
    """Such as "8 CPUs, VLEN 128 to 1024"."""
    lengths = sorted({cpu.vlen for cpu in cpus if cpu.has_vector})
    kinds = [] if all(cpu.has_vector for cpu in cpus) else ["scalar"]
    if lengths:
        kinds.append(f"VLEN {lengths[0]}" + (f" to {lengths[-1]}" if len(lengths) > 1 else ""))
    return counted(len(cpus), "CPU") + (f" ({', or '.join(kinds)})" if kinds else "")
