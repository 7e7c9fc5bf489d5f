"""What a column's name says about it, in several languages."""

import re
from enum import StrEnum
from functools import cache

from dedup_core.base.roles import Role
from dedup_core.base.text.fold import fold_letters


class Hint(StrEnum):
    """What a header can say short of a role."""

    NAME = "name"
    """Of a person, an organisation or a thing: the values decide."""
    ASSOCIATE = "associate"
    """A person who is not what the record is about, unless it names nothing else."""
    BIRTH = "birth"
    ROW_ID = "row id"
    KEY = "key"
    """An id of some system, such as `customer_id`, which may or may not recur."""
    SOURCE_LABEL = "source label"
    TIMESTAMP = "timestamp"
    ACTIVITY = "activity"
    """What was done with the record, such as `last order`. Two records of one entity each have their own."""
    ADDRESS_OR_TITLE = "address or title"
    """Arabic has one word for both."""


# The first pattern that matches whole words of the header wins, so "email address" is not an address.
# Arabic words are written without their article.
_PATTERNS: list[tuple[Role | Hint, str]] = [
    (Hint.ROW_ID, r"^((row|record|rec|line|unique|entry) ?)?(id|uid|uuid|guid|key|index|idx|no|num|number|nr|pk)$"),
    (Hint.ROW_ID, r"^(row|unnamed( \d+)?|номер|(no )?п п|رقم|تسلسل|序号|编号)$"),
    (Hint.SOURCE_LABEL, r"^(data )?(source|src|origin|dataset|list|file|system)( ?(name|table|file|id|system))?$"),
    (Hint.SOURCE_LABEL, r"^(quelle|fuente|fonte|источник|مصدر|(数据)?来源)$"),
    (Hint.ACTIVITY, r"(created|updated|modified|entered) by|assigned to|sign(ed)? ?up$|sign ?up (date|at|on)|since"),
    (Hint.ACTIVITY, r"(last|first|next) (seen|login|activity|order|purchase|visit|contacted|payment)"),
    (Hint.ACTIVITY, r"date (joined|added|registered)|(join|registration) date|opt(ed)? ?(in|out)|lead score"),
    (Hint.TIMESTAMP, r"timestamp|(created|updated|modified|inserted|loaded|(im|ex)ported)( ?(at|on|date|time|utc))*$"),
    (Hint.TIMESTAMP, r"erstellt|geändert|creado|créé|создания|изменения|обновления|إنشاء|تحديث|创建|更新"),
    (Role.CATEGORY, r"(type|status|verified|flag)$|^(is|has) \w+|time ?zone"),
    (Role.CODE, r"^ip( ?addr\w*)?$"),
    (Role.QUANTITY, r"(count|size|score)$"),
    (Role.EMAIL, r"e ?mails?|mail$|correo|courriel|почта|بريد$|بريد إلكتروني|邮箱|电子邮件"),
    (Role.PHONE, r"(tele)?phones?|tel|telefon([oe]|nummer)?|mobile?|cell|fax|handy|móvil|celular|portable"),
    (Role.PHONE, r"телефона?|тел|هاتف|جوال|موبايل|电话|電話|手机"),
    (Role.POSTCODE, r"post(al)? ?code|zip( ?code)?|plz|postleitzahl|cep|^cap$|code postal|código postal|pin ?code"),
    (Role.POSTCODE, r"индекс|رمز بريدي|邮编|邮政编码"),
    (Role.LATITUDE, r"lat|latitud[eo]?|breitengrad|широта|خط عرض|纬度"),
    (Role.LONGITUDE, r"lon|lng|long$|longt?itud[eo]?|längengrad|долгота|خط طول|经度"),
    (Hint.BIRTH, r"^birth day$|dd mm|mm dd"),
    (Role.DAY, r"(?<!of )day|dd|día|jour|tag|giorno|день|يوم|^日$"),
    (Role.MONTH, r"month|mon|mm|mes|mois|monat|mese|месяц|شهر|^月份?$"),
    (Role.YEAR, r"year|yr|yob|yyyy|año|année|(geburts)?jahr|anno|год|سنة|^年$|年份"),
    (Role.PLACE, r"birth ?(place|city|country)|(place|city|country) of \w+|geburtsort|lieu|lugar|место|مكان|出生地"),
    (Hint.BIRTH, r"dob|born|birth ?(day|date)?|nacimiento|nascimento|nascita|naissance|née? le|geburts(datum|tag)"),
    (Hint.BIRTH, r"рождения|ميلاد|ولادة|出生|生日"),
    (Role.DATE, r"date|dod|died|released|issued|expires|fecha|datum|дата|تاريخ|日期"),
    (Role.SEX, r"sex|gender|sexo|sexe|geschlecht|sesso|género|пол|جنس|性别|性別"),
    (
        Role.CATEGORY,
        r"job|occupation|profession|position|salutation|status|beruf|anrede|должность|статус|مهنة|职位|状态",
    ),
    (Hint.KEY, r"(?<!tax )(?<!national )(?<!sec )id$|uuid|guid|(customer|client|order|member) (no|num|number|nr)"),
    (Role.ID_NUMBER, r"ssn|nino|passport|licen[cs]e|isbn|ean|upc|gtin|doi|iban|vat|dni|cpf|sku|mrn|nhs|id$"),
    (Role.ID_NUMBER, r"account( (no|num|number))?$|паспорта?|инн|снилс|артикул|هوية|رقم وطني|身份证|护照"),
    (Role.CODE, r"(house|hse|street|building|flat|unit|track) (no|num|number|nr)|pages?|volume|issue|model|型号"),
    (Hint.ASSOCIATE, r"^(\w+ )?contact( person)?( name)?$|owner|director|manager|representative"),
    (Hint.ASSOCIATE, r"doctor|physician|next of kin|mother|father|spouse|guardian|ansprechpartner|contacto"),
    (Hint.ASSOCIATE, r"контактное лицо|руководитель|اسم (أم|أب|زوج)|联系人|负责人"),
    (Role.FULL_NAME, r"full ?name|first and \w+|nombre completo|nom complet|(person|patient|employee) name"),
    (Role.FULL_NAME, r"фио|ф и о|полное имя|اسم (كامل|ثلاثي|رباعي)|姓名|氏名"),
    (Role.GIVEN_NAME, r"(first|given|fore|christian|middle|nick|f|m) ?names?|^(first|given|middle)$|prénom|vorname"),
    (Role.GIVEN_NAME, r"nombres|voornaam|patronymic|imię|förnamn|отчество|اسم أول|^名$"),
    (Role.FAMILY_NAME, r"(last|family|sur|maiden|l) ?names?|^(last|family)$|apellidos?|nachname|familienname"),
    (Role.FAMILY_NAME, r"cognome|sobrenome|achternaam|nazwisko|nom de famille|efternamn|фамилия|عائلة|لقب|^姓氏?$"),
    (Hint.ADDRESS_OR_TITLE, r"عنوان"),
    (
        Role.ADDRESS,
        r"addr\w*|street|strasse|adresse|dirección|calle|endereço|indirizzo|adres|адрес|улица|شارع|地址|住所",
    ),
    (Role.PLACE, r"city|town|suburb|village|county|state|province|region|country|district|neighbou?rhood|locality"),
    (Role.PLACE, r"municipality|ciudad|municipio|ville|pays|país|stadt|ort|land|città|cidade"),
    (Role.PLACE, r"город|область|регион|страна|مدينة|محافظة|منطقة|قرية|بلد|城市|省份?|国家|籍贯"),
    (Role.LIST, r"(co ?)?authors?|editors?|inventors?|tags|keywords|members|cast|auteurs?|autor(es|en)?"),
    (Role.LIST, r"авторы?|مؤلف|作者"),
    (Role.ORGANISATION, r"company|org|organi[sz]ation|business|employer|firma?|agency|institution|publisher"),
    (Role.ORGANISATION, r"manufacturer|brand|vendor|supplier|account name|empresa|société|entreprise|unternehmen"),
    (Role.ORGANISATION, r"azienda|компани[яи]|организаци[яи]|бренд|شركة|مؤسسة|公司|企业|品牌"),
    (Role.TEXT, r"description|desc|abstract|notes?|comments?|remarks?|summary|details|beschreibung|descripción"),
    (Role.TEXT, r"описание|примечани[ея]|комментарий|وصف|ملاحظات|描述|备注"),
    (Role.TITLE, r"title|titel|título|titre|titolo|(product|item)( name)?$|название|наименование|منتج|标题|名称"),
    (Role.QUANTITY, r"price|amount|cost|weight|height|length|duration|size|age|quantity|qty|preis|precio|prix|edad"),
    (Role.QUANTITY, r"total|balance|revenue|salary|income|employees|population|lifetime value|rating|probability"),
    (Role.QUANTITY, r"цена|сумма|возраст|количество|سعر|عمر|كمية|价格|年龄|数量"),
    (
        Hint.NAME,
        r"(?!user ?name)(?<!user )\w*name|nombre|nom|nome|naam|^(customer|client|patient|person)$|имя|اسم|名字",
    ),
]


def header_words(header: str) -> str:
    """A header as folded words.

    >>> header_words("contact.EMail2"), header_words("Né le"), header_words("firstName"), header_words("الاسم الكامل")
    ('contact email 2', 'ne le', 'first name', 'اسم كامل')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", header)
    return " ".join(word.removeprefix("ال") for word in re.findall(r"[^\W_]+", fold_letters(spaced)))


def hint_of(header: str) -> Role | Hint | None:
    """What a header suggests. The values have the last word."""
    words = header_words(header)
    return next((hint for hint, pattern in _PATTERNS if _whole_words(pattern).search(words)), None)


@cache
def _whole_words(pattern: str) -> re.Pattern[str]:
    # Not \b, because Chinese has no spaces between its words.
    return re.compile(rf"(?<![a-zа-яء-ي])(?:{fold_letters(pattern)})(?![a-zа-яء-ي])")
