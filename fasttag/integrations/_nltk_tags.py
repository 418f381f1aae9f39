"""Convert the English Web Treebank's tags to NLTK's 45, and those to its 12 universal tags."""

from __future__ import annotations

# Words that have one tag in NLTK, whatever the treebank calls them.
BY_WORD = {
    **dict.fromkeys(("to", "To", "TO", "tO"), "TO"),
    **{word: word for word in ("#", "``", "''")},
    **dict.fromkeys((";", ":", "-", "--", "...", *"‐‑‒–—―…"), ":"),
    **dict.fromkeys(("-LRB-", "-LSB-", "-LCB-"), "("),
    **dict.fromkeys(("-RRB-", "-RSB-", "-RCB-"), ")"),
}
# How Penn Treebank files spell brackets.
ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
BY_TAG = {
    "-LRB-": "(",
    "-RRB-": ")",
    "NFP": "SYM",
    "HYPH": ":",
    "ADD": "NN",
    "GW": "NN",
    "AFX": "JJ",
}
# The one word whose tag in NLTK depends on its tag in the treebank.
SLASH = "/"

UNIVERSAL = {
    tag: universal
    for universal, tags in {
        "NOUN": "NN NNS NNP NNPS",
        "VERB": "VB VBD VBG VBN VBP VBZ MD",
        "ADJ": "JJ JJR JJS",
        "ADV": "RB RBR RBS WRB",
        "PRON": "PRP PRP$ WP WP$",
        "DET": "DT EX PDT WDT",
        "ADP": "IN",
        "CONJ": "CC",
        "NUM": "CD",
        "PRT": "POS RP TO",
        "X": "FW LS SYM UH",
        ".": "# $ , . : ( ) `` ''",
    }.items()
    for tag in tags.split()
}

# Other languages' models give UPOS. These are the tags that NLTK's universal set names otherwise.
UNIVERSAL_OF_UPOS = {
    **{"PROPN": "NOUN", "AUX": "VERB", "CCONJ": "CONJ", "SCONJ": "ADP", "PART": "PRT"},
    **{"INTJ": "X", "SYM": "X", "PUNCT": "."},
}


def nltk_tag(word: str, xpos: str) -> str:
    """Return the tag that NLTK gives a word which has this tag in the treebank."""
    if word == SLASH and xpos in (",", "HYPH"):
        return "SYM"
    return BY_WORD.get(word) or BY_TAG.get(xpos, xpos)
