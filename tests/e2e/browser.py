"""Using a dashboard in Chromium. The steps are those of dashboard.mjs, and any complaint of the browser fails one."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from netguard.report.words import OUTCOMES

TOTALS = ("decisions", "allowed", "would_stop", "asked", "blocked")
MAPS = ("by_destination", "by_program", "by_project", "by_rule", "by_tool", "by_device", "bytes_out")


class Browser:
    def __enter__(self):
        tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "siem")
        command = ["node", Path(__file__).with_name("dashboard.mjs"), tools, shutil.which("chromium")]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=120)

    def _step(self, *step):
        print(json.dumps(step), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert not answer["complaints"], "\n".join(answer["complaints"])
        return answer["result"]

    def __getattr__(self, step):
        return functools.partial(self._step, step)

    def open(self, page, selection=(), *, zone="UTC", width=1400, **options):
        url = f"{page.as_uri()}#{urlencode(selection, doseq=True)}" if selection else page.as_uri()
        self._step("open", url, {"timezoneId": zone, "viewport": {"width": width, "height": 900}, **options})

    def figures(self):
        found = self._step("figures")
        return found | {"objections": sorted(found["objections"])}

    def text(self, selector):
        return " ".join(self.texts(selector))

    def address(self):
        return dict(parse_qsl(self.evaluate("location.hash.slice(1)")))

    def clipboard(self):
        return self.evaluate("navigator.clipboard.readText()")


def options_of(selection):
    lists = {name: values if isinstance(values, list) else [values] for name, values in selection.items()}
    return [word for name, values in lists.items() for value in values for word in (f"--{name}", value)]


def comparable(summary):
    """Of `report --json`, what `Browser.figures` reads off the page."""
    objections = [
        [OUTCOMES[each["outcome"]], each["remedy"] or "", each["decisions"]] for each in summary["objections"]
    ]
    return {key: summary[key] for key in (*TOTALS, *MAPS)} | {
        "charted": summary["decisions"],
        "objections": sorted(objections),
    }
