import json

import pytest

import mtsp.kb

TABLE = "id;name;aliases;description\nC1;Vik Rail;Vik;A railway\nP1;Vik;;A \x1b[2J pilot\u202e\n"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    (folder / "table.csv").write_bytes(TABLE.encode())
    return mtsp.kb.build(folder / "table.csv", folder / "kb", threads=1)


def test_build_reads_standard_input_and_reports_on_standard_error(cli, kb, tmp_path):
    result = cli("kb", "build", "-", "--out", tmp_path / "kb", input=TABLE)
    assert result.stdout == f"{tmp_path / 'kb'}: 2 entities\n"
    assert "reading <stdin>" in result.stderr
    assert mtsp.kb.KnowledgeBase(tmp_path / "kb").checksum == kb.checksum


def test_a_bad_source_ends_with_one_message_and_no_output(cli, tmp_path):
    result = cli("kb", "build", "-", "--out", tmp_path / "kb", input=TABLE + "C1;Z\n", status=2)
    assert result.stderr.splitlines()[-1].startswith('error: <stdin>:4: the id "C1"')
    assert not result.stdout and not any(tmp_path.iterdir())


def test_lookup_lists_the_best_first_and_cannot_steer_the_terminal(cli, kb):
    lines = cli("kb", "lookup", kb.path, "vik").stdout.splitlines()
    assert len(lines) == 3 and " P1 " in lines[1] and "Vik Rail: A railway" in lines[2]
    assert all(map(str.isprintable, lines))


def test_lookup_prints_json_for_names_ids_and_misses(cli, kb):
    def ids(*arguments):
        result = cli("kb", "lookup", kb.path, *arguments, "--json")
        return [candidate["id"] for candidate in json.loads(result.stdout)]

    assert (ids("Vik", "--limit", 1), ids("C1"), ids("nobody")) == (["P1"], ["C1"], [])


def test_lookup_refuses_a_folder_that_is_no_knowledge_base(cli, tmp_path):
    assert "mtsp kb build" in cli("kb", "lookup", tmp_path, "Vik", status=2).stderr


def test_lookup_goes_on_to_the_parts_of_a_name(cli, kb):
    found = json.loads(cli("kb", "lookup", kb.path, "the old Vik Rail", "--json").stdout)
    assert (found[0]["id"], found[0]["query"]) == ("C1", "vik rail")
