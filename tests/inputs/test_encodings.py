import pytest
from faker import Faker

from tests.cli.command import BASE, run_directly


@pytest.mark.parametrize("size", [20, 300])
@pytest.mark.parametrize(
    ("locale", "encoding"),
    [
        ("pl_PL", "cp1250"),
        ("cs_CZ", "cp1250"),
        ("ru_RU", "cp1251"),
        ("fr_FR", "cp1252"),
        ("de_DE", "cp1252"),
        ("es_ES", "cp1252"),
        ("pt_BR", "cp1252"),
        ("el_GR", "cp1253"),
        ("tr_TR", "cp1254"),
        ("ar_AA", "cp1256"),
        ("ja_JP", "shift_jis"),
        ("zh_CN", "gbk"),
        ("ko_KR", "cp949"),
    ],
)
def test_names_in_a_code_page_are_read_as_written(desk, locale, encoding, size):
    fake = Faker(locale)
    fake.seed_instance(size)
    names = [fake.name().encode(encoding, "ignore").decode(encoding) for _ in range(size)]
    text = "id;name\n" + "".join(f"{number};{name}\n" for number, name in enumerate(names))
    assert [row["name"] for row in desk.values(desk.save("a.csv", text.encode(encoding)))] == names


def test_an_early_nul_does_not_hide_a_late_accent(desk):
    text = "name,town\nOr\0la,Leeds\n" + "Orla,Leeds\n" * 20_000 + "Renée,York\n"
    assert desk.values(desk.save("a.csv", text))[-1]["name"] == "Renée"


def test_a_config_that_powershell_wrote_is_read(desk):
    config = desk.save("dedup.toml", 'ignore = ["born"]\r\n'.encode("utf-16"))
    assert "born" not in run_directly(desk.save("a.csv", BASE), "--config", config, "--out", desk.store)["fields"]
