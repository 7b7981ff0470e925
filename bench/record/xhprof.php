<?php
// The workload of bench/record/xhprof: prints the profile of parsing one article in a warm process.

require_once getenv('MW_INSTALL_PATH') . '/maintenance/Maintenance.php';
require_once __DIR__ . '/articles.php';

class ProfileArticle extends Maintenance
{
    public function __construct()
    {
        parent::__construct();
        $this->addArg('article', 'Which article, from 0');
    }

    private function parse(int $seed): void
    {
        $parser = MediaWiki\MediaWikiServices::getInstance()->getParserFactory()->create();
        $parser->parse(article($seed, 2), Title::newFromText("Article $seed"), ParserOptions::newFromAnon())->getText();
    }

    public function execute(): void
    {
        $this->parse(100);
        tideways_xhprof_enable(TIDEWAYS_XHPROF_FLAGS_CPU | TIDEWAYS_XHPROF_FLAGS_MEMORY);
        $this->parse((int) $this->getArg(0) + 1);
        echo serialize(tideways_xhprof_disable());
    }
}

$maintClass = ProfileArticle::class;
require_once RUN_MAINTENANCE_IF_MAIN;
