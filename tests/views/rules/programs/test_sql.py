"""The `sql` rule, on model-written queries and on databases that sqlite3 makes here."""

# ruff: noqa: E501

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import evalcore
from evalcore.core.errors import InputError
from evalcore.core.records import Answer, Example, Message
from evalcore.views.rules.catalogue import carrying_file, names_a_file, parse_rule
from evalcore.views.rules.programs.bare import only_program, unasked_queries
from evalcore.views.rules.programs.sql import rule
from evalcore.views.rules.programs.sql.finding import is_query, query_in
from evalcore.views.rules.proposal import propose
from evalcore.views.rules.scoring import apply_rule, rules_named
from tests.views.rules.programs.sql_pairs import PAIRS, TABLES

MARKED = [
    (reference, query, value)
    for reference, same, other in PAIRS
    for value, queries in ((1, same), (0, other))
    for query in queries
]
OLDER = "SELECT name FROM singer WHERE age > 30"
EQUAL = "same result on made-up rows"


def asked(reference=OLDER, tables=TABLES, **more):
    return Example(id="", references=[reference], context=[tables] if tables else [], **more)


def told(*pairs, typed="sql"):
    rows = [(example, Answer(example="", system="s", text=text)) for example, text in pairs]
    return [(score.value, score.reason) for score in apply_rule(parse_rule(typed), rows)]


def mismarked(tables):
    results = told(*((asked(reference, tables), query) for reference, query, _ in MARKED))
    return Counter(value for (*_, value), (got, _) in zip(MARKED, results, strict=True) if got != value)


@pytest.fixture
def file(tmp_path):
    draw = random.Random(0)
    (folder := tmp_path / "my data" / "music").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "music.sqlite")) as db, db:
        db.executescript(f"PRAGMA journal_mode = WAL; {TABLES}")
        for n in range(1, 60):
            country = draw.choice(["France", "Peru", "Chile"])
            singer = (n, draw.choice(["Jo", "Joan", "Mi"]) + str(n), country, draw.randint(20, 45), n / 4)
            db.execute("INSERT INTO singer VALUES (?, ?, ?, ?, ?)", singer)
            concert = (n, draw.randint(1, n), 1, f"{2012 + n % 4}-03-05", n * 30, draw.randint(45, 55), None)
            db.execute("INSERT INTO concert VALUES (?, ?, ?, ?, ?, ?, ?)", concert)
    return folder / "music.sqlite"


@pytest.mark.slow
def test_made_up_rows_tell_equivalent_queries_from_faulty_ones():
    assert Counter(value for *_, value in MARKED) == {1: 32, 0: 56}
    assert mismarked(TABLES) == {}


@pytest.mark.slow
def test_with_no_tables_parsing_does_nearly_as_well():
    assert mismarked("") == {1: 2}


