<?php
// Sends one query of about 150 bytes, with changing literals, to SQLite in memory. Prints the nanoseconds that
// each took in the median batch.
//
//   php queries.php DEPTH      the frames above PDO::query(), from 2: this script and query_ns()

const BATCHES = 51;
const BATCH_SIZE = 200;

function query_ns(PDO $database, int $depth): float
{
    if ($depth > 2) {
        return query_ns($database, $depth - 1);
    }
    $batches_ns = [];
    for ($batch = 0; $batch < BATCHES; $batch++) {
        $start_ns = hrtime(true);
        for ($id = 1; $id <= BATCH_SIZE; $id++) {
            $rows = $database->query("SELECT id, title, price FROM products WHERE id = $id AND status = 'publish'"
                . " AND shop_id IN (3, 17, $batch) AND created > '2020-01-01 00:00:00' LIMIT 10")->fetchAll();
            if (count($rows) !== 1) {
                throw new RuntimeException("Product $id was not found.");
            }
        }
        $batches_ns[] = hrtime(true) - $start_ns;
    }
    sort($batches_ns);
    return $batches_ns[intdiv(BATCHES, 2)] / BATCH_SIZE;
}

// glibc's locks and malloc(), which SQLite uses hundreds of times in a query, are cheaper in a process that has only
// one thread. That is no cost of timing a query, so the sampler's thread is started whether or not it samples.
$timer = excimer_set_timeout(fn () => null, 3600);

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE products (id INTEGER PRIMARY KEY, title, price, status, shop_id, created)');
for ($id = 1; $id <= BATCH_SIZE; $id++) {
    $database->exec("INSERT INTO products VALUES ($id, 'Product $id', 9.5, 'publish', 17, '2021-06-01 12:00:00')");
}
echo query_ns($database, (int) $argv[1]), "\n";
