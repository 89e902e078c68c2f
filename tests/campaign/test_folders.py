"""What a campaign's folder and exit status can be trusted to mean."""

import os
import shutil
import signal
import subprocess
import time
import unittest

from diff_case import ADD, SUBTRACTS_FOR_ADDING, DiffCase
from harness import LANEWISE, ROOT

FUZZ = ["fuzz", "--target=gfx1100", "--jobs=1", "--fixed-flags", "--out=found", "add.ll"]
OLD_FOLDER = ROOT / "tests/campaign/folder-0.2.0"


class Folders(DiffCase):
    def setUp(self):
        super().setUp()
        self.write("add.ll", ADD)

    def files(self, folder):
        return {path: path.read_bytes() for path in (self.folder / folder).rglob("*") if path.is_file()}

    def old_folder(self, name):
        shutil.copytree(OLD_FOLDER, self.folder / name)
        [finding] = (self.folder / name / "findings").iterdir()
        return finding

    def test_a_rebuilt_compiler_is_checked_again(self):
        outer = self.wrapper("", "outer", llc="./inner")
        logs = 'grep -qs -- @program0 "$input" && echo >> runs'
        for script, runs in [(logs, 1), (logs, 1), (f"{logs} # rebuilt", 2)]:
            result = self.lanewise(*FUZZ, "--count=2", "--llc", self.wrapper(script, "inner"))
            self.assertEqual((result["programs"], len((self.folder / "runs").read_text())), (2, runs))
        self.lanewise(*FUZZ, "--count=4", "--llc", outer)
        self.wrapper(SUBTRACTS_FOR_ADDING, "inner")
        self.lanewise(*FUZZ, "--count=4", "--llc", outer, status=1)

    def test_a_rebuilt_library_counts(self):
        llc = self.wrapper('grep -qs -- @program0 "$input" && echo >> runs\nexport LD_PRELOAD=$PWD/part.so')
        for version in [1, 2]:
            self.tool("clang-22", "-shared", "-o", "part.so", self.write("part.c", f"int version = {version};"))
            self.lanewise(*FUZZ, "--count=1", "--llc", llc)
        self.assertEqual((self.folder / "runs").read_text(), "\n\n")

    def test_a_folder_from_0_2_0_opens_whole(self):
        finding = self.old_folder("found")
        text = finding.read_bytes()
        merged = self.lanewise("merge", "found", "--out=merged", status=1)
        self.assertEqual((merged["programs"], merged["inputs"], merged["findings"][0]["hits"]), (4, 530, 2))
        resumed = self.lanewise(*FUZZ, "--count=4", status=1)
        self.assertEqual((resumed["programs"], resumed["findings"][0]["id"]), (4, finding.stem))
        self.assertEqual(finding.read_bytes(), text)

    def test_a_finding_that_was_deleted_is_found_again(self):
        for _ in range(2):
            result = self.lanewise(*FUZZ, "--count=4", "--llc", self.wrong_llc(), status=1)
            (self.folder / result["findings"][0]["file"]).unlink()

    def test_nothing_checked_is_no_success(self):
        self.lanewise(*FUZZ, "--count=1", "--shard=1/2", status=4, says=["nothing was checked"])
        self.lanewise("merge", "found", "--out=merged", status=4, says=["nothing was checked"])
        self.lanewise(*FUZZ, "--count=1")
        refuses = self.wrapper('grep -qs define "$input" && { echo "error: no"; exit 1; }')
        self.lanewise(*FUZZ, "--count=1", "--seed=1", "--llc", refuses, status=4)

    def test_a_crash_fails_until_it_is_muted(self):
        llc = self.wrapper('grep -qs -- "@program1(" "$input" && kill -SEGV $$')
        [crash] = self.lanewise(*FUZZ, "--count=2", "--llc", llc, status=1)["failures"]
        self.lanewise(*FUZZ, "--count=2", "--llc", llc, "--mute", crash["id"])

    def test_a_full_disk_is_no_failure_and_ends_no_batch(self):
        llc = self.wrapper('grep -qs -- @program "$input" && exec llc-22 -mtriple=amdgcn "$input" -o /dev/full')
        self.lanewise(*FUZZ, "--count=1", "--llc", llc, status=2, says=["No space left"])
        self.assertEqual(list(self.files("found").values()), [b""])

    def test_an_interrupted_campaign_is_no_success(self):
        llc = self.wrapper('grep -qs -- "@program32(" "$input" && touch stalled && exec sleep 60')
        command = [LANEWISE, *FUZZ, "--count=64", "--llc", llc]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as campaign:
            while not (self.folder / "stalled").exists() and campaign.poll() is None:
                time.sleep(0.02)
            campaign.send_signal(signal.SIGINT)
            self.assertIn(b"32 programs", campaign.communicate()[0])
        self.assertEqual(campaign.returncode, 3)
        self.assertEqual([text.count(b";") for text in self.files("found").values()], [1])

    def test_a_small_count_reaches_each_target_and_file(self):
        self.write("other.ll", ADD.replace("i32", "i64"))
        llc = self.wrapper('grep -qs -- @program "$input" && echo $* $(grep -m1 define "$input") >> runs')
        options = ["other.ll", "--target=sm_80", "--llc", llc]
        self.assertEqual(self.lanewise(*FUZZ, *options, "--count=5")["programs"], 5)
        runs = {("sm_80" in run, "define i64" in run) for run in (self.folder / "runs").read_text().splitlines()}
        self.assertEqual(len(runs), 4)
        self.lanewise(*FUZZ, *options, "--count=3", status=2, says=["at least 4"])

    def test_muting(self):
        self.old_folder("old")
        for words in [" ", ":"]:
            self.lanewise("merge", "old", "--out=merged", "--mute", words, status=2, says=["--mute"])
        self.lanewise("merge", "old", "--out=merged", "--mute", "", status=2, says=["--mute"])
        self.lanewise("merge", "old", "--out=merged", "--mute=AMDGPU: dad", status=1, says=["matches no cause"])
        self.lanewise("merge", "old", "--out=merged", "--mute=AMDGPU: add")

    def test_a_bad_command_creates_nothing(self):
        self.old_folder("old")
        before = sorted(os.listdir(self.folder))
        for command in [
            ["merge", "old", "missing", "--out=found"],
            [*FUZZ, "--count=1", "--mute=:"],
            [*FUZZ, "--count=1", "--llc-arg=-no-such-flag"],
            [*FUZZ, "--count=1", "missing.ll"],
            ["reduce", "add.ll", "--out=small.ll"],
        ]:
            self.lanewise(*command, status=2)
            self.assertEqual(sorted(os.listdir(self.folder)), before)
        self.write("journal.txt", "Dear diary")
        self.lanewise("merge", "old", "--out=.", status=2, says=["no campaign's journal"])
        self.assertFalse((self.folder / "findings").exists())

    def test_no_input_is_replaced(self):
        (self.folder / "link.ll").symlink_to("add.ll")
        self.lanewise("reduce", "add.ll", "--out=link.ll", "--llc", self.wrong_llc(), status=2, says=["would replace"])
        finding = self.old_folder("found")
        finding.write_text(larger := finding.read_text().replace("instructions: ", "instructions: 9"))
        self.old_folder("other")
        self.lanewise("merge", "found", "other", "--out=found", status=1)
        self.lanewise(*FUZZ[:-1], finding, "--count=2", "--llc", self.wrong_llc(), status=1)
        self.assertEqual(finding.read_text(), larger)
        self.lanewise("merge", "other", "--out=found", status=1)
        self.assertNotEqual(finding.read_text(), larger)

    def test_a_folder_as_editors_and_kills_leave_it(self):
        finding = self.old_folder("old")
        whole = self.lanewise("merge", "old", "--out=whole", status=1)
        for path in [finding, self.folder / "old/journal.txt"]:
            path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
        finding.rename(finding.with_name("reported.ll"))
        for litter in [".lanewise-1-0", ".#reported.ll"]:
            finding.with_name(litter).write_text("half")
        saved = self.lanewise("merge", "old", "--out=old", status=1)
        self.assertEqual(saved["findings"], [whole["findings"][0] | {"file": "old/findings/reported.ll"}])


if __name__ == "__main__":
    unittest.main()
