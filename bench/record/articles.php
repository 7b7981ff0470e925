<?php
// Generated wikitext: the same seed always gives the same article.

const WORDS = [
    'river', 'stone', 'bridge', 'harbour', 'mill', 'valley', 'north', 'market',
    'tower', 'garden', 'railway', 'island', 'winter', 'copper', 'Zürich', '東京',
];

function words(int $count): string
{
    $words = [];
    while (count($words) < $count) {
        $words[] = WORDS[mt_rand(0, count(WORDS) - 1)];
    }
    return implode(' ', $words);
}

function paragraph(): string
{
    return words(12) . " '''" . words(2) . "''' [[" . words(2) . '|' . words(1) . "]] ''" . words(3) . "'' "
        . '{{Convert|' . mt_rand(1, 500) . '}}'
        . '<ref>{{Cite|title=' . words(4) . '|year=' . mt_rand(1900, 2020) . '}}</ref> '
        . '<span class="n">' . words(8) . "</span>.\n\n";
}

function section(int $number): string
{
    $text = '== ' . words(2) . " $number ==\n" . paragraph() . paragraph() . paragraph()
        . '* ' . words(3) . "\n** [[" . words(1) . "]]\n# " . words(4) . "\n{| class=\"wikitable\"\n! A !! B\n";
    for ($row = 0; $row < 3; $row++) {
        $text .= "|-\n| " . words(2) . ' || {{formatnum:' . mt_rand() . "}}\n";
    }
    return $text . "|}\n";
}

function article(int $seed, int $sections = 12): string
{
    mt_srand($seed);
    return '{{Infobox|name=' . words(2) . '|population=' . mt_rand(100, 999999) . '|area=' . mt_rand(1, 900) . "}}\n"
        . implode(array_map('section', range(0, $sections - 1)))
        . "== Notes ==\n<references/>\n[[Category:" . words(1) . "]]\n";
}
