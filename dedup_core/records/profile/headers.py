"""What a column's name says about it, in several languages."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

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


_MAKERS = (
    "manufacturer|mf[rg]|^maker?$|brands?|marques?|marca|marke|merk|hersteller|fabri[ck]an?te?|бренд|品牌|"
    "publisher|verlag|éditeur|editora|editorial"
)
# The first pattern that matches whole words of the header wins, so "email address" is not an address.
# Arabic words are written without their article.
_PATTERNS: list[tuple[Role | Hint, str]] = [
    (Hint.ROW_ID, r"^((row|record|rec|line|unique|entry) ?)?(id|uid|uuid|guid|key|index|idx|no|num|number|nr|pk)$"),
    (Hint.ROW_ID, r"^(row|unnamed( \d+)?|номер|(no )?п п|رقم|تسلسل|序号|编号)$"),
    (Hint.SOURCE_LABEL, r"^(data )?(source|src|origin|dataset|list|file|system)( ?(name|table|file|id|system))?$"),
    (Hint.SOURCE_LABEL, r"^(quelle|fuente|fonte|источник|مصدر|(数据)?来源)$"),
    (Hint.ACTIVITY, r"(created|updated|modified|entered) by|assigned to|sign(ed)? ?up$|sign ?up (date|at|on)|since"),
    (Hint.ACTIVITY, r"(last|first|next) (seen|login|update|activity|order|purchase|visit|contacted|payment)"),
    (Hint.ACTIVITY, r"date (joined|added|registered)|(join|registration) date|opt(ed)? ?(in|out)|lead score"),
    (Hint.TIMESTAMP, r"timestamp|(created|updated|modified|inserted|loaded|(im|ex)ported)( ?(at|on|date|time|utc))*$"),
    (
        Hint.TIMESTAMP,
        r"angelegt|erfasst|inserito|création|creación|criação|creazione|actualizado|atualizado|mise à jour",
    ),
    (Hint.TIMESTAMP, r"erstellt|geändert|creado|créé|создания|изменения|обновления|إنشاء|تحديث|创建|更新"),
    (Role.CATEGORY, r"(type|status|verified|flag|genres?|category)$|^(is|has) \w+|time ?zone"),
    (Role.CATEGORY, r"^(storage )?(bin|shelf|aisle) ?(no|num|number|location)?$|lager(platz|ort)"),
    (Role.CODE, r"^ip( ?addr\w*)?$"),
    (
        Role.VARIANT,
        r"^((product|item|variant|pack|package|option( \d)?) )?(size|colou?r|edition|flavou?r|scent|variant)$",
    ),
    (Role.VARIANT, r"^(option|attribute|variant) (\d )?value$|^(maat|kleur|taglia|colore|tamanho|cor|rozmiar|kolor)$"),
    (
        Role.VARIANT,
        r"^(vintage|millésime|jahrgang|net (weight|content|volume)|inhalt|contenance)$|(?<!signal )strength$|dosage$",
    ),
    (Role.CODE, r"e?issn"),
    (Role.CODE, r"(group|parent|family|style|series) (id|no|number|code|sku)$"),
    (Role.VARIANT, r"^(größe|farbe|auflage|taille|couleur|talla|tamaño|edición|размер|цвет|مقاس|لون|尺码|颜色)$"),
    (Role.QUANTITY, r"(count|size|score|per (day|month|year))$"),
    (Role.WEBSITE, r"web ?(site|page|address)?$|url$|home ?page|domain$|^www$|webseite|сайт|网址|网站"),
    (Role.EMAIL, r"e ?mails?|mail$|correo|courriel|почта|بريد$|بريد إلكتروني|邮箱|电子邮件"),
    (
        Role.PHONE,
        r"(tele)?phones?|tel|telefon([oe]|nummer)?|telefoon\w*|mob|mobile?|cell(ulare)?|fax|handy|móvil|celular|portable",
    ),
    (Role.PHONE, r"телефона?|тел|هاتف|جوال|موبايل|电话|電話|手机|携帯|전화|연락처"),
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
    (Hint.BIRTH, r"geb datum|geboortedatum|nat[oa] il|urodzenia|doğum|födelse\w*"),
    (Hint.BIRTH, r"рождения|ميلاد|ولادة|出生|生日|生年月日|생년월일"),
    (Role.DATE, r"date|dod|died|released|issued|expires|fecha|datum|^data( d[aeio] \w+| fattura)?$|дата|تاريخ|日期"),
    (Role.SEX, r"sex|gender|sexo|sexe|geschlecht|sesso|género|geslacht|płeć|cinsiyet|пол|جنس|性别|性別"),
    (
        Role.CATEGORY,
        r"job|occupation|profession|position|salutation|status|beruf|anrede|aanhef|civilité|должность|статус|مهنة|职位|状态",
    ),
    (Hint.KEY, r"(?<!tax )(?<!national )(?<!sec )id$|uuid|guid"),
    (Hint.KEY, r"(customer|cust|client|order|member|vendor|vend|supplier) (no|num|number|nr|code)"),
    (Role.ID_NUMBER, r"^(vin|imei|orcid|personnummer)$"),
    (
        Role.ID_NUMBER,
        r"(company|charity|registration|reg|serial) (no|num|number)$|code barres?|partita iva|codice fiscale",
    ),
    (Role.ID_NUMBER, r"ssn|nino|passport|licen[cs]e|isbn|ean|upc|gtin|doi|iban|vat|dni|cpf|sku|mrn|nhs|id$"),
    (
        Role.ID_NUMBER,
        r"(part|article|item|product|catalog(ue)?) (no|num|number|nr|code)|mf[rg] (part|pn)|mpn|asin|barcode|pmid",
    ),
    (Role.ID_NUMBER, r"^(cif|nif|rfc|cnpj|sire[nt]|nip|regon|pesel|kvk|bsn|ein|tin|abn|duns|lei|огрн)( (no|nr))?$"),
    (Role.ID_NUMBER, r"account( (no|num|number))?$|паспорта?|инн|снилс|артикул|هوية|رقم وطني|身份证|护照"),
    (Role.PAGES, r"^((start|first) )?pages?( range)?$|^(pp|pagination|seiten|páginas)$"),
    (Role.CODE, r"(house|hse|street|building|flat|unit|track) (no|num|number|nr)"),
    (Role.CODE, r"pages?(?! (title|name))|volume|issue|model(no|nr|number)?|型号"),
    (Hint.ASSOCIATE, r"^(\w+ )?contact( person)?( name)?$|owner|director|manager|representative"),
    (Hint.ASSOCIATE, r"doctor|physician|next of kin|mother|father|spouse|guardian|ansprechpartner|contacto"),
    (Hint.ASSOCIATE, r"контактное лицо|руководитель|اسم (أم|أب|زوج)|联系人|负责人"),
    (Role.FULL_NAME, r"full ?name|first and \w+|nombre completo|nom complet|(person|patient|employee) name"),
    (Role.FULL_NAME, r"фио|ф и о|полное имя|اسم (كامل|ثلاثي|رباعي)|姓名|氏名|성명"),
    (Role.NAME_SUFFIX, r"suffix$"),
    (Role.MIDDLE_NAME, r"(middle|mid|m) ?(names?|nm|initials?)|(name )?middle$|^mi$|patronymic|отчество"),
    (Role.GIVEN_NAME, r"(first|given|fore|christian|nick|f) ?(names?|nm)|(name )?(first|given|fore)$|prénom|vorname"),
    (Role.GIVEN_NAME, r"name (first|given)|nombres|voornaam|voorletters|imię|förnamn|اسم أول|^名$"),
    (Role.FAMILY_NAME, r"(last|family|sur|maiden|l) ?(names?|nm)|name (last|family|sur)|last$|^family$"),
    (Role.FAMILY_NAME, r"apellidos?|nachname|familienname"),
    (Role.FAMILY_NAME, r"cognome|sobrenome|achternaam|nazwisko|nom de famille|efternamn|фамилия|عائلة|لقب|^姓氏?$"),
    (Hint.ADDRESS_OR_TITLE, r"عنوان"),
    (Role.PLACE, r"(city|town|county|state|province|country)( code| name)?$"),
    (
        Role.ADDRESS,
        r"addr\w*|street|strasse|adresse|dirección|domicilio|calle|endereço|indirizzo|adres|straat|ulica|адрес|улица|شارع",
    ),
    (
        Role.ADDRESS,
        r"地址|住所|所在地|주소",
    ),
    (Role.PLACE, r"city|town|suburb|village|county|state|province|region|country|district|neighbou?rhood|locality"),
    (Role.PLACE, r"municipality|(country|state)code|ciudad|municipio|ville|pays|país|stadt|ort|land|città|cidade"),
    (Role.PLACE, r"cty|(woon)?plaats|wohnort|comune|localidad|población|miasto|miejscowość|şehir"),
    (Role.PLACE, r"город|область|регион|страна|مدينة|محافظة|منطقة|قرية|بلد|城市|省份?|国家|籍贯"),
    (Role.LIST, r"(co ?)?authors?|creators|editors?|inventors?|tags|keywords|members|cast"),
    (Role.LIST, r"(written|composed|performed|directed) by"),
    (Role.LIST, r"auteurs?|autor(es|en)?|verfasser|авторы?|مؤلف|作者"),
    (Role.ORGANISATION, r"company|org|organi[sz]ation|business|employer|firma?|agency|institution"),
    (Role.ORGANISATION, _MAKERS),
    (Role.ORGANISATION, r"vendor|supplier|account name|empresa|société|entreprise|unternehmen|azienda"),
    (Role.ORGANISATION, r"компани[яи]|организаци[яи]|شركة|مؤسسة|公司|企业|会社|社名|商号|企業|法人|회사|상호"),
    (Role.ORGANISATION, r"fournisseur|proveedor|fornitore|fornecedor|credor|lieferant|kreditor|leverancier|поставщик"),
    (Role.TITLE, r"(item|product|article|material|part) (desc|description)$|libellé|désignation|bezeichnung|товара?"),
    (Role.TEXT, r"histórico|descrição|descrizione|omschrijving|bemerkung(en)?|observaciones|observações"),
    (Role.TEXT, r"description|desc|abstract|notes?|comments?|remarks?|summary|details|beschreibung|descripción"),
    (Role.TEXT, r"описание|примечани[ея]|комментарий|وصف|ملاحظات|描述|备注"),
    (Role.TITLE, r"title|titel|título|titre|titolo|(product|item)( name)?$|название|наименование|منتج"),
    (
        Role.TITLE,
        r"标题|名称|品名|題名|제목|상품명",
    ),
    (Role.QUANTITY, r"price|amount|cost|weight|height|length|duration|size|age|quantity|qty|preis|precio|prix|edad"),
    (Role.QUANTITY, r"total|balance|revenue|salary|income|employees|population|lifetime value|rating|probability"),
    (Role.QUANTITY, r"preço|prezzo|prijs|pris|cena|importo|importe|valor|montant|betrag|menge|quantité|cantidad"),
    (Role.QUANTITY, r"цена|сумма|возраст|количество|سعر|عمر|كمية|价格|年龄|数量"),
    (Hint.NAME, r"(?!user ?name)(?<!user )\w*name|nm$|nombre|nom|nome|naam|^(customer|client|patient|person)$|имя"),
    (Hint.NAME, r"اسم|名字|名前|이름"),
]


# Words that say whose column it is.
_SUBJECTS = (
    "customer|cust|client|patient|member|donor|contributor|employee|student|voter|applicant|person|individual|subscriber|"
    "lead|prospect|attendee|passenger|resident|user|guest|tenant|borrower|author|inventor|vendor|"
    "supplier|payee|merchant|legal|business|company|product|item|"
    "article|produit|produkt|producto|artikel|товара?"
)
_OTHER_PARTIES = (
    "contact|owner|director|manager|ceo|rep|representative|agent|broker|doctor|physician|kin|mother|father|spouse|wife|"
    "guardian|emergency|parent|candidate|committee|filer|campaign|approver|handler|reviewer|cashier|clerk|officer|"
    "inspector|landlord|ordering|referring|attending|operator|staff|sales|salesperson|attorney|assignee|employer|"
    f"agency|department|(?<!written )(?<!composed )(?<!performed )(?<!directed )by$|{_MAKERS}"
)
_TRANSACTIONS = (
    "amount|amt|total|paid|payment|invoice|receipt|transaction|txn|order|batch|posted|period|filing|report|fiscal|"
    "inspection|insp|lease|contribution|donation|gift|visit|betrag|rechnung|buchung|montant|facture|importe|factura|"
    "importo|fattura|valor|pagamento|сумма|مبلغ|金额|金額"
)
_SELLERS = "seller|supplier|merchant|retailer|distributor|dealer|shop|store|händler|lieferant|fournisseur|proveedor"
_NAMING = (
    r"\b(names?|nm|first|given|middle|last|family|sur|full|suffix|title|display|preferred|what|is|your|of|the|\w|\d+)\b"
)


@dataclass(frozen=True)
class Header:
    """A column's name as folded words, and what they say."""

    words: str

    @cached_property
    def hint(self) -> Role | Hint | None:
        """What the column holds. The values have the last word."""
        return self._found[0]

    @cached_property
    def qualifier(self) -> str:
        """Whose it is: what is left without the words that say what it is.

        >>> [Header(words).qualifier for words in ("contact first name", "surname 2", "vorname")]
        ['contact', '', '']
        """
        kept = self.hint in (Hint.ASSOCIATE, Role.ORGANISATION)
        return " ".join(re.sub(_NAMING, "", self.words if kept else self._found[1]).split())

    @property
    def says_nothing(self) -> bool:
        """Whether it only numbers the column."""
        return bool(re.fullmatch(r"(col|column|field|unnamed|var|[cfv])?[ \d]*", self.words))

    @property
    def of_subject(self) -> bool:
        """Whether it names a party that rows are usually about."""
        return bool(_whole_words(_SUBJECTS).search(self.words)) and not self.of_other_party

    @property
    def of_other_party(self) -> bool:
        return self.hint is Hint.ASSOCIATE or bool(_whole_words(_OTHER_PARTIES).search(self.words))

    @property
    def of_transaction(self) -> bool:
        return bool(_whole_words(_TRANSACTIONS).search(self.words))

    @property
    def of_maker(self) -> bool:
        return bool(_whole_words(_MAKERS).search(self.words))

    @property
    def of_seller(self) -> bool:
        return bool(_whole_words(_SELLERS).search(self.words))

    @cached_property
    def _found(self) -> tuple[Role | Hint | None, str]:
        for hint, pattern in _PATTERNS:
            if _whole_words(pattern).search(self.words):
                return hint, _whole_words(pattern).sub("", self.words)
        return None, ""


