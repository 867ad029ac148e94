import pytest

from checks import run_check
from paths import DATA
from rvjdk.jvm import guestcode
from rvjdk.jvm.target import Target
from rvjdk.machines.user import UserMachine
from rvjdk.tools import jdk
from rvjdk.tools.qemu import find_qemu


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """Runs `rvjdk check` with a fresh output folder."""
    return lambda *arguments: run_check(tmp_path_factory.mktemp("out"), *arguments)


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """Gives the arguments that plant faults of data/faults/plant.c, as in `plant(md5_implCompress="wrong")`."""
    library = tmp_path_factory.mktemp("faults") / "libplant.so"
    guestcode.compile_library([DATA / "faults/plant.c"], library)

    def arguments(**faults):
        option = ",".join(f"{stub}:{fault}" for stub, fault in faults.items())
        return [f"--jvm-arg=-agentpath:{library}={option}", "--stub", ",".join(faults)]

    return arguments


@pytest.fixture(scope="session")
def late_flag(tmp_path_factory):
    """Gives the arguments that turn a flag on when it is too late for its stub."""
    library = tmp_path_factory.mktemp("faults") / "liblate.so"
    guestcode.compile_library([DATA / "faults/late_flag.c"], library)
    return lambda flag: [f"--jvm-arg=-agentpath:{library}={flag}"]


@pytest.fixture(scope="session")
def target():
    default = jdk.default()
    return Target(default, UserMachine(find_qemu(), jdk.sysroot(default)))
