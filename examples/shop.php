<?php
// A worker that serves 200 made-up requests, each as a profile of its own. Its argument is the release.
// Release 42 looks up the tax of each line of a cart. In both, one tenant's searches wait for a quota service.

function query(int $microseconds): void
{
    usleep(mt_rand($microseconds, 2 * $microseconds));
}

function render(int $rows): string
{
    for ($html = ''; $rows > 0; $rows--) {
        $html .= htmlspecialchars(str_repeat('<li>Tea & biscuits</li>', 200));
    }
    return $html;
}

function tax_rate(): void
{
    query(1000);
}

function check_quota(): void
{
    query(90000);
}

function home(): void
{
    query(2000);
    render(100);
}

function cart(int $release): void
{
    query(8000);
    for ($line = 0; $release >= 42 && $line < 8; $line++) {
        tax_rate();
    }
    render(200);
}

function search(string $tenant): void
{
    if ($tenant === 'acme') {
        check_quota();
    }
    query(20000);
    render(400);
}

$release = (int) $argv[1];
mt_srand($release);
for ($request = 0; $request < 200; $request++) {
    $page = ['home', 'home', 'cart', 'search'][$request % 4];
    $tenant = $request % 17 ? ['birch', 'cedar', 'delta'][mt_rand(0, 2)] : 'acme';
    $labels = ['path' => "/$page", 'tenant' => $tenant, 'host' => 'web' . mt_rand(1, 3), 'version' => "$release"];
    array_map(stackmill_label(...), array_keys($labels), $labels);
    match ($page) {
        'home' => home(),
        'cart' => cart($release),
        'search' => search($tenant),
    };
    if ($request < 199) {
        stackmill_flush();
    }
}
