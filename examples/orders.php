<?php
// Two pages of a shop, on SQLite. /orders asks for each order's total separately.

function open_database(): PDO
{
    $path = sys_get_temp_dir() . '/stackmill-orders.sqlite';
    $is_new = !file_exists($path);
    $db = new PDO("sqlite:$path");
    if ($is_new) {
        $db->exec('CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT);
            CREATE TABLE lines (order_id INTEGER, cents INTEGER);
            CREATE INDEX lines_by_order ON lines (order_id);
            WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 119999)
            INSERT INTO lines SELECT i % 3000, 100 + i % 900 FROM n;
            INSERT INTO orders SELECT DISTINCT order_id, iif(order_id % 10, \'sent\', \'open\') FROM lines');
    }
    return $db;
}

function order_total(PDO $db, int $id): int
{
    return $db->query("SELECT sum(cents) FROM lines WHERE order_id = $id")->fetchColumn();
}

function list_orders(PDO $db, string $status): void
{
    $orders = $db->prepare('SELECT id FROM orders WHERE status = ?');
    $orders->execute([$status]);
    foreach ($orders->fetchAll(PDO::FETCH_COLUMN) as $id) {
        printf("%d\t%.2f\n", $id, order_total($db, $id) / 100);
    }
}

function show_revenue(PDO $db): void
{
    printf("%.2f\n", $db->query('SELECT sum(cents) FROM lines')->fetchColumn() / 100);
}

$db = open_database();
show_revenue($db);
if (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH) === '/orders') {
    list_orders($db, $_GET['status'] ?? 'open');
}
