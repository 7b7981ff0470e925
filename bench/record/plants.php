<?php
// Slow-downs planted in MediaWiki. Each is a statement that one method repeats on entry, while it is switched on.
// The methods are patched as their classes load; MediaWiki's own files stay as they are.

const PARSER = ['Parser', 'includes/parser/Parser.php'];
const SANITIZER = ['Sanitizer', 'includes/parser/Sanitizer.php'];
const BLOCKS = ['BlockLevelPass', 'includes/parser/BlockLevelPass.php'];
const HTML = ['Html', 'includes/Html.php'];
const LANGUAGE = ['Language', 'includes/language/Language.php'];
const TITLES = ['MediaWikiTitleCodec', 'includes/title/MediaWikiTitleCodec.php'];
const LINKS = ['MediaWiki\Linker\LinkRenderer', 'includes/linker/LinkRenderer.php'];
const EXPRESSIONS = [
    'MediaWiki\Extension\ParserFunctions\ExprParser',
    'extensions/ParserFunctions/includes/ExprParser.php',
];
const OWN_WORK = 'for ($plantStep = 0; $plantStep < 100; $plantStep++) { $plantText = "step $plantStep"; }';

final class Plant
{
    public static string $active = '';
    public static float $repeats = 0; // for each call of the host; fractions add up in $owed
    public static float $owed = 0;
    public static bool $timed = false;
    public static float $spentSeconds = 0;

    public readonly string $name;

    /** $callee is what the statement calls, or null if it calls nothing. */
    public function __construct(
        public readonly string $kind,
        private readonly array $class,
        private readonly string $method,
        private readonly string $statement = OWN_WORK,
        private readonly ?string $callee = null,
    ) {
        $this->name = "$kind-$method";
    }

    public function host(): string
    {
        return "{$this->class[0]}::$this->method";
    }

    public function culprit(): string
    {
        return $this->callee ?? $this->host();
    }

    /** The added code makes no call of its own unless it is timed, so profiles show only the statement. */
    private function patch(string $source): string
    {
        $code = "if (\\Plant::\$active === '$this->name') {"
            . ' if (\Plant::$timed) { \Plant::$spentSeconds -= \cpu_seconds(); }'
            . " for (\\Plant::\$owed += \\Plant::\$repeats; \\Plant::\$owed >= 1; \\Plant::\$owed--) { $this->statement }"
            . ' if (\Plant::$timed) { \Plant::$spentSeconds += \cpu_seconds(); } }';
        $opening = "/function $this->method\\([^{]*\\{/";
        $source = preg_replace_callback($opening, fn (array $match): string => $match[0] . $code, $source, -1, $count);
        return $count === 1 ? $source : throw new LogicException("cannot find {$this->host()}");
    }

    /** @param Plant[] $plants */
    public static function install(array $plants, string $wiki, string $scratch): void
    {
        spl_autoload_register(function (string $class) use ($plants, $wiki, $scratch): void {
            foreach ($plants as $plant) {
                if ($plant->class[0] === $class) {
                    $copy = "$scratch/" . basename($plant->class[1]);
                    $source = $plant->patch($source ?? file_get_contents("$wiki/{$plant->class[1]}"));
                }
            }
            if (isset($copy, $source)) {
                file_put_contents($copy, $source);
                require $copy;
            }
        }, prepend: true);
    }
}

function cpu_seconds(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
}

// New code spends its time in functions that the wiki already uses: they suffer, but are not to blame.

function check_link(): string
{
    return Title::newFromText('Help:River stone')->getLocalURL('action=edit');
}

function audit_markup(): array
{
    return Sanitizer::decodeTagAttributes('class="note" lang="en"');
}

function draw_preview(): string
{
    return Html::element('a', ['href' => '/w/River', 'class' => ['new', 'preview']], 'River');
}

function is_blocked(): bool
{
    return Sanitizer::escapeIdForAttribute(Sanitizer::decodeCharReferences('River &amp; stone')) === '';
}