def test_on_a_database_file_it_agrees_with_a_plain_loop(file, tmp_path):
    rows, expected = [], []
    with closing(sqlite3.connect(file)) as db:
        for reference, query, _ in MARKED:
            if reference.startswith("SELECT") and not any(w in reference + query for w in ("ORDER", "YEAR")):
                wanted, got = (
                    Counter(tuple(sorted(map(str, row))) for row in db.execute(sql))
                    for sql in (reference, query)
                )
                if set(wanted) - {("None",), ("0",), ("None", "None")}:
                    rows.append({"id": len(rows), "reference": reference, "answer": query, "db_id": "music"})
                    expected.append(float(wanted == got))
    (answers := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    typed = f"sql:{file.parents[1]}"
    run = evalcore.evaluate(answers, metrics=[typed])
    assert list(run.scores.query("metric == @typed").value) == expected
    assert str(tmp_path) not in run.save(tmp_path / "run.json").read_text("utf-8")
    assert min(expected.count(0), expected.count(1)) >= 10


def test_unruly_queries_fail_and_harm_nothing(file, tmp_path, monkeypatch):
    monkeypatch.setattr(rule, "SECONDS_ON_A_FILE", 0.3)
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"
    refused = "the query does more than read, and was not run"
    reasons = {
        "DELETE FROM singer": refused,
        f"{OLDER}; DROP TABLE singer": refused,
        f"{OLDER}\nDROP TABLE IF EXISTS singer": refused,
        f"{OLDER}; INSERT INTO singer (age) VALUES (1)": refused,
        f"ATTACH '{tmp_path / 'new'}' AS new": refused,
        f"VACUUM INTO '{tmp_path / 'new'}'": refused,
        "PRAGMA journal_mode = DELETE": refused,
        "CREATE TEMP TABLE mine AS SELECT 1": refused,
        f"SELECT load_extension('{tmp_path / 'new'}')": refused,
        f"{counting.format(10**8)} SELECT count(*) FROM n": "the query ran out of time",
        "SELECT instr(hex(zeroblob(900000)), hex(zeroblob(400000)) || 'x')": "the query ran out of time",
        "SELECT 1 FROM singer a, singer b, singer c": "the query gives over 200,000 rows",
        "SELECT nom FROM singer": "the query does not run (no such column: nom)",
        OLDER: "same result on the database",
    }
    before = file.read_bytes()
    results = told(*((asked(), query) for query in reasons), typed=f"sql:{file}")
    assert results == [(query == OLDER, reason) for query, reason in reasons.items()]
    assert file.read_bytes() == before
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [file]


def test_a_query_s_memory_is_limited(monkeypatch):
    monkeypatch.setattr(rule, "SECONDS", 30)
    monkeypatch.setattr(rule, "MAX_MEMORY", 2**26)
    greedy = "SELECT zeroblob(9000000) FROM json_each('[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]')"
    assert told((asked(), greedy), (asked(), OLDER)) == [(0, "the query ran out of memory"), (1, EQUAL)]


def test_a_row_s_own_text_is_not_trusted_either(file, tmp_path):
    before = file.read_bytes()
    tables = f"ATTACH '{file}' AS f; DELETE FROM f.singer; VACUUM INTO '{tmp_path / 'new'}'; {TABLES}"
    assert told((asked(tables=tables), OLDER)) == [(1, EQUAL)]
    assert told((asked("DELETE FROM singer"), "DELETE FROM singer"), typed=f"sql:{file}") == [(1, EQUAL)]
    assert file.read_bytes() == before
    assert not (tmp_path / "new").exists()


def test_tables_are_read_as_data_sets_write_them():
    given = "CREATE TABLE t (a INT, b TEXT); INSERT INTO t (a, b) VALUES (1, 'x;'), (5, 'y');"
    mysql = "CREATE TABLE `t` (`a` int unsigned AUTO_INCREMENT, b ENUM('x', 'y'), PRIMARY KEY (`a`)) ENGINE=InnoDB"
    loose = "CREATE TABLE t (school_club_team VARCHAR, no VARCHAR)"
    school = 'SELECT COUNT(no) FROM t WHERE school_club_team = "butler cc (ks)"'
    answer = "SELECT COUNT(*) FROM t WHERE school_club_team = 'Butler CC (KS)'"
    assert told(
        (asked("SELECT b FROM t WHERE a > 2", given), "SELECT b FROM t WHERE a >= 3"),
        (asked("SELECT b FROM t WHERE a > 9", given), "SELECT b FROM t WHERE a > 10"),
        (asked("SELECT b FROM t WHERE a > 2", mysql), "SELECT b FROM t WHERE a >= 3"),
        (asked("SELECT a FROM s.t", "CREATE SCHEMA s; CREATE TABLE s.t (a INT);"), "SELECT a FROM t"),
        (asked("SELECT a FROM t WHERE b ILIKE 'X%'", given), "SELECT a FROM t WHERE b LIKE 'x%'"),
        (asked(school, loose, prompt="How many played for Butler CC (KS)?"), answer),
        (asked(tables="", prompt=f"Here's the schema: {TABLES.replace(';', '')} Who's over 30?"), OLDER),
        (asked(tables="", history=[Message("system", f"```sql{TABLES}```")]), OLDER),
        (asked(prompt="-- Who is over 30?\nSELECT"), OLDER.removeprefix("SELECT")),
    ) == [
        (1, "same result on the database"),
        (0, "on made-up rows: row count 7, where the reference's is 11"),
        (1, EQUAL),
        (1, EQUAL),
        (1, "same result on the database"),
        *[(1, EQUAL)] * 4,
    ]


def test_a_prompt_s_few_rows_do_not_pass_a_wrong_query():
    given = (
        "CREATE TABLE donors (id INT, name TEXT, local BOOLEAN); INSERT INTO donors VALUES (1, 'Jo', 1);"
        "CREATE TABLE gifts (donor_id INT, amount INT); INSERT INTO gifts VALUES (1, 50);"
    )
    most = "SELECT max(amount) FROM gifts"
    each = "SELECT name, sum(amount) FROM donors d JOIN gifts ON d.id = donor_id GROUP BY "
    share, table = (
        "SELECT 100.0 * sum(CASE WHEN local THEN 1 END) / count(*) FROM donors",
        given.split(";")[0],
    )
    marked = [
        (most, "SELECT 50", 0),
        (most, most.replace("max", "min"), 0),
        (f"{each}name", f"{each}d.id", 1),
        (share, "SELECT avg(local) * 100 FROM donors", 1),
        ("DELETE FROM gifts WHERE amount < 60", "DELETE FROM gifts", 0),
        ("UPDATE gifts SET amount = 1", f"```sql\n{given} UPDATE gifts SET amount = 1\n```", 1),
        ("INSERT INTO gifts VALUES (1, 2)", "INSERT INTO gifts\nSELECT 1, 2", 1),
        ('SELECT id FROM donors WHERE name = "Jo"', 'SELECT id FROM donors WHERE name = "Jo"</s>', 1),
        (table, table, 1),
        (table, "CREATE TABLE donors (id INT)", 0),
    ]
    results = told(*((asked(reference, given), query) for reference, query, _ in marked))
    assert [value for value, _ in results] == [value for *_, value in marked]


def test_a_query_that_is_endless_without_its_limit_is_not_left_unscored(monkeypatch):
    monkeypatch.setattr(rule, "SECONDS", 0.1)
    long = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30000000) "
    long += "SELECT i FROM singer CROSS JOIN n LIMIT 1"
    assert told((asked(), long)) == [(0, "the query ran out of time")]


