"""Ten engines with long names and nine metrics, as Chromium lays them out."""

import json
import re
import shutil
import subprocess

import pytest
from pypdf import PdfReader
from support import synthetic
from support.commands import ctbench, saved

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

LIKE = {f"{engine}-with-a-long-vendor-name": engine for engine in list(synthetic.COSTS)[1:]}
LIKE |= {"lxc-unprivileged-hardened": "lxc", "OneWordThatIsFarTooLongToBreak": "podman"}
LIKE |= {"docker-29.3-rootless-hardened": "docker"}
BUDGET = 'prefer = ["storage.total"]\n[[limit]]\nmetric = "storage.total"\nmax = "400 MiB"\n'

# Frames give exact widths; a headless window cannot be as narrow as a phone.
# A4 less the page's margins is 688 px wide.
PROBE = """<iframe src="report.html" width="1280" height="800"></iframe>
<iframe src="report.html" width="390" height="800"></iframe>
<iframe src="paper.html" width="688" height="800"></iframe><script>
onload = () => { document.body.textContent = JSON.stringify([0, 1, 2].map(n => {
  const page = frames[n].document, all = query => [...page.querySelectorAll(query)];
  const box = element => element.getBoundingClientRect(), root = page.documentElement;
  const folded = root.scrollHeight, answer = box(page.querySelector('.scores')).bottom;
  all('details').forEach(details => details.open = true);
  const sticksOut = (query, parent) => all(query).filter(element => {
    const own = box(element), frame = box(element.closest(parent));
    return own.width && (own.left < frame.left - 1 || own.right > frame.right + 1);
  }).map(element => element.textContent);
  return {
    folded, answer,
    overflow: root.scrollWidth - root.clientWidth,
    outcomes: Math.max(...all('main > .board :is(tbody th, .reasons)').map(e => box(e).bottom)),
    figure: Math.min(...all('figure svg').map(e => box(e).width)),
    bar: Math.min(...all('.track').map(e => box(e).width)),
    clipped: [...sticksOut('figure text', 'svg'), ...sticksOut('.scores :is(b, span)', 'td, th')],
  };
})) }</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    for name, like in ({"baseline": "baseline"} | LIKE).items():
        for boot in range(3):
            records = synthetic.boot_records(like, f"{name}{boot}", iterations=1, seconds=4)
            values = records[-1]["values"]
            values["workload.memory_with_code"] = values["workload.memory_used"]
            values["workload.power"] = synthetic.value(3 + boot / 100, "W", "power")
            values["startup.warm"] = synthetic.value(1234 + boot, "s", "time")
            synthetic.write_run(folder / "results", name, boot + 1, records)
    budget = saved(folder, BUDGET, "budget.toml")
    ctbench("report", folder / "results", "-o", folder / "report.html", "--budget", budget)
    return folder / "report.html"


def chromium(action, file):
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={file.parent / 'profile'}"]
    command = [CHROMIUM, *options, "--hide-scrollbars", action, file.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout


def test_on_a_desktop_a_phone_and_the_width_of_paper(page):
    printed = page.read_text("utf-8").replace("@media screen", "@media speech")
    saved(page.parent, re.sub(r"(@media|,) print", r"\1 all", printed), "paper.html")
    shown = chromium("--dump-dom", saved(page.parent, PROBE, "probe.html"))
    desktop, phone, paper = json.loads(re.sub("<[^>]*>", "", shown))
    assert desktop["answer"] <= 800 and desktop["folded"] <= 2000
    assert phone["outcomes"] <= 800
    for screen in (desktop, phone, paper):
        assert (screen["overflow"], screen["clipped"]) == (0, [])
        assert screen["figure"] >= 300
    assert desktop["bar"] >= 100 and phone["bar"] >= 300


def test_the_first_printed_page_is_the_whole_answer_and_the_rest_is_unfolded(page):
    chromium(f"--print-to-pdf={page.with_suffix('.pdf')}", page)
    pages = PdfReader(page.with_suffix(".pdf")).pages
    first, second = ("".join(one.extract_text().split()) for one in pages[:2])
    assert [name for name in LIKE if name not in first.replace("ﬂ", "fl")] == []
    assert "isthebest" in first and "MiBover(max400MiB)" in first
    assert "Licenceandupkeep" not in first
    assert "limitsheld" in second
