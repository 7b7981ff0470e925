<?php
// Saves a generated article, and the templates that it uses, in a new wiki.

require_once '/usr/share/mediawiki/maintenance/Maintenance.php';
require_once __DIR__ . '/../../record/articles.php';

class FillWiki extends Maintenance
{
    private const TEMPLATES = [
        'Convert' => '{{formatnum:{{{1}}}}}&nbsp;mi ({{#expr:{{{1}}}*1.609 round 1}}&nbsp;km)',
        'Cite' => "''{{ucfirst:{{{title}}}}}'' ({{#ifexpr:{{{year}}}<1950|reprint, }}{{{year}}})",
        'Infobox' => "{| class=\"infobox\"\n|+ {{{name}}}\n|-\n! People\n| {{formatnum:{{{population}}}}}\n"
            . "|-\n! Area\n| {{Convert|{{{area}}}}}\n|}",
    ];

    private function save(string $title, string $text): void
    {
        $pages = MediaWiki\MediaWikiServices::getInstance()->getWikiPageFactory();
        $page = $pages->newFromTitle(Title::newFromText($title));
        $status = $page->doUserEditContent(new WikitextContent($text), User::newFromName('Admin'), '');
        if (!$status->isOK()) {
            $this->fatalError("$title was not saved: $status");
        }
    }

    public function execute(): void
    {
        foreach (self::TEMPLATES as $name => $text) {
            $this->save("Template:$name", $text);
        }
        $this->save('Article', article(1, 6));
    }
}

$maintClass = FillWiki::class;
require_once RUN_MAINTENANCE_IF_MAIN;
