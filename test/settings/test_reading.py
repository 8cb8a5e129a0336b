import pytest
from hypothesis import given
from hypothesis import strategies as st

from f1_follow_line.cli.arguments import given_settings, parse
from f1_follow_line.errors import SettingsError
from f1_follow_line.settings.reading import dump_settings, load_settings


def from_file(folder, content, **given):
    path = folder / "my é.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(path, **given)


def from_words(line):
    return load_settings(**given_settings(parse(line.split())))


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("learning_rate: 1e-3", "learning_rate", 0.001),
        ("steps: 2e4", "steps", 20_000),
        ("seed: 010", "seed", 10),
        ("\ufeffLearning Rate: 0.5\r\n\r\n# note\r\n", "learning_rate", 0.5),
        ("look-ahead-m: 1.5", "look_ahead_m", (1.5,)),
        ("look_ahead_m: [1, 5]", "look_ahead_m", (1, 5)),
        ("look_ahead_m:\n- 1\n- 5", "look_ahead_m", (1, 5)),
        ("actions: [[3,0], [2,-1]]", "actions", ((3, 0), (2, -1))),
        ("mirror: No", "mirror", False),
        ("track: no", "track", ("no",)),
        ("pace: null", "pace", None),
        ("line_colour: '#FF8800'", "line_colour", "#ff8800"),
        ("agent: DQN", "agent", "dqn"),
    ],
)
def test_a_file_is_read_as_its_writer_meant(tmp_path, text, name, value):
    assert getattr(from_file(tmp_path, text), name) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("look_ahead_m: 1,5", r"look_ahead_m.*1\.5"),
        ("look_ahead_m: [1,5]", r"look_ahead_m.*1\.5"),
        ("alpha: 0,5", "alpha.*decimal point"),
        ("steps: 8,000", "steps.*separator"),
        ("steps: 8.000", "steps.*separator"),
        ("steps: 1.5", "steps"),
        ("gama: 0.5", "gama.*gamma"),
        ("dqn:\n  gama: 0.5", "gama.*gamma"),
        ("gamma: 0.5\nGamma: 0.6", "line 2: gamma is given twice"),
        ("gamma: 1", "gamma.*less than 1"),
        ("learning_rate: nan", "learning_rate.*finite"),
        ("line_colour: #ff0000", "line_colour.*Quote"),
        ("look_ahead_m: [3, 2]", "near to far"),
        ("actions: [[0, 1]]", "forward"),
        ("agent: [dqn]", "agent.*string"),
        ("gamma = 0.5", "name: value"),
        ("gamma: 0.5\n\talpha: 1", "line 2"),
        ("gamma: !!python/name:os.getcwd ''", "gamma"),
        ("gamma: 0.5".encode("utf-16"), "UTF-8"),
        pytest.param("a: " + "[" * 5000, "yaml", id="deep"),
        pytest.param("#" * 1_000_001, "at most", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        from_file(tmp_path, text)


def test_given_beats_an_agents_section_which_beats_the_file_which_beats_its_default(tmp_path):
    text = "alpha: 0.3\ngamma: 0.3\nseed: 3\ndqn:\n  gamma: 0.4\n  seed: 4"
    dqn = from_file(tmp_path, text, agent="dqn", seed=5)
    assert (dqn.alpha, dqn.gamma, dqn.seed) == (0.3, 0.4, 5)
    assert from_file(tmp_path, text).gamma == 0.3


@given(
    rate=st.floats(1e-12, 1e20),
    steps=st.integers(1, 10**15),
    track=st.lists(st.text(min_size=1), min_size=1, max_size=3),
    distances=st.sets(st.floats(0.01, 30), min_size=1, max_size=4).map(sorted),
)
def test_saved_settings_load_unchanged(tmp_path_factory, rate, steps, track, distances):
    settings = load_settings(learning_rate=rate, steps=steps, track=track, look_ahead_m=distances)
    assert from_file(tmp_path_factory.mktemp("saved"), dump_settings(settings)) == settings


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("train --learning_rate=1e-3", "learning_rate", 0.001),
        ("train --look-ahead-m 1 5", "look_ahead_m", (1, 5)),
        ("train --actions [[3,0],[1,-1]]", "actions", ((3, 0), (1, -1))),
        ("train --track a_b --track c", "track", ("a_b", "c")),
        ("train --mirror false", "mirror", False),
        ("evaluate --reverse dqn", "reverse", True),
    ],
)
def test_a_command_line_is_read_as_its_writer_meant(line, name, value):
    assert getattr(from_words(line), name) == value


def test_a_training_section_holds_only_for_training_on_its_own_simulator():
    def chosen(training, **given):
        settings = load_settings("race_dqn", None, training, **given)
        return settings.sim, settings.num_envs, settings.generated_tracks

    assert chosen(True) == chosen(True, sim="TWIN") == ("twin", 256, 400)
    assert chosen(True, track="oval") == ("twin", 256, 0)
    assert chosen(True, sim="gazebo") == chosen(False) == ("gazebo", 1, 0)
