"""What the columns of ordinary tables are taken to hold, and which spellings of a value agree."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from faker import Faker

from benchmarks.customers import generate
from dedup_core import dedupe, link
from dedup_core.base.roles import Role
from dedup_core.config.settings import Config
from dedup_core.inputs.sources import frame_source
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.profile import profile
from dedup_core.stages.read import read
from dedup_core.store.start import start
from tests.matching.tables import base, groups, levels, table

MAKERS = {
    "born": lambda fake: fake.date(end_datetime=pd.Timestamp("2005-01-01")),
    "moment": lambda fake: fake.iso8601(end_datetime=pd.Timestamp("2025-01-01")),
    "phone": lambda fake: fake.numerify("0## #### ####"),
    "serial": lambda fake: fake.bothify("??-######").upper(),
    "status": lambda fake: fake.random_element(["active", "lapsed", "new"]),
    "flag": lambda fake: fake.random_element(["true", "false"]),
    "agent": lambda fake: fake.random_element(["north@example.org", "south@example.org"]),
    "chance": lambda fake: fake.numerify("0.####"),
    "debt": lambda fake: fake.numerify(fake.random_element(["% ###,##", "(%#,##)", "%#,##-"])),
    "sex": lambda fake: fake.random_element("MF"),
    "brand": lambda fake: fake.random_element(["Norlite", "Kessa", "Brindle", "Oxbow"]),
    "price": lambda fake: fake.numerify("%#.##"),
    "shop": lambda fake: f"{fake.last_name()} {fake.random_element(['Bakery', 'Plumbing', 'Motors', 'Dental'])}",
    "product": lambda fake: f"{fake.color_name()} {fake.random_element(['Kettle', 'Lamp', 'Desk', 'Toaster'])}",
    "three_names": lambda fake: f"{fake.first_name()} {fake.first_name_male()} {fake.last_name()}",
    "fio": lambda fake: f"{fake.last_name_male()} {fake.first_name_male()} {fake.middle_name_male()}",
    "street": lambda fake: f"{fake.building_number()} {fake.last_name()} {fake.random_element(['Road', 'St'])}",
}

# A locale, then for each column: its header, what fills it, and its role or the reason why it is unused.
PEOPLE = {
    "contacts": "en_US; customer_id:serial:a row id; First Name:first_name:given_name; Last Name:last_name:family_name;"
    "Company:company:organisation; Title:job:category; E-mail Address:email:email; Mobile:phone:phone;"
    "created_at:moment:a timestamp; Notes:paragraph:text; Status:status:category; Account Owner:name:list",
    "wide export": "en_US; First Name:first_name:given_name; Last Name:last_name:family_name; Agent:agent:category;"
    "Campaign Name:catch_phrase:title; Address Type:status:category; Updated Email:email:email; Risk:chance:quantity;"
    "Engagement:chance:quantity; Last Order Date:born:the record's history; Created By:name:the record's history;"
    "Active:flag:category; Owed:debt:quantity; IP Address:ipv4:code",
    "contacts by company": "en_GB; company:company:organisation; name:name:full_name; job_title:job:category",
    "contacts so called": "en_US; Contact:name:full_name; Company:company:organisation; Email:email:email",
    "patients": "en_GB; Patient:name:full_name; DOB:born:date; Sex:sex:sex; NHS number:phone:id_number;"
    "Address:street:address; Postcode:postcode:postcode; Next of kin:name:list; seen:moment:a timestamp",
    "casualties": "ar_PS; الاسم:three_names:full_name; اسم الأم:first_name_female:list; تاريخ الوفاة:born:date;"
    "العنوان:street:address; رقم الهوية:phone:id_number; المصدر:status:a source label; ملاحظات:paragraph:text",
    "russian": "ru_RU; ФИО:fio:full_name; Дата рождения:born:date; Телефон:phone:phone; Адрес:street_address:address",
    "russian in parts": "ru_RU; Фамилия:last_name:family_name; Имя:first_name:given_name; Город:city_name:place",
    "chinese": "zh_CN; 客户姓名:name:full_name; 出生日期:born:date; 联系电话:phone:phone; 地址:address:address",
    "german": "de_DE; Vorname:first_name:given_name; Name:last_name:family_name; Straße:street_address:address",
    "french": "fr_FR; Nom:last_name:family_name; Prénom:first_name:given_name; Née le:born:date",
    "spanish": "es_ES; Nombre:first_name:given_name; Apellidos:last_name:family_name; Teléfono:phone:phone",
    "unnamed": "it_IT; a:last_name:family_name; b:first_name:given_name; c:born:date; d:email:email; e:phone:phone",
    "unnamed arabic": "ar_PS; a:three_names:full_name; b:born:date",
    "unnamed russian": "ru_RU; a:fio:full_name; b:born:date",
    "unnamed chinese": "zh_CN; a:name:full_name; b:phone:phone",
}
THINGS = {
    "companies": "en_US; Company:company:organisation; Contact Person:name:describes another party; Phone:phone:phone",
    "shops": "en_US; name:shop:organisation; owner:name:describes another party; address:street:address; "
    "email:company_email:email",
    "lone company": "de_DE; company:company:organisation",
    "unnamed companies": "de_DE; a:company:organisation; b:name:list; c:phone:phone",
    "russian companies": "ru_RU; Компания:company:organisation; Руководитель:fio:describes another party; "
    "ИНН:businesses_inn:id_number",
    "chinese companies": "zh_CN; 公司名称:company:organisation; 联系人:name:describes another party; 电话:phone:phone",
    "products": "en_US; SKU:serial:id_number; name:product:title; Brand:brand:organisation; Price:price:quantity",
    "books": "en_US; a:catch_phrase:title; b:name:list; c:year:year",
    "arabic books": "ar_PS; العنوان:sentence:title; المؤلف:name:list; سنة النشر:year:year",
    "places": "en_US; name:city:title; x:latitude:latitude; y:longitude:longitude",
}


def invent(description, rows=120):
    """A table, and what each of its columns should be taken for."""
    locale, *columns = (part.strip() for part in description.split(";"))
    fake = Faker(locale)
    fake.seed_instance(0)
    values, expected = {}, {}
    for header, maker, expected[header] in (column.split(":") for column in columns):
        values[header] = [str(MAKERS[maker](fake) if maker in MAKERS else fake.format(maker)) for _ in range(rows)]
    return pd.DataFrame(values).assign(id=range(rows)), expected


@pytest.fixture
def schema_of(tmp_path):
    def profiled(**frames):
        sources = [frame_source(name, frame, store=str(tmp_path)) for name, frame in frames.items()]
        job = start(str(tmp_path), sources, Config())
        return Schema.load(profile(job, read(job)))

    return profiled


@pytest.mark.parametrize("name", PEOPLE | THINGS)
def test_ordinary_tables_get_their_roles(name, schema_of):
    frame, expected = invent((PEOPLE | THINGS)[name])
    schema = schema_of(records=frame)
    found = {own.column: own.reason for own in schema.unused}
    for field in schema.fields:
        origin = field.origins["records"]
        if origin.name_part != "suffix":
            found[origin.column] = "full_name" if origin.name_part else field.role.value
    assert found == expected
    assert schema.of_people == (name in PEOPLE)


def test_a_name_that_is_written_twice_counts_once(schema_of):
    people, _ = invent("en_US; first:first_name:; last:last_name:")
    full = people["first"] + [" Q ", " J "] * 60 + people["last"]
    schema = schema_of(records=people.assign(full_name=full, name=people["first"] + " " + people["last"]))
    assert sorted(
        field.role for field in schema.fields if field.completeness > 0.5 and field.role != "middle_name"
    ) == [
        "family_name",
        "given_name",
    ]
    assert [own.column for own in schema.unused] == ["name"]


def test_a_full_name_beside_its_parts_is_reported_as_unused(schema_of):
    people, _ = invent("en_US; first:first_name:; last:last_name:")
    schema = schema_of(records=people.assign(full_name=people["first"] + " " + people["last"]))
    assert [own.column for own in schema.unused] == ["full_name"]


@pytest.mark.parametrize("other", ["nickname", "maiden name", "x"])
def test_another_name_does_not_replace_part_of_the_full_name(schema_of, other):
    people, _ = invent(f"en_US; name:name:; {other}:first_name:")
    assert {"name (given)", "name (family)"} <= {field.name for field in schema_of(records=people).fields}


def test_a_row_of_totals_does_not_make_a_row_id_evidence(schema_of):
    people, _ = invent("en_US; Customer No.:serial:; name:name:")
    people.loc[0, ["Customer No.", "name"]] = ["", "Total"]
    assert [(own.column, own.reason) for own in schema_of(records=people).unused] == [("Customer No.", "a row id")]


def test_copies_that_differ_in_a_row_number_are_no_placeholder(schema_of):
    people, _ = invent("en_US; name:name:; email:email:; born:born:")
    people = people.iloc[[0] * 200 + list(range(120))].assign(id=range(320), line=range(320))
    assert [field.placeholders for field in schema_of(records=people).fields if field.placeholders] == []


def test_a_value_that_many_strangers_share_is_a_placeholder(schema_of):
    people, _ = invent("en_US; name:name:; born:born:; quantity:price:")
    people.loc[:30, "born"] = "1970-01-01"
    schema = schema_of(records=people)
    assert schema.is_blank("records", "born", pa.array(["1/1/1970", "1970-01-02"])).tolist() == [True, False]
    assert schema.is_blank("records", "quantity", pa.array(["0", "n/a"])).tolist() == [False, True]


@pytest.mark.parametrize(("bearers", "is_name"), [(3, True), (30, False)])
def test_a_name_that_looks_like_a_blank_is_one_only_where_it_is_common(schema_of, bearers, is_name):
    people, _ = invent("en_US; First Name:first_name:; Last Name:last_name:; born:born:")
    people.loc[: bearers - 1, "Last Name"] = "Na"
    blank = schema_of(records=people).is_blank("records", "Last Name", pa.array(["Na", "NA", "N/A", "Nq"]))
    assert blank.tolist() == [not is_name, True, True, False]


def test_sources_line_up_by_content(schema_of):
    products, _ = invent("en_US; name:product:; price:price:; brand:brand:")
    renamed = products[["id", "brand", "price", "name"]].set_axis(["id", "maker", "cost", "title"], axis=1)
    fields = schema_of(left=products, right=renamed).fields
    assert {field.name: field.origins["right"].column for field in fields} == {
        "name": "title",
        "price": "cost",
        "brand": "maker",
    }


def test_numbered_headers_do_not_line_columns_up(schema_of):
    people, _ = invent("en_US; col1:name:; col2:born:; col3:email:")
    fields = schema_of(left=people, right=people.rename(columns={"col2": "col3", "col3": "col2"})).fields
    assert {field.role: field.origins["right"].column for field in fields[-2:]} == {"date": "col3", "email": "col2"}


def test_full_names_line_up_with_their_parts():
    parts = table("id,last,first,dob / a,Quist,Tobin,23/11/1971 / b,Sandu,Mirel,17/06/1990")
    result = link(base().drop(index=1), parts)
    assert groups(result) == [[1], [2, 4], [3, 5]]
    assert set(levels(result, "left:3", "right:a").values()) == {"equal"}


@pytest.mark.parametrize("prices", [["15.000", "15000", "7,75", "1.234,5"], ["15,000", "15000", "7.75", "1,234.5"]])
def test_a_column_says_which_mark_groups_its_digits(prices):
    assert levels(dedupe(base(price=prices)), "1", "2")["price"] == "equal"


def test_a_column_says_whether_the_day_or_the_month_leads():
    born = ["1984-03-09", "3/9/1984", "11/23/1971", "6/17/1990"]
    assert levels(dedupe(base(born=born)), "1", "2")["born"] == "equal"


@pytest.mark.parametrize(
    ("role", "cleaned", "spellings"),
    [
        (Role.DATE, "19840309", "1984-03-09|9.3.84|09-Mar-84|30750|30750.5|09031984|1984年3月9日|٩ مارس ١٩٨٤"),
        (Role.DATE, "19840609", "mardi 9 juin 1984|9 июня 1984 г.|9 June 1984|1984-06-09T00:00:00+02:00"),
        (Role.DATE, "19840309", "Fri Mar 09 00:00:00 UTC 1984|9/3/1984 12:00:00 AM|Friday, March 9th, 1984"),
        (Role.YEAR, "1984", "1984|'84|1984.0|(1984)"),
        (Role.QUANTITY, "1234.5", "1234.50|1,234.5|1.234,50|1 234,5|1'234.5|$1,234.50|1.2345E+03|١٢٣٤٫٥"),
        (Role.QUANTITY, "-3", "-3|−3.0|(3.00)|3-"),
        (Role.LATITUDE, "-33.865", "-33.865|-33,865|33.865° S"),
        (Role.PHONE, "125550141", "(212) 555-0141|+1 212 555 0141|2125550141.0"),
        (Role.POSTCODE, "2108", "02108|2108|2108.0"),
        (Role.ID_NUMBER, "", "N/A|not known|-"),
        (Role.EMAIL, "orla@example.org", " Orla@Example.org|<orla@example.org>"),
        (Role.GIVEN_NAME, "zoe", "ZOË|Zoe\u0308|Dame Zoë|Prof. Dr. Zoe"),
        (Role.GIVEN_NAME, "", "Sir|Mrs."),
        (Role.ORGANISATION, "brindle kiln", "Brindle Kiln Ltd|The BRINDLE KILN Co., Inc.|Brindle & Kiln S.A."),
        (Role.ORGANISATION, "ромашка", "ООО «Ромашка»|Ромашка, ЗАО"),
        (Role.TITLE, "kettle dscw120", "Kettle DSC-W120|<b>Kettle</b> dscw120"),
        (Role.ADDRESS, "12 n high st", "12 North High Street|12, N. High St."),
    ],
)
def test_spellings_of_one_value_agree(role, cleaned, spellings):
    assert set(clean_values(pa.array(spellings.split("|")), role, day_first=True).to_pylist()) == {cleaned}


def test_many_columns_that_differ_from_record_to_record_hide_no_match():
    people, draw = generate(1500), np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(draw.integers(0, 1500, 15 * len(people)), unit="D")
    noise = [*days.strftime("%Y-%m-%d").to_numpy().reshape(15, -1), *draw.uniform(1, 900, (15, len(people))).round(2)]
    wide = people.drop(columns="entity").assign(**{f"col{number}": values for number, values in enumerate(noise)})
    assert dedupe(wide).evaluate(people[["id", "entity"]]).pairwise.f1 > 0.9
