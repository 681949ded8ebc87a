"""Model-written queries: each reference with ones that mean the same, and ones with a fault put in."""

# ruff: noqa: E501

TABLES = """
CREATE TABLE singer (singer_id INTEGER PRIMARY KEY, name TEXT, country TEXT, age INTEGER, fee REAL);
CREATE TABLE stadium (stadium_id INTEGER PRIMARY KEY, name TEXT, city TEXT, capacity INTEGER);
CREATE TABLE concert (
    concert_id INTEGER PRIMARY KEY, singer_id INTEGER REFERENCES singer (singer_id),
    stadium_id INTEGER REFERENCES stadium (stadium_id), held DATE, tickets INTEGER, price REAL, note TEXT
);
"""
JOINED = "FROM singer s JOIN concert c ON s.singer_id = c.singer_id"
PAIRS = [
    (
        "SELECT name FROM singer WHERE age > 30",
        [
            "select S.Name as n from Singer as S where 30 < S.age",
            "SELECT name FROM singer WHERE NOT age <= 30",
        ],
        [
            "SELECT name FROM singer WHERE age >= 30",
            "SELECT name FROM singer WHERE age > 31",
            "SELECT country FROM singer WHERE age > 30",
            "SELECT DISTINCT name FROM singer WHERE age > 30",
            "SELECT name, age FROM singer WHERE age > 30",
            "SELECT name FROM singer WHERE age > 30 AND age < 500",
            "SELECT name FROM singer WHERE age > 30 OR country = 'Peru'",
        ],
    ),
    (
        "SELECT DISTINCT country FROM singer",
        [
            "SELECT country FROM singer GROUP BY country",
            "SELECT DISTINCT country FROM singer ORDER BY 1 DESC",
        ],
        ["SELECT country FROM singer", "SELECT DISTINCT name FROM singer"],
    ),
    (
        "SELECT count(*) FROM singer WHERE country = 'France' AND age BETWEEN 20 AND 40 AND fee < 9.5",
        [
            'SELECT COUNT(singer_id) FROM singer WHERE fee < 9.5 AND age >= 20 AND age <= 40 AND country = "France"'
        ],
        [
            "SELECT count(*) FROM singer WHERE country = 'France' AND age BETWEEN 20 AND 40",
            "SELECT count(*) FROM singer WHERE country = 'France' AND age > 20 AND age <= 40 AND fee < 9.5",
            "SELECT count(*) FROM singer WHERE country = 'France' AND age BETWEEN 20 AND 40 AND fee <= 9.5",
            "SELECT count(*) FROM singer WHERE country = 'Spain' AND age BETWEEN 20 AND 40 AND fee < 9.5",
            "SELECT 0",
        ],
    ),
    (
        "SELECT name FROM singer ORDER BY age DESC LIMIT 1",
        [
            "SELECT name FROM singer WHERE age = (SELECT max(age) FROM singer)",
            "SELECT name FROM singer ORDER BY age DESC, name DESC LIMIT 1",
            "SELECT TOP 1 name FROM singer ORDER BY age DESC",
        ],
        [
            "SELECT name FROM singer ORDER BY age LIMIT 1",
            "SELECT name FROM singer ORDER BY age DESC",
            "SELECT name FROM singer ORDER BY age DESC LIMIT 2",
            "SELECT name FROM singer ORDER BY fee DESC LIMIT 1",
        ],
    ),
    (
        "SELECT name FROM singer WHERE age = (SELECT min(age) FROM singer)",
        ["SELECT name FROM singer ORDER BY age LIMIT 1"],
        ["SELECT name FROM singer ORDER BY age DESC LIMIT 1", "SELECT name FROM singer LIMIT 1"],
    ),
    (
        "SELECT name, age FROM singer ORDER BY age",
        ["SELECT age, name FROM singer ORDER BY age ASC, name DESC"],
        ["SELECT name, age FROM singer", "SELECT name, age FROM singer ORDER BY age DESC"],
    ),
    (
        "SELECT name FROM stadium ORDER BY capacity DESC LIMIT 10",
        ["SELECT name FROM stadium ORDER BY -capacity, stadium_id DESC LIMIT 10"],
        [
            "SELECT name FROM stadium ORDER BY capacity DESC",
            "SELECT name FROM stadium ORDER BY capacity DESC LIMIT 11",
        ],
    ),
    (
        "SELECT country, avg(age) FROM singer GROUP BY country",
        ["SELECT sum(age) * 1.0 / count(*) AS mean, country FROM singer GROUP BY 2"],
        [
            "SELECT country, sum(age) / count(*) FROM singer GROUP BY country",
            "SELECT country, max(age) FROM singer GROUP BY country",
            "SELECT country, avg(age) FROM singer",
        ],
    ),
    (
        "SELECT country FROM singer GROUP BY country HAVING count(*) > 3",
        ["SELECT country FROM (SELECT country, count(*) n FROM singer GROUP BY 1) WHERE n >= 4"],
        [
            "SELECT country FROM singer GROUP BY country HAVING count(*) >= 3",
            "SELECT country FROM singer GROUP BY country HAVING count(*) > 4",
        ],
    ),
    (
        f"SELECT s.name, c.tickets {JOINED} WHERE c.price >= 50",
        [
            "SELECT tickets, name FROM concert, singer WHERE price >= 50 AND singer.singer_id = concert.singer_id"
        ],
        [
            f"SELECT s.name, c.tickets {JOINED} WHERE c.price > 50",
            "SELECT name, tickets FROM singer s JOIN concert c ON s.singer_id = c.concert_id WHERE price >= 50",
            "SELECT name, tickets FROM singer, concert WHERE price >= 50",
        ],
    ),
    (
        f"SELECT s.name, count(*) {JOINED} GROUP BY s.singer_id",
        [f"SELECT s.name, count(c.concert_id) {JOINED} GROUP BY s.singer_id, s.name"],
        ["SELECT name, count(concert_id) FROM singer LEFT JOIN concert USING (singer_id) GROUP BY singer_id"],
    ),
    (
        "SELECT name FROM singer WHERE singer_id NOT IN (SELECT singer_id FROM concert)",
        [
            "SELECT name FROM singer s WHERE NOT EXISTS (SELECT 1 FROM concert WHERE singer_id = s.singer_id)",
            "SELECT name FROM singer LEFT JOIN concert c USING (singer_id) WHERE c.concert_id IS NULL",
        ],
        [
            "SELECT name FROM singer WHERE singer_id IN (SELECT singer_id FROM concert)",
            "SELECT name FROM singer",
        ],
    ),
    (
        f"SELECT sum(c.tickets * c.price) {JOINED} JOIN stadium t ON t.stadium_id = c.stadium_id "
        "WHERE t.city = 'Seoul' AND s.name = '아이유'",
        [
            "SELECT sum(price * tickets) FROM concert WHERE singer_id IN (SELECT singer_id FROM singer "
            "WHERE name = '아이유') AND stadium_id IN (SELECT stadium_id FROM stadium WHERE city = 'Seoul')"
        ],
        [f"SELECT sum(c.tickets * c.price) {JOINED} WHERE s.name = '아이유'"],
    ),
    (
        "SELECT count(*) FROM concert WHERE strftime('%Y', held) = '2014'",
        [
            "SELECT count(*) FROM concert WHERE held BETWEEN '2014-01-01' AND '2014-12-31'",
            "SELECT count(*) FROM concert WHERE held LIKE '2014%'",
            "SELECT count(*) FROM concert WHERE EXTRACT(YEAR FROM held) = 2014",
        ],
        [
            "SELECT count(*) FROM concert WHERE held >= '2014-01-01'",
            "SELECT count(*) FROM concert WHERE held > '2014-01-01' AND held < '2015-01-01'",
        ],
    ),
    (
        "SELECT tickets FROM concert WHERE YEAR(held) = 2022 AND MONTH(held) = 3",
        ["SELECT tickets FROM concert WHERE held >= '2022-03-01' AND held < '2022-04-01'"],
        ["SELECT tickets FROM concert WHERE YEAR(held) = 2022"],
    ),
    (
        "SELECT name FROM singer WHERE name LIKE 'Jo%'",
        ["SELECT name FROM singer WHERE substr(name, 1, 2) = 'Jo'"],
        ["SELECT name FROM singer WHERE name LIKE '%Jo%'", "SELECT name FROM singer WHERE name = 'Jo'"],
    ),
    (
        "SELECT concert_id FROM concert WHERE note IS NULL",
        ["SELECT concert_id FROM concert EXCEPT SELECT concert_id FROM concert WHERE note IS NOT NULL"],
        ["SELECT concert_id FROM concert WHERE note = NULL", "SELECT concert_id FROM concert"],
    ),
    (
        "SELECT country FROM singer WHERE age > 40 INTERSECT SELECT country FROM singer WHERE age < 30",
        ["SELECT country FROM singer GROUP BY country HAVING max(age) > 40 AND min(age) < 30"],
        [
            "SELECT country FROM singer WHERE age > 40 AND age < 30",
            "SELECT country FROM singer WHERE age > 40 UNION SELECT country FROM singer WHERE age < 30",
        ],
    ),
    (
        "SELECT name FROM singer WHERE country IN ('Peru', 'Chile') AND age > (SELECT avg(age) FROM singer)",
        [
            "WITH m AS (SELECT avg(age) a FROM singer) "
            "SELECT name FROM singer, m WHERE age > a AND (country = 'Chile' OR country = 'Peru')"
        ],
        [
            "SELECT name FROM singer WHERE country = 'Peru' OR country = 'Chile' "
            "AND age > (SELECT avg(age) FROM singer)",
            "SELECT name FROM singer WHERE country IN ('Peru', 'Chile') AND age >= (SELECT avg(age) FROM singer)",
        ],
    ),
    (
        "SELECT country FROM singer GROUP BY country ORDER BY count(*) DESC LIMIT 1",
        [
            "SELECT country FROM (SELECT country, count(*) n FROM singer GROUP BY 1) ORDER BY n DESC, 1 LIMIT 1"
        ],
        ["SELECT country FROM singer GROUP BY country ORDER BY sum(age) DESC LIMIT 1"],
    ),
    (
        "SELECT max(capacity), min(capacity) FROM stadium WHERE city != 'Rome'",
        ["SELECT min(capacity) lo, max(capacity) hi FROM stadium WHERE city <> 'Rome'"],
        ["SELECT max(capacity), min(capacity) FROM stadium"],
    ),
    (
        "SELECT singer_id FROM concert GROUP BY singer_id HAVING sum(tickets) >= 1000",
        ["SELECT singer_id FROM concert GROUP BY 1 HAVING sum(tickets) > 999"],
        [
            "SELECT singer_id FROM concert GROUP BY singer_id HAVING sum(tickets) > 1000",
            "SELECT DISTINCT singer_id FROM concert WHERE tickets >= 1000",
        ],
    ),
    (
        "UPDATE singer SET fee = fee * 2 WHERE age < 25",
        ["update singer set fee = 2 * fee where 25 > age;"],
        ["UPDATE singer SET fee = fee * 2", "SELECT fee * 2 FROM singer WHERE age < 25"],
    ),
    (
        "INSERT INTO stadium (stadium_id, name, city, capacity) VALUES (1, 'Dome', 'Seoul', 500)",
        ["INSERT INTO stadium VALUES (1, 'Dome', 'Seoul', 500)"],
        ["INSERT INTO stadium VALUES (1, 'Seoul', 'Dome', 500)"],
    ),
    (
        "DELETE FROM concert WHERE held < '2020-06-01'",
        ["DELETE FROM concert WHERE NOT held >= '2020-06-01'"],
        ["DELETE FROM concert WHERE held <= '2020-06-01'", "DROP TABLE concert"],
    ),
]
