"""References and contact cards, in and out. A rule says which are the same, so that no score is tested."""

import bibtexparser
import pytest
import rispy
import vobject

from tests.cli.command import dedup, error_of, run_directly

RIS = """Provider: an index

TY  - JOUR
T1  - Sleep & light in 50% of
  night workers
A1  - Müller, Z.
Y1 - 2019/03//
DO  - https://doi.org/10.5555/a_1
KW  - sleep
shift work
ZZ  - a tag of the provider's own
ER  -

TY  - BOOK
TI  - Allotments
N1  - first note
N1  - second note
ER  -
"""
PUBMED = """
PMID- 77
DP  - 2019 Mar
TI  - Sleep and light in night
      workers.
FAU - Müller, Zoë
AU  - Müller Z
JT  - Annals of Rest
MH  - Humans
GR  - A17/Rest Fund
AID - 10.5555/a_1 [doi]
"""
BIBTEX = r"""@string{rest = "Annals of Rest"}
@article{same, author = {M{\"u}ller, Zo{\"e} and {Rest and Play Group}}, title = {Sleep \& {L}ight},
  journal = rest # " B", doi = {10.5555/a_1}, year = 2019, month = mar, pages = {3--9}, eprint = {1903.1}}
@book{same, title = "Choirs, #1", note = {one}, note = {two}}
"""
CARDS = [
    "VERSION:3.0\nFN:Zoë Müller\nN:Müller;Zoë;;;\nEMAIL:zoe@example.org\nTEL:555 0141\nORG:Oxbow\\, Ltd\n"
    "item1.URL:https://example.org\nitem1.X-ABLabel:shop",
    "VERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;Zo=\n=C3=AB;;;\nTEL;CELL:555-0141\n"
    "item1.TEL:555 0199\nitem1.X-ABLabel:boat\nX-PET:Otter",
    "VERSION:4.0\nFN:Tobin Quist\nPHOTO:data:image/png;base64,AAAA\n AAAA",
]


@pytest.fixture
def arguments(tmp_path):
    def saved(files, same, *options):
        for name, text in files.items():
            (tmp_path / "in").mkdir(exist_ok=True)
            (tmp_path / "in" / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        rule = f"[weighted]\nmerge_above = 99\ncolumns.{same} = {{ weight = 1, scorer = 'exact' }}"
        (tmp_path / "dedup.toml").write_text(rule)
        return [tmp_path / "in", "--config", tmp_path / "dedup.toml", "--out", tmp_path / "out", *options]

    return saved


REFERENCES = {"a.ris": RIS, "pubmed-set.txt": PUBMED, "c.bib": BIBTEX}


def test_references_of_three_formats_merge_into_ris_with_every_tag(arguments, tmp_path):
    summary = run_directly(*arguments(REFERENCES, "doi"))
    assert (summary["records"], summary["entities"]) == (5, 3)
    text = (tmp_path / "out/golden.ris").read_text(encoding="utf-8")
    assert RIS[RIS.index("TY  - BOOK") :].strip() in text
    [work] = [work for work in rispy.loads(text) if "doi" in work]
    assert work["authors"] == ["Müller, Zoë", "Rest and Play Group"]
    assert "first_authors" not in work
    assert (work["title"], work["secondary_title"], work["start_page"]) == ("Sleep & Light", "Annals of Rest B", "3-9")
    assert set(work["keywords"]) == {"sleep", "shift work", "Humans"}
    assert {"GR: A17/Rest Fund", "eprint: 1903.1"} <= set(work["notes"])
    assert (work["accession_number"], work["unknown_tag"]["ZZ"]) == ("77", ["a tag of the provider's own"])
    entities = (tmp_path / "out/entities.csv").read_text(encoding="utf-8")
    assert "Sleep & light in 50% of night workers" in entities
    assert "TY  -" not in entities + (tmp_path / "out/duplicates.csv").read_text(encoding="utf-8")


def test_bibtex_comes_out_with_unique_keys_and_needs_no_definitions(arguments, tmp_path):
    run_directly(*arguments(REFERENCES, "doi", "--format", "bib"))
    library = bibtexparser.parse_file(tmp_path / "out/golden.bib")
    assert (len(library.entries), library.failed_blocks) == (3, [])
    by_title = {entry["title"]: entry for entry in library.entries}
    work = by_title[r"Sleep \& {L}ight"]
    assert (work["journal"], work["eprint"], work["an"]) == ("Annals of Rest B", "1903.1", "77")
    assert (by_title["Choirs, #1"]["note"], by_title["Allotments"]["note"]) == ("one; two", "first note; second note")


def test_cards_merge_with_every_property_and_its_label(arguments, tmp_path):
    cards = "".join(f"BEGIN:VCARD \n{card}\nEND:VCARD\n" for card in CARDS)
    run_directly(*arguments({"a.vcf": cards}, "name"))
    text = (tmp_path / "out/golden.vcf").read_text(encoding="utf-8")
    assert CARDS[2] in text
    [zoe] = [card for card in vobject.readComponents(text) if card.fn.value == "Zoë Müller"]
    assert [phone.value for phone in zoe.tel_list] == ["555 0141", "555 0199"]
    assert (len(zoe.n_list), zoe.x_pet.value, zoe.org.value) == (1, "Otter", ["Oxbow, Ltd"])
    labels = {label.group: label.value for label in zoe.x_ablabel_list}
    assert (labels[zoe.url.group], labels[zoe.tel_list[1].group]) == ("shop", "boat")


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.ris", RIS.removesuffix("ER  -\n"), [], "line 14 has no ER line"),
        ("a.ris", RIS.replace("TY  - BOOK\n", ""), [], "no TY line"),
        ("a.ris", "id,name\n1,Orla\n", [], "no RIS entry"),
        ("a.bib", "@book{a, title={x}}\n@book{b, title={x}\n", [], "line 2 is not valid BibTeX"),
        ("a.bib", "@book{a, title={x}, stray\n year={1}}", [], "line 1 is not valid BibTeX"),
        ("a.vcf", "BEGIN:VCARD\nFN:Orla\n", [], "no END line"),
        ("a.vcf", "BEGIN:VCARD\nOrla\nEND:VCARD\n", [], "line 1 is not valid vCard"),
        ("a.csv", "doi\n10.5555/1\n", ["--format", "ris"], "needs every input to be a RIS"),
    ],
)
def test_what_cannot_be_read_or_written_is_named(arguments, name, text, options, message):
    assert message in error_of(dedup("run", *arguments({name: text}, "doi", *options), "--direct"), 2)
