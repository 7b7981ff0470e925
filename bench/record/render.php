<?php
// The workload of bench/record/php: MediaWiki parses generated articles, the same ones each time.

require_once getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';
require_once __DIR__ . '/articles.php';

class RenderArticles extends Maintenance
{
    public function __construct()
    {
        parent::__construct();
        $this->addArg('pages', 'Number of articles');
    }

    public function execute(): void
    {
        $parser = MediaWiki\MediaWikiServices::getInstance()->getParserFactory()->create();
        $bytes = 0;
        for ($page = 0; $page < (int) $this->getArg(0); $page++) {
            $title = Title::newFromText("Article $page");
            $bytes += strlen($parser->parse(article($page + 1), $title, ParserOptions::newFromAnon())->getText());
        }
        $this->output("$bytes bytes of HTML\n");
    }
}

$maintClass = RenderArticles::class;
require_once RUN_MAINTENANCE_IF_MAIN;
