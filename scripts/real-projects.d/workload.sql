PRAGMA journal_mode = WAL;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
CREATE TABLE refunds (id INTEGER, amount REAL);
CREATE TRIGGER refund AFTER DELETE ON orders BEGIN
  INSERT INTO refunds VALUES (old.id, old.amount);
END;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO orders
SELECT i, i * 7919 % 500, i * 104729 % 10007 / 100.0, json_object('tag', printf('%x', i * i)) FROM n;
CREATE INDEX by_customer ON orders (customer, amount);

BEGIN;
UPDATE orders SET amount = -amount WHERE id % 3 = 0;
ROLLBACK;
DELETE FROM orders WHERE note ->> 'tag' LIKE '%ff%';

SELECT customer, count(*), sum(amount), max(note), rank() OVER (ORDER BY avg(amount))
FROM orders GROUP BY customer ORDER BY customer;
SELECT a.id, count(*), date('2000-01-01', a.id || ' days')
FROM refunds a JOIN orders b ON b.customer = a.id % 500 AND b.amount > a.amount
GROUP BY a.id ORDER BY 2 DESC, 1 LIMIT 200;

VACUUM;
PRAGMA integrity_check;
