import contextlib
import io
import subprocess

import npusim
import numpy as np
from ethosu.vela import vela
from support import BIN, KWS, Case


class StandInTest(Case):
    def test_main_compiles_and_prints_through_python(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            status = vela.main(["--config=Arm/vela.ini", "--output-format=raw", f"--output-dir={self.folder}", KWS])
        self.assertEqual(status, 0)
        self.assertIn("Total SRAM used", printed.getvalue())
        self.assertEqual(np.load(self.folder / "kws_vela.npz")["input_shape"].shape, (1, 6))

    def test_main_raises_on_failure(self) -> None:
        self.assertRaisesRegex(RuntimeError, "No such file", vela.main, [self.folder / "none.tosa"])
        self.assertRaises(RuntimeError, vela.main, [KWS, "--arena-cache-size=64", f"--output-dir={self.folder}"])

    def test_the_script_needs_no_activation_and_keeps_the_status(self) -> None:
        subprocess.run([BIN / "vela", KWS], cwd=self.folder, env={"PATH": ""}, check=True, capture_output=True)
        self.assertEqual((self.folder / "output/kws_vela.tflite").read_bytes(), npusim.compile(KWS).content)
        self.assertEqual(subprocess.run([BIN / "vela", "--no-such"], check=False, capture_output=True).returncode, 2)
