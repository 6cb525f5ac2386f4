"""Compares the names and ids of people, which each system writes in its own way."""

import re
import unicodedata

GROUP_WORDS = (
    r"team|group|groupe|gruppe|grupo|gruppo|groep|grupp|grupa|equipe|equipo|pair|группа|小组|グループ"
)


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", without_accents(re.sub("['’]", "", name)).casefold())


def name_key(name: str) -> str:
    """The same for "Ada Example" and "Example, Ada"."""
    return " ".join(sorted(words_of(name)))


def id_key(text: str) -> str:
    """Spreadsheets drop leading zeros and add decimals, and LMSs differ in case and spacing."""
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return digits[1] if (digits := re.fullmatch(r"0*(\d+)(?:[.,]00?)?", text)) else text


def names_agree(in_download: str, in_gradebook: str) -> bool:
    """Whether one name is the other, perhaps with more words. A name that is missing agrees with any.

    Canvas joins the words, and some sites drop each letter that is not ASCII: "mllerchlo" is "Müller, Chloë".
    """
    joined = "".join(words_of(in_download))
    for spelling in (in_gradebook, re.sub(r"[^\0-\x7f]", "", in_gradebook)):
        words = sorted(words_of(spelling), key=len, reverse=True)
        if words and (all(word in joined for word in words) or not re.sub("|".join(words), "", joined)):
            return True
    return not joined or not words_of(in_gradebook)


def is_only_the_name(in_download: str, in_gradebook: str) -> bool:
    """Whether it is that name with no word added, as there would be in the name of a group."""
    length = len("".join(words_of(in_download)))
    return 0 < length <= len("".join(words_of(in_gradebook))) and names_agree(in_download, in_gradebook)


def sounds_like_a_group(name: str) -> bool:
    return bool(re.search(GROUP_WORDS, without_accents(name).casefold()))


def is_garbled(name: str) -> bool:
    """A zip that does not state its encoding is read as code page 437, and Chinese becomes "╒┼╩╛"."""
    letters = re.sub(r"[\d\s]", "", name)
    foreign = [letter for letter in letters if not letter.isascii()]
    from_cp437 = all(letter.encode("cp437", "ignore") for letter in foreign)
    return "\ufffd" in name or (from_cp437 and len(foreign) >= max(len(letters) / 2, 3))
