<?php
// Prices a day's orders, 40 unless an argument says how many, and prints their invoices.
//
// It has the kind of hot spot that profiles are for: each order line asks for a tax rate, and
// each time the whole tax table is parsed again.

declare(strict_types=1);

namespace Billing;

final class Line
{
    public function __construct(
        public readonly string $product,
        public readonly string $category,
        public readonly int $quantity,
        public readonly int $unitCents,
    ) {
    }
}

final class Order
{
    /** @param list<Line> $lines */
    public function __construct(
        public readonly int $number,
        public readonly string $country,
        public readonly array $lines,
    ) {
    }
}

final class OrderBook
{
    private const COUNTRIES = ['DE', 'FR', 'NL', 'SE'];
    private const PRODUCTS = ['rye flour' => 'food', 'sea salt' => 'food', 'bread atlas' => 'books', 'peel' => 'tools'];

    /** @return list<Order> */
    public static function today(int $count): array
    {
        mt_srand(7);
        return array_map(self::order(...), range(1, $count));
    }

    private static function order(int $number): Order
    {
        $lines = [];
        for ($left = mt_rand(2, 5); $left > 0; $left--) {
            $product = array_rand(self::PRODUCTS);
            $lines[] = new Line($product, self::PRODUCTS[$product], mt_rand(1, 12), mt_rand(150, 4000));
        }
        return new Order($number, self::COUNTRIES[array_rand(self::COUNTRIES)], $lines);
    }
}

final class TaxTable
{
    private const CSV = "DE,7,7,19\nFR,5.5,5.5,20\nNL,9,9,21\nSE,12,6,25";

    public static function percent(string $country, string $category): float
    {
        return self::load()[$country][$category];
    }

    /** @return array<string, array<string, float>> */
    private static function load(): array
    {
        $table = [];
        foreach (explode("\n", self::CSV) as $row) {
            [$country, $rates] = self::parseRow($row);
            $table[$country] = $rates;
        }
        return $table;
    }

    /** @return array{string, array<string, float>} */
    private static function parseRow(string $row): array
    {
        $cells = str_getcsv($row, ',', '"', '');
        $country = strtoupper(array_shift($cells));
        return [$country, array_combine(['food', 'books', 'tools'], array_map('floatval', $cells))];
    }
}

final class Pricer
{
    /** @return list<int> the gross price of each line, in cents */
    public function price(Order $order): array
    {
        $prices = [];
        foreach ($order->lines as $line) {
            $prices[] = $this->withTax($this->discounted($line), $order->country, $line->category);
        }
        return $prices;
    }

    private function discounted(Line $line): int
    {
        return intdiv($line->quantity * $line->unitCents * (100 - min($line->quantity - 1, 10)), 100);
    }

    private function withTax(int $cents, string $country, string $category): int
    {
        return (int) round($cents * (1 + TaxTable::percent($country, $category) / 100));
    }
}

final class Printer
{
    /** @param list<int> $prices */
    public function invoice(Order $order, array $prices): string
    {
        $rows = [sprintf('Invoice %05d (%s)', $order->number, $order->country)];
        foreach ($order->lines as $i => $line) {
            $rows[] = $this->row("$line->quantity x " . ucwords($line->product), $prices[$i]);
        }
        $rows[] = $this->row('Total', array_sum($prices));
        return implode("\n", $rows) . "\n\n";
    }

    private function row(string $label, int $cents): string
    {
        return str_pad($label, 24) . str_pad($this->money($cents), 14, ' ', STR_PAD_LEFT);
    }

    private function money(int $cents): string
    {
        return number_format($cents / 100, 2) . ' EUR';
    }
}

$pricer = new Pricer();
$printer = new Printer();
foreach (OrderBook::today((int) ($argv[1] ?? 40)) as $order) {
    echo $printer->invoice($order, $pricer->price($order));
}
