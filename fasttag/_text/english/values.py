"""The grammar of dates, times, sums of money and percentages.

A rule is a regular expression over tokens. A name in capitals is another rule, or else a set of
words. A word in small letters matches in any case, and one with a capital only as written or all in
capitals. `kind_of_number` turns a token with digits into a word such as `<year>`.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache

LABELS = ("MONEY", "PERCENT", "TIME", "DATE")
"""The rules that are tried at each token, in this order. Each takes the first choice that fits."""

_SIGNS = "$£€¥₹₦₩₽₱₺₪฿₫₴₵₡₲₸₿￥￡"
_PREFIXES = """US$ U.S.$ A$ AU$ AUS$ C$ CA$ CAN$ NZ$ HK$ S$ SG$ NT$ R$ Z$ N$ MX$ EC$ J$ TT$ GH¢ GH₵
    E£ Rs Rs. Re. Rp Rp. RM Ksh KSh Kshs KShs Sh Shs USh Tsh TSh Tk Dh Dhs Rwf Frw Php RMB Rmb
    SFr"""
_CODES = """USD EUR GBP JPY CNY CHF CAD AUD NZD HKD SGD INR PKR BDT LKR NPR IDR MYR PHP THB VND KRW
    TWD RUB UAH PLN CZK HUF SEK NOK DKK ILS NIS AED SAR QAR KWD BHD OMR JOD EGP ZAR NGN GHS GHC KES
    UGX TZS RWF ETB XOF XAF CFA FCFA BRL MXN ARS CLP COP BTC ETH"""
_CURRENCIES = """dollar euro cent peso rupee rouble ruble franc shilling dinar dirham riyal rial
    lira cedi shekel zloty forint lakh rupiah ringgit naira kwacha hryvnia krone krona guinea
    bitcoin"""

WORDS = {
    "CARDINAL": """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety""",
    "SMALL": "one two three four five six seven eight nine ten eleven twelve <hour>",
    "DIGITS": "<hour> <day> <year> <early> <round> <number> <decimal> <pair>",
    "DAY": "<hour> <day> <nth>",
    "NTH": """<nth> first second third fourth fifth sixth seventh eighth ninth tenth eleventh
        twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth
        twentieth thirtieth""",
    "SCALE": "hundred thousand million billion trillion lakh lakhs crore crores",
    "SHORT_SCALE": "k m mn mln mil b bn bln tn trn cr",
    "VAGUE": "hundreds thousands millions billions trillions tens",
    "SIGN": f"{' '.join(_SIGNS)} {_PREFIXES} {_CODES}",
    "LETTER_SIGN": "R N P K",
    "COUNTRY": "US U.S. AU NZ HK NT",
    "CURRENCY": " ".join(f"{name} {name}s" for name in _CURRENCIES.split() if name != "lakh")
    + f""" yen yuan renminbi baht rand birr taka kyat dong reais lire kroner kronor pence penny
        pennies paise bucks quid sterling ¢ $ £ € {_CODES}""",
    "NATION": """US U.S. american australian canadian singapore taiwan british egyptian sudanese
        syrian lebanese swiss french CFA indian pakistani nepalese mexican philippine argentine
        chilean colombian kenyan ugandan tanzanian nigerian ghanaian ethiopian rwandan zimbabwean
        japanese chinese korean thai indonesian malaysian russian turkish saudi emirati kuwaiti
        iraqi jordanian iranian israeli brazilian swedish norwegian danish""",
    "POUND": "pound pounds",
    "PRICE_WORD": """cost costs costing paid pay pays paying worth fined earn earns earned spend
        spends spent owe owes owed charge charged charges salary fine fee price""",
    "WEIGHT_WORD": "weigh weighs weighed weighing weight lost lose gained gain",
    "PLUS": "+",
    "DASH": "- – ‐ ‑",
    "MONTH": """january february april june july august september october november december March
        Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec. Feb Apr Aug Sept Oct Nov
        Dec""",
    "DOUBTFUL_MONTH": "May Jan Mar Jun Jul Sep jan feb apr jul aug sep sept oct nov dec march",
    "MID_MONTH": """mid-january mid-february mid-march mid-april mid-may mid-june mid-july
        mid-august mid-september mid-october mid-november mid-december""",
    "WEEKDAY": "monday tuesday wednesday thursday friday saturday sunday",
    "WEEKDAYS": "mondays tuesdays wednesdays thursdays fridays saturdays sundays",
    "SHORT_WEEKDAY": "Mon Mon. Tue Tue. Tues Tues. Wed Wed. Thu Thu. Thur Thurs Fri Fri. Sat Sun",
    "NEAR_DAY": "today yesterday tomorrow",
    "SEASON": "spring summer autumn fall winter",
    "PERIOD": "week weekend fortnight month quarter year decade century",
    "PERIODS": "days weeks months quarters years decades centuries",
    "MOMENT": "minute minutes hour hours",
    "PART_OF_DAY": "morning afternoon evening night",
    "POINTER": "last next this",
    "STAGE": "early mid mid- late",
    "ERA": "BC B.C. BCE AD A.D. CE",
    "HALF_DAY": "a.m. p.m. a.m p.m am pm",
    "ZONE": """GMT UTC BST CET CEST EET EST EDT ET CST CDT CT MST MDT PST PDT PT IST JST KST AEST
        AEDT SAST WAT EAT CAT SGT HKT""",
    "WHEN": "in since until till by from during before after through between of for to",
    "BEFORE_SIGN": "of to at by from was is were are and ( [ =",
    "NUMBERED": "# No. number room suite box flight page line port version",
    "UNIT": """km m kg g mm cm mg ml mph rpm MW GW MHz miles metres meters feet tonnes tons hectares
        acres people points times words calories""",
}

RULES = {
    "FIGURE": "DIGITS | CARDINAL (?: DASH? CARDINAL )?",
    "NUMBER": """
        (?: FIGURE (?: and a half )? | (?: half? a | several ) (?= SCALE ) )
            (?: DASH? SCALE (?: and? CARDINAL (?: DASH? CARDINAL )? )? ){0,4}
    """,
    "ANY_SCALE": "DASH? SCALE | SHORT_SCALE",
    "SUM": "<scaled> | DIGITS ANY_SCALE{0,2}",
    "CURRENCY_NAME": """
        (?: NATION | hong kong | new zealand | south NATION | south african )? CURRENCY
    """,
    "MONEY": """
        (?: COUNTRY? SIGN SUM | <money> ANY_SCALE{0,2} | LETTER_SIGN DIGITS ANY_SCALE
            | <letter-sum> ANY_SCALE )
            (?: DASH (?! SIGN ) SUM )? (?: (?! SIGN DIGITS ) CURRENCY_NAME )?
        | (?: <scaled> | DIGITS SHORT_SCALE | (?: DIGITS DASH )? NUMBER | VAGUE of (?: VAGUE of )? )
            DASH? (?! SIGN DIGITS ) (?: CURRENCY_NAME | NATION POUND | POUND sterling )
        | (?<! WEIGHT_WORD ) (?: <scaled> | FIGURE (?: million | billion ) | VAGUE of )
            POUND (?! of )
        | (?<= PRICE_WORD ) (?: NUMBER POUND | <letter-sum> )
        | FIGURE (?: million | billion | trillion ) won
        | <pence> | DIGITS p (?! DIGITS )
    """,
    "PERCENT": """
        (?: (?! YEAR ) DIGITS (?: DASH | to ) | − | (?<= BEFORE_SIGN ) - )?
            (?: NUMBER | half a ) DASH?
            (?: % | percent | per DASH? cent | pct | pc | percentage (?: point | points ) )
        | <percent>
    """,
    "PLACE_OF_CLOCK": "ZONE | local time",
    "TIME": """
        (?: (?: <clock> | SMALL | <decimal> ) (?: DASH | to ) )?
            (?: (?: <clock> | <decimal> | <hour> ) HALF_DAY | <hour+am> ) PLACE_OF_CLOCK?
        | (?: <clock> | <early> | <year> | <round> | <military> | <decimal> ) PLACE_OF_CLOCK
        | <clock>
        | SMALL (?: o'clock | a.m. | p.m. | pm )
        | (?: half | a? quarter ) DASH? past SMALL | a? quarter to SMALL
        | (?: last night | this PART_OF_DAY | tonight | <hour>? (?: noon | midday | midnight ) )
        | (?: NUMBER | an | a few ) MOMENT ago
    """,
    "YEAR": "<year> | <round> | <early>",
    "ANY_MONTH": "MONTH | DOUBTFUL_MONTH",
    "DAYS": "DAY (?: DASH DAY )? | <pair>",
    "CALENDAR_DAY": """
        (?: DAYS | the? NTH of | <nth> ) ANY_MONTH (?: ,? YEAR (?! UNIT ) )?
        | ANY_MONTH (?: the NTH | DAYS ) (?! UNIT | % | SCALE | HALF_DAY )
            (?: ,? YEAR (?! UNIT ) )?
        | <date> | <hour> / DAY / DIGITS | <day> / <hour> / DIGITS
        | <year> DASH (?: <hour> DASH DAY | <pair> | <pair+clock> (?: PLUS <clock> )? )
    """,
    "PART_OF": "STAGE DASH?",
    "DATE": """
        (?: (?: WEEKDAY | SHORT_WEEKDAY ) ,? )? CALENDAR_DAY
        | (?: PART_OF | POINTER )? ANY_MONTH (?: (?: , | of )? <year> | of? YEAR | POINTER year )
        | MID_MONTH <year>?
        | (?: PART_OF | last | next ) ANY_MONTH | (?: this )? MONTH | (?<= WHEN ) May
        | POINTER? WEEKDAY | WEEKDAYS | NEAR_DAY
        | the (?: NTH | last | final ) DASH? (?: quarter | half )
            of (?: fiscal? YEAR | POINTER year )
        | the NTH quarter | <quarter> YEAR? | fiscal year? YEAR | <fiscal>
        | the? SEASON of YEAR | SEASON <year> | POINTER SEASON
        | the? PART_OF? (?: <decade> | <apostrophe-decade> )
        | the? PART_OF? (?: twenty DASH? )? NTH DASH? century ERA?
        | (?: DIGITS ERA | AD DIGITS )
        | the end of (?: the PERIOD | POINTER PERIOD | YEAR | ANY_MONTH )
        | the? (?: past | last | next | coming | previous ) (?: NUMBER | few ) PERIODS
        | the (?: past | coming | previous | following | (?: last | next ) (?! PERIOD of ) ) PERIOD
        | (?<! the ) (?: earlier | later | STAGE )? POINTER PERIOD (?! of )
        | (?: NUMBER | a few | a couple of | several | a ) (?: PERIODS | PERIOD | day )
            (?: ago | earlier | later )
        | <years>
        | (?<! NUMBERED ) PART_OF? <year> (?: (?: DASH | / ) (?: <year> | <hour> | <day> ) )?
            (?! UNIT )
        | (?<= WHEN ) (?: <round> | <early> ) (?! UNIT )
    """,
}

_FIGURE = r"\d+(?:[,.]\d+|['’]\d{3})*"
_SHORT_SCALE = r"(?i:k|mn?|mln|mil|bn?|bln|tr?n|cr|million|billion)"
_NUMBERS = {
    "hour": r"0?[1-9]|1[0-2]",
    "day": r"1[3-9]|2\d|3[01]",
    "round": r"1[5-9]00|2000",
    "year": r"1[89]\d\d|20\d\d",
    "early": r"1[0-7]\d\d",
    "military": r"0\d[0-5]\d|2[1-3][0-5]\d",
    "decimal": r"[012]?\d\.[0-5]\d",
    "date": r"[0-3]?\d[/.-][0-3]?\d[/.-](?:19|20)\d\d|[0-3]?\d/[0-3]?\d/\d\d"
    r"|(?:19|20)\d\d[/.-][01]?\d[/.-][0-3]?\d(?:T[\d:.]+Z?)?"
    r"|\d\d?-(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d(?:\d\d)?",
    "years": r"(?:1[89]|20)\d\d[-–/](?:1[89]|20)?\d\d|(?i:early|mid|late)-(?:1[89]|20)\d\d",
    "pair": r"[0-3]?\d-[0-3]?\d",
    "pair+clock": r"[01]\d-[0-3]\dT[\d:.]+Z?",
    "number": rf"[-+−]?(?:{_FIGURE}|\.\d+)[½¼¾]?|{_FIGURE}[-–]{_FIGURE}",
    "nth": r"(?i:[0-3]?\d(?:st|nd|rd|th))",
    "clock": r"(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?",
    "hour+am": r"(?i:[01]?\d(?:[:.][0-5]\d)?[ap]\.?m\.?)",
    "decade": r"(?i:(?:early|mid|late)-)?(?:1\d|20)\d0'?s",
    "apostrophe-decade": r"'\d0s",
    "quarter": r"Q[1-4]",
    "fiscal": r"FY\d\d(?:\d\d)?",
    "pence": r"\d\d?(?:\.\d+)?p",
    "percent": rf"[-+−]?{_FIGURE}(?:%|pc)",
    "scaled": rf"{_FIGURE}{_SHORT_SCALE}",
    # One letter is a currency only before a sum that no model's number would be, as "N95" is.
    "money": rf"(?:[{_SIGNS}]|{'|'.join(map(re.escape, (_PREFIXES + ' ' + _CODES).split()))})"
    rf"(?<!COP){_FIGURE}{_SHORT_SCALE}?|[RNPK](?:\d+[,.]\d[\d,.]*{_SHORT_SCALE}?|\d+{_SHORT_SCALE})",
    "letter-sum": r"[RNPK]\d+",
}
_KINDS = ("", *(f"<{kind}>" for kind in _NUMBERS))  # by group


def kind_of_number(word: str) -> str:
    """Return the grammar's word for a token with a digit in it, or "" if it has none."""
    found = _numbers().fullmatch(unicodedata.normalize("NFKC", word) if word.isdigit() else word)
    return _KINDS[found.lastindex or 0] if found else ""


@cache
def _numbers() -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern in _NUMBERS.values()))
