"""The shipped policies, and what the default settings learn."""

import json

from f1_follow_line.track.library import shipped_tracks


def evaluated(f1, *words):
    outcome = f1("evaluate", *words, "--json")
    assert not outcome.error
    return json.loads(outcome.out)


def assert_drives_well(result):
    assert result["laps_completed"] == 1
    assert result["mean_deviation_m"] < 0.08
    assert result["lap_time_s"] < 1.05 * result["reference_lap_time_s"]


def test_the_line_followers_lap_every_shipped_track(f1):
    results = evaluated(
        f1, "qlearning", "dqn", "pid", "--sim", "twin", "--track", *shipped_tracks()
    )
    assert len(results) == 15
    for result in results:
        assert_drives_well(result)


def test_the_racers_lap_in_gazebo_near_the_limit_of_grip(f1):
    for result in evaluated(f1, "race", "pid", "--config", "race", "--track", "hairpins"):
        assert (result["sim"], result["ending"]) == ("gazebo", "finished")
        assert result["lap_time_s"] < 1.15 * result["reference_lap_time_s"] < 35


def test_what_the_demo_learns_in_the_twin_laps_in_gazebo(f1, tmp_path):
    outcome = f1("demo", "--sim", "twin", "--seed", 7, "--out", "demo")
    assert not outcome.error and "twin" in outcome.out.splitlines()[0]
    assert (tmp_path / "demo/report.html").is_file()
    for result in evaluated(f1, "demo/qlearning", "demo/dqn", "--sim", "gazebo", "--reverse"):
        assert_drives_well(result)
        assert result["mean_speed_mps"] > 2.7


def test_q_learning_learns_to_lap_from_gazebos_frames(f1):
    short = "--steps", 2000, "--exploration-steps", 1200
    assert not f1("train", "--sim", "gazebo", *short, "--out", "run").error
    assert_drives_well(evaluated(f1, "run", "--sim", "twin")[0])
