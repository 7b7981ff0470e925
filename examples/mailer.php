<?php
// A worker that renders newsletters, 20,000 by default. It keeps a little of each one for ever.

class Mailer
{
    private array $sent = [];

    public function send(int $reader): int
    {
        $html = $this->render($reader);
        $this->remember($reader, $html);
        return strlen(base64_encode($html));
    }

    private function render(int $reader): string
    {
        $items = array_map(fn ($i) => str_repeat("Offer $i for reader $reader. ", 40), range(1, 60));
        return '<p>' . implode('</p><p>', $items) . '</p>';
    }

    private function remember(int $reader, string $html): void
    {
        $this->sent[$reader] = substr($html, 0, 2000);
    }
}

$mailer = new Mailer();
for ($reader = 0; $reader < (int) ($argv[1] ?? 20000); $reader++) {
    $mailer->send($reader);
    usleep(100);
}
