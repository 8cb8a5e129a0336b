import json
import math
import sys
from pathlib import Path

from geometry_msgs.msg import Twist
from ros_probe import Camera, live, picture, until
from running import SOURCE, finished, with_peers


def drive(probe, **parameters):
    commands = probe.listen("cmd_vel", Twist)
    _, driver = (probe.start(name, max_speed=3, **parameters) for name in ("perception", "driver"))
    return commands, Camera(probe.node, "camera/image_raw", pack=live), driver


def test_the_sb3_example_learns_a_lap_that_is_reported_and_drives_the_node(f1, probe, tmp_path):
    run = finished(tmp_path, sys.executable, SOURCE / "examples/sb3_ppo.py", **with_peers())
    assert run.returncode == 0, run.stderr
    words = "--sim", "twin", "--track", "oval", "--json", "--out", "report"
    outcome = f1("evaluate", "ppo.onnx", *words)
    assert '"ending": "finished"' in outcome.out and json.loads(outcome.out)
    assert "ppo.onnx" in Path("report/report.html").read_text()

    commands, camera, _ = drive(probe, policy=tmp_path / "ppo.onnx")
    for column, angular in (50, 1), (110, -1):
        camera.frame = picture(column)
        assert commands.next(lambda twist, wanted=angular: twist.angular.z == wanted).linear.x == 2


def test_a_model_that_gives_nan_stops_the_car(probe):
    import onnx  # an extra, which .ci/jazzy lacks when it collects this folder

    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 18]> root (float[N, 1] x) => (float[N, 2] y)
        { r = Sqrt(x)  y = Concat <axis = 1> (r, x) }
    """)
    onnx.save(model, file := probe.folder / "root.onnx")
    commands, camera, driver = drive(probe, policy=file, continuous=True)
    camera.frame = picture(110)
    commands.next(lambda twist: twist.linear.x > 0)
    camera.frame = picture(50)  # a negative offset
    until(lambda: "NaN" in driver.said() and commands[-1] == Twist())
    assert all(math.isfinite(twist.linear.x + twist.angular.z) for twist in commands[:])
