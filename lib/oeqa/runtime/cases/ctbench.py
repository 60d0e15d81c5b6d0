"""What the first boot of a card does. classes-recipe/ctbench-testimage.bbclass has the set-up."""

import json
import time

from oeqa.core.decorator.depends import OETestDepends
from oeqa.runtime.case import OERuntimeTestCase

# Without a word from the agent, whose own deadlines are shorter.
SILENCE_SECONDS = 3600
SSH_ATTEMPTS = 20


class CtbenchTest(OERuntimeTestCase):
    def output_of(self, command):
        status, output = self.target.run(command, timeout=SILENCE_SECONDS)
        self.assertEqual(status, 0, f"`{command}` ended with status {status}:\n{output}")
        return output

    def records(self, kind):
        text = self.output_of("cat /boot/ctbench/results/*/*/records.jsonl")
        every = (json.loads(line) for line in text.splitlines() if line.strip())
        return [record for record in every if record["type"] == kind]

    def test_boot(self):
        # The login prompt can come before the network and the host key.
        for _ in range(SSH_ATTEMPTS):
            if self.target.run("true", timeout=60, ignore_ssh_fails=True)[0] == 0:
                break
            time.sleep(5)
        self.output_of("systemctl start boot.mount dbus.service multi-user.target")

    @OETestDepends(["ctbench.CtbenchTest.test_boot"])
    def test_self_test(self):
        # As a service, like the unit: a login's limits and cgroup are not the agent's.
        service = "systemd-run --wait --pipe --property=EnvironmentFile=/etc/default/ctbench"
        said = self.output_of(f"{service} ctbench-agent")
        self.assertEqual([end["status"] for end in self.records("end")], ["done"], said)

    @OETestDepends(["ctbench.CtbenchTest.test_self_test"])
    def test_calibration(self):
        found = [one for one in self.records("measurement") if one["suite"] == "calibration"]
        doses = [dose for record in found for dose in record.get("doses", [])]
        self.assertTrue(doses, f"the self-test gave no dose: {found}")
        off = [dose for dose in doses if not abs(dose["read"] - dose["given"]) <= dose["allowed"]]
        said = "{name}: gave {given} {unit} and read {read}; {allowed} either way is allowed"
        self.assertFalse(off, "\n".join(map(said.format_map, off)))