@pytest.mark.parametrize(
    ("prompt", "systems"), [("Who is over 30?", ["base"]), ("In SQL: who is over 30?", [])]
)
def test_a_model_that_was_never_asked_for_sql_is_pointed_out(prompt, systems):
    example = asked(prompt=prompt)
    rows = [
        (example, Answer(example="", system=s, text=t)) for s, t in [("base", "Jo."), ("tuned", OLDER)] * 3
    ]
    assert [finding.system for finding in unasked_queries(rows)] == systems


@pytest.mark.slow
def test_other_dialects_dates_keep_their_meaning():
    since = "SELECT count(*) FROM concert WHERE held >= {}".format
    ways = [
        "DATE_SUB(CURDATE(), INTERVAL 6 MONTH)",
        "NOW() - INTERVAL '6 months'",
        "DATEADD(quarter, -2, GETDATE())",
    ]
    pairs = [(asked(since(way)), since(f"date('now', '-{n} months')")) for way in ways for n in (6, 12)]
    assert [value for value, _ in told(*pairs)] == [1, 0] * 3


def test_a_reference_that_does_not_run_is_no_failure_of_the_model():
    example = asked("SELECT secret(name) FROM singer")
    why = "the reference does not run on SQLite (no such function)"
    assert told((example, OLDER), (example, ""), (asked("Nobody is."), OLDER)) == [
        (None, why),
        (None, why),
        (None, "the reference is not SQL"),
    ]


def test_parsing_sees_through_spelling():
    reference = (
        'SELECT T1.a, count(*) FROM t AS T1 WHERE b != "x" AND odd(c) > 2 GROUP BY a ORDER BY count(*)'
    )
    same = "select COUNT(*) n, `A` from T where 2 < ODD(t.c) and b <> 'x' group by 2 order by n asc;"
    assert told((asked(reference, ""), same), (asked(reference, ""), same.replace("asc", "desc"))) == [
        (1, "same query after parsing; nothing was run"),
        (0, "a different query after parsing; there was no data to run it on"),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "To select the names from the table, use:\n```sql\n-- the older ones\n{};\n```\nSELECT picks a column.",
        "```sql\nCREATE TABLE singer (name TEXT);\nINSERT INTO singer VALUES ('a;');\n{};\n```",
        "```sql\nCREATE TABLE singer (name TEXT);\n```\nThen:\n```\n{}\n```\nOr:\n```sql\nSELECT 2\n```",
        "```sql\nSELECT 1 FROM singer\n```\nWait, that is wrong.\n```sql\n{}\n```",
        "```sql\nCREATE TABLE singer (name TEXT)\n\nINSERT INTO singer VALUES ('a')\n\n{}\n```",
        "Use the `SELECT` keyword, as in `{}`, and you're done.",
        "Select the names from the singer table:\n\n{}\n\nThis lists those who're over 30.",
        "The query is {}. It uses WHERE.",
        " {}\nQuestion: Who is French?\nAnswer: ```sql\nSELECT 1 FROM singer```",
        "{}\nSELECT 1 FROM singer\nSELECT 1 FROM",
        "{}\n```\nExplanation: SELECT picks a column FROM a table.",
        "{}<|im_end|>",
        "{} [/INST]",
        "{} This will list them.",
        "{} SELECT 1 FROM singer SELECT 1",
        "{}; CREATE TABLE farm (id INT); INSERT INTO farm VALUES (1);",
        "정답은 {}입니다.",
        "{}을 실행하세요.",
        "{} 이 쿼리는 이름을 반환합니다.",
        '```python\ncursor.execute("{}")\n```',
        "다음 쿼리를 사용하세요.\n{}\n이 쿼리는 이름을 반환합니다.",
        "[SQL]{}[/SQL]",
        "```sql {}```",
    ],
)
def test_the_query_is_taken_out_of_an_untidy_reply(reply):
    for query in (OLDER, "select name\nfrom singer s\n  join t\nwhere (age > 30\n\nor a = 'b. c')"):
        assert query_in(reply.format(query)) == query


