import copy
import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import npusim
import numpy as np
from numpy.testing import assert_array_equal
from support import EVIDENCE, HERE, KWS, Case, command_report, infer, network, noise


class InterpreterTest(Case):
    def test_gives_tensorflow_lites_values_for_sources_and_velas_files(self) -> None:
        for name, velas in (("elementwise", "elementwise.ethos-u55-64"), ("int16", "int16.ethos-u55-128")):
            folder = EVIDENCE / "networks" / name
            inputs = [np.load(path) for path in sorted(folder.glob("input_*.npy"))]
            expected = [np.load(path) for path in sorted(folder.glob("expected_*.npy"))]
            for path in (folder / "network.json", EVIDENCE / "u55" / f"{velas}.tflite"):
                interpreter = npusim.Interpreter(model_path=path)
                interpreter.allocate_tensors()
                for got, wanted in zip(infer(interpreter, *inputs), expected, strict=True):
                    assert_array_equal(got, wanted, strict=True)

    def test_cycles_are_the_commands(self) -> None:
        interpreter = npusim.Interpreter(model_content=KWS.read_bytes(), accelerator_config="ethos-u55-64")
        self.assertRaisesRegex(ValueError, "before an inference", lambda: interpreter.cycles)
        interpreter.invoke()
        report = command_report("run", KWS, "--accelerator-config", "ethos-u55-64")
        self.assertEqual(interpreter.cycles, report["cycles"])
        self.assertAlmostEqual(interpreter.seconds, report["seconds"])
        self.assertEqual(interpreter.report["counters"], report["counters"])

    def test_inputs_last_and_views_outlive_the_interpreter(self) -> None:
        interpreter = npusim.Interpreter(KWS, timing=False)
        (first,) = infer(interpreter, noise(1, 49, 10, 1))
        given, result = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
        interpreter.invoke()
        assert_array_equal(interpreter.get_tensor(result), first)
        assert_array_equal(interpreter.get_tensor(given), noise(1, 49, 10, 1))
        interpreter.tensor(given)()[0] = 99
        interpreter.invoke()
        view = interpreter.tensor(result)()
        del interpreter
        gc.collect()
        assert_array_equal(view, infer(npusim.Interpreter(KWS), np.full((1, 49, 10, 1), 99, np.int8))[0])

    def test_signatures_give_tensorflow_lites_values(self) -> None:
        values, path = np.load(HERE / "signatures.npz"), HERE / "signatures.tflite"
        for content in (path.read_bytes(), npusim.compile(path).content):
            interpreter = npusim.Interpreter(model_content=content)
            signatures = interpreter.get_signature_list()
            self.assertEqual(signatures["mix"], {"inputs": ["left", "right"], "outputs": ["product", "total"]})
            for key in ("project", "mix"):
                runner = interpreter.get_signature_runner(key)
                outputs = runner(**{name: values[name] for name in runner.get_input_details()})
                self.assertEqual(sorted(outputs), signatures[key]["outputs"])
                for name, value in outputs.items():
                    assert_array_equal(value, values[name], strict=True)
                self.assertEqual(interpreter.cycles, command_report("run", path, "--signature", key)["cycles"])
            self.assertRaisesRegex(ValueError, "'left', 'right'", runner, left=values["left"])
            self.assertRaisesRegex(ValueError, "project", interpreter.get_signature_runner)

    def test_tensors_between_operators_are_kept_on_request(self) -> None:
        model = network([1, 4, 4, 2], {"op": "MAX_POOL_2D", "name": "pool", "kernel": 4}, {"op": "TANH"})
        interpreter = npusim.Interpreter(model_content=model, experimental_preserve_all_tensors=True)
        (index,) = [detail["index"] for detail in interpreter.get_tensor_details() if detail["name"] == "pool"]
        infer(interpreter, noise(1, 4, 4, 2))
        self.assertIn(noise(1, 4, 4, 2)[..., 0].max(), interpreter.get_tensor(index)[..., 0])
        self.assertRaisesRegex(ValueError, "preserve_all", npusim.Interpreter(model_content=model).get_tensor, index)

    def test_state_carries_on_until_it_is_reset(self) -> None:
        model = network([1, 2, 6], {"op": "UNIDIRECTIONAL_SEQUENCE_LSTM", "units": 9})
        interpreter = npusim.Interpreter(model_content=model)
        first, second = infer(interpreter, noise(1, 2, 6)), infer(interpreter, noise(1, 2, 6))
        self.assertFalse(np.array_equal(first, second))
        interpreter.reset_all_variables()
        assert_array_equal(infer(interpreter, noise(1, 2, 6)), first)

    def test_mistakes_are_named(self) -> None:
        interpreter = npusim.Interpreter(KWS)
        index = interpreter.get_input_details()[0]["index"]
        self.assertRaisesRegex(ValueError, "float64", interpreter.set_tensor, index, np.zeros((1, 49, 10, 1)))
        self.assertRaisesRegex(ValueError, r"\[49, 10, 1\]", interpreter.set_tensor, index, noise(49, 10, 1))
        self.assertRaisesRegex(ValueError, "no tensor 999", interpreter.get_tensor, 999)
        self.assertRaisesRegex(ValueError, "resized", interpreter.resize_tensor_input, index, [2, 49, 10, 1])
        self.assertRaisesRegex(ValueError, "accelerator-config", npusim.Interpreter, KWS, acelerator_config="x")
        self.assertRaisesRegex(ValueError, "No such file", npusim.Interpreter, self.folder / "none.tflite")
        self.assertRaises(ValueError, npusim.Interpreter)
        self.assertRaises(TypeError, copy.deepcopy, interpreter)

    def test_other_threads_run_during_an_inference(self) -> None:
        interpreter, go, ran = npusim.Interpreter(KWS), threading.Event(), threading.Event()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # so that only a call that releases the GIL lets the other thread in

        def other() -> None:
            go.wait()
            ran.set()

        threading.Thread(target=other).start()
        go.set()
        for _ in range(5000):
            if not ran.is_set():
                interpreter.invoke()
        self.assertTrue(ran.is_set())

    def test_threads_share_a_compiled_model(self) -> None:
        model = npusim.compile(KWS)
        with ThreadPoolExecutor(4) as pool:
            runs = list(
                pool.map(lambda x: infer(npusim.Interpreter(model_content=model), x), [noise(1, 49, 10, 1)] * 8)
            )
        assert_array_equal(runs, [infer(npusim.Interpreter(KWS), noise(1, 49, 10, 1))] * 8)