/** @return Plant[] The two sets share no slow-down. */
function plants(string $set): array
{
    return match ($set) {
        'tuning' => [
            new Plant('new', PARSER, 'handleHeadings', '\check_link();', 'check_link'),
            new Plant('new', HTML, 'expandAttributes', '\audit_markup();', 'audit_markup'),
            new Plant('more', PARSER, 'handleAllQuotes', '$this->doQuotes("a \'\'b\'\' c");', 'Parser::doQuotes'),
            new Plant('more', SANITIZER, 'fixTagAttributes', 'self::decodeTagAttributes($text);',
                'Sanitizer::decodeTagAttributes'),
            new Plant('slower', PARSER, 'finalizeHeadings'),
            new Plant('slower', EXPRESSIONS, 'doExpression'),
            new Plant('new', PARSER, 'handleTables', '\draw_preview();', 'draw_preview'),
            new Plant('new', TITLES, 'splitTitleString', '\is_blocked();', 'is_blocked'),
            new Plant('new', EXPRESSIONS, 'doExpression', '\Html::openElement("b", ["id" => "sum"]);',
                'Html::openElement'),
            new Plant('more', PARSER, 'internalParse', '$this->handleHeadings($text);', 'Parser::handleHeadings'),
            new Plant('more', LANGUAGE, 'formatNum', '$this->formatNumInternal((string) $number, false, false);',
                'Language::formatNumInternal'),
            new Plant('more', LINKS, 'makeBrokenLink', '$this->getLinkURL($target, ["action" => "edit"]);',
                'MediaWiki\Linker\LinkRenderer::getLinkURL'),
            new Plant('slower', BLOCKS, 'doBlockLevels'),
            new Plant('slower', PARSER, 'braceSubstitution'),
            new Plant('slower', SANITIZER, 'validateTagAttributes'),
            new Plant('new', PARSER, 'handleExternalLinks', '\check_link();', 'check_link'),
            new Plant('new', PARSER, 'getTemplateDom', '\draw_preview();', 'draw_preview'),
            new Plant('new', LINKS, 'makePreloadedLink', '\Sanitizer::decodeTagAttributes("lang=en");',
                'Sanitizer::decodeTagAttributes'),
            new Plant('more', HTML, 'rawElement', 'self::openElement($element, $attribs);', 'Html::openElement'),
            new Plant('more', SANITIZER, 'safeEncodeTagAttributes', 'self::safeEncodeAttribute("a [b] c");',
                'Sanitizer::safeEncodeAttribute'),
            new Plant('more', PARSER, 'internalParseHalfParsed', '\BlockLevelPass::doBlockLevels("a\n* b", true);',
                'BlockLevelPass::doBlockLevels'),
            new Plant('slower', PARSER, 'argSubstitution'),
            new Plant('slower', TITLES, 'splitTitleString'),
            new Plant('slower', HTML, 'expandAttributes'),
            new Plant('new', PARSER, 'handleMagicLinks', '\audit_markup();', 'audit_markup'),
            new Plant('new', PARSER, 'callParserFunction', '\is_blocked();', 'is_blocked'),
            new Plant('new', LINKS, 'buildAElement', '\Title::newFromText("Help:Stone");', 'Title::newFromText'),
            new Plant('more', SANITIZER, 'escapeIdForAttribute', 'self::escapeIdInternal($id, "html5");',
                'Sanitizer::escapeIdInternal'),
            new Plant('slower', PARSER, 'replaceVariables'),
            new Plant('slower', SANITIZER, 'decodeTagAttributes'),
            new Plant('slower', PARSER, 'doQuotes'),
        ],
        'held-out' => [
            new Plant('new', PARSER, 'handleDoubleUnderscore', '\draw_preview();', 'draw_preview'),
            new Plant('new', SANITIZER, 'normalizeCharReferences', '\check_link();', 'check_link'),
            new Plant('new', PARSER, 'extensionSubstitution', '\Html::rawElement("i", ["id" => "n"], "x");',
                'Html::rawElement'),
            new Plant('more', HTML, 'openElement', 'self::expandAttributes(["id" => "a", "class" => "b"]);',
                'Html::expandAttributes'),
            new Plant('more', PARSER, 'handleInternalLinks2', '\Title::newFromText("River:$this->mMarkerIndex");',
                'Title::newFromText'),
            new Plant('more', SANITIZER, 'validateTagAttributes', 'self::validateAttributes($attribs, []);',
                'Sanitizer::validateAttributes'),
            new Plant('slower', PARSER, 'handleTables'),
            new Plant('slower', LINKS, 'buildAElement'),
            new Plant('slower', SANITIZER, 'escapeIdInternal'),
        ],
    };
}
