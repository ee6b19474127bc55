"""`wattle agent --manifests` inside the guest, with its default host root and directories."""
import json
import shlex

from .objects import NODE
from .waiting import eventually

FOLDER = "/tmp/agent"


class Agent:
    manifests = f"{FOLDER}/manifests"

    def __init__(self, guest):
        self.guest = guest
        self.pid = None
        guest.run(f"mkdir -p {FOLDER}/manifests; touch {FOLDER}/log")

    def remove(self):
        if self.pid:
            self.kill()
        self.guest.run(f"rm -rf {FOLDER} /run/wattle /var/lib/wattle")

    def apply(self, *groups):
        """Replaces all the objects in one step."""
        text = "\n---\n".join(json.dumps(item) for group in groups for item in group)
        if not text:  # an empty file would leave its last good content in force
            self.guest.run(f"rm -f {self.manifests}/objects.yaml")
            return
        self.guest.run(f"cd {FOLDER}; printf '%s\\n' {shlex.quote(text)} >new; "
                       "mv new manifests/objects.yaml")

    def start(self, *groups, launcher="", flags=""):
        self.apply(*groups)
        command = (f"{launcher} wattle agent --manifests manifests --node-name {NODE} "
                   f"--metrics-addr 127.0.0.1:10001 {flags}")
        self.guest.run(f"cd {FOLDER}; rm -f pid exit; "
                       f"(set +e; {command} & echo $! >pid; wait $!; echo $? >exit) >>log 2>&1 &")
        self.pid = int(self._await_file("pid"))

    def _await_file(self, name):
        eventually(lambda: self.guest.attempt(f"test -s {FOLDER}/{name}")[0], 0)
        return self.guest.run(f"cat {FOLDER}/{name}")

    def _has_processes(self):
        return self.guest.attempt("ls -l /proc/[0-9]*/exe | grep /usr/bin/wattle")[0] == 0

    def _end(self, signal):
        self.guest.attempt(f"kill -{signal} {self.pid}")
        status = int(self._await_file("exit"))
        eventually(self._has_processes, False)
        self.pid = None
        return status

    def stop(self):
        """With --manifests, the agent restores the machine as it stops."""
        assert self._end("TERM") == 0

    def kill(self):
        self._end("KILL")

    def workers(self):
        """Process ids by name."""
        script = (f"for pid in $(cat /proc/{self.pid}/task/*/children); "
                  "do echo $(cat /proc/$pid/comm) $pid; done")
        return {name: int(pid) for name, pid in map(str.split, self.guest.run(script).splitlines())}

    def log(self):
        return self.guest.run(f"cat {FOLDER}/log")

    def explain(self, cpu):
        return self.guest.attempt(f"wattle explain {cpu}")[1]

    def status(self):
        return self.guest.attempt("wattle status")[1]

    def report(self):
        """`wattle status` as JSON, with empty lists while the agent has yet to start."""
        text = self.guest.attempt("wattle status -o json")[1]
        return json.loads(text) if text.startswith("{") else {"controls": [], "problems": []}

    def problems(self):
        return [(problem["severity"], problem["message"]) for problem in self.report()["problems"]]

    def await_rest(self):
        """Waits until every control has been written and read back."""
        eventually(lambda: {control["state"] for control in self.report()["controls"]}, {"inForce"})

    def is_ready(self):
        return self.guest.attempt("wget -q -O /dev/null http://127.0.0.1:10001/readyz")[0] == 0

    def series(self):
        """The value of each, by its name and labels."""
        status, text = self.guest.attempt(
            f"nsenter -t {self.pid} -n wget -q -O - http://127.0.0.1:10001/metrics")
        lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        return {name: float(value) for name, value in lines} if status == 0 else {}
