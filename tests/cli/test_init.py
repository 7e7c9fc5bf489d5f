import tomllib
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.command import EXAMPLE, dedup, run_directly


def init(*arguments):
    finished = dedup("init", *arguments)
    assert finished.returncode == 0, finished.stderr
    Path("dedup.toml").write_text(finished.stdout, "utf-8")
    return finished.stdout


def outcome(store, *arguments):
    summary = run_directly(*arguments, "--out", store)
    return summary["fields"], summary["rules"], Path(store, "entities.csv").read_bytes()


@pytest.fixture
def customers():
    return pd.read_csv(EXAMPLE, dtype=str)[:400]


def test_the_config_states_what_was_inferred_and_changes_nothing(customers):
    awkward = {"email": 'e-mail "1".\\ #é', "phone": "phone] = 2"}
    customers.rename(columns=awkward).assign(**{"fax\n[old]": "", "country": "NZ"}).to_csv("in.csv", index=False)
    text = init("in.csv")
    settings = tomllib.loads(text)
    assert (settings["id"], sorted(settings["ignore"])) == ("id", ["country", "fax\n[old]"])
    assert [settings["roles"][name] for name in awkward.values()] == list(awkward)
    assert '"country",  # constant' in text
    assert outcome("stated", "in.csv", "--config", "dedup.toml") == outcome("inferred", "in.csv")


def test_sources_with_different_columns_keep_their_entities(customers):
    customers[::2].to_csv("old crm.v1.csv", index=False)
    shop = customers[1::2].rename(columns={"dob": "born", "id": "customer_id"})
    shop.assign(name=shop.pop("first_name") + " " + shop.pop("last_name")).to_csv("shop.csv", index=False)
    inputs = ["old crm.v1.csv", "shop.csv"]
    settings = tomllib.loads(init(*inputs, "--link"))
    assert settings["sources"] == {"old crm.v1": {"id": "id"}, "shop": {"id": "customer_id"}}
    assert outcome("stated", *inputs, "--config", "dedup.toml") == outcome("inferred", *inputs, "--link")


def test_the_rules_can_be_uncommented_and_a_role_edited(customers):
    customers.to_csv("in.csv", index=False)
    lines = init("in.csv").splitlines()
    text = "\n".join(line[2:] if line.startswith(("# rules", '#     "', "# ]", "# pair_")) else line for line in lines)
    Path("dedup.toml").write_text(text)
    assert tomllib.loads(text)["blocking"]["rules"]
    assert outcome("stated", "in.csv", "--config", "dedup.toml") == outcome("inferred", "in.csv")
    Path("dedup.toml").write_text(text.replace('city = "place"', 'city = "category"'))
    assert outcome("edited", "in.csv", "--config", "dedup.toml")[0]["city"] == "category"


def test_a_table_without_ids_gets_a_config_and_leaves_no_files(folder):
    pd.read_csv("base.csv").drop(columns="id").to_csv("base.csv", index=False)
    assert "id" not in tomllib.loads(init("base.csv"))
    assert sorted(path.name for path in folder.iterdir()) == ["base.csv", "dedup.toml"]
