"""The headings that people give their columns. In each list, an earlier word is a better match."""

import re
import unicodedata
from functools import lru_cache


def _ranked(words: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(dict.fromkeys(words.split()))}


USER = _ranked(
    """user userpseudo customerunique customer cust reviewer visitor member client consumer buyer shopper
    rater viewer listener reader player critic respondent participant student learner subscriber
    account profile person usr uid cid steamid 用户 用戶 顾客 客户 会员 买家 读者 观众 ユーザー
    사용자 usuario cliente utilisateur utente benutzer nutzer kunde kunden gebruiker klant пользователь email
    emailaddress login nickname household who session author u"""
)
ITEM = _ranked(
    """item product prod movie film book isbn asin sku stock article anime game app song track joke
    business restaurant place hotel venue recipe course video show series beer wine news post content
    listing goods album artist iid pid mid sid imdb tmdb 物品 商品 产品 电影 電影 影片 图书 书籍 歌曲
    项目 课程 アイテム 상품 producto produto prodotto pelicula filme libro livro articulo produit livre
    artikel produkt buch товар фильм bookmark location page what i"""
)
RATING = _ranked(
    """rating ratings rate rated stars star overall score grade 评分 評分 打分 分数 星级 评价 評価 평점
    bewertung note nota notation calificacion puntuacion valoracion avaliacao voto valutazione
    beoordeling ocena оценка рейтинг liked like isrecommended recommended preference pref vote r"""
)
COUNT = _ranked(
    """quantity qty count counts plays playcount listens listencount scrobbles clicks click clicked views
    viewcount purchases purchased bought units orders visits watched hours hoursplayed playtime
    playtimeforever minutes frequency freq times interactions weight cnt 数量 次数 购买数量 播放次数
    点击次数 menge anzahl quantite cantidad quantidade quantita aantal количество amount revenue sales
    spend spent 金额"""
)
PLAIN_VALUE = _ranked("rating stars score quantity 评分 value")
AMOUNT = _ranked("value val label feedback strength wert valor valeur 值")
TIME = _ranked(
    """timestamp unixreviewtime datetime date time ts tstamp epoch unixtime ratedat reviewedat createdat
    created updatedat dateadded when 时间戳 时间 時間 日期 评分时间 评论时间 购买时间 提交时间 日時
    zeitstempel datum zeit horodateur horodatage marcatemporal fecha data дата время day t"""
)
NAME = _ranked(
    """title name description 名称 标题 片名 书名 电影名 姓名 titel titre titulo titolo nom nombre nome
    naam bezeichnung название"""
)
CATEGORY = _ranked(
    """genres genre categories category categorycode class department
    类型 类别 分类 kategorie categorie categoria genero жанр категория"""
)
EVENT = _ranked("event eventtype eventname action behavior behaviour interaction type transactiontype")
ORDER = _ranked("order invoice basket receipt transaction bestellung commande pedido 订单")
SESSION = _ranked("session")
STATUS = _ranked("status 状态")
REVIEW = _ranked("text review reviewtext body content")

# Numbers that describe a row, a person or a product, and are no one's opinion.
DETAIL = _ranked(
    """id no number index code zip price cost age year month day week hour minute second rank position
    total sum average avg mean median gender sex phone 年龄 价格 单价 序号 合计 平均"""
)
SUMMARY = _ranked("total totals grandtotal sum average avg mean median count 合计 总计 平均 summe gesamt")

# From these words on, a heading may well mean something else.
_VAGUE_USER, _VAGUE_ITEM = USER["who"], ITEM["bookmark"]

_ID_ENDINGS = (*_ranked("id ids code no nr number nummer numero key idx index 编号 编码 卡号 号"), "", "s")
_NAME_ENDINGS = (*NAME, "名")
_ABOUT_OTHERS = {
    *SUMMARY,
    *_ranked("the num number of per birth release category shipping freight discount tax refunded"),
} - {"total"}