def headers_of(names: Sequence[str]) -> list[Header]:
    """The headers of one table, without any words that nearly all of them start with.

    >>> [header.words for header in headers_of(["id", "stg_crm_title", "stg_crm_size", "stg_crm_year"])]
    ['id', 'title', 'size', 'year']
    """
    split = [header_words(name).split() for name in names]
    while firsts := Counter(words[0] for words in split if len(words) > 1).most_common(1):
        [(prefix, count)] = firsts
        if count < max(2, len(split) - 1 - len(split) // 8) or (count < 4 and Header(prefix).hint):
            break
        shorter = [words[1:] if len(words) > 1 and words[0] == prefix else words for words in split]
        if len(set(map(tuple, shorter))) < len(set(map(tuple, split))):  # As "agent name" beside "name" would be.
            break
        split = shorter
    return [Header(" ".join(words)) for words in split]


def header_words(header: str) -> str:
    """A header as folded words.

    >>> header_words("contact.EMail2"), header_words("Né le"), header_words("firstName"), header_words("الاسم الكامل")
    ('contact email 2', 'ne le', 'first name', 'اسم كامل')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)", " ", header)
    return " ".join(word.removeprefix("ال") for word in re.findall(r"[^\W_]+", fold_letters(spaced)))


@cache
def _whole_words(pattern: str) -> re.Pattern[str]:
    # Not \b, because Chinese has no spaces between its words.
    return re.compile(rf"(?<![a-zа-яء-ي])(?:{fold_letters(pattern)})(?![a-zа-яء-ي])")
