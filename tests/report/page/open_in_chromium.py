"""Runs a small case in several modes, and checks what headless Chromium makes of the pages."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
NAME = "<img src=x onerror='alert(1)'>&amp;</table>"
CASE = f"""
solver = "lbm";
domain = {{ size = [1.5, 1.0]; cells = [27, 18]; }};
fluid = {{ viscosity = 0.02; density = 1.0; }};
boundaries = {{ x = "wall"; y_min = "wall"; y_max = {{ type = "wall"; velocity = [1.0, 0.0]; }}; }};
bodies = ({{ name = "{NAME}"; shape = "cylinder"; center = [0.5, 0.5]; radius = 0.2; }});
time = {{ steps = 200; }};
validate = {{ window = 20; every = 20; }};
"""
FLIP = "--inject step=50,lane=0,cell=20:9:0,bit=28 --set validate.on_failure=stop"
FLOW = "Results Speed Pressure Force Torque Kinetic All To"
PICTURES = {"Speed", "Pressure", "Digits"}

# The options of each run, its exit status, and the first word of each heading on its page.
RUNS = [
    ("--policy single", 0, f"{FLOW} Devices"),
    ("--policy split", 0, f"{FLOW} Error Time Devices"),
    (f"--policy split {FLIP}", 1, "Speed To Error Time Devices"),
    ("--policy redundant", 0, f"{FLOW} Digits Difference Devices"),
    ("--policy ensemble --members 3", 0, f"{FLOW} Digits Difference Devices"),
    ("--policy single --set fluid.force=[1000*y,0]", 3, "To Devices"),
]

# The pages run no script, so one that frames them does the measuring.
MEASURE = """<script>onload = () => {
  const pages = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
    return {
      verdict: page.querySelector("h1").textContent,
      verdict_top: page.querySelector("h1").getBoundingClientRect().top,
      headings: all("h2").map(heading => heading.textContent),
      images: all("img").map(image => [image.naturalWidth, image.naturalHeight]),
      links: all("script, link, [href], [src]:not([src^='data:'])").length,
      overflow: page.documentElement.scrollWidth - frame.clientWidth,
      text: page.body.textContent,
    };
  });
  document.body.textContent = JSON.stringify(pages);
}</script>"""


def measure(chromium, folder, frames):
    Path(folder, "frames.html").write_text("<meta charset=utf-8>" + MEASURE + "".join(frames))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [chromium, "--headless", "--no-sandbox", "--disable-gpu", *offline]
    command += [f"--user-data-dir={folder}/profile", "--allow-file-access-from-files"]
    command += ["--dump-dom", Path(folder, "frames.html").as_uri()]
    dom = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return json.loads(html.unescape(re.findall("<body>(.*)</body>", dom, re.S)[0]))


def check(page, report, headings):
    assert page["verdict"].startswith(report["verdict"]["headline"])
    assert page["verdict_top"] < 900
    found = [heading.split()[0] for heading in page["headings"] if heading != "Warnings"]
    assert found == headings, found
    assert page["images"] == [[27, 18]] * len(PICTURES & set(headings))
    assert page["links"] == 0
    assert page["overflow"] <= 0, report["command"]
    assert not re.search(r"\b(nan|inf|null)\b", page["text"])
    assert (NAME in page["text"]) or "Results" not in headings
    said = [report["command"], *report["warnings"], report["lanes"][0]["reason"]]
    said += [event["message"] for event in report["validation"]["events"]]
    for words in said:
        assert words in page["text"], words


def main(program):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        print("skipped: chromium is not installed")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "<b>.cfg").write_text(CASE)
        environment = {**os.environ, "XDG_CACHE_HOME": folder, "CUDA_VISIBLE_DEVICES": ""}
        frames, expected = [], []
        for index, (options, status, headings) in enumerate(RUNS):
            command = [os.path.abspath(program), "--quiet", "--json", "--out", str(index)]
            command += [*options.split(), "<b>.cfg"]
            run = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
            assert run.returncode == status, options
            for width in (1200, 400):
                frames.append(f"<iframe src={index}/report.html width={width}></iframe>")
                expected.append((json.loads(run.stdout), headings.split()))
        for page, wanted in zip(measure(chromium, folder, frames), expected, strict=True):
            check(page, *wanted)
    return 0


sys.exit(main(sys.argv[1]))
