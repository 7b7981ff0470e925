<?php
// Sends one query of about 150 bytes, with changing literals, to SQLite in memory. Prints the nanoseconds that each
// took in the median batch of jobs that are not sampled, and then of those that are. They take turns in one
// process, since SQLite's speed depends on where malloc() puts things by more than a span costs.
//
//   php queries.php DEPTH TRIGGER      DEPTH is the frames above PDO::query(), from 2: this script and query_ns()

const BATCHES = 51;
const BATCH_SIZE = 300;

function query_ns(PDO $database, int $depth, int $batch): float
{
    if ($depth > 2) {
        return query_ns($database, $depth - 1, $batch);
    }
    $start_ns = hrtime(true);
    for ($id = 1; $id <= BATCH_SIZE; $id++) {
        $rows = $database->query("SELECT id, title, price FROM products WHERE id = $id AND status = 'publish'"
            . " AND shop_id IN (3, 17, $batch) AND created > '2020-01-01 00:00:00' LIMIT 10")->fetchAll();
        if (count($rows) !== 1) {
            throw new RuntimeException("Product $id was not found.");
        }
    }
    return (hrtime(true) - $start_ns) / BATCH_SIZE;
}

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE products (id INTEGER PRIMARY KEY, title, price, status, shop_id, created)');
for ($id = 1; $id <= BATCH_SIZE; $id++) {
    $database->exec("INSERT INTO products VALUES ($id, 'Product $id', 9.5, 'publish', 17, '2021-06-01 12:00:00')");
}
$batches_ns = [[], []];
for ($batch = 0; $batch < BATCHES; $batch++) {
    foreach ([null, $argv[2]] as $side => $trigger) {
        stackmill_begin($trigger);
        $batches_ns[$side][] = query_ns($database, (int) $argv[1], $batch);
    }
}
foreach ($batches_ns as $times) {
    sort($times);
    echo $times[intdiv(BATCHES, 2)], "\n";
}
