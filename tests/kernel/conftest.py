"""One guest for each kernel. Each test gets new stand-in hardware and a new agent."""
import os
import pathlib
import re

import pytest

pytest.register_assert_rewrite(f"{__package__}.agent", f"{__package__}.waiting")

from . import debian, initramfs  # noqa: E402
from .agent import Agent  # noqa: E402
from .guest import Guest  # noqa: E402
from .machine import ISOLATED_CPU, Machine  # noqa: E402

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]
KERNEL_COMPLAINT = re.compile(r"WARNING:|BUG:|Oops|segfault")


def kernel_parameters():
    if not debian.is_host():
        return [None]
    kernels = debian.current_kernels()
    if not kernels:
        raise RuntimeError("apt offers no linux-headers-amd64: run apt-get update")
    return [pytest.param(kernel, id=kernel.series, marks=pytest.mark.xdist_group(kernel.release))
            for kernel in kernels]


@pytest.fixture(scope="session", params=kernel_parameters())
def kernel(request):
    if request.param is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the real-kernel tests need Debian on x86-64")
    request.param.unpack()
    return request.param


@pytest.fixture(scope="session")
def guest(kernel, tmp_path_factory):
    wattle = pathlib.Path(os.environ.get("WATTLE_BIN") or CHECKOUT / "build/wattle")
    assert wattle.is_file(), "build Wattle first, or set WATTLE_BIN"
    folder = tmp_path_factory.mktemp("guest")
    guest = Guest(kernel.image, initramfs.pack(kernel, wattle, folder), folder / "console",
                  ["-m", "512", "-nic", "none"], f"isolcpus={ISOLATED_CPU}")
    yield guest
    guest.close()


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("flavour"):
        metafunc.parametrize("machine", marker.args, indirect=True)


@pytest.fixture
def machine(request, guest, record_property):
    record_property("kernel", guest.run("uname -r"))
    extras = request.node.get_closest_marker("extras", pytest.mark.extras("rapl").mark).args
    machine = Machine(guest, getattr(request, "param", "intel"), extras)
    yield machine
    machine.remove()
    kernel_log = guest.run("dmesg -c")
    assert not KERNEL_COMPLAINT.search(kernel_log), kernel_log


@pytest.fixture
def agent(machine):
    agent = Agent(machine.guest)
    yield agent
    print(agent.log(), *machine.writes(), sep="\n")  # pytest shows it after a failure
    agent.remove()


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    kernels = {value for report in reports
               for name, value in report.user_properties if name == "kernel"}
    terminalreporter.write_line(f"kernels tested: {', '.join(sorted(kernels)) or 'none'}")
