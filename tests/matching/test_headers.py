"""What a header says, in other languages and through the nouns in it."""

import pytest

from dedup_core.records.profile.headers import headers_of


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Lieferanschrift", "address"),
        ("Geburtsdatum", "birth"),
        ("Rechnungsdatum", "date"),
        ("Miejsce urodzenia", "place"),
        ("Nom de naissance", "family_name"),
        ("Cep telefonu", "phone"),
        ("Επώνυμο", "family_name"),
        ("Địa chỉ", "address"),
        ("ホームページ", "website"),
        ("公司名称", "organisation"),
        ("Nom de la commune", "place"),
        ("home_township", "place"),
        ("School Name", "organisation"),
        ("school rating", "quantity"),
        ("Caseworker", "associate"),
        ("Wine", "thing"),
        ("wine price", "quantity"),
        ("Shade", "variant"),
        ("shade tolerance", None),
    ],
)
def test_a_header_says_what_its_column_holds(name, hint):
    [header] = headers_of([name])
    assert header.hint == hint


def test_a_header_says_whose_its_column_is():
    buyer, clerk, invoice = headers_of(["Kundenname", "E-Mail Sachbearbeiter", "Numer faktury"])
    assert [header.of_subject for header in (buyer, clerk, invoice)] == [True, False, False]
    assert [header.of_other_party for header in (buyer, clerk, invoice)] == [False, True, False]
    assert [header.of_transaction for header in (buyer, clerk, invoice)] == [False, False, True]
