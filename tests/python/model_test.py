import re
import shutil
import subprocess
import sys

import npusim
from support import EVIDENCE, KWS, ROOT, Case, command_report, network, noise


class ModelTest(Case):
    def test_compiles_as_the_command_does(self) -> None:
        model = npusim.compile(KWS, optimise="Size", ignore_ops=["SOFTMAX"], no_source_map=True, effort=None)
        words = ["--optimise", "Size", "--ignore-ops", "SOFTMAX", "--no-source-map"]
        report = command_report("compile", KWS, *words, "--output-dir", self.folder)
        self.assertEqual(model.content, (self.folder / "kws_vela.tflite").read_bytes())
        self.assertEqual((model.memory, model.cpu_operators), (report["memory"], report["cpu_operators"]))
        self.assertRaises(npusim.CheckError, npusim.compile, KWS, arena_cache_size=64)

    def test_saving_spares_the_source(self) -> None:
        source = shutil.copy(KWS, self.folder / "kws.json")
        model = npusim.compile(source)
        self.assertRaisesRegex(ValueError, "source network", model.save, source)
        model.save(self.folder / "new/kws.tflite")
        self.assertEqual([path.read_bytes() for path in (self.folder / "new").iterdir()], [model.content])

    def test_verifies_and_finds_a_mismatch(self) -> None:
        self.assertEqual(npusim.verify(npusim.compile(KWS), count=1).verdict, "exact")
        self.assertEqual(npusim.verify(KWS, inputs=noise(3, 1, 49, 10, 1))["inputs_compared"], 3)
        folder = EVIDENCE / "networks/pools"
        self.assertTrue(npusim.verify(folder / "network.json", EVIDENCE / "u55/pools.ethos-u55-128.tflite"))
        largest, mean = (network([1, 4, 4, 2], {"op": op, "kernel": 2}) for op in ("MAX_POOL_2D", "AVERAGE_POOL_2D"))
        wrong = npusim.verify(largest, npusim.compile(mean))
        self.assertEqual((bool(wrong), wrong.verdict), (False, "mismatch"))
        self.assertRaisesRegex(ValueError, "was given", npusim.verify, KWS, inputs=[noise(1, 49)])
        self.assertRaisesRegex(ValueError, "needs its source", npusim.verify, npusim.compile(KWS).content)

    def test_a_profile_is_the_commands_and_shows_itself(self) -> None:
        profile = npusim.profile(KWS, platform="alif-ensemble-he")
        self.assertEqual(
            profile.operators, command_report("profile", KWS, "--platform", "alif-ensemble-he")["operators"]
        )
        self.assertRegex(profile._repr_html_(), r'^<iframe [^<]*srcdoc="[^<"]*pointwise1[^<"]*"></iframe>$')
        self.assertIn("pointwise1", profile.to_csv())
        self.assertIn("passes", npusim.profile(npusim.compile(network([1, 8], {"op": "TANH"})), each_pass=True))

    def test_a_compiled_model_can_be_timed_on_another_platform(self) -> None:
        model = npusim.compile(KWS)
        self.assertLess(npusim.profile(model, platform="no-adapters").cycles, npusim.profile(model).cycles)

    def test_the_manuals_examples_run(self) -> None:
        shutil.copy(KWS, self.folder / "model.tflite")
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/use/library.md").read_text(), re.DOTALL)
        self.assertTrue(blocks)
        subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=self.folder, check=True, stdout=subprocess.PIPE)