@lru_cache(maxsize=4096)
def tokens(heading: str) -> tuple[str, ...]:
    """The words of a heading in lower case, without accents, a bracketed unit or a `:type` ending."""
    bare = re.sub(r"(?<=\S)\s*[(\[（].*|:(token|float)(_seq)?$", "", heading[:100])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold().replace("lineitem", "line item")
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", spaced))
    return tuple(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))


def key(heading: str) -> str:
    return "".join(tokens(heading))


def match(heading: str, words: dict[str, int]) -> tuple[int, ...] | None:
    """How well a heading, or its last words as in `Book-Rating`, is one of `words`. Lower is better."""
    return min(((words[end], dropped) for dropped, end in _endings(heading) if end in words), default=None)


def match_id(heading: str, words: dict[str, int]) -> tuple[int, ...] | None:
    """As `match`, for `user`, `user_id`, `id_user` and, after all of those, `user_name`."""
    found = [
        (ending in _NAME_ENDINGS, dropped > 0, words[stem], place)
        for dropped, end in _endings(heading)
        for place, ending in enumerate((*_ID_ENDINGS, *_NAME_ENDINGS))
        if end.endswith(ending)
        for stem in (end.removesuffix(ending), end.removeprefix("id").removeprefix("de"))
        if stem in words and (len(stem) > 1 or stem == end or ending == "id")
    ]
    return min(found, default=None)


def match_user(heading: str) -> tuple[int, ...] | None:
    """As `match_id`, led by whether the word is vague: a customer's name beats the number of a session."""
    return (found := match_id(heading, USER)) and (found[2] >= _VAGUE_USER, *found)


def match_item(heading: str) -> tuple[int, ...] | None:
    return (found := match_id(heading, ITEM)) and (found[2] >= _VAGUE_ITEM, *found)


def is_plain(heading: str, role: str) -> bool:
    """Whether a heading leaves no doubt that its column is the "user" or the "item"."""
    found = match_user(heading) if role == "user" else match_item(heading)
    return bool(
        (found and not found[0]) or (match_order(heading) if role == "user" else key(heading) == "title")
    )


def match_name(heading: str) -> tuple[int, ...] | None:
    """As `match`, for the name of an item and not of a person, a shop or a brand."""
    if (found := match_id(heading, ITEM)) and found[0]:
        return (0, *found)
    whole = key(heading).removeprefix("original").removeprefix("primary")
    return (1, NAME[whole], len(heading)) if whole in NAME else None


def match_order(heading: str) -> tuple[int, ...] | None:
    """As `match_id`, for an order. `orders` is a count, and `sort_order` a position."""
    is_other = key(heading).endswith("s") or (
        key(heading) not in ORDER and "".join(tokens(heading)[-1:]) in ORDER
    )
    return None if is_other else match_id(heading, ORDER)


def match_category(heading: str) -> tuple[int, ...] | None:
    return match(heading, CATEGORY)


def known_roles(headings: list[str]) -> int:
    """How many different roles these headings name."""
    ids = sum(any(match_id(heading, words) for heading in headings) for words in (USER, ITEM))
    others = (RATING, COUNT, AMOUNT, TIME, NAME, CATEGORY)
    return ids + sum(any(match(heading, words) for heading in headings) for words in others)


def mentions_rating(heading: str) -> bool:
    """As in `Rating out of 5` or `How would you rate it?`."""
    parts = set(tokens(heading))
    return bool(parts & {"rating", "rate", "stars", "score"}) and parts.isdisjoint({*SUMMARY, *DETAIL, "num"})


def _endings(heading: str) -> list[tuple[int, str]]:
    """The heading with ever more of its first words dropped, or of its characters if it is Chinese."""
    parts = tokens(heading)
    if parts and re.match("[一-鿿]", parts[-1]) and not re.search("平均|合计|总计|出生|上映", heading):
        return [(start, parts[-1][start:]) for start in range(max(len(parts[-1]) - 1, 1))][:7]
    return [
        (start, end)
        for start in range(len(parts) if len(parts) <= 4 else 0)
        if _ABOUT_OTHERS.isdisjoint(parts[:start]) and (len(end := "".join(parts[start:])) > 1 or not start)
    ]
