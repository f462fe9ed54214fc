import pickle

import pytest

from mtsp import Config
from mtsp.errors import ConfigError
from mtsp.learn.training import configuration


@pytest.fixture
def toml(tmp_path):
    def write(text, name="options.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def test_options_change_a_file_which_changes_its_base_key_by_key(toml):
    toml('base = "paper"\nseed = 1\nsvm.passes = 7\nsvm.cache = 5', "first.toml")
    file = toml('base = "first.toml"\nseed = 2\n[svm]\ncache = 6')
    config = configuration(file, {"seed": 3, "beam": None})
    assert (config.beam, config.seed, config.svm.passes, config.svm.cache) == (40, 3, 7, 6)


def test_an_option_can_complete_a_file(toml):
    config = configuration(toml('order = "link, type, coref"'), {"arch": "pipeline"})
    assert config.order == ("link", "type", "coref")


@pytest.mark.parametrize("arch", ["stsp", "pipeline", "joint", "cyclic", "prune-and-score"])
def test_the_settings_of_the_paper_serve_every_architecture(arch, toml):
    config = configuration("paper", {"arch": arch})
    assert config == Config.load(toml(f'base = "paper"\narch = "{arch}"'))
    assert (config.beam, config.svm.c, config.svm.rounds) == (40, 0.0001, 10)
    assert not config.search.tree_moves


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_is_read_as_people_save_it(encoding, ending, toml):
    text = ending.join(["# Réglages", "beam = 7  ", "", "[svm]", "c = 1"])
    assert Config.load(toml(text, encoding=encoding)) == Config(beam=7, svm={"c": 1})


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("seed = 1\nbeam 5\n", 2, "not valid TOML"),
        ("seed = 1\nseed = 2\n\n", 2, "not valid TOML"),
        ("seed = 1\ntasks = [", 2, "not valid TOML"),
        ("seed = " + "9" * 5000, 1, "not valid TOML"),
        ("seed = " + "[" * 5000, 1, "not valid TOML"),
        ("# Wider\n\nbeem = 5", 3, "no option 'beem'. Choose from arch, "),
        ("[svm]\nc = 1\nbeam = 5", 3, "no option 'svm.beam'. Choose from c, "),
        ("[svm.costs.type]\nrong = 2", 2, "Choose from wrong, missed, spurious"),
        ("seed = 1\nbeam = 0", 2, "beam cannot be 0"),
        ("beam = true", 1, "beam cannot be True"),
        ("[svm]\nc = nan", 2, "svm.c cannot be nan"),
        ("svm = 3", 1, "should be a table"),
        ("[classifier]\ndamping = 1e-60", 2, "damping cannot be"),
        ('arch = "Joint"', 1, "'stsp', 'pipeline'"),
        ("seed = 1\nshared_weights = true", 2, "works only with --arch cyclic"),
        ('seed = 1\nbase = "papers"', 2, "no configuration 'papers'"),
        ('base = "options.toml"', None, "its own base"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_line(text, line, message, toml):
    file = toml(text)
    with pytest.raises(ConfigError) as caught:
        Config.load(file)
    assert (caught.value.path, caught.value.line) == (file, line)
    assert message in str(caught.value)


def test_the_blame_goes_to_where_the_value_came_from(toml):
    base, file = toml("\nbeam = 0", "first.toml"), toml('base = "first.toml"\nseed = 1')
    for changes, place in ({}, (base, 2)), ({"beam": 1, "seed": -1}, (None, None)):
        with pytest.raises(ConfigError) as caught:
            Config.load(file, changes)
        assert (caught.value.path, caught.value.line) == place


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "pipeline", "pruning": "agnostic"},
        {"alpha": 0.5},
        {"pruning": "agnostic", "alpha": 1.5},
        {"pruning": "agnostic", "alpha": -0.1},
        {"order": "coref,type,link"},
        {"arch": "cyclic", "order": "coref,coref"},
        {"arch": "pipeline", "shared_weights": True},
        {"arch": "stsp", "start": "random"},
        {"mention_task": True},
        {"detect_mentions": True, "layers": ["upos"]},
        {"beam": 0},
        {"width": 3},
    ],
)
def test_contradictory_and_unknown_options_are_refused(options):
    for make in Config().changed, lambda own: Config(**own), lambda own: configuration(own, {}):
        with pytest.raises(ConfigError) as caught:
            make(options)
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
