"""The plain form of a character that differs only in how it is drawn, by Unicode's tables."""

import unicodedata

from termwise.analysis.scripts import characters_with, class_of, unicode_pattern
from termwise.engine.tokenize.chars import HAN, KANA

# Unicode 15's Equivalent_Unified_Ideograph, which neither `unicodedata` nor `regex` has: each
# supplementary radical or stroke, then its ideograph. The Kangxi radicals have decompositions.
_RADICALS_AND_IDEOGRAPHS = """
    ⺁厂 ⺂乛 ⺃乚 ⺄乙 ⺅亻 ⺆冂 ⺇𠘨 ⺈刀 ⺉刂 ⺊卜 ⺋㔾 ⺌小 ⺍小 ⺎兀 ⺏尣 ⺐尢 ⺑𡯂 ⺒巳
    ⺓幺 ⺔彑 ⺕𫜹 ⺖忄 ⺗心 ⺘扌 ⺙攵 ⺛旡 ⺜日 ⺝月 ⺞歺 ⺟母 ⺠民 ⺡氵 ⺢氺 ⺣灬 ⺤爫 ⺥爫
    ⺦丬 ⺧牛 ⺨犭 ⺩王 ⺪𤴔 ⺫目 ⺬示 ⺭礻 ⺮𥫗 ⺯糹 ⺰纟 ⺱罓 ⺲罒 ⺳㓁 ⺴冗 ⺵𦉫 ⺶羊 ⺷𦍌
    ⺸𦍋 ⺹耂 ⺺肀 ⺻聿 ⺼肉 ⺽𦥑 ⺾艹 ⺿艹 ⻀艹 ⻁虎 ⻂衤 ⻃覀 ⻄西 ⻅见 ⻆角 ⻇𧢲 ⻈讠 ⻉贝
    ⻊𧾷 ⻋车 ⻌辶 ⻍辶 ⻎辶 ⻏邑 ⻐钅 ⻑長 ⻒镸 ⻓长 ⻔门 ⻕𨸏 ⻖阝 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风
    ⻜飞 ⻝食 ⻞𩙿 ⻟飠 ⻠饣 ⻡𩠐 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯
    ⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀 ⻳龟 ㇆𠃌 ㇏乀 ㇐一 ㇑丨 ㇒丿 ㇓丿 ㇔丶 ㇕𠃍 ㇖乛 ㇗𠃊 ㇘𠃎 ㇙𠄌
    ㇚亅 ㇛𡿨 ㇜𠃋 ㇝乀 ㇞𠃑 ㇟乚 ㇠乙 ㇡𠄎
"""
_IDEOGRAPHS = {pair[0]: pair[1] for pair in _RADICALS_AND_IDEOGRAPHS.split()}

# What is invisible and does not end a word, apart from joiners and the tags of flags; and the
# strokes that only stretch a word, such as the tatweel.
_IGNORED = r"""[
    [\p{Default_Ignorable_Code_Point}--\p{Word_Break=Other}--\p{Join_Control}]
    --[\p{Emoji_Component}&&\p{Format}]
    ||[\p{Extender}&&\p{Joining_Type=Join_Causing}]
]"""
# The letters, digits and radicals whose decomposition means the same. Raised, lowered and circled
# ones mean something else, and NFC would make syllables of the Hangul letters in ㅋㅠ.
_REDRAWN = r"""[
    [\p{Letter}\p{Decimal_Number}\p{Nonspacing_Mark}\p{Radical}]
    --\p{Decomposition_Type=Super}--\p{Decomposition_Type=Sub}--\p{Decomposition_Type=Circle}
    --[\p{Hangul}&&\p{Decomposition_Type=Compat}]
]"""
WHOLE_VOWELS = {unicodedata.normalize("NFKD", vowel): vowel for vowel in "ำຳ"}
"""The Thai and Lao vowel AM, by its two parts. Here the usual spelling is the one that decomposes."""


def plain_form(character: str) -> str:
    """Return the ordinary spelling of a character, which may be several characters or none.

    >>> [plain_form(character) for character in "ﬁｶ⽅⻔ﻻ²"]
    ['fi', 'カ', '方', '门', 'لا', '²']
    """
    if character in _IDEOGRAPHS:
        return _IDEOGRAPHS[character]
    if unicode_pattern(_IGNORED).match(character):
        return ""
    fields = unicodedata.decomposition(character).split()
    if not fields or unicode_pattern(r"\p{Extended_Pictographic}").match(character):
        return character
    kind = fields.pop(0) if fields[0].startswith("<") else "canonical"
    parts = "".join(chr(int(field, 16)) for field in fields)
    plain = "".join(map(plain_form, parts))
    if kind == "canonical":  # NFC sees to these, unless a part changes, as the ſ of ẛ does.
        return character if plain == parts else plain
    if kind == "<square>":  # ㌔ and ㍻ are words, and ㎏ is a symbol.
        return plain if len(plain) > 1 and {HAN, KANA} >= set(map(class_of, plain)) else character
    if plain in WHOLE_VOWELS or not unicode_pattern(_REDRAWN).match(character):
        return character
    if character == character.lower():  # 𝐀 has no lower case, so lowering the text has missed it.
        plain = plain.lower()
    plain = plain.lstrip(" ")  # An isolated mark is drawn on a space.
    return f" {plain} " if " " in plain else plain  # One ligature may be a whole phrase.


def changed_in_basic_plane() -> str:
    """Return the characters below U+10000 that are not in their plain form."""
    candidates = characters_with(rf"[{_IGNORED}\p{{NFKC_Quick_Check=No}}]", 0x10000)
    changed = [character for character in candidates if plain_form(character) != character]
    return "".join([*changed, *_IDEOGRAPHS])
