"""The awkward texts on which Fleetline's models are compared with the reference implementations."""

PARAGRAPH = (
    "The survey drone left the north pad at dawn and climbed to ninety metres. Over the river it met a gust, "
    "slowed, and asked for a later slot. Meanwhile the night shift had rolled the billing service back, because "
    "a migration locked the invoices table for eleven minutes. Nobody lost data, but two customers wrote in. "
    "We agreed to rehearse such changes on a copy first, and to keep the old tag until Friday. "
)

# Each text is a phrase and how often it is repeated, which keeps the golden files small.
TEXTS: dict[str, tuple[str, int]] = {
    "plain": ("The drone holds its route until the migration completes.", 1),
    "case": ("HELLO World, hello WORLD", 1),
    "accents": ("Café naïve Zürich São Paulo İstanbul Ångström façade", 1),
    "combining accents": ("cafe\u0301 nai\u0308ve", 1),
    "letters that keep their stroke": ("Straße Łódź smørrebrød", 1),
    "Greek and Cyrillic": ("ΟΔΟΣ οδός Привет, мир! йод", 1),
    "Chinese": ("生产数据库周五迁移, route中文test", 1),
    "Japanese and Korean": ("データベースの移行は金曜日。한국어 테스트", 1),
    "Arabic, Hindi and Thai": ("مَرْحَبًا بالعالم नमस्ते दुनिया สวัสดี route", 1),
    "emoji": ("ship it 🚀 now🦀now 👩‍👩‍👧 ❤️ ✓", 1),
    "only unknown": ("🦀🦀", 1),
    "empty": ("", 1),
    "blank": (" \t\r\n", 1),
    "code": ('func main() {\n\tif err := db.Ping(ctx); err != nil {\n\t\tlog.Fatalf("%v", &err)\n\t}\n}', 1),
    "identifiers": ("ERR_CONN_42 v2.14.3 /var/log/app.log https://example.com/a?b=c#d $HOME ^~`|", 1),
    "typography": ("“quoted” — it’s 3×4 ≠ 5… ¿qué? «oui» ½ ﬁn €9 ＡＢＣ", 1),
    "controls": ("hel\x00lo wor\u200bld so\u00adft a\x0bb c\x85d \ufeffroute\ufffd", 1),
    "spaces": ("hello\u00a0world\u3000drone\u2028route", 1),
    "added tokens": ("a[MASK]b [mask] [UNK] hello [PAD] [CLS] world", 1),
    "word at the length limit": ("a" * 100 + " " + "b" * 101 + " route", 1),
    "one short word": ("ok", 1),
    "question": ("why is the website sluggish?", 1),
    "commit hash": ("fixed in 08782b5c9d41e7f3a6b2c0de55f1a9b8c7d6e5f4", 1),
    "paragraph": (PARAGRAPH, 1),
    "long prose": (PARAGRAPH, 8),
    "long, cut by characters": ("migration completes      until     Zürich ", 200),
    "long, cut by tokens": ("a.b,c;1 2 ", 300),
    "long, with unknown tokens": ("🦀 " * 500 + "hello world " * 6 + "drone route " * 20, 1),
}

# What a reranker is asked about each text. The last is cut to fit, as the long texts are.
QUERIES: list[tuple[str, int]] = [("why was the billing service rolled back?", 1), ("drone route, ", 120)]
