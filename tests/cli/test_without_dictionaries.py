import subprocess
import sys
from pathlib import Path

from streamseg import Segmenter, Settings

CHINESE, ADVICE = "今天我们讨论明年的预算和招聘计划。", "pip install '.[cjk]'"
SCRIPT = """
import sys
from pathlib import Path
sys.modules["jieba"] = None
from streamseg import Segmenter, SettingsError
from streamseg_connectors.cli.main import main
for line in ("run greeting.txt", "run talk.txt --skip-bad", "chapters talk.txt", "fit talk.txt --out m"):
    print(line, main(line.split()), file=sys.stderr)
try:
    Segmenter.from_bytes(Path("saved").read_bytes())
except SettingsError as error:
    print("saved:", error, file=sys.stderr)
"""


def test_a_sentence_asks_for_the_extra_and_a_greeting_does_not(tmp_path):
    Path(tmp_path, "greeting.txt").write_text("Hello, 你好 to 张伟.\nThe budget is tight.\n", "utf-8")
    Path(tmp_path, "talk.txt").write_text(f"Hello everyone.\n{CHINESE}\n", "utf-8")
    (segmenter := Segmenter(Settings(language="zh"))).update(CHINESE)
    Path(tmp_path, "saved").write_bytes(segmenter.to_bytes())
    told = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True).stderr
    lines = told.splitlines()
    assert [line[-1] for line in lines if line.startswith(("run", "chapters", "fit"))] == list("0111")
    assert sum(line.startswith("streamseg: talk.txt:2: ") and line.endswith(ADVICE) for line in lines) == 3
    assert lines[-1].startswith("saved: ")
    assert lines[-1].endswith(ADVICE)