@pytest.mark.parametrize(
    "text",
    [
        "Select one from each list.",
        "Select the best from these",
        "Delete from your mind.",
        "Use `SELECT a FROM b`.",
    ],
)
def test_prose_is_not_taken_for_sql(text):
    assert not is_query(text)


def test_a_program_of_any_length_is_only_an_answer():
    replies = ["SELECT name\nFROM singer\nWHERE NOT (age <= 30 OR age IS NULL);", f"{OLDER}\nThat is all."]
    assert [only_program(asked(), OLDER, reply).value for reply in replies] == [1, 0]
    python = Example(id="", references=["    return 1"], extra={"tests": "assert f() == 1"})
    replies = ["x = 1\n    return x", "Here:\ndef f():\n    return 1", "```python\nreturn 1\n```"]
    assert [only_program(python, "return 1", reply).value for reply in replies] == [1, 0, 0]
    assert only_program(asked("Paris"), "Paris", "Paris") is None


def test_without_sqlglot_only_parsing_is_lost(monkeypatch):
    monkeypatch.setattr(rule, "has_extra", lambda extra: False)
    need = "Comparing SQL that has no tables to run on needs evalcore's sql extra; install it with: pip install sqlglot"
    assert told((asked(), OLDER), (asked(tables=""), OLDER)) == [(1, EQUAL), (None, need)]
    top = "SELECT TOP 1 name FROM singer"
    hint = need.replace("Comparing SQL that has no tables to run on", "Translating another dialect of SQL")
    assert told((asked(), top), (asked(top), OLDER)) == [(0, hint), (None, hint)]
    assert propose([asked()])[0].metric.name == "sql"
    assert [one.metric.why for one in propose([asked(tables="")])] == [f"Only wording is compared. {need}"]
    with pytest.raises(InputError, match="pip install sqlglot"):
        rules_named(["sql"], [asked(tables="")])


def test_a_dump_is_a_database_and_its_place_is_remembered(file, tmp_path, monkeypatch):
    with closing(sqlite3.connect(file)) as db:
        (tmp_path / "music.sql").write_text("\n".join(db.iterdump()), "utf-8")
    monkeypatch.chdir(tmp_path)
    recorded = carrying_file("Right = sql:music.sql")
    monkeypatch.chdir(file.parent)
    assert names_a_file(recorded) and not names_a_file("sql")
    assert carrying_file(recorded) == recorded
    assert parse_rule(recorded).metric.name == "sql:music.sql"
    assert told((asked(tables=""), OLDER), typed=recorded) == [(1, "same result on the database")]


def test_a_wrong_path_is_an_error(file, tmp_path):
    (text := tmp_path / "notes.db").write_text("notes")
    for path, message in [
        (tmp_path / "none.db", "no such database file or folder"),
        (text, "is not a SQLite database"),
        (file.parents[1], "holds no database for any row"),
    ]:
        with pytest.raises(InputError, match=message):
            rules_named([f"sql:{path}"], [asked(extra={"db_id": "../my data/music"})])


@pytest.mark.parametrize(
    ("wanted", "alike", "off"),
    [
        ("fee * 12 > 6000", "fee > 500", "fee * 12 >= 6000"),
        ("12 * s.age <= 6000", "age <= 500", "12 * s.age < 6000"),
        ("2026 - age > 1800", "age < 226", "2026 - age >= 1800"),
        ("(fee + 30) / 4 >= 200", "fee >= 770", "(fee + 30) / 4 > 200"),
        ("(700 < fee * 2 AND age > 3)", "fee > 350 AND age > 3", "700 <= fee * 2 AND age > 3"),
        ("age * 7 > 1000", "age * 7 >= 1000", "age * 7 > 1001"),
        ("fee * age > 7001", "7001 < age * fee", "fee * age >= 7001"),
        ("fee - age <= 500", "fee <= age + 500", "fee - age < 500"),
        ("fee > 24 * 30", "fee > 720", "fee >= 24 * 30"),
        ("age * 0 = 0 AND 100.0 / fee > 2", "100.0 / fee > 2", "100.0 / fee < 2"),
    ],
)
def test_a_boundary_behind_arithmetic_is_tried(wanted, alike, off):
    reference, *answers = (f"SELECT name FROM singer s WHERE {test}" for test in (wanted, alike, off))
    assert [value for value, _ in told(*((asked(reference), answer) for answer in answers))] == [1, 0]
