"""A virtual machine with a root shell on a serial port, and no need of KVM."""
import os
import re
import select
import shlex
import subprocess

# Hardening is slow to emulate: random addresses make QEMU translate a program anew on every run.
KERNEL_OPTIONS = ("console=ttyS0 quiet panic=-1 "
                  "mitigations=off norandmaps init_on_alloc=0 cryptomgr.notests")
SILENCE_LIMIT_S = 180
END_OF_OUTPUT = re.compile(rb"\n--exit (\d+)--\n")


class CommandFailed(Exception):
    pass


class Guest:
    def __init__(self, image, initramfs, console, qemu_options, kernel_options):
        self.console = console
        self.qemu = subprocess.Popen([
            "setpriv", "--pdeathsig", "KILL",  # never outlive pytest
            "qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot",
            # With a thread each, a CPU may run stale code as the kernel patches itself, and panic.
            "-accel", "tcg,thread=single",
            "-machine", "q35", "-cpu", "Nehalem", "-smp", "8,sockets=2,cores=2,threads=2",
            "-serial", f"file:{console}", "-serial", "stdio",
            "-kernel", image, "-initrd", initramfs, "-append", f"{KERNEL_OPTIONS} {kernel_options}",
            *qemu_options,
        ], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            self._receive(re.compile(rb"ready\n"))
        except BaseException:
            self.close()
            raise

    def close(self):
        self.qemu.kill()
        self.qemu.communicate()

    def _receive(self, end):
        received = b""
        while not (match := end.search(received)):
            readable, _, _ = select.select([self.qemu.stdout], [], [], SILENCE_LIMIT_S)
            more = os.read(self.qemu.stdout.fileno(), 65536) if readable else b""
            if not more:
                self.qemu.kill()
                console = self.console.read_text()
                raise RuntimeError(f"the guest stopped answering after {received!r}\n{console}")
            received += more
        return received[:match.start()].decode(errors="replace"), match

    def attempt(self, script):
        """Returns the exit status, and standard output and error together."""
        line = f"(eval {shlex.quote(script)}) </dev/null 2>&1; printf '\\n--exit %d--\\n' $?\n"
        self.qemu.stdin.write(line.encode())
        self.qemu.stdin.flush()
        output, end = self._receive(END_OF_OUTPUT)
        return int(end.group(1)), output.rstrip("\n")

    def run(self, script):
        status, output = self.attempt(f"set -e; {script}")
        if status != 0:
            raise CommandFailed(f"`{script}` exited with {status}: {output}")
        return output
